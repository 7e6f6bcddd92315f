#include "host/page/access.h"

#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/base/folders.h"
#include "host/graph/reads.h"
#include "host/graph/spec.h"
#include "host/plugins/plugins.h"

/* Always lets the walk go on to the next file. */
static bool trust_file(void *context, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        json_object_set_new_nocheck(context, real, json_true());
    return false;
}

static bool is_among(const json_t *real_paths, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) && json_object_get(real_paths, real);
}

wfx_access wfx_access_for(const wfx_library *library)
{
    const wfx_access self = {library, json_object()};
    for (const wfx_descriptor *const *effect = wfx_builtin_effects; *effect; effect++) {
        for (size_t i = 0; i < (*effect)->param_count; i++) {
            const wfx_param *param = &(*effect)->params[i];
            if (param->type == WFX_PARAM_FILES && param->fallback && *param->fallback == '/')
                trust_file(self.trusted, param->fallback);
        }
    }
    return self;
}

void wfx_access_release(wfx_access *policy)
{
    json_decref(policy->trusted);
}

static bool names_a_file(const char *const *selectors)
{
    return selectors && !strcmp(selectors[0], "file");
}

static void trust_plugins(wfx_access *self, const wfx_entry *entry)
{
    for (; entry; entry = entry->next) {
        if (entry->plugin && names_a_file(entry->plugin->selectors))
            trust_file(self->trusted, entry->plugin->chosen[0]);
        trust_plugins(self, entry->members);
    }
}

void wfx_access_trust(wfx_access *policy, const wfx_graph_spec *spec)
{
    wfx_spec_find_file(spec, trust_file, policy->trusted);
    trust_plugins(policy, spec->first);
}

typedef struct inspection {
    const wfx_access *policy;
    wfx_error *err;
} inspection;

static bool is_forbidden(void *context, const char *path)
{
    const inspection *self = context;
    if (wfx_library_holds(self->policy->library, path) || is_among(self->policy->trusted, path))
        return false;
    wfx_error_set(self->err,
                  "the chain names " WFX_QUOTED ", which is not a file in the library; move it "
                  "there, or add its folder with option 'library'",
                  wfx_library_name(self->policy->library, path).text);
    return true;
}

wfx_status wfx_access_check(const wfx_access *policy, const wfx_graph_spec *spec, wfx_error *err)
{
    return wfx_spec_find_file(spec, is_forbidden, &(inspection){policy, err}) ? WFX_ERR_FILE
                                                                              : WFX_OK;
}

static void add_installed(void *context, const char *const *selectors)
{
    trust_file(context, selectors[0]);
}

/* A bare name that is no file beside the preset is looked for among those that are installed. */
static bool may_load(const wfx_access *policy, const wfx_loader *loader, const char *name,
                     const char *folder)
{
    char path[PATH_MAX], real[PATH_MAX];
    const char *rest = name, *base = wfx_path_base(&rest, folder);
    snprintf(path, sizeof path, "%s%s", base, rest);
    if ((!strchr(name, '/') && !realpath(path, real)) || is_among(policy->trusted, path))
        return true;
    json_t *installed = json_object();
    wfx_plugins_search(loader, add_installed, installed);
    const bool is_installed = is_among(installed, path);
    json_decref(installed);
    return is_installed;
}

/* Being in the library is not enough: a pack of presets from anywhere may have been put there. */
wfx_status wfx_access_load_plugin(const wfx_access *policy, const wfx_loader *loader,
                                  const char *const *chosen, const char *folder,
                                  const wfx_loaded **out, wfx_error *err)
{
    if (names_a_file(loader->selectors) && !may_load(policy, loader, chosen[0], folder))
        return wfx_fail(err, WFX_ERR_FILE,
                        "the plugin " WFX_QUOTED
                        " is not installed, and the page loads only installed plugins; "
                        "install it, or start warpfx with this preset",
                        chosen[0]);
    return loader->load(loader, chosen, folder, out, err);
}

/* A loader has no context pointer, so these are set while a preset is read. */
static const wfx_access *reading;
static const wfx_loader *guarded_loaders;

static wfx_status load_guarded(const wfx_loader *guarded, const char *const *chosen,
                               const char *folder, const wfx_loaded **out, wfx_error *err)
{
    return wfx_access_load_plugin(reading, &wfx_plugin_loaders[guarded - guarded_loaders], chosen,
                                  folder, out, err);
}

wfx_status wfx_access_check_preset(const wfx_access *policy, const char *preset, wfx_error *err)
{
    size_t count = 0;
    while (wfx_plugin_loaders[count].load)
        count++;
    wfx_loader *loaders = calloc(count + 1, sizeof *loaders);
    if (!loaders)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        loaders[i] = wfx_plugin_loaders[i];
        loaders[i].load = load_guarded;
    }
    reading = policy;
    guarded_loaders = loaders;
    const wfx_spec_source source = {wfx_builtin_effects, preset, .loaders = loaders};
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_create(&source, &spec, err);
    free(loaders);
    if (status == WFX_OK)
        status = wfx_access_check(policy, spec, err);
    wfx_spec_destroy(spec);
    return status;
}
