#include "tests/api/rig.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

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
    assert_in_range(wfx_processor_plan(processor)->all_outputs, 1, 2);
    float *samples = malloc(2 * frames * sizeof *samples);
    for (size_t i = 0; i < frames; i++)
        samples[i] = level;
    expect_done(wfx_processor_process(processor, (const float *[]){samples},
                                      (float *[]){samples, samples + frames}, frames));
    const float last = samples[frames - 1];
    free(samples);
    return last;
}

static void hear(void *context, wfx_message_kind kind, const char *line)
{
    test_take *take = context;
    if (kind == WFX_MESSAGE_WARNING) {
        take->warnings++;
        wfx_error_set(&take->last_warning, "%s", line);
    }
}

test_take *test_take_open(const char *line, uint32_t block_frames, size_t frames)
{
    test_take *take = calloc(1, sizeof *take);
    take->call_frames = block_frames ? block_frames : 4096;
    take->frames = frames;
    for (size_t channel = 0; channel < 2; channel++) {
        take->in[channel] = calloc(frames, sizeof(float));
        take->out[channel] = calloc(frames, sizeof(float));
    }
    wfx_config *config = test_config(line);
    expect_done(wfx_config_listen(config, hear, take));
    expect_done(
        block_frames
            ? wfx_processor_create_realtime(config, TEST_RATE_HZ, 2, block_frames, &take->processor)
            : wfx_processor_create_offline(config, TEST_RATE_HZ, 2, frames, &take->processor));
    wfx_config_destroy(config);
    return take;
}

void test_take_close(test_take *take)
{
    wfx_processor_destroy(take->processor);
    for (size_t channel = 0; channel < 2; channel++) {
        free(take->in[channel]);
        free(take->out[channel]);
    }
    free(take);
}

void test_take_play_to(test_take *take, size_t frame)
{
    const size_t poll_frames = TEST_RATE_HZ / 20;
    assert_true(frame <= take->frames);
    while (take->position < frame) {
        const size_t at = take->position, count = wfx_min(take->call_frames, frame - at);
        expect_done(wfx_processor_process(
            take->processor, (const float *[]){take->in[0] + at, take->in[1] + at},
            (float *[]){take->out[0] + at, take->out[1] + at}, count));
        take->position += count;
        if (at / poll_frames != take->position / poll_frames)
            expect_done(wfx_processor_poll(take->processor));
    }
}

void test_take_feed_noise(test_take *take, double level, size_t first, size_t end)
{
    test_random random = {first + 1};
    for (size_t i = 2 * first; i < 2 * end; i++)
        take->in[i % 2][i / 2] = (float)(level * test_random_sample(&random));
}

void test_take_feed_tone(test_take *take, double level, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        take->in[0][i] = take->in[1][i] =
            (float)(level * sin(2 * M_PI * 200 * (double)i / TEST_RATE_HZ));
}

double test_take_rms_db(const test_take *take, size_t first, size_t end)
{
    double energy = 0;
    for (size_t i = first; i < end; i++)
        energy += (double)take->out[0][i] * take->out[0][i];
    return 10 * log10(energy / (double)(end - first));
}

double test_take_residual_db(const test_take *take, const test_take *want)
{
    const test_take *takes[] = {take, want};
    size_t latency[2], frames = SIZE_MAX;
    for (size_t i = 0; i < 2; i++) {
        latency[i] = wfx_processor_plan(takes[i]->processor)->latency_frames;
        assert_true(takes[i]->position > latency[i]);
        frames = wfx_min(frames, takes[i]->position - latency[i]);
    }
    double *samples = malloc(4 * frames * sizeof *samples);
    for (size_t i = 0; i < 4; i++)
        for (size_t frame = 0; frame < frames; frame++)
            samples[i * frames + frame] = takes[i / 2]->out[i % 2][latency[i / 2] + frame];
    const double residual_db = test_residual_db(samples, samples + 2 * frames, 2 * frames);
    free(samples);
    return residual_db;
}

wfx_status test_load(wfx_processor *processor, const char *line)
{
    wfx_config *config = test_config(line);
    wfx_graph_spec *spec;
    expect_done(wfx_config_read_spec(config, &spec));
    const wfx_status status = wfx_processor_load(processor, spec);
    wfx_spec_destroy(spec);
    wfx_config_destroy(config);
    return status;
}

uint64_t test_handle(wfx_processor *processor, const char *key)
{
    wfx_parameter_info info = {0};
    char name[256] = "";
    for (size_t i = 0; strcmp(name, key) != 0; i++) {
        expect_done(wfx_processor_parameter(processor, i, &info));
        snprintf(name, sizeof name, "%s.%s", info.id, info.param->name);
    }
    return info.handle;
}

size_t test_malloc_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
