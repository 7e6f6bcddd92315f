#include "effects/delay/heads.h"

#include <warpfx/counts.h>

/* In frames per frame. The first bends the pitch by up to five semitones. The second, at which a
 * head leaves or reaches a whole frame, bends it by three cents. */
#define MAX_SPEED 0.25
#define SETTLING_SPEED 0x1p-9

static void move_head(wfx_delay_heads *self, double frames)
{
    const wfx_delay *design = self->design;
    wfx_delay_head *head = &self->current;
    head->frames = fmin(fmax(frames, 0), design->longest_frames);
    wfx_interpolator_design(&head->output, head->frames + design->latency_frames, 0);
    if (design->latency_frames == 0 && head->output.newest > 0)
        head->feedback = head->output;
    else
        wfx_interpolator_design(&head->feedback, fmax(head->frames, 1), 1);
}

void wfx_delay_heads_init(wfx_delay_heads *self, const wfx_delay *design)
{
    *self = (wfx_delay_heads){.design = design};
    wfx_delay_heads_glide(self, design->frames, 0);
}

void wfx_delay_heads_glide(wfx_delay_heads *self, double time_frames, uint32_t frames)
{
    wfx_ramp_aim(&self->time, fmin(time_frames, self->design->longest_frames), frames);
    if (frames == 0) {
        move_head(self, wfx_delay_at_rest(self->time.end, self->design->rate_hz));
        self->fade = (wfx_ramp){0};
    }
}

/* A new cross-fade waits for the last, so there are never more than two heads. */
uint32_t wfx_delay_heads_place(wfx_delay_heads *self)
{
    const uint32_t rate_hz = self->design->rate_hz, fade_frames = rate_hz * WFX_GLIDE_MS / 1000;
    const uint32_t moving_frames = self->time.frames_left;
    const double speed = moving_frames ? self->time.step : 0;
    const bool fast = fabs(speed) > MAX_SPEED, slow = moving_frames && !fast;
    const double goal = slow
                            ? wfx_ramp_at(&self->time, 0)
                            : wfx_delay_at_rest(wfx_ramp_at(&self->time, fade_frames - 1), rate_hz);
    const double carried = self->current.frames + (slow ? speed : 0), gap = goal - carried;
    const bool near = !fast && fabs(gap) <= 1;

    if (!near && gap != 0 && !self->fade.frames_left) {
        self->old = self->current;
        move_head(self, goal);
        self->fade = (wfx_ramp){.end = 1};
        wfx_ramp_aim(&self->fade, 0, fade_frames);
    } else if (near && (slow || gap != 0)) {
        move_head(self,
                  fabs(gap) <= SETTLING_SPEED ? goal : carried + copysign(SETTLING_SPEED, gap));
        return 1;
    }
    if (slow || (fast && !self->fade.frames_left))
        return 1;
    return (uint32_t)wfx_min(moving_frames ? moving_frames : UINT32_MAX,
                             self->fade.frames_left ? self->fade.frames_left : UINT32_MAX);
}
