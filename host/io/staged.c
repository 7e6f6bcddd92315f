#include "host/io/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Gives the file a hidden name beside its target, creating it if it is not open yet. */
static int put_aside(wfx_staged *file)
{
    unsigned long long random;
    if (getentropy(&random, sizeof random) != 0)
        return errno;
    snprintf(file->aside, sizeof file->aside, "%s/.warpfx-%016llx", file->folder, random);

    char descriptor[32];
    snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", file->fd);
    const int result =
        file->fd >= 0 ? linkat(AT_FDCWD, descriptor, AT_FDCWD, file->aside, AT_SYMLINK_FOLLOW)
                      : (file->fd = open(file->aside, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    if (result >= 0)
        return 0;
    file->aside[0] = '\0';
    return errno;
}

/* A file with no name leaves nothing behind, however the process ends. Naming it needs /proc. */
static bool open_nameless(wfx_staged *file)
{
    if (access("/proc/self/fd", F_OK) == 0)
        file->fd = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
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
        error = put_aside(file);
    if (!error && replaces) {
        /* As far as the user and the file system allow. */
        (void)!fchown(file->fd, (uid_t)-1, old.st_gid);
        (void)!fchown(file->fd, old.st_uid, (gid_t)-1);
        fchmod(file->fd, old.st_mode & 0777);
    }
    return error;
}

int wfx_staged_commit(wfx_staged *file, off_t bytes)
{
    /* Returns whatever was reserved and not used. */
    if (ftruncate(file->fd, bytes) != 0)
        return errno;
    const int error = file->aside[0] ? 0 : put_aside(file);
    if (error)
        return error;

    /* A network file system may report a failed write only on closing. */
    const int fd = file->fd;
    file->fd = -1;
    if (close(fd) != 0 || rename(file->aside, file->target) != 0)
        return errno;
    file->aside[0] = '\0';
    return 0;
}

void wfx_staged_close(wfx_staged *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->aside[0])
        unlink(file->aside);
}
