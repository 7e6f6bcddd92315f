/* lilv discards the status that the plugin's restore() returns, and plugins ignore a missing file.
 * So lilv restores a proxy instance, which records what the real plugin retrieves and returns. */
#include "host/plugins/lv2/state.h"

#include <errno.h>
#include <lv2/atom/atom.h>
#include <lv2/state/state.h>
#include <string.h>
#include <unistd.h>

#include "host/plugins/lv2/urids.h"

typedef struct proxy {
    LilvInstance *instance;
    LV2_State_Retrieve_Function retrieve;
    LV2_State_Handle source;
    wfx_status status;
    wfx_error *err;
} proxy;

static const void *retrieve(LV2_State_Handle handle, uint32_t key, size_t *size, uint32_t *type,
                            uint32_t *flags)
{
    proxy *between = handle;
    size_t own_size = 0;
    uint32_t own_type = 0, own_flags = 0;
    type = type ? type : &own_type;
    const char *value = between->retrieve(between->source, key, size ? size : &own_size, type,
                                          flags ? flags : &own_flags);
    if (value && *type == wfx_lv2_urid(LV2_ATOM__Path) && *value && access(value, R_OK) != 0) {
        between->status =
            wfx_fail(between->err, WFX_ERR_FILE, "it needs %s: %s", value, strerror(errno));
        return NULL;
    }
    return value;
}

static LV2_State_Status restore(LV2_Handle handle, LV2_State_Retrieve_Function from_source,
                                LV2_State_Handle source, uint32_t flags,
                                const LV2_Feature *const *features)
{
    proxy *between = handle;
    between->retrieve = from_source;
    between->source = source;
    const LV2_State_Interface *real =
        lilv_instance_get_extension_data(between->instance, LV2_STATE__interface);
    if (!real || !real->restore)
        return LV2_STATE_SUCCESS;
    const LV2_State_Status plugin_status = real->restore(
        lilv_instance_get_handle(between->instance), retrieve, between, flags, features);
    if (plugin_status != LV2_STATE_SUCCESS && between->status == WFX_OK)
        between->status = wfx_fail(between->err, WFX_ERR_CONTENT, "the plugin refused it");
    return plugin_status;
}

static const void *extension_data(const char *uri)
{
    static const LV2_State_Interface STATE = {.restore = restore};
    return strcmp(uri, LV2_STATE__interface) == 0 ? &STATE : NULL;
}

wfx_status wfx_lv2_restore(const LilvState *state, LilvInstance *instance,
                           const LV2_Feature *const *features, wfx_error *err)
{
    static const LV2_Descriptor DESCRIPTOR = {.extension_data = extension_data};
    proxy between = {.instance = instance, .err = err};
    LilvInstance stand_in = {.lv2_descriptor = &DESCRIPTOR, .lv2_handle = &between};
    if (lilv_state_get_num_properties(state) > 0)
        lilv_state_restore(state, &stand_in, NULL, NULL, 0, features);
    return between.status;
}

typedef struct lone_path {
    LV2_URID key;
    const char *path;
    bool fetched;
} lone_path;

static const void *retrieve_lone_path(LV2_State_Handle handle, uint32_t key, size_t *size,
                                      uint32_t *type, uint32_t *flags)
{
    lone_path *only = handle;
    if (key != only->key)
        return NULL;
    only->fetched = true;
    *size = strlen(only->path) + 1;
    *type = wfx_lv2_urid(LV2_ATOM__Path);
    *flags = LV2_STATE_IS_POD;
    return only->path;
}

bool wfx_lv2_restore_path(LV2_URID key, const char *path, LilvInstance *instance,
                          const LV2_Feature *const *features)
{
    wfx_error unused;
    proxy between = {.instance = instance, .err = &unused};
    lone_path only = {.key = key, .path = path};
    restore(&between, retrieve_lone_path, &only, 0, features);
    return only.fetched && between.status == WFX_OK;
}

typedef struct name_search {
    const char *name;
    bool found;
} name_search;

static LV2_State_Status search_property(LV2_State_Handle handle, uint32_t key, const void *value,
                                        size_t size, uint32_t type, uint32_t flags)
{
    (void)key, (void)type, (void)flags;
    name_search *search = handle;
    if (value && memmem(value, size, search->name, strlen(search->name)))
        search->found = true;
    return LV2_STATE_SUCCESS;
}

bool wfx_lv2_find_in_state(const char *path, LilvInstance *instance,
                           const LV2_Feature *const *features, bool *found)
{
    const LV2_State_Interface *state =
        lilv_instance_get_extension_data(instance, LV2_STATE__interface);
    if (!state || !state->save)
        return false;
    name_search search = {basename(path), false};
    state->save(lilv_instance_get_handle(instance), search_property, &search, LV2_STATE_IS_POD,
                features);
    *found = search.found;
    return true;
}
