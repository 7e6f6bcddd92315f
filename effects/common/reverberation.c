#include "effects/common/reverberation.h"

#include <math.h>

const char *const wfx_auto_words[] = {"auto", NULL};

static double given_or(const wfx_value *value, double fallback)
{
    return value->word == WFX_NO_WORD ? value->number : fallback;
}

wfx_decay wfx_decay_of(const wfx_value *values)
{
    const double mid = values[WFX_REVERB_DECAY].number;
    return (wfx_decay){given_or(&values[WFX_REVERB_LOW_DECAY], 1.2 * mid), mid,
                       given_or(&values[WFX_REVERB_HIGH_DECAY], 0.5 * mid)};
}

double wfx_decay_seconds_at(wfx_decay decay, double hz)
{
    /* The bands' centres are three octaves apart, which leaves two to get from one to the next. */
    const double octaves = log2(fmax(hz, 1) / 1000);
    const double x = fmin(fmax((fabs(octaves) - 0.5) / 2, 0), 1);
    const double outer = octaves < 0 ? decay.low_seconds : decay.high_seconds;
    return decay.mid_seconds * pow(outer / decay.mid_seconds, x * x * (3 - 2 * x));
}

uint64_t wfx_decay_tail_frames(wfx_decay decay, uint32_t rate_hz)
{
    const double slowest = fmax(decay.mid_seconds, fmax(decay.low_seconds, decay.high_seconds));
    return (uint64_t)ceil(96.0 / 60 * slowest * rate_hz);
}

wfx_width wfx_width_of(const wfx_value *values)
{
    const double angle = M_PI_4 * (1 - values[WFX_REVERB_WIDTH].number);
    return (wfx_width){cos(angle), sin(angle)};
}

uint32_t wfx_predelay_frames(const wfx_value *values, uint32_t rate_hz)
{
    return (uint32_t)lround(values[WFX_REVERB_PREDELAY].number * rate_hz / 1000);
}

/* The SplitMix64 generator, whose neighbouring seeds give unrelated numbers. */
double wfx_random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}
