/* The record of what is done, a stored format that docs/batch.md specifies: one small file for each
 * output. It is believed only if it holds every line that would be written now. So it needs no lock
 * and no rename, and one that is torn, stale or of another version only has its file redone. */
#ifndef WFX_BATCH_LEDGER_H
#define WFX_BATCH_LEDGER_H

#include "host/batch/list.h"

#define WFX_LEDGER_FOLDER ".warpfx-batch"

/* Creates the output folder and the ledger's. Errors: WFX_ERR_FILE. */
wfx_status wfx_ledger_create(const wfx_list *list, wfx_error *err);

/* Whether the item's output is what its present input and chain were recorded to give. */
bool wfx_ledger_holds(const wfx_list *list, const wfx_item *item);

/* Records the output that is now in place. `input` was taken before the render.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_ledger_record(const wfx_list *list, const wfx_item *item, wfx_digest input,
                             wfx_error *err);

/* Removes the unfinished files that killed runs left long ago beside the list's outputs. */
void wfx_ledger_sweep(const wfx_list *list);

#endif
