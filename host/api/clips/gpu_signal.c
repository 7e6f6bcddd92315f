#include "host/api/clips/gpu_signal.h"

#include <stdlib.h>

#include "host/base/memory.h"
#include "host/context/lent_sounds.h"

static size_t bytes_of(const wfx_gpu_signal *signal)
{
    return signal->clips * signal->channels * signal->frames * sizeof(float);
}

static long place_in(const wfx_gpu_signal *signal, size_t clip, size_t channel)
{
    return (long)((clip * signal->channels + channel) * signal->frames);
}

wfx_status wfx_gpu_check_size(size_t clips, size_t channels, size_t frames, wfx_error *err)
{
    /* Kernels count samples in 32 bits, and a group may start just short of the end. */
    if ((double)clips * (double)channels * (double)frames <= 0xffff0000)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_MEMORY,
                    "%zu clips of %zu channels of %zu frames are too many for a GPU at once; "
                    "give fewer clips, or a shorter option 'tail'",
                    clips, channels, frames);
}

mix_span wfx_gpu_span_of(const wfx_array *array, size_t clip, size_t channel, const float *origin)
{
    const long offset = ((intptr_t)array->data - (intptr_t)origin) / (long)sizeof(float);
    return (mix_span){offset + wfx_array_place(array, clip, channel), array->frame_stride, 0,
                      (unsigned)array->frames, 1};
}

wfx_status wfx_gpu_signal_allocate(wfx_device *device, wfx_gpu_signal *signal, wfx_error *err)
{
    const wfx_status status =
        wfx_gpu_check_size(signal->clips, signal->channels, signal->frames, err);
    if (status != WFX_OK)
        return status;
    return device->gpu.allocate(&device->gpu, bytes_of(signal), &signal->buffer, err);
}

wfx_status wfx_gpu_signal_gather(wfx_device *device, const wfx_gpu_signal *signal,
                                 const wfx_array *arrays, size_t count, wfx_error *err)
{
    mix_span_row *rows = calloc(signal->clips * signal->channels, sizeof *rows), *row = rows;
    if (!rows)
        return wfx_out_of_memory(err);
    size_t clip = 0;
    for (const wfx_array *from = arrays; from < arrays + count; from++) {

        const unsigned end = (unsigned)from->frames;
        for (size_t own = 0; own < from->clips; own++, clip++)
            for (size_t channel = 0; channel < from->channels; channel++)
                *row++ = (mix_span_row){.out = {place_in(signal, clip, channel), 1, .end = end},
                                        .a = wfx_gpu_span_of(from, own, channel, arrays->data)};
    }
    wfx_gpu_buffer *theirs;
    wfx_status status = device->borrow(device, arrays->data, &theirs, err);
    if (status == WFX_OK)
        status = wfx_mix_spans(&device->gpu, signal->buffer, theirs, NULL, rows,
                               (size_t)(row - rows), err);
    device->gpu.release(&device->gpu, theirs);
    free(rows);
    return status;
}

wfx_status wfx_gpu_signal_scatter(wfx_device *device, const wfx_gpu_signal *signal,
                                  const wfx_clip_window *windows, const wfx_array *to,
                                  wfx_error *err)
{
    const size_t count = signal->clips * signal->channels;
    mix_span_row *rows = calloc(count, sizeof *rows), *row = rows;
    if (!rows)
        return wfx_out_of_memory(err);
    for (size_t clip = 0; clip < signal->clips; clip++) {
        const wfx_clip_window window = windows ? windows[clip] : (wfx_clip_window){0, to->frames};
        for (size_t channel = 0; channel < signal->channels; channel++)
            *row++ = (mix_span_row){.out = wfx_gpu_span_of(to, clip, channel, to->data),
                                    .a = {place_in(signal, clip, channel) + (long)window.first, 1,
                                          0, (unsigned)window.frames, 1}};
    }
    wfx_gpu_buffer *theirs;
    wfx_status status = device->borrow(device, to->data, &theirs, err);
    if (status == WFX_OK)
        status = wfx_mix_spans(&device->gpu, theirs, signal->buffer, NULL, rows, count, err);
    device->gpu.release(&device->gpu, theirs);
    free(rows);
    return status;
}

wfx_status wfx_gpu_signal_download(wfx_device *device, const wfx_gpu_signal *signal, wfx_array *out,
                                   wfx_error *err)
{
    *out = (wfx_array){wfx_memory_allocate(bytes_of(signal)),
                       signal->clips,
                       signal->channels,
                       signal->frames,
                       place_in(signal, 1, 0),
                       place_in(signal, 0, 1),
                       .frame_stride = 1};
    if (!out->data)
        return wfx_out_of_memory(err);
    return device->gpu.read(&device->gpu, out->data, signal->buffer, 0, bytes_of(signal), err);
}

wfx_status wfx_gpu_signal_upload(wfx_device *device, const wfx_array *array, wfx_gpu_signal *out,
                                 wfx_error *err)
{
    *out = (wfx_gpu_signal){array->clips, (uint32_t)array->channels, .frames = array->frames};
    const wfx_status status = wfx_gpu_signal_allocate(device, out, err);
    return status == WFX_OK
               ? device->gpu.write(&device->gpu, out->buffer, 0, array->data, bytes_of(out), err)
               : status;
}
