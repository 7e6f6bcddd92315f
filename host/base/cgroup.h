/* The memory limit of a control group, which is what a container or a Slurm job is given. */
#ifndef WFX_BASE_CGROUP_H
#define WFX_BASE_CGROUP_H

#include <stdint.h>

/* The lowest on the groups that `membership` lists, as /proc/self/cgroup does, or on any above
 * them; UINT64_MAX if there is none. `mounts` is laid out as /sys/fs/cgroup, in version 1 or 2. */
uint64_t wfx_cgroup_memory_limit(const char *membership, const char *mounts);

#endif
