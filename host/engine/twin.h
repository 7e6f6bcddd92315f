/* Finds an effect that is already open, for a rack that would open the very same. */
#ifndef WFX_ENGINE_TWIN_H
#define WFX_ENGINE_TWIN_H

#include "host/engine/rack.h"

/* The lender's slot in the same place, if it has the same effect, values, channels and speakers,
 * and nothing ever changes that effect; otherwise NULL. `lender` may be NULL. */
const wfx_slot *wfx_slot_twin(const wfx_slot *slot, const wfx_rack *lender);

#endif
