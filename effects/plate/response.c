/* A response is a sum of damped sinusoids, and is synthesized in segments by a non-uniform FFT.
 * Under a Gaussian window, each mode's spectrum is a Gaussian a few bins wide. Those are added up
 * and transformed, and the window is divided out of the middle half of the result.
 *
 * A segment is short beside a mode's decay time, or else no longer than all the segments before it.
 * Either way, the error stays 135 dB below the level at which the mode began. */
#include "effects/plate/response.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "kernels/cpu/dft.h"

enum {
    MIN_SEGMENT_FRAMES = 16,
    MAX_SEGMENT_FRAMES = 65536,
    SPREAD_BINS = 18,
    /* The squared length of a segment, over the window's variance. */
    NARROWNESS = 18,
    /* The most that a mode decays in the first segment. */
    FIRST_SEGMENT_NEPERS = 2,
    SILENT_NEPERS = 15,
};

typedef struct segment {
    size_t first, frames;
} segment;

typedef struct synthesis {
    const wfx_plate *plate;
    size_t frames, segments; /* of a response */
    double *taps;
    atomic_bool failed;
} synthesis;

/* The least or the greatest damping of the three bands. Every mode's lies between them. */
static double extreme_damping(const wfx_plate *plate, double (*pick)(double, double))
{
    const wfx_decay decay = plate->keys.decay;
    return pick(pick(wfx_plate_damping(plate, decay, -1), wfx_plate_damping(plate, decay, 0)),
                wfx_plate_damping(plate, decay, 1));
}

size_t wfx_plate_response_frames(const wfx_plate *plate)
{
    return (size_t)ceil(SILENT_NEPERS / extreme_damping(plate, fmin));
}

static segment first_segment(const wfx_plate *plate)
{
    const double fastest = extreme_damping(plate, fmax);
    size_t frames = MAX_SEGMENT_FRAMES;
    while (frames > MIN_SEGMENT_FRAMES && fastest * (double)frames > FIRST_SEGMENT_NEPERS)
        frames /= 2;
    return (segment){0, frames};
}

static segment next_segment(segment last)
{
    const size_t first = last.first + last.frames;
    return (segment){first, wfx_min(first, MAX_SEGMENT_FRAMES)};
}

static size_t count_segments(const wfx_plate *plate)
{
    const size_t frames = wfx_plate_response_frames(plate);
    size_t count = 0;
    for (segment each = first_segment(plate); each.first < frames; each = next_segment(each))
        count++;
    return count;
}

/* Scalar float64 does far less in a second than a vector kernel, so it counts for more. */
double wfx_plate_response_flops(const wfx_plate *plate)
{
    const double per_mode_and_segment = 12000, per_frame = 5000;
    return plate->pairs *
           (per_mode_and_segment * (double)(plate->mode_count * count_segments(plate)) +
            per_frame * (double)wfx_plate_response_frames(plate));
}

/* Adds a mode to each output's spectrum. Its mirror image makes the signal real, so one transform
 * carries two responses: the left input's as its real part, and the right's as its imaginary. */
static void spread_mode(double complex *spectra, segment span, wfx_plate_mode mode,
                        const double complex weights[2])
{
    const size_t size = 2 * span.frames, mask = size - 1;
    const double variance = (double)(span.frames * span.frames) / NARROWNESS;
    const double bin_radians = 2 * M_PI / (double)size;
    const double middle = (double)span.first + (double)span.frames / 2;
    const long first_bin = (long)(mode.radians / bin_radians) + 1 - SPREAD_BINS / 2;

    const double complex exponent = -mode.damping - I * mode.radians;
    const double complex offset = exponent + I * bin_radians * (double)first_bin;
    double complex value = cexp(exponent * middle + variance * offset * offset / 2);
    double complex ratio = cexp(variance * bin_radians * (I * offset - bin_radians / 2));
    const double narrowing = exp(-M_PI * M_PI / NARROWNESS);
    for (size_t i = 0, bin = (size_t)first_bin; i < SPREAD_BINS; i++, bin++) {
        for (size_t side = 0; side < 2; side++) {
            spectra[side * size + (bin & mask)] += weights[side] * value;
            spectra[side * size + (-bin & mask)] += weights[side] * conj(value);
        }
        value *= ratio;
        ratio *= narrowing;
    }
}

static void spread_modes(double complex *spectra, segment span, const wfx_plate *plate, size_t pair)
{
    const wfx_width width = wfx_width_of(plate->keys.width);
    for (size_t i = 0; i < plate->mode_count; i++) {
        const wfx_plate_mode mode = wfx_plate_mode_at(plate, pair, i);
        if (mode.damping * (double)span.first > SILENT_NEPERS)
            continue;
        const wfx_plate_coupling coupling = wfx_plate_couple(mode, plate->points);
        const double complex drive = coupling.left_drive + I * coupling.right_drive;
        const double complex weights[2] = {
            drive * plate->gains[0] * (width.own * coupling.left + width.other * coupling.right),
            drive * plate->gains[1] * (width.own * coupling.right + width.other * coupling.left)};
        spread_mode(spectra, span, mode, weights);
    }
}

/* `signals` has the middle of the segment at index 0. */
static void remove_window(double *taps, size_t response_frames, segment span,
                          const double complex *signals)
{
    const size_t size = 2 * span.frames;
    const double scale = sqrt(2 * M_PI / NARROWNESS) / 4;
    for (size_t i = 0; i < wfx_min(span.frames, response_frames - span.first); i++) {
        const double from_middle = (double)i / (double)span.frames - 0.5;
        const double gain = scale * exp(NARROWNESS * from_middle * from_middle / 2);
        for (size_t side = 0; side < 2; side++) {
            const double complex both = signals[side * size + ((i - span.frames / 2) & (size - 1))];
            taps[2 * side * response_frames + span.first + i] = gain * creal(both);
            taps[(2 * side + 1) * response_frames + span.first + i] = gain * cimag(both);
        }
    }
}

static void synthesize_segment(void *context, size_t index, unsigned thread)
{
    (void)thread;
    synthesis *job = context;
    const size_t pair = index / job->segments;
    segment span = first_segment(job->plate);
    for (size_t i = 0; i < index % job->segments; i++)
        span = next_segment(span);

    const size_t size = 2 * span.frames;
    double complex *spectra = calloc(2 * size + size / 2, sizeof *spectra);
    if (!spectra) {
        job->failed = true;
        return;
    }
    double complex *roots = spectra + 2 * size;
    wfx_dft_roots(roots, size);
    spread_modes(spectra, span, job->plate, pair);
    wfx_dft(spectra, size, roots);
    wfx_dft(spectra + size, size, roots);
    remove_window(job->taps + pair * WFX_PLATE_RESPONSES * job->frames, job->frames, span, spectra);
    free(spectra);
}

wfx_status wfx_plate_compute_responses(const wfx_plate *plate, const wfx_host *host, double *taps,
                                       wfx_error *err)
{
    synthesis job = {plate, wfx_plate_response_frames(plate), count_segments(plate), .taps = taps};
    host->parallel(host, plate->pairs * job.segments, synthesize_segment, &job);
    return job.failed ? wfx_out_of_memory(err) : WFX_OK;
}
