/* An LV2 plugin as its data describes it: the `own` of its wfx_plugin_info. */
#ifndef WFX_PLUGINS_LV2_PLUGIN_H
#define WFX_PLUGINS_LV2_PLUGIN_H

#include <lv2/urid/urid.h>

#include "host/plugins/lv2/world.h"

typedef enum wfx_lv2_role {
    WFX_LV2_UNUSED, /* optional, and of an unknown type */
    WFX_LV2_AUDIO_IN,
    WFX_LV2_AUDIO_OUT,
    WFX_LV2_SIDECHAIN_IN,
    WFX_LV2_CV_IN, /* a signal that holds one value */
    WFX_LV2_SIGNAL_OUT,
    WFX_LV2_VALUE, /* in or out */
    WFX_LV2_FREEWHEEL,
    WFX_LV2_EVENTS_IN,
    WFX_LV2_EVENTS_OUT,
} wfx_lv2_role;

/* A control that is set by a message, not by a port. */
typedef struct wfx_lv2_parameter {
    LV2_URID property, type;
} wfx_lv2_parameter;

enum { WFX_LV2_NO_PORT = INT32_MAX };

/* A control's `id` is its port, or `port_count` more than its index in `parameters`. */
typedef struct wfx_lv2_plugin {
    const LilvPlugin *lilv;
    wfx_lv2_role *roles;
    uint32_t port_count;
    uint32_t latency_port, tempo_port;               /* of values */
    uint32_t message_port, midi_port, position_port; /* of events */
    wfx_lv2_parameter *parameters;
    uint32_t parameter_count;
    uint32_t event_bytes; /* enough for any event port */
    uint32_t max_block_frames;
} wfx_lv2_plugin;

wfx_status wfx_lv2_describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err);

/* Gives each port a role, and counts the plugin's audio. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY.
 */
wfx_status wfx_lv2_describe_ports(wfx_lv2_plugin *plugin, wfx_plugin_info *info, wfx_error *err);

/* Call it after wfx_lv2_describe_ports(). Errors: WFX_ERR_MEMORY. */
wfx_status wfx_lv2_describe_controls(wfx_lv2_plugin *plugin, wfx_plugin_info *info, wfx_error *err);

#endif
