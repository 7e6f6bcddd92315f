#include "effects/convolver/spectra.h"

#include <stdlib.h>

#include "effects/convolver/filter_share.h"
#include "effects/convolver/partition.h"
#include "effects/convolver/twiddles.h"
#include "kernels/cpu/simd.h"

typedef struct preparation {
    const wfx_filter *filter;
    const wfx_setup *setup;
    const wfx_fft_kernels *fft;
    const wfx_filter_spectra *spectra;
    float *scratch; /* a block for each thread */
} preparation;

static void transform_partition(void *context, size_t index, unsigned thread)
{
    const preparation *work = context;
    const wfx_filter_spectra *self = work->spectra;
    const size_t frames = self->block_frames;
    const size_t response = index / self->partitions, partition = index % self->partitions;
    float *taps = work->scratch + thread * frames;

    /* The inverse transform's gain is taken out here, once. */
    wfx_partition_taps(&work->filter->responses[response], partition * frames, frames,
                       1.0 / (double)frames, taps);
    self->fft->forward(self->twiddles, frames, wfx_spectrum_of(self, response, partition), taps,
                       self->silence);
}

static void destroy(wfx_filter_spectra *self, const wfx_host *host)
{
    host->release(self->silence);
    host->release(self->responses);
    free(self);
}

static wfx_status make(void *argument, void **out, wfx_error *err)
{
    preparation *work = argument;
    const wfx_host *host = work->setup->host;
    const wfx_stage stage = work->setup->stage;
    const size_t count = (size_t)work->filter->response_count * stage.partitions;
    const size_t stride = wfx_spectrum_stride(stage.block_frames);
    wfx_filter_spectra *self = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (wfx_filter_spectra){.fft = work->fft,
                                 .block_frames = stage.block_frames,
                                 .partitions = stage.partitions,
                                 .stride = stride,
                                 .twiddles = wfx_twiddles_for(work->fft, stage.block_frames),
                                 .responses = host->allocate(count * stride * sizeof(float)),
                                 .silence = host->allocate(stride * sizeof(float))};
    work->spectra = self;
    work->scratch = host->allocate(host->threads * self->block_frames * sizeof(float));
    const bool allocated = self->twiddles && self->responses && self->silence && work->scratch;
    if (allocated) {
        host->parallel(host, count, transform_partition, work);
        *out = self;
    } else {
        destroy(self, host);
    }
    host->release(work->scratch);
    return allocated ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_filter_spectra_acquire(const wfx_filter *filter, const wfx_setup *setup,
                                      wfx_filter_spectra **out, wfx_error *err)
{
    /* Routes do not shape the spectra, so parts that serve different channels can share them. */
    const wfx_filter unrouted = {.responses = filter->responses,
                                 .response_count = filter->response_count};
    preparation work = {filter, setup, .fft = WFX_SIMD_PICK(wfx_fft)};
    void *shared = NULL;
    const wfx_status status =
        wfx_filter_share(&unrouted, setup, work.fft, make, &work, &shared, err);
    *out = shared;
    return status;
}

void wfx_filter_spectra_release(wfx_filter_spectra *spectra, const wfx_host *host)
{
    if (host->unshare(host, spectra))
        destroy(spectra, host);
}
