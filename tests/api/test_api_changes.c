/* However quickly changes of every kind come, none is lost and nothing is left ringing. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "tests/api/rig.h"

enum { CHANGES = 80, BLOCK = 64 };

static const size_t second = TEST_RATE_HZ;

static const char *const chains[] = {
    "eq delay time=20ms feedback=0.3 convolve ir=a.wav gain",
    "--automate=gain.level=0s:-9dB,0.1s:-3dB gain convolve ir=b.wav delay time=30ms limiter",
    "--automate=delay.time=0s:9ms,0.1s:20ms group id=g wet=-3dB dry=-9dB delay eq end gain",
    "limiter tap bus=a convolve ir=a.wav wet=-3dB mix bus=a delay time=5ms"};

static const char *const edits[][2] = {
    {"convolve.ir", "a.wav"},  {"convolve.ir", "b.wav"},   {"convolve.wet", "-7dB"},
    {"convolve.bypass", "on"}, {"convolve.bypass", "off"}, {"delay.pingpong", "on"},
    {"delay.pingpong", "off"}, {"delay.pingpong", "on"},   {"delay.pingpong", "off"},
    {"delay.time", "12ms"},    {"delay.dry", "off"},       {"eq.type", "lowpass"},
    {"eq.freq", "700Hz"},      {"gain.invert", "on"},      {"gain.level", "-5dB"},
    {"limiter.bypass", "on"},  {"limiter.bypass", "off"},  {"g.on", "2,1"},
    {"mix.level", "-8dB"}};

static bool has_effect(wfx_processor *processor, const char *key)
{
    wfx_parameter_info info;
    for (size_t i = 0; wfx_processor_parameter(processor, i, &info) == WFX_OK; i++)
        if (!strncmp(key, info.id, strlen(info.id)) && key[strlen(info.id)] == '.')
            return true;
    return false;
}

static void change(wfx_processor *processor, test_random *random)
{
    const uint32_t pick = test_random_between(random, 0, COUNT_OF(edits) + 3);
    if (pick == COUNT_OF(edits))
        expect_done(
            test_load(processor, chains[test_random_between(random, 0, COUNT_OF(chains) - 1)]));
    else if (pick > COUNT_OF(edits))
        expect_done(wfx_processor_send(processor, test_handle(processor, "delay.feedback"),
                                       0.4 * test_random_sample(random), 7, 200));
    else if (has_effect(processor, edits[pick][0]))
        expect_done(wfx_processor_set(processor, edits[pick][0], edits[pick][1]));
}

static void save(wfx_processor *processor, const char *path)
{
    char *yaml;
    expect_done(wfx_processor_save(processor, &yaml));
    FILE *file = fopen(path, "w");
    fputs(yaml, file);
    fclose(file);
    free(yaml);
}

/* The chains do not vary with time, so after a silence their past makes no difference. */
static void try_seed(uint64_t seed)
{
    const size_t quiet = 2 * second, again = 5 * second, end = again + second / 10;
    const uint32_t block = seed % 2 ? BLOCK : 0;
    test_random random = {seed};
    char line[256];
    const char *options = "--sync=on --threads=2 --block=512 --min-latency=1024";
    snprintf(line, sizeof line, "%s %s", options, chains[seed / 2 % COUNT_OF(chains)]);
    test_take *take = test_take_open(line, block, end);
    test_take_feed_noise(take, 0.1, 0, quiet);
    test_take_feed_noise(take, 0.1, again, end);
    for (size_t i = 0; i < CHANGES; i++) {
        test_take_play_to(take,
                          take->position + BLOCK * (size_t)test_random_between(&random, 0, 12));
        change(take->processor, &random);
    }
    save(take->processor, "saved.yaml");
    test_take_play_to(take, again);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_WAITING), 0);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_RINGING), 0);
    test_take_play_to(take, end);

    snprintf(line, sizeof line, "%s --preset=saved.yaml", options);
    test_take *fresh = test_take_open(line, block, end);
    test_take_feed_noise(fresh, 0.1, again, end);
    test_take_play_to(fresh, end);
    for (size_t channel = 0; channel < 2; channel++)
        memset(take->out[channel], 0, again * sizeof(float));
    const double residual_db = test_take_residual_db(take, fresh);
    if (!(residual_db < -100))
        fail_msg("seed %llu: %.1f dB", (unsigned long long)seed, residual_db);
    test_take_close(fresh);
    test_take_close(take);
}

static void what_plays_in_the_end_is_the_chain_that_was_saved(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        double taps[500] = {0.5, [499] = i ? 0.25 : -0.125};
        test_write_ir(i ? "b.wav" : "a.wav", taps, 1, COUNT_OF(taps));
    }
    const char *wanted = getenv("WFX_RANDOM_GRAPHS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoul(wanted, NULL, 10) : 16); seed++)
        try_seed(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_plays_in_the_end_is_the_chain_that_was_saved)};
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
