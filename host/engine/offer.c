#include "host/engine/offer.h"

bool wfx_offer_get(wfx_backend backend, unsigned index, const wfx_device_info *gpu, wfx_offer *out,
                   wfx_error *why)
{
    *out = (wfx_offer){.backend = backend, .index = index};
    if (wfx_rates_recall(backend, gpu, &out->rates))
        return true;
    if (wfx_device_open_timed(backend, index, &out->device, &out->rates, why) != WFX_OK)
        return false;
    wfx_rates_remember(backend, gpu, &out->rates);
    return true;
}

const char *wfx_offer_basis(const wfx_offer *offer)
{
    return offer->device ? "measured just now" : "measured earlier";
}

wfx_device *wfx_offer_settle(wfx_offer *offer, bool wins, uint64_t bytes, wfx_error *why)
{
    if (wins && !offer->device &&
        wfx_device_open(offer->backend, offer->index, &offer->device, why) != WFX_OK)
        return NULL;
    if (wins && bytes <= offer->device->info.free_bytes)
        return offer->device;
    if (wins)
        wfx_error_set(why, "%s has too little memory free", offer->device->info.name);
    wfx_device_close(offer->device);
    return NULL;
}
