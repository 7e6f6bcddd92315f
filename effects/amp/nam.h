/* Reads a Neural Amp Modeler capture, a .nam file. */
#ifndef WFX_EFFECTS_AMP_NAM_H
#define WFX_EFFECTS_AMP_NAM_H

#include <jansson.h>

#include <warpfx/status.h>

#include "effects/amp/model.h"

typedef struct wfx_nam {
    wfx_amp_model model;
    const char *architecture; /* WaveNet, LSTM or Linear */
    double min_size;          /* the least `size` that picks this model from its file */
    json_t *metadata;         /* an object, whose members may be of any type */
} wfx_nam;

/* `size`, from 0 to 1, picks from a file of several models. Messages name the file. On failure *out
 * is NULL. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_nam_read(const char *path, double size, wfx_nam **out, wfx_error *err);

/* The same from a file's JSON, which is borrowed. Messages name no file. */
wfx_status wfx_nam_of_json(const json_t *file, double size, wfx_nam **out, wfx_error *err);

/* Accepts NULL. */
void wfx_nam_destroy(wfx_nam *nam);

#endif
