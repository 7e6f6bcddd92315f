/* LV2, CLAP and VST3 instances on an audio thread, while a control changes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/plugins/format.h"
#include "tests/realtime/audit.h"
#include "tests/support/signals.h"

enum { BLOCK_FRAMES = 64, CHANGES = 5000, PATIENCE_NAPS = 100000, NAP_MICROSECONDS = 500 };

typedef struct scene {
    const wfx_format *format;
    const char *selectors[WFX_MAX_SELECTORS];
    float factor; /* by which it multiplies, beside its last control */
    wfx_plugin_info info;
    void *instance;
    int changes; /* of that control, to make in the next turn */
    float setting, heard;
} scene;

/* With no control, the block has no event. */
static const wfx_plugin_block *block_with(const uint32_t *control, double number)
{
    static wfx_plugin_block block = {BLOCK_FRAMES, .transport = {120, .rolling = true}};
    block.event_count = control != NULL;
    block.events[0] = (wfx_plugin_event){.control = control ? *control : 0, .number = number};
    return &block;
}

static void play_turn(void *context)
{
    scene *self = context;
    float in[BLOCK_FRAMES] = {1}, keys[2][BLOCK_FRAMES], out[BLOCK_FRAMES];
    const uint32_t last = (uint32_t)self->info.control_count - 1;
    do {
        memset(keys, 0, sizeof keys);
        self->format->run(self->instance, (float *[]){in, keys[0], keys[1]}, (float *[]){out},
                          block_with(self->changes > 0 ? &last : NULL, self->setting));
    } while (--self->changes > 0);
    self->heard = out[0];
}

#ifdef AUDITED
static void take_turn(scene *self)
{
    test_audit(play_turn, self);
    const test_offences offences = test_take_offences();
    assert_int_equal(offences.heap_calls, 0);
    assert_int_equal(offences.locks, 0);
    assert_int_equal(offences.system_calls, 0);
}
#else
static void take_turn(scene *self)
{
    play_turn(self);
}
#endif

static void changes_arrive_without_offence(void **state)
{
    scene *self = *state;
    wfx_error err;
    expect_ok(self->format->describe(self->selectors, &self->info, &err), &err);
    const wfx_plugin_setup setup = {.rate_hz = 48000, .block_frames = BLOCK_FRAMES, .live = true};
    expect_ok(self->format->instantiate(&self->info, &setup, &self->instance, &err), &err);
    take_turn(self);
    assert_true(self->heard == self->factor);

    /* In all, the messages go round the worker's queues more than once. */
    enum { TURNS = 5 };
    for (int turn = 1; turn <= TURNS; turn++) {
        self->setting = (float)turn + 1;
        self->changes = CHANGES / TURNS;
        take_turn(self);
        for (int nap = 0; self->heard != self->factor * self->setting; nap++) {
            assert_true(nap < PATIENCE_NAPS);
            usleep(NAP_MICROSECONDS);
            take_turn(self);
        }
    }
    self->format->destroy(self->instance);
}

#ifdef DPF_CLAP
static void a_clap_plugin_gives_notice_of_a_new_latency(void **state)
{
    (void)state;
    const uint32_t lag = 1;
    static wfx_plugin_info info = {.format = &wfx_clap_format};
    static float samples[6][BLOCK_FRAMES];
    float *in[] = {samples[0], samples[1], samples[2], samples[3]},
          *out[] = {samples[4], samples[5]};
    const wfx_format *format = info.format;
    const wfx_plugin_setup setup = {.rate_hz = 48000, .block_frames = BLOCK_FRAMES, .live = true};
    void *instance;
    wfx_error err;
    expect_ok(format->describe((const char *[]){DPF_CLAP, NULL}, &info, &err), &err);
    assert_in_range(wfx_plugin_all_inputs(&info), 2, 4);
    expect_ok(format->instantiate(&info, &setup, &instance, &err), &err);
    format->run(instance, in, out, block_with(NULL, 0));
    /* DPF gives notice of its first latency too. */
    expect_ok(format->serve(instance, true, &(bool){0}, &err), &err);
    assert_false(format->run(instance, in, out, block_with(NULL, 0)).wants_restart);
    assert_true(format->run(instance, in, out, block_with(&lag, 100)).wants_restart);
    format->destroy(instance);
}
#endif

int main(void)
{
    setenv("LV2_PATH", FIXTURES "/lv2", 1);
    static scene lv2 = {&wfx_lv2_format, {"urn:warpfx:test:strict"}, .factor = 0.5f};
    static scene clap = {&wfx_clap_format, {FIXTURES "/clap/strict.clap", "strict"}, .factor = 1};
    static scene vst3 = {&wfx_vst3_format, {FIXTURES "/vst3/strict.vst3"}, .factor = 1};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(changes_arrive_without_offence, &lv2),
        cmocka_unit_test_prestate(changes_arrive_without_offence, &clap),
        cmocka_unit_test_prestate(changes_arrive_without_offence, &vst3),
#ifdef DPF_CLAP
        cmocka_unit_test(a_clap_plugin_gives_notice_of_a_new_latency),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
