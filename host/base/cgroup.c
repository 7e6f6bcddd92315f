#include "host/base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

/* A group with no limit says "max", or has no such file. */
static uint64_t read_limit(const char *path)
{
    char text[32] = "", *end;
    FILE *stream = fopen(path, "re");
    if (stream) {
        (void)!fgets(text, sizeof text, stream);
        fclose(stream);
    }
    const uint64_t bytes = strtoull(text, &end, 10);
    return end == text ? UINT64_MAX : bytes;
}

/* Up to the root, which is where a container finds its own group. */
static uint64_t lowest_above(const char *mounts, const char *hierarchy, char *group,
                             const char *file)
{
    uint64_t bytes = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s%s/%s", mounts, hierarchy, group, file);
        bytes = wfx_min(bytes, read_limit(path));
    }
    return bytes;
}

uint64_t wfx_cgroup_memory_limit(const char *membership, const char *mounts)
{
    uint64_t bytes = UINT64_MAX;
    FILE *stream = fopen(membership, "re");
    if (!stream)
        return bytes;
    /* Each line is NUMBER:CONTROLLERS:GROUP, and version 2 names no controller. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, stream);) {
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            bytes = wfx_min(bytes, lowest_above(mounts, "", group, "memory.max"));
        else if (group && !strcmp(controllers, "memory"))
            bytes = wfx_min(bytes, lowest_above(mounts, "/memory", group, "memory.limit_in_bytes"));
    }
    fclose(stream);
    return bytes;
}
