/* A VST3 plugin that has been created: its processor and its controller, joined to each other and
 * to the host. [set-up] */
#ifndef WFX_PLUGINS_VST3_SESSION_H
#define WFX_PLUGINS_VST3_SESSION_H

#include "host/plugins/vst3/module.h"
#include "host/plugins/vst3/parameters.h"

/* Do not move it: the plugin has pointers into it. */
typedef struct wfx_vst3_session {
    const struct v3_component_handler *handler;
    const wfx_vst3_class *class;
    struct v3_component **component;
    struct v3_audio_processor **processor;
    struct v3_edit_controller **controller; /* NULL if it has no parameters */
    bool is_initialised, has_separate_controller;
    struct v3_connection_point **points[2];
    wfx_vst3_parameters parameters;
    atomic_bool wants_restart, has_new_buses;
} wfx_vst3_session;

/* Close it even after a failure. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_vst3_session_open(wfx_vst3_session *self, const wfx_vst3_class *class,
                                 wfx_error *err);
void wfx_vst3_session_close(wfx_vst3_session *self);

#endif
