/* Arrays from a local netCDF-4 file. The library is large, so it is loaded on first use. */
#ifndef WFX_BINAURAL_NETCDF_FILE_H
#define WFX_BINAURAL_NETCDF_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include <warpfx/status.h>

enum { WFX_NETCDF_MAX_RANK = 3, WFX_NETCDF_MAX_VALUES = 1 << 27 };

typedef struct wfx_netcdf_array {
    const char *name; /* the caller sets it, and zeroes the rest */
    float *values;    /* NULL if the file has no such array, or it is empty or of a higher rank */
    size_t count, rank, sizes[WFX_NETCDF_MAX_RANK];
    char type[16]; /* the start of its attribute Type, or "" */
} wfx_netcdf_array;

/* Fills the arrays. free() their values, even after a failure. A message about the file gives the
 * cause and the caller adds the advice. Calls from several threads are serialised.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_netcdf_read(const char *path, wfx_netcdf_array *arrays, size_t count,
                           wfx_error *err);

#endif
