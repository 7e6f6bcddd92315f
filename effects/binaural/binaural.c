/* Speakers on headphones: each channel reaches both ears as it would from its speaker's place. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/binaural/equalize.h"
#include "effects/binaural/sofa.h"
#include "effects/binaural/speakers.h"
#include "effects/binaural/spectrum.h"
#include "effects/convolver/impulse.h"

enum { SOFA, EQUALIZE, PARAM_COUNT };

/* The band in which the level is matched, and how many frequencies sample it. */
enum { LOW_HZ = 100, HIGH_HZ = 10000, LEVEL_POINTS = 256 };

static const wfx_param params[PARAM_COUNT] = {
    [SOFA] = {.name = "sofa",
              .help = "the head's impulse responses, as a SOFA file",
              .type = WFX_PARAM_FILES,
              .fallback = WFX_DEFAULT_SOFA},
    [EQUALIZE] = {.name = "equalize",
                  .help = "flatten the head's diffuse field and restore its bass",
                  .type = WFX_PARAM_SWITCH,
                  .fallback = "on"},
};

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
static wfx_status route(wfx_impulse_effect *self, const wfx_speakers *speakers, bool equalized,
                        wfx_stream stream, wfx_error *err)
{
    const wfx_impulse_file head = self->impulse.files[0];
    const double gain = 1 / sqrt(front_power(&head.clip));
    if (!isnormal(gain))
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is silent from the front; use another file",
                        head.path);

    wfx_filter *filter = &self->filter;
    *filter = (wfx_filter){stream.channels, WFX_EARS, .route_count = stream.channels * WFX_EARS};
    filter->routes = calloc(filter->route_count, sizeof *filter->routes);
    wfx_status status = filter->routes ? add_single_tap(&self->impulse, stream.rate_hz, err)
                                       : wfx_out_of_memory(err);

    for (uint32_t i = 0; i < filter->route_count && status == WFX_OK; i++) {
        const uint32_t input = i % filter->inputs, ear = i / filter->inputs;
        const uint32_t direction = speakers->direction_of[input];
        wfx_impulse_source source = {.channel = direction * WFX_EARS + ear, .gain = gain};
        if (!equalized && wfx_layout_speaker(&speakers->layout, input) == WFX_SPEAKER_LFE)
            source = (wfx_impulse_source){.file = 1,
                                          .gain = M_SQRT1_2,
                                          .delay_seconds = arrival_seconds(&head.clip, direction)};
        filter->routes[i] = (wfx_route){input, ear, i};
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

static wfx_status build_filter(wfx_impulse_effect *self, const wfx_opening *opening,
                               const wfx_speakers *speakers, const wfx_head *head, wfx_shape *shape,
                               wfx_error *err)
{
    const char *path = opening->values[SOFA].texts[0];
    const bool equalized = opening->values[EQUALIZE].number != 0;
    const uint32_t rate_hz = opening->input.rate_hz;
    wfx_clip clip;
    size_t lead_frames;
    wfx_status status = wfx_head_responses(opening->host, path, head, speakers->directions,
                                           speakers->direction_count, &clip, &lead_frames, err);
    if (status == WFX_OK)
        status = wfx_impulse_add_file(&self->impulse, path, clip, err);
    if (status == WFX_OK)
        status = route(self, speakers, equalized, opening->input, err);
    if (status == WFX_OK)
        status = wfx_impulse_respond(&self->impulse, rate_hz, 0, 1, &self->filter, shape, err);
    if (status != WFX_OK)
        return status;
    const uint32_t latency_frames = (uint32_t)lround((double)lead_frames * rate_hz / head->rate_hz);
    shape->latency_frames += latency_frames;
    shape->tail_frames -= wfx_min(latency_frames, shape->tail_frames);
    return equalized ? equalize(self, head, shape, err) : WFX_OK;
}

static wfx_status open_binaural(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const wfx_host *host = opening->host;
    const wfx_value *sofa = &opening->values[SOFA];
    wfx_speakers speakers;
    wfx_status status =
        wfx_speakers_place(&opening->layout, opening->input.channels, &speakers, err);
    if (status != WFX_OK)
        return status;
    if (sofa->count > 1)
        return wfx_fail(err, WFX_ERR_CONTENT, "sofa is given more than once; keep one file");
    wfx_impulse_effect *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->impulse.host = host;

    wfx_head head;
    status = wfx_sofa_read(sofa->texts[0], &head, err);
    if (status == WFX_OK) {
        host->tell(host, WFX_NOTE, "speakers: %s", speakers.names);
        status = build_filter(self, opening, &speakers, &head, shape, err);
    }
    wfx_sofa_release(&head);
    return status;
}

const wfx_descriptor wfx_effect_binaural = {
    .name = "binaural",
    .summary = "Plays stereo or surround sound on headphones as if from speakers",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_binaural,
    .close = wfx_impulse_effect_close,
    .reference = &wfx_convolver_reference,
    .cpu = &wfx_convolver_cpu,
    .gpu = &wfx_convolver_gpu,
    .largest_buffer = wfx_convolver_largest_buffer,
    .self_tests = {&wfx_convolver_self_test},
    .split = wfx_convolver_split,
};
