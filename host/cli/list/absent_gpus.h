/* GPUs that are in the machine but that no driver offers, and what would make each work. */
#ifndef WFX_CLI_LIST_ABSENT_GPUS_H
#define WFX_CLI_LIST_ABSENT_GPUS_H

#include <jansson.h>

#include "host/base/backend.h"

/* A new array of objects with `vendor`, `pci_address` and `advice`, for the GPUs that are best
 * served by this back end. */
json_t *cli_absent_gpus(wfx_backend backend);

#endif
