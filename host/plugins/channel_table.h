/* The sample pointers of a CLAP or VST3 plugin in one direction: those of its main bus, and then
 * those of its other buses, which are side chains or extra outputs. */
#ifndef WFX_PLUGINS_CHANNEL_TABLE_H
#define WFX_PLUGINS_CHANNEL_TABLE_H

#include <stdbool.h>

#include <warpfx/bus.h>
#include <warpfx/status.h>

typedef struct wfx_channel_table {
    uint32_t main_channels, other_channels;
    float **channels;
    wfx_bus spare; /* for the other channels, while the host gives them no buffers */
} wfx_channel_table;

/* Counts the next bus of a zeroed table. False if that makes too many channels. */
bool wfx_channel_table_add_bus(wfx_channel_table *table, bool is_main, uint32_t channels);

/* Once all are counted. Release the table even after a failure. Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_channel_table_allocate(wfx_channel_table *table, uint32_t block_frames,
                                      wfx_error *err);
void wfx_channel_table_release(wfx_channel_table *table);

/* Points the first `count` channels, which include the main ones, at these buffers, and silences
 * the rest. [audio-thread] */
void wfx_channel_table_connect(wfx_channel_table *table, float *const *buffers, uint32_t count,
                               uint32_t frames);

#endif
