#include "host/engine/offer.h"

#include "host/engine/self_tests.h"

bool wfx_offer_fits(const wfx_device_info *gpu, wfx_cost cost, double share, wfx_error *why)
{
    if ((double)cost.device_bytes > share * (double)gpu->memory_bytes)
        wfx_error_set(why, "the job would crowd the memory of %s", gpu->name);
    else if (cost.largest_buffer_bytes > gpu->max_buffer_bytes)
        wfx_error_set(why, "the job needs a larger buffer than the driver of %s allows", gpu->name);
    else
        return true;
    return false;
}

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

wfx_device *wfx_offer_settle(wfx_offer *offer, bool wins, const wfx_rack *rack, uint64_t bytes,
                             wfx_error *why)
{
    if (wins && !offer->device &&
        wfx_device_open(offer->backend, offer->index, &offer->device, why) != WFX_OK)
        return NULL;
    if (wins && bytes > offer->device->info.free_bytes)
        wfx_error_set(why, "%s has too little memory free", offer->device->info.name);
    else if (wins && wfx_run_self_tests(rack, offer->backend, offer->device, why) == WFX_OK)
        return offer->device;
    wfx_device_close(offer->device);
    return NULL;
}
