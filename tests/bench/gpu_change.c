/* A live chain is replaced on the GPU while it plays: how long that takes, and what it disturbs. */
#include "tests/bench/gpu_bench.h"

#include <pthread.h>
#include <unistd.h>

#include "host/base/memory.h"
#include "host/card/realtime.h"

typedef struct player {
    wfx_processor *live;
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
    wfx_realtime_promote(gettid());
    for (double due_s = wfx_seconds(); !self->stops; sleep_until(due_s)) {
        bench_call(wfx_processor_process_bus(self->live, self->in, self->out, BLOCK_FRAMES));
        due_s = fmax(due_s + (double)BLOCK_FRAMES / RATE_HZ, wfx_seconds());
    }
    return NULL;
}

static void *find_priority(void *priority)
{
    *(int *)priority = wfx_realtime_promote(gettid());
    return NULL;
}

static pthread_t start_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0)
        bench_fail("cannot start a thread");
    return thread;
}

static player open_player(wfx_backend gpu, bench_size size)
{
    int priority;
    pthread_join(start_thread(find_priority, &priority), NULL);
    wfx_phrase priority_text = {0};
    wfx_phrase_add(&priority_text, "%d", priority);

    player self = {.in = bench_bus(size.channels, BLOCK_FRAMES),
                   .out = bench_bus(size.channels, BLOCK_FRAMES)};
    const bench_words words = bench_noise_words(size, false);
    wfx_graph_spec *spec = bench_spec(&words);
    wfx_config *config = bench_config(spec, gpu, true);
    bench_call(wfx_config_set(config, "priority", priority_text.text));
    bench_call(wfx_config_set(config, "overload", "on"));
    bench_call(wfx_config_set(config, "fade", "1.33ms"));
    bench_call(
        wfx_processor_create_realtime(config, RATE_HZ, size.channels, BLOCK_FRAMES, &self.live));
    wfx_config_destroy(config);
    wfx_spec_destroy(spec);
    uint64_t seed = 2;
    for (size_t i = 0; i < (size_t)size.channels * BLOCK_FRAMES; i++)
        self.in.f32[i] = (float)(0.1 * wfx_noise_next(&seed));
    return self;
}

typedef struct progress {
    uint64_t frames, late_blocks;
} progress;

static progress poll_progress(wfx_processor *live)
{
    progress now;
    bench_call(wfx_processor_get(live, WFX_FIGURE_FRAMES, &now.frames));
    bench_call(wfx_processor_peek(live, WFX_FIGURE_LATE_BLOCKS, &now.late_blocks));
    return now;
}

/* Polling frees the effects that have rung out, which is part of a change. */
static progress play_for(wfx_processor *live, double seconds)
{
    for (const double end_s = wfx_seconds() + seconds; wfx_seconds() < end_s; poll_progress(live))
        sleep_until(wfx_seconds() + 0.01);
    return poll_progress(live);
}

static void count_late(wfx_phrase *phrase, progress before, progress after)
{
    wfx_phrase_add(phrase, "%llu of %llu late",
                   (unsigned long long)(after.late_blocks - before.late_blocks),
                   (unsigned long long)(after.frames - before.frames) / BLOCK_FRAMES);
}

void bench_change(const bench_setting *setting)
{
    enum { CHAINS_AT_ONCE = 4 };
    const bench_size size = bench_fit(setting->change, false, setting->gpu_bytes / CHAINS_AT_ONCE);
    bench_row row = {.residual_db = bench_check_live_noise(setting->gpu, size, false)};
    wfx_phrase_add(&row.job, "Live, %u channels, %g s IRs, replaced %u times", size.channels,
                   size.ir_s, setting->runs);
    wfx_phrase_add(&row.target, "keeps up");

    player self = open_player(setting->gpu, size);
    const pthread_t thread = start_thread(play, &self);
    const progress first = poll_progress(self.live);
    const progress steady = play_for(self.live, setting->brief_s);
    progress last = steady;
    double seconds[BENCH_MAX_RUNS];
    for (size_t run = 0; run < setting->runs; run++) {
        /* An effect that is the same would be kept, so each is a frame longer than the last. */
        const bench_size longer = {size.channels, size.ir_s + (double)(run + 1) / RATE_HZ};
        const bench_words words = bench_noise_words(longer, false);
        const double start_s = wfx_seconds();
        wfx_graph_spec *spec = bench_spec(&words);
        bench_call(wfx_processor_load(self.live, spec));
        seconds[run] = wfx_seconds() - start_s;
        wfx_spec_destroy(spec);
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
    wfx_processor_destroy(self.live);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.out.f32);
}
