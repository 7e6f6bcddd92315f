#include "effects/matrix/copy.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

/* A tile of every input stays in the cache while each output is made from it. */
enum { TILE_FRAMES = 512, TERMS_AT_ONCE = 4 };

/* An input that is delayed has a ring, which holds its delay and one call. */
typedef struct state {
    const wfx_copy *copy;
    uint64_t clock;
    size_t ring_bytes;
    void *samples;
    size_t ring_starts[]; /* by input, and then the end of the last */
} state;

static void plan(const wfx_copy *copy, size_t sample_bytes, wfx_stage *stage)
{
    stage->flops_per_frame = 2.0 * (double)copy->term_count;
    for (size_t input = 0; input < copy->inputs; input++) {
        stage->fixed_bytes += copy->delay_frames[input] * sample_bytes;
        stage->bytes_per_frame += copy->delay_frames[input] ? sample_bytes : 0;
    }
}

static wfx_status start(const wfx_copy *copy, size_t sample_bytes, uint32_t max_frames, void **out,
                        wfx_error *err)
{
    state *self = *out = calloc(1, sizeof *self + (copy->inputs + 1) * sizeof(size_t));
    if (!self)
        return wfx_out_of_memory(err);
    self->copy = copy;
    for (size_t input = 0; input < copy->inputs; input++) {
        const size_t delay = copy->delay_frames[input];
        self->ring_starts[input + 1] = self->ring_starts[input] + (delay ? delay + max_frames : 0);
    }
    self->ring_bytes = self->ring_starts[copy->inputs] * sample_bytes;
    self->samples = calloc(1, self->ring_bytes + 1);
    return self->samples ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status reset(void *instance, wfx_error *err)
{
    (void)err;
    state *self = instance;
    memset(self->samples, 0, self->ring_bytes);
    return WFX_OK;
}

static void stop(void *instance)
{
    free(((state *)instance)->samples);
    free(instance);
}

static size_t ring_frames(const state *self, size_t input)
{
    return self->ring_starts[input + 1] - self->ring_starts[input];
}

static void plan_reference(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    plan(effect, sizeof(double), stage);
}

static wfx_status start_reference(const void *effect, const wfx_setup *setup, void **out,
                                  wfx_error *err)
{
    return start(effect, sizeof(double), setup->max_frames, out, err);
}

static double delayed_sample(const state *self, wfx_bus in, uint32_t input, size_t frame)
{
    if (input == WFX_COPY_CONSTANT)
        return 1;
    const size_t length = ring_frames(self, input);
    if (!length)
        return wfx_bus_f64(in, input)[frame];
    double *ring = (double *)self->samples + self->ring_starts[input];
    ring[(self->clock + frame + self->copy->delay_frames[input]) % length] =
        wfx_bus_f64(in, input)[frame];
    return ring[(self->clock + frame) % length];
}

static wfx_status process_reference(void *instance, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    state *self = instance;
    const wfx_copy *copy = self->copy;
    for (size_t output = 0; output < out.channels; output++)
        memset(wfx_bus_f64(out, output), 0, frames * sizeof(double));
    for (const wfx_copy_term *t = copy->terms; t < copy->terms + copy->term_count; t++)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, t->output)[i] += t->gain * delayed_sample(self, in, t->input, i);
    self->clock += frames;
    return WFX_OK;
}

static void plan_cpu(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    plan(effect, sizeof(float), stage);
}

static wfx_status start_cpu(const void *effect, const wfx_setup *setup, void **out, wfx_error *err)
{
    return start(effect, sizeof(float), setup->max_frames, out, err);
}

static void write_ring(const state *self, size_t input, const float *from, size_t frames)
{
    float *ring = (float *)self->samples + self->ring_starts[input];
    const size_t length = ring_frames(self, input);
    const size_t at = (self->clock + self->copy->delay_frames[input]) % length;
    const size_t before_end = wfx_min(frames, length - at);
    memcpy(ring + at, from, before_end * sizeof *ring);
    memcpy(ring, from + before_end, (frames - before_end) * sizeof *ring);
}

static void add_scaled(float *restrict to, const float *from, float gain, size_t frames)
{
    for (size_t i = 0; i < frames; i++)
        to[i] += gain * from[i];
}

static void add_term(const state *self, wfx_copy_term term, wfx_bus in, float *to, size_t frames)
{
    const float gain = (float)term.gain;
    if (term.input == WFX_COPY_CONSTANT) {
        for (size_t i = 0; i < frames; i++)
            to[i] += gain;
    } else if (!ring_frames(self, term.input)) {
        add_scaled(to, wfx_bus_f32(in, term.input), gain, frames);
    } else {
        const float *ring = (const float *)self->samples + self->ring_starts[term.input];
        const size_t length = ring_frames(self, term.input), at = self->clock % length;
        const size_t before_end = wfx_min(frames, length - at);
        add_scaled(to, ring + at, gain, before_end);
        add_scaled(to + before_end, ring, gain, frames - before_end);
    }
}

/* Whether the next few terms all add an undelayed input to the same output. */
static bool can_add_at_once(const state *self, const wfx_copy_term *t)
{
    if (self->copy->terms + self->copy->term_count - t < TERMS_AT_ONCE)
        return false;
    for (size_t i = 0; i < TERMS_AT_ONCE; i++)
        if (t[i].output != t->output || t[i].input == WFX_COPY_CONSTANT ||
            ring_frames(self, t[i].input))
            return false;
    return true;
}

static void add_at_once(const wfx_copy_term *t, wfx_bus in, float *restrict to, size_t frames)
{
    const float *a = wfx_bus_f32(in, t[0].input), gain_a = (float)t[0].gain;
    const float *b = wfx_bus_f32(in, t[1].input), gain_b = (float)t[1].gain;
    const float *c = wfx_bus_f32(in, t[2].input), gain_c = (float)t[2].gain;
    const float *d = wfx_bus_f32(in, t[3].input), gain_d = (float)t[3].gain;
    for (size_t i = 0; i < frames; i++)
        to[i] += (gain_a * a[i] + gain_b * b[i]) + (gain_c * c[i] + gain_d * d[i]);
}

static void process_tile(state *self, wfx_bus in, wfx_bus out, size_t frames)
{
    const wfx_copy *copy = self->copy;
    for (size_t input = 0; input < copy->inputs; input++)
        if (ring_frames(self, input))
            write_ring(self, input, wfx_bus_f32(in, input), frames);
    for (size_t output = 0; output < out.channels; output++)
        memset(wfx_bus_f32(out, output), 0, frames * sizeof(float));
    for (const wfx_copy_term *t = copy->terms; t < copy->terms + copy->term_count;) {
        float *to = wfx_bus_f32(out, t->output);
        if (can_add_at_once(self, t)) {
            add_at_once(t, in, to, frames);
            t += TERMS_AT_ONCE;
        } else {
            add_term(self, *t++, in, to, frames);
        }
    }
    self->clock += frames;
}

static wfx_status process_cpu(void *instance, wfx_bus in, wfx_bus out, uint32_t frames,
                              wfx_error *err)
{
    (void)err;
    for (size_t done = 0; done < frames; done += TILE_FRAMES)
        process_tile(instance, wfx_bus_skip(in, done), wfx_bus_skip(out, done),
                     wfx_min(frames - done, TILE_FRAMES));
    return WFX_OK;
}

void wfx_copy_close(void *effect)
{
    free(((wfx_copy *)effect)->delay_frames);
    free(effect);
}

const wfx_path wfx_copy_reference = {plan_reference, start_reference, process_reference, stop,
                                     .reset = reset};
const wfx_path wfx_copy_cpu = {plan_cpu, start_cpu, process_cpu, stop, .reset = reset};

const wfx_descriptor wfx_member_copy = {.name = "copy",
                                        .close = wfx_copy_close,
                                        .reference = &wfx_copy_reference,
                                        .cpu = &wfx_copy_cpu};
