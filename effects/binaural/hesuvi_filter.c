/* The speakers' responses from a HeSuVi file, which has both ears for the seven speakers of 7.1. */
#include <stdlib.h>

#include "effects/binaural/filters.h"

/* The second seven channels mirror the first, which is all that a file of seven has. */
enum { SPEAKERS = 7, HALF_CHANNELS = 7, ALL_CHANNELS = 14 };

typedef struct file_speaker {
    int azimuth;
    uint32_t channels[WFX_EARS];
} file_speaker;

static const file_speaker in_file[SPEAKERS] = {
    {0, {6, 13}},   {30, {0, 1}},  {-30, {8, 7}},    {90, {2, 3}},
    {-90, {10, 9}}, {135, {4, 5}}, {-135, {12, 11}},
};

static const file_speaker *nearest(int azimuth)
{
    const file_speaker *best = in_file;
    for (size_t i = 1; i < SPEAKERS; i++)
        if (abs(in_file[i].azimuth - azimuth) < abs(best->azimuth - azimuth))
            best = &in_file[i];
    return best;
}

static wfx_status read_file(wfx_impulse *impulse, const char *path, wfx_error *err)
{
    wfx_clip clip;
    wfx_status status = impulse->host->read_clip(impulse->host, path, &clip, err);
    if (status == WFX_OK)
        status = wfx_impulse_add_file(impulse, path, clip, err);
    const uint32_t channels = clip.bus.channels;
    if (status == WFX_OK && channels != HALF_CHANNELS && channels != ALL_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %u channel%s, and a HeSuVi file has 14 or 7; use convolve ir= for "
                        "other responses",
                        path, channels, channels == 1 ? "" : "s");
    return status;
}

static wfx_status build_ring(wfx_binaural *self, uint32_t rate_hz, wfx_error *err)
{
    wfx_measured_ring *measured = calloc(1, sizeof *measured);
    if (!measured)
        return wfx_out_of_memory(err);
    const wfx_bus file = self->base.impulse.files[0].clip.bus;
    for (size_t i = 0; i < SPEAKERS; i++) {
        for (size_t ear = 0; ear < WFX_EARS; ear++) {
            wfx_response *response = &measured->at[wfx_degree(in_file[i].azimuth)][ear];
            *response = self->base.filter.responses[0];
            response->taps = wfx_bus_f64(file, in_file[i].channels[ear] % file.channels);
        }
    }
    wfx_status status = wfx_rings_create(&self->base.filter, rate_hz, 1, &self->rings, err);
    if (status == WFX_OK)
        status = wfx_rings_fill(&self->rings, 0, measured, err);
    free(measured);
    return status;
}

wfx_status wfx_hesuvi_filter(wfx_binaural *self, const wfx_filter_request *request,
                             wfx_shape *shape, wfx_error *err)
{
    wfx_impulse *impulse = &self->base.impulse;
    wfx_filter *filter = &self->base.filter;
    bool needs_ring = request->turns, is_raised = false;
    wfx_status status = read_file(impulse, request->path, err);
    for (uint32_t i = 0; i < filter->route_count && status == WFX_OK; i++) {
        const wfx_route route = filter->routes[i];
        const wfx_head_direction direction =
            wfx_speaker_direction(wfx_layout_speaker(&request->speakers->layout, route.input));
        const int azimuth = (int)direction.azimuth;
        const file_speaker *speaker = nearest(azimuth);
        self->sources[route.input].azimuth = (int)wfx_degree(azimuth);
        self->measured_azimuths[route.input] = (int)wfx_degree(speaker->azimuth);
        needs_ring = needs_ring || speaker->azimuth != azimuth;
        is_raised = is_raised || direction.elevation != 0;
        const uint32_t channel =
            speaker->channels[route.output] % impulse->files[0].clip.bus.channels;
        status = wfx_impulse_add_channel(impulse, (wfx_impulse_source){0, channel, .gain = 1}, err);
    }
    if (is_raised)
        impulse->host->tell(impulse->host, WFX_WARNING,
                            "%s: has no top speakers, so they sound from the height of the ears; "
                            "a SOFA head can raise them",
                            request->path);
    if (status == WFX_OK)
        status = wfx_impulse_respond(impulse, request->rate_hz, 0, 1, filter, shape, err);
    return status == WFX_OK && needs_ring ? build_ring(self, request->rate_hz, err) : status;
}
