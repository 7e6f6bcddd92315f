/* What follows "Filter 1:" in a settings file, with the meaning that Equalizer APO or REW gives it.
 */
#ifndef WFX_EQ_FILTER_LINE_H
#define WFX_EQ_FILTER_LINE_H

#include "effects/eq/cascade.h"
#include "effects/eq/scanner.h"

typedef enum wfx_filter_form {
    WFX_FORM_BAND,
    WFX_FORM_CORNER,    /* given a slope or a Q, Fc is where the shelf levels out, not its middle */
    WFX_FORM_LINKWITZ,  /* moves a loudspeaker's resonance from Fc and Q to a target's */
    WFX_FORM_CROSSOVER, /* Butterworth or Linkwitz-Riley, in as many bands as its slope needs */
} wfx_filter_form;

typedef struct wfx_filter_kind {
    const char *name;
    double default_q; /* 0 if it has none */
    wfx_band_type type;
    wfx_filter_form form;
} wfx_filter_kind;

/* As written. A number that is absent is NaN. */
typedef struct wfx_filter_line {
    const wfx_filter_kind *kind; /* NULL if the filter is OFF, or None */
    wfx_frequency frequency, bandwidth, target_frequency;
    double gain_db, q, octaves, slope_db, target_q;
    bool linkwitz_riley;
} wfx_filter_line;

wfx_filter_line wfx_filter_line_empty(void);

/* Takes the name of a type or None, and the slope that a shelf's name may end in; or nothing. */
bool wfx_filter_type_scan(wfx_scanner *scanner, wfx_filter_line *line);

/* Takes the rest of the line. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_filter_line_scan(wfx_scanner *scanner, wfx_filter_line *line, wfx_error *err);

/* These take a line that has a kind. Errors: WFX_ERR_CONTENT. */

/* Fails if it lacks something that its kind needs. */
wfx_status wfx_filter_line_check(const wfx_filter_line *line, wfx_error *err);

/* Adds its bands. `marks` are the decimal marks in use around it. */
wfx_status wfx_filter_line_add(const wfx_filter_line *line, unsigned marks, wfx_cascade *cascade,
                               wfx_error *err);

#endif
