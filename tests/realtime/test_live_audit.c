/* The audio thread never allocates, locks, blocks, logs or calls a GPU, and memory does not grow.
 */
#include "tests/realtime/card.h"

#include <float.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/card/duplex.h"
#include "tests/effects/amp_models.h"
#include "tests/realtime/audit.h"
#include "tests/realtime/controller.h"
#include "tests/realtime/onepole.h"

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

static void lock(void *context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    (void)context;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void nap(void *context)
{
    (void)context;
    test_nap();
}

static void print(void *context)
{
    (void)context;
    (void)!write(STDERR_FILENO, "\n", 1);
}

static void call_gpu(void *context)
{
    test_device_answer(context);
}

typedef struct call {
    test_card *card;
    wfx_bus in, out;
    uint32_t frames;
    uint64_t gpu_calls;
} call;

/* The audio thread sends an event for each of these before every callback. */
static struct {
    uint64_t handles[8];
    size_t count, taken, refused;
} events;

static void make_call(void *context)
{
    call *self = context;
    const uint64_t gpu_calls = test_device_calls();
    for (size_t i = 0; i < events.count; i++) {
        const wfx_status status =
            wfx_processor_send(self->card->processor, events.handles[i],
                               test_random_sample(&self->card->random) / 2, i, 64);
        events.taken += status == WFX_OK;
        events.refused += status != WFX_OK;
    }
    test_controller_deliver(self->card, self->frames);
    test_card_process(self->card, self->in, self->out, self->frames);
    self->gpu_calls = test_device_calls() - gpu_calls;
}

static void audited_callback(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames)
{
    call next = {card, in, out, .frames = frames};
    test_audit(make_call, &next);
    const test_offences found = test_take_offences();
    if (found.heap_calls || found.locks || found.system_calls || next.gpu_calls)
        fail_msg("the callback made %u heap calls, %u locks, %u GPU calls and %u system calls (the "
                 "last was %d)",
                 found.heap_calls, found.locks, (unsigned)next.gpu_calls, found.system_calls,
                 found.last_system_call);
}

static void the_audit_catches_an_effect_in_every_kind_of_offence(void **state)
{
    (void)state;
    static const struct {
        void (*commit)(void *context);
        test_offences want;
        uint64_t gpu_calls;
    } cases[] = {{allocate, .want = {.heap_calls = 2}},
                 {lock, .want = {.locks = 1}},
                 {nap, .want = {.system_calls = 1, SYS_clock_nanosleep}},
                 {print, .want = {.system_calls = 1, SYS_write}},
                 {call_gpu, .gpu_calls = 1}};
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.effects = test_effects_with_onepole();
    test_card *card = test_card_open("onepole", options, CALLBACK);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        call next = {card, card->in, card->out, .frames = CALLBACK};
        test_onepole_hook = cases[i].commit;
        test_audit(make_call, &next);
        test_onepole_hook = NULL;
        const test_offences found = test_take_offences();
        assert_memory_equal(&found, &cases[i].want, sizeof found);
        assert_int_equal(next.gpu_calls, cases[i].gpu_calls);
    }
    test_card_close(card);
}

static test_card *open_card(test_card_options options)
{
    options.fade_frames = FADE;
    options.has_player = true;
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
    test_card_play(card, 3 * (size_t)TAPS);
    wfx_player_fade_out(card->player);
    test_card_play(card, PAUSE);
    assert_true(card->status.ended && card->status.ringing == 0);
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
    options.has_player = true;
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

static void midi_a_setlist_and_an_added_side_keep_the_rules(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.fade_frames = FADE;
    test_card *card = test_controller_open(
        (const char *[]){"gain convolve ir=ir.wav", "gain delay time=1/32", "limiter", NULL},
        (const char *[]){"cc11=gain.level", "cc80=delay.bypass", "note36=tap", NULL}, options, RUN);
    test_card_feed_noise(card, 0.5);
    card->callback = audited_callback;
    wfx_error err;
    for (uint8_t turn = 0; turn < 12; turn++) {
        test_controller_send(card->position + 1, 0xb0, 11, turn);
        test_controller_send(card->position + 2, 0x90, 60, 100);
        test_controller_send(card->position + 3, 0xc0, turn % 4, 0);
        test_controller_send(card->position + 4, 0xb0, 80, turn % 2 ? 127 : 0);
        test_controller_send(card->position + 5, 0x90, 36, 100);
        test_controller_play(card, PAUSE);
        if (turn % 3 == 0)
            expect_ok(wfx_editor_compare(test_editor, NULL, WFX_BACKEND_CPU, &err), &err);
        test_controller_play(card, 2 * (size_t)PAUSE);
    }
    assert_int_equal(wfx_editor_state_of(test_editor).entry, 2);
    assert_true(wfx_editor_state_of(test_editor).tempo_bpm > 300);
    test_controller_close(card);
}

static void every_effect_keeps_the_rules(void **state)
{
    (void)state;
    test_card *card =
        test_card_open("eq delay gate deesser compressor reverb plate modes=2000 room decay=0.3 "
                       "binaural matrix row=1,0 row=0,1 channels pan=0 limiter",
                       test_options(WFX_BACKEND_CPU, CALLBACK), RUN);
    test_card_feed_noise(card, 0.5);
    card->callback = audited_callback;
    const char *const edits[] = {
        "eq.gain=6dB",         "compressor.ratio=8",   "channels.pan=1", "limiter.ceiling=-20dB",
        "reverb.decay=1",      "reverb.predelay=30ms", "plate.decay=1",  "plate.left_pickup_x=0.5",
        "delay.time=10ms",     "reverb.seed=1",        "room.seed=1",    "binaural.yaw=70",
        "gate.threshold=-3dB", "deesser.freq=7kHz"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_card_set(card, edits[i]);
        test_card_play(card, PAUSE);
    }
    test_card_close(card);
}

static void amp_keeps_the_rules_through_changes_of_model(void **state)
{
    (void)state;
    assert_true(test_amp_write(TEST_AMP_A2_LITE, 1, "a2.nam"));
    assert_true(test_amp_write(TEST_AMP_ODD, 1, "odd.nam"));
    assert_true(test_amp_write(TEST_AMP_DEEP_LSTM, 1, "lstm.nam"));
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.input.channels = 2;
    options.fade_frames = FADE;
    options.threads = 3;
    test_card *card = test_card_open("amp model=a2.nam", options, RUN);
    test_card_feed_noise(card, 0.25);
    card->callback = audited_callback;
    const char *const edits[] = {"amp.input=6dB", "amp.model=lstm.nam", "amp.output=-6dB",
                                 "amp.model=odd.nam", "amp.raw=on"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_card_set(card, edits[i]);
        test_card_play(card, PAUSE);
    }
    test_card_close(card);
}

/* Every kind of node: a mix, a bus, a side chain, a delay, blocks, another rate, a worker or a
 * visit to a GPU of one effect and of several. */
#define ROUTING "tap bus=early compressor sidechain=key limiter mix bus=early "
#define RESHAPING "onepole id=blocks block=512 backend=cpu onepole id=rate rate=44100 "
#define VISIT "convolve ir=ir.wav on=1 group dry=-6dB gain onepole end "
#define EVERY_NODE ROUTING RESHAPING VISIT "tap bus=late onepole id=heavy load=0.72 backend=cpu"

static void overflow(test_card *card)
{
    const unsigned warnings = card->warnings;
    for (size_t i = 0; i < 64; i++)
        card->in.f32[card->position + i] = FLT_MAX;
    test_card_play(card, 2 * (size_t)PAUSE);
    assert_true(card->warnings > warnings);
    assert_non_null(strstr(card->last_warning.message, "has restarted"));
}

static void change_every_node(test_card *card)
{
    const char *const edits[] = {
        "onepole.pole=0.9", "convolve.predelay=1ms", "rate.rate=96000",
        "blocks.block=256", "heavy.load=0.73",       "compressor.sidechain=early",
        "group.bypass=on",  "group.bypass=off",      "gain.invert=on"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_card_set(card, edits[i]);
        test_card_bypass(card, i % 4 == 1);
        test_card_play(card, i % 2 ? PAUSE : CALLBACK);
    }
    assert_true(card->status.ringing > 0);
}

static void events_changes_and_restarts_keep_the_rules_in_every_kind_of_node(void **state)
{
    (void)state;
    static const char *const keys[][2] = {
        {"mix", "level"}, {"compressor", "makeup"}, {"blocks", "pole"}, {"rate", "pole"},
        {"group", "dry"}, {"onepole", "pole"},      {"heavy", "pole"}};
    for (int on_gpu = 0; on_gpu <= 1; on_gpu++) {
        test_card_options options =
            test_options(on_gpu ? WFX_BACKEND_OPENCL : WFX_BACKEND_CPU, CALLBACK);
        options.effects = test_effects_with_onepole();
        options.input.channels = 2;
        options.fade_frames = FADE;
        options.steady = on_gpu;
        options.latency_grows = true;
        options.automation = "gain.level=0s:-20dB,0.1s:0dB,2s:-6dB";
        options.input_bus = "key";
        options.output_bus = "late";
        test_card *card = test_card_open(EVERY_NODE, options, RUN);
        const wfx_plan *plan = test_card_plan(card);
        assert_int_equal(plan->gpu_visits, on_gpu ? 2 : 0);
        assert_true(plan->placements[plan->placement_count - 1].tiers[0].deferred);
        test_card_feed_noise(card, 0.5);
        card->callback = audited_callback;
        events.taken = events.refused = 0;
        for (events.count = 0; events.count < COUNT_OF(keys); events.count++)
            events.handles[events.count] =
                test_card_handle(card, keys[events.count][0], keys[events.count][1]);

        test_card_play(card, PAUSE);
        assert_true(events.taken > 0 && events.refused == 0);
        overflow(card);
        change_every_node(card);
        assert_true(events.refused > 0);
        stall(card, TAPS);
        test_card_load(card, VISIT "onepole id=rate rate=44100 tap bus=late");
        test_card_play(card, TAPS);
        overflow(card);
        test_device_set(TEST_DEVICE_DEAD);
        test_card_play(card, 2 * (size_t)TAPS);
        assert_int_equal(card->status.ringing, 0);
        events.count = 0;
        test_card_close(card);
    }
}

static void send_until_refused(void *context)
{
    const test_card *card = context;
    for (events.taken = 0;
         wfx_processor_send(card->processor, events.handles[0], 0, 0, 0) == WFX_OK;)
        events.taken++;
}

static void a_full_queue_of_events_does_not_grow(void **state)
{
    (void)state;
    test_card *card = open_card(test_options(WFX_BACKEND_CPU, CALLBACK));
    events.handles[0] = test_card_handle(card, "gain", "level");
    test_audit(send_until_refused, card);
    assert_in_range(events.taken, 1000, 1100);
    audited_callback(card, card->in, card->out, CALLBACK);
    test_card_close(card);
}

static void perform_through_player(wfx_playback *playback)
{
    test_card_options options = test_gpu_options(false, CALLBACK);
    options.steady = false;
    test_card *card = open_card(options);
    wfx_player_options wiring = {
        card->sides, playback, .inputs = {1, NULL}, .outputs = {1, NULL}, CALLBACK,
        WFX_ENDLESS, FADE};
    wfx_error err;
    expect_ok(wfx_recording_open("take.wav", options.input, (wfx_layout){0}, true,
                                 (wfx_listener){0}, &wiring.recording, &err),
              &err);
    /* As with a page that is open, and recording. */
    wfx_monitor monitor = {.is_watched = true};
    wfx_recording *take;
    expect_ok(wfx_monitor_init(&monitor, 1, 1, &err), &err);
    expect_ok(wfx_recording_open("take-1.wav", options.input, (wfx_layout){0}, true,
                                 (wfx_listener){0}, &take, &err),
              &err);
    wfx_monitor_record(&monitor, take);
    wfx_processor_meter(card->processor, &(wfx_effect_meter){0}, 1);
    wiring.monitor = &monitor;
    wfx_player_destroy(card->player);
    expect_ok(wfx_player_create(&wiring, &card->player, &err), &err);

    if (playback) {
        card->callback = audited_callback;
        while (!card->status.ended)
            test_card_play(card, PAUSE);
    } else {
        perform_to_the_end(card);
    }
    test_card_play(card, PAUSE);
    assert_true(wfx_player_poll(card->player).frames > TAPS);
    test_card_close(card);
    assert_true(monitor.sound.put_frames > TAPS && monitor.timed_frames > TAPS);
    assert_true(wfx_recording_frames(take) > TAPS);
    wfx_recording_close(take);
    wfx_monitor_release(&monitor);
    wfx_recording_close(wiring.recording);
}

/* The driver of the test below, whose callback the audited thread makes. */
static struct {
    wfx_driver_options options;
    uint32_t rate_hz;
} driver;

static void call_as_driver(void *context)
{
    (void)context;
    static const float key[CALLBACK] = {0.5f};
    float out[CALLBACK];
    const wfx_cycle cycle = {(const float *[]){key}, (float *[]){out}, CALLBACK, driver.rate_hz,
                             .xrun = true};
    driver.options.process(driver.options.context, &cycle);
}

static wfx_status open_driver(const wfx_driver_options *options, void **stream, wfx_error *err)
{
    (void)err;
    driver.options = *options;
    driver.rate_hz = options->rate_hz;
    *stream = &driver;
    call_as_driver(NULL);
    return WFX_OK;
}

static wfx_driver_state poll_driver(void *stream)
{
    (void)stream;
    return (wfx_driver_state){driver.rate_hz, CALLBACK, .steady = true};
}

static void close_driver(void *stream)
{
    (void)stream;
}

/* A bus comes from the card or from a file, and another is recorded. Then the rate changes. */
static void perform_through_duplex(wfx_playback *playback)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.input_bus = "key";
    options.output_bus = "late";
    test_card *card = test_card_open("mix bus=key tap bus=late", options, RUN);
    const wfx_driver stand_in = {.open = open_driver, .poll = poll_driver, .close = close_driver};
    const wfx_driver_options stream = {
        .cards[WFX_PLAYBACK].driver = &stand_in, .channels = {1, 1}, .rate_hz = TEST_RATE_HZ};
    const wfx_channel_map first = {1, NULL};
    wfx_recording *recording;
    const wfx_player_options wiring = {card->sides,
                                       .inputs = first,
                                       .outputs = first,
                                       CALLBACK,
                                       WFX_ENDLESS,
                                       FADE,
                                       .bus_inputs = &(wfx_player_input){playback, first},
                                       &recording,
                                       1,
                                       1};
    wfx_player *player;
    wfx_duplex *duplex;
    wfx_error err;
    expect_ok(wfx_recording_open("bus.wav", options.input, (wfx_layout){0}, true, (wfx_listener){0},
                                 &recording, &err),
              &err);
    expect_ok(wfx_player_create(&wiring, &player, &err), &err);
    expect_ok(wfx_duplex_open(&stream, &duplex, &err), &err);
    wfx_duplex_play(duplex, player, TEST_RATE_HZ);

    for (size_t frames = 0; !wfx_player_poll(player).ended; frames += CALLBACK) {
        assert_true(frames < RUN);
        driver.rate_hz = frames < PAUSE ? TEST_RATE_HZ : 44100;
        test_audit(call_as_driver, NULL);
        const test_offences offences = test_take_offences();
        assert_int_equal(offences.heap_calls + offences.locks + offences.system_calls, 0);
    }
    assert_true(wfx_duplex_has_changed_rate(duplex));
    expect_ok(wfx_recording_finish(recording, &err), &err);
    assert_true(wfx_recording_totals(recording)->frames >= PAUSE);
    wfx_duplex_close(duplex);
    wfx_player_destroy(player);
    wfx_recording_close(recording);
    test_card_close(card);
}

static void buses_and_a_change_of_rate_keep_the_rules(void **state)
{
    (void)state;
    perform_through_duplex(NULL);

    wfx_playback *playback;
    wfx_error err;
    expect_ok(wfx_playback_open("ir.wav", TEST_RATE_HZ, &playback, &err), &err);
    perform_through_duplex(playback);
    wfx_playback_close(playback);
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
    test_card_play(card, 3 * (size_t)TAPS);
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
        cmocka_unit_test(the_audit_catches_an_effect_in_every_kind_of_offence),
        cmocka_unit_test(the_engine_keeps_the_rules),
        cmocka_unit_test(two_sides_keep_the_rules),
        cmocka_unit_test(midi_a_setlist_and_an_added_side_keep_the_rules),
        cmocka_unit_test(every_effect_keeps_the_rules),
        cmocka_unit_test(amp_keeps_the_rules_through_changes_of_model),
        cmocka_unit_test(events_changes_and_restarts_keep_the_rules_in_every_kind_of_node),
        cmocka_unit_test(a_full_queue_of_events_does_not_grow),
        cmocka_unit_test(the_player_keeps_the_rules),
        cmocka_unit_test(buses_and_a_change_of_rate_keep_the_rules),
        cmocka_unit_test(memory_does_not_grow),
    };
    return cmocka_run_group_tests(tests, write_response, test_leave_scratch_folder);
}
