/* A kernel's C build is fit for the audio thread, from that thread's very first call. */
#include "tests/realtime/card.h"

#include "host/plugins/native.h"
#include "tests/realtime/audit.h"

enum { FRAMES = 512, CHANNELS = 24 };

static float in[CHANNELS][FRAMES] = {[CHANNELS - 1] = {1}}, out[CHANNELS][FRAMES];

static void call_back(void *processor)
{
    wfx_processor_process_bus(
        processor, (wfx_bus){WFX_DOMAIN_F32, CHANNELS, .stride = FRAMES, .f32 = *in},
        (wfx_bus){WFX_DOMAIN_F32, CHANNELS, .stride = FRAMES, .f32 = *out}, FRAMES);
}

static void the_callback_neither_allocates_nor_waits(void **state)
{
    (void)state;
    const wfx_descriptor *effects[2] = {0};
    wfx_error err;
    assert_int_equal(wfx_native_load(EXAMPLE, effects, &err), WFX_OK);
    test_card_options options = test_options(WFX_BACKEND_CPU, FRAMES);
    options.input.channels = CHANNELS;
    options.budget_frames = 0;
    options.effects = effects;
    wfx_processor *processor;
    assert_int_equal(
        test_live_processor("ensemble voices=1 depth=0 wet=0dB dry=off", options, &processor),
        WFX_OK);

    test_audit(call_back, processor);
    const test_offences offences = test_take_offences();
    assert_int_equal(offences.heap_calls + offences.locks + offences.system_calls, 0);
    assert_true(out[CHANNELS - 1][TEST_RATE_HZ * 8 / 1000] == 1);
    wfx_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_callback_neither_allocates_nor_waits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
