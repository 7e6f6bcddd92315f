/* A wfx_config, as the library reads it. */
#ifndef WFX_API_CONFIG_H
#define WFX_API_CONFIG_H

#include <warpfx/limits.h>

#include "host/api/boundary.h"
#include "host/graph/graph.h"

typedef enum wfx_option {
    WFX_OPTION_PRESET,
    WFX_OPTION_SET,
    WFX_OPTION_AUTOMATE,
    WFX_OPTION_AUTOMATION,
    WFX_OPTION_TEMPO,
    WFX_OPTION_BACKEND,
    WFX_OPTION_PIN_BACKEND,
    WFX_OPTION_GPU,
    WFX_OPTION_THREADS,
    WFX_OPTION_FADE,
    WFX_OPTION_STEADY,
    WFX_OPTION_MIN_LATENCY,
    WFX_OPTION_OUTPUTS,
    WFX_OPTION_EDITS,
    WFX_OPTION_START,
    WFX_OPTION_BLOCK,
    WFX_OPTION_TAIL,
    WFX_OPTION_BUDGET,
    WFX_OPTION_LATENCY, /* its word is 1 if it may grow */
    WFX_OPTION_PRIORITY,
    WFX_OPTION_SYNC,
    WFX_OPTION_OVERLOAD,
    WFX_OPTION_BYPASS,
    WFX_OPTION_CROSSOVERS,
    WFX_OPTION_COUNT,
} wfx_option;

struct wfx_config {
    wfx_value values[WFX_OPTION_COUNT];
    wfx_value words;
    wfx_value inputs, outputs;                 /* the names of buses */
    wfx_signal_format formats[WFX_MAX_INPUTS]; /* of the chain's input, and then of `inputs` */
    const wfx_graph_spec *spec;
    wfx_context *context;
    wfx_message_sink sink;
    /* Set only by a batch of clips. If it is not 0, each call has this many frames, and the buses
     * are in GPU memory. The sound then leaves the GPU only for an effect that cannot run there. */
    uint32_t gpu_block_frames;
};

/* Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_check_range(const char *name, uint64_t value, uint64_t min, uint64_t max,
                           wfx_error *err);
wfx_status wfx_check_format(uint64_t rate_hz, uint64_t channels, wfx_error *err);

/* Changes `values`, or leaves them unchanged on failure. Errors: WFX_ERR_ARGUMENT,
 * WFX_ERR_MEMORY. */
wfx_status wfx_option_set(wfx_value *values, const char *name, const char *text, wfx_error *err);

/* As wfx_config_read_spec(), or a copy of the spec that the config uses. */
wfx_status wfx_config_spec(const wfx_config *config, wfx_graph_spec **out, wfx_error *err);

#endif
