/* The audio thread never allocates, locks or blocks, and memory does not grow. */
#include "tests/realtime/card.h"

#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "host/card/player.h"
#include "tests/realtime/audit.h"

enum { CALLBACK = 256, FADE = 480, TAPS = 20000, PAUSE = 2400, RUN = 12 * TAPS };

static int write_response(void **state)
{
    static double taps[TAPS];
    taps[0] = taps[1500] = taps[TAPS - 1] = 0.25;
    if (test_enter_scratch_folder(state))
        return -1;
    test_write_ir("ir.wav", taps, 1, TAPS);
    return 0;
}

static void allocate(void *context)
{
    static void *volatile memory;
    (void)context;
    memory = malloc(1);
    free(memory);
}

static void lock(void *mutex)
{
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
}

static void nap(void *context)
{
    (void)context;
    test_nap();
}

static void the_audit_catches_an_allocation_a_lock_and_a_sleep(void **state)
{
    (void)state;
    test_audit(allocate, NULL);
    assert_int_equal(test_take_offences().heap_calls, 2);

    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    test_audit(lock, &mutex);
    assert_int_equal(test_take_offences().locks, 1);

    test_audit(nap, NULL);
    const test_offences offences = test_take_offences();
    assert_int_equal(offences.system_calls, 1);
    assert_int_equal(offences.last_system_call, SYS_clock_nanosleep);
}

/* The callback goes through the player while there is one. */
static wfx_player *player;

typedef struct call {
    wfx_live *live;
    wfx_bus in, out;
    uint32_t frames;
} call;

static void make_call(void *context)
{
    const call *self = context;
    if (player)
        wfx_player_process(player, (const float *[]){wfx_bus_f32(self->in, 0)},
                           (float *[]){wfx_bus_f32(self->out, 0)}, self->frames, self->frames < 9);
    else
        wfx_live_process(self->live, self->in, self->out, self->frames);
}

static void audited_callback(wfx_live *live, wfx_bus in, wfx_bus out, uint32_t frames)
{
    test_audit(make_call, &(call){live, in, out, frames});
    const test_offences found = test_take_offences();
    if (found.heap_calls || found.locks || found.system_calls)
        fail_msg("the callback made %u heap calls, %u locks and %u system calls (the last was %d)",
                 found.heap_calls, found.locks, found.system_calls, found.last_system_call);
}

static test_card *open_card(test_card_options options)
{
    options.fade_frames = FADE;
    test_card *card = test_card_open("convolve ir=ir.wav gain", options, RUN);
    test_card_feed_noise(card, 2);
    card->in.f32[PAUSE] = NAN;
    return card;
}

static void stall(test_card *card, size_t frames)
{
    test_device_set(TEST_DEVICE_STALLED);
    test_card_play(card, frames);
    test_device_set(TEST_DEVICE_WELL);
    test_card_play(card, PAUSE);
}

/* Loads, glides, bypass, a stall that outlasts the slack and one that overruns the queue. */
static void perform(test_card *card)
{
    test_card_play(card, PAUSE);
    test_card_load(card, "group dry=-6dB convolve ir=ir.wav on=1 end gain");
    test_card_set(card, "convolve.wet=-3dB");
    test_card_play(card, PAUSE);
    test_card_set(card, "group.dry=0dB");
    test_card_set(card, "gain.level=3dB");
    test_card_bypass(card, true);
    stall(card, 3 * (size_t)PAUSE);
    test_card_set(card, "convolve.predelay=5ms");
    test_card_bypass(card, false);
    stall(card, TAPS);
    test_card_play(card, PAUSE);
}

/* Overlong callbacks, the device's death and the fade. How many misses these make depends on when
 * the workers wake. */
static void end_badly(test_card *card)
{
    card->callback_frames = 3 * CALLBACK;
    test_card_play(card, PAUSE);
    test_device_set(TEST_DEVICE_DEAD);
    test_card_play(card, 2 * (size_t)TAPS);
    wfx_live_fade_out(card->live);
    test_card_play(card, PAUSE);
    assert_true(card->status.silent && card->status.ringing == 0);
}

static void perform_to_the_end(test_card *card)
{
    card->callback = audited_callback;
    perform(card);
    end_badly(card);
}

static void the_engine_keeps_the_rules(void **state)
{
    (void)state;
    const test_card_options arrangements[] = {test_options(WFX_BACKEND_CPU, CALLBACK),
                                              test_gpu_options(false, CALLBACK),
                                              test_gpu_options(true, CALLBACK)};
    for (size_t i = 0; i < COUNT_OF(arrangements); i++) {
        const bool on_gpu = wfx_backend_is_gpu(arrangements[i].backend);
        test_card *card = open_card(arrangements[i]);
        card->callback = audited_callback;
        perform(card);
        assert_true(card->status.clipped > 0 && card->status.not_finite > 0);
        /* One for each stall, or more, since the card waits for no worker during a stall. */
        assert_true(on_gpu ? card->status.misses >= 2 : card->status.misses == 0);
        end_badly(card);
        assert_int_equal(strstr(card->last_warning.message, "the GPU was lost") != NULL, on_gpu);
        test_card_close(card);
    }
}

static void two_sides_keep_the_rules(void **state)
{
    (void)state;
    test_card_options options = test_gpu_options(true, CALLBACK);
    options.fade_frames = FADE;
    test_card *card = test_card_open_pair("gain level=6dB", "convolve ir=ir.wav", options, RUN);
    test_card_feed_noise(card, 2);
    card->callback = audited_callback;
    test_card_play(card, 2 * (size_t)PAUSE);
    assert_true(wfx_sides_status_of(card->sides).gains_db[0] < -6);
    wfx_sides_select(card->sides, 1);
    perform_to_the_end(card);
    assert_true(wfx_sides_status_of(card->sides).late_blocks_of[1] > 0);
    test_card_close(card);
}

static void every_effect_keeps_the_rules(void **state)
{
    (void)state;
    test_card *card = test_card_open("eq delay compressor reverb plate modes=2000 room decay=0.3 "
                                     "binaural channels pan=0 limiter",
                                     test_options(WFX_BACKEND_CPU, CALLBACK), RUN);
    test_card_feed_noise(card, 0.5);
    card->callback = audited_callback;
    const char *const edits[] = {"eq.gain=6dB", "compressor.ratio=8", "channels.pan=1",
                                 "limiter.ceiling=-20dB", "reverb.decay=1"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_card_set(card, edits[i]);
        test_card_play(card, PAUSE);
    }
    test_card_close(card);
}

static void perform_through_player(wfx_playback *playback)
{
    test_card_options options = test_gpu_options(false, CALLBACK);
    options.steady = false;
    test_card *card = open_card(options);
    wfx_player_options wiring = {
        card->live,  playback, .inputs = {1, NULL}, .outputs = {1, NULL}, CALLBACK,
        WFX_ENDLESS, FADE};
    wfx_error err;
    expect_ok(wfx_recording_open("take.wav", options.input, options.layout, true, (wfx_listener){0},
                                 &wiring.recording, &err),
              &err);
    expect_ok(wfx_player_create(&wiring, &player, &err), &err);

    if (playback) {
        card->callback = audited_callback;
        while (!wfx_player_poll(player).ended)
            test_card_play(card, PAUSE);
    } else {
        perform_to_the_end(card);
    }
    wfx_player_stop(player);
    test_card_play(card, PAUSE);
    assert_true(wfx_player_poll(player).frames > TAPS);

    wfx_player_destroy(player);
    player = NULL;
    wfx_recording_close(wiring.recording);
    test_card_close(card);
}

static void the_player_keeps_the_rules(void **state)
{
    (void)state;
    perform_through_player(NULL);

    wfx_playback *playback;
    wfx_error err;
    expect_ok(wfx_playback_open("ir.wav", TEST_RATE_HZ, &playback, &err), &err);
    perform_through_player(playback);
    wfx_playback_close(playback);
}

static int64_t heap_bytes_after(test_card *card, int performances)
{
    for (int i = 0; i < performances; i++) {
        card->position = 0;
        perform(card);
    }
    test_card_play(card, 2 * (size_t)TAPS);
    assert_int_equal(card->status.ringing, 0);
    return test_heap_bytes();
}

static void memory_does_not_grow(void **state)
{
    (void)state;
    enum { PERFORMANCES = 150, SMALLEST_ALLOCATION_BYTES = 24 };
    /* A block's size then varies by a few bytes at most, and not by a page. */
    assert_true(mallopt(M_MMAP_THRESHOLD, 32 << 20));

    test_card *card = open_card(test_gpu_options(false, 1024));
    const int64_t before = heap_bytes_after(card, 5);
    const int64_t growth = heap_bytes_after(card, PERFORMANCES) - before;
    assert_true(before > TAPS * (int64_t)sizeof(float));
    if (growth > PERFORMANCES * SMALLEST_ALLOCATION_BYTES / 2)
        fail_msg("the heap grew by %lld bytes", (long long)growth);
    test_card_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_audit_catches_an_allocation_a_lock_and_a_sleep),
        cmocka_unit_test(the_engine_keeps_the_rules),
        cmocka_unit_test(two_sides_keep_the_rules),
        cmocka_unit_test(every_effect_keeps_the_rules),
        cmocka_unit_test(the_player_keeps_the_rules),
        cmocka_unit_test(memory_does_not_grow),
    };
    return cmocka_run_group_tests(tests, write_response, test_leave_scratch_folder);
}
