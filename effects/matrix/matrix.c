/* Each output is a weighted sum of the inputs, with a row of signed gains for each. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/plugin.h>

/* A tile of every input stays in the cache while each output is made from it. */
enum { TILE_FRAMES = 512, TERMS_AT_ONCE = 4 };

static const wfx_param row = {
    .name = "row",
    .help = "the linear gain from each input to one output; repeat it for each output",
    .type = WFX_PARAM_ROWS,
    .min = -1000,
    .max = 1000,
};

typedef struct term {
    uint32_t input, output;
    double gain;
} term;

typedef struct matrix {
    size_t term_count;
    term terms[]; /* the gains that are not 0, sorted by output */
} matrix;

static wfx_status open_matrix(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    const wfx_value *rows = opening->values;
    const uint32_t inputs = opening->input.channels;
    if (rows->width != inputs)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "each row has %zu gain%s, and the sound has %u channel%s here; give a row "
                        "one gain for each channel%s",
                        rows->width, rows->width == 1 ? "" : "s", inputs, inputs == 1 ? "" : "s",
                        rows->width < inputs ? ", or choose channels with on=" : "");
    size_t count = 0;
    for (size_t i = 0; i < rows->count * inputs; i++)
        count += rows->numbers[i] != 0;
    shape->outputs = (uint32_t)rows->count;
    shape->routes = true;
    shape->held_bytes = sizeof(matrix) + count * sizeof(term);
    matrix *self = *effect = calloc(1, shape->held_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    for (uint32_t i = 0; i < rows->count * inputs; i++)
        if (rows->numbers[i] != 0)
            self->terms[self->term_count++] = (term){i % inputs, i / inputs, rows->numbers[i]};
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->flops_per_frame = 2.0 * (double)((const matrix *)effect)->term_count;
}

/* It has no state, so a path runs from the effect itself. */
static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup, (void)err;
    *state = (void *)effect;
    return WFX_OK;
}

static void stop(void *state)
{
    (void)state;
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    const matrix *self = state;
    for (size_t output = 0; output < out.channels; output++)
        memset(wfx_bus_f64(out, output), 0, frames * sizeof(double));
    for (const term *t = self->terms; t < self->terms + self->term_count; t++)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, t->output)[i] += t->gain * wfx_bus_f64(in, t->input)[i];
    return WFX_OK;
}

/* Adds one term, or several of one output in a single pass. Returns how many. */
static size_t add_terms(float *restrict to, wfx_bus in, const term *t, size_t left, size_t frames)
{
    const float *a = wfx_bus_f32(in, t->input), gain_a = (float)t->gain;
    if (left < TERMS_AT_ONCE || t[TERMS_AT_ONCE - 1].output != t->output) {
        for (size_t i = 0; i < frames; i++)
            to[i] += gain_a * a[i];
        return 1;
    }
    const float *b = wfx_bus_f32(in, t[1].input), gain_b = (float)t[1].gain;
    const float *c = wfx_bus_f32(in, t[2].input), gain_c = (float)t[2].gain;
    const float *d = wfx_bus_f32(in, t[3].input), gain_d = (float)t[3].gain;
    for (size_t i = 0; i < frames; i++)
        to[i] += (gain_a * a[i] + gain_b * b[i]) + (gain_c * c[i] + gain_d * d[i]);
    return TERMS_AT_ONCE;
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    const matrix *self = state;
    for (size_t done = 0; done < frames; done += TILE_FRAMES) {
        const size_t count = wfx_min(frames - done, TILE_FRAMES);
        for (size_t output = 0, next = 0; output < out.channels; output++) {
            float *to = memset(wfx_bus_f32(out, output) + done, 0, count * sizeof *to);
            while (next < self->term_count && self->terms[next].output == output)
                next += add_terms(to, wfx_bus_skip(in, done), &self->terms[next],
                                  self->term_count - next, count);
        }
    }
    return WFX_OK;
}

static const wfx_path reference = {.start = start, .process = process_reference, .stop = stop};
static const wfx_path cpu = {.plan = plan, .start = start, .process = process_cpu, .stop = stop};

const wfx_descriptor wfx_effect_matrix = {
    .name = "matrix",
    .summary = "Mixes channels by a matrix of signed gains",
    .params = &row,
    .param_count = 1,
    .open = open_matrix,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
};
