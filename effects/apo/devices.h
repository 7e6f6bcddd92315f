/* Which of a configuration's Device lines apply. A line has patterns, separated by semicolons, and
 * a pattern matches a device whose name holds all of its words. */
#ifndef WFX_APO_DEVICES_H
#define WFX_APO_DEVICES_H

#include <stdbool.h>

#include <warpfx/status.h>

enum { WFX_MAX_DEVICE_PATTERNS = 256 };

/* The patterns of all the lines that do not match every device. Start it zeroed. */
typedef struct wfx_devices {
    char *patterns[WFX_MAX_DEVICE_PATTERNS]; /* no two alike */
    size_t count;
    size_t first_line_count; /* so many are the first line's */
    bool lines_differ;
} wfx_devices;

/* `line` is what follows the colon. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_devices_add(wfx_devices *devices, const char *line, wfx_error *err);

void wfx_devices_release(wfx_devices *devices);

/* Finds the name of the device that matches the user's words, which are separated by underscores.
 * If `words` is NULL, there must be at most one device. The name points into `words` or the
 * patterns. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_devices_choose(const wfx_devices *devices, const char *words, const char **name,
                              wfx_error *err);

bool wfx_device_line_matches(const char *line, const char *name);

#endif
