/* A piece of a filter, as a filter of its own. */
#ifndef WFX_EFFECTS_FILTER_CUT_H
#define WFX_EFFECTS_FILTER_CUT_H

#include "effects/convolver/convolver.h"

/* Takes a stretch of the taps that feed the part's outputs, and sets the part's effect: a filter,
 * followed in one allocation by its tables. It borrows the taps. A part that has no inputs yet is
 * given the range that it needs. False without memory; free() the effect either way. */
bool wfx_filter_cut(const wfx_filter *whole, size_t first_frame, size_t end_frame, wfx_part *part);

#endif
