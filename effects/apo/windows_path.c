#include "effects/apo/windows_path.h"

#include <dirent.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "effects/eq/scanner.h"

#define BLANKS " \t"
#define CONFIG_FOLDER "/config/"

/* Respells the end of the path, from `name` on, as the one entry of its folder that differs only in
 * letter case. */
static bool match_case(char *path, char *name)
{
    if (access(path, F_OK) == 0)
        return true;
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    unsigned matches = 0;
    char match[NAME_MAX + 1];
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (!strcasecmp(entry->d_name, name) && ++matches)
            snprintf(match, sizeof match, "%s", entry->d_name);
    closedir(entries);
    if (matches == 1)
        memcpy(name, match, strlen(name));
    return matches == 1;
}

/* Puts the name in the folder of `sibling`, and says whether there is such a file. */
static bool find_beside(const char *sibling, const char *name, char path[PATH_MAX])
{
    const char *slash = *name == '/' ? NULL : strrchr(sibling, '/');
    const int folder_length = slash ? (int)(slash + 1 - sibling) : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s", folder_length, sibling, name) >= PATH_MAX)
        return false;
    bool found = true;
    for (char *part = path + folder_length; found && *(part += strspn(part, "/"));) {
        char *end = part + strcspn(part, "/");
        const char after = *end;
        *end = '\0';
        found = match_case(path, part);
        *end = after;
        part = end;
    }
    return found;
}

static bool is_on_windows_drive(const char *name)
{
    return (wfx_is_letter(name[0]) && name[1] == ':') || !strncmp(name, "//", 2);
}

/* The configuration was copied here with some of the folders around it. */
static bool find_moved(const char *name, const char *parent, const char *root, char path[PATH_MAX],
                       wfx_path_origin *origin)
{
    const char *config = strcasestr(name, CONFIG_FOLDER);
    *origin = WFX_PATH_IN_CONFIG;
    if (config && find_beside(root, config + strlen(CONFIG_FOLDER), path))
        return true;
    *origin = WFX_PATH_GUESSED;
    for (const char *rest = name; (rest = strchr(rest, '/'));) {
        rest += strspn(rest, "/");
        if (*rest && (find_beside(parent, rest, path) || find_beside(root, rest, path)))
            return true;
    }
    return false;
}

/* Equalizer APO reads a line that is not UTF-8 in the system's code page. */
static bool from_western_code_page(const char *name, char out[PATH_MAX])
{
    iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
    if ((intptr_t)converter == -1)
        return false;
    size_t left = strlen(name) + 1, room = PATH_MAX;
    const bool converted = iconv(converter, (char **)&name, &left, &out, &room) == 0;
    iconv_close(converter);
    return converted;
}

static bool find(const char *name, const char *parent, const char *root, char path[PATH_MAX],
                 wfx_path_origin *origin)
{
    *origin = WFX_PATH_AS_WRITTEN;
    return is_on_windows_drive(name) ? find_moved(name, parent, root, path, origin)
                                     : find_beside(parent, name, path);
}

/* The first `length` bytes, without blanks or quotes around them, and with slashes. */
static void tidy(const char *written, size_t length, char name[PATH_MAX])
{
    while (length && strchr(BLANKS "\"", written[length - 1]))
        length--;
    const size_t start = strspn(written, BLANKS "\"");
    snprintf(name, PATH_MAX, "%.*s", start < length ? (int)(length - start) : 0, written + start);
    for (char *at = name; (at = strchr(at, '\\'));)
        *at = '/';
}

wfx_status wfx_windows_path_find(const char *written, const char *parent, const char *root,
                                 char **out, wfx_path_origin *origin, wfx_error *err)
{
    char name[PATH_MAX], converted[PATH_MAX], path[PATH_MAX];
    *out = NULL;
    /* A name may hold a #, so that begins a comment only if there is no such file. */
    const char *comment = strstr(written, " #");
    tidy(written, strlen(written), name);
    bool found = *name && find(name, parent, root, path, origin);
    if (!found && comment)
        tidy(written, (size_t)(comment - written), name);
    if (!*name)
        return wfx_fail(err, WFX_ERR_CONTENT, "the line ends without a file; complete it");

    found = found ||
            (from_western_code_page(name, converted) && strcmp(name, converted) != 0 &&
             find(converted, parent, root, path, origin)) ||
            find(name, parent, root, path, origin);
    if (!found && is_on_windows_drive(name))
        return wfx_fail(err, WFX_ERR_FILE,
                        "%.400s is on a Windows drive; copy the file into the folder of %.400s",
                        written + strspn(written, BLANKS), parent);
    *out = strdup(path);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}
