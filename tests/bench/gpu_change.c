/* A live chain is rebuilt on the card while it plays: how long that takes, and what it disturbs. */
#include "tests/bench/gpu_bench.h"

#include <pthread.h>

#include "host/base/memory.h"
#include "host/card/realtime.h"
#include "host/engine/live.h"

typedef struct player {
    wfx_live *live;
    wfx_bus in, out;
    atomic_bool stops;
} player;

static void sleep_until(double seconds)
{
    const struct timespec then = {(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL);
}

/* As a sound card does, it starts afresh after a missed period. */
static void *play(void *context)
{
    player *self = context;
    wfx_realtime_promote(pthread_self());
    for (double due_s = wfx_seconds(); !self->stops; sleep_until(due_s)) {
        wfx_live_process(self->live, self->in, self->out, BLOCK_FRAMES);
        due_s = fmax(due_s + (double)BLOCK_FRAMES / RATE_HZ, wfx_seconds());
    }
    return NULL;
}

static void *find_priority(void *priority)
{
    *(int *)priority = wfx_realtime_promote(pthread_self());
    return NULL;
}

static pthread_t start_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0)
        bench_fail("cannot start a thread");
    return thread;
}

static void refuse_warnings(void *context, wfx_severity severity, const char *line)
{
    (void)context;
    if (severity == WFX_WARNING)
        bench_fail("%s", line);
}

static player open_player(wfx_backend gpu, bench_size size)
{
    wfx_live_options options = {
        .input = {RATE_HZ, size.channels},
        .timing = {BLOCK_FRAMES, .steady = true, .budget_frames = BLOCK_FRAMES, .overload = true},
        .fade_frames = BLOCK_FRAMES,
        .backend = gpu,
        .listener = {.hear = refuse_warnings}};
    pthread_join(start_thread(find_priority, &options.timing.priority), NULL);

    player self = {.in = bench_bus(size.channels, BLOCK_FRAMES),
                   .out = bench_bus(size.channels, BLOCK_FRAMES)};
    const bench_words words = bench_noise_words(size, false);
    bench_must(wfx_live_create(bench_spec(&words), &options, &self.live, &bench_error));
    uint64_t seed = 2;
    for (size_t i = 0; i < (size_t)size.channels * BLOCK_FRAMES; i++)
        self.in.f32[i] = (float)(0.1 * wfx_noise_next(&seed));
    return self;
}

/* Polling frees the chains that have rung out, which is part of a change. */
static wfx_live_status play_for(wfx_live *live, double seconds)
{
    for (const double end_s = wfx_seconds() + seconds; wfx_seconds() < end_s; wfx_live_poll(live))
        sleep_until(wfx_seconds() + 0.01);
    return wfx_live_poll(live);
}

static void count_late(wfx_phrase *phrase, wfx_live_status before, wfx_live_status after)
{
    wfx_phrase_add(phrase, "%llu of %llu late",
                   (unsigned long long)(after.late_blocks - before.late_blocks),
                   (unsigned long long)(after.frames - before.frames) / BLOCK_FRAMES);
}

void bench_change(const bench_setting *setting)
{
    enum { CHAINS_AT_ONCE = 4 };
    const bench_size size = bench_fit(setting->change, false, setting->gpu_bytes / CHAINS_AT_ONCE);
    const bench_words words = bench_noise_words(size, false);
    bench_row row = {.residual_db = bench_check_live_noise(setting->gpu, size, false)};
    wfx_phrase_add(&row.job, "Live, %u channels, %g s IRs, replaced %u times", size.channels,
                   size.ir_s, setting->runs);
    wfx_phrase_add(&row.target, "keeps up");

    player self = open_player(setting->gpu, size);
    const pthread_t thread = start_thread(play, &self);
    const wfx_live_status first = wfx_live_poll(self.live);
    const wfx_live_status steady = play_for(self.live, setting->brief_s);
    wfx_live_status last = steady;
    double seconds[BENCH_MAX_RUNS];
    for (size_t run = 0; run < setting->runs; run++) {
        const double start_s = wfx_seconds();
        bench_must(wfx_live_load(self.live, bench_spec(&words), &bench_error));
        seconds[run] = wfx_seconds() - start_s;
        last = play_for(self.live, fmax(setting->brief_s / 2, 0.1));
    }
    self.stops = true;
    pthread_join(thread, NULL);

    wfx_phrase_add(&row.measured, "%.0f ms to change; ",
                   1e3 * bench_median(seconds, setting->runs));
    count_late(&row.measured, steady, last);
    wfx_phrase_add(&row.peer, "with no change: ");
    count_late(&row.peer, first, steady);
    row.verdict = bench_verdict(1000 * (last.late_blocks - steady.late_blocks) <=
                                (last.frames - steady.frames) / BLOCK_FRAMES);
    bench_report(&row);
    wfx_live_destroy(self.live);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.out.f32);
}
