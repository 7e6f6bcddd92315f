/* How fast a device is: measured in a fraction of a second, and remembered in the user's cache. */
#ifndef WFX_DEVICE_RATES_H
#define WFX_DEVICE_RATES_H

#include "host/device/device.h"

typedef enum wfx_rate {
    WFX_START_SECONDS,             /* opening it and running a first kernel */
    WFX_LAUNCH_SECONDS,            /* one more kernel on a busy queue */
    WFX_TRIP_SECONDS,              /* a tiny upload, kernel and download, waited for */
    WFX_TRANSFER_BYTES_PER_SECOND, /* from and to pinned memory at once */
    WFX_MEMORY_BYTES_PER_SECOND,
    WFX_FLOPS_PER_SECOND,
    WFX_RATE_COUNT,
} wfx_rate;

typedef struct wfx_rates {
    double of[WFX_RATE_COUNT];
} wfx_rates;

/* As the cache and `warpfx list backends --json` spell them. */
extern const char *const wfx_rate_names[WFX_RATE_COUNT];

/* Opens a device as wfx_device_open() does, and times it. On failure *out is NULL. */
wfx_status wfx_device_open_timed(wfx_backend backend, unsigned index, wfx_device **out,
                                 wfx_rates *rates, wfx_error *err);

/* False unless the cache has recent, credible rates for this device, driver and warpfx. */
bool wfx_rates_recall(wfx_backend backend, const wfx_device_info *info, wfx_rates *out);

/* Stores them whole or not at all. A cache that cannot be written is no error. */
void wfx_rates_remember(wfx_backend backend, const wfx_device_info *info, const wfx_rates *rates);

#endif
