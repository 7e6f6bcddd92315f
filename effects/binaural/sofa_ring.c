#include "effects/binaural/sofa_ring.h"

#include <math.h>
#include <stdlib.h>

#include "effects/binaural/equalize.h"

/* The front pair comes first, as wfx_equalize() wants. */
enum { FRONT_DEGREES = 30, FRONT_PAIR = 2, SPACING_DEGREES = WFX_DEGREES / WFX_RING_MEASUREMENTS };

/* Beyond the ring's end, so that the bass is fitted much as in the whole response. */
static const double spare_seconds = 0.02;

static size_t nearest(const wfx_head *head, double azimuth, double elevation)
{
    return wfx_head_nearest(head, wfx_position_at((wfx_head_direction){azimuth, elevation}, 1));
}

static int azimuth_of(wfx_position position)
{
    return (int)wfx_degree(lround(atan2(position.left, position.ahead) * 180 / M_PI));
}

int wfx_sofa_ring_azimuth(const wfx_head *head, wfx_head_direction direction)
{
    return azimuth_of(head->sources[nearest(head, direction.azimuth, direction.elevation)]);
}

/* Every speaker stands on a multiple of the spacing, so its own measurement is among them. */
static uint32_t choose(const wfx_head *head, double elevation, size_t *chosen)
{
    uint32_t count = 0;
    chosen[count++] = nearest(head, FRONT_DEGREES, 0);
    chosen[count++] = nearest(head, -FRONT_DEGREES, 0);
    for (int azimuth = 0; azimuth < WFX_DEGREES; azimuth += SPACING_DEGREES) {
        chosen[count] = nearest(head, azimuth, elevation);
        count += count == FRONT_PAIR || chosen[count] != chosen[count - 1];
    }
    return count;
}

static void skip(wfx_clip *clip, size_t frames)
{
    clip->bus = wfx_bus_skip(clip->bus, frames);
    clip->frames -= frames;
}

static wfx_status resample(const wfx_host *host, uint32_t rate_hz, size_t kept_lead_frames,
                           wfx_clip *clip, wfx_error *err)
{
    wfx_clip resampled;
    size_t lead_frames;
    const wfx_status status =
        host->resample_clip(host, clip, rate_hz, &resampled, &lead_frames, err);
    host->release(clip->memory);
    *clip = resampled;
    if (status == WFX_OK)
        skip(clip, lead_frames - kept_lead_frames);
    return status;
}

wfx_status wfx_sofa_ring_fill(const wfx_host *host, const wfx_head *head,
                              const wfx_head_treatment *treatment, double elevation,
                              const wfx_rings *rings, size_t ring, wfx_error *err)
{
    wfx_measured_ring *measured = calloc(1, sizeof *measured);
    if (!measured)
        return wfx_out_of_memory(err);
    size_t chosen[WFX_MAX_DIRECTIONS], lead_frames = treatment->delay_lead_frames;
    const uint32_t count = choose(head, elevation, chosen);
    const double seconds = (double)rings->end_frame / rings->rate_hz + spare_seconds;
    wfx_clip clip;
    wfx_status status = wfx_head_gather(
        host, head, chosen, count, (size_t)(seconds * head->rate_hz), &clip, &lead_frames, err);
    if (status == WFX_OK)
        skip(&clip, lead_frames - treatment->delay_lead_frames);
    if (status == WFX_OK && head->rate_hz != rings->rate_hz)
        status = resample(host, rings->rate_hz, treatment->resampling_lead_frames, &clip, err);
    if (status == WFX_OK && treatment->equalized)
        status = wfx_equalize(host, head, &clip, err);

    for (size_t i = FRONT_PAIR; i < count && status == WFX_OK; i++)
        for (size_t ear = 0; ear < WFX_EARS; ear++)
            measured->at[azimuth_of(head->sources[chosen[i]])][ear] =
                (wfx_response){wfx_bus_f64(clip.bus, i * WFX_EARS + ear), clip.frames,
                               treatment->response.delay_frames, treatment->response.gain};
    if (status == WFX_OK)
        status = wfx_rings_fill(rings, ring, measured, err);
    host->release(clip.memory);
    free(measured);
    return status;
}
