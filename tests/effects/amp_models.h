/* Amp models with seeded random weights. They are scaled so that a signal that peaks near 0.25 is
 * distorted, comes out at about that level, and depends on every layer. It needs no cmocka. */
#ifndef WFX_TESTS_AMP_MODELS_H
#define WFX_TESTS_AMP_MODELS_H

#include <stdbool.h>

#include "effects/amp/nam.h"

typedef enum test_amp_shape {
    TEST_AMP_A1_STANDARD,
    TEST_AMP_A2_FULL,
    TEST_AMP_A2_LITE,
    TEST_AMP_TINY,      /* 2 channels and 3 layers */
    TEST_AMP_ODD,       /* arrays of 5, 1 and 7 channels, heads with taps, and every activation */
    TEST_AMP_WIDE,      /* arrays of 37 and 18 channels */
    TEST_AMP_LINEAR,    /* 301 taps */
    TEST_AMP_LSTM,      /* one layer of 16 */
    TEST_AMP_DEEP_LSTM, /* three layers of 5 */
    TEST_AMP_SHAPES,
    TEST_AMP_WAVENETS = TEST_AMP_LSTM, /* so many come first that play as a WaveNet */
} test_amp_shape;

/* They are for 48 kHz, and state this loudness, which is not measured. */
enum { TEST_AMP_LOUDNESS_DB = -20 };

const char *test_amp_name(test_amp_shape shape);

/* Writes a .nam file. */
bool test_amp_write(test_amp_shape shape, uint64_t seed, const char *path);

/* What that file reads as; release it with wfx_nam_destroy(). It aborts on failure. */
wfx_nam *test_amp_make(test_amp_shape shape, uint64_t seed);

#endif
