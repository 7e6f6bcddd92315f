#include "host/control/target.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/library.h"
#include "host/base/same_file.h"
#include "host/graph/preset_search.h"

/* A preset that cannot be watched is only a warning: playing goes on. */
static void follow(wfx_target *target, const char *path)
{
    wfx_error err;
    if (wfx_watch_follow(&target->watch, path, &err) != WFX_OK)
        wfx_tell(target->listener, WFX_WARNING, "%s", err.message);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file;
    return stat(path, &file) == 0 && wfx_path_leads_to(other_path, &file);
}

/* Takes a file's path, or else NULL and the name of a built-in preset. */
static wfx_status load(const wfx_target *target, const char *path, const char *name, wfx_error *err)
{
    wfx_spec_source source = {.effects = target->source.effects,
                              .loaders = target->source.loaders,
                              .preset = path ? path : name};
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
        status = wfx_checked(wfx_processor_load(target->processor, spec), err);
    wfx_spec_destroy(spec);
    return status;
}

void wfx_target_reload_if_saved(wfx_target *target)
{
    if (!wfx_watch_saved(&target->watch))
        return;
    const char *path = target->watch.path;
    follow(target, path);
    wfx_error err;
    if (load(target, path, NULL, &err) == WFX_OK)
        wfx_tell(target->listener, WFX_NOTE, "%sreloaded %s", target->label, path);
    else
        wfx_tell(target->listener, WFX_WARNING, "%skept the old sound: %s", target->label,
                 err.message);
}

wfx_status wfx_target_load(wfx_target *target, const char *preset, wfx_error *line)
{
    char *path;
    wfx_status status = wfx_preset_find(preset, &path, line);
    if (status == WFX_OK)
        status = load(target, path, preset, line);
    if (status == WFX_OK) {
        follow(target, path ? path : "");
        snprintf(target->loaded, sizeof target->loaded, "%s", preset);
        wfx_error_set(line, "loaded %s", path ? path : preset);
    }
    free(path);
    return status;
}

void wfx_target_begin(wfx_target *target, const char *preset_path)
{
    snprintf(target->first_path, sizeof target->first_path, "%s", preset_path);
    follow(target, preset_path);
}
