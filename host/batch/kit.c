#include "host/batch/kit.h"

#include <stdlib.h>

wfx_kit *wfx_kit_create(const wfx_variant *variant, wfx_stream stream)
{
    wfx_kit *kit = malloc(sizeof *kit);
    if (kit)
        *kit = (wfx_kit){variant, stream, .users = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return kit;
}

bool wfx_kit_suits(const wfx_kit *kit, const wfx_variant *variant, wfx_stream stream)
{
    return kit && kit->variant == variant && kit->stream.rate_hz == stream.rate_hz &&
           kit->stream.channels == stream.channels;
}

static wfx_status recall(const wfx_kit *kit, wfx_error *err)
{
    if (kit->status != WFX_OK)
        *err = kit->err;
    return kit->status;
}

wfx_status wfx_kit_open(wfx_kit *kit, unsigned threads, wfx_listener listener, wfx_error *err)
{
    pthread_mutex_lock(&kit->lock);
    if (!kit->opened) {
        kit->opened = true;
        kit->status = wfx_services_start(&kit->services, threads, listener, &kit->err);
        if (kit->status == WFX_OK)
            kit->status = wfx_rack_open(kit->variant->recipe, kit->stream, 0, &kit->services,
                                        &kit->rack, &kit->err);
        wfx_services_stop(&kit->services);
    }
    const wfx_status status = recall(kit, err);
    pthread_mutex_unlock(&kit->lock);
    return status;
}

wfx_status wfx_kit_start(wfx_kit *kit, wfx_chain *chain, wfx_error *err)
{
    if (!kit->prepared)
        kit->status = wfx_chain_prepare(chain, &kit->err);
    kit->prepared = true;
    return kit->status == WFX_OK ? wfx_chain_start(chain, err) : recall(kit, err);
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
    pthread_mutex_destroy(&kit->lock);
    free(kit);
}
