#include "host/graph/preset_search.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/base/folders.h"
#include "host/graph/phrase.h"

#define EXTENSION ".yaml"

static const struct {
    const char *name, *text;
} builtins[] = {
#include "builtin_presets.inc"
    {0},
};

const char *wfx_preset_builtin(const char *name)
{
    size_t i = 0;
    while (builtins[i].name && strcmp(builtins[i].name, name) != 0)
        i++;
    return builtins[i].text;
}

static const wfx_named_preset *find_name(const wfx_preset_list *list, const char *name,
                                         size_t length)
{
    for (size_t i = 0; i < list->count; i++) {
        const wfx_named_preset *preset = &list->presets[i];
        if (strlen(preset->name) == length && !strncmp(preset->name, name, length))
            return preset;
    }
    return NULL;
}

/* This and the scans below return false only when memory runs out. */
static bool add(wfx_preset_list *list, const char *name, size_t name_length, const char *path)
{
    if (find_name(list, name, name_length))
        return true;

    wfx_named_preset *presets = reallocarray(list->presets, list->count + 1, sizeof *presets);
    if (!presets)
        return false;
    list->presets = presets;
    wfx_named_preset *added = &presets[list->count++];
    *added = (wfx_named_preset){strndup(name, name_length), path ? strdup(path) : NULL};
    return added->name && (added->path || !path);
}

static bool add_file(wfx_preset_list *list, const char *folder, const char *file)
{
    if (fnmatch("*" EXTENSION, file, FNM_PERIOD) != 0)
        return true;
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return add(list, file, strlen(file) - strlen(EXTENSION), path);
}

static bool scan_folder(wfx_preset_list *list, const char *base)
{
    char folder[PATH_MAX];
    const bool fits = snprintf(folder, PATH_MAX, "%s/warpfx/presets", base) < PATH_MAX;
    DIR *listing = fits ? opendir(folder) : NULL;
    if (!listing)
        return true;
    bool ok = true;
    for (const struct dirent *file; ok && (file = readdir(listing));)
        ok = add_file(list, folder, file->d_name);
    closedir(listing);
    return ok;
}

static bool scan_user_folder(wfx_preset_list *list, const char *variable, const char *usual)
{
    char base[PATH_MAX];
    return !wfx_xdg_folder(variable, usual, base) || scan_folder(list, base);
}

/* By the XDG rules, a relative folder is ignored. */
static bool scan_system_folders(wfx_preset_list *list)
{
    const char *named = getenv("XDG_DATA_DIRS");
    const char *bases = named && *named ? named : "/usr/local/share:/usr/share";
    for (char base[PATH_MAX]; wfx_next_folder(&bases, base);)
        if (*base == '/' && !scan_folder(list, base))
            return false;
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const wfx_named_preset *)a)->name, ((const wfx_named_preset *)b)->name);
}

wfx_status wfx_preset_list_all(wfx_preset_list *out, wfx_error *err)
{
    *out = (wfx_preset_list){0};
    bool ok = scan_user_folder(out, "XDG_CONFIG_HOME", "~/.config") &&
              scan_user_folder(out, "XDG_DATA_HOME", "~/.local/share") && scan_system_folders(out);
    for (size_t i = 0; ok && builtins[i].name; i++)
        ok = add(out, builtins[i].name, strlen(builtins[i].name), NULL);
    if (!ok)
        return wfx_out_of_memory(err);
    if (out->presets)
        qsort(out->presets, out->count, sizeof *out->presets, by_name);
    return WFX_OK;
}

void wfx_preset_list_release(wfx_preset_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->presets[i].name);
        free(list->presets[i].path);
    }
    free(list->presets);
}

static wfx_status refuse_name(const wfx_preset_list *list, const char *name, wfx_error *err)
{
    char nearby[PATH_MAX];
    snprintf(nearby, sizeof nearby, "%s" EXTENSION, name);
    wfx_hint hint = {.typed = name};
    for (size_t i = 0; i < list->count; i++)
        wfx_hint_offer(&hint, list->presets[i].name);
    if (access(nearby, F_OK) == 0)
        hint.nearest = nearby;
    return wfx_fail(err, WFX_ERR_FILE, "no preset is named " WFX_QUOTED "; %s", name,
                    wfx_hint_phrase(&hint).text);
}

static wfx_status copy_path(const char *path, char **out, wfx_error *err)
{
    *out = strdup(path);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_preset_find(const char *preset, char **out, wfx_error *err)
{
    *out = NULL;
    if (strchr(preset, '/') || !fnmatch("*" EXTENSION, preset, FNM_CASEFOLD) ||
        !fnmatch("*.yml", preset, FNM_CASEFOLD))
        return copy_path(preset, out, err);

    wfx_preset_list list;
    wfx_status status = wfx_preset_list_all(&list, err);
    if (status == WFX_OK) {
        const wfx_named_preset *found = find_name(&list, preset, strlen(preset));
        if (found)
            status = found->path ? copy_path(found->path, out, err) : WFX_OK;
        else if (access(preset, F_OK) == 0)
            status = copy_path(preset, out, err);
        else
            status = refuse_name(&list, preset, err);
    }
    wfx_preset_list_release(&list);
    return status;
}
