/* Feeds a convolver as a sound card would, and prints what that cost as JSON. */
#include "tests/bench/live_harness.h"

#include <err.h>
#include <pthread.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { CALLBACK_PRIORITY = 70, WORKER_PRIORITY = 60, LEAD_IN_BLOCKS = 64 };

static const int64_t second_ns = 1000000000;
static const struct timespec settling_time = {.tv_nsec = 200000000};

/* Blocks in order, each with its channels one after the other. */
typedef struct tape {
    float *samples;
    size_t channels, blocks;
} tape;

/* Every page is touched, so that none faults while the clock runs. */
static void *allocate(size_t count, size_t size)
{
    void *memory = reallocarray(NULL, count, size);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    explicit_bzero(memory, count * size);
    return memory;
}

static tape blank_tape(size_t channels, size_t frames)
{
    const size_t blocks = (frames + BLOCK_FRAMES - 1) / BLOCK_FRAMES;
    return (tape){allocate(blocks * BLOCK_FRAMES * channels, sizeof(float)), channels, blocks};
}

static float *block_of(tape reel, size_t block)
{
    return reel.samples + block * reel.channels * BLOCK_FRAMES;
}

/* Takes the sample's index in an interleaved file. */
static float *sample_of(tape reel, size_t index)
{
    const size_t frame = index / reel.channels;
    return block_of(reel, frame / BLOCK_FRAMES) + index % reel.channels * BLOCK_FRAMES +
           frame % BLOCK_FRAMES;
}

static float *read_sound(const char *path, SF_INFO *info)
{
    SNDFILE *file = sf_open(path, SFM_READ, info);
    if (!file)
        errx(EXIT_FAILURE, "%s: %s", path, sf_strerror(NULL));
    float *samples = allocate((size_t)info->frames, (size_t)info->channels * sizeof *samples);
    if (info->frames == 0 || sf_readf_float(file, samples, info->frames) != info->frames)
        errx(EXIT_FAILURE, "%s: it is empty or cut short", path);
    sf_close(file);
    return samples;
}

/* The file, and then silence for the tail. */
static tape read_tape(const char *path, size_t tail_frames, SF_INFO *info)
{
    float *samples = read_sound(path, info);
    const tape reel = blank_tape((size_t)info->channels, (size_t)info->frames + tail_frames);
    for (size_t i = 0; i < (size_t)info->frames * reel.channels; i++)
        *sample_of(reel, i) = samples[i];
    free(samples);
    return reel;
}

static void write_tape(const char *path, tape reel, size_t frames, int rate_hz)
{
    float *samples = allocate(frames, reel.channels * sizeof *samples);
    for (size_t i = 0; i < frames * reel.channels; i++)
        samples[i] = *sample_of(reel, i);
    SF_INFO info = {.samplerate = rate_hz,
                    .channels = (int)reel.channels,
                    .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    if (!file || sf_writef_float(file, samples, (sf_count_t)frames) != (sf_count_t)frames)
        errx(EXIT_FAILURE, "%s: %s", path, sf_strerror(file));
    sf_close(file);
    free(samples);
}

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * second_ns + now.tv_nsec;
}

static bool set_priority(int priority)
{
    const struct sched_param param = {.sched_priority = priority};
    return pthread_setschedparam(pthread_self(), priority ? SCHED_FIFO : SCHED_OTHER, &param) == 0;
}

/* Stores each callback's time. A sound card that has missed a period does not rush to catch up. */
static void play(const live_job *job, tape in, tape out, int64_t *callback_ns)
{
    const int64_t period_ns = BLOCK_FRAMES * second_ns / job->rate_hz;
    int64_t due_ns = read_clock_ns(CLOCK_MONOTONIC);
    for (size_t block = 0; block < in.blocks; block++) {
        due_ns += period_ns;
        const struct timespec due = {due_ns / second_ns, due_ns % second_ns};
        if (job->paced)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        const int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC);
        convolver_process(block_of(in, block), block_of(out, block));
        callback_ns[block] = read_clock_ns(CLOCK_MONOTONIC) - start_ns;
        if (start_ns > due_ns + period_ns)
            due_ns = start_ns;
    }
}

/* Set-up stays out of real time. The silence lets a convolver finish fading in. */
static void start(live_job *job)
{
    job->priority = job->paced && set_priority(CALLBACK_PRIORITY) ? WORKER_PRIORITY : 0;
    set_priority(0);
    convolver_start(job);
    nanosleep(&settling_time, NULL); /* for the workers to start */
    if (job->priority) {
        mlockall(MCL_CURRENT);
        set_priority(CALLBACK_PRIORITY);
    }

    int64_t callback_ns[LEAD_IN_BLOCKS];
    const tape in = blank_tape(job->channels, LEAD_IN_BLOCKS * BLOCK_FRAMES);
    const tape out = blank_tape(job->channels, LEAD_IN_BLOCKS * BLOCK_FRAMES);
    play(job, in, out, callback_ns);
    free(in.samples);
    free(out.samples);
}

static void measure(const live_job *job, tape in, tape out)
{
    int64_t *callback_ns = allocate(in.blocks, sizeof *callback_ns);
    const uint64_t late_before = convolver_late_blocks();
    const int64_t start_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    play(job, in, out, callback_ns);
    nanosleep(&settling_time, NULL); /* what the last callbacks gave to workers counts too */
    const int64_t cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns;

    printf("{\"cpu_s\": %.6f, \"audio_s\": %.6f, \"real_time\": %s, \"late_blocks\": %llu, "
           "\"callback_ns\": [",
           (double)cpu_ns / (double)second_ns, (double)in.blocks * BLOCK_FRAMES / job->rate_hz,
           job->priority ? "true" : "false",
           (unsigned long long)(convolver_late_blocks() - late_before));
    for (size_t block = 0; block < in.blocks; block++)
        printf("%s%lld", block ? "," : "", (long long)callback_ns[block]);
    puts("]}");
    free(callback_ns);
}

int main(int argc, char **argv)
{
    const char *mode = argc >= 5 ? argv[1] : "";
    const bool renders = strcmp(mode, "render") == 0;
    const bool paced = strcmp(mode, "paced") == 0;
    if (!renders && !paced && strcmp(mode, "flat") != 0)
        errx(2, "usage: render|flat|paced INPUT IR OUTPUT [SETTING...]; only render writes OUTPUT");

    SF_INFO ir = {0};
    SF_INFO input = {0};
    live_job job = {
        .ir_path = argv[3], .ir = read_sound(argv[3], &ir), .paced = paced, .settings = argv + 5};
    const size_t tail_frames = renders ? (size_t)ir.frames - 1 : 0;
    const tape in = read_tape(argv[2], tail_frames, &input);
    if (input.channels != ir.channels || input.samplerate != ir.samplerate)
        errx(EXIT_FAILURE, "%s and %s differ in channels or rate", argv[2], argv[3]);
    const tape out = blank_tape(in.channels, in.blocks * BLOCK_FRAMES);
    job.ir_frames = (uint32_t)ir.frames;
    job.channels = (uint32_t)ir.channels;
    job.rate_hz = (uint32_t)ir.samplerate;

    start(&job);
    measure(&job, in, out);
    convolver_stop();
    if (renders)
        write_tape(argv[4], out, (size_t)input.frames + tail_frames, input.samplerate);
    free(job.ir);
    free(in.samples);
    free(out.samples);
    return EXIT_SUCCESS;
}
