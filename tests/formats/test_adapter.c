/* Hosted plugins through their descriptors: glides, side chains and their keys in a preset. */
#include "tests/plugins/direct.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/plugins/plugins.h"
#include "tests/graph/round_trip.h"

#define LV2 "lv2 uri=urn:warpfx:test:strict"
#define CLAP "clap file=" FIXTURES "/clap/strict.clap plugin=strict"
#define KNOBS "ladspa file=" LADSPA " label=knobs"

enum { FRAMES = 192, MAX_CHANNELS = 8 };

static double heard[MAX_CHANNELS][FRAMES];

/* Channel c of the input holds 2^c at frame 0, twice that at frame 1, and so on. */
static void play(const test_direct *plugin)
{
    double in[MAX_CHANNELS][FRAMES];
    for (int channel = 0; channel < MAX_CHANNELS; channel++)
        for (int i = 0; i < FRAMES; i++)
            in[channel][i] = ldexp(i + 1, channel);
    const uint32_t channels = plugin->opening.input.channels + plugin->opening.sidechain_channels;
    wfx_error err;
    expect_ok(plugin->path->process(
                  plugin->state, (wfx_bus){WFX_DOMAIN_F64, channels, .stride = FRAMES, .f64 = *in},
                  (wfx_bus){WFX_DOMAIN_F64, plugin->shape.outputs, .stride = FRAMES, .f64 = *heard},
                  FRAMES, &err),
              &err);
}

static void side_chains_reach_every_instance(void **state)
{
    /* Two instances, on inputs of 1 and 2. The side chain's channels are 4, 8, 16 and 32. The LV2
     * plugin gives in / 2 + key, and the CLAP one in + left - 2 right. */
    static const struct {
        const char *line;
        uint32_t sidechain_channels;
        double want[2];
    } cases[] = {
        {LV2, 0, {0.5, 1}},
        {LV2, 1, {0.5 + 4, 1 + 4}},
        {LV2, 2, {0.5 + 4, 1 + 8}},
        {LV2, 4, {0.5 + 15, 1 + 15}},
        {CLAP, 0, {1, 2}},
        {CLAP, 1, {1 + 4 - 2 * 4, 2 + 4 - 2 * 4}},
        {CLAP, 2, {1 + 4 - 2 * 8, 2 + 4 - 2 * 8}},
        {CLAP, 4, {1 + 4 - 2 * 8, 2 + 16 - 2 * 32}},
    };
    (void)state;
    test_direct plugin;
    wfx_error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_ok(test_direct_open(&plugin, cases[i].line, 2, cases[i].sidechain_channels, &err),
                  &err);
        assert_true(plugin.descriptor->has_sidechain);
        test_direct_start(&plugin, WFX_DOMAIN_F64, NULL, FRAMES);
        play(&plugin);
        for (size_t channel = 0; channel < 2; channel++)
            for (int frame = 0; frame < FRAMES; frame++)
                assert_true(heard[channel][frame] == cases[i].want[channel] * (frame + 1));
        test_direct_close(&plugin);
    }
    assert_int_equal(test_direct_open(&plugin, CLAP, 2, 3, &err), WFX_ERR_CONTENT);
    assert_non_null(strstr(err.message, "has 2 side-chain inputs, and the bus has 3 channels"));
    test_direct_close(&plugin);
}

static void only_a_plugin_with_a_side_chain_takes_the_key(void **state)
{
    (void)state;
    test_direct plugin;
    wfx_error err;
    expect_ok(test_direct_parse(&plugin, LV2 " host.sidechain=in", &err), &err);
    assert_string_equal(wfx_entry_sidechain(plugin.spec->first), "in");
    test_direct_close(&plugin);
    assert_int_equal(test_direct_parse(&plugin, KNOBS " host.sidechain=in", &err),
                     WFX_ERR_ARGUMENT);
    assert_non_null(strstr(err.message, "Test knobs has no side-chain input"));
}

static void a_glide_is_heard_from_its_first_frame(void **state)
{
    static const struct {
        const char *line, *edit;
        double want;
    } cases[] = {
        {LV2, "lv2.voltage=triple", 1.5},
        {CLAP, "clap.gain=4", 4},
        {KNOBS, "ladspa.pre_delay=7ms", 7},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_direct plugin;
        wfx_glide_check check;
        wfx_error err;
        expect_ok(test_direct_open(&plugin, cases[i].line, 2, 0, &err), &err);
        test_direct_start(&plugin, WFX_DOMAIN_F64, NULL, FRAMES);
        play(&plugin);
        assert_true(heard[0][0] != cases[i].want);
        expect_ok(test_direct_glide(&plugin, cases[i].edit, 960, &check, &err), &err);
        play(&plugin);
        assert_true(check.possible && !plugin.path->set && heard[0][0] == cases[i].want);
        assert_true(heard[1][0] == cases[i].want * (i < 2 ? 2 : 1));
        test_direct_close(&plugin);
    }
}

static void glides_keep_to_the_bounds(void **state)
{
    enum { CUTOFF = 1 };
    (void)state;
    test_direct plugin;
    wfx_glide_check check;
    wfx_error err;
    expect_ok(test_direct_open(&plugin, KNOBS " cutoff=100", 1, 0, &err), &err);
    test_direct_start(&plugin, WFX_DOMAIN_F64, NULL, FRAMES);
    assert_int_equal(test_direct_glide(&plugin, "ladspa.cutoff=30000", 1, &check, &err),
                     WFX_ERR_CONTENT);
    assert_string_equal(err.message, "cutoff takes 0 to 24000 at a rate of 48000 Hz, not 30000");
    plugin.path->glide(plugin.state, CUTOFF, &(wfx_value){WFX_NO_WORD, .number = 30000}, 1);
    play(&plugin);
    assert_true(heard[0][CUTOFF] == 24000);

    /* As after loading a preset that leaves the control out. */
    plugin.spec->first->values[CUTOFF].number = NAN;
    expect_ok(test_direct_glide(&plugin, "ladspa.floor=3", 1, &check, &err), &err);
    assert_false(check.possible);
    test_direct_close(&plugin);
}

static void plugins_read_back_from_yaml(void **state)
{
    static const char *const lines[] = {
        LV2 " voltage=triple corner=1kHz file=a.txt host.sidechain=in host.state=b.ttl " LV2
            " host.preset=Lost",
        CLAP " gain=0.1 host.latency=1.5ms host.tail=2s",
        KNOBS " wet=-3dB port.wet=0.3 port.label=5 band-2=0.5 hold=off host.latency=64",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        test_direct plugin;
        wfx_error err;
        expect_ok(test_direct_parse(&plugin, lines[i], &err), &err);
        const size_t key = WFX_KEY_COUNT + (i == 2 ? 2 : 0);
        wfx_entry *entry = plugin.spec->first;
        const wfx_point points[] = {{0, wfx_key_value(entry, key)->number}, {1, 1}};
        expect_ok(wfx_entry_automate(entry, key, points, 2, &err), &err);
        const wfx_spec_source source = {(const wfx_descriptor *[]){NULL},
                                        .loaders = wfx_plugin_loaders};
        expect_ok(test_round_trip(plugin.spec, source, &err), &err);
        test_direct_close(&plugin);
    }
}

int main(void)
{
    setenv("LV2_PATH", FIXTURES "/lv2", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(side_chains_reach_every_instance),
        cmocka_unit_test(only_a_plugin_with_a_side_chain_takes_the_key),
        cmocka_unit_test(a_glide_is_heard_from_its_first_frame),
        cmocka_unit_test(glides_keep_to_the_bounds),
        cmocka_unit_test(plugins_read_back_from_yaml),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
