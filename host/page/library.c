#include "host/page/library.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/folders.h"

enum { LONGEST_NAME = 100 };

static wfx_status add_folder(wfx_library *self, const char *typed, wfx_error *err)
{
    char whole[PATH_MAX], real[PATH_MAX];
    const char *rest = typed, *base = wfx_path_base(&rest, "");
    /* The slash makes any other kind of file a failure. */
    snprintf(whole, sizeof whole, "%s%s/", base, rest);
    if (!realpath(whole, real))
        return wfx_fail(err, WFX_ERR_FILE, "option 'library' %.200s: %s; name a folder that exists",
                        typed, strerror(errno));
    if (asprintf(&self->folders[self->count], "%s/", real[1] ? real : "") < 0)
        return wfx_out_of_memory(err);
    self->count++;
    return WFX_OK;
}

wfx_status wfx_library_open(const char *const *folders, size_t count, wfx_library *out,
                            wfx_error *err)
{
    *out = (wfx_library){.folders = calloc(count + 1, sizeof *out->folders)};
    wfx_status status = out->folders ? WFX_OK : wfx_out_of_memory(err);
    for (size_t i = 0; i < count && status == WFX_OK; i++)
        status = add_folder(out, folders[i], err);
    return status;
}

void wfx_library_release(wfx_library *library)
{
    for (size_t i = 0; i < library->count; i++)
        free(library->folders[i]);
    free(library->folders);
}

/* This includes "." and "..". */
static bool is_hidden(const char *name)
{
    return *name == '.' || strstr(name, "/.");
}

/* NULL unless the path begins with one of the folders. */
static const char *name_within(const wfx_library *self, const char *path)
{
    for (size_t i = 0; i < self->count; i++) {
        const size_t length = strlen(self->folders[i]);
        if (!strncmp(path, self->folders[i], length) && !is_hidden(path + length))
            return path + length;
    }
    return NULL;
}

static bool resolve(const wfx_library *self, const char *path, char real[static PATH_MAX])
{
    struct stat file;
    return realpath(path, real) && name_within(self, real) && stat(real, &file) == 0 &&
           S_ISREG(file.st_mode);
}

bool wfx_library_holds(const wfx_library *library, const char *path)
{
    char real[PATH_MAX];
    return resolve(library, path, real);
}

wfx_status wfx_library_find(const wfx_library *library, size_t folder, const char *name,
                            char path[static PATH_MAX], wfx_error *err)
{
    for (size_t i = 0; i < library->count && !is_hidden(name); i++) {
        char joined[PATH_MAX];
        if ((folder == i || folder == SIZE_MAX) &&
            snprintf(joined, sizeof joined, "%s%s", library->folders[i], name) < PATH_MAX &&
            resolve(library, joined, path))
            return WFX_OK;
    }
    return wfx_fail(err, WFX_ERR_FILE,
                    WFX_QUOTED " is not a file in the library; the page reads only the folders of "
                               "option 'library'",
                    name);
}

wfx_phrase wfx_library_name(const wfx_library *library, const char *path)
{
    char real[PATH_MAX];
    const char *within = name_within(library, realpath(path, real) ? real : path);
    wfx_phrase name = {0};
    wfx_phrase_add(&name, "%s", within ? within : basename(path));
    return name;
}

wfx_error wfx_library_shorten(const wfx_library *library, const char *message)
{
    wfx_error text;
    wfx_error_set(&text, "%s", message);
    for (size_t i = 0; i < library->count; i++) {
        const size_t length = strlen(library->folders[i]);
        for (char *at = text.message; length > 1 && (at = strstr(at, library->folders[i]));)
            memmove(at, at + length, strlen(at + length) + 1);
    }
    return text;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* A link to a folder is not followed: if that is in the library, it is listed anyway. */
bool wfx_library_list(const wfx_library *library, wfx_library_visitor *visit, void *context)
{
    size_t seen = 0;
    for (size_t i = 0; i < library->count; i++) {
        char *const roots[] = {library->folders[i], NULL};
        FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
        for (FTSENT *each; tree && seen <= WFX_MOST_LISTED && (each = fts_read(tree));) {
            seen += each->fts_info != FTS_DP;
            if (each->fts_level > 0 && is_hidden(each->fts_name))
                fts_set(tree, each, FTS_SKIP);
            else if (each->fts_info == FTS_F ||
                     (each->fts_info == FTS_SL && wfx_library_holds(library, each->fts_path)))
                visit(context, i, each->fts_path + strlen(library->folders[i]));
        }
        if (tree)
            fts_close(tree);
    }
    return seen <= WFX_MOST_LISTED;
}

static bool is_plain_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == '/' || *at == '\\' || iscntrl((unsigned char)*at))
            return false;
    return *name && !is_hidden(name) && strlen(name) <= LONGEST_NAME;
}

wfx_status wfx_library_place(const wfx_library *library, const char *name, const char *extension,
                             char path[static PATH_MAX], wfx_error *err)
{
    if (library->count == 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "there is no folder to write in; start warpfx with option 'library=DIR'");
    if (!is_plain_name(name) ||
        snprintf(path, PATH_MAX, "%s%s%s", library->folders[0], name, extension) >= PATH_MAX)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " cannot name a file; use 1 to %d bytes, with no slash, and no "
                                   "dot at the start",
                        name, LONGEST_NAME);
    struct stat file;
    if (lstat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s%s is a link or a folder, which the page never replaces; choose another "
                        "name",
                        name, extension);
    return WFX_OK;
}
