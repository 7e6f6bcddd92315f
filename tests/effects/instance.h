/* One built-in effect on the CPU or the reference path, driven without the engine. */
#ifndef WFX_TESTS_INSTANCE_H
#define WFX_TESTS_INSTANCE_H

#include "tests/support/signals.h"

#include <warpfx/plugin.h>

#include "host/context/services.h"

enum { INSTANCE_RATE_HZ = 48000, INSTANCE_MAX_PARAMS = 16 };
enum { EDIT_FRAMES = INSTANCE_RATE_HZ * WFX_GLIDE_MS / 1000 };

typedef struct instance_options {
    wfx_domain domain;
    uint32_t channels, sidechain_channels;
    bool fixed; /* it is opened without may_glide */
} instance_options;

typedef struct instance {
    wfx_services services;
    wfx_value values[INSTANCE_MAX_PARAMS]; /* after the glides so far */
    wfx_opening opening;
    wfx_shape shape;
    wfx_stage stage;
    wfx_domain domain;
    const wfx_path *path;
    void *effect, *state;
} instance;

/* From words such as "eq freq=500", with single spaces between them. */
instance *instance_start(const char *words, instance_options options);
void instance_stop(instance *self);

/* `assignment` is KEY=VALUE. */
void instance_glide(instance *self, const char *assignment, uint32_t frames);

/* Asks the effect about that glide, and changes nothing. */
wfx_status instance_check_glide(const instance *self, const char *assignment,
                                wfx_glide_check *check);

/* One call. Channels are `stride` apart in both buffers, and the side chain's follow the input's.
 */
void instance_play(instance *self, const double *in, double *out, size_t stride, uint32_t frames);

void instance_reset(instance *self);

/* Frames 0 to `frames` of a sine, rounded to float32; free() them. */
double *test_tone(double hz, double peak, size_t frames);

double test_peak(const double *samples, size_t count);

/* The largest second difference. A tone's is its peak times (2 pi hz / rate)^2, and a step's is its
 * height. NaN reads as +infinity. */
double test_sharpest_corner(const double *samples, size_t count);

#endif
