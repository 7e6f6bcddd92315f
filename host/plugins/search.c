#include "host/plugins/search.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/folders.h"

static void search_folder(const char *folder, const char *extension, wfx_plugin_found *found,
                          void *context)
{
    struct dirent **files;
    const int count = scandir(folder, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = files[i]->d_name, *dot = strrchr(name, '.');
        char path[PATH_MAX];
        if (*name != '.' && dot && !strcmp(dot, extension) &&
            snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX)
            found(context, (const char *[WFX_MAX_SELECTORS]){path});
        free(files[i]);
    }
    if (count >= 0)
        free(files);
}

void wfx_search_plugin_files(const char *folders, const char *extension, wfx_plugin_found *found,
                             void *context)
{
    for (char folder[PATH_MAX]; wfx_next_folder(&folders, folder);)
        search_folder(folder, extension, found, context);
}
