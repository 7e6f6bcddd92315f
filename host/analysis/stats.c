#include "host/analysis/stats.h"

#include <warpfx/counts.h>

#include "host/analysis/meter.h"
#include "host/analysis/sums.h"

/* Samples of +300 dBFS are not real audio, and sums of them would soon overflow. */
static const double max_energy = 1e30;

typedef struct side_state {
    wfx_stats *stats;
    wfx_reader *reader;
    wfx_meter *meter;
    wfx_bus span;
    size_t span_frames, got;
    wfx_status status;
    wfx_error err;
} side_state;

static void take_span(void *context, size_t index, unsigned thread)
{
    (void)thread;
    side_state *self = (side_state *)context + index;
    wfx_stats *stats = self->stats;
    self->status =
        wfx_pair_read(self->reader, self->span, self->span_frames, &self->got, &self->err);
    if (self->status != WFX_OK)
        return;
    stats->frames += self->got;
    for (size_t channel = 0; channel < self->span.channels; channel++) {
        const double *samples = wfx_bus_f64(self->span, channel);
        const double energy = wfx_dot(samples, samples, self->got);
        stats->channel_energies[channel] += energy;
        stats->energy += energy;
    }
    if (stats->energy < max_energy)
        wfx_meter_add(self->meter, self->span, self->got);
}

static wfx_status run(side_state both[2], const wfx_pair *pair, wfx_error *err)
{
    wfx_status status;
    do {
        wfx_pair_each(pair, take_span, both);
        for (size_t i = 0; i < 2; i++) {
            if (both[i].status != WFX_OK)
                return wfx_fail(err, both[i].status, "%s", both[i].err.message);
            if (both[i].stats->energy >= max_energy)
                return wfx_fail(err, WFX_ERR_CONTENT,
                                "side %c is hundreds of dB over full scale; lower its gain, or "
                                "export it again",
                                "AB"[i]);
        }
        status = wfx_pair_advance(pair, wfx_max(both[0].stats->frames, both[1].stats->frames), err);
    } while (status == WFX_OK && (both[0].got || both[1].got));
    return status;
}

/* A mono side feeds the speakers of the other. */
static wfx_status start_meter(side_state *self, const wfx_pair *pair, size_t side, wfx_error *err)
{
    wfx_sound_info heard = *wfx_reader_info(self->reader);
    heard.layout = pair->layouts[heard.channels == pair->channels ? side : !side];
    heard.channels = pair->channels;
    return wfx_meter_create(&heard, self->span_frames, &self->meter, err);
}

wfx_status wfx_stats_measure(const wfx_pair *pair, wfx_listener listener, wfx_stats out[2],
                             wfx_error *err)
{
    side_state both[2] = {{.stats = &out[0]}, {.stats = &out[1]}};
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < 2 && status == WFX_OK; i++) {
        out[i] = (wfx_stats){0};
        both[i].span_frames = wfx_pair_span_frames(pair);
        status = wfx_pair_open(pair, i, &both[i].reader, &both[i].span, err);
        if (status == WFX_OK)
            status = start_meter(&both[i], pair, i, err);
    }
    if (status == WFX_OK)
        status = run(both, pair, err);

    for (size_t i = 0; i < 2; i++) {
        if (status == WFX_OK) {
            out[i].channels = wfx_reader_info(both[i].reader)->channels;
            out[i].loudness_lufs = wfx_meter_loudness_lufs(both[i].meter);
            out[i].true_peak = wfx_meter_true_peak(both[i].meter);
            wfx_reader_report(both[i].reader, listener);
        }
        wfx_meter_destroy(both[i].meter);
        wfx_pair_close(both[i].reader, both[i].span);
    }
    return status;
}
