#include "host/batch/filename.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/folders.h"

wfx_filename wfx_filename_join(const char *folder, const char *name)
{
    wfx_filename path;
    const bool joined = !*folder || folder[strlen(folder) - 1] == '/';
    snprintf(path.text, sizeof path.text, "%s%s%s", folder, joined ? "" : "/", name);
    return path;
}

bool wfx_filename_confine(const char *path, wfx_filename *out)
{
    if (*path == '/' || strlen(path) >= PATH_MAX)
        return false;
    char *end = out->text;
    for (const char *part = path;; part++) {
        const size_t length = strcspn(part, "/");
        const bool named = length > 2 || strspn(part, ".") < length;
        if (!named && length == 2)
            return false;
        if (named)
            end = mempcpy(end, part, length + 1);
        part += length;
        if (!*part)
            return named;
    }
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

FTS *wfx_filename_walk(const char *path)
{
    return fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
}

wfx_status wfx_filename_make_folders(const char *file, wfx_error *err)
{
    wfx_filename path = wfx_filename_join("", file);
    const int error = wfx_make_parents(path.text);
    if (!error)
        return WFX_OK;
    return wfx_fail(
        err, WFX_ERR_FILE, "%.1500s: cannot create the folder: %s; %s", path.text, strerror(error),
        error == ENOSPC || error == EDQUOT ? "free some space, or write elsewhere"
                                           : "check the permissions, or change option 'out-dir'");
}

wfx_status wfx_filename_unreadable(const char *path, int error, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the %s", path,
                    strerror(error), error == EACCES ? "permissions" : "path");
}
