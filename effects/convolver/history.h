/* The CPU convolver's delay line: each input's recent spectra, and their products with the
 * filter's. Blocks are counted from the first of the present call. */
#ifndef WFX_EFFECTS_HISTORY_H
#define WFX_EFFECTS_HISTORY_H

#include "effects/convolver/spectra.h"
#include "kernels/cpu/multiply.h"

/* The most blocks and partitions that are summed in one pass: few enough for the L1 cache, and for
 * float32's rounding. */
enum { WFX_PASS_BLOCKS = 16, WFX_PASS_PARTITIONS = 32 };

typedef struct wfx_history {
    const wfx_filter *filter;
    const wfx_filter_spectra *spectra;
    const wfx_multiply_kernels *multiply;
    size_t pass_partitions;
    size_t slots, next_slot; /* of each input's ring */
    float *rings;            /* by input, then slot */
    bool *sounding;          /* likewise; the spectrum of silence is neither computed nor stored */
} wfx_history;

/* Starts from silence. False without memory; release it even then. [set-up] */
bool wfx_history_init(wfx_history *self, const wfx_filter *filter,
                      const wfx_filter_spectra *spectra, const wfx_setup *setup);
void wfx_history_release(wfx_history *self, const wfx_host *host);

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
