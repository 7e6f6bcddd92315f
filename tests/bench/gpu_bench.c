/* Measures the rows of docs/internals/gpu-performance.md, each beside its peer and only once its
 * output has been checked. Prints Markdown, a line as soon as it is known. A missed target is no
 * failure.
 *
 * - A job's channels are halved until its spectra fit in 80% of the GPU's free memory.
 * - `matrix` grows, up to 320 channels, until `cpu` is late for 5% of its blocks on a tenth of the
 *   paths.
 * - All rows but `bandwidth` use the public API.
 * - The offline peers start and end in ordinary memory, as warpfx does, with their IRs already on
 *   the GPU. They are also timed with pinned memory. The calls are written for CuPy 14.2 and
 *   torchaudio 2.11.
 * - `tensors` times whole calls, with the IRs' transforms, until the GPU is idle.
 * - The amp models have real shapes and random weights.
 */
#include "tests/bench/gpu_bench.h"

#include <string.h>

#include <warpfx/counts.h>

static const struct {
    const char *name;
    bench_measure *measure;
} rows[] = {{"bandwidth", bench_bandwidth}, {"channels", bench_channels}, {"matrix", bench_matrix},
            {"plate", bench_plate},         {"change", bench_change},     {"reverb", bench_reverb},
            {"offline", bench_offline},     {"wide", bench_wide},         {"amps", bench_amps},
            {"reamp", bench_reamp},         {"tensors", bench_tensors}};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

/* The first is the default. Jobs that a GPU has no memory for are halved until it has. */
static const bench_setting settings[] = {
    {.name = "full",
     .remark = "",
     .live = {8192, 10},
     .kernel = {4096, 10},
     .matrix = {128, 1},
     .change = {256, 3},
     .offline = {64, 10},
     .wide = {1024, 10},
     .tensors = {256, 1},
     .largest_matrix = 320,
     .modes = 1000000,
     .reverbs = 256,
     .amps = 1000,
     .amps_s = 0.3,
     .reamp_s = 60,
     .offline_s = 60,
     .flat_out_s = 10,
     .plate_s = 2,
     .paced_s = 60,
     .brief_s = 5,
     .copy_bytes = 1 << 30,
     .runs = 5},
    {.name = "short",
     .remark = " These are short runs of smaller jobs.",
     .live = {1024, 3},
     .kernel = {1024, 3},
     .matrix = {128, 0.5},
     .change = {64, 3},
     .offline = {64, 10},
     .wide = {256, 3},
     .tensors = {256, 1},
     .largest_matrix = 128,
     .modes = 1000000,
     .reverbs = 256,
     .amps = 1000,
     .amps_s = 0.15,
     .reamp_s = 20,
     .offline_s = 10,
     .flat_out_s = 3,
     .plate_s = 0.2,
     .paced_s = 1.5,
     .brief_s = 1,
     .copy_bytes = 1 << 28,
     .runs = 3},
    {.name = "small",
     .remark = " These jobs are too small for a verdict to matter.",
     .live = {64, 0.033},
     .kernel = {64, 0.033},
     .matrix = {3, 0.02},
     .change = {2, 0.02},
     .offline = {2, 0.1},
     .wide = {5, 0.05},
     .tensors = {3, 0.02},
     .largest_matrix = 3,
     .modes = 200,
     .reverbs = 4,
     .amps = 2,
     .amps_s = 0.005,
     .reamp_s = 0.01,
     .offline_s = 0.3,
     .flat_out_s = 0.1,
     .plate_s = 0.05,
     .paced_s = 0.02,
     .brief_s = 0.02,
     .copy_bytes = 1 << 18,
     .runs = 1},
};

static int usage(void)
{
    fputs("usage: gpu_bench cuda|opencl [full|short|small] [ROW]...\nrows:", stderr);
    for (size_t i = 0; i < ROW_COUNT; i++)
        fprintf(stderr, " %s", rows[i].name);
    fputc('\n', stderr);
    return 2;
}

void bench_report(const bench_row *row)
{
    printf("| %s | %s | %.1f | %s | %s | %s |\n", row->job.text, row->target.text, row->residual_db,
           row->measured.text, row->peer.text, row->verdict ? row->verdict : "");
    fflush(stdout);
}

static void describe_machine(bench_setting *setting)
{
    wfx_device *device;
    bench_must(wfx_device_open(setting->gpu, 0, &device, &bench_error));
    /* Half of a job's memory is its largest buffer. */
    setting->gpu_bytes = wfx_min(device->info.free_bytes, 2 * device->info.max_buffer_bytes);
    while (setting->copy_bytes > setting->gpu_bytes / 32)
        setting->copy_bytes /= 2;
    printf("`%s` on %s, and `cpu` on %u threads.%s\n\n", wfx_backend_names[setting->gpu],
           device->info.name, wfx_core_count(), setting->remark);
    puts("| Job | Target | Residual dB | Measured | Peer | Verdict |\n|---|---|---|---|---|---|");
    fflush(stdout);
    wfx_device_close(device);
}

int main(int argc, char **argv)
{
    bench_setting setting = settings[0];
    int word = 2;
    for (size_t i = 0; argc > 2 && i < sizeof settings / sizeof *settings; i++) {
        if (strcmp(argv[2], settings[i].name) == 0) {
            setting = settings[i];
            word++;
        }
    }
    for (wfx_backend backend = 0; argc > 1 && backend < WFX_BACKEND_COUNT; backend++)
        if (strcmp(argv[1], wfx_backend_names[backend]) == 0)
            setting.gpu = backend;
    if (!wfx_backend_is_gpu(setting.gpu))
        return usage();

    unsigned named = 0; /* a bit for each row */
    for (; word < argc; word++) {
        size_t i = 0;
        while (i < ROW_COUNT && strcmp(argv[word], rows[i].name) != 0)
            i++;
        if (i == ROW_COUNT)
            return usage();
        named |= 1u << i;
    }

    describe_machine(&setting);
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (!named || named >> i & 1)
            rows[i].measure(&setting);
    return 0;
}
