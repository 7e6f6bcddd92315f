/* Measures the rows of docs/gpu-performance.md, each beside its peer and only once its output has
 * been checked. Prints Markdown. A missed target is reported, and is no failure. */
#include "tests/bench/gpu_bench.h"

#include <string.h>

static const struct {
    const char *name;
    bench_measure *measure;
} rows[] = {{"channels", bench_channels},
            {"matrix", bench_matrix},
            {"plate", bench_plate},
            {"offline", bench_offline},
            {"bandwidth", bench_bandwidth}};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

static const bench_setting full = {.wide = {4096, 10},
                                   .matrix = {128, 1},
                                   .offline = {64, 10},
                                   .modes = 1000000,
                                   .offline_s = 60,
                                   .plate_s = 2,
                                   .paced_s = 60,
                                   .brief_s = 10,
                                   .trial_s = 1,
                                   .copy_bytes = 1 << 30,
                                   .runs = 5};

/* Its search would be as long as the full one, so it has none. */
static const bench_setting small = {.wide = {64, 0.033},
                                    .matrix = {3, 0.02},
                                    .offline = {2, 0.1},
                                    .modes = 200,
                                    .offline_s = 0.3,
                                    .plate_s = 0.05,
                                    .paced_s = 0.02,
                                    .brief_s = 0.02,
                                    .copy_bytes = 1 << 18,
                                    .runs = 1};

static int usage(void)
{
    fputs("usage: gpu_bench cuda|opencl [small] [channels|matrix|plate|offline|bandwidth]...\n",
          stderr);
    return 2;
}

static void print_heading(wfx_backend gpu, bool is_small)
{
    wfx_device_info device;
    bench_must(wfx_device_describe(gpu, 0, &device, &bench_error));
    printf("`%s` on %s, and `cpu` on %u threads.%s\n\n", wfx_backend_names[gpu], device.name,
           wfx_core_count(), is_small ? " These jobs are too small for a verdict to matter." : "");
    puts("| Job | Target | Residual dB | Measured | Peer | Verdict |\n|---|---|---|---|---|---|");
}

int main(int argc, char **argv)
{
    const bool is_small = argc > 2 && strcmp(argv[2], "small") == 0;
    bench_setting setting = is_small ? small : full;
    for (wfx_backend backend = 0; argc > 1 && backend < WFX_BACKEND_COUNT; backend++)
        if (strcmp(argv[1], wfx_backend_names[backend]) == 0)
            setting.gpu = backend;
    if (!wfx_backend_is_gpu(setting.gpu))
        return usage();

    unsigned named = 0; /* a bit for each row */
    for (int word = is_small ? 3 : 2; word < argc; word++) {
        size_t i = 0;
        while (i < ROW_COUNT && strcmp(argv[word], rows[i].name) != 0)
            i++;
        if (i == ROW_COUNT)
            return usage();
        named |= 1u << i;
    }

    print_heading(setting.gpu, is_small);
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (named && !(named >> i & 1))
            continue;
        bench_row row = {0};
        rows[i].measure(&setting, &row);
        printf("| %s | %s | %.1f | %s | %s | %s |\n", row.job.text, row.target.text,
               row.residual_db, row.measured.text, row.peer.text, row.verdict);
        fflush(stdout);
    }
    return 0;
}
