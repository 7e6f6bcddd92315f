#include "host/analysis/difference.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/analysis/sums.h"
#include "host/base/memory.h"

enum { HOPS_PER_SECOND = 100, HOPS_PER_WINDOW = 10 };

typedef struct totals {
    wfx_difference *out;
    wfx_bus error;
    uint64_t hop_frames;
    double (*hops)[HOPS_PER_WINDOW]; /* each channel's ring of energies */
    wfx_writer *writer;
} totals;

/* If windows tie, the last one wins, so that a single click is at the start of its window. */
static void add_to_hop(totals *self, uint32_t channel, uint64_t frame, double energy)
{
    const uint64_t hop = frame / self->hop_frames;
    double *ring = self->hops[channel], window = 0;
    if (frame % self->hop_frames == 0)
        ring[hop % HOPS_PER_WINDOW] = 0;
    ring[hop % HOPS_PER_WINDOW] += energy;
    for (size_t i = 0; i < HOPS_PER_WINDOW; i++)
        window += ring[i];

    wfx_difference *out = self->out;
    const uint64_t first = (hop + 1 - wfx_min(hop + 1, HOPS_PER_WINDOW)) * self->hop_frames;
    if (window > out->worst_energy ||
        (window > 0 && window == out->worst_energy && channel == out->worst_channel)) {
        out->worst_energy = window;
        out->worst_first_frame = first;
        out->worst_channel = channel;
    }
}

static void add_channel(totals *self, uint32_t channel, uint64_t first_frame, size_t frames)
{
    const double *error = wfx_bus_f64(self->error, channel);
    wfx_deviation *deviation = &self->out->channels[channel];
    for (size_t done = 0, count; done < frames; done += count) {
        const uint64_t frame = first_frame + done;
        count = wfx_min(frames - done, self->hop_frames - frame % self->hop_frames);
        const double energy = wfx_dot(error + done, error + done, count);
        deviation->energy += energy;
        add_to_hop(self, channel, frame, energy);
    }
    for (size_t i = 0; i < frames; i++) {
        if (fabs(error[i]) > deviation->peak) {
            deviation->peak = fabs(error[i]);
            deviation->peak_frame = first_frame + i;
        }
    }
}

static wfx_status visit(void *context, uint64_t first_frame, wfx_bus a, wfx_bus b, size_t frames,
                        wfx_error *err)
{
    totals *self = context;
    for (uint32_t channel = 0; channel < a.channels; channel++) {
        const double *of_a = wfx_bus_f64(a, channel), *of_b = wfx_bus_f64(b, channel);
        double *error = wfx_bus_f64(self->error, channel);
        for (size_t i = 0; i < frames; i++)
            error[i] = of_b[i] - of_a[i];
        add_channel(self, channel, first_frame, frames);
    }
    return self->writer ? wfx_writer_write(self->writer, self->error, frames, err) : WFX_OK;
}

static void sum_channels(wfx_difference *out, uint32_t channels)
{
    for (const wfx_deviation *own = out->channels; own < out->channels + channels; own++) {
        out->whole.energy += own->energy;
        if (own->peak > out->whole.peak) {
            out->whole.peak = own->peak;
            out->whole.peak_frame = own->peak_frame;
        }
    }
}

wfx_status wfx_difference_measure(const wfx_pair *pair, wfx_writer *writer, wfx_difference *out,
                                  wfx_error *err)
{
    totals self = {
        .out = out,
        .error = wfx_memory_bus(WFX_DOMAIN_F64, pair->channels, wfx_pair_span_frames(pair)),
        .hop_frames = (pair->rate_hz + HOPS_PER_SECOND / 2) / HOPS_PER_SECOND,
        .hops = calloc(pair->channels, sizeof *self.hops),
        .writer = writer,
    };
    *out = (wfx_difference){.worst_frames = wfx_min(HOPS_PER_WINDOW * self.hop_frames,
                                                    wfx_max(pair->frames[0], pair->frames[1]))};
    const wfx_status status = self.error.f64 && self.hops
                                  ? wfx_pair_walk(pair, 0, visit, &self, err)
                                  : wfx_out_of_memory(err);
    sum_channels(out, pair->channels);
    free(self.hops);
    wfx_memory_release(self.error.f64);
    return status;
}
