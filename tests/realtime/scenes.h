/* Chains whose answer is known by the definition of convolution, for any back end and timing. */
#ifndef WFX_TESTS_SCENES_H
#define WFX_TESTS_SCENES_H

#include "tests/realtime/card.h"

typedef enum test_scene {
    TEST_MONO,
    TEST_TRUE_STEREO,
    TEST_MATRIX, /* of 2 inputs and 3 outputs */
    TEST_PREDELAY,
    TEST_DRY,
    TEST_GROUP,
    TEST_SCENE_COUNT,
} test_scene;

/* Steady or not, with the least budget that lets the whole of a convolution leave the callback. */
test_card_options test_with_budget(test_card_options options);

/* Plays noise through responses of `taps` frames. It fails unless the output is exact, nothing is
 * missed, and the latency is the budget, or 0 without one. */
void test_expect_scene(test_scene which, test_card_options options, size_t taps);

/* The same for a response of one tap, on either side of every edge between its tiers. */
void test_expect_tier_edges(test_card_options options, size_t taps);

#endif
