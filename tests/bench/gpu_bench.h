/* What the rows of gpu_bench share. Any failure ends the program with a message. */
#ifndef WFX_TESTS_BENCH_GPU_BENCH_H
#define WFX_TESTS_BENCH_GPU_BENCH_H

#include <jansson.h>
#include <math.h>

#include "effects/noise/noise.h"
#include "host/base/clock.h"
#include "host/context/context.h"
#include "host/graph/phrase.h"
#include "host/graph/spec.h"
#include "tests/effects/amp_models.h"

enum { RATE_HZ = 48000, BLOCK_FRAMES = 64, CONVOLUTION_DB = -120, RECURSIVE_DB = -100 };

typedef struct bench_size {
    uint32_t channels;
    double ir_s;
} bench_size;

typedef struct bench_setting {
    const char *name, *remark;
    wfx_backend gpu;
    uint64_t gpu_bytes; /* that a job may count on */
    bench_size live, kernel, matrix, change, offline, wide, tensors;
    uint32_t largest_matrix, modes, reverbs; /* the last in channels */
    uint32_t amps;                           /* instances, live */
    double offline_s, flat_out_s, plate_s;   /* of input */
    double amps_s, reamp_s;                  /* of input */
    double paced_s, brief_s;                 /* the run that is judged, and a lesser one */
    size_t copy_bytes;
    unsigned runs; /* of which the median counts; at most BENCH_MAX_RUNS */
} bench_setting;

typedef struct bench_row {
    wfx_phrase job, target, measured, peer;
    double residual_db;
    const char *verdict; /* NULL if it has no target */
} bench_row;

/* Reports one row or more. */
typedef void bench_measure(const bench_setting *setting);
bench_measure bench_bandwidth, bench_channels, bench_matrix, bench_plate, bench_change,
    bench_reverb, bench_offline, bench_wide, bench_amps, bench_reamp, bench_tensors;

void bench_report(const bench_row *row);

static inline const char *bench_verdict(bool met)
{
    return met ? "met" : "MISSED";
}

/* gpu_support.c */

enum { BENCH_MAX_RUNS = 5, BENCH_MAX_RACERS = 3 };

extern wfx_error bench_error;
_Noreturn WFX_PRINTF(1, 2) void bench_fail(const char *format, ...);

/* For a call that was given &bench_error. */
void bench_must(wfx_status status);

/* For a call of the public API. */
void bench_call(wfx_status status);

/* Whether the job's spectra leave some of that memory over. */
bool bench_fits(bench_size size, bool matrix, uint64_t bytes);

/* The job, with its channels halved until it fits. */
bench_size bench_fit(bench_size size, bool matrix, uint64_t bytes);

size_t bench_frames(double seconds);
double bench_median(double *values, unsigned count);
wfx_bus bench_bus(uint32_t channels, size_t frames);
FILE *bench_scratch_file(void);

/* What a program prints, or NULL if it cannot be run or fails. `input` may be NULL. */
json_t *bench_ask(const char *const *arguments, FILE *input);

/* gpu_chain.c: a chain with its input of noise and its output, both in ordinary memory. */

typedef struct bench_chain {
    wfx_processor *processor;
    const wfx_plan *plan;
    size_t frames;
    size_t fed_frames; /* with enough silence to flush the latency */
    wfx_bus in, out;
} bench_chain;

typedef struct bench_words {
    const char *effect;
    wfx_phrase keys[2];
} bench_words;

bench_words bench_noise_words(bench_size size, bool matrix);

/* The model is in a temporary file, which the next call overwrites. */
bench_words bench_amp_words(test_amp_shape shape);

wfx_graph_spec *bench_spec(const bench_words *words);

/* With steady calls and, if it is live, one added block. Any warning ends the program. Release it
 * with wfx_config_destroy(). */
wfx_config *bench_config(const wfx_graph_spec *spec, wfx_backend backend, bool live);

/* A live chain has one added block, and waits for its workers. */
bench_chain bench_chain_open(bench_words words, uint32_t channels, size_t frames,
                             wfx_backend backend, bool live);
void bench_chain_close(bench_chain *self);

/* Runs all the input through, and returns the seconds that it took. */
double bench_chain_run(const bench_chain *self);

/* The output of the first run, without its latency. */
const float *bench_chain_output(const bench_chain *self, size_t channel);

/* Runs `got` once, as `want` has been. Returns the worst residual, which must be within the limit.
 */
double bench_chain_check(const bench_chain *got, const bench_chain *want, double limit_db);

/* Runs the chains by turns, and gives each one's median. */
void bench_chain_race(const bench_chain *chains, size_t count, unsigned runs, double *seconds);

/* gpu_live.c */

/* bench_check_responses(), through a live chain. */
double bench_check_live_noise(wfx_backend gpu, bench_size size, bool matrix);

/* gpu_responses.c */

typedef struct bench_tally {
    double error, power;
} bench_tally;

static inline void bench_tally_add(bench_tally *tally, double got, double want)
{
    tally->error += (got - want) * (got - want);
    tally->power += want * want;
}

/* A channel's residual, which must be within the limit. */
double bench_residual_db(bench_tally tally, size_t channel, double limit_db);

/* Convolves BLOCK_FRAMES. The channels of both buses lie end to end. */
typedef void bench_step(void *context, wfx_bus in, wfx_bus out);

/* Gives each input an impulse of its own time and height, and compares every output with the sum of
 * its responses, to their ends. Returns the residual, which must be within CONVOLUTION_DB. */
double bench_check_responses(bench_size size, bool matrix, size_t latency_frames, bench_step *step,
                             void *context);

#endif
