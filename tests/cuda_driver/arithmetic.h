/* The PTX instructions that are too long for a row of ptx_to_c/instructions.py. */
#ifndef WFX_TESTS_CUDA_DRIVER_ARITHMETIC_H
#define WFX_TESTS_CUDA_DRIVER_ARITHMETIC_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef union ptx_word32 {
    uint32_t bits;
    float number;
} ptx_word32;

typedef union ptx_word64 {
    uint64_t bits;
    double number;
} ptx_word64;

static inline float ptx_f32_from_bits(uint32_t bits)
{
    return (ptx_word32){.bits = bits}.number;
}

static inline double ptx_f64_from_bits(uint64_t bits)
{
    return (ptx_word64){.bits = bits}.number;
}

static inline uint32_t ptx_bits_from_f32(float number)
{
    return (ptx_word32){.number = number}.bits;
}

static inline uint64_t ptx_bits_from_f64(double number)
{
    return (ptx_word64){.number = number}.bits;
}

static inline float ptx_flush(float x)
{
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

/* A NaN becomes 0. */
static inline double ptx_saturate(double x)
{
    return x > 1 ? 1 : x > 0 ? x : 0;
}

/* Unlike fmin(), it always puts -0 below +0. */
static inline double ptx_minimum(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline uint64_t ptx_low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t ptx_nan_to_integer(unsigned bits, size_t source_bytes)
{
    return bits == 64 || source_bytes == sizeof(double) ? UINT64_C(1) << (bits - 1) : 0;
}

/* These two clamp a whole number to an integer of `bits` bits. */
static inline uint64_t ptx_to_unsigned(double whole, unsigned bits, size_t source_bytes)
{
    if (isnan(whole))
        return ptx_nan_to_integer(bits, source_bytes);
    return whole >= ldexp(1, (int)bits) ? ptx_low_bits(bits) : whole > 0 ? (uint64_t)whole : 0;
}

static inline int64_t ptx_to_signed(double whole, unsigned bits, size_t source_bytes)
{
    if (isnan(whole))
        return (int64_t)ptx_nan_to_integer(bits, source_bytes);
    const double limit = ldexp(1, (int)bits - 1);
    return whole >= limit ? (int64_t)ptx_low_bits(bits - 1) : (int64_t)fmax(whole, -limit);
}

static inline uint64_t ptx_join(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

static inline int ptx_bit_length(uint64_t x)
{
    return x ? 64 - __builtin_clzll(x) : 0;
}

static inline uint64_t ptx_reverse(uint64_t x)
{
    uint64_t reversed = 0;
    for (int bit = 0; bit < 64; bit++)
        reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

/* Of a bit field's position and length, only the low byte counts. */
static inline uint64_t ptx_extract(uint64_t x, uint8_t position, uint8_t length)
{
    return position < 64 ? x >> position & ptx_low_bits(length) : 0;
}

static inline int64_t ptx_extract_signed(int64_t x, uint8_t position, uint8_t length)
{
    const int64_t shifted = x >> (position < 64 ? position : 63);
    const int unwanted = length < 64 ? 64 - length : 0;
    return length ? (int64_t)((uint64_t)shifted << unwanted) >> unwanted : 0;
}

static inline uint64_t ptx_insert(uint64_t field, uint64_t x, uint8_t position, uint8_t length)
{
    if (position >= 64)
        return x;
    const uint64_t mask = ptx_low_bits(length) << position;
    return (x & ~mask) | (field << position & mask);
}

/* Each digit of `selectors` picks a byte, or with its top bit set, that byte's sign. */
static inline uint32_t ptx_permute(uint64_t bytes, uint32_t selectors)
{
    uint32_t result = 0;
    for (int place = 0; place < 4; place++, selectors >>= 4) {
        const uint32_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * place;
    }
    return result;
}

#endif
