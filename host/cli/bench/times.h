/* Percentiles of any number of durations, in a fixed size. */
#ifndef WFX_CLI_BENCH_TIMES_H
#define WFX_CLI_BENCH_TIMES_H

#include <jansson.h>
#include <stdint.h>

/* From a nanosecond to 18 minutes, in steps of half a percent. */
enum { BENCH_STEPS_PER_OCTAVE = 140, BENCH_STEPS = 40 * BENCH_STEPS_PER_OCTAVE };

/* Start it zeroed. */
typedef struct bench_times {
    uint64_t count;
    double max_seconds;
    uint64_t steps[BENCH_STEPS];
} bench_times;

void bench_times_add(bench_times *times, double seconds);

/* To the nanosecond. */
double bench_microseconds(double seconds);

/* The usual percentiles by name, in microseconds, from the median up. */
json_t *bench_times_json(const bench_times *times);

#endif
