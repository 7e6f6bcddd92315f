/* Opens reverb or plate as the engine does, and plays one of its paths through glides. */
#ifndef WFX_TESTS_GLIDE_JOB_H
#define WFX_TESTS_GLIDE_JOB_H

#include "tests/gpu/rig.h"

#include <warpfx/plugin.h>

extern const wfx_descriptor wfx_effect_reverb, wfx_effect_plate, wfx_effect_room;

enum { GLIDE_MAX_PARAMS = 24, GLIDE_MAX_EVENTS = 512 };

typedef struct glide_event {
    uint32_t at, frames;
    size_t param;
    wfx_value value;
} glide_event;

typedef struct glide_job {
    wfx_opening opening;
    wfx_value values[GLIDE_MAX_PARAMS];
    wfx_shape shape;
    void *effect;

    glide_event events[GLIDE_MAX_EVENTS]; /* in order of time */
    size_t event_count;
    uint32_t max_call_frames; /* calls are of random lengths up to this */
    uint32_t reset_at;        /* if not 0, the path is reset there */
    const wfx_part *part;     /* if not NULL, it is played in place of the effect */
    size_t calls, launches;   /* in the last play */
} glide_job;

/* `line` is the effect's name, and then words such as decay=2s. */
glide_job *glide_job_open(const char *line, wfx_stream input);

void glide_job_close(glide_job *job);

/* Changes the opening's values, as for check_glide(). */
void glide_job_set(glide_job *job, const char *words);

/* Adds a glide for each of the words. */
void glide_job_add(glide_job *job, uint32_t at, uint32_t frames, const char *words);

/* Adds glides of random keys, values and lengths, about `gap_frames` apart. */
void glide_job_add_random(glide_job *job, uint64_t seed, uint32_t frames, uint32_t gap_frames);

/* Input and output are channel after channel; free() the output. `device` is for WFX_DOMAIN_GPU. */
double *glide_job_play(glide_job *job, wfx_domain domain, wfx_device *device, const double *input,
                       uint32_t frames);

/* Splits reverb and plate for a GPU. Fails unless the part, late by its slack, is the whole effect
 * with its glides as late. */
void glide_job_check_parts(wfx_domain domain, wfx_device *device);

/* Fails unless every channel is within 100 dB. */
void glide_job_compare(const glide_job *job, const double *got, const double *want, size_t frames);

#endif
