/* The page's changes to a chain: each passes the access check, goes through the editor, and can be
 * undone. One that fails changes nothing, with the errors of the access check and the editor.
 * [main-thread] */
#ifndef WFX_PAGE_EDITING_H
#define WFX_PAGE_EDITING_H

#include "host/control/editor.h"
#include "host/page/access.h"
#include "host/page/structure.h"
#include "host/page/undo_stack.h"

/* A movement of one control on one page. Its changes are undone together. */
typedef struct wfx_gesture {
    uint64_t page; /* 0 for none */
    double number;
} wfx_gesture;

/* Set the first three members and zero the rest. Release it with wfx_editing_release(). */
typedef struct wfx_editing {
    wfx_editor *editor;
    wfx_access policy;
    uint32_t inputs;

    wfx_undo_stack histories[WFX_MAX_SETLIST]; /* by chain */
    wfx_gesture gesture;                       /* that made the latest step */
    const wfx_undo_stack *gesture_history;
} wfx_editing;

/* The declaration of ID.KEY. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_editing_find(const wfx_editing *editing, const char *key, const wfx_param **out,
                            wfx_error *err);

wfx_status wfx_editing_set(wfx_editing *editing, const char *key, const char *text,
                           wfx_gesture gesture, wfx_error *err);

wfx_status wfx_editing_add(wfx_editing *editing, const wfx_addition *addition, wfx_phrase *id,
                           wfx_error *err);
wfx_status wfx_editing_remove(wfx_editing *editing, const char *id, wfx_error *err);
wfx_status wfx_editing_move(wfx_editing *editing, const char *id, wfx_position to, wfx_error *err);

/* Takes a built-in preset's name, or a file. */
wfx_status wfx_editing_load(wfx_editing *editing, const char *preset, wfx_error *err);

/* Writes NAME.yaml in the library, whole or not at all. *exists says that it failed only since that
 * file is there, and may not be replaced. */
wfx_status wfx_editing_save(wfx_editing *editing, const char *name, bool may_replace, bool *exists,
                            wfx_error *err);

/* Undoes a step, or redoes one. */
bool wfx_editing_can_step(wfx_editing *editing, bool back);
wfx_status wfx_editing_step(wfx_editing *editing, bool back, wfx_error *err);

void wfx_editing_release(wfx_editing *editing);

#endif
