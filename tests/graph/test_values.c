#include "tests/graph/fixture.h"

#include "host/graph/value.h"

static const char *const off[] = {"off", NULL}, *const modes[] = {"none", "energy", "peak", NULL};
static const wfx_param level = {
    .name = "level", .unit = WFX_UNIT_DB, .min = -120, .max = 60, .words = off};
static const wfx_param delay = {
    .name = "delay", .unit = WFX_UNIT_MS, .needs_unit = true, .max = 2000};
static const wfx_param decay = {.name = "decay", .unit = WFX_UNIT_SECONDS, .max = 10};
static const wfx_param rate = {
    .name = "rate", .type = WFX_PARAM_INTEGER, .unit = WFX_UNIT_HZ, .max = 768000};
static const wfx_param mode = {.name = "mode", .type = WFX_PARAM_CHOICE, .words = modes};
static const wfx_param bypass = {.name = "bypass", .type = WFX_PARAM_SWITCH};
static const wfx_param on = {.name = "on", .type = WFX_PARAM_CHANNELS};
static const wfx_param id = {.name = "id", .type = WFX_PARAM_NAME};

static wfx_value parse(const wfx_param *param, const char *text)
{
    wfx_value value = {0};
    wfx_error err;
    expect_ok(wfx_value_parse(param, text, &value, &err), &err);
    return value;
}

static void numbers_arrive_in_the_parameters_unit(void **state)
{
    static const struct {
        const wfx_param *param;
        const char *text;
        double want;
    } cases[] = {
        {&level, "-12dB", -12},    {&level, "-12 DB", -12},    {&level, "+.5", 0.5},
        {&level, "60", 60},        {&level, "-1.2e2db", -120}, {&delay, "1.5s", 1500},
        {&delay, "20MS", 20},      {&decay, "250ms", 0.25},    {&decay, "3", 3},
        {&rate, "44.1kHz", 44100}, {&rate, "1.001KHZ", 1001},  {&rate, "48000", 48000},
        {&bypass, "ON", 1},        {&bypass, "true", 1},       {&bypass, "False", 0},
        {&bypass, "off", 0},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wfx_value value = parse(cases[i].param, cases[i].text);
        if (value.word != WFX_NO_WORD || value.number != cases[i].want)
            fail_msg("%s gave %.17g", cases[i].text, value.number);
    }
}

static void words_match_in_any_case_and_false_is_off(void **state)
{
    (void)state;
    assert_int_equal(parse(&mode, "Peak").word, 2);
    assert_int_equal(parse(&level, "OFF").word, 0);
    assert_int_equal(parse(&level, "false").word, 0);
}

static void channels_count_from_one_and_keep_their_order(void **state)
{
    static const uint32_t want[] = {6, 0, 2, 3, 4, 16383};
    (void)state;
    wfx_value value = parse(&on, "7,1, 3-5,16384");
    assert_int_equal(value.count, COUNT_OF(want));
    assert_memory_equal(value.channels, want, sizeof want);
    wfx_value_clear(&value);
}

static void mistakes_are_explained(void **state)
{
    static const struct {
        const wfx_param *param;
        const char *text, *part;
    } cases[] = {
        {&level, "60.1dB", "level takes -120 to 60 dB or off, not '60.1dB'"},
        {&level, "-4,7dB", "decimal mark is a point"},
        {&level, "nan", "not 'nan'"},
        {&level, "-inf", "not '-inf'"},
        {&level, "0x10", "not '0x10'"},
        {&level, "1e999", "not '1e999'"},
        {&level, "3ms", "choose from dB"},
        {&level, "3dBs", "did you mean 'dB'?"},
        {&level, "of", "did you mean 'off'?"},
        {&level, "\u22126dB", "plain ASCII"},
        {&level, "", "has no value"},
        {&delay, "20", "needs a unit, as in 20ms or 20s"},
        {&delay, "2.1s", "0 to 2000 ms, not '2.1s'"},
        {&rate, "44100.5", "whole number"},
        {&mode, "enrgy", "did you mean 'energy'?"},
        {&mode, "false", "none, energy or peak, not 'false'"},
        {&bypass, "maybe", "on or off"},
        {&on, "0", "count from 1"},
        {&on, "3-1", "upwards"},
        {&on, "1,", "not '1,'"},
        {&on, "1 2", "not '1 2'"},
        {&on, "16385", "to 16384"},
        {&on, "4294967297", "to 16384"},
        {&on, "1-3,2", "channel 2 is listed twice"},
        {&id, "a.b", "letters, digits"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wfx_value value = {0};
        wfx_error err = {"it was accepted"};
        wfx_status status = wfx_value_parse(cases[i].param, cases[i].text, &value, &err);
        expect_text(err.message, cases[i].part);
        assert_int_equal(status, WFX_ERR_ARGUMENT);
        wfx_value_clear(&value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_arrive_in_the_parameters_unit),
        cmocka_unit_test(words_match_in_any_case_and_false_is_off),
        cmocka_unit_test(channels_count_from_one_and_keep_their_order),
        cmocka_unit_test(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
