#include "host/plugins/plugins.h"

#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/folders.h"
#include "host/graph/phrase.h"
#include "host/plugins/adapter.h"
#include "host/plugins/adapter_path.h"
#include "host/plugins/folder_walk.h"
#include "host/plugins/hosted.h"
#include "host/plugins/native.h"
#include "host/plugins/sandbox/path.h"
#include "host/plugins/sandbox/remote.h"
#include "host/plugins/sandbox/sandbox.h"

typedef enum kind { KIND_LV2, KIND_LADSPA, KIND_CLAP, KIND_VST3, KIND_NATIVE, KIND_NAMED } kind;

/* A plugin that has been loaded. For a native one, `hosted` holds only the plugin. */
typedef struct registered {
    wfx_hosted hosted;
    char *first, *second; /* its selectors; the second may be empty */
    bool is_in_process;   /* if not, only children have loaded its code */
    struct registered *next;
} registered;

static registered *registry; /* under the formats' lock */
static void (*load_hook)(void);

static void search_native(wfx_plugin_found *found, void *context)
{
    wfx_walk_folders(getenv("WARPFX_PLUGIN_PATH"), WFX_WALK_TOP, "*.so", found, context);
}

/* Native plugins are found as the others are, and share nothing else with them. */
static const wfx_format native_format = {"plugin", {"file"}, .search = search_native};

static const wfx_format *format_of(const wfx_loader *loader)
{
    static const wfx_format *const formats[] = {
        [KIND_LV2] = &wfx_lv2_format,   [KIND_LADSPA] = &wfx_ladspa_format,
        [KIND_CLAP] = &wfx_clap_format, [KIND_VST3] = &wfx_vst3_format,
        [KIND_NATIVE] = &native_format, [KIND_NAMED] = &native_format,
    };
    return formats[loader - wfx_plugin_loaders];
}

typedef struct lookup {
    const char *name;
    char path[PATH_MAX]; /* of the first file to have it, with or without its extension */
} lookup;

static void match_name(void *context, const char *const *selectors)
{
    lookup *wanted = context;
    const char *name = basename(selectors[0]);
    const size_t length = strlen(wanted->name);
    if (!*wanted->path && !strncmp(name, wanted->name, length) &&
        (!name[length] || name + length == strrchr(name, '.')))
        snprintf(wanted->path, sizeof wanted->path, "%s", selectors[0]);
}

static bool has_native(const char *name)
{
    lookup wanted = {.name = name};
    if (!strchr(name, '.'))
        search_native(match_name, &wanted);
    return *wanted.path != '\0';
}

/* A bare name is a file in `folder` or, failing that, one that is installed. */
static wfx_status find_file(const wfx_loader *loader, const char *name, const char *folder,
                            char path[static PATH_MAX], wfx_error *err)
{
    const char *rest = name, *base = wfx_path_base(&rest, folder);
    lookup wanted = {.name = name};
    snprintf(wanted.path, sizeof wanted.path, "%s%s", base, rest);

    struct stat file;
    const bool is_bundle = format_of(loader) == &wfx_vst3_format && strcasestr(name, ".vst3");
    if (!strchr(name, '/') &&
        (!loader->name || stat(wanted.path, &file) != 0 || !(S_ISREG(file.st_mode) || is_bundle))) {
        *wanted.path = '\0';
        format_of(loader)->search(match_name, &wanted);
        if (!*wanted.path)
            return wfx_fail(err, WFX_ERR_FILE,
                            "%s: no file named " WFX_QUOTED
                            " is installed; give its path, or see 'warpfx list plugins'",
                            format_of(loader)->name, name);
    }
    if (!realpath(wanted.path, path))
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot load the plugin: %s; check the path",
                        wanted.path, strerror(errno));
    return WFX_OK;
}

static wfx_status find_or_add(const wfx_loader *loader, const char *const *selectors,
                              bool in_process, const wfx_loaded **out, wfx_error *err);

/* The same plugin, loaded into this process if it was not. */
static wfx_status find_in_process(wfx_hosted **hosted, wfx_error *err)
{
    const wfx_loaded *plugin = &(*hosted)->plugin, *own;
    wfx_remote_end_spare((*hosted)->remote);
    wfx_formats_lock();
    const wfx_status status = find_or_add(plugin->loader, plugin->chosen, true, &own, err);
    wfx_formats_unlock();
    if (status != WFX_OK)
        return status;
    *hosted = (wfx_hosted *)own->effect;
    return wfx_plugin_info_check_same(wfx_plugin_info_of(plugin), &(*hosted)->info, err);
}

static wfx_status open_hosted(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    wfx_hosted *hosted = (wfx_hosted *)opening->effect;
    const bool is_sandboxed = wfx_hosted_is_sandboxed(hosted, opening->values);
    wfx_status status = is_sandboxed ? WFX_OK : find_in_process(&hosted, err);
    if (status == WFX_OK)
        status = wfx_adapter_open(hosted, is_sandboxed ? wfx_remote_probe : wfx_adapter_probe,
                                  opening, effect, shape, err);
    if (status == WFX_OK)
        ((wfx_adapted *)*effect)->is_sandboxed = is_sandboxed;
    return status;
}

static const wfx_sandbox_path *sandbox_of(const void *effect)
{
    return ((const wfx_adapted *)effect)->is_sandboxed ? &wfx_remote_path : NULL;
}

static wfx_status describe_in_process(wfx_hosted *hosted, wfx_error *err)
{
    wfx_plugin_info *info = &hosted->info;
    wfx_thread_watch watch;
    wfx_thread_watch_begin(&watch);
    const wfx_status status = info->format->describe(hosted->plugin.chosen, info, err);
    wfx_thread_watch_collect(&watch, &hosted->threads);
    wfx_thread_watch_end(&watch);
    return status;
}

static wfx_status describe_hosted(wfx_hosted *hosted, bool in_process, wfx_error *err)
{
    wfx_plugin_info *info = &hosted->info;
    hosted->remote = wfx_remote_create(info->format, hosted->plugin.chosen);
    if (!hosted->remote)
        return wfx_out_of_memory(err);
    const wfx_status status = in_process ? describe_in_process(hosted, err)
                                         : wfx_remote_describe(hosted->remote, info, err);
    if (status != WFX_OK)
        return status;
    hosted->effect = wfx_adapter;
    hosted->effect.open = open_hosted;
    hosted->plugin.sandbox_of = sandbox_of;
    if (info->inputs && info->outputs)
        return wfx_hosted_declare(hosted, err);
    const char *lack = info->inputs    ? "output, as a meter or an analyser does"
                       : info->outputs ? "input, as an instrument or a generator does"
                                       : "input and output, as a MIDI or control plugin does";
    return wfx_fail(err, WFX_ERR_CONTENT, "%s lacks audio %s; " WFX_ONLY_EFFECTS, info->name, lack);
}

static wfx_status add(const wfx_loader *loader, const char *const *selectors, registered *added,
                      wfx_error *err)
{
    wfx_loaded *plugin = &added->hosted.plugin;
    plugin->loader = loader;
    added->first = strdup(selectors[0]);
    added->second = strdup(selectors[1] ? selectors[1] : "");
    if (!added->first || !added->second)
        return wfx_out_of_memory(err);
    plugin->word = format_of(loader)->name;
    plugin->selectors = format_of(loader)->selectors;
    plugin->chosen[0] = added->first;
    plugin->chosen[1] = selectors[1] ? added->second : NULL;
    if (load_hook && added->is_in_process)
        load_hook();

    if (format_of(loader) != &native_format) {
        added->hosted.info.format = format_of(loader);
        return describe_hosted(&added->hosted, added->is_in_process, err);
    }
    plugin->title = basename(added->first);
    return wfx_native_load(selectors[0], &plugin->effect, err);
}

static wfx_status find_or_add(const wfx_loader *loader, const char *const *selectors,
                              bool in_process, const wfx_loaded **out, wfx_error *err)
{
    for (const registered *known = registry; known; known = known->next) {
        *out = &known->hosted.plugin;
        if ((*out)->loader == loader && known->is_in_process == in_process &&
            !strcmp(known->first, selectors[0]) &&
            !strcmp(known->second, selectors[1] ? selectors[1] : ""))
            return WFX_OK;
    }
    registered *added = calloc(1, sizeof *added);
    if (!added)
        return wfx_out_of_memory(err);
    added->is_in_process = in_process;
    const wfx_status status = add(loader, selectors, added, err);
    if (status != WFX_OK) {
        wfx_hosted_release(&added->hosted);
        wfx_remote_destroy(added->hosted.remote);
        free(added->first);
        free(added->second);
        free(added);
        return status;
    }
    added->next = registry;
    registry = added;
    *out = &added->hosted.plugin;
    return WFX_OK;
}

static wfx_status load(const wfx_loader *loader, const char *const *chosen, const char *folder,
                       const wfx_loaded **out, wfx_error *err)
{
    char path[PATH_MAX];
    const bool is_file = !strcmp(format_of(loader)->selectors[0], "file");
    const char *selectors[] = {is_file ? path : chosen[0], chosen[1]};
    const bool in_process = !wfx_sandbox.is_default || format_of(loader) == &native_format;

    wfx_formats_lock();
    wfx_status status = is_file ? find_file(loader, chosen[0], folder, path, err) : WFX_OK;
    if (status == WFX_OK)
        status = find_or_add(loader, selectors, in_process, out, err);
    wfx_formats_unlock();
    return status;
}

const wfx_loader wfx_plugin_loaders[] = {
    [KIND_LV2] = {"lv2", .selectors = wfx_lv2_format.selectors, .load = load},
    [KIND_LADSPA] = {"ladspa", .selectors = wfx_ladspa_format.selectors, .load = load},
    [KIND_CLAP] = {"clap", .selectors = wfx_clap_format.selectors, .load = load},
    [KIND_VST3] = {"vst3", .selectors = wfx_vst3_format.selectors, .load = load},
    [KIND_NATIVE] = {"plugin", .selectors = native_format.selectors, .load = load},
    [KIND_NAMED] = {.has = has_native, .load = load},
    {0},
};

void wfx_plugins_search(const wfx_loader *loader, wfx_plugin_found *found, void *context)
{
    wfx_formats_lock();
    format_of(loader)->search(found, context);
    wfx_formats_unlock();
}

void wfx_plugins_locate(const wfx_loader *loader, const char *selector, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", selector);
    wfx_formats_lock();
    if (format_of(loader)->locate)
        format_of(loader)->locate(selector, path);
    wfx_formats_unlock();
}

wfx_status wfx_plugins_expand(const wfx_loader *loader, const char *selector,
                              wfx_plugin_found *found, void *context, wfx_error *err)
{
    if (!format_of(loader)->expand) {
        found(context, (const char *[WFX_MAX_SELECTORS]){selector});
        return WFX_OK;
    }
    wfx_formats_lock();
    const wfx_status status = format_of(loader)->expand(selector, found, context, err);
    wfx_formats_unlock();
    return status;
}

const wfx_plugin_info *wfx_plugin_info_of(const wfx_loaded *plugin)
{
    return plugin->is_hosted ? &((const wfx_hosted *)plugin->effect)->info : NULL;
}

void wfx_plugin_trace(const wfx_loaded *plugin, const wfx_value *values, const wfx_tracer *tracer)
{
    const registered *self =
        (const void *)((const char *)plugin - offsetof(registered, hosted.plugin));
    const wfx_hosted *hosted = &self->hosted;
    const wfx_format *format = plugin->is_hosted ? hosted->info.format : &native_format;
    tracer->fact(tracer->context, self->second);
    if (!format->trace) {
        tracer->file(tracer->context, self->first);
        return;
    }
    const wfx_value *state = wfx_hosted_state(hosted, values);
    wfx_formats_lock();
    format->trace(&hosted->info, wfx_hosted_preset(hosted, values), state ? state->texts[0] : NULL,
                  tracer);
    wfx_formats_unlock();
}

void wfx_plugins_describe_only(double wait_seconds)
{
    wfx_adapter_describe_only(wait_seconds);
}

void wfx_plugins_on_load(void (*hook)(void))
{
    load_hook = hook;
}

void wfx_plugins_end_children(void)
{
    wfx_formats_lock();
    for (const registered *known = registry; known; known = known->next)
        wfx_remote_end_spare(known->hosted.remote);
    wfx_formats_unlock();
}
