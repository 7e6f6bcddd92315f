#include "host/io/inputs.h"

#include <math.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/io/decoder.h"

wfx_status wfx_inputs_open(const char *path, const char *name, const wfx_bus_files *buses,
                           uint32_t rate_hz, wfx_inputs *out, wfx_error *err)
{
    *out = (wfx_inputs){.buses = *buses};
    for (size_t i = 0; i <= buses->count; i++) {
        const wfx_status status =
            i ? wfx_reader_open(buses->all[i - 1].path, out->info.rate_hz, &out->readers[i], err)
              : wfx_reader_open_named(path, name, rate_hz, &out->readers[i], err);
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

void wfx_inputs_select(wfx_inputs *inputs, wfx_time_range range)
{
    inputs->info.frames = 0;
    for (size_t i = 0; i <= inputs->buses.count; i++) {
        wfx_reader_select(inputs->readers[i], range);
        inputs->info.frames =
            wfx_max(inputs->info.frames, wfx_reader_info(inputs->readers[i])->frames);
    }
}

/* A header's length is only a hint, so this waits until the files have ended. */
static wfx_status check_start(const wfx_inputs *inputs, wfx_error *err)
{
    double seconds = 0;
    for (size_t i = 0; i <= inputs->buses.count; i++) {
        const wfx_decoder *decoder = wfx_reader_decoder(inputs->readers[i]);
        if (decoder->first_frame == 0 || decoder->frames_read > decoder->first_frame)
            return WFX_OK;
        seconds = fmax(seconds, (double)decoder->frames_read / decoder->info.rate_hz);
    }
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: ends at %.3f s, before the start time; lower option 'start'",
                    wfx_reader_decoder(inputs->readers[0])->name, seconds);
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
    return status == WFX_OK && *got < frames ? check_start(inputs, err) : status;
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
