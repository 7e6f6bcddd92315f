/* A CLAP plugin's audio ports in one direction. The first is the main one; the others are side
 * chains, or extra outputs, which are dropped. */
#ifndef WFX_PLUGINS_CLAP_BUSES_H
#define WFX_PLUGINS_CLAP_BUSES_H

#include "host/plugins/channel_table.h"
#include "host/plugins/clap/session.h"

typedef struct wfx_clap_buses {
    clap_audio_buffer_t *ports;
    uint32_t port_count;
    wfx_channel_table table;
} wfx_clap_buses;

/* Fills zeroed buses; release them even after a failure.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_clap_buses_init(wfx_clap_buses *buses, const wfx_clap_session *session, bool input,
                               uint32_t block_frames, wfx_error *err);
void wfx_clap_buses_release(wfx_clap_buses *buses);

#endif
