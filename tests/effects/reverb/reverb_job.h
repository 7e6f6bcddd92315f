/* What the tests of the reverb's paths share: a reverb, its input, and the reference's answer. */
#ifndef WFX_TESTS_REVERB_JOB_H
#define WFX_TESTS_REVERB_JOB_H

#include "tests/support/signals.h"

#include "effects/reverb/paths.h"

typedef struct reverb_job {
    uint32_t lines, size_frames, inputs;
    uint32_t frames, max_call_frames;

    /* reverb_job_prepare() fills in the rest. */
    uint32_t outputs;
    wfx_reverb reverb;
    double *input, *want; /* channel after channel */
} reverb_job;

/* Each number of lines, with delays and calls both shorter and longer than the kernels' steps. */
enum { REVERB_JOB_COUNT = 5 };
extern const reverb_job reverb_jobs[REVERB_JOB_COUNT];

/* Noise through a reverb with a decay of 10 s, at 96 kHz. */
void reverb_job_prepare(reverb_job *job);

void reverb_job_release(reverb_job *job);

/* Starts a path, plays one call and resets it, and then plays the input in calls of random lengths.
 * `gpu` is NULL for the CPU path. */
void reverb_job_play(const reverb_job *job, wfx_gpu *gpu, wfx_bus in, wfx_bus out);

/* Fails unless every channel is within 100 dB of the reference. */
void reverb_job_check(const reverb_job *job, const double *got);

#endif
