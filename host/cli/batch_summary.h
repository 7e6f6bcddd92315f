/* What `batch` says when it has finished. */
#ifndef WFX_CLI_BATCH_SUMMARY_H
#define WFX_CLI_BATCH_SUMMARY_H

#include "host/base/backend.h"
#include "host/batch/list.h"
#include "host/cli/options.h"

/* Errors: WFX_ERR_FILE, which names the files that failed. */
wfx_status cli_batch_summary(const cli_line *line, const wfx_list *list, wfx_backend backend,
                             double seconds, wfx_error *err);

#endif
