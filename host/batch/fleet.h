/* The GPUs of a batch, each opened once and shared by its workers, and the memory that their chains
 * may take there and on the host. */
#ifndef WFX_BATCH_FLEET_H
#define WFX_BATCH_FLEET_H

#include "host/engine/chain.h"
#include "host/engine/rack.h"

enum { WFX_MAX_FLEET_DEVICES = 64, WFX_EVERY_GPU = -1 };

typedef struct wfx_berth {
    wfx_device *device;
    uint64_t claimed_bytes;
} wfx_berth;

typedef struct wfx_fleet {
    wfx_berth berths[WFX_BACKEND_COUNT][WFX_MAX_FLEET_DEVICES];
    unsigned counts[WFX_BACKEND_COUNT];
    uint64_t claimed_host_bytes;
    pthread_mutex_t lock;
    pthread_cond_t freed;
} wfx_fleet;

void wfx_fleet_init(wfx_fleet *fleet);

/* Takes over a device that is already open, as the first of its back end. Accepts NULL. */
void wfx_fleet_adopt(wfx_fleet *fleet, wfx_backend backend, wfx_device *device);

/* Opens device `gpu` of a back end, or up to `most` of them for WFX_EVERY_GPU, unless they are
 * open. Does nothing for a back end that has none. If auto chose it for `auto_rack`, a further GPU
 * that cannot run that is passed over. Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status wfx_fleet_open(wfx_fleet *fleet, wfx_backend backend, int gpu, size_t most,
                          const wfx_rack *auto_rack, wfx_error *err);

/* The device count of the back end that has most. */
unsigned wfx_fleet_width(const wfx_fleet *fleet);

/* A worker's device on a back end, or NULL if that is not open. */
wfx_device *wfx_fleet_device(wfx_fleet *fleet, wfx_backend backend, unsigned worker);

/* Waits until a worker's chain fits beside the others', or would be alone. The worker must hold no
 * other claim. [any thread] */
void wfx_fleet_claim(wfx_fleet *fleet, unsigned worker, const wfx_plan *plan);
void wfx_fleet_unclaim(wfx_fleet *fleet, unsigned worker, const wfx_plan *plan);

void wfx_fleet_release(wfx_fleet *fleet);

#endif
