/* Echoes: a line of whole frames for each output, with a one-pole low-pass in the loop. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/plugin.h>

enum { TIME, FEEDBACK, DAMPING, PINGPONG, PARAM_COUNT };
enum { TAIL_DB = 96, FLOPS_PER_SAMPLE = 150 };

static const wfx_param params[PARAM_COUNT] = {
    [TIME] = {.name = "time",
              .help = "from one echo to the next",
              .type = WFX_PARAM_NUMBER,
              .unit = WFX_UNIT_MS,
              .min = 1,
              .max = 5000,
              .fallback = "250ms"},
    [FEEDBACK] = {.name = "feedback",
                  .help = "each echo as a fraction of the one before; 0 gives a single echo",
                  .type = WFX_PARAM_NUMBER,
                  .min = -0.99,
                  .max = 0.99,
                  .fallback = "0.3"},
    [DAMPING] = {.name = "damping",
                 .help = "each echo is duller than the one before above this frequency",
                 .type = WFX_PARAM_NUMBER,
                 .unit = WFX_UNIT_HZ,
                 .min = 100,
                 .max = 20000,
                 .words = (const char *const[]){"off", NULL},
                 .fallback = "off"},
    [PINGPONG] = {.name = "pingpong",
                  .help = "echoes alternate between left and right",
                  .type = WFX_PARAM_SWITCH,
                  .fallback = "off"},
};

typedef struct delay_design {
    size_t frames;
    uint32_t lines;
    double feedback, pole;
    bool pingpong;
} delay_design;

typedef struct delay {
    const wfx_host *host;
    delay_design design;
    wfx_bus lines;
    size_t position; /* of the oldest frame in every line */
    /* The low-pass's last outputs. Float32 would lose a low corner at a high rate. */
    double echoes[];
} delay;

/* The low-pass makes each trip round the loop longer, and rings on after the last. */
static uint64_t tail_frames(const delay_design *self)
{
    const double fall = TAIL_DB / 20.0 * M_LN10;
    const double echoes = 1 + floor(fall / -log(fabs(self->feedback)));
    const double lag_frames = 1 / -log(self->pole);
    return (uint64_t)ceil(echoes * ((double)self->frames + lag_frames) + fall * lag_frames);
}

static wfx_status open_delay(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    const bool pingpong = values[PINGPONG].number != 0;
    if (pingpong && input.channels > 2)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "pingpong takes 1 or 2 channels, and the sound has %u here; choose a pair "
                        "with on=1,2",
                        input.channels);
    delay_design *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    const bool damped = values[DAMPING].word == WFX_NO_WORD;
    *self =
        (delay_design){.frames = (size_t)round(values[TIME].number * input.rate_hz / 1000),
                       .lines = pingpong ? 2 : input.channels,
                       .feedback = values[FEEDBACK].number,
                       .pole = damped ? exp(-2 * M_PI * values[DAMPING].number / input.rate_hz) : 0,
                       .pingpong = pingpong};
    shape->outputs = self->lines;
    shape->tail_frames = tail_frames(self);
    return WFX_OK;
}

static uint64_t line_bytes(const delay_design *self, wfx_domain domain)
{
    return self->frames * self->lines * wfx_sample_bytes(domain);
}

static void plan_reference(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->fixed_bytes = line_bytes(effect, WFX_DOMAIN_F64);
}

static void plan_cpu(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->fixed_bytes = line_bytes(effect, WFX_DOMAIN_F32);
    stage->flops_per_frame = FLOPS_PER_SAMPLE * ((const delay_design *)effect)->lines;
}

static wfx_status start(const delay_design *design, const wfx_host *host, wfx_domain domain,
                        void **state, wfx_error *err)
{
    delay *self = *state = calloc(1, sizeof *self + design->lines * sizeof *self->echoes);
    if (!self)
        return wfx_out_of_memory(err);
    self->host = host;
    self->design = *design;
    self->lines = (wfx_bus){.domain = domain,
                            .channels = design->lines,
                            .stride = design->frames,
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

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    delay *self = state;
    const delay_design *design = &self->design;
    for (size_t i = 0; i < frames; i++) {
        for (size_t line = 0; line < design->lines; line++) {
            const double oldest = wfx_bus_f64(self->lines, line)[self->position];
            self->echoes[line] = oldest + design->pole * (self->echoes[line] - oldest);
            wfx_bus_f64(out, line)[i] = self->echoes[line];
        }
        const double middle = (wfx_bus_f64(in, 0)[i] + wfx_bus_f64(in, in.channels - 1)[i]) / 2;
        for (size_t line = 0; line < design->lines; line++) {
            const double fed = !design->pingpong ? wfx_bus_f64(in, line)[i]
                               : line == 0       ? middle
                                                 : 0;
            wfx_bus_f64(self->lines, line)[self->position] =
                fed + design->feedback * self->echoes[design->pingpong ? 1 - line : line];
        }
        self->position = (self->position + 1) % design->frames;
    }
    return WFX_OK;
}

static void read_lines(delay *self, wfx_bus lines, wfx_bus out, size_t frames)
{
    const double pole = self->design.pole;
    for (size_t line = 0; line < lines.channels; line++) {
        const float *from = wfx_bus_f32(lines, line);
        float *to = wfx_bus_f32(out, line);
        double echo = self->echoes[line];
        for (size_t i = 0; i < frames; i++) {
            echo = (1 - pole) * from[i] + pole * echo;
            to[i] = (float)echo;
        }
        self->echoes[line] = echo;
    }
}

static void write_lines(const delay_design *design, wfx_bus lines, wfx_bus in, wfx_bus out,
                        size_t frames)
{
    const double feedback = design->feedback;
    for (size_t line = 0; line < lines.channels; line++) {
        const float *first = wfx_bus_f32(in, design->pingpong ? 0 : line);
        const float *last = wfx_bus_f32(in, design->pingpong ? in.channels - 1 : line);
        const float *echo = wfx_bus_f32(out, design->pingpong ? 1 - line : line);
        const float share = design->pingpong && line == 1 ? 0 : 0.5f;
        float *to = wfx_bus_f32(lines, line);
        for (size_t i = 0; i < frames; i++)
            to[i] = (float)(share * first[i] + share * last[i] + feedback * echo[i]);
    }
}

/* Up to the end of the lines, nothing that is written is due to be read. */
static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    delay *self = state;
    for (size_t done = 0, run; done < frames; done += run) {
        run = wfx_min(frames - done, self->design.frames - self->position);
        const wfx_bus lines = wfx_bus_skip(self->lines, self->position);
        read_lines(self, lines, wfx_bus_skip(out, done), run);
        write_lines(&self->design, lines, wfx_bus_skip(in, done), wfx_bus_skip(out, done), run);
        self->position = (self->position + run) % self->design.frames;
    }
    return WFX_OK;
}

static const wfx_path reference = {
    .plan = plan_reference, .start = start_reference, .process = process_reference, .stop = stop};
static const wfx_path cpu = {
    .plan = plan_cpu, .start = start_cpu, .process = process_cpu, .stop = stop};

const wfx_descriptor wfx_effect_delay = {
    .name = "delay",
    .summary = "Adds echoes",
    .params = params,
    .param_count = PARAM_COUNT,
    .wet = "-12dB",
    .dry = "0dB",
    .open = open_delay,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
};
