/* How the keys of reverb and plate move, the same on every path.
 *
 * The keys are read once in each control period of about 5 ms, for the value that they will have at
 * its end, and the sound fades to that through the period. Periods count from the start or the last
 * reset. The pre-delay cross-fades between two whole delays, over four periods. [audio-thread] */
#ifndef WFX_EFFECTS_GLIDES_H
#define WFX_EFFECTS_GLIDES_H

#include "effects/common/reverberation.h"
#include "kernels/fade_layout.h"

/* Ramps are numbered as the common parameters are, and then come these. */
enum {
    /* An outer band's time is its own ramp plus this ramp times the decay. That lets a key glide to
     * and from `auto`. */
    WFX_RAMP_LOW_RATIO = WFX_REVERB_WIDTH + 1,
    WFX_RAMP_HIGH_RATIO,
    WFX_RAMP_OWN, /* the first of the effect's own */
    WFX_RAMP_COUNT = WFX_RAMP_OWN + 8,
};

typedef struct wfx_predelay {
    uint32_t frames, old_frames;
    fade_share share;
} wfx_predelay;

typedef struct wfx_glides {
    /* What the keys are at the end of this period. */
    wfx_decay decay;
    double numbers[WFX_RAMP_COUNT];
    bool is_pending; /* the next period reads the keys; an effect that lags behind them sets it */

    const wfx_reverb_keys *opened;
    wfx_ramp ramps[WFX_RAMP_COUNT];
    uint32_t rate_hz, period_frames, phase;
    uint32_t predelay_frames, old_predelay_frames, predelay_frames_left;
    bool has_played, must_jump, is_fading;
} wfx_glides;

/* Frames that a path can play in one go. */
typedef struct wfx_span {
    uint32_t frames;       /* 0 for a jump to the keys' values, before the first frame */
    bool reads_keys;       /* so they may have changed */
    fade_share share;      /* of what they were before */
    wfx_predelay predelay; /* it fades only in spans whose `share` does */
} wfx_span;

/* `own` has the numbers of the effect's own ramps. `opened` outlives the glides. */
void wfx_glides_start(wfx_glides *glides, const wfx_reverb_keys *opened, uint32_t rate_hz,
                      const double *own, size_t own_count);

/* A path's glide(), for one of the common parameters. */
void wfx_glides_aim_key(wfx_glides *glides, size_t param, const wfx_value *value, uint32_t frames);

void wfx_glides_aim(wfx_glides *glides, size_t ramp, double number, uint32_t frames);

/* Takes the next span, of at most `frames`. */
wfx_span wfx_glides_next(wfx_glides *glides, uint32_t frames);

void wfx_glides_reset(wfx_glides *glides);

/* A number that follows the keys: end + gap * the span's share. It starts with no gap. */
typedef struct wfx_fade {
    double end, gap;
} wfx_fade;

/* Call it for every span that reads the keys. */
static inline void wfx_fade_to(wfx_fade *fade, double value)
{
    *fade = (wfx_fade){value, fade->end - value};
}

static inline float wfx_share_at(fade_share share, size_t frame)
{
    return share.first - (float)frame * share.step;
}

static inline double wfx_fade_at(wfx_fade fade, fade_share share, size_t frame)
{
    return fade.end + fade.gap * wfx_share_at(share, frame);
}

/* These as the GPU kernels take them. */
#define WFX_SHARE_ARGS(share) wfx_arg_f32((share).first), wfx_arg_f32((share).step)
#define WFX_FADE_ARGS(fade) wfx_arg_f32((float)(fade).end), wfx_arg_f32((float)(fade).gap)
#define WFX_PREDELAY_ARGS(predelay)                                     \
    wfx_arg_u32((predelay).frames), wfx_arg_u32((predelay).old_frames), \
        WFX_SHARE_ARGS((predelay).share)

#endif
