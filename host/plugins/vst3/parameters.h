/* A VST3 plugin's processor and controller each keep their own values, from 0 to 1, and the host
 * carries every change from one to the other. */
#ifndef WFX_PLUGINS_VST3_PARAMETERS_H
#define WFX_PLUGINS_VST3_PARAMETERS_H

#include <stdatomic.h>

#include "host/plugins/format.h"
#include "host/plugins/vst3/api.h"

typedef struct wfx_vst3_parameter wfx_vst3_parameter;
typedef struct wfx_vst3_point wfx_vst3_point;

/* Do not move it: the plugin has pointers into it. */
typedef struct wfx_vst3_parameters {
    /* The lists that process() reads and writes. */
    const struct v3_param_changes *input, *output;

    wfx_vst3_parameter *all; /* in the order of their ids */
    size_t count;
    v3_param_id program;                /* the one that chooses among programs */
    atomic_bool has_edits, has_updates; /* for the processor, and for the controller */

    /* What the next run changes. */
    wfx_vst3_parameter **changed;
    wfx_vst3_point *points;
    size_t changed_count, point_count;
} wfx_vst3_parameters;

/* Fills zeroed ones; release them even after a failure. The controller may be NULL.
 * Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_vst3_parameters_init(wfx_vst3_parameters *self,
                                    struct v3_edit_controller **controller, wfx_error *err);
void wfx_vst3_parameters_release(wfx_vst3_parameters *self);

/* A change of the controller's, for the processor's next run. [any thread] */
void wfx_vst3_parameters_edit(wfx_vst3_parameters *self, v3_param_id id, double value);

/* Before a run, in this order. Changes come in the order of their frames. [audio-thread] */
void wfx_vst3_parameters_begin(wfx_vst3_parameters *self);
void wfx_vst3_parameters_change(wfx_vst3_parameters *self, v3_param_id id, uint32_t frame,
                                double value);

/* Gives a value to the controller now, and to the processor in its next run. [set-up] */
void wfx_vst3_parameters_set(wfx_vst3_parameters *self, struct v3_edit_controller **controller,
                             v3_param_id id, double value);

/* Tells the controller what the processor has been given, and what it has reported. [set-up] */
void wfx_vst3_parameters_update(wfx_vst3_parameters *self, struct v3_edit_controller **controller);

#endif
