/* An item's "path" is the index of its folder, a colon and its name; a built-in preset's is its
 * name alone. */
#include "host/page/catalog.h"

#include <ctype.h>
#include <fnmatch.h>

#include "effects/builtin.h"
#include "host/graph/preset_search.h"
#include "host/graph/spec.h"
#include "host/page/json.h"
#include "host/page/structure.h"

static const char *kind_of_file(const char *name)
{
    static const char *const kinds[][2] = {
        {"preset", "*.@(yaml|yml)"},
        {"ir", "*.@(wav|wave|w64|rf64|flac|aif|aiff|aifc|caf|ogg|irs)"},
        {"model", "*.nam"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (fnmatch(kinds[i][1], name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return kinds[i][0];
    return "other";
}

const char *wfx_catalog_kind_for(const wfx_param *param)
{
    if (!strcmp(param->name, "ir") || !strcmp(param->name, "hrir"))
        return "ir";
    return strcmp(param->name, "model") != 0 ? "other" : "model";
}

const char *wfx_catalog_summary(const wfx_descriptor *effect)
{
    return effect ? effect->summary : "Runs several effects as one, with one wet and dry";
}

static json_t *describe_effect(const wfx_descriptor *effect)
{
    const wfx_param *file = wfx_required_file(effect);
    json_t *needs =
        file ? json_pack("{ss ss}", "key", file->name, "kind", wfx_catalog_kind_for(file)) : NULL;
    return json_pack("{ss ss so?}", "name", wfx_effect_name(effect), "summary",
                     wfx_catalog_summary(effect), "needs", needs);
}

/* A name that is not UTF-8 is left out, since neither JSON nor a preset can hold it. */
static void add_file(void *items, size_t folder, const char *name)
{
    json_t *path = json_sprintf("%zu:%s", folder, name);
    if (path)
        json_array_append_new(
            items, json_pack("{ss ss so}", "kind", kind_of_file(name), "name", name, "path", path));
}

/* One of the user's own presets may hide it, and is not in the library. */
static bool is_builtin_preset(const char *name)
{
    char *path = NULL;
    const bool found = wfx_preset_builtin(name) &&
                       wfx_preset_find(name, &path, &(wfx_error){0}) == WFX_OK && !path;
    free(path);
    return found;
}

/* Some need a file to be named, and cannot be loaded with a click. */
static bool is_whole(const char *preset)
{
    wfx_graph_spec *spec;
    const wfx_spec_source source = {wfx_builtin_effects, .preset = preset};
    const wfx_status status = wfx_spec_create(&source, &spec, &(wfx_error){0});
    wfx_spec_destroy(spec);
    return status == WFX_OK;
}

static void add_builtin_presets(json_t *items)
{
    wfx_preset_list list;
    wfx_preset_list_all(&list, &(wfx_error){0});
    for (const wfx_named_preset *each = list.presets; each < list.presets + list.count; each++)
        if (!each->path && is_whole(each->name))
            json_array_append_new(items, json_pack("{ss ss ss sb}", "kind", "preset", "name",
                                                   each->name, "path", each->name, "builtin", 1));
    wfx_preset_list_release(&list);
}

json_t *wfx_catalog_describe(const wfx_library *library, wfx_listener listener)
{
    json_t *effects = json_array(), *items = json_array();
    for (const wfx_descriptor *const *each = wfx_builtin_effects; *each; each++)
        json_array_append_new(effects, describe_effect(*each));
    for (const wfx_descriptor *const *each = wfx_routing_effects; *each; each++)
        json_array_append_new(effects, describe_effect(*each));
    json_array_append_new(effects, describe_effect(NULL));

    if (!wfx_library_list(library, add_file, items))
        wfx_tell(listener, WFX_WARNING,
                 "the page lists only the first %d files and folders; give option 'library' "
                 "smaller ones",
                 WFX_MOST_LISTED);
    add_builtin_presets(items);
    return json_pack("{ss so so sb}", "type", "catalog", "effects", effects, "library", items,
                     "can_write", library->count > 0);
}

wfx_status wfx_catalog_find_file(const wfx_library *library, const char *item,
                                 char path[static PATH_MAX], wfx_error *err)
{
    char *colon;
    const size_t folder = strtoul(item, &colon, 10);
    if (isdigit((unsigned char)*item) && *colon == ':')
        return wfx_library_find(library, folder, colon + 1, path, err);
    return wfx_library_find(library, library->count, item, path, err);
}

wfx_status wfx_catalog_find_preset(const wfx_library *library, const char *item,
                                   char preset[static PATH_MAX], wfx_error *err)
{
    if (is_builtin_preset(item)) {
        snprintf(preset, PATH_MAX, "%s", item);
        return WFX_OK;
    }
    const wfx_status status = wfx_catalog_find_file(library, item, preset, err);
    if (status == WFX_OK && strcmp(kind_of_file(item), "preset") != 0)
        return wfx_fail(err, WFX_ERR_FILE, WFX_QUOTED " is not a preset; choose a .yaml file",
                        wfx_library_name(library, preset).text);
    return status;
}
