#include "host/plugins/folder_walk.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>

#include "host/base/folders.h"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

void wfx_walk_folder(const char *folder, const char *pattern, wfx_plugin_found *found,
                     void *context)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        /* A search path such as ~/.vst3 is not itself a bundle. */
        const bool is_bundle = entry->fts_info == FTS_D && entry->fts_level > FTS_ROOTLEVEL;
        if ((entry->fts_info != FTS_F && !is_bundle) ||
            fnmatch(pattern, entry->fts_name, FNM_PERIOD) != 0)
            continue;
        fts_set(walk, entry, FTS_SKIP);
        found(context, (const char *[WFX_MAX_SELECTORS]){entry->fts_path});
    }
    fts_close(walk);
}

void wfx_walk_folders(const char *folders, const char *pattern, wfx_plugin_found *found,
                      void *context)
{
    for (char folder[PATH_MAX]; wfx_next_folder(&folders, folder);)
        wfx_walk_folder(folder, pattern, found, context);
}
