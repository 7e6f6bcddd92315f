/* One chain of a live performance, from its first sound to the end of its tail. */
#ifndef WFX_ENGINE_VOICE_H
#define WFX_ENGINE_VOICE_H

#include <warpfx/fader.h>

#include "host/engine/crossover.h"
#include "host/engine/nodes/concealer.h"

typedef struct wfx_voice {
    wfx_graph_spec *spec;
    wfx_chain *chain;
    wfx_fader send;     /* into the chain; the audio thread aims it */
    wfx_fader level;    /* out of it; aimed at 0 to cut the tail short */
    wfx_loss told_loss; /* the main thread's own */

    /* The audio thread's own. */
    wfx_bus in, out;
    uint64_t unfed_frames;
    uint64_t quiet_frames, gap_frames; /* of an unknown tail: its silence so far, and enough */

    /* Only for a crossover that must be muted while a worker's part is missing. */
    wfx_recovery recovery;
    uint32_t short_miss_frames;
    wfx_concealer mute;
    wfx_bus unmuted;
    uint64_t late_frames, mute_frames; /* of the present miss so far, and still to be muted */
} wfx_voice;

/* A started chain with its send closed. It takes over the spec, even on failure, when *out is
 * NULL. Errors: those of wfx_chain_create() and wfx_chain_start(). [main-thread] */
wfx_status wfx_voice_create(wfx_graph_spec *spec, const wfx_chain_options *options,
                            uint32_t fade_frames, wfx_voice **out, wfx_error *err);

/* The `first` voice overwrites `out`. Any other adds its sound to `out`, a mono chain's to every
 * channel. Returns false if a stage was late. [audio-thread] */
bool wfx_voice_play(wfx_voice *voice, wfx_bus in, wfx_bus out, uint32_t frames, bool first);

/* Whether it has fallen silent since its send was closed. [audio-thread] */
bool wfx_voice_has_ended(const wfx_voice *voice);

/* Accepts NULL. [main-thread] */
void wfx_voice_destroy(wfx_voice *voice);

#endif
