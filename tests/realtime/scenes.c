#include "tests/realtime/scenes.h"

#include <stdlib.h>

enum { SHORTEST_BLOCK = 64, DENSE_TAPS = 160, SPARSE_TAPS = 200 };

/* Output o is dry * input o, plus wet * the sum of each input i through response i * outputs + o,
 * `delay_frames` late. */
static const struct scene {
    const char *line;
    uint32_t inputs, outputs;
    double wet, dry;
    size_t delay_frames;
} scenes[TEST_SCENE_COUNT] = {
    [TEST_MONO] = {"convolve ir=ir.wav", 1, 1, .wet = 1},
    [TEST_TRUE_STEREO] = {"convolve ir=ir.wav", 2, 2, .wet = 1},
    [TEST_MATRIX] = {"convolve ir=ir.wav layout=matrix", 2, 3, .wet = 1},
    [TEST_PREDELAY] = {"convolve ir=ir.wav predelay=25ms", 1, 1, 1, .delay_frames = 25 * TEST_MS},
    [TEST_DRY] = {"convolve ir=ir.wav wet=-20dB dry=0dB", 2, 2, 0.1, .dry = 1},
    [TEST_GROUP] = {"group wet=20dB dry=-20dB gain wet=-20dB convolve ir=ir.wav end", 1, 1, 1,
                    .dry = 0.1},
};

test_card_options test_with_budget(test_card_options options)
{
    const uint32_t callback = options.callback_frames;
    uint32_t divisor = 1;
    while (options.steady && divisor < SHORTEST_BLOCK && callback % (2 * divisor) == 0)
        divisor *= 2;
    options.budget_frames = SHORTEST_BLOCK + callback - divisor;
    return options;
}

static void expect_no_miss_at_the_budget(const test_card *card, test_card_options options)
{
    const uint32_t budget = options.budget_frames;
    assert_int_equal(card->latency_frames, budget == TEST_NO_BUDGET ? 0 : budget);
    assert_int_equal(card->status.late_blocks, 0);
    assert_int_equal(card->status.frames, card->position);

    const wfx_plan *plan = test_card_plan(card);
    const wfx_placement *convolver = &plan->placements[plan->placement_count - 1];
    assert_int_equal(convolver->tiers[0].deferred, budget != TEST_NO_BUDGET);
    for (size_t i = 0; i < convolver->tier_count; i++)
        assert_int_equal(convolver->tiers[i].backend,
                         convolver->tiers[i].deferred ? options.backend : WFX_BACKEND_CPU);
}

/* Mostly zeros, which the definition skips. */
static double *write_responses(uint32_t count, size_t taps)
{
    test_random random = {taps};
    double *responses = calloc(count * taps, sizeof *responses);
    assert_non_null(responses);
    for (double *response = responses; response < responses + count * taps; response += taps) {
        for (size_t i = 0; i < DENSE_TAPS; i++)
            response[i] = test_random_sample(&random) / 16;
        for (size_t i = 0; i < SPARSE_TAPS; i++)
            response[test_random_between(&random, 0, (uint32_t)taps - 1)] =
                test_random_sample(&random) / 16;
        response[taps - 1] = 1.0 / 16;
    }
    test_write_ir("ir.wav", responses, count, taps);
    return responses;
}

static void expect_output(const test_card *card, const struct scene *scene, uint32_t output,
                          const double *responses, size_t taps)
{
    const size_t frames = card->position;
    double *want = calloc(frames, sizeof *want);
    assert_non_null(want);
    for (uint32_t input = 0; input < scene->inputs; input++) {
        double *in = test_channel(card->in, input);
        test_add_convolution(want + scene->delay_frames, frames - scene->delay_frames, in, frames,
                             responses + (input * scene->outputs + output) * taps, taps);
        free(in);
    }
    for (size_t i = 0; i < frames; i++)
        want[i] = scene->wet * want[i] +
                  (scene->dry != 0 ? scene->dry * wfx_bus_f32(card->in, output)[i] : 0);
    test_expect_output(card, output, want, 0);
    free(want);
}

void test_expect_scene(test_scene which, test_card_options options, size_t taps)
{
    const struct scene *scene = &scenes[which];
    const size_t frames = taps * 3 / 2 + scene->delay_frames;
    double *responses = write_responses(scene->inputs * scene->outputs, taps);
    options.input.channels = scene->inputs;

    test_card *card = test_card_open(scene->line, options, frames);
    test_card_feed_noise(card, 0.125);
    test_card_play(card, frames);
    expect_no_miss_at_the_budget(card, options);
    assert_int_equal(card->out.channels, scene->outputs);
    for (uint32_t output = 0; output < scene->outputs; output++)
        expect_output(card, scene, output, responses, taps);
    test_card_close(card);
    free(responses);
}

/* A second tap, at the very end, keeps the response's length and so its tiers. */
static wfx_placement expect_tap(test_card_options options, size_t taps, size_t at)
{
    double *response = calloc(taps, sizeof *response);
    assert_non_null(response);
    response[taps - 1] = 0.25;
    response[at] = 0.5;
    test_write_ir("ir.wav", response, 1, taps);

    const size_t frames = taps + 2048;
    test_card *card = test_card_open("convolve ir=ir.wav", options, frames);
    test_card_feed_noise(card, 1);
    test_card_play(card, frames);
    expect_no_miss_at_the_budget(card, options);
    test_expect_convolution(card, response, taps, 0);
    const wfx_placement placement = test_card_plan(card)->placements[0];
    test_card_close(card);
    free(response);
    return placement;
}

void test_expect_tier_edges(test_card_options options, size_t taps)
{
    const wfx_placement placement = expect_tap(options, taps, 0);
    assert_true(placement.tier_count > 1);
    size_t edge = 0;
    for (size_t i = 0; i + 1 < placement.tier_count; i++) {
        edge += (size_t)placement.tiers[i].block_frames * placement.tiers[i].partitions;
        assert_true(edge < taps);
        for (size_t at = edge - 1; at <= edge; at++)
            assert_int_equal(expect_tap(options, taps, at).tiers[i].partitions,
                             placement.tiers[i].partitions);
    }
}
