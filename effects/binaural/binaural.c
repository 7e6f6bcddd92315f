/* Speakers on headphones: each channel reaches both ears as it would from its speaker's place. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/binaural/filters.h"
#include "effects/binaural/paths.h"
#include "effects/binaural/sofa.h"

enum { SOFA, EQUALIZE, HRIR, YAW, PARAM_COUNT };

static const wfx_param params[PARAM_COUNT] = {
    [SOFA] = {.name = "sofa",
              .help = "the head's impulse responses, as a SOFA file",
              .type = WFX_PARAM_FILES,
              .fallback = WFX_DEFAULT_SOFA},
    [EQUALIZE] = {.name = "equalize",
                  .help = "flatten a SOFA head's diffuse field and restore its bass",
                  .type = WFX_PARAM_SWITCH,
                  .fallback = "on"},
    [HRIR] = {.name = "hrir",
              .help = "in place of sofa: a HeSuVi file of 14 or 7 channels, played as it is",
              .type = WFX_PARAM_FILES,
              .words = (const char *const[]){"none", NULL},
              .fallback = "none"},
    [YAW] = {.name = "yaw",
             .help = "how far the head is turned to the left, in degrees",
             .type = WFX_PARAM_NUMBER,
             .glides = true,
             .min = -3600,
             .max = 3600,
             .fallback = "0"},
};

static wfx_status add_routes(wfx_filter *filter, uint32_t inputs, wfx_error *err)
{
    *filter = (wfx_filter){inputs, WFX_EARS, .route_count = inputs * WFX_EARS};
    filter->routes = calloc(filter->route_count, sizeof *filter->routes);
    if (!filter->routes)
        return wfx_out_of_memory(err);
    for (uint32_t i = 0; i < filter->route_count; i++)
        filter->routes[i] = (wfx_route){i % inputs, i / inputs, i};
    return WFX_OK;
}

/* Gives each response the direct sound that its speaker has at the effect's yaw. */
static wfx_status turn_responses(wfx_binaural *self, wfx_shape *shape, wfx_error *err)
{
    const wfx_rings *rings = &self->rings;
    wfx_filter *filter = &self->base.filter;
    const size_t frames = filter->frames =
        wfx_max(filter->frames, rings->first_frame + rings->frames);
    const size_t bytes = filter->response_count * frames * sizeof(double);
    double *all = self->base.impulse.host->allocate(bytes);
    if (!all)
        return wfx_out_of_memory(err);
    shape->held_bytes += bytes;

    for (size_t i = 0; i < filter->response_count; i++) {
        const wfx_route route = filter->routes[i];
        wfx_response *response = &filter->responses[i];
        double *taps = all + i * frames, *direct = taps + rings->first_frame;
        for (size_t k = 0; k < response->frames; k++)
            taps[response->delay_frames + k] = response->gain * response->taps[k];
        const turn_source source = self->sources[route.input];
        const turn_source measured = {source.ring, self->measured_azimuths[route.input]};
        wfx_turn_add_taps(rings, measured, route.output, 0, -1, direct);
        wfx_turn_add_taps(rings, source, route.output, self->yaw, 1, direct);
        *response = (wfx_response){taps, frames, .gain = 1};
    }
    return wfx_impulse_add_file(&self->base.impulse, NULL, (wfx_clip){.memory = all}, err);
}

static wfx_status face_yaw(wfx_binaural *self, bool may_glide, wfx_shape *shape, wfx_error *err)
{
    const size_t end_frame = self->rings.first_frame + self->rings.frames;
    shape->tail_frames += end_frame - wfx_min(end_frame, self->base.filter.frames);
    bool is_as_measured = self->yaw == 0;
    for (size_t input = 0; input < self->base.filter.inputs; input++)
        is_as_measured &= self->sources[input].azimuth == self->measured_azimuths[input];
    const wfx_status status = is_as_measured ? WFX_OK : turn_responses(self, shape, err);
    if (!may_glide) {
        free(self->rings.taps);
        self->rings = (wfx_rings){0};
    }
    shape->held_bytes += wfx_rings_tap_count(&self->rings) * sizeof(double);
    return status;
}

static wfx_status open_binaural(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const wfx_value *values = opening->values;
    const size_t file = values[HRIR].count ? HRIR : SOFA;
    wfx_speakers speakers;
    wfx_status status =
        wfx_speakers_place(&opening->layout, opening->input.channels, &speakers, err);
    if (status != WFX_OK)
        return status;
    if (values[file].count > 1)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s is given more than once; keep one file",
                        params[file].name);
    if (file == HRIR && strcmp(values[SOFA].texts[0], WFX_DEFAULT_SOFA) != 0)
        return wfx_fail(err, WFX_ERR_CONTENT, "sofa cannot go with hrir; keep one");
    wfx_binaural *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (wfx_binaural){.base.impulse.host = opening->host,
                           .yaw = wfx_yaw_wrapped(values[YAW].number),
                           .cpu = &wfx_convolver_cpu,
                           .gpu = &wfx_convolver_gpu,
                           .largest_buffer = wfx_convolver_largest_buffer};

    const wfx_filter_request request = {values[file].texts[0], &speakers, opening->input.rate_hz,
                                        .equalized = values[EQUALIZE].number != 0,
                                        .turns = opening->may_glide || self->yaw != 0};
    status = add_routes(&self->base.filter, opening->input.channels, err);
    if (status == WFX_OK)
        status = (file == HRIR ? wfx_hesuvi_filter : wfx_sofa_filter)(self, &request, shape, err);
    if (status != WFX_OK)
        return status;
    opening->host->tell(opening->host, WFX_NOTE, "speakers: %s", speakers.names);
    return self->rings.taps ? face_yaw(self, opening->may_glide, shape, err) : WFX_OK;
}

static void close_binaural(void *effect)
{
    free(((wfx_binaural *)effect)->rings.taps);
    wfx_impulse_effect_close(effect);
}

const wfx_descriptor wfx_effect_binaural = {
    .name = "binaural",
    .summary = "Plays stereo or surround sound on headphones as if from speakers",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_binaural,
    .close = close_binaural,
    .reference = &wfx_binaural_reference,
    .cpu = &wfx_binaural_cpu,
    .gpu = &wfx_binaural_gpu,
    .largest_buffer = wfx_binaural_largest_buffer,
    .self_tests = {&wfx_convolver_self_test, &wfx_turn_self_test},
    .split = wfx_binaural_split,
};
