/* The record of what is done, a stored format that docs/internals/architecture.md specifies: one
 * small file for each output. It says whether the output is up to date, and whether it is the
 * batch's own to replace.
 */
#ifndef WFX_BATCH_RECORDS_H
#define WFX_BATCH_RECORDS_H

#include "host/batch/list.h"

#define WFX_RECORDS_FOLDER ".warpfx-batch"

/* Creates the output folder, and the folder of records in it. Errors: WFX_ERR_FILE. */
wfx_status wfx_records_create(const wfx_list *list, wfx_error *err);

/* Whether the item's output is what its present input and chain were recorded to give. If so, the
 * item takes its recorded gain and loudness. */
bool wfx_records_up_to_date(const wfx_list *list, wfx_item *item);

/* Whether the file in the output's place was written by a batch, and is unchanged. If so, *output
 * is its digest. */
bool wfx_records_own_output(const wfx_list *list, const wfx_item *item, wfx_digest *output);

/* Records a finished output, at `path`, before it is moved into place. `input` was taken before the
 * render. `replaced` is the batch's own earlier output, which stays its own meanwhile; or NULL.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_records_add(const wfx_list *list, const wfx_item *item, wfx_digest input,
                           const char *path, const wfx_digest *replaced, wfx_error *err);

/* Removes the unfinished files that killed runs left long ago beside the list's outputs. */
void wfx_records_remove_abandoned(const wfx_list *list);

#endif
