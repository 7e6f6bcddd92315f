/* A polyphase FIR filter from one sample rate to another.
 * Time is counted in ticks, of which a frame at either rate is a whole number. */
#ifndef WFX_KERNELS_POLYPHASE_H
#define WFX_KERNELS_POLYPHASE_H

#include <stddef.h>
#include <stdint.h>

enum { WFX_POLYPHASE_TAP_MULTIPLE = 16, WFX_POLYPHASE_CUBIC_ROWS = 4 };

/* An output frame is the dot product of `taps` input frames, oldest first, with a row of the table.
 * Its phase is the ticks by which it follows the newest of those frames. */
typedef struct wfx_polyphase {
    uint32_t in_ticks, out_ticks; /* in one frame */
    size_t taps;                  /* a multiple of WFX_POLYPHASE_TAP_MULTIPLE */

    /* If 0, row r is for phase r. Otherwise it is for phase (r - 1) * in_ticks / steps, there are
     * steps + 3 rows, and the other phases are interpolated. */
    uint32_t steps;
    void *rows; /* float or double */
} wfx_polyphase;

/* For a table with steps: returns the first of the rows to sum, and their Lagrange weights. */
static inline size_t wfx_polyphase_interpolate(const wfx_polyphase *filter, uint32_t phase,
                                               double weights[WFX_POLYPHASE_CUBIC_ROWS])
{
    const uint32_t scaled = phase * filter->steps;
    const double x = (double)(scaled % filter->in_ticks) / filter->in_ticks;
    weights[0] = x * (x - 1) * (x - 2) * (-1.0 / 6);
    weights[1] = (x + 1) * (x - 1) * (x - 2) * 0.5;
    weights[2] = (x + 1) * x * (x - 2) * -0.5;
    weights[3] = (x + 1) * x * (x - 1) * (1.0 / 6);
    return scaled / filter->in_ticks;
}

typedef struct wfx_polyphase_kernels {
    /* Writes `frames` frames. `in` is the oldest input of the first, and `phase` is its phase.
     * Any length or alignment; buffers must not overlap. */
    void (*run)(const wfx_polyphase *filter, float *out, const float *in, uint32_t phase,
                size_t frames);
} wfx_polyphase_kernels;

extern const wfx_polyphase_kernels wfx_polyphase_baseline, wfx_polyphase_avx2, wfx_polyphase_avx512;

#endif
