#include "effects/common/glides.h"

#include <math.h>

#include <warpfx/counts.h>

enum { LEAST_PERIOD_FRAMES = 64, MOST_PERIODS_PER_SECOND = 200 };

/* The pre-delay cross-fades for as long as a live edit glides, so one edit is one cross-fade. */
enum { PREDELAY_PERIODS = MOST_PERIODS_PER_SECOND * WFX_GLIDE_MS / 1000 };

static double ramp_after(const wfx_ramp *ramp, uint32_t frames)
{
    return ramp->end -
           ramp->step * (ramp->frames_left - (double)wfx_min(frames, ramp->frames_left));
}

static uint32_t predelay_after(const wfx_glides *glides, uint32_t frames)
{
    const double asked = round(ramp_after(&glides->ramps[WFX_REVERB_PREDELAY], frames));
    return (uint32_t)fmin(fmax(asked - glides->opened->slack_frames, 0),
                          wfx_predelay_capacity(glides->opened));
}

static void read_keys(wfx_glides *glides, uint32_t frames_ahead)
{
    double *numbers = glides->numbers;
    for (size_t i = 0; i < WFX_RAMP_COUNT; i++)
        numbers[i] = ramp_after(&glides->ramps[i], frames_ahead);
    const double mid = numbers[WFX_REVERB_DECAY];
    glides->decay =
        (wfx_decay){numbers[WFX_REVERB_LOW_DECAY] + numbers[WFX_RAMP_LOW_RATIO] * mid, mid,
                    numbers[WFX_REVERB_HIGH_DECAY] + numbers[WFX_RAMP_HIGH_RATIO] * mid};
}

static void jump(wfx_glides *glides)
{
    read_keys(glides, 0);
    glides->predelay_frames = glides->old_predelay_frames = predelay_after(glides, 0);
    glides->predelay_frames_left = 0;
    glides->must_jump = false;
}

static void aim_band(wfx_glides *glides, size_t param, bool is_auto, double seconds,
                     uint32_t frames)
{
    const bool is_low = param == WFX_REVERB_LOW_DECAY;
    const double ratio = is_low ? WFX_AUTO_LOW_RATIO : WFX_AUTO_HIGH_RATIO;
    wfx_glides_aim(glides, param, is_auto ? 0 : seconds, frames);
    wfx_glides_aim(glides, is_low ? WFX_RAMP_LOW_RATIO : WFX_RAMP_HIGH_RATIO, is_auto ? ratio : 0,
                   frames);
}

void wfx_glides_start(wfx_glides *glides, const wfx_reverb_keys *opened, uint32_t rate_hz,
                      const double *own, size_t own_count)
{
    *glides = (wfx_glides){.opened = opened, .rate_hz = rate_hz};
    glides->period_frames = LEAST_PERIOD_FRAMES;
    while (glides->period_frames * MOST_PERIODS_PER_SECOND < rate_hz)
        glides->period_frames *= 2;

    glides->ramps[WFX_REVERB_DECAY].end = opened->decay.mid_seconds;
    aim_band(glides, WFX_REVERB_LOW_DECAY, opened->low_is_auto, opened->decay.low_seconds, 0);
    aim_band(glides, WFX_REVERB_HIGH_DECAY, opened->high_is_auto, opened->decay.high_seconds, 0);
    glides->ramps[WFX_REVERB_PREDELAY].end = opened->predelay_frames;
    glides->ramps[WFX_REVERB_WIDTH].end = opened->width;
    for (size_t i = 0; i < own_count; i++)
        glides->ramps[WFX_RAMP_OWN + i].end = own[i];
    jump(glides);
    glides->is_pending = false;
}

void wfx_glides_aim(wfx_glides *glides, size_t ramp, double number, uint32_t frames)
{
    wfx_ramp_aim(&glides->ramps[ramp], number, frames);
    glides->is_pending = true;
    glides->must_jump |= frames == 0 && !glides->has_played;
}

void wfx_glides_aim_key(wfx_glides *glides, size_t param, const wfx_value *value, uint32_t frames)
{
    if (param == WFX_REVERB_LOW_DECAY || param == WFX_REVERB_HIGH_DECAY)
        aim_band(glides, param, value->word != WFX_NO_WORD, value->number, frames);
    else if (param == WFX_REVERB_PREDELAY)
        wfx_glides_aim(glides, param, wfx_predelay_frames(value, glides->rate_hz), frames);
    else if (param <= WFX_REVERB_WIDTH)
        wfx_glides_aim(glides, param, value->number, frames);
}

static void begin_period(wfx_glides *glides)
{
    read_keys(glides, glides->period_frames);
    if (glides->predelay_frames_left == 0) {
        const uint32_t fade_frames = PREDELAY_PERIODS * glides->period_frames;
        glides->old_predelay_frames = glides->predelay_frames;
        glides->predelay_frames = predelay_after(glides, fade_frames);
        if (glides->predelay_frames != glides->old_predelay_frames)
            glides->predelay_frames_left = fade_frames;
    }
    glides->is_pending = glides->predelay_frames_left > 0;
    for (size_t i = 0; i < WFX_RAMP_COUNT; i++)
        glides->is_pending |= glides->ramps[i].frames_left > glides->period_frames;
}

static fade_share share_of(uint32_t frames_left, uint32_t fade_frames)
{
    const float step = 1 / (float)fade_frames;
    return frames_left ? (fade_share){(float)(frames_left - 1) * step, step} : (fade_share){0};
}

wfx_span wfx_glides_next(wfx_glides *glides, uint32_t frames)
{
    if (glides->must_jump) {
        jump(glides);
        glides->is_pending = true;
        return (wfx_span){.reads_keys = true};
    }
    const uint32_t period = glides->period_frames, frames_left = period - glides->phase;
    const bool reads_keys = glides->phase == 0 && glides->is_pending;
    if (glides->phase == 0)
        glides->is_fading = reads_keys;
    if (reads_keys)
        begin_period(glides);
    if (glides->is_fading || glides->is_pending)
        frames = (uint32_t)wfx_min(frames, frames_left);

    const wfx_span span = {frames,
                           reads_keys,
                           share_of(glides->is_fading ? frames_left : 0, period),
                           {glides->predelay_frames, glides->old_predelay_frames,
                            share_of(glides->predelay_frames_left, PREDELAY_PERIODS * period)}};
    for (size_t i = 0; i < WFX_RAMP_COUNT && (glides->is_fading || glides->is_pending); i++)
        wfx_ramp_advance(&glides->ramps[i], frames);
    glides->predelay_frames_left -= (uint32_t)wfx_min(frames, glides->predelay_frames_left);
    glides->phase = (glides->phase + frames) % period;
    glides->has_played = true;
    return span;
}

void wfx_glides_reset(wfx_glides *glides)
{
    glides->must_jump = glides->is_pending || glides->is_fading;
    glides->has_played = false;
    glides->phase = 0;
}
