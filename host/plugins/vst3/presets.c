#include "host/plugins/vst3/presets.h"

#include <stdlib.h>
#include <unistd.h>

#include "host/base/folders.h"
#include "host/plugins/folder_walk.h"

#define ROOTS "~/.vst3/presets:/usr/local/share/vst3/presets:/usr/share/vst3/presets"
#define EXTENSION ".vstpreset"

/* With _ for each character that VST3 keeps out of file names. */
static void append_folder(char path[static PATH_MAX], const char *name)
{
    char *end = path + strlen(path);
    snprintf(end, PATH_MAX - strlen(path), "/%s", name);
    for (char *bad = *end ? end + 1 : end; (bad = strpbrk(bad, "\\*?/:<>|"));)
        *bad = '_';
}

static bool next_folder(const char **roots, const wfx_vst3_class *class,
                        char folder[static PATH_MAX])
{
    if (!wfx_next_folder(roots, folder))
        return false;
    append_folder(folder, class->info.vendor);
    append_folder(folder, class->info.name);
    return true;
}

typedef struct listing {
    wfx_plugin_info *info;
    char folder[PATH_MAX];
    bool failed;
} listing;

static void add_preset(void *context, const char *const *paths)
{
    listing *self = context;
    wfx_plugin_info *info = self->info;
    const char *file = paths[0] + strlen(self->folder) + 1;
    const size_t length = strlen(file) - strlen(EXTENSION);
    for (size_t i = 0; i < info->preset_count; i++)
        if (!strncmp(info->presets[i], file, length) && !info->presets[i][length])
            return;
    char **names = reallocarray(info->presets, info->preset_count + 1, sizeof *names);
    info->presets = names ? names : info->presets;
    if (names && (names[info->preset_count] = strndup(file, length)))
        info->preset_count++;
    else
        self->failed = true;
}

wfx_status wfx_vst3_list_presets(const wfx_vst3_class *class, wfx_plugin_info *info, wfx_error *err)
{
    listing self = {.info = info};
    for (const char *roots = ROOTS; next_folder(&roots, class, self.folder);)
        wfx_walk_folder(self.folder, WFX_WALK_SUBFOLDERS, "*" EXTENSION, add_preset, &self);
    return self.failed ? wfx_out_of_memory(err) : WFX_OK;
}

void wfx_vst3_preset_path(const wfx_vst3_class *class, const char *name, char path[static PATH_MAX])
{
    for (const char *roots = ROOTS; next_folder(&roots, class, path);) {
        snprintf(path + strlen(path), PATH_MAX - strlen(path), "/%s" EXTENSION, name);
        if (access(path, F_OK) == 0)
            return;
    }
}
