/* Times a GPU back end beside `cpu` on all cores, from host memory to host memory, once their
 * outputs agree. Prints Markdown. */
#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "effects/builtin.h"
#include "host/base/memory.h"
#include "host/engine/chain.h"
#include "tests/support/signals.h"

enum { RATE_HZ = 48000, RUNS = 5, MAX_RESIDUAL_DB = -120 };
enum { CPU, GPU, SIDES };

typedef struct bench_job {
    uint32_t channels;
    bool matrix; /* every input feeds every output */
    double ir_s;
    double input_s;
} bench_job;

static const bench_job jobs[] = {
    {.channels = 2, .ir_s = 3, .input_s = 300},
    {.channels = 16, .ir_s = 10, .input_s = 120},
    {.channels = 64, .ir_s = 10, .input_s = 60},
    {.channels = 16, .ir_s = 1, .input_s = 60, .matrix = true},
};

static const bench_job small_jobs[] = {
    {.channels = 2, .ir_s = 0.1, .input_s = 0.3},
    {.channels = 3, .ir_s = 0.05, .input_s = 0.2, .matrix = true},
};

/* One back end's part in a job. */
typedef struct bench_side {
    wfx_chain *chain;
    const wfx_plan *plan;
    size_t fed_frames; /* the input, and enough silence to flush the latency */
    wfx_bus in, out;
    double setup_s;
    double run_s[RUNS];
} bench_side;

static size_t frames_in(double seconds)
{
    return (size_t)lround(seconds * RATE_HZ);
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Noise that decays by 60 dB on every path. Takes over the descriptor. */
static wfx_status write_ir(const bench_job *job, int descriptor, wfx_error *err)
{
    const uint32_t paths = job->matrix ? job->channels * job->channels : job->channels;
    const size_t frames = frames_in(job->ir_s);
    SF_INFO info = {
        .samplerate = RATE_HZ, .channels = (int)paths, .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT};
    SNDFILE *file = sf_open_fd(descriptor, SFM_WRITE, &info, SF_TRUE);
    if (!file)
        return wfx_fail(err, WFX_ERR_FILE, "cannot write an IR here: %s", sf_strerror(NULL));

    test_random random = {1};
    double *taps = test_noise(&random, frames * paths);
    for (size_t frame = 0; frame < frames; frame++) {
        const double level = 0.01 * pow(1000, -(double)frame / (double)frames);
        for (size_t path = 0; path < paths; path++)
            taps[frame * paths + path] *= level;
    }
    const bool whole = sf_writef_double(file, taps, (sf_count_t)frames) == (sf_count_t)frames;
    free(taps);
    if (sf_close(file) != 0 || !whole)
        return wfx_fail(err, WFX_ERR_FILE, "cannot write an IR here; is the disk full?");
    return WFX_OK;
}

static wfx_status start_side(bench_side *side, wfx_backend backend, const bench_job *job,
                             const wfx_recipe *recipe, wfx_error *err)
{
    const size_t frames = frames_in(job->input_s);
    const wfx_chain_options options = {.input = {.rate_hz = RATE_HZ, .channels = job->channels},
                                       .input_frames = frames,
                                       .backend = backend};
    const double start_s = now_s();
    wfx_status status = wfx_chain_create(recipe, &options, &side->chain, err);
    if (status == WFX_OK)
        status = wfx_chain_start(side->chain, err);
    if (status != WFX_OK)
        return status;
    side->setup_s = now_s() - start_s;

    side->plan = wfx_chain_plan(side->chain);
    if (side->plan->placements[0].backend != backend)
        return wfx_fail(err, WFX_ERR_DEVICE, "the job is not on %s", wfx_backend_names[backend]);
    const size_t quantum = side->plan->quantum_frames;
    side->fed_frames = (frames + side->plan->latency_frames + quantum - 1) / quantum * quantum;
    side->in = wfx_memory_bus(WFX_DOMAIN_F32, job->channels, side->fed_frames);
    side->out = wfx_memory_bus(WFX_DOMAIN_F32, job->channels, side->fed_frames);
    if (!side->in.f32 || !side->out.f32)
        return wfx_out_of_memory(err);

    test_random random = {2};
    for (size_t channel = 0; channel < job->channels; channel++)
        for (size_t frame = 0; frame < frames; frame++)
            wfx_bus_f32(side->in, channel)[frame] = (float)test_random_sample(&random);
    return WFX_OK;
}

static wfx_status run_side(const bench_side *side, double *seconds, wfx_error *err)
{
    const size_t block = side->plan->block_frames;
    const double start_s = now_s();
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < side->fed_frames && status == WFX_OK; done += block) {
        const size_t left = side->fed_frames - done;
        status = wfx_chain_process(side->chain, wfx_bus_skip(side->in, done),
                                   wfx_bus_skip(side->out, done),
                                   (uint32_t)(left < block ? left : block), err);
    }
    *seconds = now_s() - start_s;
    return status;
}

/* Of the worst channel. NaN if either side has one, or if both are silent. */
static double residual_db(const bench_side *sides, const bench_job *job)
{
    const size_t frames = frames_in(job->input_s);
    double worst = 0;
    for (size_t channel = 0; channel < job->channels; channel++) {
        const float *want = wfx_bus_f32(sides[CPU].out, channel) + sides[CPU].plan->latency_frames;
        const float *got = wfx_bus_f32(sides[GPU].out, channel) + sides[GPU].plan->latency_frames;
        double error = 0;
        double power = 0;
        for (size_t frame = 0; frame < frames; frame++) {
            const double difference = (double)got[frame] - want[frame];
            error += difference * difference;
            power += (double)want[frame] * want[frame];
        }
        if (isnan(error / power))
            return NAN;
        worst = fmax(worst, error / power);
    }
    return 10 * log10(worst);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_heading(const bench_side *sides)
{
    const char *gpu = wfx_backend_names[sides[GPU].plan->backend];
    printf("`%s` on %s, beside `cpu` on %u threads. Medians of %d interleaved runs.\n\n", gpu,
           sides[GPU].plan->device, sides[CPU].plan->threads, RUNS);
    printf("| Job | Residual dB | cpu set-up s | cpu s (range) | %s set-up s | %s s (range) "
           "| cpu over %s |\n| --- | --- | --- | --- | --- | --- | --- |\n",
           gpu, gpu, gpu);
}

static void print_row(bench_side *sides, const bench_job *job, double residual)
{
    printf("| %g s, %u channels%s, %g s IR | %.1f ", job->input_s, job->channels,
           job->matrix ? " in a full matrix" : "", job->ir_s, residual);
    for (bench_side *side = sides; side < sides + SIDES; side++) {
        qsort(side->run_s, RUNS, sizeof *side->run_s, by_value);
        printf("| %.3f | %.4f (%.4f-%.4f) ", side->setup_s, side->run_s[RUNS / 2], side->run_s[0],
               side->run_s[RUNS - 1]);
    }
    printf("| %.2f |\n", sides[CPU].run_s[RUNS / 2] / sides[GPU].run_s[RUNS / 2]);
    fflush(stdout);
}

static wfx_status run_both(bench_side *sides, size_t run, wfx_error *err)
{
    const wfx_status status = run_side(&sides[CPU], &sides[CPU].run_s[run], err);
    return status == WFX_OK ? run_side(&sides[GPU], &sides[GPU].run_s[run], err) : status;
}

static wfx_status compare_and_time(bench_side *sides, const bench_job *job, wfx_error *err)
{
    /* This run also touches every page, so its times are overwritten. */
    wfx_status status = run_both(sides, 0, err);
    if (status != WFX_OK)
        return status;
    const double residual = residual_db(sides, job);
    if (!(residual <= MAX_RESIDUAL_DB))
        return wfx_fail(err, WFX_ERR_DEVICE, "the outputs differ by %.1f dB; the limit is %d dB",
                        residual, MAX_RESIDUAL_DB);

    for (size_t run = 0; run < RUNS && status == WFX_OK; run++)
        status = run_both(sides, run, err);
    if (status == WFX_OK)
        print_row(sides, job, residual);
    return status;
}

static wfx_status measure(const bench_job *job, wfx_backend gpu, bool first, wfx_error *err)
{
    char ir_word[] = "ir=gpu_bench-XXXXXX";
    char *ir_path = strchr(ir_word, '=') + 1;
    const char *words[] = {"convolve", ir_word, job->matrix ? "layout=matrix" : "layout=auto"};
    const wfx_recipe_source source = {
        .effects = wfx_builtin_effects, .words = words, .word_count = COUNT_OF(words)};
    wfx_recipe *recipe = NULL;
    bench_side sides[SIDES] = {0};

    wfx_status status = write_ir(job, mkstemp(ir_path), err);
    if (status == WFX_OK)
        status = wfx_recipe_create(&source, &recipe, err);
    if (status == WFX_OK)
        status = start_side(&sides[CPU], WFX_BACKEND_CPU, job, recipe, err);
    if (status == WFX_OK)
        status = start_side(&sides[GPU], gpu, job, recipe, err);
    unlink(ir_path);
    if (status == WFX_OK && first)
        print_heading(sides);
    if (status == WFX_OK)
        status = compare_and_time(sides, job, err);

    for (bench_side *side = sides; side < sides + SIDES; side++) {
        wfx_chain_destroy(side->chain);
        wfx_memory_release(side->in.f32);
        wfx_memory_release(side->out.f32);
    }
    wfx_recipe_destroy(recipe);
    return status;
}

int main(int argc, char **argv)
{
    wfx_backend gpu = WFX_BACKEND_AUTO;
    for (wfx_backend backend = 0; argc > 1 && backend < WFX_BACKEND_COUNT; backend++)
        if (strcmp(argv[1], wfx_backend_names[backend]) == 0)
            gpu = backend;
    const bool small = argc == 3 && strcmp(argv[2], "small") == 0;
    if (!wfx_backend_is_gpu(gpu) || argc != (small ? 3 : 2)) {
        fputs("usage: gpu_bench cuda|opencl [small]\n", stderr);
        return 2;
    }

    for (size_t i = 0; i < (small ? COUNT_OF(small_jobs) : COUNT_OF(jobs)); i++) {
        wfx_error err;
        if (measure(small ? &small_jobs[i] : &jobs[i], gpu, i == 0, &err) != WFX_OK) {
            fprintf(stderr, "gpu_bench: %s\n", err.message);
            return 1;
        }
    }
    return 0;
}
