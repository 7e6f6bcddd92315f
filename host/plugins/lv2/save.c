#include "host/plugins/lv2/save.h"

#include <lv2/presets/presets.h>
#include <stdlib.h>
#include <string.h>

#include "host/plugins/lv2/instance.h"
#include "host/plugins/lv2/stderr_capture.h"
#include "host/plugins/lv2/urids.h"
#include "host/plugins/state_file.h"

/* lilv uses these in a string, but declares them only in a bundle. */
static const char PREFIXES[] = "@prefix atom: <" LV2_ATOM_PREFIX "> .\n"
                               "@prefix lv2: <" LV2_CORE_PREFIX "> .\n"
                               "@prefix pset: <" LV2_PRESETS_PREFIX "> .\n"
                               "@prefix rdf: <" LILV_NS_RDF "> .\n"
                               "@prefix rdfs: <" LILV_NS_RDFS "> .\n"
                               "@prefix state: <" LV2_STATE_PREFIX "> .\n"
                               "@prefix xsd: <" LILV_NS_XSD "> .\n";

static const void *port_value(const char *symbol, void *context, uint32_t *bytes, uint32_t *type)
{
    const wfx_lv2_instance *instance = context;
    LilvNode *name = lilv_new_string(wfx_lv2_world(), symbol);
    const LilvPlugin *lilv = instance->plugin->lilv;
    const uint32_t index = lilv_port_get_index(lilv, lilv_plugin_get_port_by_symbol(lilv, name));
    lilv_node_free(name);
    *bytes = sizeof(float);
    *type = instance->atoms.forge.Float;
    return &instance->ports[index].value;
}

/* It calls itself <>, so the file can be moved. NULL on failure. */
static char *describe_state(wfx_lv2_instance *instance, const char *path)
{
    const LV2_State_Interface *interface =
        lilv_instance_get_extension_data(instance->lilv, LV2_STATE__interface);
    if (interface && !interface->save)
        return NULL;
    char files[2 * PATH_MAX + sizeof ".files"];
    snprintf(files, sizeof files, "%s.files", path);
    const char *scratch = instance->features.scratch_folder;
    LilvState *state = lilv_state_new_from_instance(
        instance->plugin->lilv, instance->lilv, &wfx_lv2_map, *scratch ? scratch : NULL, files,
        NULL, files, port_value, instance, LV2_STATE_IS_POD | LV2_STATE_IS_PORTABLE,
        instance->features.list);
    LilvNode *uri = lilv_new_file_uri(wfx_lv2_world(), NULL, path);
    wfx_stderr_capture capture; /* for a warning about each path that is absolute */
    wfx_stderr_capture_begin(&capture);
    char *text = state && uri
                     ? lilv_state_to_string(wfx_lv2_world(), &wfx_lv2_map, &wfx_lv2_unmap, state,
                                            lilv_node_as_uri(uri), lilv_node_as_uri(uri))
                     : NULL;
    wfx_stderr_capture_end(&capture);
    lilv_node_free(uri);
    lilv_state_free(state);
    return text;
}

wfx_status wfx_lv2_save_state(void *handle, const char *path, wfx_error *err)
{
    wfx_state_file file;
    const wfx_status status = wfx_state_file_open(&file, path, err);
    if (status != WFX_OK)
        return status;
    char folder[PATH_MAX], absolute[2 * PATH_MAX], *text = NULL;
    if (realpath(file.staged.folder, folder)) {
        snprintf(absolute, sizeof absolute, "%s/%s", folder, basename(file.staged.target));
        text = describe_state(handle, absolute);
    }
    const bool given = text != NULL;
    if (given)
        fprintf(file.stream, "%s\n%s", PREFIXES, text);
    lilv_free(text);
    return wfx_state_file_close(&file, given, err);
}
