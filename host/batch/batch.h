/* Renders a list of files on every core and GPU, leaving out those that are already done. */
#ifndef WFX_BATCH_BATCH_H
#define WFX_BATCH_BATCH_H

#include "host/batch/gpus.h"
#include "host/batch/list.h"
#include "host/batch/options.h"

/* Cuts the list down to the shard, sorts it by output, and gives each item its outcome: pending
 * only after a cancellation or once every GPU has failed. A file that fails does not make this
 * function fail. *backend is the one in use, which is still auto if no file needed one. Errors:
 * WFX_ERR_ARGUMENT (outputs that clash), WFX_ERR_FILE (the output folder), WFX_ERR_DEVICE,
 * WFX_ERR_MEMORY, WFX_ERR_CANCELLED. */
wfx_status wfx_batch_render(wfx_list *list, const wfx_batch_options *options, wfx_backend *backend,
                            wfx_error *err);

#endif
