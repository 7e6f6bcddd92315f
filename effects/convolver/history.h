/* The CPU convolver's delay line: each input's recent spectra, and their products with the
 * filter's. Blocks are counted from the first of the present call. */
#ifndef WFX_EFFECTS_HISTORY_H
#define WFX_EFFECTS_HISTORY_H

#include "effects/convolver/spectra.h"
#include "kernels/cpu/multiply.h"

/* The most blocks and partitions that are summed in one pass: few enough for the L1 cache, and for
 * float32's rounding. */
enum { WFX_PASS_BLOCKS = 16, WFX_PASS_PARTITIONS = 32 };

typedef struct wfx_history_slot {
    float *spectrum;
    bool sounds; /* the spectrum of silence is neither computed nor stored */
} wfx_history_slot;

typedef struct wfx_history {
    const wfx_filter *filter;
    const wfx_filter_spectra *spectra;
    const wfx_multiply_kernels *multiply;
    size_t pass_partitions;
    size_t max_blocks;         /* in a call */
    size_t slots, oldest_slot; /* of each input's ring */
    wfx_history_slot *rings;   /* by input, then slot */
    float **spares;            /* by thread, then block */
    float *memory;
} wfx_history;

/* Starts from silence. If it `lends`, see wfx_history_borrow(). False without memory; release it
 * even then. [set-up] */
bool wfx_history_init(wfx_history *self, const wfx_filter *filter,
                      const wfx_filter_spectra *spectra, const wfx_setup *setup, bool lends);
void wfx_history_release(wfx_history *self, const wfx_host *host);

/* In a history that lends, an input keeps only the spectra that later calls need. A thread borrows
 * room for the input's new blocks before it stores them, and gives back the room of the oldest
 * after their last products. That saves memory, and the next input finds its room in the cache. */
void wfx_history_borrow(const wfx_history *self, size_t input, size_t blocks, unsigned thread);
void wfx_history_give_back(const wfx_history *self, size_t input, size_t blocks, unsigned thread);

/* Stores the spectrum of a block, and of the one before it. Threads may store different blocks. */
void wfx_history_store(const wfx_history *self, size_t input, size_t block, const float *older,
                       const float *newer);

/* What a route adds to the sums from `first_block` on. */
typedef struct wfx_terms {
    const wfx_route *route;
    size_t first_block;
    size_t stored_blocks; /* any later ones count as silence */
    size_t partitions;    /* at most so many, from the first */
} wfx_terms;

/* The caller says where in `products` the sums go, and this sets the rest. */
void wfx_history_multiply(const wfx_history *self, wfx_terms terms, wfx_products *products);

/* Ends a call of so many blocks. */
void wfx_history_advance(wfx_history *self, size_t blocks);

void wfx_history_clear(wfx_history *self);

#endif
