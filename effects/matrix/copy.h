/* Delays each input, and makes each output a weighted sum of inputs and constants. It is the
 * processing of `matrix`, and of Equalizer APO's Copy and Delay commands. */
#ifndef WFX_MATRIX_COPY_H
#define WFX_MATRIX_COPY_H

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

extern const wfx_path wfx_copy_reference, wfx_copy_cpu;

/* Frees a wfx_copy and its delays. */
void wfx_copy_close(void *effect);

/* The descriptor for a wfx_copy that is a member of a compound effect. */
extern const wfx_descriptor wfx_member_copy;

#endif
