/* A source in a room, with its plan and the reference's responses. */
#ifndef WFX_TESTS_EFFECTS_ROOM_JOB_H
#define WFX_TESTS_EFFECTS_ROOM_JOB_H

#include "tests/support/signals.h"

#include "effects/room/render.h"

typedef struct room_case {
    double length, breadth, height;
    double low_seconds, mid_seconds, high_seconds;
    uint32_t rate_hz;
} room_case;

enum { ROOM_CASE_COUNT = 6 };

/* From the smallest room to the largest, and from the lowest rate to the highest. */
extern const room_case room_cases[ROOM_CASE_COUNT];

typedef struct room_job {
    room_plan plan;
    room_image *images;
    double *want, *got; /* `got` is NaN, for the code under test to overwrite */
} room_job;

room_job room_job_create(room_case sizes);

/* Fails unless `got` is within -100 dB of `want`, both as it is and with the bass brought forward.
 */
void room_job_check(const room_job *job);

void room_job_destroy(room_job *job);

#endif
