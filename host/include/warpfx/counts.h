/* Arithmetic on counts of frames, blocks and channels. */
#ifndef WARPFX_COUNTS_H
#define WARPFX_COUNTS_H

#include <stdint.h>

static inline uint64_t wfx_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t wfx_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t wfx_divide_up(uint64_t count, uint64_t unit)
{
    if (unit == 0)
        __builtin_trap();
    return (count + unit - 1) / unit;
}

static inline uint64_t wfx_round_up(uint64_t count, uint64_t unit)
{
    return wfx_divide_up(count, unit) * unit;
}

static inline uint32_t wfx_common_divisor(uint32_t a, uint32_t b)
{
    return b ? wfx_common_divisor(b, a % b) : a;
}

#endif
