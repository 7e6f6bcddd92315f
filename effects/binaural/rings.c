/* A mix of two responses that arrive at different times is a comb filter. So magnitude and
 * unwrapped phase are interpolated apart, which gives one arrival at a time between theirs. */
#include "effects/binaural/rings.h"

#include <warpfx/counts.h>

#include "effects/binaural/spectrum.h"

enum {
    /* Around the first arrival. The bass of an equalized head has died away by the end. */
    BEFORE_MS = 2,
    AFTER_MS = 9,
    TAPER_MS = 2,
    /* Later speakers lengthen the rings by at most this. */
    MAX_SPREAD_MS = 20,
    /* No direction's sound takes longer than this to pass the head. */
    HEAD_MS = 1,
    /* Every head is measured well here, and is little more than a delay. */
    ANCHOR_HZ = 500,
};

static size_t frames_in(unsigned ms, uint32_t rate_hz)
{
    return wfx_divide_up((uint64_t)ms * rate_hz, 1000);
}

static size_t onset_of(const wfx_response *response)
{
    return response->delay_frames + wfx_onset(response->taps, response->frames);
}

wfx_status wfx_rings_create(const wfx_filter *filter, uint32_t rate_hz, uint32_t count,
                            wfx_rings *out, wfx_error *err)
{
    /* Of each speaker, at the nearer ear. A far ear's onset may be a reflection. */
    size_t earliest = SIZE_MAX, latest = 0;
    for (size_t input = 0; input < filter->inputs; input++) {
        const size_t onset = wfx_min(onset_of(&filter->responses[input]),
                                     onset_of(&filter->responses[filter->inputs + input]));
        earliest = wfx_min(earliest, onset);
        latest = wfx_max(latest, onset);
    }
    const size_t first = earliest - wfx_min(earliest, frames_in(BEFORE_MS, rate_hz));
    const size_t end = wfx_min(latest, earliest + frames_in(MAX_SPREAD_MS, rate_hz)) +
                       frames_in(AFTER_MS, rate_hz);
    *out = (wfx_rings){count, rate_hz, first,
                       wfx_min(end, filter->frames + frames_in(HEAD_MS, rate_hz)) - first,
                       .end_frame = end};
    out->taps = calloc(wfx_rings_tap_count(out) + 1, sizeof *out->taps);
    return out->taps ? WFX_OK : wfx_out_of_memory(err);
}

static void copy_direct_sound(const wfx_rings *rings, const wfx_response *response, double *out)
{
    const double taper_frames = (double)frames_in(TAPER_MS, rings->rate_hz);
    for (size_t i = 0; i < rings->frames; i++) {
        const size_t frame = rings->first_frame + i;
        if (frame < response->delay_frames || frame >= response->delay_frames + response->frames)
            continue;
        const double left = fmin(1, (double)(rings->end_frame - frame) / taper_frames);
        out[i] = (0.5 - 0.5 * cos(M_PI * left)) * response->gain *
                 response->taps[frame - response->delay_frames];
    }
}

/* One frequency of the two responses at the ends of an arc. */
typedef struct arc_bin {
    double from_gain, to_gain;
    double complex phasor, step; /* the phase at the current degree, and its change per degree */
} arc_bin;

static void transform(const wfx_spectrum *spectrum, const double *taps, size_t frames)
{
    for (size_t i = 0; i < spectrum->size; i++)
        spectrum->bins[i] = i < frames ? taps[i] : 0;
    wfx_spectrum_transform(spectrum);
}

/* The change of phase is unwrapped from the anchor outwards, around that of a plain delay. */
static void measure_arc(const wfx_rings *rings, const double *from, const double *to, long degrees,
                        const wfx_spectrum *work, arc_bin *bins)
{
    const long last = (long)work->size / 2;
    transform(work, from, rings->frames);
    for (long k = 0; k <= last; k++)
        bins[k] = (arc_bin){cabs(work->bins[k]), .phasor = cexp(I * carg(work->bins[k]))};
    transform(work, to, rings->frames);

    const double delay =
        (double)wfx_onset(to, rings->frames) - (double)wfx_onset(from, rings->frames);
    const double slope = -2 * M_PI * delay / (double)work->size;
    const long anchor = (long)wfx_min(ANCHOR_HZ * work->size / rings->rate_hz, work->size / 2);
    for (long way = -1; way <= 1; way += 2) {
        double excess = 0;
        for (long k = anchor; k >= 0 && k <= last; k += way) {
            const double change = carg(work->bins[k] * conj(bins[k].phasor));
            excess += remainder(change - slope * (double)k - excess, 2 * M_PI);
            bins[k].to_gain = cabs(work->bins[k]);
            bins[k].step = cexp(I * (slope * (double)k + excess) / (double)degrees);
        }
    }
}

static void fill_arc(const wfx_rings *rings, size_t ring, size_t ear, long from, long to,
                     const wfx_spectrum *work, arc_bin *bins)
{
    measure_arc(rings, wfx_ring_taps(rings, ring, from, ear), wfx_ring_taps(rings, ring, to, ear),
                to - from, work, bins);
    for (long degree = from + 1; degree < to; degree++) {
        const double share = (double)(degree - from) / (double)(to - from);
        for (size_t k = 0; k <= work->size / 2; k++) {
            bins[k].phasor *= bins[k].step;
            work->bins[k] =
                ((1 - share) * bins[k].from_gain + share * bins[k].to_gain) * bins[k].phasor;
        }
        wfx_spectrum_invert(work);
        double *taps = wfx_ring_taps(rings, ring, degree, ear);
        for (size_t i = 0; i < rings->frames; i++)
            taps[i] = creal(work->bins[i]);
    }
}

wfx_status wfx_rings_fill(const wfx_rings *rings, size_t ring, const wfx_measured_ring *measured,
                          wfx_error *err)
{
    const wfx_spectrum work = wfx_spectrum_create(2 * rings->frames);
    arc_bin *bins = calloc(work.size / 2 + 1, sizeof *bins);
    const bool allocated = work.bins && bins;
    for (size_t ear = 0; allocated && ear < WFX_EARS; ear++) {
        for (long degree = 0; degree < WFX_DEGREES; degree++)
            if (measured->at[degree][ear].taps)
                copy_direct_sound(rings, &measured->at[degree][ear],
                                  wfx_ring_taps(rings, ring, degree, ear));
        for (long from = 0; from < WFX_DEGREES; from++) {
            if (!measured->at[from][ear].taps)
                continue;
            long to = from + 1;
            while (!measured->at[wfx_degree(to)][ear].taps)
                to++;
            fill_arc(rings, ring, ear, from, to, &work, bins);
        }
    }
    free(bins);
    free(work.bins);
    return allocated ? WFX_OK : wfx_out_of_memory(err);
}
