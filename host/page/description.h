/* The chain that is playing, as the messages "chain" and "values". [main-thread] */
#ifndef WFX_PAGE_DESCRIPTION_H
#define WFX_PAGE_DESCRIPTION_H

#include <jansson.h>

#include <warpfx/warpfx.h>

#include "host/page/library.h"

/* Set the first two members and zero the rest. Release it with wfx_description_release(). */
typedef struct wfx_description {
    const wfx_library *library;
    json_t *inputs; /* the names of the buses that come in; it owns them */

    json_t *chain;
    json_t *values; /* by key */
    uint64_t chain_hash, values_hash;
} wfx_description;

/* Rebuilds the messages that have changed, and returns whether any has. It is quick if nothing has.
 */
bool wfx_description_update(wfx_description *description, wfx_processor *processor,
                            uint32_t rate_hz);

void wfx_description_release(wfx_description *description);

#endif
