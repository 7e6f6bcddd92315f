/* Hosted plugins in child processes, as the program sets that up. */
#ifndef WFX_PLUGINS_SANDBOX_H
#define WFX_PLUGINS_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>

#define WFX_SANDBOX_KEY "host.sandbox"

/* The first argument of a child, which is the warpfx program. */
#define WFX_SANDBOX_ARGUMENT "plugin-sandbox"

/* A cold disk, or a bridge that starts Wine, makes loading far slower than anything later. */
enum { WFX_LOAD_SECONDS = 30 };

/* Until these are set, a plugin runs in a child only with host.sandbox=on. That child is
 * $WARPFX_PROGRAM or the `warpfx` on the PATH, and shares the standard output and error. */
typedef struct wfx_sandbox_options {
    bool is_default;
    const char *program;
    /* Takes whole lines that a child has printed. [any thread] */
    void (*print)(const char *lines, size_t bytes);
} wfx_sandbox_options;

/* Set them before any plugin is loaded. */
extern wfx_sandbox_options wfx_sandbox;

/* The CPU time so far of the children that are still there. [any thread] */
double wfx_sandbox_cpu_seconds(void);

#endif
