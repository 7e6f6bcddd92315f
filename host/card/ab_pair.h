/* Runs the two sides of a live A/B on one input, matches their loudness, and cross-fades between
 * them. A is side 0, and B is side 1. [main-thread, unless it says otherwise] */
#ifndef WFX_CARD_AB_PAIR_H
#define WFX_CARD_AB_PAIR_H

#include "host/card/setlist.h"

typedef struct wfx_ab_pair wfx_ab_pair;

typedef struct wfx_ab_options {
    wfx_setlist *a; /* both are borrowed */
    wfx_processor *b;
    uint32_t rate_hz, fade_frames;
    bool sync;     /* as the processors' option */
    bool is_added; /* A is playing already, so B fades in */
} wfx_ab_options;

/* A is heard first. Release it with wfx_ab_pair_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_CONTENT if the sides cannot be compared live, WFX_ERR_MEMORY. */
wfx_status wfx_ab_pair_create(const wfx_ab_options *options, wfx_ab_pair **out, wfx_error *err);

/* Side B, as a setlist of one entry. [any thread] */
wfx_setlist *wfx_ab_pair_b(const wfx_ab_pair *pair);

/* As wfx_processor_process_bus(). [audio-thread] */
void wfx_ab_pair_process(wfx_ab_pair *pair, wfx_bus in, wfx_bus out, uint32_t frames);

/* Measures the sound since the last call. wfx_ab_pair_hear() then applies the new gains. */
void wfx_ab_pair_measure(wfx_ab_pair *pair);

/* Fades to a side. If only one side is bypassed, it fades to that one instead. */
void wfx_ab_pair_hear(wfx_ab_pair *pair, size_t side);

/* The louder side is turned down, and the other has 0 dB. These two accept NULL. */
double wfx_ab_pair_gain_db(const wfx_ab_pair *pair, size_t side);
bool wfx_ab_pair_is_matched(const wfx_ab_pair *pair);

/* Fades back to A at its own level. The pair has left when that fade is over. */
void wfx_ab_pair_leave(wfx_ab_pair *pair);
bool wfx_ab_pair_is_leaving(const wfx_ab_pair *pair);
bool wfx_ab_pair_has_left(const wfx_ab_pair *pair);

/* Accepts NULL. [not while the audio thread uses it] */
void wfx_ab_pair_destroy(wfx_ab_pair *pair);

#endif
