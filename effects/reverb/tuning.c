#include "effects/reverb/tuning.h"

#include <math.h>

enum { DEPTH_RAMP = WFX_RAMP_OWN, EARLY_RAMP };

/* The loudness is estimated from this many lines, spread as the real ones are. */
enum { SAMPLED_LINES = 8 };

/* The most that the longest line's loss changes in a period. A gain and a shelf that fade in
 * opposite directions would overshoot in larger steps. */
static const double greatest_step_db = 3;

static wfx_absorption_range fit_range(const wfx_reverb *reverb, wfx_decay decay)
{
    return wfx_absorption_fit_range(decay, WFX_SHORTEST_LINE * reverb->size_frames,
                                    reverb->size_frames, reverb->rate_hz);
}

static double estimate_power(const wfx_reverb *reverb, const wfx_absorption_range *range)
{
    wfx_absorption lines[SAMPLED_LINES];
    for (size_t i = 0; i < SAMPLED_LINES; i++) {
        const double length = pow(WFX_SHORTEST_LINE, ((double)i + 0.5) / SAMPLED_LINES);
        lines[i] = wfx_absorption_within(range, wfx_line_place(length));
    }
    return wfx_absorption_loop_power(lines, SAMPLED_LINES, reverb->rate_hz);
}

/* Below the key's range the level falls linearly to 0, so that a glide can reach `off`. */
static double early_level(double db)
{
    const double fraction = (db - WFX_EARLY_OFF_DB) / (WFX_EARLY_LEAST_DB - WFX_EARLY_OFF_DB);
    return pow(10, fmax(db, WFX_EARLY_LEAST_DB) / 20) * fmin(fraction, 1);
}

static void follow_levels(wfx_network_tuning *tuning)
{
    const double *numbers = tuning->glides.numbers;
    const double early = early_level(numbers[EARLY_RAMP]), both = hypot(1, early);
    const wfx_width width = wfx_width_of(numbers[WFX_REVERB_WIDTH]);
    wfx_fade_to(&tuning->depth, numbers[DEPTH_RAMP]);
    wfx_fade_to(&tuning->early_gain, early / both);
    wfx_fade_to(&tuning->late_gain, 1 / both);
    wfx_fade_to(&tuning->own_gain, width.own);
    wfx_fade_to(&tuning->other_gain, width.other);
}

void wfx_network_tuning_start(wfx_network_tuning *tuning, const wfx_reverb *reverb)
{
    *tuning = (wfx_network_tuning){
        .input_gain = {.end = 1}, .reverb = reverb, .decay = reverb->keys.decay};
    wfx_glides_start(&tuning->glides, &reverb->keys, reverb->rate_hz,
                     (double[]){reverb->depth, reverb->early_db}, 2);
    follow_levels(tuning);
    if (reverb->keys.may_glide) {
        tuning->range = fit_range(reverb, tuning->decay);
        tuning->opened_power = estimate_power(reverb, &tuning->range);
    }
}

void wfx_network_glide(void *tuning, size_t param, const wfx_value *value, uint32_t frames)
{
    wfx_glides *glides = &((wfx_network_tuning *)tuning)->glides;
    if (param == WFX_REVERB_MODULATION)
        wfx_glides_aim(glides, DEPTH_RAMP, value->number, frames);
    else if (param == WFX_REVERB_EARLY)
        wfx_glides_aim(glides, EARLY_RAMP, wfx_early_db(value), frames);
    else
        wfx_glides_aim_key(glides, param, value, frames);
}

static double between(double from_seconds, double to_seconds, double fraction)
{
    return 1 / ((1 - fraction) / from_seconds + fraction / to_seconds);
}

static void step_decay(wfx_network_tuning *tuning, bool jumps)
{
    const wfx_reverb *reverb = tuning->reverb;
    const wfx_decay from = tuning->decay, to = wfx_network_decay(reverb, tuning->glides.decay);
    const double change = fmax(fabs(1 / to.mid_seconds - 1 / from.mid_seconds),
                               fmax(fabs(1 / to.low_seconds - 1 / from.low_seconds),
                                    fabs(1 / to.high_seconds - 1 / from.high_seconds)));
    const double change_db = 60 * change * reverb->size_frames / reverb->rate_hz;
    tuning->decay_lags = !jumps && change_db > greatest_step_db;
    tuning->glides.is_pending |= tuning->decay_lags;

    const double fraction = tuning->decay_lags ? greatest_step_db / change_db : 1;
    tuning->decay = (wfx_decay){between(from.low_seconds, to.low_seconds, fraction),
                                between(from.mid_seconds, to.mid_seconds, fraction),
                                between(from.high_seconds, to.high_seconds, fraction)};
    tuning->range = fit_range(reverb, tuning->decay);
}

void wfx_network_tuning_next(wfx_network_tuning *tuning, uint32_t frames)
{
    const wfx_decay asked = tuning->glides.decay;
    const wfx_span span = tuning->span = wfx_glides_next(&tuning->glides, frames);
    tuning->absorption_changes =
        span.reads_keys && (tuning->decay_lags || !wfx_decay_equals(asked, tuning->glides.decay));
    if (span.reads_keys) {
        double gain = tuning->input_gain.end;
        if (tuning->absorption_changes) {
            step_decay(tuning, span.frames == 0);
            gain = sqrt(tuning->opened_power / estimate_power(tuning->reverb, &tuning->range));
        }
        wfx_fade_to(&tuning->input_gain, gain);
        follow_levels(tuning);
        tuning->absorption_fades = tuning->absorption_changes;
    }
    tuning->absorption_share = tuning->absorption_fades ? span.share : (fade_share){0};
}
