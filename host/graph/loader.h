/* Effects that are not built in: a few keys choose a plugin, and the plugin declares the rest. */
#ifndef WFX_GRAPH_LOADER_H
#define WFX_GRAPH_LOADER_H

#include "host/graph/sandbox_path.h"

enum { WFX_MAX_SELECTORS = 2 };

typedef struct wfx_loader wfx_loader;

/* Lasts as long as the process. */
typedef struct wfx_loaded wfx_loaded;
struct wfx_loaded {
    const wfx_loader *loader;
    const wfx_descriptor *effect;
    const char *title; /* for messages */

    /* What names it from any folder: a loader's word, and a value or NULL for each selector. */
    const char *word;
    const char *const *selectors;
    const char *chosen[WFX_MAX_SELECTORS];

    /* An LV2, LADSPA, CLAP or VST3 plugin. Each parameter can then also be named by its `help`,
     * which is the control's name, and one that the user leaves out has no files, no word and a NaN
     * for its number. */
    bool is_hosted;
    bool keeps_state; /* its paths have a save_state() that works */

    /* The number that a hosted plugin's word stands for, or NaN if it must stay a word. */
    double (*word_number)(const wfx_loaded *plugin, size_t param, int word);

    /* For a text that a hosted plugin's parameter has refused: reads it in the plugin's own terms,
     * or adds to the refusal in `err`. Errors: WFX_ERR_ARGUMENT, WFX_ERR_CONTENT. */
    wfx_status (*parse)(const wfx_loaded *plugin, size_t param, const char *text, double *number,
                        wfx_error *err);

    /* The path to take in place of the effect's own, if it was opened to run in a child process;
     * or NULL. The function may be NULL too. */
    const wfx_sandbox_path *(*sandbox_of)(const void *effect);
};

/* A list of loaders ends in one with no load(). [any thread] */
struct wfx_loader {
    const char *name; /* the word that starts it in a chain, or NULL if has() says which do */
    bool (*has)(const char *name);

    /* The keys that say which plugin is meant. Only the first is required. */
    const char *const *selectors;

    /* Takes the selectors' values or, if the loader has no name, the word. A relative file is in
     * `folder`, which is empty or ends in a slash.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*load)(const wfx_loader *loader, const char *const *chosen, const char *folder,
                       const wfx_loaded **out, wfx_error *err);
};

/* The loader that a word starts, or NULL. Built-in effects come first. `loaders` may be NULL. */
const wfx_loader *wfx_loader_find(const wfx_loader *loaders, const wfx_descriptor *const *effects,
                                  const char *name);

/* Which selector a key is, or WFX_NO_WORD. */
int wfx_loader_selector(const wfx_loader *loader, const char *key);

/* Errors: WFX_ERR_ARGUMENT if the first selector is NULL or any is empty, and those of load(). */
wfx_status wfx_loader_load(const wfx_loader *loader, const char *name, const char *const *selectors,
                           const char *folder, const wfx_loaded **out, wfx_error *err);

#endif
