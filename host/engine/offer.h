/* A GPU that auto is thinking of. It is opened only to be measured, or once it has won. */
#ifndef WFX_ENGINE_OFFER_H
#define WFX_ENGINE_OFFER_H

#include "host/device/rates.h"

typedef struct wfx_offer {
    wfx_backend backend;
    unsigned index;
    wfx_rates rates;
    wfx_device *device; /* NULL if the rates came from the cache */
} wfx_offer;

/* Recalls the GPU's rates, or measures and remembers them. If that fails, `why` says so; if not,
 * the offer must be settled. */
bool wfx_offer_get(wfx_backend backend, unsigned index, const wfx_device_info *gpu, wfx_offer *out,
                   wfx_error *why);

/* "measured just now" or "measured earlier". */
const char *wfx_offer_basis(const wfx_offer *offer);

/* Returns the device, open, if it `wins` and has `bytes` free. If it wins in vain, sets `why`. */
wfx_device *wfx_offer_settle(wfx_offer *offer, bool wins, uint64_t bytes, wfx_error *why);

#endif
