/* A wfx_config, and what it means to the engine. */
#ifndef WFX_API_CONFIG_H
#define WFX_API_CONFIG_H

#include "host/api/call.h"
#include "host/engine/live.h"

/* Errors: as wfx_spec_create(). */
wfx_status wfx_config_spec(const wfx_config *config, wfx_graph_spec **out, wfx_error *err);

wfx_audience wfx_config_audience(const wfx_config *config);

/* Neither has a listener yet. */
wfx_chain_options wfx_config_offline(const wfx_config *config, wfx_stream input);
wfx_live_options wfx_config_live(const wfx_config *config, wfx_stream input, uint32_t block_frames);

#endif
