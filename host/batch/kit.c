#include "host/batch/kit.h"

#include <stdlib.h>
#include <string.h>

static bool has_input_of(const wfx_kit *kit, const wfx_item *item)
{
    return kit && kit->stream.rate_hz == item->stream.rate_hz &&
           kit->stream.channels == item->stream.channels &&
           !memcmp(&kit->layout, &item->layout, sizeof kit->layout);
}

wfx_kit *wfx_kit_create(const wfx_item *item, wfx_listener listener, wfx_kit *previous)
{
    const wfx_variant *variant = item->variant;
    wfx_kit *kit = malloc(sizeof *kit);
    if (!kit)
        return NULL;
    *kit = (wfx_kit){variant,  item->stream, item->layout,
                     listener, .users = 1,   .lock = PTHREAD_MUTEX_INITIALIZER};
    if (has_input_of(previous, item) &&
        !memcmp(&previous->variant->print.files, &variant->print.files, sizeof(wfx_digest)))
        kit->lender = wfx_kit_share(previous->lender ? previous->lender : previous);
    return kit;
}

bool wfx_kit_suits(const wfx_kit *kit, const wfx_item *item)
{
    return has_input_of(kit, item) && kit->variant == item->variant;
}

static wfx_status saved_status(const wfx_kit *kit, wfx_error *err)
{
    if (kit->status != WFX_OK)
        *err = kit->err;
    return kit->status;
}

wfx_status wfx_kit_open(wfx_kit *kit, unsigned threads, wfx_error *err)
{
    const bool borrows = kit->lender && wfx_kit_open(kit->lender, threads, err) == WFX_OK;
    pthread_mutex_lock(&kit->lock);
    if (!kit->opened) {
        kit->opened = true;
        kit->status = wfx_services_start(&kit->services, threads, kit->listener, &kit->err);
        if (kit->status == WFX_OK)
            kit->status = wfx_rack_open_beside(borrows ? &kit->lender->rack : NULL,
                                               kit->variant->spec, kit->stream, kit->layout,
                                               &kit->services, &kit->rack, &kit->err);
        wfx_services_stop(&kit->services);
    }
    const wfx_status status = saved_status(kit, err);
    pthread_mutex_unlock(&kit->lock);
    return status;
}

wfx_status wfx_kit_start(wfx_kit *kit, wfx_chain *chain, wfx_error *err)
{
    if (!kit->prepared) {
        /* A GPU's failure is its own, and a worker on another may yet prepare the kit. */
        const wfx_status status = wfx_chain_prepare(chain, err);
        if (status == WFX_ERR_DEVICE)
            return status;
        kit->prepared = true;
        kit->status = status;
        if (status != WFX_OK)
            kit->err = *err;
    }
    return kit->status == WFX_OK ? wfx_chain_start(chain, err) : saved_status(kit, err);
}

wfx_kit *wfx_kit_share(wfx_kit *kit)
{
    kit->users++;
    return kit;
}

void wfx_kit_release(wfx_kit *kit)
{
    if (!kit || --kit->users > 0)
        return;
    wfx_rack_close(&kit->rack);
    wfx_kit_release(kit->lender);
    pthread_mutex_destroy(&kit->lock);
    free(kit);
}
