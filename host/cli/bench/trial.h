/* One measured run of a live chain, on the simulated sound card. When it is not paced, a callback
 * waits for the workers, so all work is counted, and its time includes that wait. When paced, it
 * never waits, so work that an overloaded engine drops is not counted. */
#ifndef WFX_CLI_BENCH_TRIAL_H
#define WFX_CLI_BENCH_TRIAL_H

#include "host/cli/bench/times.h"
#include "host/cli/chain.h"

typedef struct bench_trial {
    const cli_line *line;
    cli_processor_request request; /* it sets sync, overload and priority itself */
    bool paced;
    bool hides_progress;
    uint64_t blocks;
    uint64_t max_late_blocks; /* one more ends it early, as does a pending signal */
} bench_trial;

enum { BENCH_TRACE_POINTS = 1000 };

typedef struct bench_result {
    wfx_backend backend;
    wfx_phrase backend_phrase;
    bool uses_gpu;
    uint32_t channels;
    uint64_t latency_frames;
    double audio_seconds, wall_seconds, cpu_seconds;
    uint64_t late_blocks;
    uint64_t xruns; /* times that the card fell behind real time, and restarted its clock */
    bench_times times;
    double trace_seconds[BENCH_TRACE_POINTS]; /* in order, each the worst of its stretch */
    size_t trace_points;
} bench_result;

/* Errors: those of cli_processor_create(). */
wfx_status bench_trial_run(const bench_trial *trial, bench_result *out, wfx_error *err);

#endif
