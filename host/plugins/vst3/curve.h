/* A copy of a function from a control's numbers to values from 0 to 1, which the audio thread can
 * read. It is made of parabolas, and is within about 1e-6 of a smooth function. */
#ifndef WFX_PLUGINS_VST3_CURVE_H
#define WFX_PLUGINS_VST3_CURVE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct wfx_vst3_curve {
    struct wfx_vst3_segment *segments; /* from malloc() */
    size_t count;
} wfx_vst3_curve;

typedef double wfx_vst3_curve_source(const void *context, double number);

/* A straight line takes five calls of the source. Returns false if memory ran out. [set-up] */
bool wfx_vst3_curve_fit(wfx_vst3_curve *curve, wfx_vst3_curve_source *source, const void *context,
                        double min, double max);

/* [any thread] */
double wfx_vst3_curve_at(const wfx_vst3_curve *curve, double number);

#endif
