/* Finds outputs that would overwrite an input or each other, under any path or link. */
#ifndef WFX_BATCH_COLLISIONS_H
#define WFX_BATCH_COLLISIONS_H

#include "host/batch/list.h"

/* Refuses an output that is another's, or a file that the batch reads.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_collisions_check(const wfx_list *list, wfx_error *err);

#endif
