/* A head's diffuse field: the power at its ears, averaged over all directions. */
#ifndef WFX_BINAURAL_DIFFUSE_FIELD_H
#define WFX_BINAURAL_DIFFUSE_FIELD_H

#include "effects/binaural/head.h"

typedef struct wfx_diffuse_field {
    double bin_hz;
    size_t bins;  /* from 0 to half the rate */
    double *sums; /* of the powers below each bin, and then of all */
} wfx_diffuse_field;

/* free() its sums, which are NULL if memory ran out. */
wfx_diffuse_field wfx_diffuse_field_measure(const wfx_head *head);

/* The RMS gain over a sixth of an octave, which is never 0. */
double wfx_diffuse_field_gain(const wfx_diffuse_field *field, double hz);

/* The mean of that gain over a band, with every octave counting alike. */
double wfx_diffuse_field_mean_gain(const wfx_diffuse_field *field, double low_hz, double high_hz);

#endif
