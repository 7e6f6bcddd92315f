/* The audio thread, the workers and the control thread all at once, for ThreadSanitizer to watch.
 * No thread waits for another, so only the sound after the storm is known. */
#include "tests/realtime/card.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/realtime/onepole.h"

enum { CALLBACK = 64, TAPS = 12000, ROUNDS = 6, OVERRUN_FRAMES = 500 * TEST_MS };

typedef struct storm {
    test_card *card;
    const char *const *lines; /* two, which are loaded in turn */
    uint64_t handles[3];      /* of the keys that the audio thread moves */
    /* Relaxed, so that the test orders nothing that the engine fails to. */
    atomic_bool over, sends;
    _Atomic uint64_t sent;
    _Atomic uint64_t frames;
} storm;

/* A key may be gone, or its queue full. */
static void send_events(storm *self, test_random *random)
{
    for (size_t i = 0; i < COUNT_OF(self->handles); i++)
        if (wfx_processor_send(self->card->processor, self->handles[i],
                               test_random_sample(random) / 2, 20 * i, 100) == WFX_OK)
            atomic_fetch_add_explicit(&self->sent, 1, memory_order_relaxed);
}

static void *call_back(void *context)
{
    storm *self = context;
    test_random random = {1};
    while (!atomic_load_explicit(&self->over, memory_order_relaxed)) {
        if (atomic_load_explicit(&self->sends, memory_order_relaxed))
            send_events(self, &random);
        test_card_process(self->card, self->card->in, self->card->out, CALLBACK);
        if (atomic_fetch_add_explicit(&self->frames, CALLBACK, memory_order_relaxed) % 512 == 0)
            test_nap();
    }
    return NULL;
}

static void let_pass(storm *self, uint64_t frames)
{
    const uint64_t end = atomic_load_explicit(&self->frames, memory_order_relaxed) + frames;
    while (atomic_load_explicit(&self->frames, memory_order_relaxed) < end) {
        test_card_poll(self->card);
        test_nap();
    }
}

static void change_everything(storm *self, unsigned round)
{
    wfx_processor *b = wfx_sides_processor(self->card->sides, 1);
    if (b) {
        wfx_sides_select(self->card->sides, round % 2);
        assert_int_equal(wfx_processor_set(b, "convolve.predelay", round % 2 ? "0ms" : "1ms"),
                         WFX_OK);
    }
    test_card_load(self->card, self->lines[round % 2]);
    let_pass(self, round * 128);
    test_card_set(self->card, "onepole.pole=0.25");
    test_card_set(self->card, "convolve.wet=-6dB");
    test_card_set(self->card, "gain.level=-6dB");
    test_card_bypass(self->card, round % 2 == 0);
    let_pass(self, round * 128);
    test_card_set(self->card, "convolve.predelay=3ms");

    test_device_set(TEST_DEVICE_STALLED);
    let_pass(self, round % 4 ? 50 * TEST_MS : OVERRUN_FRAMES);
    test_device_set(TEST_DEVICE_WELL);
    let_pass(self, 2048);
}

static void expect_calm_after_storm(test_card_options options, const char *const *lines,
                                    bool paired)
{
    static double taps[TAPS];
    taps[0] = taps[1500] = taps[TAPS - 1] = 0.25;
    test_write_ir("ir.wav", taps, 1, TAPS);
    options.input.channels = 3;
    options.fade_frames = 480;
    options.effects = test_effects_with_onepole();
    test_card *card = paired ? test_card_open_pair(lines[0], lines[0], options, 6 * (size_t)TAPS)
                             : test_card_open(lines[0], options, 6 * (size_t)TAPS);
    test_card_feed_noise(card, 0.5);

    storm self = {card,
                  lines,
                  {test_card_handle(card, "convolve", "wet"),
                   test_card_handle(card, "gain", "level"),
                   test_card_handle(card, "onepole", "pole")},
                  .sends = true};
    pthread_t audio_thread;
    assert_int_equal(pthread_create(&audio_thread, NULL, call_back, &self), 0);
    for (unsigned round = 0; round < ROUNDS; round++)
        change_everything(&self, round);
    atomic_store_explicit(&self.sends, false, memory_order_relaxed);
    let_pass(&self, 2 * (uint64_t)CALLBACK);
    test_card_load(card, lines[0]);
    test_device_set(TEST_DEVICE_DEAD);
    let_pass(&self, TAPS);
    atomic_store_explicit(&self.over, true, memory_order_relaxed);
    assert_int_equal(pthread_join(audio_thread, NULL), 0);
    assert_true(self.sent > ROUNDS);

    test_card_wait(card);
    test_card_play(card, 6 * (size_t)TAPS);
    /* Whatever the match last made of the storm is in the sound. */
    const double gain = pow(10, wfx_sides_status_of(card->sides).gains_db[1] / 20);
    double *want = test_card_reference(card, lines[0], card->position);
    for (size_t i = 0; i < card->position; i++)
        want[i] *= gain;
    test_expect_output(card, 0, want, 5 * (size_t)TAPS);
    free(want);
    assert_int_equal(card->warnings > 0, wfx_backend_is_gpu(options.backend));
    assert_int_equal(card->status.not_finite + card->status.ringing + card->status.waiting, 0);
    test_card_close(card);
}

static const char *const apart[] = {
    "convolve ir=ir.wav gain onepole backend=cpu",
    "onepole backend=cpu tap bus=early convolve ir=ir.wav mix bus=early gain"};

static void on_three_workers(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.threads = 4;
    expect_calm_after_storm(options, apart, false);
}

static void with_the_tail_on_a_device(void **state)
{
    (void)state;
    expect_calm_after_storm(test_gpu_options(false, CALLBACK), apart, false);
}

static void wholly_on_a_device(void **state)
{
    (void)state;
    expect_calm_after_storm(test_gpu_options(true, CALLBACK), apart, false);
}

static void in_one_stage_on_a_device(void **state)
{
    (void)state;
    const char *const together[] = {"convolve ir=ir.wav gain onepole",
                                    "gain convolve ir=ir.wav onepole dry=0dB onepole"};
    expect_calm_after_storm(test_gpu_options(true, CALLBACK), together, false);
}

static void with_two_sides(void **state)
{
    (void)state;
    expect_calm_after_storm(test_gpu_options(true, CALLBACK), apart, true);
}

static test_card *starting_card;

static void make_first_callback(void *unused)
{
    (void)unused;
    test_onepole_hook = NULL;
    test_card_process(starting_card, starting_card->in, starting_card->out, CALLBACK);
    starting_card->position = CALLBACK;
}

/* The new effect is warmed up within the change, and that is when the callback comes. */
static void the_first_callback_may_come_during_a_change(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.effects = test_effects_with_onepole();
    options.latency_grows = true;
    test_card *card = starting_card = test_card_open("gain", options, TAPS);
    test_card_feed_constant(card, 0.25f);
    test_onepole_hook = make_first_callback;
    test_card_load(card, "onepole load=0.8");
    assert_true(card->position == CALLBACK && card->out.f32[0] == 0.25f);
    test_card_play(card, 16 * (size_t)CALLBACK);
    assert_true(card->out.f32[card->position - 1] == 0.5f);
    test_card_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_three_workers),
        cmocka_unit_test(with_the_tail_on_a_device),
        cmocka_unit_test(wholly_on_a_device),
        cmocka_unit_test(in_one_stage_on_a_device),
        cmocka_unit_test(with_two_sides),
        cmocka_unit_test(the_first_callback_may_come_during_a_change),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
