#include "tests/graph/fixture.h"

#include <string.h>

static const wfx_param gain_params[] = {
    {.name = "level",
     .unit = WFX_UNIT_DB,
     .glides = true,
     .min = -120,
     .max = 60,
     .fallback = "0dB"},
};
static const wfx_param hall_params[] = {
    {.name = "ir", .type = WFX_PARAM_FILES},
    {.name = "predelay", .unit = WFX_UNIT_MS, .needs_unit = true, .max = 500, .fallback = "20ms"},
};
static const wfx_descriptor gain = {.name = "gain", .params = gain_params, .param_count = 1};
static const wfx_descriptor hall = {.name = "hall",
                                    .params = hall_params,
                                    .param_count = 2,
                                    .wet = "-12dB",
                                    .dry = "0dB",
                                    .has_sidechain = true};

const wfx_descriptor *const test_effects[] = {&gain, &hall, NULL};

wfx_spec_source test_typed(const char *line)
{
    static char text[4096];
    static const char *words[512], *overrides[8], *automation[8];
    wfx_spec_source source = {.words = words, .overrides = overrides, .automation = automation};
    snprintf(text, sizeof text, "%s", line);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) {
        if (*word == '+')
            overrides[source.override_count++] = word + 1;
        else if (*word == '@')
            automation[source.automation_count++] = word + 1;
        else
            words[source.word_count++] = word;
    }
    return source;
}

void expect_text(const char *message, const char *part)
{
    if (!strstr(message, part))
        fail_msg("expected \"%s\" in \"%s\"", part, message);
}

wfx_graph_spec *expect_spec(wfx_spec_source source)
{
    wfx_graph_spec *spec;
    wfx_error err;
    source.effects = test_effects;
    expect_ok(wfx_spec_create(&source, &spec, &err), &err);
    return spec;
}

void expect_refusal(wfx_spec_source source, wfx_status status, const char *part)
{
    wfx_graph_spec *spec;
    wfx_error err = {"it was accepted"};
    source.effects = test_effects;
    wfx_status got = wfx_spec_create(&source, &spec, &err);
    expect_text(err.message, part);
    assert_int_equal(got, status);
    assert_null(spec);
}
