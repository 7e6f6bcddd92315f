/* The two kinds of file that a head can come from. */
#ifndef WFX_BINAURAL_FILTERS_H
#define WFX_BINAURAL_FILTERS_H

#include "effects/binaural/speakers.h"
#include "effects/binaural/turn.h"

typedef struct wfx_filter_request {
    const char *path;
    const wfx_speakers *speakers;
    uint32_t rate_hz;
    bool equalized; /* only a SOFA head can be */
    bool turns;
} wfx_filter_request;

/* Each gives an effect that has its routes the responses as measured, and sets the shape. If the
 * head turns, or a speaker stands between the file's, it adds the rings and the sources.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_sofa_filter(wfx_binaural *self, const wfx_filter_request *request, wfx_shape *shape,
                           wfx_error *err);
wfx_status wfx_hesuvi_filter(wfx_binaural *self, const wfx_filter_request *request,
                             wfx_shape *shape, wfx_error *err);

#endif
