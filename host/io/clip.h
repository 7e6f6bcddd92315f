/* Whole sounds in memory: the host's read_clip, read_taps and resample_clip, as their declarations
 * specify. A clip's memory is released with wfx_memory_release(). */
#ifndef WFX_IO_CLIP_H
#define WFX_IO_CLIP_H

#include <warpfx/plugin.h>

#include "host/base/listener.h"

/* These two share a long file among the host's threads, unless the host is NULL. */
wfx_status wfx_clip_read(const wfx_host *host, const char *path, wfx_listener listener,
                         wfx_clip *out, wfx_layout *layout, wfx_error *err);
wfx_status wfx_clip_read_taps(const wfx_host *host, const char *path, wfx_taps_format format,
                              wfx_listener listener, wfx_clip *out, wfx_layout *layout,
                              wfx_error *err);

/* Gives an empty clip room for one channel of taps. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_clip_reserve_taps(const char *path, uint64_t count, wfx_clip *clip, wfx_error *err);

/* Spreads the channels over the host's threads. */
wfx_status wfx_clip_resample(const wfx_host *host, const wfx_clip *clip, uint32_t rate_hz,
                             wfx_clip *out, size_t *lead_frames, wfx_error *err);

#endif
