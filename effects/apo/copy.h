/* Delays each input, and makes each output a weighted sum of inputs and constants. */
#ifndef WFX_APO_COPY_H
#define WFX_APO_COPY_H

#include <warpfx/plugin.h>

/* In place of an input: a signal that is always 1. */
#define WFX_COPY_CONSTANT UINT32_MAX

typedef struct wfx_copy_term {
    uint32_t input, output;
    double gain;
} wfx_copy_term;

typedef struct wfx_copy {
    uint32_t inputs;
    size_t *delay_frames; /* by input */
    size_t term_count;
    wfx_copy_term terms[];
} wfx_copy;

/* For a member whose effect is a wfx_copy. Its close() frees that and the delays. */
extern const wfx_descriptor wfx_member_copy;

#endif
