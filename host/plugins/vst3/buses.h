/* A VST3 plugin's audio buses in one direction, as it arranges them itself. The first is the main
 * one; the others are side chains, or extra outputs, which are dropped. */
#ifndef WFX_PLUGINS_VST3_BUSES_H
#define WFX_PLUGINS_VST3_BUSES_H

#include "host/plugins/channel_table.h"
#include "host/plugins/vst3/session.h"

enum { WFX_VST3_MAX_BUSES = 128 };

typedef struct wfx_vst3_buses {
    int32_t direction, count;
    struct v3_audio_bus_buffers buffers[WFX_VST3_MAX_BUSES];
    v3_speaker_arrangement speakers[WFX_VST3_MAX_BUSES];
    wfx_channel_table table;
} wfx_vst3_buses;

/* Fills zeroed buses, and adds their names to a description unless that is NULL.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_vst3_buses_read(wfx_vst3_buses *buses, const wfx_vst3_session *session,
                               int32_t direction, wfx_plugin_info *info, wfx_error *err);

/* Release them even after a failure. Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_vst3_buses_allocate(wfx_vst3_buses *buses, uint32_t block_frames, wfx_error *err);

/* Leaves them zeroed. [set-up] */
void wfx_vst3_buses_release(wfx_vst3_buses *buses);

/* Turns on the main bus and, if `all`, the others. [set-up] */
void wfx_vst3_buses_activate(const wfx_vst3_buses *buses, const wfx_vst3_session *session,
                             bool all);

/* As wfx_channel_table_connect(). [audio-thread] */
void wfx_vst3_buses_connect(wfx_vst3_buses *buses, float *const *buffers, uint32_t count,
                            uint32_t frames);

#endif
