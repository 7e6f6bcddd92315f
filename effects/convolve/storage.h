/* Reading an IR from a sound file, or from text or raw samples, which state no rate or format. */
#ifndef WFX_CONVOLVE_STORAGE_H
#define WFX_CONVOLVE_STORAGE_H

#include "effects/convolver/impulse.h"

typedef struct wfx_ir_storage {
    wfx_taps_format format;
    uint32_t rate_hz;
    bool rate_is_stated; /* by the user, and not assumed */
} wfx_ir_storage;

/* Adds the file to the impulse. */
wfx_status wfx_ir_read(wfx_impulse *impulse, const char *path, wfx_ir_storage storage,
                       wfx_error *err);

#endif
