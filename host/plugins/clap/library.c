#include "host/plugins/clap/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "host/plugins/errors.h"
#include "host/plugins/folder_walk.h"

/* A file's entry point is initialised once, however many chains use it. */
typedef struct library {
    const clap_plugin_entry_t *entry;
    const clap_plugin_factory_t *factory; /* NULL if it would not start */
    struct library *next;
} library;

static library *libraries;

void wfx_clap_search(wfx_plugin_found *found, void *context)
{
    wfx_walk_folders(getenv("CLAP_PATH"), WFX_WALK_SUBFOLDERS, "*.clap", found, context);
    wfx_walk_folders("~/.clap:/usr/local/lib/clap:/usr/lib/clap:/usr/lib64/clap",
                     WFX_WALK_SUBFOLDERS, "*.clap", found, context);
}

static const library *start_once(const clap_plugin_entry_t *entry, const char *path)
{
    for (const library *known = libraries; known; known = known->next)
        if (known->entry == entry)
            return known;
    library *started = calloc(1, sizeof *started);
    if (!started)
        return NULL;
    *started = (library){.entry = entry, .next = libraries};
    if (entry->init(path))
        started->factory = entry->get_factory(CLAP_PLUGIN_FACTORY_ID);
    libraries = started;
    return started;
}

static wfx_status open_factory(const char *path, const clap_plugin_factory_t **factory,
                               wfx_error *err)
{
    void *code = dlopen(path, RTLD_NOW);
    if (!code)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s; name a CLAP plugin built for this machine",
                        dlerror());
    const clap_plugin_entry_t *entry = dlsym(code, "clap_entry");
    if (!entry || !clap_version_is_compatible(entry->clap_version))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: not a plugin of CLAP 1.0 or later; check its format", path);
    const library *started = start_once(entry, path);
    if (!started)
        return wfx_out_of_memory(err);
    if (!started->factory)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the plugin file failed to initialise; install it again", path);
    *factory = started->factory;
    return WFX_OK;
}

wfx_status wfx_clap_expand(const char *file, wfx_plugin_found *found, void *context, wfx_error *err)
{
    const clap_plugin_factory_t *factory;
    const wfx_status status = open_factory(file, &factory, err);
    if (status != WFX_OK)
        return status;
    for (uint32_t i = 0, count = factory->get_plugin_count(factory); i < count; i++) {
        const clap_plugin_descriptor_t *descriptor = factory->get_plugin_descriptor(factory, i);
        if (descriptor && descriptor->id)
            found(context, (const char *[WFX_MAX_SELECTORS]){file, descriptor->id});
    }
    return WFX_OK;
}

wfx_status wfx_clap_find(const char *file, const char *id, wfx_clap_class *kind, wfx_error *err)
{
    const wfx_status status = open_factory(file, &kind->factory, err);
    if (status != WFX_OK)
        return status;
    wfx_hint hint = {.typed = id ? id : ""};
    for (uint32_t i = 0, count = kind->factory->get_plugin_count(kind->factory); i < count; i++) {
        kind->descriptor = kind->factory->get_plugin_descriptor(kind->factory, i);
        if (!kind->descriptor || !kind->descriptor->id)
            continue;
        if (id ? strcmp(kind->descriptor->id, id) == 0 : count == 1)
            return WFX_OK;
        wfx_hint_offer(&hint, kind->descriptor->id);
    }
    return wfx_fail_plugin_choice(file, "plugin", &hint, err);
}
