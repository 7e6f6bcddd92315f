#include "host/plugins/folder_walk.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "host/base/folders.h"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_bundle(const FTSENT *entry)
{
    char contents[PATH_MAX];
    snprintf(contents, sizeof contents, "%s/Contents", entry->fts_path);
    return entry->fts_info == FTS_D && access(contents, F_OK) == 0;
}

void wfx_walk_folder(const char *folder, wfx_walk_depth depth, const char *pattern,
                     wfx_plugin_found *found, void *context)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        const bool matches = fnmatch(pattern, entry->fts_name, FNM_PERIOD) == 0 &&
                             (entry->fts_info == FTS_F || is_bundle(entry));
        if (matches)
            found(context, (const char *[WFX_MAX_SELECTORS]){entry->fts_path});
        if (matches || (depth == WFX_WALK_TOP && entry->fts_level > FTS_ROOTLEVEL))
            fts_set(walk, entry, FTS_SKIP);
    }
    fts_close(walk);
}

void wfx_walk_folders(const char *folders, wfx_walk_depth depth, const char *pattern,
                      wfx_plugin_found *found, void *context)
{
    for (char folder[PATH_MAX]; wfx_next_folder(&folders, folder);)
        wfx_walk_folder(folder, depth, pattern, found, context);
}
