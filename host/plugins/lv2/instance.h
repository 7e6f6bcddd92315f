/* A running LV2 plugin, and the buffers that its ports are connected to. */
#ifndef WFX_PLUGINS_LV2_INSTANCE_H
#define WFX_PLUGINS_LV2_INSTANCE_H

#include "host/plugins/lv2/atoms.h"
#include "host/plugins/lv2/features.h"
#include "host/plugins/lv2/plugin.h"
#include "host/plugins/lv2/worker.h"

typedef struct wfx_lv2_port {
    float value;
    void *buffer; /* of samples or events; NULL where the role needs none */
} wfx_lv2_port;

/* A value to send to a parameter in the next run. */
typedef struct wfx_lv2_message {
    bool due;
    double number;
    const char *path;
    bool started_job; /* the file's message started a worker job */
} wfx_lv2_message;

typedef struct wfx_lv2_instance {
    const wfx_plugin_info *info;
    const wfx_lv2_plugin *plugin;
    LilvInstance *lilv;
    bool active;

    wfx_lv2_port *ports;
    wfx_lv2_message *messages; /* one for each parameter */
    bool messages_due;
    wfx_lv2_atoms atoms;
    wfx_transport expected; /* the position that the plugin assumes if it is sent none */
    bool tempo_is_set;      /* by the user, so that its port no longer follows the transport */

    wfx_lv2_features features;
    wfx_lv2_worker worker;
} wfx_lv2_instance;

/* Connected but not yet active, with every port at 0. Destroy a non-NULL *out even after a
 * failure. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_lv2_instance_create(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                                   wfx_lv2_instance **out, wfx_error *err);

/* One whole block of silence, whose output is dropped. [set-up] */
void wfx_lv2_run_silence(wfx_lv2_instance *instance);

/* Takes effect in the next run. Not for files. [audio-thread] */
void wfx_lv2_set(wfx_lv2_instance *instance, size_t control, double number);

/* As in wfx_format. */
wfx_plugin_report wfx_lv2_run(void *handle, float *const *in, float *const *out,
                              const wfx_plugin_block *block);
uint32_t wfx_lv2_latency_frames(void *handle);
void wfx_lv2_destroy(void *handle);

#endif
