/* A wfx_live, as its two halves share it: the callback (live_audio.c) and the rest (live.c). */
#ifndef WFX_ENGINE_PERFORMANCE_H
#define WFX_ENGINE_PERFORMANCE_H

#include "host/engine/live.h"
#include "host/engine/nodes/node.h"
#include "host/engine/services.h"
#include "host/engine/voice.h"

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

struct wfx_live {
    /* Fixed. */
    uint32_t outputs;
    float ceiling;
    uint32_t piece_frames; /* the most that the buses here hold */

    wfx_seat seats[WFX_SEATS];
    _Atomic(wfx_seat *)
        cued; /* the voice to change to next, until one thread or the other takes it */
    wfx_ramp bypass, master;

    /* Written by the audio thread; the main thread adds what plugins made to not_finite. */
    _Atomic uint64_t frames, late_blocks, misses, not_finite, clipped;
    _Atomic uint32_t longest_callback;
    atomic_bool uneven; /* a callback has left the grid of the first timing */
    atomic_bool silent;

    /* The audio thread's own. */
    wfx_seat *lead; /* the one that is fed */
    bool was_late;
    wfx_bus clean, dry;
    wfx_node *dry_delay;

    /* The main thread's own. */
    wfx_live_options options;
    wfx_services services;
    wfx_runtime runtime; /* of dry_delay */
    wfx_recipe *recipe;  /* with every edit so far */
    wfx_voice *newest;
    uint64_t voices_made;
    bool editing;
};

#endif
