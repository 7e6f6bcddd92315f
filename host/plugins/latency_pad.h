/* Delays a plugin's outputs by the difference between the latency that the host compensates and the
 * plugin's own, so that the total stays constant when the plugin's changes. */
#ifndef WFX_PLUGINS_LATENCY_PAD_H
#define WFX_PLUGINS_LATENCY_PAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wfx_latency_pad {
    float *rings; /* one for each channel */
    size_t ring_frames, position;
    uint32_t channels, total_frames;
} wfx_latency_pad;

/* False if memory ran out. Release it with wfx_memory_release(rings). [set-up] */
bool wfx_latency_pad_init(wfx_latency_pad *self, uint32_t channels, uint32_t total_frames,
                          uint32_t block_frames);

/* In place, for a block in which the plugin's latency was `own_frames`. [audio-thread] */
void wfx_latency_pad_process(wfx_latency_pad *self, float *const *channels, uint32_t frames,
                             uint32_t own_frames);

#endif
