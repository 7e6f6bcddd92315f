/* Both filters are causal, and frame 0 of each rate is at tick 0. An inner frame is made as soon as
 * the last outer frame before it has come, so the way up never lacks input. */
#include "kernels/cpu/resampler_pair.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "kernels/cpu/resampling_filter.h"
#include "kernels/cpu/simd.h"

typedef struct resampler {
    wfx_polyphase filter;
    const wfx_polyphase_kernels *kernels;
    uint32_t delay_ticks; /* beyond the filter's own */
    wfx_bus input;        /* its stride is its capacity */
    size_t held_frames;
    uint64_t position; /* ticks: the next output's oldest frame of `input`, plus its phase */
} resampler;

struct wfx_resampler_pair {
    resampler down, up;
    wfx_bus inner;
    size_t outer_frames, inner_frames; /* of the present call */
};

/* In ticks. */
typedef struct timing {
    uint64_t outer_frame, lower_frame;
    uint64_t filter; /* the length of one, and so the delay of both */
    uint64_t delay;  /* of the filters and the effect */
} timing;

static timing timing_of(const wfx_resampler_pair_setup *setup)
{
    const uint32_t divisor = wfx_common_divisor(setup->outer_hz, setup->inner_hz);
    const uint64_t outer_frame = setup->inner_hz / divisor, inner_frame = setup->outer_hz / divisor;
    const uint64_t lower_frame = wfx_max(outer_frame, inner_frame);
    const uint64_t filter = lower_frame * wfx_resampling_filter_frames(
                                              (uint32_t)wfx_min(setup->outer_hz, setup->inner_hz));
    return (timing){outer_frame, lower_frame, filter,
                    filter + setup->inner_latency_frames * inner_frame};
}

uint64_t wfx_resampler_pair_latency_frames(const wfx_resampler_pair_setup *setup)
{
    const timing ticks = timing_of(setup);
    return wfx_divide_up(ticks.delay, ticks.outer_frame);
}

uint64_t wfx_resampler_pair_tail_frames(const wfx_resampler_pair_setup *setup)
{
    /* Interpolating between phases lengthens a filter by a fraction of a frame. */
    const timing ticks = timing_of(setup);
    return wfx_divide_up(ticks.filter + ticks.lower_frame, ticks.outer_frame);
}

size_t wfx_resampler_pair_max_inner_frames(const wfx_resampler_pair_setup *setup)
{
    return wfx_divide_up((uint64_t)setup->max_frames * setup->inner_hz, setup->outer_hz);
}

static void *sample_at(wfx_bus bus, size_t channel, size_t frame)
{
    return bus.domain == WFX_DOMAIN_F64 ? (void *)(wfx_bus_f64(bus, channel) + frame)
                                        : (void *)(wfx_bus_f32(bus, channel) + frame);
}

static bool allocate_bus(wfx_bus *bus, wfx_domain domain, uint32_t channels, size_t frames)
{
    const size_t bytes = wfx_max(channels * frames, 1) * wfx_sample_bytes(domain);
    *bus = (wfx_bus){domain, channels, .stride = frames};
    bus->f32 = malloc(bytes);
    /* Touched now, so that the audio thread takes no page fault. The compiler would turn malloc()
     * and memset() into calloc(), which touches nothing. */
    if (bus->f32)
        explicit_bzero(bus->f32, bytes);
    return bus->f32;
}

/* The input frames before a call that its output can depend on. */
static size_t history_frames(const resampler *self)
{
    return self->filter.taps - 1 + wfx_divide_up(self->delay_ticks, self->filter.in_ticks);
}

static bool init(resampler *self, uint32_t in_hz, uint32_t out_hz, wfx_domain domain,
                 uint32_t channels, size_t max_in_frames)
{
    self->kernels = WFX_SIMD_PICK(wfx_polyphase);
    if (!wfx_resampling_filter_design(in_hz, out_hz, domain, &self->filter))
        return false;
    /* Twice the history, so that short calls seldom have to move it. */
    return allocate_bus(&self->input, domain, channels, 2 * history_frames(self) + max_in_frames);
}

static void reset(resampler *self)
{
    const uint32_t in_ticks = self->filter.in_ticks;
    self->held_frames = history_frames(self);
    self->position = wfx_round_up(self->delay_ticks, in_ticks) - self->delay_ticks;
    for (uint32_t channel = 0; channel < self->input.channels; channel++)
        memset(sample_at(self->input, channel, 0), 0,
               self->held_frames * wfx_sample_bytes(self->input.domain));
}

static void append(resampler *self, wfx_bus in, size_t frames)
{
    const size_t bytes = wfx_sample_bytes(self->input.domain);
    const bool full = self->held_frames + frames > self->input.stride;
    const size_t dropped = full ? self->position / self->filter.in_ticks : 0;
    const size_t kept = self->held_frames - dropped;
    for (uint32_t channel = 0; frames && channel < self->input.channels; channel++) {
        if (dropped)
            memmove(sample_at(self->input, channel, 0), sample_at(self->input, channel, dropped),
                    kept * bytes);
        memcpy(sample_at(self->input, channel, kept), sample_at(in, channel, 0), frames * bytes);
    }
    self->position -= (uint64_t)dropped * self->filter.in_ticks;
    self->held_frames = kept + frames;
}

static double dot(const double *in, const wfx_polyphase *filter, size_t row)
{
    const double *taps = (const double *)filter->rows + row * filter->taps;
    double sum = 0;
    for (size_t k = 0; k < filter->taps; k++)
        sum += in[k] * taps[k];
    return sum;
}

static double reference_frame(const wfx_polyphase *filter, const double *input, uint64_t position)
{
    const double *in = input + position / filter->in_ticks;
    const uint32_t phase = (uint32_t)(position % filter->in_ticks);
    if (!filter->steps)
        return dot(in, filter, phase);
    double weights[WFX_POLYPHASE_CUBIC_ROWS], sum = 0;
    const size_t first = wfx_polyphase_interpolate(filter, phase, weights);
    for (size_t i = 0; i < WFX_POLYPHASE_CUBIC_ROWS; i++)
        sum += weights[i] * dot(in, filter, first + i);
    return sum;
}

static void produce(resampler *self, wfx_bus out, size_t frames)
{
    const wfx_polyphase *filter = &self->filter;
    const size_t oldest = self->position / filter->in_ticks;
    const uint32_t phase = (uint32_t)(self->position % filter->in_ticks);
    for (uint32_t channel = 0; channel < self->input.channels; channel++) {
        if (self->input.domain == WFX_DOMAIN_F32)
            self->kernels->run(filter, wfx_bus_f32(out, channel),
                               wfx_bus_f32(self->input, channel) + oldest, phase, frames);
        else
            for (size_t i = 0; i < frames; i++)
                wfx_bus_f64(out, channel)[i] =
                    reference_frame(filter, wfx_bus_f64(self->input, channel),
                                    self->position + i * filter->out_ticks);
    }
    self->position += (uint64_t)frames * filter->out_ticks;
}

wfx_status wfx_resampler_pair_create(const wfx_resampler_pair_setup *setup,
                                     wfx_resampler_pair **out, wfx_error *err)
{
    *out = NULL;
    wfx_resampler_pair *pair = calloc(1, sizeof *pair);
    if (!pair)
        return wfx_out_of_memory(err);

    /* The way up adds what makes the latency a whole number of outer frames. */
    const timing ticks = timing_of(setup);
    pair->up.delay_ticks = (uint32_t)(wfx_round_up(ticks.delay, ticks.outer_frame) - ticks.delay);

    const size_t inner_frames = wfx_resampler_pair_max_inner_frames(setup);
    if (!allocate_bus(&pair->inner, setup->domain, setup->inputs, inner_frames) ||
        !init(&pair->down, setup->outer_hz, setup->inner_hz, setup->domain, setup->inputs,
              setup->max_frames) ||
        !init(&pair->up, setup->inner_hz, setup->outer_hz, setup->domain, setup->outputs,
              inner_frames)) {
        wfx_resampler_pair_destroy(pair);
        return wfx_out_of_memory(err);
    }
    wfx_resampler_pair_reset(pair);
    *out = pair;
    return WFX_OK;
}

size_t wfx_resampler_pair_down(wfx_resampler_pair *pair, wfx_bus in, size_t frames, wfx_bus *inner)
{
    resampler *down = &pair->down;
    append(down, in, frames);
    /* The first position that needs a frame which has not come. */
    const uint64_t end =
        (uint64_t)(down->held_frames + 1 - down->filter.taps) * down->filter.in_ticks;
    pair->outer_frames = frames;
    pair->inner_frames =
        end > down->position ? wfx_divide_up(end - down->position, down->filter.out_ticks) : 0;
    produce(down, pair->inner, pair->inner_frames);
    *inner = pair->inner;
    return pair->inner_frames;
}

void wfx_resampler_pair_up(wfx_resampler_pair *pair, wfx_bus inner, wfx_bus out)
{
    append(&pair->up, inner, pair->inner_frames);
    produce(&pair->up, out, pair->outer_frames);
}

void wfx_resampler_pair_reset(wfx_resampler_pair *pair)
{
    reset(&pair->down);
    reset(&pair->up);
}

void wfx_resampler_pair_destroy(wfx_resampler_pair *pair)
{
    if (!pair)
        return;
    free(pair->down.filter.rows);
    free(pair->down.input.f32);
    free(pair->up.filter.rows);
    free(pair->up.input.f32);
    free(pair->inner.f32);
    free(pair);
}
