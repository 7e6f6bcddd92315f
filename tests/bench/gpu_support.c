#include "tests/bench/gpu_bench.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/memory.h"

wfx_error bench_error;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gpu_bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void bench_call(wfx_status status)
{
    if (status != WFX_OK)
        bench_fail("%s", wfx_last_error());
}

void bench_must(wfx_status status)
{
    if (status != WFX_OK)
        bench_fail("%s", bench_error.message);
}

/* Each tap takes a bin in its response, and one in its input's ring. */
bool bench_fits(bench_size size, bool matrix, uint64_t bytes)
{
    const double spectra = size.channels * (1.0 + (matrix ? size.channels : 1));
    return spectra * size.ir_s * RATE_HZ * 2 * sizeof(float) <= 0.8 * (double)bytes;
}

bench_size bench_fit(bench_size size, bool matrix, uint64_t bytes)
{
    while (size.channels > 1 && !bench_fits(size, matrix, bytes))
        size.channels /= 2;
    return size;
}

size_t bench_frames(double seconds)
{
    return (size_t)lround(seconds * RATE_HZ);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bench_median(double *values, unsigned count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

wfx_bus bench_bus(uint32_t channels, size_t frames)
{
    float *samples = wfx_memory_allocate(channels * frames * sizeof(float));
    if (!samples)
        bench_fail("out of memory");
    return (wfx_bus){WFX_DOMAIN_F32, channels, .stride = frames, .f32 = samples};
}

FILE *bench_scratch_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        bench_fail("cannot make a temporary file");
    return file;
}

/* A chain that has lost its GPU plays on, and is never late if it is muted. */
static void relay_messages(FILE *messages)
{
    char line[1024];
    rewind(messages);
    while (fgets(line, sizeof line, messages)) {
        fputs(line, stderr);
        if (strstr(line, "the GPU was lost"))
            bench_fail("that run does not count");
    }
    fclose(messages);
}

json_t *bench_ask(const char *const *arguments, FILE *input)
{
    FILE *output = bench_scratch_file(), *messages = bench_scratch_file();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO);
    if (input)
        posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);

    pid_t child;
    int status = 1;
    if (posix_spawnp(&child, *arguments, &actions, NULL, (char *const *)arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    relay_messages(messages);
    rewind(output);
    json_t *answer = status == 0 ? json_loadf(output, 0, NULL) : NULL;
    fclose(output);
    return answer;
}
