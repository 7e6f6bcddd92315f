#include "host/plugins/lv2/plugin.h"

#include <dlfcn.h>
#include <lv2/buf-size/buf-size.h>
#include <lv2/options/options.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/plugins/lv2/features.h"
#include "host/plugins/lv2/presets.h"
#include "host/plugins/lv2/stderr_capture.h"

#define DOAP_NAME "http://usefulinc.com/ns/doap#name"

static const LilvPlugin *find(LilvWorld *world, const char *uri)
{
    const LilvPlugins *plugins = lilv_world_get_all_plugins(world);
    LILV_FOREACH(plugins, at, plugins)
    {
        const LilvPlugin *plugin = lilv_plugins_get(plugins, at);
        if (wfx_lv2_is(lilv_plugin_get_uri(plugin), uri))
            return plugin;
    }
    return NULL;
}

/* Lists the features or options that the plugin requires under a property, and that warpfx
 * lacks. */
static void list_unmet(const LilvPlugin *lilv, const char *property, bool (*given)(const char *),
                       wfx_error *list)
{
    LilvNodes *demands = lilv_plugin_get_value(lilv, wfx_lv2_node(property));
    LILV_FOREACH(nodes, at, demands)
    {
        const char *uri = lilv_node_as_string(lilv_nodes_get(demands, at));
        if (!given(uri))
            wfx_error_set(list, "%s%s%s", list->message, *list->message ? " and " : "", uri);
    }
    lilv_nodes_free(demands);
}

static wfx_status check_demands(const LilvPlugin *lilv, wfx_error *err)
{
    wfx_error unmet = {""};
    list_unmet(lilv, LV2_CORE__requiredFeature, wfx_lv2_gives_feature, &unmet);
    list_unmet(lilv, LV2_OPTIONS__requiredOption, wfx_lv2_gives_option, &unmet);
    if (*unmet.message)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin requires %s, which warpfx lacks; use another plugin",
                        unmet.message);
    return WFX_OK;
}

/* The binary is loaded here first, because lilv would print why it failed, and unload the code with
 * the last instance. */
static wfx_status load_code(const LilvPlugin *lilv, wfx_error *err)
{
    const LilvNode *uri = lilv_plugin_get_library_uri(lilv);
    char *path = uri ? lilv_file_uri_parse(lilv_node_as_uri(uri), NULL) : NULL;
    if (!path)
        return wfx_fail(err, WFX_ERR_CONTENT, "the plugin names no binary; install it again");
    const bool loaded = dlopen(path, RTLD_NOW) != NULL;
    lilv_free(path);
    if (!loaded)
        return wfx_fail(err, WFX_ERR_FILE, "%s; install the plugin again", dlerror());
    return WFX_OK;
}

static uint32_t block_bound(const LilvPlugin *lilv, const char *property, uint32_t otherwise)
{
    const double frames = wfx_lv2_take_number(wfx_lv2_get(lilv_plugin_get_uri(lilv), property), 0);
    return frames >= 1 && frames <= WFX_MAX_BLOCK_FRAMES ? (uint32_t)frames : otherwise;
}

static void describe_blocks(wfx_lv2_plugin *plugin, wfx_plugin_info *info)
{
    const LilvPlugin *lilv = plugin->lilv;
    info->min_block_frames = block_bound(lilv, LV2_BUF_SIZE__minBlockLength, 1);
    plugin->max_block_frames =
        block_bound(lilv, LV2_BUF_SIZE__maxBlockLength, WFX_MAX_BLOCK_FRAMES);

    /* Coarse blocks are given even if that feature is only optional, as some convolvers fall silent
     * without them. */
    LilvNodes *required = lilv_plugin_get_required_features(lilv);
    info->needs_fixed_blocks =
        info->min_block_frames > 1 ||
        lilv_nodes_contains(required, wfx_lv2_node(LV2_BUF_SIZE__fixedBlockLength)) ||
        lilv_nodes_contains(required, wfx_lv2_node(LV2_BUF_SIZE__powerOf2BlockLength)) ||
        lilv_plugin_has_feature(lilv, wfx_lv2_node(LV2_BUF_SIZE__coarseBlockLength));
    lilv_nodes_free(required);
}

static wfx_status read_data(wfx_lv2_plugin *plugin, wfx_plugin_info *info, wfx_error *err)
{
    wfx_stderr_capture capture;
    wfx_stderr_capture_begin(&capture);
    const bool sound = lilv_plugin_verify(plugin->lilv);
    wfx_stderr_capture_end(&capture);
    if (!sound)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin's description is broken (%s); install it again",
                        *capture.first_line ? capture.first_line : "it has no name or no ports");

    info->name = wfx_lv2_take_text(wfx_lv2_get(lilv_plugin_get_uri(plugin->lilv), DOAP_NAME));
    if (!info->name)
        info->name = strdup(lilv_node_as_uri(lilv_plugin_get_uri(plugin->lilv)));
    if (!info->name)
        return wfx_out_of_memory(err);

    wfx_stderr_capture_begin(&capture);
    info->maker = wfx_lv2_take_text(lilv_plugin_get_author_name(plugin->lilv));
    describe_blocks(plugin, info);
    wfx_status status = check_demands(plugin->lilv, err);
    if (status == WFX_OK)
        status = wfx_lv2_describe_ports(plugin, info, err);
    if (status == WFX_OK)
        status = wfx_lv2_describe_controls(plugin, info, err);
    if (status == WFX_OK)
        status = wfx_lv2_list_presets(plugin->lilv, info, err);
    wfx_stderr_capture_end(&capture);
    return status;
}

wfx_status wfx_lv2_describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err)
{
    LilvWorld *world = wfx_lv2_world();
    if (!world)
        return wfx_out_of_memory(err);
    const LilvPlugin *lilv = find(world, selectors[0]);
    if (!lilv)
        return wfx_fail(err, WFX_ERR_FILE,
                        "no LV2 plugin has the URI %s; see `warpfx list plugins`, or add its "
                        "folder to LV2_PATH",
                        selectors[0]);

    wfx_lv2_plugin *plugin = calloc(1, sizeof *plugin);
    if (!plugin)
        return wfx_out_of_memory(err);
    plugin->lilv = lilv;
    wfx_status status = read_data(plugin, info, err);
    if (status == WFX_OK)
        status = load_code(lilv, err);
    if (status != WFX_OK) {
        free(plugin->roles);
        free(plugin->parameters);
        free(plugin);
        return status;
    }
    info->own = plugin;
    return WFX_OK;
}
