/* One copy of what is computed from a filter, for all the convolvers that run the same taps. */
#ifndef WFX_EFFECTS_FILTER_SHARE_H
#define WFX_EFFECTS_FILTER_SHARE_H

#include "effects/convolver/convolver.h"

/* The host's share(), keyed by the filter's responses and routes, the stage's blocks, and the
 * address of the `kernels` that will read the result. Taps outlive their convolvers and do not
 * change under them, so their addresses stand for them. [set-up] */
wfx_status wfx_filter_share(const wfx_filter *filter, const wfx_setup *setup, const void *kernels,
                            wfx_maker *make, void *argument, void **out, wfx_error *err);

#endif
