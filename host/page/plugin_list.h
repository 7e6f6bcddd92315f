/* The installed plugins that the page can add. Another process finds them, since that runs their
 * code. The browser gets an id for each, and so can name no file to load. [main-thread] */
#ifndef WFX_PAGE_PLUGIN_LIST_H
#define WFX_PAGE_PLUGIN_LIST_H

#include <sys/types.h>

#include <jansson.h>

#include "host/graph/loader.h"

/* Start it zeroed. Release it with wfx_plugin_list_release(). */
typedef struct wfx_plugin_list {
    pid_t scanner;   /* 0 unless a scan is running */
    int output;      /* of that process */
    json_t *words;   /* by id, each plugin's words in a chain */
    json_t *message; /* "plugins"; NULL before the first scan has ended */
} wfx_plugin_list;

/* Starts a command that prints what `warpfx list plugins --json` does, unless one is running.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_plugin_list_scan(wfx_plugin_list *list, const char *const *command, wfx_error *err);

/* Takes the result of a scan that has ended. It never waits. */
void wfx_plugin_list_poll(wfx_plugin_list *list);

/* Its strings last until the next poll. */
typedef struct wfx_listed_plugin {
    const wfx_loader *loader;
    const char *chosen[WFX_MAX_SELECTORS];
} wfx_listed_plugin;

/* Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_plugin_list_find(const wfx_plugin_list *list, const char *id, wfx_listed_plugin *out,
                                wfx_error *err);

void wfx_plugin_list_release(wfx_plugin_list *list);

#endif
