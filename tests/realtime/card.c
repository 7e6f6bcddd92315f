#include "tests/realtime/card.h"

#include <math.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "effects/builtin.h"

enum { LONGEST_CALLBACK = 4096 };

wfx_live_options test_options(wfx_backend backend, uint32_t callback_frames)
{
    return (wfx_live_options){.input = {TEST_RATE_HZ, 1},
                              .timing = {callback_frames, true, .budget_frames = WFX_NO_BUDGET},
                              .fade_frames = 1,
                              .backend = backend,
                              .threads = 2};
}

wfx_live_options test_gpu_options(bool wholly, uint32_t callback_frames)
{
    wfx_live_options options = test_options(WFX_BACKEND_OPENCL, callback_frames);
    if (wholly)
        options.timing.budget_frames = callback_frames;
    return options;
}

wfx_graph_spec *test_chain(const char *line)
{
    return test_spec(wfx_builtin_effects, line);
}

static void hear(void *context, wfx_severity severity, const char *line)
{
    test_card *card = context;
    if (severity != WFX_WARNING)
        return;
    card->warnings++;
    wfx_error_set(&card->last_warning, "%s", line);
}

/* With room for the last callback to run over. */
static wfx_bus make_bus(uint32_t channels, size_t frames)
{
    const size_t stride = frames + LONGEST_CALLBACK;
    float *samples = calloc(channels * stride, sizeof *samples);
    assert_non_null(samples);
    return (wfx_bus){WFX_DOMAIN_F32, channels, .stride = stride, .f32 = samples};
}

static test_card *new_card(wfx_live_options *options)
{
    prctl(PR_SET_TIMERSLACK, 1); /* or every nap would last 50 us longer */
    test_device_set(TEST_DEVICE_WELL);
    test_card *card = malloc(sizeof *card);
    assert_non_null(card);
    *card = (test_card){.callback_frames = options->timing.callback_frames,
                        .random_sizes = !options->timing.steady,
                        .callback = wfx_live_process,
                        .random = {7}};
    options->listener = (wfx_listener){hear, card};
    return card;
}

static test_card *ready_card(test_card *card, uint32_t inputs, size_t frames)
{
    card->warnings = 0;
    card->latency_frames = wfx_live_plan(card->live)->latency_frames;
    card->in = make_bus(inputs, frames);
    card->out = make_bus(wfx_live_outputs(card->live), frames);
    return card;
}

test_card *test_card_open(const char *line, wfx_live_options options, size_t frames)
{
    test_card *card = new_card(&options);
    wfx_error err;
    expect_ok(wfx_live_create(test_chain(line), &options, &card->live, &err), &err);
    return ready_card(card, options.input.channels, frames);
}

test_card *test_card_open_pair(const char *a, const char *b, wfx_live_options options,
                               size_t frames)
{
    test_card *card = new_card(&options);
    wfx_live_options each[] = {options, options};
    each[0].backend = WFX_BACKEND_CPU;
    wfx_error err;
    expect_ok(wfx_live_pair_create((wfx_graph_spec *[]){test_chain(a), test_chain(b)}, each,
                                   &card->live, &err),
              &err);
    return ready_card(card, options.input.channels, frames);
}

void test_card_close(test_card *card)
{
    assert_int_equal(wfx_live_plan(card->live)->latency_frames, card->latency_frames);
    wfx_live_destroy(card->live);
    free(card->in.f32);
    free(card->out.f32);
    free(card);
}

void test_card_wait(test_card *card)
{
    card->status = wfx_live_poll(card->live);
    while (card->status.backlog > card->allowed_backlog && !test_device_holds_a_worker()) {
        test_nap();
        card->status = wfx_live_poll(card->live);
    }
}

void test_card_play_to(test_card *card, size_t frame)
{
    while (card->position < frame) {
        const uint32_t frames = card->random_sizes
                                    ? test_random_between(&card->random, 1, card->callback_frames)
                                    : card->callback_frames;
        assert_true(card->position + frames <= card->in.stride);
        card->callback(card->live, wfx_bus_skip(card->in, card->position),
                       wfx_bus_skip(card->out, card->position), frames);
        card->position += frames;
        test_card_wait(card);
    }
}

void test_card_play(test_card *card, size_t frames)
{
    test_card_play_to(card, card->position + frames);
}

void test_card_load(test_card *card, const char *line)
{
    wfx_error err;
    expect_ok(wfx_live_load(card->live, test_chain(line), &err), &err);
}

void test_card_set(test_card *card, const char *assignment)
{
    wfx_error err;
    expect_ok(wfx_live_set(card->live, assignment, &err), &err);
}

void test_card_bypass(test_card *card, bool bypass)
{
    wfx_error err;
    expect_ok(wfx_live_bypass(card->live, bypass, &err), &err);
}

void test_card_feed_tone(test_card *card, double level, double phase)
{
    for (size_t i = 0; i < card->in.channels * card->in.stride; i++) {
        const double turns = (double)(i % card->in.stride) / TEST_TONE_PERIOD + phase;
        card->in.f32[i] = (float)(level * sin(2 * M_PI * turns));
    }
}

void test_card_feed_constant(test_card *card, float level)
{
    for (size_t i = 0; i < card->in.channels * card->in.stride; i++)
        card->in.f32[i] = level;
}

void test_card_feed_noise(test_card *card, double level)
{
    for (size_t i = 0; i < card->in.channels * card->in.stride; i++)
        card->in.f32[i] = (float)(level * test_random_sample(&card->random));
}

double *test_channel(wfx_bus bus, size_t channel)
{
    double *samples = calloc(bus.stride, sizeof *samples);
    assert_non_null(samples);
    for (size_t i = 0; i < bus.stride; i++)
        samples[i] = wfx_bus_f32(bus, channel)[i];
    return samples;
}

void test_expect_output(const test_card *card, size_t channel, const double *want, size_t first)
{
    double *got = test_channel(card->out, channel);
    for (; first < card->latency_frames; first++)
        assert_true(got[first] == 0);
    assert_true(first < card->position);
    const double residual_db =
        test_residual_db(got + first, want + first - card->latency_frames, card->position - first);
    free(got);
    if (residual_db > TEST_EXACT_DB)
        fail_msg("output %zu is off by %.1f dB from frame %zu on, with %s callbacks of %u frames "
                 "and a latency of %zu",
                 channel, residual_db, first, card->random_sizes ? "random" : "steady",
                 card->callback_frames, (size_t)card->latency_frames);
}

void test_expect_convolution(const test_card *card, const double *taps, size_t count, size_t first)
{
    double *in = test_channel(card->in, 0);
    double *want = calloc(card->position, sizeof *want);
    assert_non_null(want);
    test_add_convolution(want, card->position, in, card->position, taps, count);
    test_expect_output(card, 0, want, first);
    free(want);
    free(in);
}

double test_click_db(const float *samples, size_t frames, double level)
{
    /* A unit impulse less a low-pass sinc under a Blackman window. */
    enum { HALF = 48, TAPS = 2 * HALF + 1 };
    const double cutoff = 4000.0 / TEST_RATE_HZ;
    double taps[TAPS];
    for (int i = -HALF; i <= HALF; i++) {
        const double window = 0.42 + 0.5 * cos(M_PI * i / HALF) + 0.08 * cos(2 * M_PI * i / HALF);
        taps[HALF + i] = i ? -window * sin(2 * M_PI * cutoff * i) / (M_PI * i) : 1 - 2 * cutoff;
    }

    double peak = 0;
    for (size_t frame = 0; frame + TAPS <= frames; frame++) {
        double sum = 0;
        for (size_t i = 0; i < TAPS; i++)
            sum += taps[i] * samples[frame + i];
        peak = isnan(sum) ? INFINITY : fmax(peak, fabs(sum));
    }
    return 20 * log10(peak / level);
}
