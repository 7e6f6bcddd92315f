#include "tests/api/rig.h"

#include <stdlib.h>
#include <string.h>

void test_expect_failure(wfx_status got, wfx_status want, const char *mention)
{
    assert_int_equal(got, want);
    if (!strstr(wfx_last_error(), mention))
        fail_msg("'%s' does not mention '%s'", wfx_last_error(), mention);
}

wfx_config *test_config(const char *line)
{
    char text[TEST_LINE_BYTES];
    snprintf(text, sizeof text, "%s", line);
    wfx_config *config;
    expect_done(wfx_config_create(&config));
    for (char *rest = *text ? text : NULL, *word; (word = strsep(&rest, " "));) {
        if (*word == '-') {
            const char *option = strsep(&word, "=") + 2;
            expect_done(wfx_config_set(config, option, word));
        } else {
            expect_done(wfx_config_add_words(config, (const char *[]){word, NULL}));
        }
    }
    return config;
}

wfx_processor *test_processor(const char *line, uint32_t block_frames)
{
    wfx_config *config = test_config(line);
    wfx_processor *made;
    expect_done(block_frames
                    ? wfx_processor_create_realtime(config, TEST_RATE_HZ, 1, block_frames, &made)
                    : wfx_processor_create_offline(config, TEST_RATE_HZ, 1, 0, &made));
    wfx_config_destroy(config);
    return made;
}

uint64_t test_figure(wfx_processor *processor, wfx_figure figure)
{
    uint64_t value;
    expect_done(wfx_processor_get(processor, figure, &value));
    return value;
}

float test_settle(wfx_processor *processor, float level, size_t frames)
{
    float *samples = malloc(frames * sizeof *samples);
    for (size_t i = 0; i < frames; i++)
        samples[i] = level;
    expect_done(wfx_processor_process(processor, (const float *[]){samples}, &samples, frames));
    const float last = samples[frames - 1];
    free(samples);
    return last;
}
