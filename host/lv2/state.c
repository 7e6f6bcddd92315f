#include "host/lv2/state.h"

#include <stdlib.h>

#include <lv2/core/lv2_util.h>

#include "host/lv2/chain.h"

/* Paths too, as in LV2's own sampler and in DPF: a host may drop what is not portable. */
enum { FLAGS = LV2_STATE_IS_POD | LV2_STATE_IS_PORTABLE };

/* The host's side of one save or restore. */
typedef struct archive {
    daw_instance *instance;
    LV2_State_Handle handle;
    const LV2_State_Map_Path *paths; /* NULL, like `freeing`, if the host has none */
    const LV2_State_Free_Path *freeing;
    LV2_State_Store_Function store;
    LV2_State_Retrieve_Function retrieve;
} archive;

static archive archive_of(daw_instance *instance, LV2_State_Handle handle,
                          const LV2_Feature *const *features)
{
    return (archive){instance, handle, lv2_features_data(features, LV2_STATE__mapPath),
                     .freeing = lv2_features_data(features, LV2_STATE__freePath)};
}

static void free_path(const archive *self, char *path)
{
    if (self->freeing && path)
        self->freeing->free_path(self->freeing->handle, path);
    else
        free(path);
}

static LV2_URID link_urid(const archive *self, size_t index, const char *part)
{
    char uri[64];
    snprintf(uri, sizeof uri, DAW_URI "link%zu-%s", index + 1, part);
    return self->instance->map->map(self->instance->map->handle, uri);
}

static LV2_State_Status store_text(const archive *self, LV2_URID key, LV2_URID type,
                                   const char *text)
{
    return self->store(self->handle, key, text, strlen(text) + 1, type, FLAGS);
}

static LV2_State_Status store_path(const archive *self, LV2_URID key, const char *path)
{
    char *mapped = self->paths ? self->paths->abstract_path(self->paths->handle, path) : NULL;
    const LV2_State_Status status =
        store_text(self, key, self->instance->forge.Path, mapped ? mapped : path);
    free_path(self, mapped);
    return status;
}

static LV2_State_Status save(LV2_Handle handle, LV2_State_Store_Function store,
                             LV2_State_Handle state, uint32_t flags,
                             const LV2_Feature *const *features)
{
    (void)flags;
    daw_instance *instance = handle;
    archive self = archive_of(instance, state, features);
    self.store = store;
    pthread_mutex_lock(&instance->lock);
    daw_chain_fetch_file(instance);
    if (instance->has_new_file)
        daw_chain_update(instance);
    LV2_State_Status status = *instance->path
                                  ? store_path(&self, instance->urids.file, instance->path)
                                  : LV2_STATE_SUCCESS;
    for (size_t i = 0; i < instance->link_count && status == LV2_STATE_SUCCESS; i++) {
        const daw_link link = instance->links[i];
        status = store_text(&self, link_urid(&self, i, "key"), instance->forge.String, link.key);
        if (status == LV2_STATE_SUCCESS)
            status = store_path(&self, link_urid(&self, i, "file"), link.path);
    }
    pthread_mutex_unlock(&instance->lock);
    return status;
}

/* Copies the text, or else "", to `out`. Hosts differ on whether its size counts a terminator. */
static LV2_State_Status retrieve_text(const archive *self, LV2_URID key, char out[PATH_MAX])
{
    const LV2_Atom_Forge *types = &self->instance->forge;
    size_t size;
    uint32_t type, flags;
    const char *text = self->retrieve(self->handle, key, &size, &type, &flags);
    *out = '\0';
    if (!text)
        return LV2_STATE_SUCCESS;
    if ((type != types->Path && type != types->String) || strnlen(text, size) >= PATH_MAX)
        return LV2_STATE_ERR_BAD_TYPE;
    snprintf(out, PATH_MAX, "%.*s", (int)strnlen(text, size), text);
    return LV2_STATE_SUCCESS;
}

static LV2_State_Status retrieve_path(const archive *self, LV2_URID key, char out[PATH_MAX])
{
    const LV2_State_Status status = retrieve_text(self, key, out);
    char *mapped =
        self->paths && *out ? self->paths->absolute_path(self->paths->handle, out) : NULL;
    if (mapped)
        snprintf(out, PATH_MAX, "%s", mapped);
    free_path(self, mapped);
    return status;
}

/* A file that is missing is no failure here: it is logged, and is saved again as it was. */
static LV2_State_Status restore(LV2_Handle handle, LV2_State_Retrieve_Function retrieve,
                                LV2_State_Handle state, uint32_t flags,
                                const LV2_Feature *const *features)
{
    (void)flags;
    daw_instance *instance = handle;
    archive self = archive_of(instance, state, features);
    self.retrieve = retrieve;
    char key[PATH_MAX], path[PATH_MAX];
    const LV2_State_Status status = retrieve_path(&self, instance->urids.file, path);
    if (status != LV2_STATE_SUCCESS)
        return status;

    pthread_mutex_lock(&instance->lock);
    daw_chain_fetch_file(instance); /* or an earlier choice would overwrite this one */
    daw_chain_set_file(instance, path);
    for (size_t i = 0; i < DAW_MAX_LINKS; i++) {
        retrieve_text(&self, link_urid(&self, i, "key"), key);
        retrieve_path(&self, link_urid(&self, i, "file"), path);
        if (!*key || !*path)
            break;
        daw_chain_add_link(instance, key, path);
    }
    daw_chain_update(instance);
    pthread_mutex_unlock(&instance->lock);
    return LV2_STATE_SUCCESS;
}

const LV2_State_Interface daw_state_interface = {save, restore};
