/* Finds where a recorder has clipped. */
#ifndef WFX_MEASURE_CLIPPING_H
#define WFX_MEASURE_CLIPPING_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the highest or lowest waves have flat tops, at whatever level: a float recording may pass
 * full scale unharmed, and a clipped one may have been turned down since. */
bool wfx_is_clipped(const double *samples, size_t frames);

#endif
