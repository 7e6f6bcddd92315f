#include "effects/convolver/twiddles.h"

#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>

enum { ALIGNMENT = 64 };

typedef struct table {
    const wfx_fft_kernels *fft;
    size_t frames;
    struct table *next;
    _Alignas(ALIGNMENT) char twiddles[];
} table;

/* The list only grows, so it needs no lock that a fork could leave held. If two threads add the
 * same table, both copies work. */
static _Atomic(table *) tables;

const void *wfx_twiddles_for(const wfx_fft_kernels *fft, size_t frames)
{
    for (const table *each = tables; each; each = each->next)
        if (each->fft == fft && each->frames == frames)
            return each->twiddles;

    table *added = aligned_alloc(
        ALIGNMENT, sizeof *added + wfx_round_up(fft->twiddle_bytes(frames), ALIGNMENT));
    if (!added)
        return NULL;
    *added = (table){fft, frames, .next = tables};
    fft->make_twiddles(added->twiddles, frames);
    while (!atomic_compare_exchange_weak(&tables, &added->next, added))
        continue;
    return added->twiddles;
}
