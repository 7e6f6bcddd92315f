/* Measures a tone as IEEE 1057 does: the sine that fits best, and all that is left over. */
#ifndef WFX_TESTS_TONE_FIT_H
#define WFX_TESTS_TONE_FIT_H

#include <stddef.h>

typedef struct test_tone {
    double amplitude;
    double phase;    /* of a sine, at frame count / 2 */
    double radians;  /* in a frame */
    double thd_n_db; /* over the whole band */
} test_tone;

/* `radians` is a guess, good to a fraction of a cycle over all the samples. */
test_tone test_fit_tone(const float *samples, size_t count, double radians);

#endif
