/* Finds outputs that would destroy something, however their paths are spelled or linked. */
#ifndef WFX_BATCH_CLASH_H
#define WFX_BATCH_CLASH_H

#include "host/batch/list.h"

/* Refuses an output that is another's, or a file that the batch reads.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_clash_check(const wfx_list *list, wfx_error *err);

#endif
