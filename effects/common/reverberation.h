/* What the three reverbs have in common: their first parameters, the decay time at each frequency,
 * and their loudness. pairing.h shares out their channels.
 *
 * Loudness: whatever the decay, size, width and rate, each output of the wet sound has about the
 * power of a mono input (or of the same sound on both inputs) of pink noise. */
#ifndef WFX_EFFECTS_REVERBERATION_H
#define WFX_EFFECTS_REVERBERATION_H

#include <warpfx/plugin.h>

#include "effects/common/pairing.h"

/* A reverb's own parameters follow these. */
enum {
    WFX_REVERB_DECAY,
    WFX_REVERB_LOW_DECAY,
    WFX_REVERB_HIGH_DECAY,
    WFX_REVERB_PREDELAY,
    WFX_REVERB_WIDTH,
    WFX_REVERB_SEED,
    WFX_REVERB_PARAM_COUNT,
};

extern const char *const wfx_auto_words[];

/* clang-format off */
#define WFX_DECAY_PARAM(key, text, own_words, own_fallback, gliding)                         \
    {.name = (key), .help = (text), .type = WFX_PARAM_NUMBER, .unit = WFX_UNIT_SECONDS,      \
     .glides = (gliding), .min = 0.1, .max = 60, .words = (own_words),                       \
     .fallback = (own_fallback)}

/* The first entries of a reverb's table. */
#define WFX_REVERB_PARAMS(decay_words, decay_fallback, gliding)                              \
    WFX_DECAY_PARAM("decay", "the time to fall by 60 dB at 1 kHz", decay_words,              \
                    decay_fallback, gliding),                                                \
    WFX_DECAY_PARAM("low_decay", "the same at 125 Hz and below", wfx_auto_words, "auto",     \
                    gliding),                                                                \
    WFX_DECAY_PARAM("high_decay", "the same at 8 kHz", wfx_auto_words, "auto", gliding),     \
    {.name = "predelay", .help = "silence before the reverb", .type = WFX_PARAM_NUMBER,      \
     .unit = WFX_UNIT_MS, .glides = (gliding), .max = 1000, .fallback = "0ms"},              \
    {.name = "width", .help = "from 0, which is mono, to 1", .type = WFX_PARAM_NUMBER,       \
     .glides = (gliding), .max = 1, .fallback = "1"},                                        \
    {.name = "seed", .help = "another number gives another reverb of the same character",    \
     .type = WFX_PARAM_INTEGER, .max = 1000000, .fallback = "0"}
/* clang-format on */

#define WFX_SOUND_METRES_PER_SECOND 343.0

/* Times to fall by 60 dB. */
typedef struct wfx_decay {
    double low_seconds, mid_seconds, high_seconds;
} wfx_decay;

#define WFX_AUTO_LOW_RATIO 1.2
#define WFX_AUTO_HIGH_RATIO 0.5

/* Reads the first three values. `decay` must be a number, and `auto` in an outer band is the ratio
 * above times that. */
wfx_decay wfx_decay_of(const wfx_value *values);

static inline bool wfx_decay_equals(wfx_decay a, wfx_decay b)
{
    return a.low_seconds == b.low_seconds && a.mid_seconds == b.mid_seconds &&
           a.high_seconds == b.high_seconds;
}

/* -1 in the low band, 0 in the middle one and 1 in the high one: level across the octaves of
 * 125 Hz, 1 kHz and 8 kHz, and smooth between them. */
double wfx_decay_band_at(double hz);

double wfx_decay_seconds_in(wfx_decay decay, double band);

static inline double wfx_decay_seconds_at(wfx_decay decay, double hz)
{
    return wfx_decay_seconds_in(decay, wfx_decay_band_at(hz));
}

/* Refuses a given low_decay or high_decay that is over `shorter` times shorter than the middle
 * band's time, or over `longer` times longer, unless one of the two bands is above half the rate.
 * Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_decay_check(const wfx_opening *opening, double mid_seconds, double shorter,
                           double longer, wfx_error *err);

/* The time for the slowest band to fall by 96 dB. */
uint64_t wfx_decay_tail_frames(wfx_decay decay, uint32_t rate_hz);

/* An output is `own` times its side plus `other` times the other side. The power of two unrelated
 * sides does not change with the width. */
typedef struct wfx_width {
    double own, other;
} wfx_width;

wfx_width wfx_width_of(double width);

uint32_t wfx_predelay_frames(const wfx_value *predelay, uint32_t rate_hz);

/* The common keys that glide, as reverb or plate was opened with them. */
typedef struct wfx_reverb_keys {
    wfx_decay decay;
    bool low_is_auto, high_is_auto;
    double width;
    uint32_t predelay_frames;
    bool may_glide;
    uint32_t spare_frames; /* the pre-delay can glide to this many more */
    uint32_t slack_frames; /* of the pre-delay, which the host supplies */
} wfx_reverb_keys;

wfx_reverb_keys wfx_reverb_keys_of(const wfx_opening *opening, uint32_t pairs);

/* The longest delay that a path itself has to make. */
static inline uint32_t wfx_predelay_capacity(const wfx_reverb_keys *keys)
{
    return keys->predelay_frames + keys->spare_frames - keys->slack_frames;
}

/* Fills in a check for the opening's pre-delay. After that, the sound takes onset_frames to come
 * out, and then dies away by `decay`. */
void wfx_reverb_check_glide(const wfx_reverb_keys *opened, const wfx_opening *opening,
                            uint32_t onset_frames, wfx_decay decay, wfx_glide_check *check);

/* A split() that gives a GPU its slack out of the pre-delay, so that it adds no latency. The
 * effect begins with its wfx_reverb_keys, and the part is a shallow copy of it. */
wfx_status wfx_reverb_split(const wfx_descriptor *descriptor, const void *effect,
                            size_t effect_bytes, uint32_t inputs, const wfx_split_request *request,
                            wfx_part **parts, size_t *count, wfx_error *err);

/* A bus as the reverbs' GPU kernels take it. */
#define WFX_REVERB_BUS_ARGS(bus) \
    wfx_arg_buffer((bus).gpu), wfx_arg_u32((bus).offset), wfx_arg_u32((bus).stride)

/* Seeded numbers, uniform in [0, 1), the same on every machine. Start `state` at any seed. */
double wfx_random_next(uint64_t *state);

#endif
