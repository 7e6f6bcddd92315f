#include "host/plugins/lv2/urids.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Filled in order from 1, and never emptied. */
static _Atomic(char *) uris[WFX_LV2_MAX_URIDS];

LV2_URID wfx_lv2_urid(const char *uri)
{
    for (LV2_URID urid = 1; uri && urid < WFX_LV2_MAX_URIDS; urid++) {
        char *known = uris[urid];
        if (!known) {
            char *copy = strdup(uri);
            if (!copy)
                return 0;
            if (atomic_compare_exchange_strong(&uris[urid], &known, copy))
                return urid;
            free(copy);
        }
        if (strcmp(known, uri) == 0)
            return urid;
    }
    return 0;
}

static LV2_URID map(LV2_URID_Map_Handle handle, const char *uri)
{
    (void)handle;
    return wfx_lv2_urid(uri);
}

static const char *unmap(LV2_URID_Unmap_Handle handle, LV2_URID urid)
{
    (void)handle;
    return urid < WFX_LV2_MAX_URIDS ? uris[urid] : NULL;
}

LV2_URID_Map wfx_lv2_map = {.map = map};
LV2_URID_Unmap wfx_lv2_unmap = {.unmap = unmap};
