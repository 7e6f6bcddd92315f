#include "tests/graph/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "effects/builtin.h"
#include "host/graph/preset_search.h"
#include "tests/graph/round_trip.h"

static wfx_graph_spec *create(wfx_spec_source source)
{
    wfx_graph_spec *spec;
    wfx_error err;
    source.effects = wfx_builtin_effects;
    expect_ok(wfx_spec_create(&source, &spec, &err), &err);
    return spec;
}

/* Of a copy, so that copies are known to be whole too. */
static void expect_round_trip(wfx_spec_source source)
{
    wfx_graph_spec *spec = create(source), *copy;
    wfx_error err;
    char *texts[2];
    expect_ok(wfx_spec_copy(spec, &copy, &err), &err);
    expect_ok(test_round_trip(spec, (wfx_spec_source){.effects = wfx_builtin_effects}, &err), &err);
    expect_ok(wfx_spec_write_yaml(spec, &texts[0], &err), &err);
    wfx_spec_destroy(spec);
    expect_ok(wfx_spec_write_yaml(copy, &texts[1], &err), &err);
    assert_string_equal(texts[0], texts[1]);
    wfx_spec_destroy(copy);
    free(texts[0]);
    free(texts[1]);
}

static void defaults_are_left_out(void **state)
{
    (void)state;
    wfx_graph_spec *spec = expect_spec(test_typed(
        "gain level=0 wet=0dB group on=1,2,3,7 gain level=-3.1 hall ir=/a wet=-12dB dry=off end "
        "@gain2.wet=0s:-6dB,500ms:0dB"));
    char *yaml;
    wfx_error err;
    expect_ok(wfx_spec_write_yaml(spec, &yaml, &err), &err);
    assert_string_equal(yaml, "version: 1\n"
                              "chain:\n"
                              "- effect: gain\n"
                              "- effect: group\n"
                              "  on: [1-3, 7]\n"
                              "  chain:\n"
                              "  - effect: gain\n"
                              "    level: -3.1dB\n"
                              "    wet: -6dB\n"
                              "    id: gain2\n"
                              "  - effect: hall\n"
                              "    ir: /a\n"
                              "    dry: off\n"
                              "automation:\n"
                              "  gain2.wet:\n"
                              "  - 0s:-6dB\n"
                              "  - 0.5s:0dB\n");
    free(yaml);
    wfx_spec_destroy(spec);
}

static void every_built_in_preset_reads_back(void **state)
{
    (void)state;
    wfx_preset_list list;
    wfx_error err;
    expect_ok(wfx_preset_list_all(&list, &err), &err);
    assert_true(list.count >= 12);
    static const char *const rig_files[] = {"amp.model=a.nam", "cabinet.ir=b.wav"};
    for (size_t i = 0; i < list.count; i++) {
        const bool is_rig = strcmp(list.presets[i].name, "guitar-rig") == 0;
        expect_round_trip((wfx_spec_source){.preset = list.presets[i].name,
                                            .overrides = rig_files,
                                            .override_count = is_rig ? COUNT_OF(rig_files) : 0});
    }
    wfx_preset_list_release(&list);
    expect_round_trip((wfx_spec_source){0});
}

static void tables_and_awkward_text_read_back(void **state)
{
    static const char *const presets[] = {
        "description: \" a: #b\\n\\n\\t'c' \\\"d\\\" \\N\\L\\e\\uFEFF\\U0001F3B8 \"\nchain: []",
        "description: ''\nchain: []",
        "chain:\n- effect: convolve\n  paths:\n  - {input: 1, output: 2, file: '- a.wav', gain: "
        "-6dB}\n"
        "  - {input: 2, output: 1, file: /b.wav}",
        "chain:\n- {effect: matrix, row: [[0.1, -1e-30], '1,0']}\n- {effect: eq, file: none}",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        char path[32];
        const int file = memfd_create("preset", 0);
        assert_true(dprintf(file, "%s", presets[i]) > 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        expect_round_trip((wfx_spec_source){.preset = path});
        close(file);
    }
}

enum { MAX_WORDS = 400 };

typedef struct author {
    test_random random;
    wfx_phrase texts[2][MAX_WORDS]; /* the words, and the automation */
    size_t counts[2];
} author;

static uint32_t pick(author *self, size_t count)
{
    return test_random_between(&self->random, 0, (uint32_t)count - 1);
}

static wfx_phrase *begin(author *self, bool automation)
{
    assert_true(self->counts[automation] < MAX_WORDS);
    return &self->texts[automation][self->counts[automation]++];
}

static void add_number(author *self, const wfx_param *param, wfx_phrase *text)
{
    const double share = pick(self, 1000000) / 999999.0;
    const double number = fmin(param->min + share * (param->max - param->min), param->max);
    wfx_phrase_add(text, "%.17g%s", param->type == WFX_PARAM_INTEGER ? floor(number) : number,
                   wfx_unit_name(param->unit));
}

static void add_value(author *self, const wfx_param *param, wfx_phrase *text)
{
    static const char *const paths[] = {"a.wav",  "../b c.wav", "/é: #1", "[x], {y}", "~",
                                        "*a &b ", "two\nlines", "'\"\\",  "null",     "- ?"};
    size_t words = 0;
    while (param->words && param->words[words])
        words++;
    if (words && (param->type == WFX_PARAM_CHOICE || !pick(self, 4)))
        wfx_phrase_add(text, "%s", param->words[pick(self, words)]);
    else if (param->type == WFX_PARAM_SWITCH)
        wfx_phrase_add(text, pick(self, 2) ? "on" : "off");
    else if (param->type == WFX_PARAM_FILES)
        wfx_phrase_add(text, "%s", paths[pick(self, COUNT_OF(paths))]);
    else if (param->type == WFX_PARAM_CHANNELS)
        wfx_phrase_add(text, "%u,2-%u,1", 7 + pick(self, 3), 2 + pick(self, 5));
    else if (param->type == WFX_PARAM_NAME)
        wfx_phrase_add(text, "-%u", pick(self, 99));
    else
        add_number(self, param, text);
}

static void add_key(author *self, size_t id, const wfx_param *param)
{
    if (param->type == WFX_PARAM_TABLE || (param->fallback && pick(self, 3)))
        return;
    const bool repeats = wfx_param_is_list(param);
    const uint32_t times = repeats ? 1 + pick(self, 3) : 1;
    for (uint32_t left = times; left > 0; left--) {
        wfx_phrase *word = begin(self, false);
        wfx_phrase_add(word, "%s=", param->name);
        add_value(self, param, word);
    }
    if (!param->glides || param->type != WFX_PARAM_NUMBER || times > 1 || pick(self, 2))
        return;
    wfx_phrase *text = begin(self, true);
    wfx_phrase_add(text, "e%zu.%s", id, param->name);
    for (uint32_t point = 0, count = 1 + pick(self, 4); point < count; point++) {
        wfx_phrase_add(text, "%c%.17gs:", point ? ',' : '=', (point - point % 2) / 3.0);
        add_number(self, param, text);
    }
}

static void add_entry(author *self, unsigned depth)
{
    const wfx_descriptor *const *effects =
        pick(self, 5) ? wfx_builtin_effects : wfx_routing_effects;
    size_t count = 0;
    while (effects[count])
        count++;
    const wfx_entry entry = {.effect = effects[pick(self, count + (depth < 2))]};
    const size_t id = self->counts[0];
    wfx_phrase_add(begin(self, false), "%s", wfx_effect_name(entry.effect));
    wfx_phrase_add(begin(self, false), "id=e%zu", id);
    for (size_t key = 0; key < wfx_key_count(&entry); key++)
        if (key != WFX_KEY_ID && wfx_key_is_offered(&entry, key))
            add_key(self, id, wfx_key_param(&entry, key));
    if (entry.effect)
        return;
    add_entry(self, depth + 1);
    add_entry(self, depth + 1);
    wfx_phrase_add(begin(self, false), "end");
}

static void random_chains_read_back(void **state)
{
    (void)state;
    static author self;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        self = (author){.random = {seed}};
        for (int i = 0; i < 4; i++)
            add_entry(&self, 0);
        const char *lists[2][MAX_WORDS];
        for (size_t i = 0; i < MAX_WORDS; i++) {
            lists[0][i] = self.texts[0][i].text;
            lists[1][i] = self.texts[1][i].text;
        }
        expect_round_trip((wfx_spec_source){.words = lists[0],
                                            .word_count = self.counts[0],
                                            .automation = lists[1],
                                            .automation_count = self.counts[1]});
    }
}

static void expect_unwritable(wfx_spec_source source, const char *part)
{
    wfx_graph_spec *spec = create(source);
    char *yaml;
    wfx_error err;
    assert_int_equal(wfx_spec_write_yaml(spec, &yaml, &err), WFX_ERR_CONTENT);
    assert_null(yaml);
    expect_text(err.message, part);
    wfx_spec_destroy(spec);
}

static void what_no_preset_can_hold_is_refused(void **state)
{
    (void)state;
    expect_unwritable(test_typed("convolve ir=/caf\xE9.wav"), "'/caf\xE9.wav' is not UTF-8");
    expect_unwritable(test_typed("convolve ir=/\xED\xA0\x80"), "is not UTF-8");
    static char huge[(1 << 20) + 8] = "ir=";
    memset(huge + 3, 'a', 1 << 20);
    expect_unwritable(
        (wfx_spec_source){.words = (const char *[]){"convolve", huge}, .word_count = 2},
        "larger than the 1 MiB");
}

int main(void)
{
    setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
    setenv("XDG_DATA_HOME", "/nonexistent", 1);
    setenv("XDG_DATA_DIRS", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_left_out),
        cmocka_unit_test(every_built_in_preset_reads_back),
        cmocka_unit_test(tables_and_awkward_text_read_back),
        cmocka_unit_test(random_chains_read_back),
        cmocka_unit_test(what_no_preset_can_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
