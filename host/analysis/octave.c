#include "host/analysis/octave.h"

#include <complex.h>
#include <math.h>

static const uint32_t nominal_hz[WFX_MAX_OCTAVES] = {63,   125,  250,  500,  1000,
                                                     2000, 4000, 8000, 16000};

/* At a whole index it is a midband frequency, and halfway between two a band edge. */
static double hz_at(double index)
{
    return 1000 * pow(10, 0.3 * (index - 4));
}

size_t wfx_octave_count(uint32_t rate_hz)
{
    size_t count = 0;
    while (count < WFX_MAX_OCTAVES && hz_at((double)count + 0.5) < rate_hz / 2.0)
        count++;
    return count;
}

/* The bilinear transform of width * s / ((s - pole) (s - conj pole)). */
static struct wfx_octave_section section_of(double complex pole, double width)
{
    const double complex z = (1 + pole) / (1 - pole);
    return (struct wfx_octave_section){width / pow(cabs(1 - pole), 2), -2 * creal(z),
                                       pow(cabs(z), 2)};
}

static double step(const wfx_octave *octave, double state[][2], double x)
{
    for (size_t i = 0; i < WFX_OCTAVE_ORDER; i++) {
        const struct wfx_octave_section *section = &octave->sections[i];
        const double in = section->gain * x;
        x = in + state[i][0];
        state[i][0] = state[i][1] - section->a1 * x;
        state[i][1] = -in - section->a2 * x;
    }
    return x;
}

wfx_octave wfx_octave_design(size_t index, uint32_t rate_hz)
{
    enum { RING_CYCLES = 24 }; /* of the bandwidth, in which it falls by over 100 dB */
    const double low_hz = hz_at((double)index - 0.5), high_hz = hz_at((double)index + 0.5);
    const double low = tan(M_PI * low_hz / rate_hz), high = tan(M_PI * high_hz / rate_hz);
    wfx_octave octave = {nominal_hz[index], high_hz - low_hz,
                         .ring_frames = (size_t)(RING_CYCLES * rate_hz / (high_hz - low_hz))};
    for (size_t i = 0; i < WFX_OCTAVE_ORDER; i += 2) {
        /* Each pole of the low pass becomes two. */
        const double angle = M_PI / 2 * (1 + ((double)i + 1) / WFX_OCTAVE_ORDER);
        const double complex middle = cexp(I * angle) * (high - low) / 2;
        const double complex apart = csqrt(middle * middle - low * high);
        octave.sections[i] = section_of(middle + apart, high - low);
        octave.sections[i + 1] = section_of(middle - apart, high - low);
    }
    double state[WFX_OCTAVE_ORDER][2] = {0};
    for (size_t i = 0; i < octave.ring_frames; i++)
        octave.noise_gain += pow(step(&octave, state, i == 0), 2);
    return octave;
}

void wfx_octave_filter(const wfx_octave *octave, const double *in, size_t in_frames, double *out,
                       size_t out_frames)
{
    /* Far below any sound, it keeps the state from becoming subnormal, which is slow. */
    double dither = 1e-100, state[WFX_OCTAVE_ORDER][2] = {0};
    for (size_t i = 0; i < out_frames; i++) {
        dither = i % 2 ? dither : -dither;
        out[i] = step(octave, state, (i < in_frames ? in[i] : 0) + dither);
    }
}
