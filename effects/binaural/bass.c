#include "effects/binaural/bass.h"

#include "effects/binaural/speakers.h"

enum { POINTS = 16, STEPS_PER_CYCLE = 1000 };

/* How far the front speakers' bass may be from their onset, and any other's from theirs, in cycles
 * of the octave's lowest frequency. */
#define FRONT_REACH 1.0
#define OWN_REACH 0.2

/* A response at even steps across the octave, timed from its onset. */
typedef struct octave {
    double complex points[POINTS];
    double onset_seconds, power;
} octave;

/* As a multiple of the lowest. */
static double frequency_of(size_t point)
{
    return 1 + ((double)point + 0.5) / POINTS;
}

static octave measure(const wfx_clip *clip, size_t channel, const wfx_spectrum *filter,
                      double low_hz)
{
    const double *taps = wfx_bus_f64(clip->bus, channel);
    const double onset = (double)wfx_onset(taps, clip->frames);
    octave self = {.onset_seconds = onset / clip->rate_hz};
    for (size_t point = 0; point < POINTS; point++) {
        const double cycles = frequency_of(point) * low_hz / clip->rate_hz;
        self.points[point] = wfx_response_at(taps, clip->frames, cycles) *
                             filter->bins[lround(cycles * (double)filter->size)] *
                             wfx_phasor(cycles * onset);
        /* The lowest frequencies get the most weight, because they best predict the level below
         * them. */
        self.power += wfx_power(self.points[point]) / pow(frequency_of(point), 6);
    }
    return self;
}

/* The correlation with a pure delay of this many cycles. It is negative for an inverted one. */
static double correlate(const octave *self, double delay)
{
    const double complex step = wfx_phasor(delay / POINTS);
    double complex sum = 0;
    for (size_t point = POINTS; point-- > 0;)
        sum = sum * step + self->points[point];
    return creal(sum * wfx_phasor(delay * frequency_of(0)));
}

static double best_delay(const octave *self, double polarity, double around, double reach)
{
    double best = around, best_correlation = 0;
    const long steps = lround(reach * STEPS_PER_CYCLE);
    for (long step = -steps; step <= steps; step++) {
        const double delay = around + (double)step / STEPS_PER_CYCLE;
        const double correlation = polarity * correlate(self, delay);
        if (correlation > best_correlation) {
            best = delay;
            best_correlation = correlation;
        }
    }
    return best;
}

/* The front speakers decide the polarity and the cycle for all, so that noise cannot put one
 * response's bass out of phase with another's. */
void wfx_bass_fit(const wfx_clip *clip, const wfx_spectrum *filter, double low_hz, wfx_bass *out)
{
    const size_t count = clip->bus.channels;
    octave octaves[WFX_MAX_DIRECTIONS * WFX_EARS] = {0}, front = {0};
    for (size_t i = 0; i < count; i++)
        octaves[i] = measure(clip, i, filter, low_hz);
    for (size_t i = 0; i < WFX_FRONT_RESPONSES; i++)
        for (size_t point = 0; point < POINTS; point++)
            front.points[point] += octaves[i].points[point];
    const double in_phase = best_delay(&front, 1, 0, FRONT_REACH);
    const double inverted = best_delay(&front, -1, 0, FRONT_REACH);
    const double polarity = correlate(&front, in_phase) >= -correlate(&front, inverted) ? 1 : -1;

    /* In dB, a head's shadow grows about as the frequency does. */
    const double shadow = WFX_BASS_HZ / low_hz;
    double earliest = 0;
    for (size_t i = 0; i < count; i++) {
        const double own = pow(octaves[i].power, shadow), other = pow(octaves[i ^ 1].power, shadow);
        const double delay =
            best_delay(&octaves[i], polarity, polarity > 0 ? in_phase : inverted, OWN_REACH);
        out[i].gain = own > 0 ? polarity * sqrt(WFX_EARS * own / (own + other)) : 0;
        out[i].delay_seconds = octaves[i].onset_seconds + delay / low_hz;
        earliest = fmin(earliest, out[i].delay_seconds);
    }
    for (size_t i = 0; i < count; i++)
        out[i].delay_seconds -= earliest;
}
