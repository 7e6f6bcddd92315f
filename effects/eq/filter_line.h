/* What follows "Filter 1:" in a settings file, with the meaning that Equalizer APO gives it. */
#ifndef WFX_EQ_FILTER_LINE_H
#define WFX_EQ_FILTER_LINE_H

#include "effects/eq/cascade.h"
#include "effects/eq/scanner.h"

typedef struct wfx_filter_kind wfx_filter_kind;

/* As written. A number that is absent is NaN. */
typedef struct wfx_filter_line {
    const wfx_filter_kind *kind; /* NULL if the filter is OFF, or None */
    wfx_frequency frequency;
    double gain_db, q, octaves, slope_db;
} wfx_filter_line;

/* Takes the rest of the line. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_filter_line_scan(wfx_scanner *scanner, wfx_filter_line *line, wfx_error *err);

/* Adds the band of a line that has a kind, and whose frequency is `hz`. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_filter_line_add(const wfx_filter_line *line, double hz, wfx_cascade *cascade,
                               wfx_error *err);

#endif
