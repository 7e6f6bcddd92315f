/* What the readers of each architecture share. A reader keeps its first error, and after one its
 * functions give harmless values, so a caller checks only before it trusts a size. */
#ifndef WFX_EFFECTS_AMP_READER_H
#define WFX_EFFECTS_AMP_READER_H

#include <jansson.h>
#include <stdbool.h>

#include <warpfx/status.h>

#include "effects/amp/model.h"

typedef struct wfx_nam_reader {
    wfx_amp_model *model;
    uint64_t weights_taken; /* may exceed the model's weight_count */
    wfx_status status;
    wfx_error *err;
} wfx_nam_reader;

/* Each takes the cause as a clause, and adds advice. */
WFX_PRINTF(2, 3) void wfx_nam_damaged(wfx_nam_reader *reader, const char *format, ...);
WFX_PRINTF(2, 3) void wfx_nam_lacks(wfx_nam_reader *reader, const char *format, ...);

void wfx_nam_limit(wfx_nam_reader *reader, uint64_t count, uint64_t limit, const char *things);

/* Zeroed, or NULL after any error. */
void *wfx_nam_allocate(wfx_nam_reader *reader, size_t count, size_t bytes);

/* NULL if it is absent or null. */
const json_t *wfx_nam_member(const json_t *object, const char *key);

/* A whole number from 1 to `max`. `name` is for messages. */
uint32_t wfx_nam_whole(wfx_nam_reader *reader, const json_t *value, const char *name, uint32_t max);
uint32_t wfx_nam_count(wfx_nam_reader *reader, const json_t *object, const char *key, uint32_t max);

bool wfx_nam_switch(wfx_nam_reader *reader, const json_t *object, const char *key);

/* Refuses a member that is there with any other value than this, which leaves a feature unused. */
void wfx_nam_only(wfx_nam_reader *reader, const json_t *object, const char *key, double number);

/* The next weights, or NULL if the file has too few. */
const float *wfx_nam_take(wfx_nam_reader *reader, uint64_t count);

/* The same for weights that each multiply once in a frame, which adds to the model's cost. */
const float *wfx_nam_take_factors(wfx_nam_reader *reader, uint64_t count);

/* The next weight, or 0. */
float wfx_nam_take_one(wfx_nam_reader *reader);

#endif
