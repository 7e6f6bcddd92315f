#include "host/plugins/folders.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void search_folder(const char *folder, const char *extension, wfx_guest_found *found,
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

void wfx_folders_search(const char *folders, const char *extension, wfx_guest_found *found,
                        void *context)
{
    const char *home = getenv("HOME");
    for (const char *next = folders; next && *next; next += strspn(next, ":")) {
        const int length = (int)strcspn(next, ":");
        const int tilde = home && !strncmp(next, "~/", 2);
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%.*s", tilde ? home : "", length - tilde, next + tilde);
        search_folder(folder, extension, found, context);
        next += length;
    }
}
