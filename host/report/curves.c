#include "host/report/curves.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/report/document.h"
#include "kernels/cpu/dft.h"

enum {
    POINTS = 720,
    IMPULSE_SLOTS = 800,
    LEAST_SIZE = 1024,
    /* A point that stands for fewer bins than this is worked out at its own frequency. */
    LEAST_BAND_BINS = 4,
};

/* The impulse is drawn as far as it is within 60 dB of its peak. */
static const float visible_share = 1e-3f;

wfx_fine_spectrum wfx_fine_spectrum_create(uint32_t rate_hz, size_t least_size)
{
    wfx_fine_spectrum self = {rate_hz, .size = LEAST_SIZE};
    while (self.size < least_size)
        self.size *= 2;
    self.bins = malloc((2 * self.size + self.size / 2) * sizeof *self.bins);
    if (self.bins) {
        self.timed_bins = self.bins + self.size;
        self.roots = self.timed_bins + self.size;
        wfx_dft_roots(self.roots, self.size);
    }
    return self;
}

static void transform(const wfx_fine_spectrum *self, const wfx_path_response *path, bool timed)
{
    double complex *bins = timed ? self->timed_bins : self->bins;
    for (size_t i = 0; i < self->size; i++)
        bins[i] = i < path->frames ? path->taps[i] * (timed ? (double)i : 1) : 0;
    wfx_dft(bins, self->size, self->roots);
}

/* The frequencies around one point. Their group delays are averaged by their power. */
typedef struct band {
    double count, power, least, most, timed_power;
} band;

static void add_frequency(band *self, double complex gain, double complex timed_gain)
{
    const double power = creal(gain * conj(gain));
    self->count++;
    self->power += power;
    self->least = fmin(self->least, power);
    self->most = fmax(self->most, power);
    self->timed_power += creal(timed_gain * conj(gain));
}

static double cycles_at(uint32_t rate_hz, double point)
{
    const double lowest = (double)WFX_CURVE_LOW_HZ / rate_hz;
    return fmin(0.5, lowest * pow(0.5 / lowest, point / (POINTS - 1)));
}

static band measure_band(const wfx_fine_spectrum *spectrum, const wfx_path_response *path,
                         double point, bool timed)
{
    band self = {.least = INFINITY};
    const double size = (double)spectrum->size;
    const size_t first = (size_t)ceil(size * cycles_at(spectrum->rate_hz, point - 0.5));
    const size_t end = (size_t)ceil(size * cycles_at(spectrum->rate_hz, point + 0.5));
    if (end - first >= LEAST_BAND_BINS) {
        for (size_t k = first; k < end; k++)
            add_frequency(&self, spectrum->bins[k], timed ? spectrum->timed_bins[k] : 0);
        return self;
    }
    const double complex step = cexp(-2 * M_PI * I * cycles_at(spectrum->rate_hz, point));
    double complex gain = 0, timed_gain = 0;
    for (size_t i = path->frames; i-- > 0;) {
        gain = gain * step + path->taps[i];
        timed_gain = timed_gain * step + path->taps[i] * (double)i;
    }
    add_frequency(&self, gain, timed_gain);
    return self;
}

json_t *wfx_curves_describe_impulse(const wfx_path_response *path)
{
    float peak = 0;
    for (size_t i = 0; i < path->frames; i++)
        peak = fmaxf(peak, fabsf(path->taps[i]));
    size_t first = 0, end = path->frames;
    while (first + 1 < end && fabsf(path->taps[first]) < visible_share * peak)
        first++;
    while (first + 1 < end && fabsf(path->taps[end - 1]) < visible_share * peak)
        end--;

    const size_t slot_frames = wfx_max(1, wfx_divide_up(end - first, IMPULSE_SLOTS));
    float bounds[IMPULSE_SLOTS][2];
    for (size_t i = 0; i < end - first; i++) {
        float *slot = bounds[i / slot_frames];
        const float tap = path->taps[first + i];
        slot[0] = i % slot_frames ? fminf(slot[0], tap) : tap;
        slot[1] = i % slot_frames ? fmaxf(slot[1], tap) : tap;
    }
    return json_pack("{sI sI so}", "first_frame", path->first_frame + (json_int_t)first,
                     "slot_frames", (json_int_t)slot_frames, "low_high",
                     wfx_document_floats(*bounds, 2 * wfx_divide_up(end - first, slot_frames)));
}

json_t *wfx_curves_describe(const wfx_fine_spectrum *spectrum, const wfx_path_response *path,
                            bool in_detail)
{
    transform(spectrum, path, false);
    if (in_detail)
        transform(spectrum, path, true);
    float power[POINTS], least[POINTS], most[POINTS], delay[POINTS];
    for (size_t point = 0; point < POINTS; point++) {
        const band own = measure_band(spectrum, path, (double)point, in_detail);
        const double late_frames = own.power > 0 ? own.timed_power / own.power : 0;
        power[point] = (float)(own.power / own.count);
        least[point] = (float)own.least;
        most[point] = (float)own.most;
        delay[point] = (float)(((double)path->first_frame + late_frames) / spectrum->rate_hz);
    }
    if (!in_detail)
        return json_pack("{so}", "power", wfx_document_floats(power, POINTS));
    return json_pack("{so so so so so}",                          //
                     "power", wfx_document_floats(power, POINTS), //
                     "least", wfx_document_floats(least, POINTS), //
                     "most", wfx_document_floats(most, POINTS),   //
                     "delay", wfx_document_floats(delay, POINTS), //
                     "impulse", wfx_curves_describe_impulse(path));
}
