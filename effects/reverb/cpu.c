/* The network in steps of a few frames, none longer than the shortest line. */
#include <string.h>

#include <warpfx/counts.h>

#include "effects/reverb/paths.h"
#include "kernels/cpu/network.h"
#include "kernels/cpu/simd.h"

/* Enough work to be worth waking threads for. */
enum { BATCH_FRAMES = 4096 };

typedef struct ring {
    float *samples;
    size_t frames;
    size_t next; /* to be written */
} ring;

typedef struct pair {
    network_table table;
    wfx_shelf_states states;
    size_t step_frames;
    ring predelays[NETWORK_SIDES];
    ring inputs[NETWORK_SIDES];
    ring diffused[DIFFUSER_STAGES - 1][DIFFUSER_CHANNELS];
    ring lines[NETWORK_MAX_LINES];
    float *samples; /* of all the rings */
    size_t sample_count;
} pair;

typedef struct networks {
    wfx_network_tuning tuning; /* first, for glide() */
    const wfx_host *host;
    const wfx_reverb *reverb;
    const wfx_network_kernels *kernels;
    wfx_row *rows;  /* one per line, for each thread */
    uint32_t frame; /* wraps with the oscillators' phases */
    pair pairs[];
} networks;

typedef struct call {
    networks *self;
    wfx_bus in, out;
} call;

static inline void ring_write(ring *self, const float *from, size_t frames)
{
    const size_t room = self->frames - self->next;
    float *to = self->samples + self->next;
    if (frames < room) {
        self->next += frames;
        memcpy(to, from, frames * sizeof(float));
        return;
    }
    self->next = frames - room;
    memcpy(to, from, room * sizeof(float));
    memcpy(self->samples, from + room, self->next * sizeof(float));
}

static size_t ring_index(const ring *self, size_t frames_ago)
{
    return self->next + (frames_ago > self->next ? self->frames : 0) - frames_ago;
}

static void ring_read(const ring *self, size_t frames_ago, wfx_row *to, size_t frames)
{
    const size_t first = ring_index(self, frames_ago);
    const size_t room = self->frames - first;
    memcpy(to->frames, self->samples + first, wfx_min(frames, room) * sizeof(float));
    if (frames > room)
        memcpy(to->frames + room, self->samples, (frames - room) * sizeof(float));
}

/* Returns a row of samples: in the ring itself, or copied to `spare` if they wrap around its
 * end. */
static float *ring_peek(const ring *self, size_t frames_ago, wfx_row *spare, size_t frames)
{
    const size_t first = ring_index(self, frames_ago);
    if (first + WFX_ROW_FRAMES <= self->frames)
        return self->samples + first;
    ring_read(self, frames_ago, spare, frames);
    return spare->frames;
}

static fade_share share_from(fade_share share, size_t frame)
{
    return (fade_share){wfx_share_at(share, frame), share.step};
}

/* From a frame of the span on. */
static fade_gain gain_from(const networks *self, wfx_fade fade, double scale, size_t frame)
{
    return (fade_gain){(float)(scale * fade.end), (float)(scale * fade.gap),
                       share_from(self->tuning.span.share, frame)};
}

static void take_input(const networks *self, pair *network, size_t side, const float *input,
                       size_t done, size_t frames)
{
    const wfx_predelay predelay = self->tuning.span.predelay;
    ring *past = &network->predelays[side];
    if (wfx_predelay_capacity(&self->reverb->keys) == 0) {
        ring_write(&network->inputs[side], input, frames);
        return;
    }
    wfx_row delayed, old;
    ring_write(past, input, frames);
    const float *sound = ring_peek(past, predelay.frames + frames, &delayed, frames);
    if (predelay.share.step != 0) {
        ring_read(past, predelay.old_frames + frames, &old, frames);
        for (size_t i = 0; i < frames; i++)
            old.frames[i] =
                sound[i] + wfx_share_at(predelay.share, done + i) * (old.frames[i] - sound[i]);
        sound = old.frames;
    }
    ring_write(&network->inputs[side], sound, frames);
}

static void diffuse(const networks *self, pair *network, wfx_row *channels, size_t frames)
{
    const network_timing *timing = &network->table.timing;
    for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
        ring_read(&network->inputs[i % 2], timing->diffuser_delays[0][i] + frames, &channels[i],
                  frames);

    for (size_t stage = 1; stage < DIFFUSER_STAGES; stage++) {
        self->kernels->hadamard(NULL, channels, DIFFUSER_CHANNELS, frames);
        for (size_t i = 0; i < DIFFUSER_CHANNELS; i++) {
            ring *delay = &network->diffused[stage - 1][i];
            ring_write(delay, channels[i].frames, frames);
            ring_read(delay, timing->diffuser_delays[stage][i] + frames, &channels[i], frames);
        }
    }
}

/* One step of the feedback loop. Afterwards `delayed` points to each line's new samples. */
static void circulate(const networks *self, pair *network, wfx_row *lines, float **delayed,
                      size_t done, size_t frames)
{
    const wfx_network_kernels *kernels = self->kernels;
    const wfx_network_tuning *tuning = &self->tuning;
    const size_t count = self->reverb->lines;
    wfx_row diffused[DIFFUSER_CHANNELS];
    diffuse(self, network, diffused, frames);

    for (size_t i = 0; i < count; i++)
        delayed[i] = ring_peek(&network->lines[i], network->lines[i].frames, &lines[i], frames);
    kernels->absorb(lines, (const float *const *)delayed, count, frames, &network->table,
                    &network->states, share_from(tuning->absorption_share, done));
    kernels->rotate(lines, count, frames, &network->table, self->frame + (uint32_t)done,
                    gain_from(self, tuning->depth, 1, done));
    static const fade_gain unity = {.end = 1};
    const fade_gain input_gain = gain_from(self, tuning->input_gain, 1, done);
    for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
        kernels->mix(&lines[i], &lines[i], &unity, diffused[i].frames, &input_gain, frames);

    /* A whole row goes straight to where it was read, unless the ring ends there. */
    for (size_t i = 0; frames < WFX_ROW_FRAMES && i < count; i++)
        delayed[i] = lines[i].frames;
    kernels->hadamard(delayed, lines, count, frames);
    for (size_t i = 0; i < count; i++) {
        ring *line = &network->lines[i];
        if (delayed[i] == lines[i].frames)
            ring_write(line, lines[i].frames, frames);
        else
            line->next = line->next + frames < line->frames ? line->next + frames : 0;
    }
}

static void sum_reflections(const networks *self, const pair *network, size_t side, wfx_row *sum,
                            size_t frames)
{
    const network_table *table = &network->table;
    wfx_row spares[NETWORK_REFLECTIONS];
    const float *reflections[NETWORK_REFLECTIONS];
    for (size_t i = 0; i < NETWORK_REFLECTIONS; i++)
        reflections[i] =
            ring_peek(&network->inputs[table->timing.reflection_sides[side][i]],
                      table->timing.reflection_delays[side][i] + frames, &spares[i], frames);
    self->kernels->sum(sum, reflections, table->reflection_gains[side], NETWORK_REFLECTIONS);
}

static void mix_output(const networks *self, const pair *network, float *const *lines, wfx_bus out,
                       size_t done, size_t frames)
{
    const wfx_network_kernels *kernels = self->kernels;
    const wfx_network_tuning *tuning = &self->tuning;
    const channel_pair *channels = &network->table.channels;
    const fade_gain early = gain_from(self, tuning->early_gain, 1, done);
    const fade_gain late = gain_from(self, tuning->late_gain, network->table.late_gain, done);
    const fade_gain own = gain_from(self, tuning->own_gain, 1, done);
    const fade_gain other = gain_from(self, tuning->other_gain, 1, done);
    wfx_row sides[NETWORK_SIDES], sum;
    for (size_t side = 0; side < NETWORK_SIDES; side++) {
        sum_reflections(self, network, side, &sum, frames);
        kernels->mix(&sides[side], &sum, &early, lines[side], &late, frames);
    }
    for (size_t side = 0; side < channels->output_count; side++) {
        kernels->mix(&sum, &sides[side], &own, sides[1 - side].frames, &other, frames);
        memcpy(wfx_bus_f32(out, channels->outputs[side]) + done, sum.frames,
               frames * sizeof(float));
    }
}

static void run_pair(void *context, size_t index, unsigned thread)
{
    const call *job = context;
    networks *self = job->self;
    pair *network = &self->pairs[index];
    const channel_pair *channels = &network->table.channels;
    const size_t span_frames = self->tuning.span.frames;
    wfx_row *lines = self->rows + (size_t)thread * self->reverb->lines;

    if (self->tuning.absorption_changes)
        wfx_network_retune(&network->table, self->reverb->lines, &self->tuning.range);
    wfx_pairing_silence(channels, job->out, span_frames);
    for (size_t done = 0; done < span_frames; done += network->step_frames) {
        const size_t frames = wfx_min(network->step_frames, span_frames - done);
        for (size_t side = 0; side < NETWORK_SIDES; side++)
            take_input(self, network, side, wfx_bus_f32(job->in, channels->inputs[side]) + done,
                       done, frames);
        float *newest[NETWORK_MAX_LINES];
        circulate(self, network, lines, newest, done, frames);
        mix_output(self, network, newest, job->out, done, frames);
    }
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    networks *self = state;
    for (uint32_t done = 0; done < frames; done += self->tuning.span.frames) {
        wfx_network_tuning_next(&self->tuning, frames - done);
        self->host->parallel(self->host, self->reverb->pairs, run_pair,
                             &(call){self, wfx_bus_skip(in, done), wfx_bus_skip(out, done)});
        self->frame += self->tuning.span.frames;
    }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    networks *self = state;
    self->frame = self->reverb->keys.slack_frames;
    wfx_glides_reset(&self->tuning.glides);
    for (size_t i = 0; i < self->reverb->pairs; i++) {
        pair *network = &self->pairs[i];
        memset(network->samples, 0, network->sample_count * sizeof(float));
        network->states = (wfx_shelf_states){0};
    }
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_reverb *reverb = effect;
    /* The lines average just over half the size, and the other rings add up to about four. */
    const uint64_t samples = (uint64_t)reverb->size_frames * (reverb->lines * 9 / 16 + 4) +
                             (uint64_t)wfx_predelay_capacity(&reverb->keys) * NETWORK_SIDES;
    stage->batch_frames = reverb->pairs > 1 ? BATCH_FRAMES : WFX_ROW_FRAMES;
    stage->flops_per_frame = wfx_reverb_flops_per_frame(reverb);
    stage->fixed_bytes = reverb->pairs * (sizeof(pair) + samples * sizeof(float));
}

static ring take_ring(pair *network, size_t frames)
{
    float *samples = network->samples ? network->samples + network->sample_count : NULL;
    network->sample_count += frames;
    return (ring){samples, frames, 0};
}

/* Gives each ring its part of `samples`. If that is NULL, it only counts the samples needed. */
static void lay_out_rings(const wfx_reverb *reverb, pair *network)
{
    const network_timing *timing = &network->table.timing;
    network->sample_count = 0;
    for (size_t side = 0; side < NETWORK_SIDES; side++) {
        network->predelays[side] =
            take_ring(network, wfx_predelay_capacity(&reverb->keys) + WFX_ROW_FRAMES);
        network->inputs[side] = take_ring(network, reverb->size_frames + WFX_ROW_FRAMES);
    }
    for (size_t stage = 1; stage < DIFFUSER_STAGES; stage++)
        for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
            network->diffused[stage - 1][i] =
                take_ring(network, timing->diffuser_delays[stage][i] + WFX_ROW_FRAMES);
    for (size_t i = 0; i < reverb->lines; i++)
        network->lines[i] = take_ring(network, timing->line_delays[i]);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_reverb *reverb = effect;
    const wfx_host *host = setup->host;
    networks *self = *state = host->allocate(sizeof *self + reverb->pairs * sizeof(pair));
    if (!self)
        return wfx_out_of_memory(err);
    *self = (networks){
        .host = host,
        .reverb = reverb,
        .kernels = WFX_SIMD_PICK(wfx_network),
        .rows = host->allocate((size_t)host->threads * reverb->lines * sizeof(wfx_row)),
        .frame = reverb->keys.slack_frames,
    };
    wfx_network_tuning_start(&self->tuning, reverb);
    if (!self->rows)
        return wfx_out_of_memory(err);

    for (size_t i = 0; i < reverb->pairs; i++) {
        pair *network = &self->pairs[i];
        wfx_network_tabulate(reverb, i, &network->table);
        network->step_frames = wfx_min(
            WFX_ROW_FRAMES, wfx_network_shortest_line(&network->table.timing, reverb->lines));
        lay_out_rings(reverb, network);
        network->samples = host->allocate(network->sample_count * sizeof(float));
        if (!network->samples)
            return wfx_out_of_memory(err);
        lay_out_rings(reverb, network);
    }
    return WFX_OK;
}

static void stop(void *state)
{
    networks *self = state;
    for (size_t i = 0; i < self->reverb->pairs; i++)
        self->host->release(self->pairs[i].samples);
    self->host->release(self->rows);
    self->host->release(self);
}

const wfx_path wfx_reverb_cpu = {.plan = plan,
                                 .start = start,
                                 .process = process,
                                 .stop = stop,
                                 .reset = reset,
                                 .glide = wfx_network_glide};
