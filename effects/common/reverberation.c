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

wfx_status wfx_decay_check(const wfx_opening *opening, double mid_seconds, double shorter,
                           double longer, wfx_error *err)
{
    const double least = mid_seconds / shorter, most = mid_seconds * longer, rounding = 1.001;
    for (size_t key = WFX_REVERB_LOW_DECAY; key <= WFX_REVERB_HIGH_DECAY; key++) {
        const wfx_value *given = &opening->values[key];
        const uint32_t upper_hz = key == WFX_REVERB_LOW_DECAY ? 1000 : 8000;
        if (given->word != WFX_NO_WORD || 2 * upper_hz >= opening->input.rate_hz)
            continue;
        const bool too_short = given->number * rounding < least;
        if (too_short || given->number > most * rounding)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s=%gs is too far from the decay of %.4g s for its filters to keep "
                            "them apart; make it at %s %.4gs, or use plate, which takes any times",
                            opening->effect->params[key].name, given->number, mid_seconds,
                            too_short ? "least" : "most", too_short ? least : most);
    }
    return WFX_OK;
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
