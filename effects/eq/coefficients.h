/* Filters that are given as coefficients, which were computed for `rate_hz`. */
#ifndef WFX_EQ_COEFFICIENTS_H
#define WFX_EQ_COEFFICIENTS_H

#include "effects/eq/cascade.h"
#include "effects/eq/scanner.h"

/* Takes what follows "IIR" in Equalizer APO's Filter line. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_iir_scan(wfx_scanner *line, uint32_t rate_hz, wfx_band *band, wfx_error *err);

enum { WFX_BIQUAD_TERMS = 5 };

/* From b0, b1, b2, a0, a1 and a2, where a0 may be left out if it is 1. The a terms are subtracted.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_biquad_of_row(const double *row, size_t count, uint32_t rate_hz, wfx_band *band,
                             wfx_error *err);

/* One of miniDSP's biquads, which may take several lines. Start it zeroed. */
typedef struct wfx_biquad_block {
    bool open;
    size_t count;
    double terms[WFX_BIQUAD_TERMS];
} wfx_biquad_block;

/* Whether the rest of the line starts like "biquad1," or "b0=". It consumes nothing. */
bool wfx_biquad_is_next(wfx_scanner line);

/* Takes a heading or a term. If that completes a biquad, sets *band and leaves the block closed.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_biquad_scan(wfx_scanner *line, wfx_biquad_block *block, uint32_t rate_hz,
                           wfx_band *band, wfx_error *err);

/* Errors: WFX_ERR_CONTENT, if a biquad has begun and lacks a term. */
wfx_status wfx_biquad_check_closed(const wfx_biquad_block *block, wfx_error *err);

#endif
