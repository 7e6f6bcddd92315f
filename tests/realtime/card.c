#include "tests/realtime/card.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "effects/builtin.h"
#include "host/plugins/plugins.h"

enum { LONGEST_CALLBACK = 4096, MOST_PLAYER_CHANNELS = 8 };

static void expect_success(wfx_status status)
{
    if (status != WFX_OK)
        fail_msg("%s", wfx_last_error());
}

test_card_options test_options(wfx_backend backend, uint32_t callback_frames)
{
    return (test_card_options){.input = {TEST_RATE_HZ, 1},
                               .callback_frames = callback_frames,
                               .steady = true,
                               .budget_frames = TEST_NO_BUDGET,
                               .fade_frames = 1,
                               .backend = backend,
                               .threads = 2};
}

test_card_options test_gpu_options(bool wholly, uint32_t callback_frames)
{
    test_card_options options = test_options(WFX_BACKEND_OPENCL, callback_frames);
    if (wholly)
        options.budget_frames = callback_frames;
    return options;
}

wfx_graph_spec *test_chain(const char *line, test_card_options options)
{
    char *text = strdup(line), *rest = text;
    const char *words[TEST_LINE_BYTES / 2];
    wfx_spec_source source = {options.effects ? options.effects : wfx_builtin_effects,
                              .words = words, .loaders = wfx_plugin_loaders,
                              .automation = &options.automation,
                              .automation_count = options.automation != NULL};
    while (rest)
        words[source.word_count++] = strsep(&rest, " ");
    wfx_graph_spec *spec;
    wfx_error err;
    expect_ok(wfx_spec_create(&source, &spec, &err), &err);
    free(text);
    return spec;
}

static void hear(void *context, wfx_message_kind kind, const char *line)
{
    test_card *card = context;
    if (kind != WFX_MESSAGE_WARNING)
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

static wfx_config *configure(const wfx_graph_spec *spec, test_card_options options)
{
    wfx_config *config;
    wfx_status status = wfx_config_create(&config);
    wfx_config_put(config, &status, "backend", "%s", wfx_backend_names[options.backend]);
    wfx_config_put(config, &status, "threads", "%u", options.threads);
    wfx_config_put(config, &status, "fade", "%.17gs",
                   (double)options.fade_frames / options.input.rate_hz);
    wfx_config_put(config, &status, "steady", options.steady ? "on" : "off");
    wfx_config_put(config, &status, "sync", options.sync ? "on" : "off");
    wfx_config_put(config, &status, "start", options.only_plans ? "off" : "on");
    wfx_config_put(config, &status, "latency", options.latency_grows ? "grow" : "fixed");
    if (options.budget_frames != TEST_NO_BUDGET)
        wfx_config_put(config, &status, "latency-budget", "%.17gs",
                       (double)options.budget_frames / options.input.rate_hz);
    expect_success(status);
    if (options.input_bus)
        expect_success(wfx_config_add_input(config, options.input_bus, 1, NULL));
    if (options.output_bus)
        expect_success(wfx_config_add_output(config, options.output_bus));
    expect_success(wfx_config_use_spec(config, spec));
    return config;
}

/* The card hears its warnings, unless it is NULL. A mono chain feeds so many outputs. */
static wfx_status create(const char *line, test_card_options options, test_card *card,
                         uint32_t outputs, wfx_processor **out)
{
    wfx_graph_spec *spec = test_chain(line, options);
    wfx_config *config = configure(spec, options);
    wfx_status status = wfx_config_listen(config, card ? hear : NULL, card);
    wfx_config_put(config, &status, "outputs", "%u", outputs);
    expect_success(status);
    status = wfx_processor_create_realtime(config, options.input.rate_hz, options.input.channels,
                                           options.callback_frames, out);
    wfx_config_destroy(config);
    wfx_spec_destroy(spec);
    return status;
}

wfx_status test_live_processor(const char *line, test_card_options options, wfx_processor **out)
{
    return create(line, options, NULL, 1, out);
}

wfx_status test_live_processor_of(const wfx_graph_spec *spec, test_card_options options,
                                  wfx_processor **out)
{
    wfx_config *config = configure(spec, options);
    const wfx_status status = wfx_processor_create_realtime(
        config, options.input.rate_hz, options.input.channels, options.callback_frames, out);
    wfx_config_destroy(config);
    return status;
}

static test_card *new_card(test_card_options options)
{
    prctl(PR_SET_TIMERSLACK, 1); /* or every nap would last 50 us longer */
    test_device_set(TEST_DEVICE_WELL);
    test_card *card = malloc(sizeof *card);
    assert_non_null(card);
    *card =
        (test_card){options, .callback_frames = options.callback_frames,
                    .random_sizes = !options.steady, .callback = test_card_process, .random = {7}};
    return card;
}

static test_card *ready_card(test_card *card, wfx_sides_options sides, size_t frames)
{
    const test_card_options *options = &card->options;
    sides.processors[0] = card->processor;
    sides.rate_hz = options->input.rate_hz;
    sides.fade_frames = options->fade_frames;
    sides.sync = options->sync;
    wfx_error err;
    expect_ok(wfx_sides_create(&sides, &card->sides, &err), &err);
    const wfx_plan *plan = test_card_plan(card);
    card->warnings = 0;
    card->latency_frames = plan->latency_frames;
    card->in = make_bus(plan->all_inputs, frames);
    card->out = make_bus(plan->all_outputs, frames);

    const wfx_player_options player = {card->sides,
                                       .inputs = {plan->all_inputs, NULL},
                                       .outputs = {plan->all_outputs, NULL},
                                       options->callback_frames,
                                       WFX_ENDLESS,
                                       options->fade_frames};
    if (options->has_player) {
        assert_true(plan->all_inputs <= MOST_PLAYER_CHANNELS &&
                    plan->all_outputs <= MOST_PLAYER_CHANNELS);
        expect_ok(wfx_player_create(&player, &card->player, &err), &err);
    }
    return card;
}

test_card *test_card_open(const char *line, test_card_options options, size_t frames)
{
    test_card *card = new_card(options);
    expect_success(create(line, options, card, 1, &card->processor));
    return ready_card(card, (wfx_sides_options){0}, frames);
}

test_card *test_card_open_setlist(const char *const *lines, test_card_options options,
                                  size_t frames)
{
    test_card *card = new_card(options);
    wfx_processor *entries[WFX_MAX_SETLIST] = {0};
    size_t count = 0;
    for (; lines[count]; count++)
        expect_success(create(lines[count], options, card, 1, &entries[count]));
    card->processor = *entries;
    return ready_card(card, (wfx_sides_options){.entries = entries, .entry_count = count}, frames);
}

static uint32_t outputs_of(const char *line, test_card_options options)
{
    wfx_processor *processor;
    options.only_plans = true;
    expect_success(test_live_processor(line, options, &processor));
    const uint32_t outputs = wfx_processor_plan(processor)->outputs;
    wfx_processor_destroy(processor);
    return outputs;
}

test_card *test_card_open_pair(const char *a, const char *b, test_card_options options,
                               size_t frames)
{
    test_card *card = new_card(options);
    test_card_options on_cpu = options;
    on_cpu.backend = WFX_BACKEND_CPU;
    uint32_t outputs;
    wfx_error err;
    expect_ok(wfx_sides_outputs(outputs_of(a, on_cpu), outputs_of(b, options), &outputs, &err),
              &err);
    wfx_processor *second;
    expect_success(create(a, on_cpu, card, outputs, &card->processor));
    expect_success(create(b, options, card, outputs, &second));
    return ready_card(card, (wfx_sides_options){.processors[1] = second}, frames);
}

const wfx_plan *test_card_plan(const test_card *card)
{
    return wfx_processor_plan(card->processor);
}

void test_card_close(test_card *card)
{
    if (!card->options.latency_grows)
        assert_int_equal(test_card_plan(card)->latency_frames, card->latency_frames);
    wfx_sides_remove(card->sides);
    wfx_processor *chains[WFX_MAX_SETLIST + 1];
    size_t count = 0;
    while ((chains[count] = wfx_sides_chain(card->sides, count)))
        count++;
    wfx_player_destroy(card->player);
    wfx_sides_destroy(card->sides);
    while (count > 0)
        wfx_processor_destroy(chains[--count]);
    free(card->in.f32);
    free(card->out.f32);
    free(card);
}

void test_card_process(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames)
{
    if (!card->player) {
        wfx_sides_process(card->sides, in, out, frames);
        return;
    }
    const float *inputs[MOST_PLAYER_CHANNELS];
    float *outputs[MOST_PLAYER_CHANNELS];
    for (size_t i = 0; i < MOST_PLAYER_CHANNELS; i++) {
        inputs[i] = wfx_bus_f32(in, i % in.channels);
        outputs[i] = wfx_bus_f32(out, i % out.channels);
    }
    wfx_player_process(card->player, inputs, outputs, frames, false);
}

static uint64_t figure(const test_card *card, wfx_figure which)
{
    uint64_t sum = 0;
    for (size_t i = 0; wfx_sides_chain(card->sides, i); i++)
        sum += wfx_figure_of(wfx_sides_chain(card->sides, i), which);
    return sum;
}

void test_card_poll(test_card *card)
{
    wfx_sides_poll(card->sides);
    const wfx_player_status player =
        card->player ? wfx_player_poll(card->player) : (wfx_player_status){0};
    card->status = (test_card_status){wfx_figure_of(card->processor, WFX_FIGURE_FRAMES),
                                      figure(card, WFX_FIGURE_LATE_BLOCKS),
                                      figure(card, WFX_FIGURE_MISSES),
                                      figure(card, WFX_FIGURE_NOT_FINITE),
                                      figure(card, WFX_FIGURE_BACKLOG),
                                      figure(card, WFX_FIGURE_RINGING),
                                      figure(card, WFX_FIGURE_WAITING),
                                      figure(card, WFX_FIGURE_MUTED),
                                      player.clipped,
                                      player.ended};
}

/* Side A, where it is on the CPU beside a side whose GPU may hold its own worker up. */
static bool cpu_side_is_behind(const test_card *card)
{
    wfx_processor *first = wfx_sides_processor(card->sides, 0);
    return wfx_sides_processor(card->sides, 1) &&
           wfx_processor_plan(first)->backend == WFX_BACKEND_CPU &&
           wfx_figure_of(first, WFX_FIGURE_BACKLOG) > card->allowed_backlog;
}

/* The poll comes after the workers' last word, so that what it finds does not depend on their
 * speed. */
void test_card_wait(test_card *card)
{
    while (figure(card, WFX_FIGURE_BACKLOG) > card->allowed_backlog &&
           (!test_device_holds_a_worker() || cpu_side_is_behind(card)))
        test_nap();
    test_card_poll(card);
}

void test_card_play_to(test_card *card, size_t frame)
{
    while (card->position < frame) {
        const uint32_t frames = card->random_sizes
                                    ? test_random_between(&card->random, 1, card->callback_frames)
                                    : card->callback_frames;
        assert_true(card->position + frames <= card->in.stride);
        card->callback(card, wfx_bus_skip(card->in, card->position),
                       wfx_bus_skip(card->out, card->position), frames);
        card->position += frames;
        test_card_wait(card);
    }
}

void test_card_play(test_card *card, size_t frames)
{
    test_card_play_to(card, card->position + frames);
}

wfx_status test_card_try_load(test_card *card, const char *line)
{
    wfx_graph_spec *spec = test_chain(line, card->options);
    const wfx_status status = wfx_processor_load(card->processor, spec);
    wfx_spec_destroy(spec);
    return status;
}

wfx_status test_card_try_set(test_card *card, const char *assignment)
{
    char *value = strdup(assignment), *key = strsep(&value, "=");
    const wfx_status status = wfx_processor_set(card->processor, key, value);
    free(key);
    return status;
}

void test_card_load(test_card *card, const char *line)
{
    expect_success(test_card_try_load(card, line));
}

void test_card_set(test_card *card, const char *assignment)
{
    expect_success(test_card_try_set(card, assignment));
}

void test_card_bypass(test_card *card, bool bypass)
{
    wfx_error err;
    expect_ok(wfx_sides_bypass(card->sides, bypass, &err), &err);
}

uint64_t test_card_handle(const test_card *card, const char *id, const char *key)
{
    wfx_parameter_info info;
    size_t index = 0;
    do
        expect_success(wfx_processor_parameter(card->processor, index++, &info));
    while (strcmp(info.id, id) != 0 || strcmp(info.param->name, key) != 0);
    return info.handle;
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

double *test_card_reference(const test_card *card, const char *line, size_t frames)
{
    test_card_options options = card->options;
    options.backend = WFX_BACKEND_REFERENCE;
    options.steady = false;
    wfx_graph_spec *spec = test_chain(line, options);
    wfx_config *config = configure(spec, options);
    wfx_processor *processor;
    expect_success(wfx_processor_create_offline(config, options.input.rate_hz,
                                                options.input.channels, frames, &processor));
    wfx_config_destroy(config);
    wfx_spec_destroy(spec);

    const wfx_plan *plan = wfx_processor_plan(processor);
    const size_t all = frames + plan->latency_frames;
    double *input = calloc(plan->all_inputs * all, sizeof *input),
           *output = calloc(plan->all_outputs * all, sizeof *output);
    assert_true(input && output);
    const wfx_bus in = {WFX_DOMAIN_F64, plan->all_inputs, .stride = all, .f64 = input};
    const wfx_bus out = {WFX_DOMAIN_F64, plan->all_outputs, .stride = all, .f64 = output};
    for (size_t i = 0; i < in.channels * frames; i++)
        wfx_bus_f64(in, i / frames)[i % frames] = wfx_bus_f32(card->in, i / frames)[i % frames];
    expect_success(wfx_processor_process_bus(processor, in, out, all));
    for (size_t i = 0; i < out.channels; i++)
        memmove(out.f64 + i * frames, wfx_bus_f64(out, i) + plan->latency_frames,
                frames * sizeof(double));
    wfx_processor_destroy(processor);
    free(input);
    return output;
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
