/* Which channel of an impulse response connects which input to which output. */
#ifndef WFX_CONVOLVE_LAYOUT_H
#define WFX_CONVOLVE_LAYOUT_H

#include "effects/convolver/impulse.h"

/* Sets the filter's inputs, outputs and routes, whose responses are the impulse's channels, and
 * tells the user which layout that is. free() the routes. */
wfx_status wfx_layout_route(const wfx_impulse *impulse, uint32_t inputs, bool matrix,
                            wfx_filter *filter, wfx_error *err);

#endif
