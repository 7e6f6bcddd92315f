#include "effects/convolver/history.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "kernels/cpu/simd.h"

/* Hardware prefetchers follow only a few long spectra at once, and without them those come from
 * memory at half speed. But each pass rounds the sums, so an output gets only so many. */
enum { STREAM_PARTITIONS = 4, STREAM_PASSES = 32 };

static size_t size_passes(const wfx_filter *filter, const wfx_filter_spectra *spectra)
{
    if (spectra->block_frames < WFX_LONG_SPECTRUM_FRAMES)
        return WFX_PASS_PARTITIONS;
    const size_t partitions = spectra->partitions;
    const size_t passes = wfx_max(1, (partitions + STREAM_PARTITIONS / 2) / STREAM_PARTITIONS);
    const size_t terms = wfx_divide_up(filter->route_count * partitions, filter->outputs);
    return wfx_min(WFX_PASS_PARTITIONS,
                   wfx_max(wfx_divide_up(partitions, passes), wfx_divide_up(terms, STREAM_PASSES)));
}

bool wfx_history_init(wfx_history *self, const wfx_filter *filter,
                      const wfx_filter_spectra *spectra, const wfx_setup *setup)
{
    const size_t slots = spectra->partitions - 1 + setup->max_frames / spectra->block_frames;
    const size_t count = filter->inputs * slots;
    *self = (wfx_history){.filter = filter,
                          .spectra = spectra,
                          .multiply = WFX_SIMD_PICK(wfx_multiply),
                          .pass_partitions = size_passes(filter, spectra),
                          .slots = slots,
                          .rings = setup->host->allocate(count * spectra->stride * sizeof(float)),
                          .sounding = calloc(count, sizeof(bool))};
    return self->rings && self->sounding;
}

void wfx_history_release(wfx_history *self, const wfx_host *host)
{
    host->release(self->rings);
    free(self->sounding);
}

static bool sounds(const wfx_filter_spectra *spectra, const float *block)
{
    const void *bytes = block;
    return memcmp(bytes, spectra->silence, spectra->block_frames * sizeof *block) != 0;
}

void wfx_history_store(const wfx_history *self, size_t input, size_t block, const float *older,
                       const float *newer)
{
    const wfx_filter_spectra *spectra = self->spectra;
    const size_t index = input * self->slots + (self->next_slot + block) % self->slots;
    self->sounding[index] = sounds(spectra, newer) || sounds(spectra, older);
    if (self->sounding[index])
        spectra->fft->forward(spectra->twiddles, spectra->block_frames,
                              self->rings + index * spectra->stride, older, newer);
}

static const float *spectrum_in(const wfx_history *self, size_t input, size_t slot)
{
    const size_t index = input * self->slots + slot;
    return self->sounding[index] ? self->rings + index * self->spectra->stride
                                 : self->spectra->silence;
}

/* Leaves out the partitions at either end that meet only silence: for a short sound, most do. */
static void trim(wfx_products *products, const float *silence)
{
    size_t first = 0, end = products->blocks + products->partitions - 1;
    while (first < end && products->inputs[first] == silence)
        first++;
    while (first < end && products->inputs[end - 1] == silence)
        end--;

    const size_t overlap = products->blocks - 1;
    const size_t oldest = wfx_min(first > overlap ? first - overlap : 0, products->partitions - 1);
    products->inputs += oldest;
    products->filter += oldest * products->stride;
    products->partitions = wfx_min(end, products->partitions) - oldest;
}

void wfx_history_multiply(const wfx_history *self, wfx_terms terms, wfx_products *products)
{
    const wfx_filter_spectra *spectra = self->spectra;
    const wfx_response *response = &self->filter->responses[terms.route->response];
    const size_t first = response->delay_frames / spectra->block_frames;
    size_t end = wfx_divide_up(response->delay_frames + response->frames, spectra->block_frames);
    const float *inputs[WFX_PASS_BLOCKS + WFX_PASS_PARTITIONS];

    for (end = wfx_min(end, terms.partitions); end > first; products->add = true) {
        products->stride = spectra->stride;
        products->filter = wfx_spectrum_of(spectra, terms.route->response, end - 1);
        products->inputs = inputs;
        products->partitions = wfx_min(end - first, self->pass_partitions);
        size_t slot = (self->next_slot + terms.first_block + self->slots + 1 - end) % self->slots;
        for (size_t i = 0; i < products->blocks + products->partitions - 1; i++) {
            const bool stored = terms.first_block + i + 1 < end + terms.stored_blocks;
            inputs[i] = stored ? spectrum_in(self, terms.route->input, slot) : spectra->silence;
            slot = slot + 1 < self->slots ? slot + 1 : 0;
        }
        end -= products->partitions;
        trim(products, spectra->silence);
        self->multiply->sum_products(products);
    }
    products->inputs = NULL;
}

void wfx_history_advance(wfx_history *self, size_t blocks)
{
    self->next_slot = (self->next_slot + blocks) % self->slots;
}

void wfx_history_clear(wfx_history *self)
{
    memset(self->sounding, 0, self->filter->inputs * self->slots * sizeof(bool));
}
