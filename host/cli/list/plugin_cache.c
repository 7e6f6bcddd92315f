#include "host/cli/list/plugin_cache.h"

#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/folders.h"
#include "host/base/hash.h"
#include "host/io/staged.h"
#include "host/plugins/plugins.h"

#define FILE_NAME "/warpfx/plugins.json"

/* A hash of the state of a file, or of all files in a folder. It is a sum, so their order does not
 * matter. */
static uint64_t stamp_files(const char *path)
{
    uint64_t sum = 0;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        const struct stat *file = entry->fts_statp;
        uint64_t hash = wfx_hash(WFX_HASH_START, entry->fts_path, entry->fts_pathlen);
        hash = wfx_hash(hash, &file->st_size, sizeof file->st_size);
        sum += wfx_hash(hash, &file->st_ctim, sizeof file->st_ctim);
    }
    if (walk)
        fts_close(walk);
    return sum;
}

static uint64_t stamp_once(const char *path, json_t *stamps)
{
    if (!json_object_get(stamps, path))
        json_object_set_new_nocheck(stamps, path, json_integer((json_int_t)stamp_files(path)));
    return (uint64_t)json_integer_value(json_object_get(stamps, path));
}

wfx_phrase cli_plugin_cache_key(const wfx_loader *loader, const char *selector, json_t *stamps)
{
    char place[PATH_MAX];
    wfx_plugins_locate(loader, selector, place);
    const uint64_t files = stamp_once(place, stamps) + stamp_once("/proc/self/exe", stamps);
    wfx_phrase key = {0};
    wfx_phrase_add(&key, "%s-%016" PRIx64, loader->name,
                   wfx_hash(files, selector, strlen(selector)));
    return key;
}

static bool find_file(char path[static PATH_MAX])
{
    if (!wfx_xdg_folder("XDG_CACHE_HOME", "~/.cache", path) ||
        strlen(path) + sizeof FILE_NAME > PATH_MAX)
        return false;
    memcpy(path + strlen(path), FILE_NAME, sizeof FILE_NAME);
    return true;
}

static bool is_whole(const json_t *plugins)
{
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        const json_t *facts = json_object_get(json_array_get(plugins, i), "facts");
        if (!json_is_string(facts) && json_object_size(facts) == 0)
            return false;
    }
    return json_array_size(plugins) > 0;
}

json_t *cli_plugin_cache_read(void)
{
    char path[PATH_MAX];
    json_t *stored = find_file(path) ? json_load_file(path, 0, NULL) : NULL;
    json_t *cache = json_object(), *plugins;
    const char *key;
    json_object_foreach(stored, key, plugins)
    {
        if (is_whole(plugins))
            json_object_set(cache, key, plugins);
    }
    json_decref(stored);
    return cache;
}

void cli_plugin_cache_write(const json_t *cache)
{
    char path[PATH_MAX];
    if (!find_file(path) || wfx_make_parents(path) != 0)
        return;
    char *text = json_dumps(cache, JSON_COMPACT);
    wfx_staged file;
    if (wfx_staged_open(&file, path) == 0 && text && dprintf(file.fd, "%s", text) > 0)
        wfx_staged_publish(&file, true);
    wfx_staged_close(&file);
    free(text);
}
