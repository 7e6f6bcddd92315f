#include "host/control/target.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "host/base/library.h"
#include "host/base/same_file.h"
#include "host/graph/preset_search.h"

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file;
    return stat(path, &file) == 0 && wfx_path_leads_to(other_path, &file);
}

/* `spec` itself stays as it was read. */
static wfx_status play_with_pedals(wfx_processor *processor, const wfx_graph_spec *spec,
                                   wfx_pedals pedals, wfx_error *err)
{
    wfx_graph_spec *copy;
    wfx_status status = wfx_spec_copy(spec, &copy, err);
    if (status != WFX_OK)
        return status;
    wfx_pedals_apply(pedals, copy);
    status = wfx_checked(wfx_processor_load(processor, copy), err);
    wfx_spec_destroy(copy);
    return status;
}

/* Takes a file's path, or else NULL and the name of a built-in preset. */
static wfx_status load(wfx_target *target, wfx_processor *processor, const char *path,
                       const char *name, wfx_pedals pedals, wfx_error *err)
{
    wfx_spec_source source = {.effects = target->source.effects,
                              .loaders = target->source.loaders,
                              .preset = path ? path : name,
                              .is_shared = target->source.is_shared};
    const char *first = target->source.preset;
    if (path ? is_same_file(path, target->first_path) : first && !strcmp(name, first)) {
        source.overrides = target->source.overrides;
        source.override_count = target->source.override_count;
        source.automation = target->source.automation;
        source.automation_count = target->source.automation_count;
    }
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_create(&source, &spec, err);
    if (status == WFX_OK)
        status = play_with_pedals(processor, spec, pedals, err);
    wfx_spec_destroy(status == WFX_OK ? target->loaded : spec);
    if (status == WFX_OK) {
        target->loaded = spec;
        target->loads++;
        target->edited = false;
    }
    return status;
}

/* Either may be NULL. */
static void adopt(wfx_target *target, const char *preset, const char *path)
{
    wfx_target named = *target;
    snprintf(named.preset, sizeof named.preset, "%s", preset ? preset : "");
    snprintf(named.path, sizeof named.path, "%s", path ? path : "");
    const char *slash = strrchr(named.preset, '/'), *name = slash ? slash + 1 : named.preset;
    const char *dot = strrchr(name, '.');
    const bool has_extension =
        dot && dot > name && (!strcasecmp(dot, ".yaml") || !strcasecmp(dot, ".yml"));
    snprintf(named.name, sizeof named.name, "%.*s", has_extension ? (int)(dot - name) : NAME_MAX,
             name);
    *target = named;
}

wfx_status wfx_target_begin(wfx_target *target, wfx_spec_source source, const wfx_graph_spec *spec,
                            wfx_error *err)
{
    target->source = source;
    adopt(target, source.preset, spec->preset_path);
    memcpy(target->first_path, target->path, sizeof target->first_path);
    return wfx_spec_copy(spec, &target->loaded, err);
}

void wfx_target_release(wfx_target *target)
{
    wfx_spec_destroy(target->loaded);
}

bool wfx_target_is(const wfx_target *target, const char *preset)
{
    return !strcmp(target->preset, preset) || !strcmp(target->name, preset) ||
           is_same_file(preset, target->path);
}

wfx_status wfx_target_load(wfx_target *target, wfx_processor *processor, const char *preset,
                           wfx_pedals pedals, wfx_error *err)
{
    char *path;
    wfx_status status = wfx_preset_find(preset, &path, err);
    if (status == WFX_OK)
        status = load(target, processor, path, preset, pedals, err);
    if (status == WFX_OK)
        adopt(target, preset, path);
    free(path);
    return status;
}

wfx_status wfx_target_reload(wfx_target *target, wfx_processor *processor, wfx_pedals pedals,
                             wfx_error *err)
{
    return load(target, processor, target->path, NULL, pedals, err);
}

static void keep_as_loaded(wfx_target *target, const wfx_graph_spec *spec)
{
    wfx_graph_spec *copy;
    if (wfx_spec_copy(spec, &copy, &(wfx_error){0}) == WFX_OK) {
        wfx_spec_destroy(target->loaded);
        target->loaded = copy;
    }
}

void wfx_target_saved(wfx_target *target, const wfx_graph_spec *spec, const char *path)
{
    keep_as_loaded(target, spec);
    if (is_same_file(path, target->first_path))
        *target->first_path = '\0';
    adopt(target, path, path);
    target->edited = false;
}

void wfx_target_return_to(wfx_target *target, const wfx_graph_spec *spec, const char *preset,
                          const char *path, const wfx_graph_spec *loaded)
{
    keep_as_loaded(target, loaded);
    adopt(target, preset, path);
    char *now, *then;
    wfx_spec_write_yaml(spec, &now, &(wfx_error){0});
    wfx_spec_write_yaml(target->loaded, &then, &(wfx_error){0});
    target->edited = !now || !then || strcmp(now, then) != 0;
    free(now);
    free(then);
}
