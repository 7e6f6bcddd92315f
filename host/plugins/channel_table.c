#include "host/plugins/channel_table.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"

bool wfx_channel_table_add_bus(wfx_channel_table *table, bool is_main, uint32_t channels)
{
    if (channels > WFX_MAX_CHANNELS - table->other_channels)
        return false;
    *(is_main ? &table->main_channels : &table->other_channels) += channels;
    return true;
}

wfx_status wfx_channel_table_allocate(wfx_channel_table *table, uint32_t block_frames,
                                      wfx_error *err)
{
    table->channels =
        calloc(table->main_channels + table->other_channels + 1, sizeof *table->channels);
    table->spare = wfx_memory_bus(WFX_DOMAIN_F32, table->other_channels, block_frames);
    if (!table->channels || !table->spare.f32)
        return wfx_out_of_memory(err);
    /* Touched now, so that the audio thread takes no page fault. */
    wfx_bus_clear(table->spare, block_frames);
    for (uint32_t i = 0; i < table->other_channels; i++)
        table->channels[table->main_channels + i] = wfx_bus_f32(table->spare, i);
    return WFX_OK;
}

void wfx_channel_table_release(wfx_channel_table *table)
{
    free(table->channels);
    wfx_memory_release(table->spare.f32);
}

void wfx_channel_table_connect(wfx_channel_table *table, float *const *buffers, uint32_t count,
                               uint32_t frames)
{
    for (uint32_t i = 0; i < table->main_channels + table->other_channels; i++)
        table->channels[i] =
            i < count ? buffers[i] : memset(table->channels[i], 0, frames * sizeof(float));
}
