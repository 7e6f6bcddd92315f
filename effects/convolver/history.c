#include "effects/convolver/history.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "kernels/cpu/simd.h"

/* Hardware prefetchers follow only a few long spectra at once, and the rest come from memory at
 * half speed. So a pass takes about STREAM_PARTITIONS. But each pass rounds the sums, so an output
 * gets at most about STREAM_PASSES. */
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

/* Slots are counted from that of the oldest block that the present call needs. */
static wfx_history_slot *slot_at(const wfx_history *self, size_t input, size_t slot)
{
    return &self->rings[input * self->slots + (self->oldest_slot + slot) % self->slots];
}

static wfx_history_slot *new_slot(const wfx_history *self, size_t input, size_t block)
{
    return slot_at(self, input, self->spectra->partitions - 1 + block);
}

bool wfx_history_init(wfx_history *self, const wfx_filter *filter,
                      const wfx_filter_spectra *spectra, const wfx_setup *setup, bool lends)
{
    const size_t max_blocks = setup->max_frames / spectra->block_frames;
    const size_t slots = spectra->partitions - 1 + max_blocks;
    const size_t kept = lends ? slots - max_blocks : slots;
    const size_t spares = lends ? setup->host->threads * max_blocks : 0;
    const size_t floats = (filter->inputs * kept + spares) * spectra->stride;
    *self = (wfx_history){.filter = filter,
                          .spectra = spectra,
                          .multiply = WFX_SIMD_PICK(wfx_multiply),
                          .pass_partitions = size_passes(filter, spectra),
                          .max_blocks = max_blocks,
                          .slots = slots,
                          .rings = calloc(filter->inputs * slots, sizeof *self->rings),
                          .spares = (float **)calloc(spares + 1, sizeof *self->spares),
                          .memory = setup->host->allocate(floats * sizeof(float))};
    if (!self->rings || !self->spares || !self->memory)
        return false;

    float *next = self->memory;
    for (size_t input = 0; input < filter->inputs; input++)
        for (size_t slot = 0; slot < kept; slot++, next += spectra->stride)
            slot_at(self, input, slot)->spectrum = next;
    for (size_t i = 0; i < spares; i++, next += spectra->stride)
        self->spares[i] = next;
    return true;
}

void wfx_history_release(wfx_history *self, const wfx_host *host)
{
    host->release(self->memory);
    free((void *)self->spares);
    free(self->rings);
}

void wfx_history_borrow(const wfx_history *self, size_t input, size_t blocks, unsigned thread)
{
    for (size_t block = 0; block < blocks; block++)
        new_slot(self, input, block)->spectrum = self->spares[thread * self->max_blocks + block];
}

void wfx_history_give_back(const wfx_history *self, size_t input, size_t blocks, unsigned thread)
{
    for (size_t block = 0; block < blocks; block++)
        self->spares[thread * self->max_blocks + block] = slot_at(self, input, block)->spectrum;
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
    wfx_history_slot *slot = new_slot(self, input, block);
    slot->sounds = sounds(spectra, newer) || sounds(spectra, older);
    if (slot->sounds)
        spectra->fft->forward(spectra->twiddles, spectra->block_frames, slot->spectrum, older,
                              newer);
}

/* Skips the partitions at either end whose inputs are all silent. For a short sound, most are. */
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
    const wfx_history_slot *ring = self->rings + terms.route->input * self->slots;
    const float *inputs[WFX_PASS_BLOCKS + WFX_PASS_PARTITIONS];

    for (end = wfx_min(end, terms.partitions); end > first; products->add = true) {
        products->stride = spectra->stride;
        products->filter = wfx_spectrum_of(spectra, terms.route->response, end - 1);
        products->inputs = inputs;
        products->partitions = wfx_min(end - first, self->pass_partitions);
        const wfx_history_slot *slot =
            slot_at(self, terms.route->input, terms.first_block + spectra->partitions - end);
        for (size_t i = 0; i < products->blocks + products->partitions - 1; i++) {
            const bool stored = terms.first_block + i + 1 < end + terms.stored_blocks;
            inputs[i] = stored && slot->sounds ? slot->spectrum : spectra->silence;
            slot = slot + 1 < ring + self->slots ? slot + 1 : ring;
        }
        end -= products->partitions;
        trim(products, spectra->silence);
        self->multiply->sum_products(products);
    }
    products->inputs = NULL;
}

void wfx_history_advance(wfx_history *self, size_t blocks)
{
    self->oldest_slot = (self->oldest_slot + blocks) % self->slots;
}

void wfx_history_clear(wfx_history *self)
{
    for (size_t i = 0; i < self->filter->inputs * self->slots; i++)
        self->rings[i].sounds = false;
}
