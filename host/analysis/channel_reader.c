#include "host/analysis/channel_reader.h"

#include <math.h>

/* A sound begins when it first passes this share of its RMS. */
static const double onset_share = 0.1;

static uint32_t loudest_in_both(const wfx_pair *pair, const wfx_stats stats[2])
{
    const double *a = stats[0].channel_energies, *b = stats[1].channel_energies;
    uint32_t best = 0;
    for (uint32_t channel = 1; channel < pair->channels; channel++)
        if (a[channel] * b[channel] > a[best] * b[best])
            best = channel;
    return best;
}

bool wfx_has_common_channel(const wfx_pair *pair, const wfx_stats stats[2])
{
    const uint32_t channel = loudest_in_both(pair, stats);
    return stats[0].channel_energies[channel] > 0 && stats[1].channel_energies[channel] > 0;
}

wfx_channel_reader wfx_channel_reader_open(const wfx_pair *pair, const wfx_stats stats[2],
                                           size_t index, wfx_error *err)
{
    const wfx_stats *own = &stats[index];
    wfx_channel_reader self = {.pair = pair, .channel = loudest_in_both(pair, stats), .err = err};
    self.scale = sqrt((double)own->frames) / sqrt(own->channel_energies[self.channel]);
    self.status = wfx_pair_open(pair, index, &self.reader, &self.span, err);
    self.ended = self.status != WFX_OK;
    return self;
}

static void refill(wfx_channel_reader *self)
{
    self->earlier_frames += self->got;
    self->used = 0;
    self->status = wfx_pair_read(self->reader, self->span, wfx_pair_span_frames(self->pair),
                                 &self->got, self->err);
    if (self->status == WFX_OK)
        self->status = wfx_pair_advance(self->pair, self->earlier_frames, self->err);
    self->ended = self->status != WFX_OK || self->got == 0;
}

static double peek(wfx_channel_reader *self)
{
    if (!self->ended && self->used == self->got)
        refill(self);
    return self->ended ? 0 : self->scale * wfx_bus_f64(self->span, self->channel)[self->used];
}

uint64_t wfx_channel_reader_find_onset(wfx_channel_reader *self)
{
    while (fabs(peek(self)) <= onset_share && !self->ended)
        self->used++;
    return self->earlier_frames + self->used;
}

double wfx_channel_reader_next(wfx_channel_reader *self)
{
    const double sample = peek(self);
    self->used++;
    return sample;
}

wfx_status wfx_channel_reader_close(wfx_channel_reader *self)
{
    wfx_pair_close(self->reader, self->span);
    return self->status;
}
