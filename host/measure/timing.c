#include "host/measure/timing.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/fourier.h"
#include "host/analysis/sums.h"
#include "host/base/memory.h"
#include "host/io/resampler.h"

enum {
    MOST_CLOCK_PPM = 1000,
    SLOT_FRAMES = 256,
    NEWTON_STEPS = 6,
    BINS_PER_BAND = 128,
    STANDARD_ERRORS = 5, /* a smaller shift counts as none */
    /* Ratios of power. The highest of a million samples of noise has about 25 times its mean. */
    LEAST_OVER_NOISE = 100,
    MOST_BETWEEN_MARKS = 10,
    MOST_UNDER_BEST = 100000,
};

/* Of a mark's echo, which counts in comparing the two. */
static const double echo_seconds = 0.25;
static const double least_coherence = 0.6, least_shift_frames = 0.02;

void wfx_copy_stretch(const wfx_clip *clip, uint32_t channel, int64_t first, size_t frames,
                      double *to)
{
    const double *samples = wfx_bus_f64(clip->bus, channel);
    for (int64_t at = first; at < first + (int64_t)frames; at++)
        *to++ = at >= 0 && at < (int64_t)clip->frames ? samples[at] : 0;
}

/* How much the recording resembles a pattern at each frame, in a slot of frames. */
typedef struct slot {
    double mean, peak;
    int64_t peak_frame;
} slot;

typedef struct search {
    slot *slots;
    size_t count;
    size_t whole_count; /* of the slots at which all of the pattern fits */
    slot best;
} search;

/* Undoes the pattern's phase but not its level, which suits a subwoofer as well as a tweeter. */
static double complex *design_filter(const wfx_sweep *sweep, wfx_span pattern,
                                     const wfx_fourier *fourier, double *room)
{
    for (uint32_t channel = 0; channel < sweep->sound.bus.channels; channel++)
        for (size_t i = 0; i < pattern.frames; i++)
            room[i] += wfx_bus_f64(sweep->sound.bus, channel)[pattern.first + i];
    wfx_fourier_forward(fourier, room, pattern.frames);
    const double least_power = wfx_dot(room, room, pattern.frames) / 100;
    for (size_t k = 0; k < fourier->bin_count; k++)
        fourier->bins[k] =
            conj(fourier->bins[k]) / sqrt(wfx_power_of(fourier->bins[k]) + least_power);
    return wfx_fourier_keep(fourier);
}

static void score_channel(search *self, const wfx_clip *recording, uint32_t channel,
                          const wfx_fourier *fourier, const double complex *filter, size_t hop,
                          double *room)
{
    for (size_t first = 0; first < recording->frames; first += hop) {
        wfx_copy_stretch(recording, channel, (int64_t)first, fourier->size, room);
        wfx_fourier_forward(fourier, room, fourier->size);
        for (size_t k = 1; k < fourier->bin_count; k++)
            fourier->bins[k] *= filter[k];
        fourier->bins[0] = 0;
        wfx_fourier_inverse(fourier, room, hop);
        for (size_t i = 0; i < wfx_min(hop, recording->frames - first); i++) {
            slot *into = &self->slots[(first + i) / SLOT_FRAMES];
            const double power = room[i] * room[i];
            into->mean += power / SLOT_FRAMES / recording->bus.channels;
            if (power > into->peak)
                *into = (slot){into->mean, power, (int64_t)(first + i)};
        }
    }
}

static slot best_between(const search *self, int64_t first_frame, int64_t last_frame)
{
    slot best = {0};
    for (size_t i = (size_t)first_frame / SLOT_FRAMES;
         i < self->count && i <= (size_t)last_frame / SLOT_FRAMES; i++)
        best = self->slots[i].peak > best.peak ? self->slots[i] : best;
    return best;
}

/* The noise is that of the quietest fifth, since a long reverb may fill the rest. */
static bool stands_out(const search *self, slot match)
{
    size_t quiet = 0;
    for (size_t i = 0; i < self->whole_count; i++)
        quiet += LEAST_OVER_NOISE * self->slots[i].mean < match.peak;
    return 5 * quiet > self->whole_count;
}

/* free() the slots, even after a failure. */
static wfx_status find_pattern(const wfx_sweep *sweep, wfx_span pattern, const wfx_clip *recording,
                               search *out, wfx_error *err)
{
    const size_t count = wfx_divide_up(recording->frames, SLOT_FRAMES);
    const wfx_fourier fourier = wfx_fourier_create(2 * pattern.frames);
    double *room = calloc(fourier.size, sizeof *room);
    const size_t last_frame = recording->frames - wfx_min(pattern.frames, recording->frames);
    *out =
        (search){calloc(count, sizeof(slot)), count, .whole_count = last_frame / SLOT_FRAMES + 1};
    double complex *filter =
        fourier.bins && room && out->slots ? design_filter(sweep, pattern, &fourier, room) : NULL;
    const wfx_status status = filter ? WFX_OK : wfx_out_of_memory(err);
    if (filter) {
        for (uint32_t channel = 0; channel < recording->bus.channels; channel++)
            score_channel(out, recording, channel, &fourier, filter, fourier.size - pattern.frames,
                          room);
        out->best = best_between(out, 0, INT64_MAX);
    }
    free(filter);
    free(room);
    free(fourier.bins);
    return status;
}

wfx_status wfx_timing_hears_mark(const wfx_sweep *sweep, const wfx_clip *recording, bool *out,
                                 wfx_error *err)
{
    search found;
    const wfx_status status = find_pattern(sweep, sweep->marks[0], recording, &found, err);
    *out = status == WFX_OK && stands_out(&found, found.best);
    free(found.slots);
    return status;
}

/* Two stretches of the recording, each around one mark. */
typedef struct comparison {
    wfx_fourier fourier;
    double *room;
    double complex *earlier, *cross;
} comparison;

/* Weighted by frequency, which makes a mark white, and keeps rumble and hum from counting. */
static void transform_mark(comparison *self, const wfx_clip *recording, uint32_t channel,
                           int64_t first, size_t frames, size_t taper_frames)
{
    wfx_copy_stretch(recording, channel, first, frames, self->room);
    for (size_t i = 0; i < taper_frames; i++) {
        const double gain = 0.5 - 0.5 * cos(M_PI * (double)i / (double)taper_frames);
        self->room[i] *= gain;
        self->room[frames - 1 - i] *= gain;
    }
    wfx_fourier_forward(&self->fourier, self->room, frames);
    /* The top of the band differs between the marks, since a recorder's filter aliases. */
    for (size_t k = 0; k < self->fourier.bin_count; k++)
        self->fourier.bins[k] *= 5 * k < 2 * self->fourier.size ? sqrt((double)k) : 0;
}

static double radians_of(const comparison *self, size_t bin)
{
    return 2 * M_PI * (double)bin / (double)self->fourier.size;
}

static double complex cross_at(const comparison *self, size_t bin, double shift_frames)
{
    return self->cross[bin] * cexp(I * radians_of(self, bin) * shift_frames);
}

/* Drops the bands in which the marks differ, which hold only noise. False if all are. */
static bool keep_coherent_bands(const comparison *self, double shift_frames)
{
    bool any = false;
    for (size_t first = 0; first + BINS_PER_BAND <= self->fourier.bin_count;
         first += BINS_PER_BAND) {
        double complex sum = 0;
        double most = 0;
        for (size_t k = first; k < first + BINS_PER_BAND; k++) {
            sum += cross_at(self, k, shift_frames);
            most += cabs(self->cross[k]);
        }
        const bool coherent = cabs(sum) > least_coherence * most;
        if (!coherent)
            memset(self->cross + first, 0, BINS_PER_BAND * sizeof *self->cross);
        any |= coherent;
    }
    return any;
}

/* The top of the cross-correlation, to the nearest frame. */
static double coarse_shift(const comparison *self)
{
    const wfx_fourier *fourier = &self->fourier;
    memcpy(fourier->bins, self->cross, fourier->bin_count * sizeof *fourier->bins);
    wfx_fourier_inverse(fourier, self->room, fourier->size);
    size_t best = 0;
    for (size_t i = 0; i < fourier->size; i++)
        best = self->room[i] > self->room[best] ? i : best;
    return (double)best - (2 * best < fourier->size ? 0 : (double)fourier->size);
}

/* Refines that peak to a fraction of a frame, by Newton's method. Returns the standard error, from
 * the scatter of the phases that are left. */
static double refine_shift(const comparison *self, double *shift_frames)
{
    double error_frames = INFINITY;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double slope = 0, curvature = 0, scatter = 0;
        for (size_t k = 0; k < self->fourier.bin_count; k++) {
            const double radians = radians_of(self, k);
            const double complex cross = cross_at(self, k, *shift_frames);
            slope += radians * cimag(cross);
            curvature += radians * radians * creal(cross);
            scatter += pow(radians * cimag(cross), 2);
        }
        if (curvature <= 0)
            break;
        *shift_frames -= fmax(-0.5, fmin(slope / curvature, 0.5));
        error_frames = sqrt(scatter) / curvature;
    }
    return error_frames;
}

static void correlate_marks(comparison *self, const wfx_clip *recording, const int64_t firsts[2],
                            size_t frames, size_t margin)
{
    const wfx_fourier *fourier = &self->fourier;
    for (uint32_t channel = 0; channel < recording->bus.channels; channel++) {
        transform_mark(self, recording, channel, firsts[0], frames, margin);
        memcpy(self->earlier, fourier->bins, fourier->bin_count * sizeof *fourier->bins);
        transform_mark(self, recording, channel, firsts[1], frames, margin);
        for (size_t k = 0; k < fourier->bin_count; k++)
            self->cross[k] += fourier->bins[k] * conj(self->earlier[k]);
    }
}

static wfx_status measure_clock(const wfx_sweep *sweep, const wfx_clip *recording,
                                const int64_t marks[2], wfx_timing *timing, wfx_error *err)
{
    const size_t margin = (size_t)(echo_seconds * recording->rate_hz) / 2;
    const size_t frames = sweep->marks[0].frames + 4 * margin;
    comparison self = {.fourier = wfx_fourier_create(frames + margin)};
    self.room = malloc(self.fourier.size * sizeof *self.room);
    self.earlier = calloc(2 * self.fourier.bin_count, sizeof *self.earlier);
    const wfx_status status =
        self.fourier.bins && self.room && self.earlier ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK) {
        const int64_t firsts[] = {marks[0] - (int64_t)margin, marks[1] - (int64_t)margin};
        const double played = (double)(sweep->marks[1].first - sweep->marks[0].first);
        self.cross = self.earlier + self.fourier.bin_count;
        correlate_marks(&self, recording, firsts, frames, margin);
        timing->has_clock = keep_coherent_bands(&self, coarse_shift(&self));
        double shift = coarse_shift(&self);
        const double doubt = STANDARD_ERRORS * refine_shift(&self, &shift);
        shift += (double)(marks[1] - marks[0]) - played;
        if (fabs(shift) >= fmax(doubt, least_shift_frames))
            timing->clock_ppm = 1e6 * shift / played;
    }
    free(self.fourier.bins);
    free(self.room);
    free(self.earlier);
    return status;
}

/* Each chirp of a mark matches the others too, but less well. */
static bool is_best_around(const search *found, slot match, uint32_t rate_hz)
{
    const int64_t reach = rate_hz / 2, at = match.peak_frame;
    return best_between(found, at > reach ? at - reach : 0, at + reach).peak == match.peak;
}

/* The best pair at the marks' distance. The best single match will not do: through a subwoofer, the
 * sweep itself resembles a mark. */
static wfx_status pair_marks(const wfx_sweep *sweep, const wfx_clip *recording, const search *found,
                             wfx_timing *timing, wfx_error *err)
{
    const int64_t apart = (int64_t)(sweep->marks[1].first - sweep->marks[0].first);
    /* Each mark may have matched another of its reflections. */
    const int64_t slack = apart * MOST_CLOCK_PPM / 1000000 + recording->rate_hz / 10;
    slot first = {0}, second = {0};
    for (const slot *own = found->slots; own < found->slots + found->count; own++) {
        const int64_t due = own->peak_frame + apart;
        const slot later = best_between(found, due - slack, due + slack);
        const bool alike =
            MOST_BETWEEN_MARKS * fmin(own->peak, later.peak) > fmax(own->peak, later.peak);
        if (alike && own->peak * later.peak > first.peak * second.peak &&
            is_best_around(found, *own, recording->rate_hz) &&
            is_best_around(found, later, recording->rate_hz)) {
            first = *own;
            second = later;
        }
    }
    if (!stands_out(found, first) || MOST_UNDER_BEST * first.peak < found->best.peak)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "has only one of the sweep's two timing marks; record the same sweep file "
                        "from before its start until after its end");
    const int64_t marks[] = {first.peak_frame, second.peak_frame};
    timing->start_frame = marks[0] - (int64_t)sweep->marks[0].first;
    const wfx_status status = measure_clock(sweep, recording, marks, timing, err);
    if (status == WFX_OK && fabs(timing->clock_ppm) > MOST_CLOCK_PPM)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its timing marks are %.1f ms too %s to be clock drift, so sound "
                        "was lost or added; record it again",
                        fabs(timing->clock_ppm) * 1e-3 * (double)apart / recording->rate_hz,
                        timing->clock_ppm > 0 ? "far apart" : "close");
    return status;
}

wfx_status wfx_timing_find(const wfx_sweep *sweep, const wfx_clip *recording, wfx_timing *out,
                           wfx_error *err)
{
    const bool marked = sweep->marks[0].frames;
    const wfx_span pattern = marked ? sweep->marks[0] : sweep->sweeps[0].span;
    search found;
    wfx_status status = find_pattern(sweep, pattern, recording, &found, err);
    *out = (wfx_timing){.start_frame = found.best.peak_frame - (int64_t)pattern.first};
    if (status == WFX_OK && !stands_out(&found, found.best))
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "the sweep cannot be heard in it; check that it is the right file, or "
                          "play louder and record again");
    if (status == WFX_OK && marked)
        status = pair_marks(sweep, recording, &found, out, err);
    free(found.slots);
    return status;
}

wfx_status wfx_timing_resample(const wfx_clip *clip, double step, wfx_clip *out, wfx_error *err)
{
    /* Rates that give the ratio to a part in a billion. */
    const uint32_t to = (uint32_t)(UINT32_MAX / fmax(step, 1) - 1);
    const uint32_t from = (uint32_t)llround(to * step);
    const size_t frames = (size_t)ceil((double)clip->frames / step);
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F64, clip->bus.channels, frames);
    bool done = bus.f64;
    for (uint32_t channel = 0; channel < bus.channels && done; channel++) {
        soxr_t resampler = wfx_resampler_create(from, to, 1, false);
        double *samples = wfx_bus_f64(bus, channel);
        size_t made = 0;
        done = resampler &&
               !soxr_process(resampler, wfx_bus_f64(clip->bus, channel), clip->frames, NULL,
                             samples, frames, &made) &&
               !soxr_process(resampler, NULL, 0, NULL, samples + made, frames - made, NULL);
        soxr_delete(resampler);
    }
    *out = (wfx_clip){bus.f64, bus, frames, clip->rate_hz};
    return done ? WFX_OK : wfx_out_of_memory(err);
}
