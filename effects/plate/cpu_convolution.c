/* A plate whose keys never move, played by the convolver from its impulse responses. */
#include <stdlib.h>

#include "effects/convolver/convolver.h"
#include "effects/plate/paths.h"
#include "effects/plate/response.h"

/* With their spectra, so many take about 330 MB. */
enum { MAX_TAPS = 1 << 24 };

typedef struct convolution {
    const wfx_host *host;
    double *taps; /* shared by all the states of one plate */
    wfx_filter filter;
    void *convolver;
} convolution;

static size_t count_taps(const wfx_plate *plate)
{
    return (size_t)plate->pairs * WFX_PLATE_RESPONSES * wfx_plate_response_frames(plate);
}

bool wfx_plate_can_convolve(const wfx_plate *plate)
{
    return !plate->keys.may_glide && count_taps(plate) <= MAX_TAPS;
}

/* Without its responses and routes. Each output has two routes, one for each driver. If there is an
 * LFE, it takes a last response, which is silent. */
static wfx_filter size_filter(const wfx_plate *plate)
{
    const uint32_t outputs = wfx_reverb_outputs(plate->inputs);
    return (wfx_filter){.inputs = plate->inputs,
                        .outputs = outputs,
                        .response_count =
                            plate->pairs * WFX_PLATE_RESPONSES + (plate->channels->silenced != 0),
                        .route_count = 2 * outputs,
                        .frames = plate->keys.predelay_frames + wfx_plate_response_frames(plate)};
}

static void fill_filter(const wfx_filter *filter, const wfx_plate *plate, const double *taps)
{
    const size_t frames = wfx_plate_response_frames(plate);
    const uint32_t silent = plate->pairs * WFX_PLATE_RESPONSES;
    for (uint32_t i = 0; i < filter->response_count; i++)
        filter->responses[i] =
            i == silent ? (wfx_response){taps, 1, .gain = 0}
                        : (wfx_response){taps + i * frames, frames, plate->keys.predelay_frames, 1};

    for (uint32_t i = 0; i < filter->route_count; i++)
        filter->routes[i] = (wfx_route){0, i / 2, silent};
    for (uint32_t pair = 0; pair < plate->pairs; pair++) {
        const channel_pair *channels = &plate->channels[pair];
        for (uint32_t i = 0; i < 2 * channels->output_count; i++) {
            const uint32_t output = channels->outputs[i / 2], driver = i % 2;
            filter->routes[2 * output + driver] =
                (wfx_route){channels->inputs[driver], output, pair * WFX_PLATE_RESPONSES + i};
        }
    }
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_filter filter = size_filter(effect);
    wfx_convolver_cpu.plan(&filter, request, stage);
    stage->flops_per_frame += wfx_plate_response_flops(effect) / (double)request->job_frames;
    stage->fixed_bytes += count_taps(effect) * sizeof(double);
}

typedef struct taps_request {
    const wfx_plate *plate;
    const wfx_host *host;
} taps_request;

static wfx_status make_taps(void *argument, void **out, wfx_error *err)
{
    const taps_request *request = argument;
    double *taps = request->host->allocate(count_taps(request->plate) * sizeof *taps);
    const wfx_status status =
        taps ? wfx_plate_compute_responses(request->plate, request->host, taps, err)
             : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = taps;
    else
        request->host->release(taps);
    return status;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_host *host = setup->host;
    convolution *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (convolution){host, .filter = size_filter(effect)};
    wfx_filter *filter = &self->filter;
    filter->responses = calloc(filter->response_count, sizeof *filter->responses);
    filter->routes = calloc(filter->route_count, sizeof *filter->routes);
    if (!filter->responses || !filter->routes)
        return wfx_out_of_memory(err);

    void *taps = NULL;
    const wfx_status status = host->share(host, (const void *)&effect, sizeof effect, make_taps,
                                          &(taps_request){effect, host}, &taps, err);
    if (status != WFX_OK)
        return status;
    self->taps = taps;
    fill_filter(filter, effect, taps);
    return wfx_convolver_cpu.start(filter, setup, &self->convolver, err);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const convolution *self = state;
    return wfx_convolver_cpu.process(self->convolver, in, out, frames, err);
}

static void stop(void *state)
{
    convolution *self = state;
    if (self->convolver)
        wfx_convolver_cpu.stop(self->convolver);
    if (self->host->unshare(self->host, self->taps))
        self->host->release(self->taps);
    free(self->filter.responses);
    free(self->filter.routes);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const convolution *self = state;
    return wfx_convolver_cpu.reset(self->convolver, err);
}

const wfx_path wfx_plate_cpu_convolution = {plan, start, process, stop, .reset = reset};
