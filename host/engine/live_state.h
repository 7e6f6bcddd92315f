/* A wfx_live, as its two halves share it: the callback (live_audio.c) and the rest (live.c,
 * live_change.c, and live_pair.c for an A/B). */
#ifndef WFX_ENGINE_LIVE_STATE_H
#define WFX_ENGINE_LIVE_STATE_H

#include "host/base/audio_ring.h"
#include "host/engine/live.h"
#include "host/engine/live_match.h"
#include "host/engine/nodes/node.h"
#include "host/engine/services.h"
#include "host/engine/voice.h"
#include "kernels/cpu/mix.h"

enum { WFX_SEATS = 8 };

/* A seat goes round these, and each thread makes only its own moves. */
typedef enum wfx_seat_state {
    WFX_SEAT_FREE,
    WFX_SEAT_TAKEN, /* by the main thread, for a voice that waits for its cue or sounds */
    WFX_SEAT_ENDED, /* by the audio thread, which has let go of the voice */
} wfx_seat_state;

typedef struct wfx_seat {
    _Atomic wfx_seat_state state;
    wfx_voice *voice;
    uint64_t number; /* of voices before this one */
    bool sounding;   /* the audio thread's own */
} wfx_seat;

/* What side A of an A/B has besides. Its input, bypass, fades and counts serve both sides. */
typedef struct wfx_live_pair {
    wfx_live *sides[2];
    wfx_fader share_of_b, gains[2];

    /* Written by the audio thread. */
    wfx_bus both;       /* A's outputs and then B's, before their gains */
    wfx_audio_ring tap; /* the same, on its way to the match */
    _Atomic uint64_t late_blocks[2];

    /* The main thread's own. */
    wfx_live_match *match;
    uint64_t seen_changes[2], seen_late_blocks[2];
} wfx_live_pair;

struct wfx_live {
    /* Fixed. */
    uint32_t outputs;
    float ceiling;
    const wfx_mix_kernels *mix;
    uint32_t piece_frames; /* the most that the buses here hold */
    wfx_live_pair *pair;   /* NULL unless this is side A */

    wfx_seat seats[WFX_SEATS];
    _Atomic(wfx_seat *) cued; /* the next to sound, until one thread or the other takes it */
    wfx_fader bypass, master;

    /* Written by the audio thread. */
    _Atomic uint64_t frames, late_blocks, misses, not_finite, clipped;
    _Atomic uint32_t longest_callback;
    atomic_bool uneven; /* a callback has left the grid of the first timing */
    atomic_bool silent;

    /* The audio thread's own. */
    wfx_seat *lead; /* the one that is fed */
    bool was_late;
    wfx_bus clean, dry;
    wfx_node *dry_delay;
    uint64_t dry_frames; /* fed to that since a bypass was asked for */

    /* The main thread's own. */
    wfx_live_options options;
    wfx_services services;
    wfx_runtime runtime;  /* of dry_delay */
    wfx_graph_spec *spec; /* with every edit so far */
    wfx_voice *newest;
    uint64_t voices_made;
    uint64_t screened; /* samples of plugins that were not finite */
    uint64_t changes;  /* of the spec */
    bool hides_notes;  /* while it builds a chain whose effects have said theirs before */
    bool is_side;      /* of an A/B, where effects may not name their own back end */
};

/* The two halves of wfx_live_create(), between which the first plan can be read. The latency is no
 * less than the plan's. */
wfx_status wfx_live_open(wfx_graph_spec *spec, const wfx_live_options *options, bool is_side,
                         wfx_live **out, wfx_error *err);
wfx_status wfx_live_fix(wfx_live *live, uint32_t outputs, uint64_t latency_frames, wfx_error *err);

/* wfx_live_load() for a spec that it only copies. Errors: the same. */
wfx_status wfx_live_change_to(wfx_live *live, const wfx_graph_spec *spec, wfx_error *err);

/* The first frees a seat's voice at once; the second, only if it has ended and no worker has it. */
void wfx_seat_free(wfx_seat *seat);
void wfx_seat_free_if_idle(wfx_seat *seat);

/* Measures what the sides have played since the last call, and aims their gains. */
void wfx_live_pair_match(wfx_live_pair *pair);

/* Destroys side B too. Accepts NULL. */
void wfx_live_pair_destroy(wfx_live_pair *pair);

#endif
