#include "host/io/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/same_file.h"

enum { MAX_SYMLINKS = 40 };

/* Finds the file that a path leads to. Unlike with realpath(), it need not exist yet. */
static int find_target(wfx_staged *file, const char *path)
{
    int length = snprintf(file->target, PATH_MAX, "%s", path);
    for (int hops = 0; hops < MAX_SYMLINKS; hops++) {
        if (length >= PATH_MAX)
            return ENAMETOOLONG;
        char text[PATH_MAX];
        memcpy(text, file->target, PATH_MAX);
        snprintf(file->folder, PATH_MAX, "%s", dirname(text));

        const ssize_t link_length = readlink(file->target, text, PATH_MAX - 1);
        if (link_length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        text[link_length] = '\0';
        length = text[0] == '/' ? snprintf(file->target, PATH_MAX, "%s", text)
                                : snprintf(file->target, PATH_MAX, "%s/%s", file->folder, text);
    }
    return ELOOP;
}

bool wfx_staged_same_target(const char *a, const char *b)
{
    wfx_staged first, second;
    struct stat found;
    if (stat(a, &found) == 0)
        return wfx_path_leads_to(b, &found);
    return !find_target(&first, a) && !find_target(&second, b) && stat(first.folder, &found) == 0 &&
           wfx_path_leads_to(second.folder, &found) &&
           !strcmp(basename(first.target), basename(second.target));
}

static int link_as(const wfx_staged *file, const char *path)
{
    return linkat(AT_FDCWD, file->by_descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Gives the file a hidden name beside its target, creating it if it is not open yet. */
static int give_hidden_name(wfx_staged *file)
{
    unsigned long long random;
    if (getentropy(&random, sizeof random) != 0)
        return errno;
    snprintf(file->hidden_name, sizeof file->hidden_name, "%s/.warpfx-%016llx", file->folder,
             random);

    const int result =
        file->fd >= 0
            ? link_as(file, file->hidden_name)
            : (file->fd = open(file->hidden_name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    if (result >= 0)
        return 0;
    file->hidden_name[0] = '\0';
    return errno;
}

/* A file with no name leaves nothing behind, however the process ends. Naming it needs /proc. */
static bool open_nameless(wfx_staged *file)
{
    if (access("/proc/self/fd", F_OK) == 0)
        file->fd = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    snprintf(file->by_descriptor, sizeof file->by_descriptor, "/proc/self/fd/%d", file->fd);
    return file->fd >= 0;
}

int wfx_staged_open(wfx_staged *file, const char *path)
{
    *file = (wfx_staged){.fd = -1};
    int error = find_target(file, path);
    if (error)
        return error;
    struct stat old;
    const bool replaces = stat(file->target, &old) == 0;
    if (replaces && S_ISDIR(old.st_mode))
        return EISDIR;
    /* Renaming would replace even a write-protected file. */
    if (replaces && access(file->target, W_OK) != 0)
        return errno;

    if (!open_nameless(file))
        error = give_hidden_name(file);
    if (!error && replaces) {
        /* As far as the user and the file system allow. */
        (void)!fchown(file->fd, (uid_t)-1, old.st_gid);
        (void)!fchown(file->fd, old.st_uid, (gid_t)-1);
        fchmod(file->fd, old.st_mode & 0777);
    }
    return error;
}

const char *wfx_staged_path(const wfx_staged *file)
{
    return file->hidden_name[0] ? file->hidden_name : file->by_descriptor;
}

/* EEXIST if the name is taken. */
static int take_free_name(const wfx_staged *file)
{
    if (!file->hidden_name[0])
        return link_as(file, file->target) == 0 ? 0 : errno;
    if (access(file->target, F_OK) == 0)
        return EEXIST;
    return rename(file->hidden_name, file->target) == 0 ? 0 : errno;
}

/* Without the fsync(), a power cut could leave the new name on a file of zeros. */
static int replace_target(wfx_staged *file)
{
    if (fsync(file->fd) != 0 && errno != EINVAL)
        return errno;
    const int error = file->hidden_name[0] ? 0 : give_hidden_name(file);
    return error || rename(file->hidden_name, file->target) == 0 ? error : errno;
}

int wfx_staged_publish(wfx_staged *file, bool may_replace)
{
    /* A network file system may report a failed write only when a descriptor is closed. */
    if (close(fcntl(file->fd, F_DUPFD_CLOEXEC, 0)) != 0)
        return errno;
    int error = take_free_name(file);
    if (error == EEXIST && may_replace)
        error = replace_target(file);
    if (!error) {
        file->hidden_name[0] = '\0';
        file->published = true;
    }
    return error;
}

int wfx_staged_sync(const wfx_staged *file)
{
    if (fdatasync(file->fd) != 0 && errno != EINVAL)
        return errno;
    const int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return 0;
}

void wfx_staged_close(wfx_staged *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->hidden_name[0])
        unlink(file->hidden_name);
}

const char *wfx_temporary_folder(void)
{
    const char *named = getenv("TMPDIR");
    return named && *named ? named : P_tmpdir;
}

int wfx_temporary_open(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/warpfx-XXXXXX", wfx_temporary_folder());
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}
