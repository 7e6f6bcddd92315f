/* Seeded random graphs, with random edits and calls, against the reference back end with the same
 * edits. `test_api_random cpu|cuda|opencl [small]`; WFX_RANDOM_GRAPHS sets how many. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/graph/phrase.h"
#include "tests/api/rig.h"
#include "tests/device/open.h"

enum { SOUND_FRAMES = 6144, MOST_EFFECTS = 7, EDITS = 10, MOST_STRUCTURAL = 4, LIMIT_DB = -100 };

typedef struct key {
    const char *name, *unit;
    double least, most;
} key;

typedef struct kind {
    const char *words;
    key keys[4];
    const char *structural[3]; /* a key and two values, neither of which changes the latency */
} kind;

static const kind kinds[] = {
    {"gain", {{"level", "dB", -6, 6}}, {"invert", "on", "off"}},
    {"eq gain=4dB", {{"freq", "Hz", 200, 8000}, {"q", "", 0.5, 3}}, {"type", "lowshelf", "peak"}},
    {"compressor", {{"threshold", "dB", -30, -6}, {"ratio", "", 1, 6}}, {"sidechain", "in", "off"}},
    {"limiter", {{"ceiling", "dB", -9, 0}}, {"on", "2,1", "all"}},
    {"delay time=9ms",
     {{"time", "ms", 2, 30}, {"feedback", "", -0.6, 0.6}},
     {"pingpong", "on", "off"}},
    {"convolve ir=a.wav", {{"wet", "dB", -6, 0}}, {"ir", "b.wav", "a.wav"}},
    {"convolve ir=short.wav dry=-6dB", {{"dry", "dB", -12, 0}}, {"normalize", "peak", "none"}},
    {"reverb lines=16 size=8 decay=0.5s wet=-3dB",
     {{"decay", "s", 0.3, 2}, {"width", "", 0, 1}, {"modulation", "", 0, 1}, {"wet", "dB", -12, 0}},
     {"seed", "1", "2"}},
    {"plate modes=200 decay=0.5s wet=-3dB",
     {{"decay", "s", 0.3, 2}, {"width", "", 0, 1}},
     {"seed", "1", "2"}},
    {"matrix row=0.8,0.3 row=-0.4,0.9", {{"wet", "dB", -6, 0}}, {"row", NULL}},
};

typedef struct graph {
    char words[TEST_LINE_BYTES];
    const kind *effects[MOST_EFFECTS]; /* each has the id e and its index */
    size_t count, taps;
} graph;

static const char *backend;
static bool on_gpu;

/* Oclgrind takes minutes over the effects' self-tests alone, and checks their kernels elsewhere. So
 * there every effect is a gain, which leaves the engine's own launches. */
static bool is_interpreted;

WFX_PRINTF(2, 3) static void append(char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), TEST_LINE_BYTES - strlen(text), format, arguments);
    va_end(arguments);
}

static bool one_in(test_random *random, uint32_t count)
{
    return test_random_between(random, 1, count) == 1;
}

static void add_series(graph *self, test_random *random, size_t end, unsigned depth)
{
    while (self->count < end) {
        if (depth < 2 && one_in(random, 5)) {
            append(self->words, " group wet=-2dB dry=%s", one_in(random, 2) ? "-4dB" : "off");
            add_series(self, random,
                       test_random_between(random, (uint32_t)self->count + 1, (uint32_t)end),
                       depth + 1);
            append(self->words, " end");
            continue;
        }
        /* Half are effects that run on a GPU, so that they often have such neighbours. */
        const kind *effect =
            &kinds[test_random_between(random, one_in(random, 2) ? 5 : 0, COUNT_OF(kinds) - 1)];
        effect = is_interpreted ? kinds : effect;
        append(self->words, " %s id=e%zu", effect->words, self->count);
        self->effects[self->count++] = effect;
        if (one_in(random, 6))
            append(self->words, " tap bus=t%zu", self->taps++);
        else if (self->taps && one_in(random, 3))
            append(self->words, " %s bus=t%u", one_in(random, 3) ? "take" : "mix",
                   test_random_between(random, 0, (uint32_t)self->taps - 1));
    }
}

static const key *pick_key(const kind *effect, test_random *random, double *number)
{
    size_t count = 0;
    while (count < COUNT_OF(effect->keys) && effect->keys[count].name)
        count++;
    const key *picked = &effect->keys[test_random_between(random, 0, (uint32_t)count - 1)];
    *number = picked->least + (picked->most - picked->least) * (test_random_sample(random) + 1) / 2;
    return picked;
}

static void automate(graph *self, test_random *random)
{
    const size_t index = test_random_between(random, 0, (uint32_t)self->count - 1);
    double number;
    const key *picked = pick_key(self->effects[index], random, &number);
    append(self->words, " --automate=e%zu.%s=10ms:%g%s,90ms:%g%s", index, picked->name, number,
           picked->unit, picked->least, picked->unit);
}

/* The same seed gives the same edit. No edit may change a latency within the chain, as the sound
 * that is under way then depends on the back end. Bypassing a limiter or a convolver would, and on
 * a GPU so would any bypass that joins or parts two stages. */
static void edit(const graph *self, wfx_processor *processor, test_random random,
                 unsigned *structural)
{
    const size_t index = test_random_between(&random, 0, (uint32_t)self->count - 1);
    const kind *effect = self->effects[index];
    double number;
    const key *picked = pick_key(effect, &random, &number);
    char name[64];
    if (one_in(&random, 3) && effect->structural[1] && (*structural)++ < MOST_STRUCTURAL) {
        const bool bypasses = !on_gpu && !strstr(effect->words, "convolve") &&
                              !strstr(effect->words, "limiter") && one_in(&random, 3);
        snprintf(name, sizeof name, "e%zu.%s", index, bypasses ? "bypass" : effect->structural[0]);
        const bool first = !one_in(&random, 4);
        expect_done(wfx_processor_set(processor, name,
                                      bypasses ? (first ? "on" : "off")
                                               : effect->structural[first ? 1 : 2]));
        return;
    }
    snprintf(name, sizeof name, "e%zu.%s", index, picked->name);
    const uint32_t glide_frames = test_random_between(&random, 100, 2000);
    if (one_in(&random, 2) || wfx_processor_send(processor, test_handle(processor, name), number,
                                                 13, glide_frames) != WFX_OK)
        expect_done(wfx_processor_set_number(processor, name, number, picked->unit));
}

/* Edits come at multiples of 512 frames, which suits every steady block. */
static test_take *play(const graph *self, const char *options, uint32_t block, bool steady,
                       uint64_t seed)
{
    char line[TEST_LINE_BYTES] = "";
    append(line, "%s%s", options, self->words);
    test_take *take = test_take_open(line, block, 4 * (size_t)SOUND_FRAMES + (1 << 16));
    const size_t end =
        wfx_round_up(SOUND_FRAMES + test_figure(take->processor, WFX_FIGURE_LATENCY_FRAMES), 512);
    test_take_feed_noise(take, 0.25, 0, SOUND_FRAMES);
    test_random calls = {seed + strlen(options)};
    unsigned structural = 0;
    for (size_t step = 1; take->position < end; step++) {
        while (take->position < 512 * step) {
            take->call_frames =
                steady ? block : test_random_between(&calls, 1, block ? block : 700);
            test_take_play_to(take, wfx_min(take->position + take->call_frames, 512 * step));
        }
        if (step <= EDITS)
            edit(self, take->processor, (test_random){seed * 100 + step}, &structural);
        if (one_in(&calls, 2))
            expect_done(wfx_processor_poll(take->processor));
    }
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_LATE_BLOCKS), 0);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_NOT_FINITE), 0);
    return take;
}

static double try_graph(uint64_t seed)
{
    test_random random = {seed};
    graph self = {0};
    add_series(&self, &random, test_random_between(&random, 1, MOST_EFFECTS), 0);
    if (one_in(&random, 2))
        automate(&self, &random);
    test_take *want = play(&self, "--backend=reference", 0, false, seed);

    double worst_db = -INFINITY;
    for (int live = 0; live < 2; live++) {
        const bool steady = live && one_in(&random, 2);
        const uint32_t block = steady ? 32u << test_random_between(&random, 0, 4)
                                      : test_random_between(&random, 16, 600);
        wfx_phrase options = {0};
        wfx_phrase_add(&options, "--backend=%s --threads=%u --sync=on --steady=%s", backend,
                       test_random_between(&random, 1, 3), steady ? "on" : "off");
        if (!live)
            wfx_phrase_add(&options, " --block=%u", block);
        else if (one_in(&random, 2))
            wfx_phrase_add(&options, " --latency-budget=1s");
        test_take *got = play(&self, options.text, live ? block : 0, steady, seed);
        const double residual_db = test_take_residual_db(got, want);
        if (!(residual_db <= LIMIT_DB))
            fail_msg("seed %llu, %s in blocks of %u: %.1f dB for %s%s", (unsigned long long)seed,
                     live ? "live" : "offline", block, residual_db, options.text, self.words);
        worst_db = fmax(worst_db, residual_db);
        test_take_close(got);
    }
    test_take_close(want);
    return worst_db;
}

static unsigned long graphs;

static void edited_graphs_match_the_reference(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t taps;
    } irs[] = {{"a.wav", 2500}, {"b.wav", 2500}, {"short.wav", 40}};
    for (size_t i = 0; i < COUNT_OF(irs); i++) {
        double *taps = test_noise(&(test_random){i}, irs[i].taps);
        for (size_t tap = 0; tap < irs[i].taps; tap++)
            taps[tap] *= 1.5 / sqrt((double)irs[i].taps);
        test_write_ir(irs[i].name, taps, 1, irs[i].taps);
        free(taps);
    }
    /* It keeps the default context's GPU open. */
    char line[64];
    snprintf(line, sizeof line, "--backend=%s", backend);
    wfx_processor *keeper = test_processor(line, 0);
    double worst_db = -INFINITY;
    for (uint64_t seed = 1; seed <= graphs; seed++)
        worst_db = fmax(worst_db, try_graph(seed));
    wfx_processor_destroy(keeper);
    print_message("%lu graphs on %s, live and offline: at worst %.1f dB\n", graphs, backend,
                  worst_db);
}

int main(int argc, char **argv)
{
    on_gpu = argc < 2 || strcmp(argv[1], "cpu") != 0;
    backend = on_gpu ? wfx_backend_names[test_gpu_backend(argc, argv)] : "cpu";
    is_interpreted = getenv("OCLGRIND_LOG");
    const char *wanted = getenv("WFX_RANDOM_GRAPHS");
    graphs = wanted                      ? strtoul(wanted, NULL, 10)
             : !on_gpu                   ? 100
             : test_is_small(argc, argv) ? 3
                                         : 12;
    const struct CMUnitTest tests[] = {cmocka_unit_test(edited_graphs_match_the_reference)};
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
