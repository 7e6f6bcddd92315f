#include "host/analysis/lane.h"

#include <math.h>

/* A sound begins when it first passes this share of its RMS. */
static const double onset_share = 0.1;

static uint32_t loudest_in_both(const wfx_pair *pair, const wfx_survey surveys[2])
{
    const double *a = surveys[0].channel_energies, *b = surveys[1].channel_energies;
    uint32_t best = 0;
    for (uint32_t channel = 1; channel < pair->channels; channel++)
        if (a[channel] * b[channel] > a[best] * b[best])
            best = channel;
    return best;
}

bool wfx_lanes_exist(const wfx_pair *pair, const wfx_survey surveys[2])
{
    const uint32_t channel = loudest_in_both(pair, surveys);
    return surveys[0].channel_energies[channel] > 0 && surveys[1].channel_energies[channel] > 0;
}

wfx_lane wfx_lane_open(const wfx_pair *pair, const wfx_survey surveys[2], size_t index,
                       wfx_error *err)
{
    const wfx_survey *survey = &surveys[index];
    wfx_lane lane = {.pair = pair, .channel = loudest_in_both(pair, surveys), .err = err};
    lane.scale = sqrt((double)survey->frames) / sqrt(survey->channel_energies[lane.channel]);
    lane.status = wfx_pair_open(pair, index, &lane.reader, &lane.span, err);
    lane.ended = lane.status != WFX_OK;
    return lane;
}

static void refill(wfx_lane *lane)
{
    lane->earlier_frames += lane->got;
    lane->used = 0;
    lane->status = wfx_pair_read(lane->reader, lane->span, wfx_pair_span_frames(lane->pair),
                                 &lane->got, lane->err);
    if (lane->status == WFX_OK)
        lane->status = wfx_pair_advance(lane->pair, lane->earlier_frames, lane->err);
    lane->ended = lane->status != WFX_OK || lane->got == 0;
}

static double peek(wfx_lane *lane)
{
    if (!lane->ended && lane->used == lane->got)
        refill(lane);
    return lane->ended ? 0 : lane->scale * wfx_bus_f64(lane->span, lane->channel)[lane->used];
}

uint64_t wfx_lane_find_onset(wfx_lane *lane)
{
    while (fabs(peek(lane)) <= onset_share && !lane->ended)
        lane->used++;
    return lane->earlier_frames + lane->used;
}

double wfx_lane_next(wfx_lane *lane)
{
    const double sample = peek(lane);
    lane->used++;
    return sample;
}

wfx_status wfx_lane_close(wfx_lane *lane)
{
    wfx_pair_close(lane->reader, lane->span);
    return lane->status;
}
