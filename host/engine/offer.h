/* A GPU that auto is thinking of. It is opened only to be measured, or once it has won. */
#ifndef WFX_ENGINE_OFFER_H
#define WFX_ENGINE_OFFER_H

#include "host/device/rates.h"
#include "host/engine/nodes/node.h"
#include "host/engine/rack.h"

typedef struct wfx_offer {
    wfx_backend backend;
    unsigned index;
    wfx_rates rates;
    wfx_device *device; /* NULL if the rates came from the cache */
} wfx_offer;

/* Whether a plan needs no more than a share of the GPU's memory, in buffers that its driver allows.
 * If not, `why` says so. */
bool wfx_offer_fits(const wfx_device_info *gpu, wfx_cost cost, double share, wfx_error *why);

/* Recalls the GPU's rates, or measures and remembers them. If that fails, `why` says so; if not,
 * the offer must be settled. */
bool wfx_offer_get(wfx_backend backend, unsigned index, const wfx_device_info *gpu, wfx_offer *out,
                   wfx_error *why);

/* "measured just now" or "measured earlier". */
const char *wfx_offer_basis(const wfx_offer *offer);

/* Returns the device, open, if it `wins`, has `bytes` free and passes the rack's self-tests. If it
 * wins in vain, sets `why`. */
wfx_device *wfx_offer_settle(wfx_offer *offer, bool wins, const wfx_rack *rack, uint64_t bytes,
                             wfx_error *why);

#endif
