/* A convolver under the live benchmark. Each is linked with live_harness.c into a program of its
 * own, so that all are measured by the same code and none is linked with another. */
#ifndef WFX_TESTS_BENCH_LIVE_HARNESS_H
#define WFX_TESTS_BENCH_LIVE_HARNESS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BLOCK_FRAMES = 64 };

/* Each channel goes through its own channel of the IR, with no delay. */
typedef struct live_job {
    const char *ir_path;
    float *ir; /* the same, interleaved */
    uint32_t ir_frames, channels, rate_hz;
    bool paced;      /* if not, a callback waits for the workers */
    int priority;    /* SCHED_FIFO for the workers; 0 for none */
    char **settings; /* the rest of the command line; ends in NULL */
} live_job;

/* Prints the reason and exits on failure. The job outlives the convolver. */
void convolver_start(const live_job *job);

/* One block of each channel in turn. */
void convolver_process(float *in, float *out);

/* How many callbacks a worker has been late for. */
uint64_t convolver_late_blocks(void);

void convolver_stop(void);

#ifdef __cplusplus
}
#endif

#endif
