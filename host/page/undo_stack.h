/* The steps to undo and to redo in one chain. */
#ifndef WFX_PAGE_UNDO_STACK_H
#define WFX_PAGE_UNDO_STACK_H

#include <stdbool.h>

#include <warpfx/warpfx.h>

enum { WFX_MOST_UNDOS = 100 };

/* A chain as it once was. It owns all that it points to. */
typedef struct wfx_snapshot {
    wfx_graph_spec *spec;
    char *key; /* ID.KEY, if the step set one; or NULL */

    /* Only across a load, where the preset goes back too. The texts may be NULL even then. */
    wfx_graph_spec *loaded;
    char *preset, *preset_path;
} wfx_snapshot;

/* Start it zeroed. */
typedef struct wfx_undo_stack {
    wfx_snapshot steps[WFX_MOST_UNDOS]; /* those to undo, oldest first, and then those to redo */
    size_t undos, count;
    uint64_t loads; /* of presets into the chain, by the latest step */
} wfx_undo_stack;

void wfx_snapshot_release(wfx_snapshot *snapshot);

/* Takes over the chain as it was before a change. There is then nothing to redo. */
void wfx_undo_stack_push(wfx_undo_stack *stack, wfx_snapshot before);

/* The step to go back or forward to, or NULL. */
wfx_snapshot *wfx_undo_stack_next(wfx_undo_stack *stack, bool back);

/* Records that the step was made. It takes over the chain as it was before, so that the step can be
 * reversed. */
void wfx_undo_stack_step(wfx_undo_stack *stack, bool back, wfx_snapshot before);

/* Leaves it ready to be used again. */
void wfx_undo_stack_clear(wfx_undo_stack *stack);

#endif
