/* The speakers' responses from a SOFA head. */
#include <warpfx/counts.h>

#include "effects/binaural/equalize.h"
#include "effects/binaural/filters.h"
#include "effects/binaural/sofa.h"
#include "effects/binaural/sofa_ring.h"
#include "effects/binaural/spectrum.h"

/* The band in which the level is matched, and how many frequencies sample it. */
enum { LOW_HZ = 100, HIGH_HZ = 10000, LEVEL_POINTS = 256 };

enum { OVERHEAD_DEGREES = 90 };

/* The power that one front speaker's pink noise brings to the two ears together. */
static double front_power(const wfx_clip *clip)
{
    const double high_hz = fmin(HIGH_HZ, clip->rate_hz / 2.0);
    double sum = 0;
    for (int point = 0; point < LEVEL_POINTS; point++) {
        const double hz = LOW_HZ * pow(high_hz / LOW_HZ, (point + 0.5) / LEVEL_POINTS);
        for (size_t channel = 0; channel < WFX_FRONT_RESPONSES; channel++)
            sum += wfx_power(
                wfx_response_at(wfx_bus_f64(clip->bus, channel), clip->frames, hz / clip->rate_hz));
    }
    return sum / LEVEL_POINTS / 2;
}

static double arrival_seconds(const wfx_clip *clip, size_t direction)
{
    const double *taps = wfx_bus_f64(clip->bus, direction * WFX_EARS);
    size_t loudest = 0;
    for (size_t i = 0; i < clip->frames; i++)
        loudest = fabs(taps[i]) > fabs(taps[loudest]) ? i : loudest;
    return (double)loudest / clip->rate_hz;
}

static wfx_status add_single_tap(wfx_impulse *impulse, uint32_t rate_hz, wfx_error *err)
{
    double *tap = impulse->host->allocate(sizeof *tap);
    if (!tap)
        return wfx_out_of_memory(err);
    *tap = 1;
    const wfx_clip clip = {tap, {WFX_DOMAIN_F64, 1, .f64 = tap}, 1, rate_hz};
    return wfx_impulse_add_file(impulse, "LFE", clip, err);
}

/* The LFE is played as the centre is. But a head that is not equalized has little deep bass, so
 * there the LFE passes through a single tap. */
static bool bypasses_head(const wfx_speakers *speakers, uint32_t input, bool equalized)
{
    return !equalized && wfx_layout_speaker(&speakers->layout, input) == WFX_SPEAKER_LFE;
}

static wfx_status route(wfx_impulse_effect *self, const wfx_speakers *speakers, bool equalized,
                        uint32_t rate_hz, wfx_error *err)
{
    const wfx_impulse_file head = self->impulse.files[0];
    const double gain = 1 / sqrt(front_power(&head.clip));
    if (!isnormal(gain))
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is silent from the front; use another file",
                        head.path);

    const wfx_filter *filter = &self->filter;
    wfx_status status = add_single_tap(&self->impulse, rate_hz, err);
    for (uint32_t i = 0; i < filter->route_count && status == WFX_OK; i++) {
        const uint32_t input = i % filter->inputs, ear = i / filter->inputs;
        const uint32_t direction = speakers->direction_of[input];
        wfx_impulse_source source = {.channel = direction * WFX_EARS + ear, .gain = gain};
        if (bypasses_head(speakers, input, equalized))
            source = (wfx_impulse_source){.file = 1,
                                          .gain = M_SQRT1_2,
                                          .delay_seconds = arrival_seconds(&head.clip, direction)};
        status = wfx_impulse_add_channel(&self->impulse, source, err);
    }
    return status;
}

/* It comes after resampling, whose latency would grow with the treble that it brings up. */
static wfx_status equalize(wfx_impulse_effect *self, const wfx_head *head, wfx_shape *shape,
                           wfx_error *err)
{
    wfx_clip *clip = &self->impulse.files[0].clip;
    const size_t measured_frames = clip->frames;
    const wfx_status status = wfx_equalize(self->impulse.host, head, clip, err);
    if (status != WFX_OK)
        return status;
    const double gain = 1 / sqrt(front_power(clip));
    for (size_t i = 0; i < self->filter.response_count; i++) {
        wfx_response *response = &self->filter.responses[i];
        wfx_impulse_channel(&self->impulse, i, &response->taps);
        response->frames = clip->frames;
        response->gain = gain;
    }
    const size_t added_frames = clip->frames - measured_frames;
    self->filter.frames += added_frames;
    shape->tail_frames += added_frames;
    shape->held_bytes += added_frames * clip->bus.channels * sizeof(double);
    return WFX_OK;
}

static wfx_status build_filter(wfx_impulse_effect *self, const wfx_filter_request *request,
                               const wfx_head *head, size_t *lead_frames, wfx_shape *shape,
                               wfx_error *err)
{
    const wfx_speakers *speakers = request->speakers;
    const uint32_t rate_hz = request->rate_hz;
    wfx_clip clip;
    wfx_status status =
        wfx_head_responses(self->impulse.host, request->path, head, speakers->directions,
                           speakers->direction_count, &clip, lead_frames, err);
    if (status == WFX_OK)
        status = wfx_impulse_add_file(&self->impulse, request->path, clip, err);
    if (status == WFX_OK)
        status = route(self, speakers, request->equalized, rate_hz, err);
    if (status == WFX_OK)
        status = wfx_impulse_respond(&self->impulse, rate_hz, 0, 1, &self->filter, shape, err);
    if (status != WFX_OK)
        return status;
    const uint32_t latency_frames =
        (uint32_t)lround((double)*lead_frames * rate_hz / head->rate_hz);
    shape->latency_frames += latency_frames;
    shape->tail_frames -= wfx_min(latency_frames, shape->tail_frames);
    return request->equalized ? equalize(self, head, shape, err) : WFX_OK;
}

/* A speaker turns from where its measurement was, so that a yaw of 0 needs no special case. */
static wfx_status build_rings(wfx_binaural *self, const wfx_filter_request *request,
                              const wfx_head *head, size_t lead_frames, wfx_error *err)
{
    const wfx_speakers *speakers = request->speakers;
    const wfx_filter *filter = &self->base.filter;
    wfx_head_treatment treatment = {lead_frames, self->base.impulse.files[0].lead_frames,
                                    .equalized = request->equalized};
    double elevations[WFX_MASK_BITS];
    uint32_t count = 0;
    for (uint32_t input = 0; input < filter->inputs; input++) {
        const wfx_head_direction direction = speakers->directions[speakers->direction_of[input]];
        self->sources[input].ring = TURN_NO_RING;
        if (direction.elevation == OVERHEAD_DEGREES ||
            bypasses_head(speakers, input, request->equalized))
            continue;
        uint32_t ring = 0;
        while (ring < count && elevations[ring] != direction.elevation)
            ring++;
        if (ring == count)
            elevations[count++] = direction.elevation;
        self->sources[input] = (turn_source){(int)ring, wfx_sofa_ring_azimuth(head, direction)};
        self->measured_azimuths[input] = self->sources[input].azimuth;
        treatment.response = filter->responses[input];
    }

    wfx_status status =
        count ? wfx_rings_create(filter, request->rate_hz, count, &self->rings, err) : WFX_OK;
    for (uint32_t ring = 0; ring < count && status == WFX_OK; ring++)
        status = wfx_sofa_ring_fill(self->base.impulse.host, head, &treatment, elevations[ring],
                                    &self->rings, ring, err);
    return status;
}

wfx_status wfx_sofa_filter(wfx_binaural *self, const wfx_filter_request *request, wfx_shape *shape,
                           wfx_error *err)
{
    wfx_head head;
    size_t lead_frames = 0;
    wfx_status status = wfx_sofa_read(request->path, &head, err);
    if (status == WFX_OK)
        status = build_filter(&self->base, request, &head, &lead_frames, shape, err);
    if (status == WFX_OK && request->turns)
        status = build_rings(self, request, &head, lead_frames, err);
    wfx_sofa_release(&head);
    return status;
}
