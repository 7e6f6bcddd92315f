#include "effects/convolver/gpu_batch.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/convolver/gpu.h"
#include "effects/convolver/gpu_filter.h"
#include "effects/convolver/partition.h"
#include "kernels/gpu/spans.h"

enum { BLOCK = WFX_GPU_BATCH_BLOCK_FRAMES };

typedef struct wide_filter {
    wfx_filter filter;
    mix_span_row *spans; /* by response: its place among the taps, and in a sound on the GPU */
    size_t taps;
    float *host_taps;
    wfx_gpu_buffer *gpu_taps;
} wide_filter;

/* Whether a clip has the responses of the one before. */
static bool repeats(const wfx_gpu_batch *batch, size_t clip)
{
    return clip > 0 && batch->filters[clip] == batch->filters[clip - 1] && batch->sound_count <= 1;
}

static void add_responses(wide_filter *self, const wfx_gpu_batch *batch, size_t clip)
{
    const wfx_filter *own = batch->filters[clip];
    for (uint32_t r = 0; r < own->response_count; r++) {
        const wfx_response *response = &own->responses[r];
        const size_t taps = wfx_gpu_partitions(response, BLOCK) * BLOCK;
        mix_span_row *span = &self->spans[self->filter.response_count];
        self->filter.responses[self->filter.response_count++] = *response;
        span->out = (mix_span){(long)self->taps, 1, .end = (unsigned)taps};
        self->taps += taps;
        if (!batch->sounds)
            continue;

        const wfx_array *sound = &batch->sounds[batch->sound_count > 1 ? clip : 0];
        const long origin =
            ((intptr_t)sound->data - (intptr_t)batch->sounds->data) / (long)sizeof(float);
        const unsigned first = (unsigned)(response->delay_frames % BLOCK);
        const size_t frames = r < sound->channels ? wfx_min(response->frames, sound->frames) : 0;
        span->a = (mix_span){origin + r * sound->channel_stride - first * sound->frame_stride,
                             sound->frame_stride, first, first + (unsigned)frames,
                             (float)(response->gain / BLOCK)};
    }
}

/* False if memory ran out. */
static bool join_filters(wide_filter *self, const wfx_gpu_batch *batch)
{
    size_t responses = 0, routes = 0;
    for (size_t clip = 0; clip < batch->clips; clip++) {
        responses += repeats(batch, clip) ? 0 : batch->filters[clip]->response_count;
        routes += batch->filters[clip]->route_count;
    }
    wfx_filter *wide = &self->filter;
    wide->responses = calloc(responses + 1, sizeof *wide->responses);
    wide->routes = calloc(routes + 1, sizeof *wide->routes);
    self->spans = calloc(responses + 1, sizeof *self->spans);
    if (!wide->responses || !wide->routes || !self->spans)
        return false;

    for (size_t clip = 0; clip < batch->clips; clip++) {
        const wfx_filter *own = batch->filters[clip];
        if (!repeats(batch, clip))
            add_responses(self, batch, clip);
        const uint32_t first_response = wide->response_count - own->response_count;
        for (const wfx_route *route = own->routes; route < own->routes + own->route_count; route++)
            wide->routes[wide->route_count++] =
                (wfx_route){wide->inputs + route->input, wide->outputs + route->output,
                            first_response + route->response};
        wide->inputs += own->inputs;
        wide->outputs += own->outputs;
        wide->frames = wfx_max(wide->frames, own->frames);
    }
    return true;
}

static void cut_response(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const wide_filter *self = context;
    const wfx_response *response = &self->filter.responses[index];
    const mix_span place = self->spans[index].out;
    wfx_partition_taps(response, response->delay_frames / BLOCK * BLOCK, place.end, 1.0 / BLOCK,
                       self->host_taps + place.start);
}

static wfx_status place_taps(wide_filter *self, const wfx_gpu_batch *batch, const wfx_host *host,
                             wfx_gpu *gpu, wfx_error *err)
{
    const wfx_filter *wide = &self->filter;
    const size_t bytes = self->taps * sizeof(float);
    if (self->taps > UINT32_MAX)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "the impulse responses are more than a GPU can address at once; give fewer "
                        "clips");
    wfx_status status = gpu->allocate(gpu, bytes, &self->gpu_taps, err);
    if (status != WFX_OK)
        return status;
    if (batch->sounds)
        return wfx_mix_spans(gpu, self->gpu_taps, batch->sound_memory, NULL, self->spans,
                             wide->response_count, err);

    self->host_taps = host->allocate(bytes);
    if (!self->host_taps)
        return wfx_out_of_memory(err);
    host->parallel(host, wide->response_count, cut_response, self);
    status = gpu->write(gpu, self->gpu_taps, 0, self->host_taps, bytes, err);
    host->release(self->host_taps);
    return status;
}

wfx_status wfx_gpu_batch_convolve(const wfx_gpu_batch *batch, const wfx_host *host, wfx_gpu *gpu,
                                  wfx_bus in, wfx_bus out, wfx_error *err)
{
    const wfx_path *path = &wfx_convolver_gpu;
    wide_filter self = {0};
    wfx_setup setup = {.host = host, .gpu = gpu, .max_frames = (uint32_t)in.stride};
    void *state = NULL;
    wfx_status status = join_filters(&self, batch) ? place_taps(&self, batch, host, gpu, err)
                                                   : wfx_out_of_memory(err);
    if (status == WFX_OK) {
        path->plan(&self.filter, &(wfx_request){BLOCK, .exact = true}, &setup.stage);
        status = wfx_convolver_gpu_start(&self.filter, self.gpu_taps, &setup, &state, err);
    }
    if (status == WFX_OK)
        status = path->process(state, in, out, setup.max_frames, err);
    if (state)
        path->stop(state);
    gpu->release(gpu, self.gpu_taps);
    free(self.filter.responses);
    free(self.filter.routes);
    free(self.spans);
    return status;
}
