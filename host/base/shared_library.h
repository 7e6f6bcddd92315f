/* Libraries that are opened at run time, so that warpfx starts without them. */
#ifndef WFX_BASE_SHARED_LIBRARY_H
#define WFX_BASE_SHARED_LIBRARY_H

#include <stddef.h>

#include <warpfx/status.h>

/* A function to look up, and the offset of its pointer in a table. */
typedef struct wfx_symbol {
    const char *name;
    size_t offset;
} wfx_symbol;

/* Fills a table from a library, up to the symbol with no name. The library is never unloaded,
 * since drivers leave threads and exit handlers behind. Errors: WFX_ERR_DEVICE. */
wfx_status wfx_shared_library_load(const char *library, const wfx_symbol *symbols, void *table,
                                   wfx_error *err);

#endif
