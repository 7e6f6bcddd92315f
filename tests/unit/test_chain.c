/* Seeded random chains, with groups, host keys, mixed back ends and any block size, against the
 * result worked out here from the definitions. */
#include "tests/unit/processors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/base/memory.h"
#include "host/context/services.h"
#include "host/run/mixer.h"
#include "tests/device/open.h"

enum { MAX_CHANNELS = 4, MAX_FRAMES = 3000, MAX_TAPS = 300 };

static struct {
    wfx_backend backend;
    bool small;
} target = {WFX_BACKEND_CPU, false};

typedef struct sound {
    uint32_t channels;
    double samples[MAX_CHANNELS][MAX_FRAMES];
} sound;

/* Invents a chain's words, and applies each effect to a sound as it goes. */
typedef struct author {
    test_random random;
    char line[TEST_LINE_BYTES];
    unsigned files;
    bool mixes_back_ends;
} author;

static uint32_t pick(author *self, uint32_t low, uint32_t high)
{
    return test_random_between(&self->random, low, high);
}

#define say(self, ...)                                                                    \
    snprintf((self)->line + strlen((self)->line), TEST_LINE_BYTES - strlen((self)->line), \
             __VA_ARGS__)

static sound *new_sound(uint32_t channels)
{
    sound *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        abort();
    fresh->channels = channels;
    return fresh;
}

static double say_level(author *self, const char *key)
{
    const int level_db = -(int)pick(self, 0, 9);
    say(self, "%s=%ddB ", key, level_db);
    return pow(10, level_db / 20.0);
}

static void add_gain(author *self, sound *signal)
{
    const double gain = say_level(self, "level");
    for (size_t channel = 0; channel < signal->channels; channel++)
        for (size_t i = 0; i < MAX_FRAMES; i++)
            signal->samples[channel][i] *= gain;
}

static void add_convolve(author *self, sound *signal, uint32_t outputs)
{
    const uint32_t inputs = signal->channels;
    const bool matrix = outputs != inputs || pick(self, 0, 2) == 0;
    const uint32_t channels = matrix ? inputs * outputs : pick(self, 0, 1) ? inputs : 1;
    const size_t frames = pick(self, 1, MAX_TAPS);
    const size_t predelay_ms = pick(self, 0, 1);
    const size_t delay = predelay_ms * TEST_RATE_HZ / 1000;
    double *taps = test_noise(&self->random, channels * frames);
    for (size_t i = 0; i < channels * frames; i++)
        taps[i] /= sqrt((double)frames);

    char path[32];
    snprintf(path, sizeof path, "%u.wav", self->files++);
    test_write_ir(path, taps, channels, frames);
    say(self, "ir=%s predelay=%zums %s", path, predelay_ms, matrix ? "layout=matrix " : "");

    sound *out = new_sound(outputs);
    for (size_t output = 0; output < outputs; output++)
        for (size_t input = 0; input < inputs; input++)
            if (matrix || input == output)
                test_add_convolution(
                    out->samples[output] + delay, MAX_FRAMES - delay, signal->samples[input],
                    MAX_FRAMES,
                    taps + (matrix ? input * outputs + output : input % channels) * frames, frames);
    *signal = *out;
    free(out);
    free(taps);
}

static void add_series(author *self, sound *signal, uint32_t outputs, unsigned depth);

/* Says `on` for a run of channels, taken backwards, and returns how many those are. */
static uint32_t say_on(author *self, uint32_t channels, uint32_t *last)
{
    *last = pick(self, 0, channels - 1);
    const uint32_t count = pick(self, 1, *last + 1);
    for (uint32_t i = 0; i < count; i++)
        say(self, "%s%u", i ? "," : "on=", *last - i + 1);
    say(self, " ");
    return count;
}

static void add_entry(author *self, sound *signal, uint32_t outputs, unsigned depth)
{
    enum { GAIN, CONVOLVE, GROUP };
    const bool keeps = outputs == signal->channels;
    const uint32_t kind = pick(self, keeps ? GAIN : CONVOLVE, depth < 2 ? GROUP : CONVOLVE);
    say(self, "%s ", kind == GAIN ? "gain" : kind == CONVOLVE ? "convolve" : "group");

    const wfx_backend backends[] = {WFX_BACKEND_CPU, WFX_BACKEND_REFERENCE, target.backend};
    if (self->mixes_back_ends && pick(self, 0, 1))
        say(self, "backend=%s ", wfx_backend_names[backends[pick(self, 0, 2)]]);
    const bool bypass = keeps && pick(self, 0, 7) == 0;
    say(self, "%s", bypass ? "bypass=on " : "");
    const double wet_gain = pick(self, 0, 1) ? say_level(self, "wet") : 1;
    const double dry_gain =
        (keeps || signal->channels == 1) && pick(self, 0, 1) ? say_level(self, "dry") : 0;
    uint32_t last = 0;
    const bool on = keeps && pick(self, 0, 2) == 0;

    sound *wet = new_sound(on ? say_on(self, outputs, &last) : signal->channels);
    for (size_t i = 0; i < wet->channels; i++)
        memcpy(wet->samples[i], signal->samples[on ? last - i : i], sizeof wet->samples[i]);
    if (kind == GAIN)
        add_gain(self, wet);
    else if (kind == CONVOLVE)
        add_convolve(self, wet, on ? wet->channels : outputs);
    else
        add_series(self, wet, on ? wet->channels : outputs, depth + 1);
    say(self, "%s", kind == GROUP ? "end " : "");

    /* Backwards, so that a mono dry sound is overwritten last. */
    for (size_t i = wet->channels; !bypass && i-- > 0;) {
        const size_t channel = on ? last - i : i;
        for (size_t frame = 0; frame < MAX_FRAMES; frame++)
            signal->samples[channel][frame] =
                wet_gain * wet->samples[i][frame] +
                dry_gain * signal->samples[keeps ? channel : 0][frame];
    }
    signal->channels = outputs;
    free(wet);
}

static void add_series(author *self, sound *signal, uint32_t outputs, unsigned depth)
{
    for (uint32_t more = pick(self, 0, target.small ? 1 : 2); more > 0; more--)
        add_entry(self, signal, pick(self, 0, 2) ? signal->channels : pick(self, 1, MAX_CHANNELS),
                  depth);
    add_entry(self, signal, outputs, depth);
}

static wfx_bus bus_of(sound *signal)
{
    return (wfx_bus){WFX_DOMAIN_F64, signal->channels, .stride = MAX_FRAMES,
                     .f64 = signal->samples[0]};
}

/* Feeds the chain in calls of any length that its plan allows, and takes out its latency. */
static void run_chain(wfx_processor *chain, sound *signal, test_random *random)
{
    const wfx_plan *plan = wfx_processor_plan(chain);
    const size_t frames = MAX_FRAMES + plan->latency_frames;
    const wfx_bus in = wfx_memory_bus(plan->domain, signal->channels, frames + plan->block_frames);
    const wfx_bus out = wfx_memory_bus(plan->domain, plan->outputs, frames + plan->block_frames);
    const wfx_services services = wfx_services_of(wfx_context_make(), 1, (wfx_listener){0});
    wfx_bus_copy(&services.host, in, bus_of(signal), MAX_FRAMES);

    for (size_t done = 0; done < frames;) {
        const uint32_t call =
            plan->quantum_frames *
            test_random_between(random, 1, plan->block_frames / plan->quantum_frames);
        expect_success(wfx_processor_process_bus(chain, wfx_bus_skip(in, done),
                                                 wfx_bus_skip(out, done), call));
        done += call;
    }
    signal->channels = plan->outputs;
    wfx_bus_copy(&services.host, bus_of(signal), wfx_bus_skip(out, plan->latency_frames),
                 MAX_FRAMES);
    wfx_context_release(services.context);
    wfx_memory_release(in.f32);
    wfx_memory_release(out.f32);
}

static void check_case(uint64_t seed, wfx_backend backend, bool mixes_back_ends, double limit_db)
{
    static const uint32_t blocks[] = {0, 1, 48, 441, 1152, 256, 0, 5000};
    author writer = {.random = {seed}, .mixes_back_ends = mixes_back_ends};
    sound *got = new_sound(pick(&writer, 1, MAX_CHANNELS));
    sound *want = new_sound(0);
    for (size_t channel = 0; channel < got->channels; channel++)
        for (size_t i = 0; i < MAX_FRAMES; i++)
            got->samples[channel][i] = test_random_sample(&writer.random);
    *want = *got;
    add_series(&writer, want, pick(&writer, 1, MAX_CHANNELS), target.small ? 1 : 0);

    const uint32_t block_frames = blocks[seed % COUNT_OF(blocks)];
    char block[32] = "";
    if (block_frames)
        snprintf(block, sizeof block, "block=%u", block_frames);
    wfx_processor *chain;
    wfx_graph_spec *spec = test_spec(wfx_builtin_effects, writer.line);
    const test_processor_request request = {
        spec, {TEST_RATE_HZ, got->channels}, .expected_frames = MAX_FRAMES};
    expect_success(test_processor_create(
        &chain, request, "backend=%s threads=%u steady=%s edits=%s %s", wfx_backend_names[backend],
        pick(&writer, 1, 3), seed % 3 ? "on" : "off", seed % 5 % 2 ? "on" : "off", block));
    run_chain(chain, got, &writer.random);
    wfx_processor_destroy(chain);
    wfx_spec_destroy(spec);

    assert_int_equal(got->channels, want->channels);
    const double residual =
        test_residual_db(got->samples[0], want->samples[0], want->channels * MAX_FRAMES);
    free(got);
    free(want);
    if (residual > limit_db)
        fail_msg("case %llu, block %u: residual %.1f dB for %s", (unsigned long long)seed,
                 block_frames, residual, writer.line);
}

static void chains_on_the_reference_are_exact(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++)
        check_case(seed, WFX_BACKEND_REFERENCE, false, -280);
}

static void chains_on_one_back_end_differ_by_rounding(void **state)
{
    (void)state;
    for (uint64_t seed = 100; seed < (target.small ? 101 : 124); seed++)
        check_case(seed, target.backend, false, -120);
}

static void chains_that_mix_back_ends_differ_by_rounding(void **state)
{
    (void)state;
    for (uint64_t seed = 200; seed < (target.small ? 201 : 224); seed++)
        check_case(seed, seed % 2 ? target.backend : WFX_BACKEND_REFERENCE, true, -120);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_on_the_reference_are_exact),
        cmocka_unit_test(chains_on_one_back_end_differ_by_rounding),
        cmocka_unit_test(chains_that_mix_back_ends_differ_by_rounding),
    };
    if (argc > 1) {
        wfx_device_close(test_open_device(argc, argv));
        target.backend = test_gpu_backend(argc, argv);
        target.small = test_is_small(argc, argv);
    }
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
