/* The sparse matrix: a table of paths, each from an input through a file's channel to an output. */
#ifndef WFX_CONVOLVE_PATHS_H
#define WFX_CONVOLVE_PATHS_H

#include "effects/convolve/storage.h"

enum { WFX_PATH_FIELD_COUNT = 6 };

extern const wfx_param wfx_path_fields[WFX_PATH_FIELD_COUNT];

/* Reads each file once into an empty impulse, and sets the filter's inputs, outputs and routes,
 * whose responses are the impulse's channels. free() the routes. */
wfx_status wfx_paths_route(const wfx_value *table, wfx_ir_storage storage, uint32_t inputs,
                           wfx_impulse *impulse, wfx_filter *filter, wfx_error *err);

#endif
