#include "host/io/inputs.h"

#include <warpfx/counts.h>

#include "host/base/memory.h"

wfx_status wfx_inputs_open(const char *path, const wfx_bus_files *buses, uint32_t rate_hz,
                           wfx_inputs *out, wfx_error *err)
{
    *out = (wfx_inputs){.buses = *buses};
    for (size_t i = 0; i <= buses->count; i++) {
        const wfx_status status =
            wfx_reader_open(i ? buses->all[i - 1].path : path, i ? out->info.rate_hz : rate_hz,
                            &out->readers[i], err);
        if (status != WFX_OK)
            return status;
        const wfx_sound_info *info = wfx_reader_info(out->readers[i]);
        if (i == 0) {
            out->info = *info;
        } else {
            out->buses.all[i - 1].channels = info->channels;
            out->buses.all[i - 1].layout = info->layout;
        }
        /* An unknown length is the largest number. */
        out->info.frames = wfx_max(out->info.frames, info->frames);
        out->all_channels += info->channels;
    }
    return WFX_OK;
}

wfx_status wfx_inputs_read(const wfx_inputs *inputs, wfx_bus to, size_t frames, size_t *got,
                           wfx_error *err)
{
    *got = 0;
    if (to.channels != inputs->all_channels)
        return wfx_fail(err, WFX_ERR_FILE, "an input changed while it was in use; run it again");
    wfx_status status = WFX_OK;
    for (size_t i = 0, first = 0; i <= inputs->buses.count && status == WFX_OK; i++) {
        const wfx_bus own = wfx_bus_slice(to, first, wfx_reader_info(inputs->readers[i])->channels);
        size_t count = 0;
        status = wfx_reader_read(inputs->readers[i], own, frames, &count, err);
        if (inputs->buses.count && count < frames)
            wfx_bus_clear(wfx_bus_skip(own, count), frames - count);
        *got = wfx_max(*got, count);
        first += own.channels;
    }
    return status;
}

bool wfx_inputs_can_rewind(const wfx_inputs *inputs)
{
    for (size_t i = 0; i <= inputs->buses.count; i++)
        if (!wfx_reader_can_rewind(inputs->readers[i]))
            return false;
    return true;
}

wfx_status wfx_inputs_rewind(const wfx_inputs *inputs, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i <= inputs->buses.count && status == WFX_OK; i++)
        status = wfx_reader_rewind(inputs->readers[i], err);
    return status;
}

void wfx_inputs_report(const wfx_inputs *inputs, wfx_listener listener)
{
    for (size_t i = 0; i <= inputs->buses.count; i++)
        wfx_reader_report(inputs->readers[i], listener);
}

void wfx_inputs_close(wfx_inputs *inputs)
{
    for (size_t i = 0; i <= inputs->buses.count; i++) {
        wfx_reader_close(inputs->readers[i]);
        inputs->readers[i] = NULL;
    }
}
