#include "host/plugins/lv2/world.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/folders.h"
#include "host/plugins/lv2/stderr_capture.h"
#include "host/plugins/lv2/urids.h"

#define MANIFESTS "/*/manifest.ttl"

static const char USUAL_FOLDERS[] = "~/.lv2:/usr/local/lib/lv2:/usr/local/lib64/lv2:/usr/lib/lv2:"
                                    "/usr/lib64/lv2:/usr/lib/*-linux-gnu/lv2";

static LilvWorld *world;

static void load_bundle(char *manifest)
{
    /* lilv wants an absolute path that ends in a slash. */
    char folder[PATH_MAX + 1];
    if (!realpath(dirname(manifest), folder))
        return;
    memcpy(folder + strlen(folder), "/", sizeof "/");
    LilvNode *bundle = lilv_new_file_uri(world, NULL, folder);
    lilv_world_load_bundle(world, bundle);
    lilv_node_free(bundle);
}

/* lilv_world_load_all() would also parse every specification, which takes most of its time, and
 * it crashes on a relative folder. */
static void load_folders(const char *list)
{
    for (char folder[PATH_MAX]; wfx_next_folder(&list, folder);) {
        char pattern[PATH_MAX + sizeof MANIFESTS];
        snprintf(pattern, sizeof pattern, "%s" MANIFESTS, folder);
        glob_t manifests = {0};
        if (glob(pattern, GLOB_TILDE, NULL, &manifests) == 0)
            for (size_t i = 0; i < manifests.gl_pathc; i++)
                load_bundle(manifests.gl_pathv[i]);
        globfree(&manifests);
    }
}

LilvWorld *wfx_lv2_world(void)
{
    if (world)
        return world;
    world = lilv_world_new();
    if (!world)
        return NULL;

    /* A dynamic manifest is code, which a search must not run. */
    LilvNode *no = lilv_new_bool(world, false);
    lilv_world_set_option(world, LILV_OPTION_DYN_MANIFEST, no);
    lilv_node_free(no);

    const char *folders = getenv("LV2_PATH");
    wfx_stderr_capture capture;
    wfx_stderr_capture_begin(&capture);
    load_folders(folders ? folders : USUAL_FOLDERS);
    wfx_stderr_capture_end(&capture);
    return world;
}

void wfx_lv2_search(wfx_plugin_found *found, void *context)
{
    if (!wfx_lv2_world())
        return;
    const LilvPlugins *plugins = lilv_world_get_all_plugins(world);
    LILV_FOREACH(plugins, at, plugins)
    {
        const LilvNode *uri = lilv_plugin_get_uri(lilv_plugins_get(plugins, at));
        found(context, (const char *[WFX_MAX_SELECTORS]){lilv_node_as_uri(uri)});
    }
}

void wfx_lv2_locate(const char *uri, char path[static PATH_MAX])
{
    LilvNode *node = lilv_new_uri(world, uri);
    const LilvPlugin *plugin = lilv_plugins_get_by_uri(lilv_world_get_all_plugins(world), node);
    char *bundle =
        plugin ? lilv_file_uri_parse(lilv_node_as_uri(lilv_plugin_get_bundle_uri(plugin)), NULL)
               : NULL;
    if (bundle)
        snprintf(path, PATH_MAX, "%s", bundle);
    lilv_free(bundle);
    lilv_node_free(node);
}

const LilvNode *wfx_lv2_node(const char *uri)
{
    static LilvNode *nodes[WFX_LV2_MAX_URIDS];
    const LV2_URID urid = wfx_lv2_urid(uri);
    if (urid && !nodes[urid])
        nodes[urid] = lilv_new_uri(world, uri);
    return nodes[urid];
}

LilvNode *wfx_lv2_get(const LilvNode *subject, const char *property)
{
    return lilv_world_get(world, subject, wfx_lv2_node(property), NULL);
}

bool wfx_lv2_has_value(const LilvNode *subject, const char *property, const char *value)
{
    return lilv_world_ask(world, subject, wfx_lv2_node(property), wfx_lv2_node(value));
}

bool wfx_lv2_is(const LilvNode *node, const char *uri)
{
    return node && lilv_node_is_uri(node) && strcmp(lilv_node_as_uri(node), uri) == 0;
}

char *wfx_lv2_take_text(LilvNode *node)
{
    char *text = node ? strdup(lilv_node_as_string(node)) : NULL;
    lilv_node_free(node);
    return text;
}

double wfx_lv2_take_number(LilvNode *node, double otherwise)
{
    double number = otherwise;
    if (node && lilv_node_is_bool(node))
        number = lilv_node_as_bool(node);
    else if (node && lilv_node_is_int(node))
        number = lilv_node_as_int(node);
    else if (node && lilv_node_is_float(node))
        number = lilv_node_as_float(node);
    lilv_node_free(node);
    return number;
}
