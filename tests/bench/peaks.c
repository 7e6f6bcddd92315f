/* Times one CPU kernel, or one of the loops that find a core's peaks, and prints JSON. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernels/cpu/simd.h"
#include "tests/bench/peak_work.h"

enum { MIN_BATCHES = 3, MAX_SIZE = 1 << 30 };

/* Long beside the reading of the clock, and short enough that many go uninterrupted. */
static const double batch_s = 200e-6;

/* Time in which another program has the core is left out. */
static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_calls_s(const peak_work *work, size_t calls)
{
    const double start_s = now_s();
    for (size_t i = 0; i < calls; i++)
        work->run(work);
    return now_s() - start_s;
}

/* Of one call. The best batch is the kernel's own, because interference only ever adds. */
typedef struct timing {
    double best_s, mean_s;
} timing;

static timing time_call(const peak_work *work, double duration_s)
{
    size_t calls = 1, all_calls = 0;
    double best_s = INFINITY;
    const double start_s = now_s();
    for (size_t batches = 0; batches < MIN_BATCHES || now_s() < start_s + duration_s;) {
        const double taken_s = time_calls_s(work, calls);
        all_calls += calls;
        if (taken_s < batch_s) {
            calls *= 2;
        } else {
            best_s = fmin(best_s, taken_s / (double)calls);
            batches++;
        }
    }
    return (timing){best_s, (now_s() - start_s) / (double)all_calls};
}

static _Noreturn void show_usage(void)
{
    fputs("usage: peaks MILLISECONDS, then one of\n", stderr);
    for (const peak_kind *kind = peak_kinds; kind->name; kind++)
        fprintf(stderr, "  %s %s\n", kind->name, kind->size_names);
    exit(2);
}

static size_t read_size(const char *word)
{
    char *end;
    const unsigned long size = strtoul(word, &end, 10);
    if (*end || size < 1 || size > MAX_SIZE)
        errx(2, "'%s' is not a whole number from 1 to %d", word, MAX_SIZE);
    return size;
}

static void limit_simd(const char *name)
{
    for (wfx_simd level = 0; level < WFX_SIMD_COUNT; level++) {
        if (strcmp(name, wfx_simd_names[level]) == 0) {
            wfx_simd_limit(level);
            return;
        }
    }
    errx(2, "WARPFX_SIMD: there is no level '%s'", name);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        show_usage();
    const peak_kind *kind = peak_kinds;
    while (kind->name && strcmp(kind->name, argv[2]) != 0)
        kind++;
    if (!kind->name || (size_t)argc != 3 + kind->size_count)
        show_usage();
    const char *simd = getenv("WARPFX_SIMD");
    if (simd && *simd)
        limit_simd(simd);

    const double duration_s = 1e-3 * (double)read_size(argv[1]);
    peak_work work = {0};
    for (size_t i = 0; i < kind->size_count; i++)
        work.sizes[i] = read_size(argv[3 + i]);
    kind->prepare(&work);
    const timing call = time_call(&work, duration_s);
    printf("{\"simd\": \"%s\", \"flops\": %zu, \"read_bytes\": %zu, \"written_bytes\": %zu, "
           "\"held_bytes\": %zu, \"call_s\": %.6g, \"mean_call_s\": %.6g}\n",
           wfx_simd_names[wfx_simd_level()], work.flops, work.read_bytes, work.written_bytes,
           work.held_bytes, call.best_s, call.mean_s);
    peak_work_release(&work);
    return EXIT_SUCCESS;
}
