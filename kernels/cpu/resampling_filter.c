#include "kernels/cpu/resampling_filter.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "kernels/cpu/bessel.h"

enum {
    /* For two filters, and one frame more that makes their delay a whole number of frames. */
    MAX_DELAY_MICROSECONDS = 1500,
    MIN_FRAMES = 65, /* what that allows at 44.1 kHz */
    MAX_FRAMES = 128,

    /* A table with a row for every phase may have this many taps, which holds the usual ratios. */
    MAX_EXACT_TAPS = 1 << 16,
    /* Rows per frame of the lower rate otherwise. Cubic interpolation then errs by -137 dB. */
    STEPS_PER_FRAME = 64,

    /* In a frame of the lower rate: the most for which a phase times the steps fits 32 bits. */
    VARIABLE_TICKS = (1ULL << 32) / STEPS_PER_FRAME,

    CACHE_LINE_BYTES = 64,
};

static const double audible_hz = 20000, lowest_usual_hz = 44100, max_rejection_db = 124;

typedef struct lowpass {
    double frames; /* these two are in terms of the lower rate */
    double cutoff;
    double beta, window_peak;
} lowpass;

uint32_t wfx_resampling_filter_frames(uint32_t lower_hz)
{
    const uint64_t allowed = (uint64_t)lower_hz * MAX_DELAY_MICROSECONDS / 1000000;
    return (uint32_t)wfx_min(wfx_max(allowed, MIN_FRAMES + 1) - 1, MAX_FRAMES);
}

/* The length goes first to passing all that is audible with no alias in it, then to rejection, and
 * then to ending the transition at half the rate. The constants are Kaiser's. */
static lowpass choose_lowpass(uint32_t lower_hz)
{
    const double frames = wfx_resampling_filter_frames(lower_hz), db_per_width = 14.36 * frames;
    const double least_pass = audible_hz / fmax(lower_hz, lowest_usual_hz);
    const double rejection_db = fmin(7.95 + db_per_width * (1 - 2 * least_pass), max_rejection_db);
    const double width = (rejection_db - 7.95) / db_per_width;
    const double beta = 0.1102 * (rejection_db - 8.7);
    return (lowpass){frames, fmax(least_pass, 0.5 - width) + width / 2, beta, wfx_bessel_i0(beta)};
}

/* The impulse response, which begins at time 0. */
static double response_at(const lowpass *self, double time_frames)
{
    const double from_centre = time_frames - self->frames / 2, x = 2 * from_centre / self->frames;
    if (fabs(x) >= 1)
        return 0;
    const double sinc = from_centre == 0
                            ? 2 * self->cutoff
                            : sin(2 * M_PI * self->cutoff * from_centre) / (M_PI * from_centre);
    return sinc * wfx_bessel_i0(self->beta * sqrt(1 - x * x)) / self->window_peak;
}

static void fill_row(const wfx_polyphase *filter, const lowpass *shape, wfx_domain domain,
                     size_t row)
{
    const double in_ticks = filter->in_ticks, lower_ticks = fmax(in_ticks, filter->out_ticks);
    const double phase = filter->steps ? ((double)row - 1) * in_ticks / filter->steps : (double)row;
    for (size_t age = 0; age < filter->taps; age++) {
        const double tap = response_at(shape, (phase + (double)age * in_ticks) / lower_ticks) *
                           in_ticks / lower_ticks;
        const size_t at = (row + 1) * filter->taps - 1 - age;
        if (domain == WFX_DOMAIN_F64)
            ((double *)filter->rows)[at] = tap;
        else
            ((float *)filter->rows)[at] = (float)tap;
    }
}

static size_t count_taps(uint32_t in_hz, uint32_t lower_hz)
{
    const uint64_t frames = wfx_resampling_filter_frames(lower_hz);
    return wfx_round_up(wfx_divide_up(frames * in_hz, lower_hz), WFX_POLYPHASE_TAP_MULTIPLE);
}

static uint32_t count_steps(uint32_t in_hz, uint32_t lower_hz)
{
    return (uint32_t)wfx_divide_up((uint64_t)STEPS_PER_FRAME * lower_hz, in_hz);
}

static bool fill_rows(wfx_polyphase *filter, uint32_t lower_hz, wfx_domain domain)
{
    const lowpass shape = choose_lowpass(lower_hz);
    const size_t rows =
        filter->steps ? filter->steps + WFX_POLYPHASE_CUBIC_ROWS - 1 : filter->in_ticks;
    filter->rows = aligned_alloc(CACHE_LINE_BYTES, rows * filter->taps * wfx_sample_bytes(domain));
    for (size_t row = 0; filter->rows && row < rows; row++)
        fill_row(filter, &shape, domain, row);
    return filter->rows;
}

bool wfx_resampling_filter_design(uint32_t in_hz, uint32_t out_hz, wfx_domain domain,
                                  wfx_polyphase *out)
{
    const uint32_t divisor = wfx_common_divisor(in_hz, out_hz);
    const uint32_t lower_hz = (uint32_t)wfx_min(in_hz, out_hz);
    *out = (wfx_polyphase){.in_ticks = out_hz / divisor,
                           .out_ticks = in_hz / divisor,
                           .taps = count_taps(in_hz, lower_hz)};
    if (out->in_ticks * out->taps > MAX_EXACT_TAPS)
        out->steps = count_steps(in_hz, lower_hz);
    return fill_rows(out, lower_hz, domain);
}

bool wfx_resampling_filter_design_variable(uint32_t in_hz, uint32_t out_hz, wfx_polyphase *out)
{
    const uint32_t lower_hz = (uint32_t)wfx_min(in_hz, out_hz);
    const uint64_t in_ticks = (uint64_t)VARIABLE_TICKS * lower_hz / in_hz;
    *out = (wfx_polyphase){.in_ticks = (uint32_t)in_ticks,
                           .out_ticks = (uint32_t)(in_ticks * in_hz / out_hz),
                           .taps = count_taps(in_hz, lower_hz),
                           .steps = count_steps(in_hz, lower_hz)};
    return fill_rows(out, lower_hz, WFX_DOMAIN_F32);
}
