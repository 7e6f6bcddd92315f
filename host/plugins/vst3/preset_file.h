/* A .vstpreset: the states of a plugin's processor and controller, in chunks. [set-up] */
#ifndef WFX_PLUGINS_VST3_PRESET_FILE_H
#define WFX_PLUGINS_VST3_PRESET_FILE_H

#include "host/plugins/vst3/session.h"

/* Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_vst3_load_preset(const wfx_vst3_session *session, const char *path, wfx_error *err);
wfx_status wfx_vst3_save_preset(const wfx_vst3_session *session, const char *path, wfx_error *err);

#endif
