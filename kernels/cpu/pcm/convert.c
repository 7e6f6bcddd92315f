/* Compiled once per SIMD level. Loops are written for the vectoriser, and only the shuffles, which
 * it does badly, are spelled out. */
#include <math.h>
#include <stdbool.h>

#include "kernels/cpu/pcm/pcm.h"
#include "kernels/cpu/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples are taken as the host's words");

typedef float quad __attribute__((vector_size(16)));
typedef double quad_f64 __attribute__((vector_size(32)));
typedef int32_t quad_i32 __attribute__((vector_size(16)));
typedef uint8_t quad_bytes __attribute__((vector_size(16)));

#if defined(__clang__)
#define SHUFFLE(indices, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(indices, a, b, ...) __builtin_shuffle(a, b, (indices){__VA_ARGS__})
#endif

/* Frames per pass over the channels: whole cache lines of each, and all within the first cache. */
enum { TILE_FRAMES = 64 };

/* Sample `column` of row `row` is at row * pitch + column. Once inlined, `wide` is a constant. */
typedef struct matrix {
    void *samples;
    size_t pitch;
    bool wide; /* float64 */
} matrix;

WFX_INLINE void move_sample(matrix to, matrix from, size_t row, size_t column)
{
    const size_t source = row * from.pitch + column, target = column * to.pitch + row;
    const double value =
        from.wide ? ((double *)from.samples)[source] : ((float *)from.samples)[source];
    if (to.wide)
        ((double *)to.samples)[target] = value;
    else
        ((float *)to.samples)[target] = (float)value;
}

WFX_INLINE quad load_quad(matrix from, size_t row, size_t column)
{
    quad value;
    memcpy(&value, (float *)from.samples + row * from.pitch + column, sizeof value);
    return value;
}

WFX_INLINE void store_quad(matrix to, size_t row, size_t column, quad value)
{
    const quad_f64 wide = __builtin_convertvector(value, quad_f64);
    if (to.wide)
        memcpy((double *)to.samples + row * to.pitch + column, &wide, sizeof wide);
    else
        memcpy((float *)to.samples + row * to.pitch + column, &value, sizeof value);
}

/* Transposes the four by four float32 samples that start at a row and column. */
WFX_INLINE void move_square(matrix to, matrix from, size_t row, size_t column)
{
    const quad a = load_quad(from, row, column), b = load_quad(from, row + 1, column);
    const quad c = load_quad(from, row + 2, column), d = load_quad(from, row + 3, column);
    const quad ab_low = SHUFFLE(quad_i32, a, b, 0, 4, 1, 5);
    const quad cd_low = SHUFFLE(quad_i32, c, d, 0, 4, 1, 5);
    const quad ab_high = SHUFFLE(quad_i32, a, b, 2, 6, 3, 7);
    const quad cd_high = SHUFFLE(quad_i32, c, d, 2, 6, 3, 7);
    const size_t to_row = column, to_column = row;
    store_quad(to, to_row, to_column, SHUFFLE(quad_i32, ab_low, cd_low, 0, 1, 4, 5));
    store_quad(to, to_row + 1, to_column, SHUFFLE(quad_i32, ab_low, cd_low, 2, 3, 6, 7));
    store_quad(to, to_row + 2, to_column, SHUFFLE(quad_i32, ab_high, cd_high, 0, 1, 4, 5));
    store_quad(to, to_row + 3, to_column, SHUFFLE(quad_i32, ab_high, cd_high, 2, 3, 6, 7));
}

/* `interleaved` has a row per frame, and `planar` one per channel. */
WFX_INLINE void move_frames(matrix planar, matrix interleaved, bool to_planar, size_t channels,
                            size_t first, size_t end)
{
    interleaved.pitch = channels;
    for (size_t frame = first; frame < end; frame++) {
        for (size_t channel = 0; channel < channels; channel++) {
            if (to_planar)
                move_sample(planar, interleaved, frame, channel);
            else
                move_sample(interleaved, planar, channel, frame);
        }
    }
}

WFX_INLINE void move_tile(matrix planar, matrix interleaved, bool to_planar, size_t channels,
                          size_t first)
{
    for (size_t next = 0; next < channels; next += 4) {
        /* The last four may overlap the four before. */
        const size_t channel = next + 4 <= channels ? next : channels - 4;
        for (size_t frame = first; frame < first + TILE_FRAMES; frame += 4) {
            if (to_planar)
                move_square(planar, interleaved, frame, channel);
            else
                move_square(interleaved, planar, channel, frame);
        }
    }
}

WFX_INLINE void transpose(wfx_bus bus, bool wide_bus, wfx_samples samples, bool wide_samples,
                          bool to_planar)
{
    const size_t channels = bus.channels, frames = samples.count / channels;
    void *first = wide_bus ? (void *)wfx_bus_f64(bus, 0) : (void *)wfx_bus_f32(bus, 0);
    const matrix planar = {first, bus.stride, wide_bus};
    const matrix interleaved = {samples.f32, channels, wide_samples};
    const bool from_f32 = to_planar ? !wide_samples : !wide_bus;

    /* With a constant count of channels, the plain loop is vectorised. */
    if (channels == 1) {
        move_frames(planar, interleaved, to_planar, 1, 0, frames);
    } else if (channels == 2) {
        move_frames(planar, interleaved, to_planar, 2, 0, frames);
    } else if (channels == 3) {
        move_frames(planar, interleaved, to_planar, 3, 0, frames);
    } else {
        size_t frame = 0;
        for (; from_f32 && frame + TILE_FRAMES <= frames; frame += TILE_FRAMES)
            move_tile(planar, interleaved, to_planar, channels, frame);
        move_frames(planar, interleaved, to_planar, channels, frame, frames);
    }
}

WFX_INLINE void transpose_any(wfx_bus bus, wfx_samples samples, bool to_planar)
{
    const bool wide_bus = bus.domain == WFX_DOMAIN_F64;
    const bool wide_samples = samples.domain == WFX_DOMAIN_F64;
    if (wide_bus && wide_samples)
        transpose(bus, true, samples, true, to_planar);
    else if (wide_bus)
        transpose(bus, true, samples, false, to_planar);
    else if (wide_samples)
        transpose(bus, false, samples, true, to_planar);
    else
        transpose(bus, false, samples, false, to_planar);
}

static void deinterleave(wfx_bus to, wfx_samples from)
{
    transpose_any(to, from, true);
}

static void interleave(wfx_samples to, wfx_bus from)
{
    transpose_any(from, to, false);
}

/* Four 24-bit samples are 12 bytes, but a vector touches 16, which is into the sixth. */
enum { REACH_OF_24_BIT_QUAD = 6 };

WFX_INLINE void put_integer(wfx_samples to, bool wide, size_t index, int32_t top_bits)
{
    if (wide)
        to.f64[index] = top_bits * 0x1p-31;
    else
        to.f32[index] = (float)top_bits * 0x1p-31f;
}

WFX_INLINE void unpack_24(wfx_samples to, bool wide, const uint8_t *from)
{
    const matrix row = {to.f32, 0, wide};
    size_t i = 0;
    WFX_UNROLL
    for (; i + REACH_OF_24_BIT_QUAD <= to.count; i += 4) {
        quad_bytes bytes;
        memcpy(&bytes, from + 3 * i, sizeof bytes);
        bytes = SHUFFLE(quad_bytes, bytes, bytes, 0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11);
        store_quad(row, 0, i, __builtin_convertvector((quad_i32)bytes >> 8, quad) * 0x1p-23f);
    }
    for (; i < to.count; i++) {
        int32_t top_bits = 0;
        memcpy((char *)&top_bits + 1, from + 3 * i, 3);
        put_integer(to, wide, i, top_bits);
    }
}

WFX_INLINE void unpack_as(wfx_samples to, bool wide, const void *from, unsigned sample_bytes)
{
    if (sample_bytes == 2) {
        for (size_t i = 0; i < to.count; i++)
            put_integer(to, wide, i, ((const int16_t *)from)[i] * 0x10000);
    } else if (sample_bytes == 3) {
        unpack_24(to, wide, from);
    } else {
        for (size_t i = 0; i < to.count; i++)
            put_integer(to, wide, i, ((const int32_t *)from)[i]);
    }
}

static void unpack(wfx_samples to, const void *from, unsigned sample_bytes)
{
    if (to.domain == WFX_DOMAIN_F64)
        unpack_as(to, true, from, sample_bytes);
    else
        unpack_as(to, false, from, sample_bytes);
}

static void pack_24(uint8_t *to, const int32_t *from, size_t count)
{
    size_t i = 0;
    WFX_UNROLL
    for (; i + REACH_OF_24_BIT_QUAD <= count; i += 4) {
        quad_bytes bytes;
        memcpy(&bytes, from + i, sizeof bytes);
        bytes =
            SHUFFLE(quad_bytes, bytes, bytes, 1, 2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15, 0, 0, 0, 0);
        memcpy(to + 3 * i, &bytes, sizeof bytes);
    }
    for (; i < count; i++)
        memcpy(to + 3 * i, (const char *)(from + i) + 1, 3);
}

static void pack(void *to, const int32_t *from, size_t count, unsigned sample_bytes)
{
    if (sample_bytes == 3) {
        pack_24(to, from, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        ((int16_t *)to)[i] = (int16_t)(from[i] >> 16);
}

/* Magnitudes order as their bits do, with NaN above infinity, so one integer maximum finds both
 * the peak and anything that is not finite. */
static wfx_pcm_level measure_f32(const float *samples, size_t count)
{
    typedef union {
        float value;
        int32_t bits;
    } word;
    int32_t peak = 0;
    for (size_t i = 0, half = (count + 1) / 2; i < half; i++) {
        /* Two at a time, so that the running maximum does not set the pace. */
        const int32_t early = (word){samples[i]}.bits & INT32_MAX;
        const int32_t late = (word){samples[count - half + i]}.bits & INT32_MAX;
        const int32_t larger = early > late ? early : late;
        peak = larger > peak ? larger : peak;
    }
    uint32_t overs = 0;
    if (peak > (word){1}.bits)
        for (size_t i = 0; i < count; i++)
            overs += ((word){samples[i]}.bits & INT32_MAX) > (word){1}.bits;
    return (wfx_pcm_level){(word){.bits = peak}.value, overs};
}

static wfx_pcm_level measure_f64(const double *samples, size_t count)
{
    typedef union {
        double value;
        int64_t bits;
    } word;
    int64_t peak = 0;
    size_t overs = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t magnitude = (word){samples[i]}.bits & INT64_MAX;
        peak = magnitude > peak ? magnitude : peak;
        overs += magnitude > (word){1}.bits;
    }
    return (wfx_pcm_level){(word){.bits = peak}.value, overs};
}

static wfx_pcm_level measure(wfx_samples samples)
{
    return samples.domain == WFX_DOMAIN_F64 ? measure_f64(samples.f64, samples.count)
                                            : measure_f32(samples.f32, samples.count);
}

static void dither(double *samples, size_t count, unsigned bits, uint64_t position)
{
    const double scale = ldexp(1, -31 - (int)bits);
    for (size_t i = 0; i < count; i++) {
        /* SplitMix64, which can start anywhere. Its halves are the two uniform draws. */
        uint64_t random = (position + i + 1) * 0x9E3779B97F4A7C15u;
        random = (random ^ random >> 30) * 0xBF58476D1CE4E5B9u;
        random = (random ^ random >> 27) * 0x94D049BB133111EBu;
        random ^= random >> 31;
        samples[i] += ((double)(int32_t)(random >> 32) - (int32_t)random) * scale;
    }
}

static size_t quantize_f32(int32_t *to, const float *from, size_t count, unsigned bits)
{
    const float full = ldexpf(1, (int)bits - 1), highest = full - 1, lowest = -full;
    uint32_t clamped = 0;
    for (size_t i = 0; i < count; i++) {
        float steps = from[i] * full;
        clamped += (uint32_t)(steps >= highest + 0.5f) + (uint32_t)(steps < lowest - 0.5f);
        steps = steps < highest ? steps : highest;
        steps = steps > lowest ? steps : lowest;
        /* Beside 2^23 a float has no fraction, so the sum is rounded. */
        const float rounder = copysignf(0x1p23f, steps);
        to[i] = (int32_t)((uint32_t)(int32_t)(steps + rounder - rounder) << (32 - bits));
    }
    return clamped;
}

static size_t quantize_f64(int32_t *to, const double *from, size_t count, unsigned bits)
{
    const double full = ldexp(1, (int)bits - 1), highest = full - 1, lowest = -full;
    const double rounder = 0x1.8p52;
    size_t clamped = 0;
    for (size_t i = 0; i < count; i++) {
        double steps = from[i] * full;
        clamped += (size_t)(steps >= highest + 0.5) + (size_t)(steps < lowest - 0.5);
        steps = steps < highest ? steps : highest;
        steps = steps > lowest ? steps : lowest;
        to[i] = (int32_t)((uint32_t)(int32_t)(steps + rounder - rounder) << (32 - bits));
    }
    return clamped;
}

static size_t quantize(int32_t *to, wfx_samples from, unsigned bits)
{
    return from.domain == WFX_DOMAIN_F64 ? quantize_f64(to, from.f64, from.count, bits)
                                         : quantize_f32(to, from.f32, from.count, bits);
}

const wfx_pcm_kernels WFX_AT_LEVEL(wfx_pcm) = {
    .deinterleave = deinterleave,
    .interleave = interleave,
    .unpack = unpack,
    .measure = measure,
    .dither = dither,
    .quantize = quantize,
    .pack = pack,
};
