/* A filter of seeded noise, run through the GPU convolver and compared with the definition. */
#ifndef WFX_TESTS_GPU_CONVOLVER_JOB_H
#define WFX_TESTS_GPU_CONVOLVER_JOB_H

#include "effects/convolver/convolver.h"
#include "tests/gpu/rig.h"

typedef enum job_layout {
    JOB_SHARED, /* one response serves every channel */
    JOB_PAIRS,  /* each output has its own response, of its own input or the only one */
    JOB_DENSE,  /* every input reaches every output */
    JOB_SPARSE, /* about a third do */
} job_layout;

typedef struct job {
    wfx_filter filter;
    const wfx_path *path;      /* wfx_convolver_gpu, unless a test changes it */
    uint32_t forgotten_blocks; /* that job_check() first plays, and follows with a reset */
    test_random random;
    wfx_setup setup;
    rig_meter meter;
} job;

/* One thread, and a cache of its own. */
extern const wfx_host job_host;

/* Routes a filter, whose responses job_set_response() must then give. */
job job_create(uint64_t seed, job_layout layout, uint32_t inputs, uint32_t outputs);
void job_destroy(job *self);

/* Noise in every `spacing`-th tap and the last, so that long responses stay cheap to check. */
void job_set_response(job *self, uint32_t index, size_t delay_frames, size_t frames,
                      size_t spacing);

/* Gives every response a random length and delay, which together come to at most `frames`. */
void job_set_ragged_responses(job *self, uint32_t frames, size_t spacing);

/* Fills `setup` for calls of up to `max_blocks`, with a stage of exactly this block size. */
void job_plan(job *self, wfx_device *device, uint32_t block_frames, uint32_t max_blocks);

/* Fails unless every output is within `limit_db` of the definition. Channels are `frames` apart. */
void job_expect_output(const job *self, const double *input, const double *got, size_t frames,
                       double limit_db);

/* Convolves `blocks` of noise in calls of random lengths, the first of them the longest and the
 * second a single block. Fails unless every output is within `limit_db` of the definition. */
void job_check(job *self, wfx_device *device, uint32_t blocks, double limit_db);

#endif
