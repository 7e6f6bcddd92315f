/* The delay's lines: a frame at a time in float64, and a run of frames at a time in float32. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/delay/heads.h"

enum { CHUNK_FRAMES = 256, FLOPS_PER_SAMPLE = 150, FLOPS_PER_INTERPOLATION = 600 };

typedef struct delay {
    const wfx_host *host;
    const wfx_delay *design;
    wfx_delay_heads heads;
    wfx_value time;
    double tempo_bpm;
    wfx_ramp feedback, pole;
    wfx_bus lines;   /* rings of `stride` frames */
    size_t position; /* where the coming frame is written */
    bool wrapped;    /* if not, all from `position` on counts as silence, so reset clears no line */
    /* The low-pass's last outputs. Float32 would lose a low corner at a high rate. */
    double lowpassed[];
} delay;

/* The reference always reads after it has written, which takes one more frame. */
static size_t line_frames(const wfx_delay *design, wfx_domain domain)
{
    const size_t margin = design->latency_frames + WFX_INTERPOLATOR_REACH + CHUNK_FRAMES;
    return design->longest_frames + (design->interpolates ? margin : domain == WFX_DOMAIN_F64);
}

static uint64_t line_bytes(const wfx_delay *design, wfx_domain domain)
{
    return line_frames(design, domain) * design->lines * wfx_sample_bytes(domain);
}

static void plan_reference(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->fixed_bytes = line_bytes(effect, WFX_DOMAIN_F64);
}

static void plan_cpu(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_delay *design = effect;
    stage->fixed_bytes = line_bytes(design, WFX_DOMAIN_F32);
    const double flops = FLOPS_PER_SAMPLE + (design->latency_frames ? FLOPS_PER_INTERPOLATION : 0);
    stage->flops_per_frame = flops * design->lines;
}

static wfx_status start(const wfx_delay *design, const wfx_host *host, wfx_domain domain,
                        void **state, wfx_error *err)
{
    delay *self = *state = calloc(1, sizeof *self + design->lines * sizeof *self->lowpassed);
    if (!self)
        return wfx_out_of_memory(err);
    self->host = host;
    self->design = design;
    self->time = design->time;
    self->tempo_bpm = design->tempo_bpm;
    wfx_delay_heads_init(&self->heads, design);
    self->feedback.end = design->feedback;
    self->pole.end = design->pole;
    self->lines = (wfx_bus){.domain = domain,
                            .channels = design->lines,
                            .stride = line_frames(design, domain),
                            .f32 = host->allocate(line_bytes(design, domain))};
    return self->lines.f32 ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status start_reference(const void *effect, const wfx_setup *setup, void **state,
                                  wfx_error *err)
{
    return start(effect, setup->host, WFX_DOMAIN_F64, state, err);
}

static wfx_status start_cpu(const void *effect, const wfx_setup *setup, void **state,
                            wfx_error *err)
{
    return start(effect, setup->host, WFX_DOMAIN_F32, state, err);
}

static void stop(void *state)
{
    delay *self = state;
    self->host->release(self->lines.f32);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    delay *self = state;
    self->position = 0;
    self->wrapped = false;
    memset(self->lowpassed, 0, self->design->lines * sizeof *self->lowpassed);
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    delay *self = state;
    const uint32_t rate_hz = self->design->rate_hz;
    if (param == DELAY_TIME) {
        self->time = *value;
        wfx_delay_heads_glide(&self->heads, wfx_delay_frames(value, self->tempo_bpm, rate_hz),
                              frames);
    } else if (param == DELAY_FEEDBACK) {
        wfx_ramp_aim(&self->feedback, value->number, frames);
    } else {
        wfx_ramp_aim(&self->pole, wfx_delay_pole(value, rate_hz), frames);
    }
}

static void set_tempo(void *state, double bpm, uint32_t frames)
{
    delay *self = state;
    self->tempo_bpm = bpm;
    if (self->time.word != WFX_NO_WORD)
        glide(self, DELAY_TIME, &self->time, frames);
}

static void advance(delay *self, uint32_t frames)
{
    wfx_delay_heads_advance(&self->heads, frames);
    wfx_ramp_advance(&self->feedback, frames);
    wfx_ramp_advance(&self->pole, frames);
    self->position += frames;
    if (self->position == self->lines.stride) {
        self->position = 0;
        self->wrapped = true;
    }
}

static double interpolate_f64(const delay *self, size_t line, const wfx_interpolator *taps)
{
    const double *ring = wfx_bus_f64(self->lines, line);
    double sum = 0;
    for (size_t i = 0; i < taps->count; i++) {
        const size_t age = taps->newest + taps->count - 1 - i;
        if (age <= self->position)
            sum += taps->weights[i] * ring[self->position - age];
        else if (self->wrapped)
            sum += taps->weights[i] * ring[self->position + self->lines.stride - age];
    }
    return sum;
}

static double read_f64(const delay *self, size_t line, const wfx_interpolator *current,
                       const wfx_interpolator *old)
{
    const double echo = interpolate_f64(self, line, current);
    if (!self->heads.fade.frames_left)
        return echo;
    return echo + wfx_delay_old_share(&self->heads, 0) * (interpolate_f64(self, line, old) - echo);
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    delay *self = state;
    const wfx_delay *design = self->design;
    const wfx_delay_head *current = &self->heads.current, *old = &self->heads.old;
    for (size_t i = 0; i < frames; i++) {
        wfx_delay_heads_place(&self->heads);
        const double middle = (wfx_bus_f64(in, 0)[i] + wfx_bus_f64(in, in.channels - 1)[i]) / 2;
        for (size_t line = 0; line < design->lines; line++) {
            const double input = !design->pingpong ? wfx_bus_f64(in, line)[i]
                                 : line == 0       ? middle
                                                   : 0;
            const double echo = read_f64(self, design->pingpong ? 1 - line : line,
                                         &current->feedback, &old->feedback);
            const double sum = input + wfx_ramp_at(&self->feedback, 0) * echo;
            self->lowpassed[line] =
                sum + wfx_ramp_at(&self->pole, 0) * (self->lowpassed[line] - sum);
        }
        for (size_t line = 0; line < design->lines; line++) {
            wfx_bus_f64(self->lines, line)[self->position] = self->lowpassed[line];
            wfx_bus_f64(out, line)[i] = read_f64(self, line, &current->output, &old->output);
        }
        advance(self, 1);
    }
    return WFX_OK;
}

/* Copies frames of a line, from that of `age` frames ago onward. */
static void copy_past(const delay *self, size_t line, size_t age, float *to, size_t frames)
{
    const float *ring = wfx_bus_f32(self->lines, line);
    const size_t behind = age > self->position ? age - self->position : 0;
    const size_t before_wrap = wfx_min(frames, behind);
    if (self->wrapped)
        memcpy(to, ring + self->lines.stride - behind, before_wrap * sizeof *to);
    else
        memset(to, 0, before_wrap * sizeof *to);
    memcpy(to + before_wrap, ring + (self->position + behind - age),
           (frames - before_wrap) * sizeof *to);
}

/* Summed in one order whatever the length of the run. */
static float dot(const float *a, const float *b, size_t count)
{
    typedef float quad
        __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float)), may_alias));
    quad even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        even += *(const quad *)(a + i) * *(const quad *)(b + i);
        odd += *(const quad *)(a + i + 4) * *(const quad *)(b + i + 4);
    }
    even += odd;
    float sum = (even[0] + even[1]) + (even[2] + even[3]);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void interpolate_f32(const delay *self, size_t line, const wfx_interpolator *taps, float *to,
                            size_t frames)
{
    float past[WFX_INTERPOLATOR_TAPS + CHUNK_FRAMES];
    const size_t extra = taps->count - 1;
    copy_past(self, line, taps->newest + extra, extra ? past : to, frames + extra);
    for (size_t i = 0; extra && i < frames; i++)
        to[i] = dot(past + i, taps->weights_f32, taps->count);
}

static void read_lines(const delay *self, const wfx_interpolator *current,
                       const wfx_interpolator *old, wfx_bus out, uint32_t frames)
{
    for (size_t line = 0; line < out.channels; line++) {
        float *to = wfx_bus_f32(out, line), fading[CHUNK_FRAMES];
        interpolate_f32(self, line, current, to, frames);
        if (!self->heads.fade.frames_left)
            continue;
        interpolate_f32(self, line, old, fading, frames);
        for (uint32_t i = 0; i < frames; i++)
            to[i] += (float)wfx_delay_old_share(&self->heads, i) * (fading[i] - to[i]);
    }
}

static double lowpass(wfx_ramp pole, double last, float *samples, uint32_t frames)
{
    if (pole.end == 0 && !pole.frames_left)
        return samples[frames - 1];
    uint32_t i = 0;
    for (; i < frames && i < pole.frames_left; i++) {
        last = (1 - wfx_ramp_at(&pole, i)) * samples[i] + wfx_ramp_at(&pole, i) * last;
        samples[i] = (float)last;
    }
    for (; i < frames; i++) {
        last = (1 - pole.end) * samples[i] + pole.end * last;
        samples[i] = (float)last;
    }
    return last;
}

static void write_lines(delay *self, wfx_bus in, wfx_bus echoes, uint32_t frames)
{
    const bool pingpong = self->design->pingpong;
    const wfx_ramp feedback = self->feedback;
    for (size_t line = 0; line < echoes.channels; line++) {
        const float *first = wfx_bus_f32(in, pingpong ? 0 : line);
        const float *last = wfx_bus_f32(in, pingpong ? in.channels - 1 : line);
        const float *echo = wfx_bus_f32(echoes, pingpong ? 1 - line : line);
        const float share = pingpong && line == 1 ? 0 : 0.5f;
        float *to = wfx_bus_f32(self->lines, line) + self->position;
        size_t i = 0;
        for (; i < frames && i < feedback.frames_left; i++)
            to[i] = (float)(share * first[i] + share * last[i] +
                            wfx_ramp_at(&feedback, (uint32_t)i) * echo[i]);
        for (; i < frames; i++)
            to[i] = (float)(share * first[i] + share * last[i] + feedback.end * echo[i]);
        self->lowpassed[line] = lowpass(self->pole, self->lowpassed[line], to, frames);
    }
}

/* Processes the first of the frames, as many as it can at once, and returns how many. */
static uint32_t process_run(delay *self, wfx_bus in, wfx_bus out, size_t frames)
{
    const wfx_delay_head *current = &self->heads.current, *old = &self->heads.old;
    frames = wfx_min(frames, wfx_delay_heads_place(&self->heads));
    frames = wfx_min(frames, self->lines.stride - self->position);
    const bool fades = self->heads.fade.frames_left > 0;
    const bool feeds_back = self->feedback.end != 0 || self->feedback.frames_left;

    /* The output is the feedback, unless it is late or needs the frame that is being written. */
    const uint32_t newest =
        (uint32_t)wfx_min(current->output.newest, fades ? old->output.newest : UINT32_MAX);
    const bool reads_once = self->design->latency_frames == 0 && newest > 0;
    if (!reads_once || fades || current->output.count > 1)
        frames = wfx_min(frames, CHUNK_FRAMES);
    if (reads_once || feeds_back) {
        frames = wfx_min(
            frames, wfx_min(current->feedback.newest, fades ? old->feedback.newest : UINT32_MAX));
        read_lines(self, &current->feedback, &old->feedback, out, (uint32_t)frames);
    } else {
        for (size_t line = 0; line < out.channels; line++)
            memset(wfx_bus_f32(out, line), 0, frames * sizeof(float));
    }
    write_lines(self, in, out, (uint32_t)frames);
    if (!reads_once)
        read_lines(self, &current->output, &old->output, out, (uint32_t)frames);
    advance(self, (uint32_t)frames);
    return (uint32_t)frames;
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    for (uint32_t done = 0; done < frames;)
        done += process_run(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), frames - done);
    return WFX_OK;
}

const wfx_path wfx_delay_reference = {plan_reference, start_reference, process_reference, stop,
                                      reset,          .glide = glide,  set_tempo};
const wfx_path wfx_delay_cpu = {plan_cpu, start_cpu,      process_cpu, stop,
                                reset,    .glide = glide, set_tempo};
