/* What runs where and when, and which chains are refused. */
#include "tests/realtime/card.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "host/context/scheduler.h"

enum { MILLION = 1000000 };

static void write_response(size_t frames)
{
    double *taps = calloc(frames, sizeof *taps);
    assert_non_null(taps);
    taps[0] = taps[frames - 1] = 0.5;
    test_write_ir("ir.wav", taps, 1, frames);
    free(taps);
}

/* The plan alone, which takes none of the memory that playing would. */
static wfx_placement place(test_card_options options, uint64_t *latency_frames)
{
    wfx_processor *processor;
    options.only_plans = options.sync = true;
    assert_int_equal(test_live_processor("convolve ir=ir.wav", options, &processor), WFX_OK);
    const wfx_placement placement = wfx_processor_plan(processor)->placements[0];
    *latency_frames = wfx_processor_plan(processor)->latency_frames;
    wfx_processor_destroy(processor);
    return placement;
}

static void length_adds_no_latency_and_no_long_block_to_the_callback(void **state)
{
    (void)state;
    static const uint32_t callbacks[] = {1, 48, 64, 128, 441, 1024};
    for (size_t taps = 1000; taps <= MILLION; taps *= 1000) {
        write_response(taps);
        for (size_t i = 0; i < 2 * COUNT_OF(callbacks); i++) {
            const uint32_t callback = callbacks[i / 2];
            uint64_t latency;
            const wfx_placement placement = place(
                test_options(i % 2 ? WFX_BACKEND_OPENCL : WFX_BACKEND_CPU, callback), &latency);
            assert_int_equal(latency, 0);
            assert_true(placement.tier_count > 1);
            for (const wfx_tier *tier = placement.tiers;
                 tier < placement.tiers + placement.tier_count; tier++)
                assert_true(tier->deferred || tier->block_frames <= MAX(64, callback));
        }
        uint64_t latency;
        place(test_gpu_options(true, 64), &latency);
        assert_int_equal(latency, 64);
    }
}

static void a_large_filter_visits_the_gpu_as_one_part(void **state)
{
    (void)state;
    write_response(10 * (size_t)TEST_RATE_HZ);
    test_card_options options = test_gpu_options(true, 64);
    uint64_t latency;
    assert_int_equal(place(options, &latency).tier_count, 3);

    options.input.channels = 32;
    const wfx_placement placement = place(options, &latency);
    assert_int_equal(placement.tier_count, 1);
    assert_int_equal(placement.tiers[0].slices, 1);
}

static void a_budget_too_small_for_the_gpu_keeps_the_head_on_the_cpu(void **state)
{
    (void)state;
    write_response(20000);
    test_card_options options = test_gpu_options(true, 64);
    options.budget_frames = 63;
    uint64_t latency;
    assert_false(place(options, &latency).tiers[0].deferred);
    assert_int_equal(latency, 0);
}

static void expect_refusal(const char *line, test_card_options options)
{
    wfx_processor *processor;
    assert_int_equal(test_live_processor(line, options, &processor), WFX_ERR_CONTENT);
    assert_null(processor);
}

static void expect_phrase(const char *phrase)
{
    if (!strstr(wfx_last_error(), phrase))
        fail_msg("no '%s' in '%s'", phrase, wfx_last_error());
}

/* A resampled response rings before its first tap, which can only be played late. */
static void a_budget_that_cannot_be_met_is_refused_with_figures(void **state)
{
    (void)state;
    write_response(1000);
    test_card_options options = test_options(WFX_BACKEND_CPU, 64);
    options.input.rate_hz = 2 * TEST_RATE_HZ;
    uint64_t latency;
    place(options, &latency);
    assert_true(latency > 0);

    options.budget_frames = (uint32_t)latency - 1;
    expect_refusal("convolve ir=ir.wav", options);
    wfx_error figures;
    wfx_error_set(&figures, "adds %u frames (%.2f ms), and the latency budget is %u",
                  (unsigned)latency, (double)latency / 96, (unsigned)latency - 1);
    expect_phrase(figures.message);
    expect_phrase("option 'latency-budget'");

    options.budget_frames++;
    place(options, &latency);
    assert_int_equal(latency, options.budget_frames);

    /* Nor can such a chain take over from a quicker one. */
    options.budget_frames = TEST_NO_BUDGET;
    test_card *card = test_card_open("gain", options, 0);
    assert_int_equal(test_card_try_load(card, "convolve ir=ir.wav"), WFX_ERR_CONTENT);
    expect_phrase("fixed at 0");
    test_card_close(card);
}

static void an_impossible_load_is_refused_with_figures(void **state)
{
    (void)state;
    write_response(10 * (size_t)TEST_RATE_HZ);
    test_card_options options = test_options(WFX_BACKEND_CPU, 64);
    options.input.channels = 4096;
    expect_refusal("convolve ir=ir.wav", options);
    expect_phrase("needs about ");
    expect_phrase("fewer channels");
    assert_true(strtod(strstr(wfx_last_error(), " and ") + strlen(" and "), NULL) > 1);
}

/* The linker sends workers here between the slices of a block. One stays in a slice, yielding as
 * often as it likes, until the test lets it go on. */
static pthread_t card_thread;
static _Atomic uint64_t slices_reached, slices_allowed = UINT64_MAX;

__typeof__(wfx_scheduler_run) __real_wfx_scheduler_run, __wrap_wfx_scheduler_run;

static void do_nothing(void *context, size_t index, unsigned thread)
{
    (void)context, (void)index, (void)thread;
}

void __wrap_wfx_scheduler_run(wfx_scheduler *scheduler, wfx_loop loop)
{
    static _Thread_local bool yielding;
    const bool may_hold =
        !yielding && wfx_has_deadline && !pthread_equal(pthread_self(), card_thread);
    yielding = yielding || may_hold;
    __real_wfx_scheduler_run(scheduler, loop);
    if (!may_hold)
        return;
    for (const uint64_t slice = ++slices_reached; slice > slices_allowed; test_nap())
        __real_wfx_scheduler_run(scheduler, (wfx_loop){do_nothing, .count = 1});
    yielding = false;
}

/* Every tier has a block due after this callback. The longest is due last. */
static void hold_worker_in_longest_block(test_card *card)
{
    slices_allowed = slices_reached;
    card->allowed_backlog = UINT64_MAX;
    test_card_play(card, 1);
    for (;; slices_allowed++) {
        while (slices_reached == slices_allowed)
            test_nap();
        if (wfx_figure_of(card->processor, WFX_FIGURE_BACKLOG) == 1)
            break;
    }
    card->allowed_backlog = 1;
}

static void a_long_block_yields_to_shorter_ones(void **state)
{
    (void)state;
    enum { TAPS = 200000, CALLBACK = 64 };
    static double taps[TAPS];
    for (size_t i = 1; i < TAPS; i += i / 2 + 1)
        taps[i] = 1.0 / 32;
    test_write_ir("ir.wav", taps, 1, TAPS);
    test_card *card =
        test_card_open("convolve ir=ir.wav", test_options(WFX_BACKEND_CPU, CALLBACK), TAPS);
    test_card_feed_noise(card, 1);

    const wfx_placement *placement = test_card_plan(card)->placements;
    const wfx_tier *longest = &placement->tiers[placement->tier_count - 1];
    assert_true(longest[-1].deferred && longest->block_frames >= 4 * longest[-1].block_frames);
    test_card_play(card, longest->block_frames - CALLBACK);
    hold_worker_in_longest_block(card);
    test_card_play(card, longest->block_frames / 2);
    assert_int_equal(card->status.backlog, 1);

    slices_allowed = UINT64_MAX;
    card->allowed_backlog = 0;
    test_card_wait(card);
    test_card_play_to(card, TAPS);
    assert_int_equal(card->status.late_blocks, 0);
    test_expect_convolution(card, taps, TAPS, 0);
    test_card_close(card);
}

int main(void)
{
    card_thread = pthread_self();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(length_adds_no_latency_and_no_long_block_to_the_callback),
        cmocka_unit_test(a_large_filter_visits_the_gpu_as_one_part),
        cmocka_unit_test(a_budget_too_small_for_the_gpu_keeps_the_head_on_the_cpu),
        cmocka_unit_test(a_budget_that_cannot_be_met_is_refused_with_figures),
        cmocka_unit_test(an_impossible_load_is_refused_with_figures),
        cmocka_unit_test(a_long_block_yields_to_shorter_ones),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
