/* The memory limit of a cgroup, read from a copy of the kernel's files. */
#include <string.h>
#include <sys/stat.h>

#include "host/base/cgroup.h"
#include "tests/support/signals.h"

static void put(const char *path, const char *text)
{
    char folder[64] = "";
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(memcpy(folder, path, (size_t)(slash - path)), 0777);
    FILE *stream = fopen(path, "w");
    assert_true(stream && fputs(text, stream) >= 0 && fclose(stream) == 0);
}

static uint64_t limit_for(const char *membership)
{
    put("cgroups/membership", membership);
    return wfx_cgroup_memory_limit("cgroups/membership", "cgroups");
}

static void the_lowest_limit_above_a_group_counts(void **state)
{
    (void)state;
    put("cgroups/slurm/memory.max", "9000000000\n");
    put("cgroups/slurm/job:7/memory.max", "5000000000\n");
    put("cgroups/slurm/job:7/step/memory.max", "max\n");
    assert_int_equal(limit_for("0::/slurm/job:7/step/task\n"), 5000000000);
    assert_int_equal(limit_for("0::/slurm\n"), 9000000000);
    assert_int_equal(limit_for("0::/\n"), UINT64_MAX);
    assert_int_equal(wfx_cgroup_memory_limit("cgroups/absent", "cgroups"), UINT64_MAX);
}

static void version_1_counts_only_for_memory(void **state)
{
    (void)state;
    put("cgroups/memory/memory.limit_in_bytes", "3000\n");
    put("cgroups/memory/job/memory.limit_in_bytes", "2000\n");
    assert_int_equal(limit_for("5:cpu,cpuacct:/\n4:memory:/job\n0::/\n"), 2000);
    /* A container is told the host's name for what it sees as the root. */
    assert_int_equal(limit_for("5:cpu,cpuacct:/job\n4:memory:/docker/1f\n"), 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_limit_above_a_group_counts),
        cmocka_unit_test(version_1_counts_only_for_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
