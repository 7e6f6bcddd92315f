#include "effects/binaural/head.h"

#include <math.h>

#include <warpfx/counts.h>

enum { SINC_REACH = 32, FAR_DEGREES = 15 };

wfx_position wfx_position_at(wfx_head_direction direction, double distance)
{
    const double azimuth = direction.azimuth * M_PI / 180;
    const double elevation = direction.elevation * M_PI / 180;
    return (wfx_position){cos(azimuth) * cos(elevation), sin(azimuth) * cos(elevation),
                          sin(elevation), distance};
}

static double cosine_between(wfx_position a, wfx_position b)
{
    return a.ahead * b.ahead + a.left * b.left + a.up * b.up;
}

/* Between two measurements at the same angle, the more distant one wins, and then the one further
 * ahead. That keeps left and right symmetric. */
static bool wins_tie(wfx_position a, wfx_position b)
{
    const double same_metres = 1e-3;
    return fabs(a.distance - b.distance) > same_metres ? a.distance > b.distance
                                                       : a.ahead > b.ahead;
}

size_t wfx_head_nearest(const wfx_head *head, wfx_position wanted)
{
    const double tie = 1e-7;
    double best_cosine = -INFINITY;
    size_t best = 0;
    for (size_t i = 0; i < head->measurements; i++) {
        const double cosine = cosine_between(head->sources[i], wanted);
        if (cosine > best_cosine - tie &&
            (cosine > best_cosine + tie || wins_tie(head->sources[i], head->sources[best]))) {
            best = i;
            best_cosine = cosine;
        }
    }
    return best;
}

static size_t choose_measurement(const wfx_host *host, const char *path, const wfx_head *head,
                                 wfx_head_direction direction)
{
    const wfx_position wanted = wfx_position_at(direction, 1);
    const size_t nearest = wfx_head_nearest(head, wanted);
    const double cosine = cosine_between(head->sources[nearest], wanted);
    const double miss_degrees = round(acos(fmax(-1, fmin(1, cosine))) * 180 / M_PI);
    if (miss_degrees > FAR_DEGREES)
        host->tell(host, WFX_WARNING,
                   "%s: its nearest measurement is %.0f degrees from the speaker at azimuth %+.0f, "
                   "elevation %.0f; use a fuller set",
                   path, miss_degrees, direction.azimuth, direction.elevation);
    return nearest;
}

static double delay_frames(const wfx_head *head, size_t measurement, size_t ear)
{
    return head->delay_count ? head->delays[(measurement * WFX_EARS + ear) % head->delay_count] : 0;
}

/* A fraction of a frame takes a windowed sinc. */
static size_t sinc_reach(double delay)
{
    return delay == floor(delay) ? 0 : SINC_REACH;
}

static void add_taps(double *out, const float *taps, size_t count, double weight)
{
    for (size_t i = 0; i < count; i++)
        out[i] += weight * taps[i];
}

static void add_delayed(double *out, const float *taps, size_t count, double delay)
{
    const size_t whole = (size_t)delay;
    if (sinc_reach(delay) == 0) {
        add_taps(out + whole, taps, count, 1);
        return;
    }
    double weights[2 * SINC_REACH], sum = 0;
    const size_t first = whole + 1 - SINC_REACH, span = sizeof weights / sizeof *weights;
    for (size_t i = 0; i < span; i++) {
        const double angle = M_PI * ((double)(first + i) - delay);
        weights[i] = sin(angle) / angle * (0.5 + 0.5 * cos(angle / SINC_REACH));
        sum += weights[i];
    }
    for (size_t i = 0; i < span; i++)
        add_taps(out + first + i, taps, count, weights[i] / sum);
}

wfx_status wfx_head_responses(const wfx_host *host, const char *path, const wfx_head *head,
                              const wfx_head_direction *directions, uint32_t count, wfx_clip *out,
                              size_t *lead_frames, wfx_error *err)
{
    size_t chosen[WFX_MAX_DIRECTIONS];
    for (size_t i = 0; i < count; i++)
        chosen[i] = choose_measurement(host, path, head, directions[i]);
    *lead_frames = 0;
    return wfx_head_gather(host, head, chosen, count, head->frames, out, lead_frames, err);
}

wfx_status wfx_head_gather(const wfx_host *host, const wfx_head *head, const size_t *chosen,
                           uint32_t count, size_t most_taps, wfx_clip *out, size_t *lead_frames,
                           wfx_error *err)
{
    *out = (wfx_clip){0};
    const size_t tap_count = wfx_min(head->frames, most_taps);
    size_t lead = *lead_frames, frames = tap_count;
    for (size_t i = 0; i < count; i++) {
        for (size_t ear = 0; ear < WFX_EARS; ear++) {
            const double delay = delay_frames(head, chosen[i], ear);
            const size_t whole = (size_t)delay, reach = sinc_reach(delay);
            lead = wfx_max(lead + whole + 1, reach) - (whole + 1);
            frames = wfx_max(frames, tap_count + whole + reach);
        }
    }
    frames += lead;

    const uint32_t channels = count * WFX_EARS;
    double *taps = host->allocate(channels * frames * sizeof *taps);
    if (!taps)
        return wfx_out_of_memory(err);
    *out = (wfx_clip){
        taps, {WFX_DOMAIN_F64, channels, .stride = frames, .f64 = taps}, frames, head->rate_hz};
    for (size_t i = 0; i < count; i++)
        for (size_t ear = 0; ear < WFX_EARS; ear++)
            add_delayed(wfx_bus_f64(out->bus, i * WFX_EARS + ear),
                        wfx_head_taps(head, chosen[i], ear), tap_count,
                        (double)lead + delay_frames(head, chosen[i], ear));
    *lead_frames = lead;
    return WFX_OK;
}
