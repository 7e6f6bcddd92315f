#include "host/plugins/lv2/presets.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <lv2/presets/presets.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/plugins/lv2/stderr_capture.h"
#include "host/plugins/lv2/urids.h"

/* NULL if it has none. It may be in the manifest, which spares reading the preset itself. */
static LilvNode *label_of(const LilvNode *preset)
{
    LilvNode *label = wfx_lv2_get(preset, LILV_NS_RDFS "label");
    if (!label && lilv_world_load_resource(wfx_lv2_world(), preset) > 0)
        label = wfx_lv2_get(preset, LILV_NS_RDFS "label");
    return label;
}

/* Its label, unless another of the presets shares it: then its URI. */
static char *name_of(const LilvNodes *presets, const LilvNode *preset)
{
    LilvNode *label = label_of(preset);
    LilvNodes *bearers = label ? lilv_world_find_nodes(wfx_lv2_world(), NULL,
                                                       wfx_lv2_node(LILV_NS_RDFS "label"), label)
                               : NULL;
    unsigned namesakes = 0;
    LILV_FOREACH(nodes, at, bearers)
    namesakes += lilv_nodes_contains(presets, lilv_nodes_get(bearers, at));
    char *name = strdup(lilv_node_as_string(label && namesakes <= 1 ? label : preset));
    lilv_nodes_free(bearers);
    lilv_node_free(label);
    return name;
}

/* Loads every preset's label, so that duplicates can be found. */
static LilvNodes *presets_of(const LilvPlugin *lilv)
{
    LilvNodes *presets = lilv_plugin_get_related(lilv, wfx_lv2_node(LV2_PRESETS__Preset));
    LILV_FOREACH(nodes, at, presets)
    lilv_node_free(label_of(lilv_nodes_get(presets, at)));
    return presets;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

wfx_status wfx_lv2_list_presets(const LilvPlugin *lilv, wfx_plugin_info *info, wfx_error *err)
{
    LilvNodes *presets = presets_of(lilv);
    info->presets = calloc(lilv_nodes_size(presets) + 1, sizeof *info->presets);
    bool listed = info->presets != NULL;
    LILV_FOREACH(nodes, at, presets)
    {
        char *name = listed ? name_of(presets, lilv_nodes_get(presets, at)) : NULL;
        listed = name != NULL;
        if (listed)
            info->presets[info->preset_count++] = name;
    }
    lilv_nodes_free(presets);
    if (!listed)
        return wfx_out_of_memory(err);
    qsort(info->presets, info->preset_count, sizeof *info->presets, by_name);
    return WFX_OK;
}

wfx_status wfx_lv2_read_preset(const LilvPlugin *lilv, const char *name, LilvState **state,
                               wfx_error *err)
{
    wfx_stderr_capture capture;
    LilvNodes *presets = presets_of(lilv);
    wfx_stderr_capture_begin(&capture);
    LILV_FOREACH(nodes, at, presets)
    {
        const LilvNode *preset = lilv_nodes_get(presets, at);
        char *own_name = name_of(presets, preset);
        if (!*state && own_name && strcmp(own_name, name) == 0 &&
            lilv_world_load_resource(wfx_lv2_world(), preset) >= 0)
            *state = lilv_state_new_from_world(wfx_lv2_world(), &wfx_lv2_map, preset);
        free(own_name);
    }
    wfx_stderr_capture_end(&capture);
    lilv_nodes_free(presets);
    if (!*state || *capture.first_line)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: the preset cannot be read (%s); save it again",
                        name, capture.first_line);
    return WFX_OK;
}

static int may_hold_state(const struct dirent *entry)
{
    return fnmatch("*.ttl", entry->d_name, FNM_PERIOD) == 0 &&
           strcmp(entry->d_name, "manifest.ttl") != 0;
}

static wfx_status find_state_file(const char *path, char file[PATH_MAX], wfx_error *err)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, may_hold_state, NULL);
    snprintf(file, PATH_MAX, "%s%s%s", path, count == 1 ? "/" : "",
             count == 1 ? entries[0]->d_name : "");
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);

    if (count == 0 || count > 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the folder holds %d saved states, not one; name the .ttl file itself",
                        path, count);
    if (access(file, R_OK) != 0)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s; check the path", file, strerror(errno));
    return WFX_OK;
}

wfx_status wfx_lv2_read_state(const LilvPlugin *lilv, const char *path, LilvState **state,
                              wfx_error *err)
{
    char file[PATH_MAX];
    const wfx_status status = find_state_file(path, file, err);
    if (status != WFX_OK)
        return status;

    /* After a syntax error lilv returns what it has read so far; only its message on standard error
     * shows the failure. */
    wfx_stderr_capture capture;
    wfx_stderr_capture_begin(&capture);
    *state = lilv_state_new_from_file(wfx_lv2_world(), &wfx_lv2_map, NULL, file);
    wfx_stderr_capture_end(&capture);
    const LilvNode *owner = *state ? lilv_state_get_plugin_uri(*state) : NULL;
    if (!owner || *capture.first_line)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: not a saved LV2 state (%s); save one from another LV2 host", file,
                        capture.first_line);
    if (!lilv_node_equals(owner, lilv_plugin_get_uri(lilv)))
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: this is a state of %s; use it with that plugin",
                        file, lilv_node_as_string(owner));
    return WFX_OK;
}
