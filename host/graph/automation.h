/* Automation as text: ID.KEY=0s:-60dB,2s:0dB. */
#ifndef WFX_GRAPH_AUTOMATION_H
#define WFX_GRAPH_AUTOMATION_H

#include "host/graph/keys.h"

#define WFX_AUTOMATION_FORM "ID.KEY=TIME:VALUE,..., such as gain.level=0s:-60dB,2s:0dB"

extern const wfx_param wfx_point_time;

/* Gives a key these points in place of any that it has, and the first one's value.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_automation_parse(wfx_entry *entry, size_t key, const char *text, wfx_error *err);

/* The first point that is later than a time, or `count`. [any thread] */
size_t wfx_points_after(const wfx_point *points, size_t count, double seconds);

/* The number at a time. [any thread] */
double wfx_points_at(const wfx_point *points, size_t count, double seconds);

#endif
