/* What the tests of the plate's paths share: a plate, its input, and the reference's answer. */
#ifndef WFX_TESTS_PLATE_JOB_H
#define WFX_TESTS_PLATE_JOB_H

#include "tests/support/signals.h"

#include "effects/plate/paths.h"

typedef struct plate_case {
    uint32_t modes, inputs, predelay_frames, frames;
    uint32_t max_call_frames;
} plate_case;

typedef struct plate_job {
    plate_case shape;
    wfx_plate plate;
    wfx_setup setup;
    uint32_t outputs;
    test_random random;
    double *input, *want; /* channel after channel */
} plate_job;

/* Noise through a plate with a decay of 10 s, at 48 kHz. */
plate_job plate_job_create(plate_case shape);

void plate_job_destroy(plate_job *job);

/* Plays a part of the input and resets the path, and then plays all of it in calls of random
 * lengths. */
void plate_job_play(plate_job *job, const wfx_path *path, wfx_bus in, wfx_bus out);

/* Fails unless every channel is within 100 dB of the reference. */
void plate_job_check(const plate_job *job, const double *got);

#endif
