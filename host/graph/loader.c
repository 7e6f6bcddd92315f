#include "host/graph/loader.h"

#include <strings.h>

#include "host/graph/effects.h"

const wfx_loader *wfx_loader_find(const wfx_loader *loaders, const wfx_descriptor *const *effects,
                                  const char *name)
{
    const wfx_descriptor *builtin;
    wfx_error unknown;
    if (!loaders || wfx_effect_find(effects, name, &builtin, &unknown) == WFX_OK)
        return NULL;
    for (const wfx_loader *loader = loaders; loader->load; loader++)
        if (loader->name ? !strcasecmp(loader->name, name) : loader->has(name))
            return loader;
    return NULL;
}

int wfx_loader_selector(const wfx_loader *loader, const char *key)
{
    for (int i = 0; loader->selectors && i < WFX_MAX_SELECTORS; i++)
        if (loader->selectors[i] && !strcasecmp(loader->selectors[i], key))
            return i;
    return WFX_NO_WORD;
}

wfx_status wfx_loader_load(const wfx_loader *loader, const char *name, const char *const *selectors,
                           const char *folder, const wfx_loaded **out, wfx_error *err)
{
    if (!loader->name)
        return loader->load(loader, (const char *[WFX_MAX_SELECTORS]){name}, folder, out, err);
    for (size_t i = 0; i < WFX_MAX_SELECTORS; i++)
        if (selectors[i] ? !*selectors[i] : i == 0)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s: %s is required, to select the plugin; see 'warpfx list plugins'",
                            loader->name, loader->selectors[i]);
    return loader->load(loader, selectors, folder, out, err);
}
