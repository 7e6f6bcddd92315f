/* What a VST3 plugin is like, learnt from an instance that is never activated. */
#ifndef WFX_PLUGINS_VST3_DESCRIBE_H
#define WFX_PLUGINS_VST3_DESCRIBE_H

#include "host/plugins/vst3/notes.h"

/* The `own` of a wfx_plugin_info. */
typedef struct wfx_vst3_plugin {
    wfx_vst3_class class;
    wfx_vst3_midi_map midi;
} wfx_vst3_plugin;

/* As in wfx_format. A control's `id` is its parameter's. Its numbers are the plugin's plain values
 * or, if it is a list or a switch, count its steps. */
wfx_status wfx_vst3_describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err);
wfx_status wfx_vst3_parse(const wfx_plugin_info *info, size_t index, const char *text,
                          double *number, wfx_error *err);

/* A control's number as a value from 0 to 1. It asks the controller, which may wait: under
 * yabridge, it is in another process. */
double wfx_vst3_normalise(const wfx_vst3_session *session, const wfx_plugin_control *control,
                          double number);

#endif
