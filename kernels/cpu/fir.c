#include "kernels/cpu/fir.h"

#include "kernels/cpu/vector.h"

/* Independent sums, to hide the latency of a multiply-add. */
enum { TILE_VECTORS = LANES == 16 ? 4 : 8 };

WFX_INLINE void add_tile(float *out, const float *in, const float *taps, size_t tap_count,
                         size_t vectors)
{
    vec sums[TILE_VECTORS] = {0};
    for (size_t k = 0; k < tap_count; k++) {
        WFX_UNROLL
        for (size_t i = 0; i < vectors; i++)
            sums[i] += taps[k] * vec_load(in - k + i * LANES);
    }
    WFX_UNROLL
    for (size_t i = 0; i < vectors; i++)
        vec_store(out + i * LANES, vec_load(out + i * LANES) + sums[i]);
}

static void add(float *out, const float *in, const float *taps, size_t tap_count, size_t frames)
{
    size_t i = 0;
    for (; i + TILE_VECTORS * LANES <= frames; i += TILE_VECTORS * LANES)
        add_tile(out + i, in + i, taps, tap_count, TILE_VECTORS);
    for (; i + 2 * LANES <= frames; i += 2 * LANES)
        add_tile(out + i, in + i, taps, tap_count, 2);
    for (; i < frames; i++) {
        float sum = 0;
        for (size_t k = 0; k < tap_count; k++)
            sum += taps[k] * (in - k)[i];
        out[i] += sum;
    }
}

const wfx_fir_kernels WFX_AT_LEVEL(wfx_fir) = {add};
