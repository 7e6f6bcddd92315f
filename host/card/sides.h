/* All the chains that a sound card plays, kept at one latency, tempo and bypass state. Side A (0)
 * is one real-time processor or a setlist of them. Side B (1) exists only in an A/B; see ab_pair.h.
 * [main-thread, unless it says otherwise] */
#ifndef WFX_CARD_SIDES_H
#define WFX_CARD_SIDES_H

#include <warpfx/plugin.h>

#include "host/card/setlist.h"

typedef struct wfx_sides wfx_sides;

typedef struct wfx_sides_options {
    wfx_processor *processors[2]; /* borrowed; the second is NULL for one side */
    uint32_t rate_hz;
    uint32_t fade_frames; /* at least 1 */
    bool sync;            /* as the processors' option */

    /* A setlist, in place of the first of `processors`; each is borrowed. */
    wfx_processor *const *entries;
    size_t entry_count, first_entry;
} wfx_sides_options;

typedef struct wfx_sides_status {
    uint64_t late_blocks; /* callbacks that a stage was late for */
    uint64_t not_finite;  /* samples that were replaced by 0 */
    bool bypassed;

    /* Of two sides. */
    size_t heard;
    bool matched;       /* the gains were measured since the last change */
    double gains_db[2]; /* 0 for the quieter side */
    uint64_t late_blocks_of[2];
} wfx_sides_status;

/* The output count that two sides can share. A mono side feeds all outputs, by its option
 * `outputs`. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_sides_outputs(uint32_t of_a, uint32_t of_b, uint32_t *out, wfx_error *err);

/* A is heard first. Release them with wfx_sides_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_CONTENT if the sides do not go together; those of wfx_processor_set_option(). */
wfx_status wfx_sides_create(const wfx_sides_options *options, wfx_sides **out, wfx_error *err);

/* Adds side B while playing, if the options had only one side. It owns the processor from now on,
 * even after a failure. A is still heard, but with B's latency if that is more. Errors: as
 * wfx_sides_create(). */
wfx_status wfx_sides_add(wfx_sides *sides, wfx_processor *b, wfx_error *err);

/* Fades back to A at its own level, if B was added. A later poll frees B. */
void wfx_sides_remove(wfx_sides *sides);

/* For side A, the selected entry. NULL for side B if there is none. */
wfx_processor *wfx_sides_processor(const wfx_sides *sides, size_t side);

/* All the processors by number: A's entries, and then B. NULL past the last. */
wfx_processor *wfx_sides_chain(const wfx_sides *sides, size_t index);

/* Side A. A single chain is a setlist of one. [any thread] */
wfx_setlist *wfx_sides_setlist(const wfx_sides *sides);

/* B while it plays, or NULL. It is not freed until it is released. [audio-thread] */
wfx_processor *wfx_sides_hold_b(wfx_sides *sides);
void wfx_sides_release_b(wfx_sides *sides);

/* As wfx_processor_process_bus(). [audio-thread] */
void wfx_sides_process(wfx_sides *sides, wfx_bus in, wfx_bus out, uint32_t frames);

/* Fades over to one of two sides. */
void wfx_sides_select(wfx_sides *sides, size_t side);

/* Fades between the chain and the dry sound. Errors: WFX_ERR_CONTENT for a crossover. */
wfx_status wfx_sides_bypass(wfx_sides *sides, bool bypass, wfx_error *err);

/* For every chain. A failure changes nothing. Errors: those of wfx_processor_set_option(). */
wfx_status wfx_sides_set_tempo(wfx_sides *sides, double bpm, double old_bpm, wfx_error *err);

/* Polls the processors, aligns their latencies, and updates the level match. */
void wfx_sides_poll(wfx_sides *sides);

wfx_sides_status wfx_sides_status_of(const wfx_sides *sides);

/* Accepts NULL. [processing stopped] */
void wfx_sides_destroy(wfx_sides *sides);

#endif
