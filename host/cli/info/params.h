/* Keys, as `info` shows them. */
#ifndef WFX_CLI_INFO_PARAMS_H
#define WFX_CLI_INFO_PARAMS_H

#include <jansson.h>

#include "host/graph/keys.h"

/* A new row, or an array of them, for the effect's own parameters or for wfx_host_params. */
json_t *cli_describe_param(const wfx_descriptor *effect, const wfx_param *param);
json_t *cli_describe_params(const wfx_descriptor *effect, const wfx_param *params, size_t count);

/* A new array of the host's keys that an entry takes. */
json_t *cli_describe_host_keys(const wfx_entry *entry);

/* A table after an empty line, or nothing if there are no rows. */
void cli_print_params(const char *heading, const json_t *rows);

#endif
