#include "host/cli/bench/times.h"

#include <math.h>

static const double shortest_seconds = 1e-9;

void bench_times_add(bench_times *times, double seconds)
{
    const double step = BENCH_STEPS_PER_OCTAVE * log2(fmax(seconds / shortest_seconds, 1));
    times->steps[(int)fmin(step, BENCH_STEPS - 1)]++;
    times->count++;
    times->max_seconds = fmax(times->max_seconds, seconds);
}

/* The time that this share of them did not exceed, rounded up to a step but never past the
 * longest. */
static double percentile_seconds(const bench_times *times, double share)
{
    uint64_t within = 0;
    for (int step = 0; step < BENCH_STEPS - 1; step++) {
        within += times->steps[step];
        if ((double)within >= share * (double)times->count)
            return fmin(shortest_seconds * exp2((step + 1.0) / BENCH_STEPS_PER_OCTAVE),
                        times->max_seconds);
    }
    return times->max_seconds;
}

double bench_microseconds(double seconds)
{
    return round(1e9 * seconds) / 1e3;
}

json_t *bench_times_json(const bench_times *times)
{
    static const struct {
        const char *name;
        double share;
    } percentiles[] = {{"median", 0.5}, {"p99", 0.99}, {"p999", 0.999}, {"max", 1}};
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof percentiles / sizeof *percentiles; i++)
        json_object_set_new(
            object, percentiles[i].name,
            json_real(bench_microseconds(percentile_seconds(times, percentiles[i].share))));
    return object;
}
