/* A ring from the measurements of a SOFA head. */
#ifndef WFX_BINAURAL_SOFA_RING_H
#define WFX_BINAURAL_SOFA_RING_H

#include "effects/binaural/rings.h"

/* What was done to the speakers' responses, and so is to be done to the ring's. */
typedef struct wfx_head_treatment {
    size_t delay_lead_frames;      /* from wfx_head_responses() */
    size_t resampling_lead_frames; /* as much of it as was kept */
    bool equalized;
    wfx_response response; /* one of them, for its delay and gain */
} wfx_head_treatment;

/* The azimuth, to a whole degree, of the measurement that is nearest to a direction. */
int wfx_sofa_ring_azimuth(const wfx_head *head, wfx_head_direction direction);

/* Errors: WFX_ERR_MEMORY. */
wfx_status wfx_sofa_ring_fill(const wfx_host *host, const wfx_head *head,
                              const wfx_head_treatment *treatment, double elevation,
                              const wfx_rings *rings, size_t ring, wfx_error *err);

#endif
