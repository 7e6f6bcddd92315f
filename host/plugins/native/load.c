/* Opens a plugin's file, and copies its declarations into this host's structures. */
#include "host/plugins/native/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <warpfx/counts.h>

enum { MAX_PARAMS = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wfx_native *loaded;

static wfx_status open_library(const char *path, void **library, wfx_error *err)
{
    /* Given a bare name, dlopen() would search the system's libraries and not this folder. */
    char *whole = realpath(path, NULL);
    struct stat file;
    wfx_status status = WFX_OK;
    if (!whole || stat(whole, &file) != 0)
        status = wfx_fail(err, WFX_ERR_FILE, "cannot open it: %s; check the path", strerror(errno));
    else if (!S_ISREG(file.st_mode))
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "is not a file; name a plugin's .so, or for an LV2 bundle use lv2 uri=");
    else
        *library = dlopen(whole, RTLD_NOW | RTLD_LOCAL);
    if (status == WFX_OK && !*library)
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "cannot be loaded as a shared object (%s); name the .so that "
                          "warpfx_add_plugin() built for this machine",
                          dlerror());
    free(whole);
    return status;
}

static wfx_status refuse_other_format(void *library, wfx_error *err)
{
    static const struct {
        const char *symbol, *advice;
    } formats[] = {
        {"ladspa_descriptor", "a LADSPA plugin; use ladspa file= in place of plugin file="},
        {"clap_entry", "a CLAP plugin; use clap file= in place of plugin file="},
        {"lv2_descriptor", "an LV2 plugin; use lv2 uri=, with its URI from `warpfx list plugins`"},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (dlsym(library, formats[i].symbol))
            return wfx_fail(err, WFX_ERR_CONTENT, "is %s", formats[i].advice);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "has no wfx_plugin_entry, so it is not a warpfx plugin; if it is meant to be, "
                    "add WFX_EXPORT_PLUGIN() to its source");
}

static wfx_status check_entry(const wfx_plugin_export *entry, wfx_error *err)
{
    if (entry->abi_version > WFX_ABI_VERSION)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "needs version %u of the effect ABI, and this warpfx has version %d; "
                        "update warpfx, or rebuild the plugin against this one",
                        entry->abi_version, WFX_ABI_VERSION);
    if (entry->abi_version == 0 || !entry->descriptor || entry->value_bytes > sizeof(wfx_value) ||
        (entry->abi_version == WFX_ABI_VERSION &&
         (entry->value_bytes != sizeof(wfx_value) || entry->path_bytes != sizeof(wfx_path))))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its wfx_plugin_entry is malformed; define it with WFX_EXPORT_PLUGIN()");
    return WFX_OK;
}

/* `to` is zeroed, which is what the members that an older plugin lacks must be. */
static void *widen(void *to, size_t to_bytes, const void *from, size_t from_bytes)
{
    return from ? memcpy(to, from, wfx_min(to_bytes, from_bytes)) : NULL;
}

static wfx_status copy_declarations(const wfx_plugin_export *entry, wfx_native **out,
                                    wfx_error *err)
{
    wfx_descriptor plugin = {0};
    widen(&plugin, sizeof plugin, entry->descriptor, entry->descriptor_bytes);
    if (plugin.param_count > (plugin.params ? MAX_PARAMS : 0))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its param_count is %zu; make it the length of params, at most %d",
                        plugin.param_count, MAX_PARAMS);
    wfx_native *native = *out = calloc(1, sizeof *native + plugin.param_count * sizeof(wfx_param));
    if (!native)
        return wfx_out_of_memory(err);

    for (size_t i = 0; i < plugin.param_count; i++)
        widen(&native->params[i], sizeof(wfx_param),
              (const char *)plugin.params + i * entry->param_bytes, entry->param_bytes);
    plugin.params = native->params;
    const wfx_path **paths[WFX_DOMAIN_COUNT] = {&plugin.reference, &plugin.cpu, &plugin.gpu};
    for (size_t i = 0; i < WFX_DOMAIN_COUNT; i++)
        *paths[i] = widen(&native->paths[i], sizeof(wfx_path), *paths[i], entry->path_bytes);
    native->entry = entry;
    native->plugin = plugin;
    return WFX_OK;
}

/* One file is one effect, however often and by whatever path it is named. */
static wfx_status register_plugin(const wfx_plugin_export *entry, const wfx_descriptor **out,
                                  wfx_error *err)
{
    wfx_native *native = loaded;
    while (native && native->entry != entry)
        native = native->next;
    if (!native) {
        wfx_status status = check_entry(entry, err);
        if (status == WFX_OK)
            status = copy_declarations(entry, &native, err);
        if (status == WFX_OK)
            status = wfx_native_validate(&native->plugin, err);
        if (status != WFX_OK) {
            free(native);
            return status;
        }
        wfx_native_adapt(native);
        native->next = loaded;
        loaded = native;
    }
    *out = &native->effect;
    return WFX_OK;
}

wfx_status wfx_native_load(const char *path, const wfx_descriptor **out, wfx_error *err)
{
    *out = NULL;
    void *library = NULL;
    pthread_mutex_lock(&lock);
    wfx_status status = open_library(path, &library, err);
    if (status == WFX_OK) {
        const wfx_plugin_export *entry = dlsym(library, "wfx_plugin_entry");
        status = entry ? register_plugin(entry, out, err) : refuse_other_format(library, err);
    }
    pthread_mutex_unlock(&lock);
    if (status == WFX_OK)
        return WFX_OK;
    /* So that a live chain reads the file anew once it has been fixed. */
    if (library)
        dlclose(library);
    return wfx_fail(err, status, "%s: %s", path, err->message);
}
