#include "host/preset/shelf.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/base/folders.h"
#include "host/preset/phrase.h"

#define EXTENSION ".yaml"

static const struct {
    const char *name, *text;
} builtins[] = {
#include "builtin_presets.inc"
    {0},
};

const char *wfx_shelf_builtin(const char *name)
{
    size_t i = 0;
    while (builtins[i].name && strcmp(builtins[i].name, name) != 0)
        i++;
    return builtins[i].text;
}

static const wfx_shelved *find_name(const wfx_shelf *shelf, const char *name, size_t length)
{
    for (size_t i = 0; i < shelf->count; i++) {
        const wfx_shelved *preset = &shelf->presets[i];
        if (strlen(preset->name) == length && !strncmp(preset->name, name, length))
            return preset;
    }
    return NULL;
}

/* This and the scans below return false only when memory runs out. */
static bool add(wfx_shelf *shelf, const char *name, size_t name_length, const char *path)
{
    if (find_name(shelf, name, name_length))
        return true;

    wfx_shelved *presets = reallocarray(shelf->presets, shelf->count + 1, sizeof *presets);
    if (!presets)
        return false;
    shelf->presets = presets;
    wfx_shelved *added = &presets[shelf->count++];
    *added = (wfx_shelved){strndup(name, name_length), path ? strdup(path) : NULL};
    return added->name && (added->path || !path);
}

static bool add_file(wfx_shelf *shelf, const char *folder, const char *file)
{
    if (fnmatch("*" EXTENSION, file, FNM_PERIOD) != 0)
        return true;
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return add(shelf, file, strlen(file) - strlen(EXTENSION), path);
}

static bool scan_folder(wfx_shelf *shelf, const char *base)
{
    char folder[PATH_MAX];
    const bool fits = snprintf(folder, PATH_MAX, "%s/warpfx/presets", base) < PATH_MAX;
    DIR *listing = fits ? opendir(folder) : NULL;
    if (!listing)
        return true;
    bool ok = true;
    for (const struct dirent *file; ok && (file = readdir(listing));)
        ok = add_file(shelf, folder, file->d_name);
    closedir(listing);
    return ok;
}

static bool scan_user_folder(wfx_shelf *shelf, const char *variable, const char *usual)
{
    char base[PATH_MAX];
    return !wfx_xdg_folder(variable, usual, base) || scan_folder(shelf, base);
}

/* By the XDG rules, a relative folder is ignored. */
static bool scan_system_folders(wfx_shelf *shelf)
{
    const char *named = getenv("XDG_DATA_DIRS");
    const char *bases = named && *named ? named : "/usr/local/share:/usr/share";
    for (char base[PATH_MAX]; wfx_next_folder(&bases, base);)
        if (*base == '/' && !scan_folder(shelf, base))
            return false;
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const wfx_shelved *)a)->name, ((const wfx_shelved *)b)->name);
}

wfx_status wfx_shelf_scan(wfx_shelf *out, wfx_error *err)
{
    *out = (wfx_shelf){0};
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

void wfx_shelf_release(wfx_shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++) {
        free(shelf->presets[i].name);
        free(shelf->presets[i].path);
    }
    free(shelf->presets);
}

static wfx_status refuse_name(const wfx_shelf *shelf, const char *name, wfx_error *err)
{
    char nearby[PATH_MAX];
    snprintf(nearby, sizeof nearby, "%s" EXTENSION, name);
    wfx_hint hint = {.typed = name};
    for (size_t i = 0; i < shelf->count; i++)
        wfx_hint_offer(&hint, shelf->presets[i].name);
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

wfx_status wfx_shelf_find(const char *preset, char **out, wfx_error *err)
{
    *out = NULL;
    if (strchr(preset, '/') || !fnmatch("*" EXTENSION, preset, FNM_CASEFOLD) ||
        !fnmatch("*.yml", preset, FNM_CASEFOLD))
        return copy_path(preset, out, err);

    wfx_shelf shelf;
    wfx_status status = wfx_shelf_scan(&shelf, err);
    if (status == WFX_OK) {
        const wfx_shelved *found = find_name(&shelf, preset, strlen(preset));
        if (found)
            status = found->path ? copy_path(found->path, out, err) : WFX_OK;
        else if (access(preset, F_OK) == 0)
            status = copy_path(preset, out, err);
        else
            status = refuse_name(&shelf, preset, err);
    }
    wfx_shelf_release(&shelf);
    return status;
}
