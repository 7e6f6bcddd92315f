#include "effects/convolver/spectra.h"

#include <pthread.h>
#include <stdlib.h>

#include "effects/convolver/partition.h"
#include "kernels/cpu/simd.h"

/* A filter outlives its convolvers, so its address names it for as long as it is listed here. */
static wfx_spectra *in_use;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct preparation {
    const wfx_spectra *spectra;
    float *scratch; /* a block for each thread */
} preparation;

static void transform_partition(void *context, size_t index, unsigned thread)
{
    const preparation *work = context;
    const wfx_spectra *self = work->spectra;
    const size_t frames = self->block_frames;
    const size_t response = index / self->partitions, partition = index % self->partitions;
    float *taps = work->scratch + thread * frames;

    /* The inverse transform's gain is taken out here, once. */
    wfx_partition_taps(&self->filter->responses[response], partition * frames, frames,
                       1.0 / (double)frames, taps);
    self->fft->forward(self->twiddles, frames, wfx_spectrum_of(self, response, partition), taps,
                       self->silence);
}

static void destroy(wfx_spectra *self, const wfx_host *host)
{
    host->release(self->silence);
    host->release(self->responses);
    host->release(self->twiddles);
    free(self);
}

static bool transform(wfx_spectra *self, const wfx_host *host)
{
    const size_t count = self->filter->response_count * self->partitions;
    self->twiddles = host->allocate(self->fft->twiddle_bytes(self->block_frames));
    self->responses = host->allocate(count * self->stride * sizeof(float));
    self->silence = host->allocate(self->stride * sizeof(float));
    preparation work = {self, host->allocate(host->threads * self->block_frames * sizeof(float))};
    const bool allocated = self->twiddles && self->responses && self->silence && work.scratch;
    if (allocated) {
        self->fft->make_twiddles(self->twiddles, self->block_frames);
        host->parallel(host, count, transform_partition, &work);
    }
    host->release(work.scratch);
    return allocated;
}

static wfx_spectra *join(const wfx_spectra *wanted)
{
    pthread_mutex_lock(&lock);
    wfx_spectra *found = in_use;
    while (found && (found->filter != wanted->filter || found->fft != wanted->fft ||
                     found->block_frames != wanted->block_frames))
        found = found->next;
    if (found)
        found->users++;
    pthread_mutex_unlock(&lock);
    return found;
}

wfx_spectra *wfx_spectra_acquire(const wfx_filter *filter, const wfx_setup *setup)
{
    const wfx_spectra wanted = {.filter = filter,
                                .fft = WFX_SIMD_PICK(wfx_fft),
                                .block_frames = setup->stage.block_frames,
                                .partitions = setup->stage.partitions,
                                .stride = wfx_spectrum_stride(setup->stage.block_frames),
                                .users = 1};
    wfx_spectra *self = join(&wanted);
    if (self)
        return self;

    self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = wanted;
    if (!transform(self, setup->host)) {
        destroy(self, setup->host);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    self->next = in_use;
    in_use = self;
    pthread_mutex_unlock(&lock);
    return self;
}

void wfx_spectra_release(wfx_spectra *spectra, const wfx_host *host)
{
    if (!spectra)
        return;
    pthread_mutex_lock(&lock);
    const bool last = --spectra->users == 0;
    wfx_spectra **link = &in_use;
    while (*link != spectra)
        link = &(*link)->next;
    if (last)
        *link = spectra->next;
    pthread_mutex_unlock(&lock);
    if (last)
        destroy(spectra, host);
}
