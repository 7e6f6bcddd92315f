/* A chain's own input and those of its buses, read side by side as one sound. */
#ifndef WFX_IO_INPUTS_H
#define WFX_IO_INPUTS_H

#include <warpfx/limits.h>

#include "host/io/reader.h"

typedef struct wfx_bus_file {
    char name[72];
    const char *path;  /* borrowed */
    uint32_t channels; /* of an input, once they are known */
    wfx_layout layout;
} wfx_bus_file;

typedef struct wfx_bus_files {
    wfx_bus_file all[WFX_MAX_INPUTS - 1];
    size_t count;
} wfx_bus_files;

typedef struct wfx_inputs {
    wfx_reader *readers[WFX_MAX_INPUTS]; /* the chain's own, and then one for each bus */
    wfx_bus_files buses;
    wfx_sound_info info; /* of the first, but with the frames of the longest */
    uint32_t all_channels;
} wfx_inputs;

/* Opens all at `rate_hz`, or for 0 at the rate of `path`. `name` is as in wfx_reader_open_named().
 * Release them with wfx_inputs_close(), even after a failure. Errors: those of
 * wfx_reader_open(). */
wfx_status wfx_inputs_open(const char *path, const char *name, const wfx_bus_files *buses,
                           uint32_t rate_hz, wfx_inputs *out, wfx_error *err);

/* Before any read: takes the same range of each. */
void wfx_inputs_select(wfx_inputs *inputs, wfx_time_range range);

/* As wfx_reader_read(), with silence after a file that ends before the longest.
 * Errors: also WFX_ERR_FILE if the bus was made for other channels than the files now have, and
 * WFX_ERR_CONTENT if all end before the range starts. */
wfx_status wfx_inputs_read(const wfx_inputs *inputs, wfx_bus to, size_t frames, size_t *got,
                           wfx_error *err);

/* As the reader's functions of these names. */
bool wfx_inputs_can_rewind(const wfx_inputs *inputs);
wfx_status wfx_inputs_rewind(const wfx_inputs *inputs, wfx_error *err);
void wfx_inputs_report(const wfx_inputs *inputs, wfx_listener listener);

/* Accepts inputs that are all zero. What they say of the sounds stays valid. */
void wfx_inputs_close(wfx_inputs *inputs);

#endif
