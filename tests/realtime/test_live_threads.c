/* The audio thread, the workers and the main thread all at once, for ThreadSanitizer to watch. No
 * thread waits for another, so only the sound after the storm is known. */
#include "tests/realtime/card.h"

#include <math.h>
#include <pthread.h>

enum { CALLBACK = 64, TAPS = 12000, ROUNDS = 6, OVERRUN_FRAMES = 500 * TEST_MS };

typedef struct storm {
    test_card *card;
    /* Relaxed, so that the test orders nothing that the engine fails to. */
    atomic_bool over;
    _Atomic uint64_t frames;
} storm;

static void *call_back(void *context)
{
    storm *self = context;
    while (!atomic_load_explicit(&self->over, memory_order_relaxed)) {
        wfx_live_process(self->card->live, self->card->in, self->card->out, CALLBACK);
        if (atomic_fetch_add_explicit(&self->frames, CALLBACK, memory_order_relaxed) % 512 == 0)
            test_nap();
    }
    return NULL;
}

static void let_pass(storm *self, uint64_t frames)
{
    const uint64_t end = atomic_load_explicit(&self->frames, memory_order_relaxed) + frames;
    while (atomic_load_explicit(&self->frames, memory_order_relaxed) < end) {
        self->card->status = wfx_live_poll(self->card->live);
        test_nap();
    }
}

static void change_everything(storm *self, unsigned round)
{
    wfx_live *b = wfx_live_side(self->card->live, 1);
    if (b) {
        wfx_error err;
        wfx_live_pair_select(self->card->live, round % 2);
        expect_ok(wfx_live_load(b, test_chain("convolve ir=ir.wav"), &err), &err);
    }
    test_card_load(self->card, "convolve ir=ir.wav gain");
    let_pass(self, round * 128);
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

static void expect_calm_after_storm(test_card_options options, bool paired)
{
    static double taps[TAPS];
    taps[0] = taps[1500] = taps[TAPS - 1] = 0.25;
    test_write_ir("ir.wav", taps, 1, TAPS);
    options.input.channels = 3;
    options.fade_frames = 480;
    const char *line = "convolve ir=ir.wav";
    test_card *card = paired ? test_card_open_pair(line, line, options, 4 * (size_t)TAPS)
                             : test_card_open(line, options, 4 * (size_t)TAPS);
    test_card_feed_noise(card, 0.5);

    storm self = {.card = card};
    pthread_t audio_thread;
    assert_int_equal(pthread_create(&audio_thread, NULL, call_back, &self), 0);
    for (unsigned round = 0; round < ROUNDS; round++)
        change_everything(&self, round);
    test_card_load(card, line);
    test_device_set(TEST_DEVICE_DEAD);
    let_pass(&self, TAPS);
    atomic_store_explicit(&self.over, true, memory_order_relaxed);
    assert_int_equal(pthread_join(audio_thread, NULL), 0);

    test_card_wait(card);
    test_card_play(card, 4 * (size_t)TAPS);
    /* Whatever the match last made of the storm is in the sound. */
    const double gain = paired ? pow(10, wfx_sides_status_of(card->sides).gains_db[1] / 20) : 1;
    taps[0] = taps[1500] = taps[TAPS - 1] = 0.25 * gain;
    test_expect_convolution(card, taps, TAPS, 3 * (size_t)TAPS);
    assert_int_equal(card->warnings > 0, wfx_backend_is_gpu(options.backend));
    assert_int_equal(card->status.not_finite, 0);
    test_card_close(card);
}

static void on_three_workers(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.threads = 4;
    expect_calm_after_storm(options, false);
}

static void with_the_tail_on_a_device(void **state)
{
    (void)state;
    expect_calm_after_storm(test_gpu_options(false, CALLBACK), false);
}

static void wholly_on_a_device(void **state)
{
    (void)state;
    expect_calm_after_storm(test_gpu_options(true, CALLBACK), false);
}

static void with_two_sides(void **state)
{
    (void)state;
    expect_calm_after_storm(test_gpu_options(true, CALLBACK), true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_three_workers),
        cmocka_unit_test(with_the_tail_on_a_device),
        cmocka_unit_test(wholly_on_a_device),
        cmocka_unit_test(with_two_sides),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
