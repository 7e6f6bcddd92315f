/* A batch's sound in a GPU buffer that the library owns, and the copies to and from it.
 * Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
#ifndef WFX_API_CLIPS_GPU_SIGNAL_H
#define WFX_API_CLIPS_GPU_SIGNAL_H

#include <warpfx/warpfx.h>

#include "host/device/device.h"
#include "kernels/gpu/spans.h"

/* The layout is [clip][channel][frame]. Release the buffer even after a failure. */
typedef struct wfx_gpu_signal {
    size_t clips;
    uint32_t channels;
    size_t frames;
    wfx_gpu_buffer *buffer;
} wfx_gpu_signal;

/* The frames of a clip that are its result. */
typedef struct wfx_clip_window {
    uint64_t first, frames;
} wfx_clip_window;

static inline wfx_bus wfx_gpu_signal_bus(const wfx_gpu_signal *signal, size_t first_clip,
                                         size_t clips)
{
    return (wfx_bus){WFX_DOMAIN_GPU, (uint32_t)clips * signal->channels,
                     first_clip * signal->channels * signal->frames, signal->frames,
                     .gpu = signal->buffer};
}

/* Refuses more samples than the kernels can address. */
wfx_status wfx_gpu_check_size(size_t clips, size_t channels, size_t frames, wfx_error *err);

/* One channel of an array, for a kernel whose buffer begins at `origin`. */
mix_span wfx_gpu_span_of(const wfx_array *array, size_t clip, size_t channel, const float *origin);

/* Allocates a silent buffer for the signal's shape. */
wfx_status wfx_gpu_signal_allocate(wfx_device *device, wfx_gpu_signal *signal, wfx_error *err);

/* Copies GPU arrays into the signal, one after another. They may have fewer channels and frames
 * than the signal. */
wfx_status wfx_gpu_signal_gather(wfx_device *device, const wfx_gpu_signal *signal,
                                 const wfx_array *arrays, size_t count, wfx_error *err);

/* Copies the signal to a GPU array, with silence after each window. NULL stands for the whole of
 * each clip. */
wfx_status wfx_gpu_signal_scatter(wfx_device *device, const wfx_gpu_signal *signal,
                                  const wfx_clip_window *windows, const wfx_array *to,
                                  wfx_error *err);

/* Release the array's data with wfx_memory_release(), even after a failure. */
wfx_status wfx_gpu_signal_download(wfx_device *device, const wfx_gpu_signal *signal, wfx_array *out,
                                   wfx_error *err);

/* Makes a signal of an array in host memory that is contiguous. */
wfx_status wfx_gpu_signal_upload(wfx_device *device, const wfx_array *array, wfx_gpu_signal *out,
                                 wfx_error *err);

#endif
