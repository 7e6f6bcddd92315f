/* What is known of a device, kept for a week in the user's cache: in each `folder`, a text for each
 * back end, device, driver and version of warpfx. */
#ifndef WFX_DEVICE_CACHE_H
#define WFX_DEVICE_CACHE_H

#include "host/device/device.h"

/* Reads what fits, with a final zero. False if there is no recent text. */
bool wfx_device_cache_read(wfx_backend backend, const wfx_device_info *info, const char *folder,
                           char *text, size_t bytes);

/* Stores it whole or not at all. A cache that cannot be written is no error. */
void wfx_device_cache_write(wfx_backend backend, const wfx_device_info *info, const char *folder,
                            const char *text);

#endif
