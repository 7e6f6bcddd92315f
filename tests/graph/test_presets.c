#include "tests/graph/fixture.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <warpfx/limits.h>

static char scratch[] = P_tmpdir "/warpfx-presets-XXXXXX";

static int enter_scratch(void **state)
{
    (void)state;
    return !mkdtemp(scratch) || chdir(scratch) || setenv("HOME", "/users/me", 1);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static int remove_scratch(void **state)
{
    (void)state;
    return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Writes `text`, then `filler` so many times, making folders as needed. */
static wfx_spec_source saved_with(const char *path, const char *text, const char *filler,
                                  size_t repeats)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[256];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    for (size_t i = 0; i < repeats; i++)
        fputs(filler, file);
    assert_int_equal(fclose(file), 0);
    return (wfx_spec_source){.preset = path};
}

static wfx_spec_source saved(const char *path, const char *text)
{
    return saved_with(path, text, "", 0);
}

static void a_preset_saved_on_windows_is_read_whole(void **state)
{
    (void)state;
    wfx_graph_spec *spec =
        expect_spec(saved("my rooms/a.yaml", "\uFEFFVersion: 1\r\n"
                                             "description: Église\r\n"
                                             "CHAIN:\r\n"
                                             "  - effect: Group\r\n"
                                             "    on: [1, 3-4]\r\n"
                                             "    dry: false\r\n"
                                             "    chain:\r\n"
                                             "      - IR: [église 1.wav, /irs/b.wav, ~/c.wav]\r\n"
                                             "        Effect: hall\r\n"
                                             "        wet: &level -3 dB # a comment\r\n"
                                             "  - {effect: gain, level: *level, bypass: yes}\r\n"));
    const wfx_entry *group = spec->first, *hall = group->members, *gain = group->next;
    assert_string_equal(spec->description, "Église");
    assert_int_equal(group->host[WFX_KEY_ON].count, 3);
    assert_memory_equal(group->host[WFX_KEY_ON].channels, ((uint32_t[]){0, 2, 3}),
                        3 * sizeof(uint32_t));
    assert_int_not_equal(group->host[WFX_KEY_DRY].word, WFX_NO_WORD);
    assert_string_equal(hall->origin, "my rooms/a.yaml:8");
    assert_string_equal(hall->values[HALL_IR].texts[0], "my rooms/église 1.wav");
    assert_string_equal(hall->values[HALL_IR].texts[1], "/irs/b.wav");
    assert_string_equal(hall->values[HALL_IR].texts[2], "/users/me/c.wav");
    assert_true(gain->values[GAIN_LEVEL].number == -3 && gain->host[WFX_KEY_BYPASS].number == 1);
    wfx_spec_destroy(spec);
}

static void an_override_is_relative_to_the_working_folder(void **state)
{
    (void)state;
    wfx_spec_source source = saved("rooms/a.yaml", "chain:\n- effect: hall\n");
    expect_refusal(source, WFX_ERR_CONTENT, "rooms/a.yaml:2: hall: ir is required");
    source.overrides = (const char *const[]){"hall.ir=here.wav"};
    source.override_count = 1;
    wfx_graph_spec *spec = expect_spec(source);
    assert_string_equal(spec->first->values[HALL_IR].texts[0], "here.wav");
    wfx_spec_destroy(spec);
}

static void options_replace_or_end_a_presets_automation(void **state)
{
    (void)state;
    wfx_spec_source source = saved("a.yaml", "automation:\n"
                                             "  gain2.level: 0s:-60dB, 2 s:0dB\n"
                                             "  gain2.wet: ['0s:-1dB', '1s:-2dB']\n"
                                             "  gain2.dry: [0s:-3dB]\n"
                                             "chain: [{effect: gain}, {effect: gain, level: 3}]\n");
    source.overrides = (const char *const[]){"gain2.dry=-9dB"};
    source.automation = (const char *const[]){"gain2.wet=5s:-5dB"};
    source.override_count = source.automation_count = 1;
    wfx_graph_spec *spec = expect_spec(source);
    const wfx_entry *gain = spec->first->next;
    const wfx_automation *wet = gain->automation, *level = wet->next;
    assert_null(spec->first->automation);
    assert_true(wet->key == WFX_KEY_WET && wet->count == 1 && wet->points[0].seconds == 5);
    assert_true(level->count == 2 && level->points[1].seconds == 2 && !level->next);
    assert_true(gain->values[GAIN_LEVEL].number == -60 && gain->host[WFX_KEY_DRY].number == -9);
    wfx_spec_destroy(spec);
}

static void mistakes_name_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"# nothing\n", ":1: the preset is empty"},
        {"- effect: gain\n", ":1: not a preset"},
        {"version: 1\n", ":1: chain is missing"},
        {"novelty: 1\nversion: 2\n", ":2: preset version 2 is newer"},
        {"version: one\n", ":1: version must be 1"},
        {"version: 1\nchian: []\n", ":2: unknown key 'chian'; did you mean 'chain'?"},
        {"chain: []\nchain: []\n", ":2: chain is given twice"},
        {"chain: []\n---\nchain: []\n", ":2: a second YAML document"},
        {"chain:\n  effect: gain\n", ":2: chain must be a list"},
        {"chain:\n- gain\n", ":2: this entry names no effect"},
        {"chain:\n- effect: gian\n", ":2: unknown effect 'gian'; did you mean 'gain'?"},
        {"chain:\n- effect: gain\n  effect: gain\n", ":3: effect is given twice"},
        {"chain:\n- effect: gain\n  level: 99\n", ":3: gain: level takes -120 to 60 dB, not '99'"},
        {"chain:\n- effect: gain\n  level: 1\n  Level: 2\n", ":4: gain: level is given twice"},
        {"chain:\n- effect: gain\n  level:\n", ":3: gain: level has no value"},
        {"chain:\n- effect: gain\n  level: [1]\n",
         ":3: gain: level takes -120 to 60 dB, not a list"},
        {"chain:\n- effect: gain\n  chain: []\n", ":3: gain: unknown key 'chain'"},
        {"chain:\n- effect: gain\n  [a]: 1\n", ":3: a key must be a word"},
        {"chain:\n- effect: hall\n  ir: []\n", ":3: the list for ir is empty"},
        {"chain:\n- effect: hall\n  ir: [[a]]\n", ":3: the list for ir may hold only plain"},
        {"chain:\n- effect: hall\n  ir: \"a\\0b\"\n", ":3: a value holds a NUL"},
        {"chain:\n- effect: group\n", ":2: chain is missing"},
        {"chain: []\nautomation: [a]\n", ":2: automation must be a mapping"},
        {"chain: []\nautomation: {gain: a}\n", ":2: each key of automation is ID.KEY"},
        {"chain: []\nautomation:\n a.b: 0s:1\n", ":3: automation of a.b: no effect in the chain"},
        {"chain: [effect: gain]\nautomation:\n gain.level:\n - 0s: 1\n",
         ":4: the list for gain.level"},
        {"chain: [effect: gain]\nautomation:\n gain.level: 0s:1\n gain.Level: 0s:1\n",
         ":4: automation of gain.Level: it is automated twice"},
        {"chain:\n\t- effect: gain\n", "indent with spaces, not tabs"},
        {"version:\u00A01\nchain: []\n", "no-break spaces"},
        {"chain: []\ndescription: caf\xE9 noir\n", ":2: invalid trailing UTF-8 octet; save the"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(saved("a.yaml", cases[i][0]), WFX_ERR_CONTENT, cases[i][1]);
    expect_refusal((wfx_spec_source){.preset = "absent.yaml"}, WFX_ERR_FILE, "absent.yaml: cannot");
}

static void size_nesting_and_aliases_are_bounded(void **state)
{
    static const char start[] = "chain: [] #";
    const size_t room = WFX_MAX_PRESET_BYTES - strlen(start);
    (void)state;
    wfx_spec_destroy(expect_spec(saved_with("a.yaml", start, "#", room)));
    expect_refusal(saved_with("a.yaml", start, "#", room + 1), WFX_ERR_CONTENT, "at most 1 MiB");
    expect_refusal(saved_with("a.yaml", "chain: ", "[", room), WFX_ERR_CONTENT,
                   "nested too deeply");
    expect_refusal(saved_with("a.yaml", "chain:\n", "- &a x\n", 100000), WFX_ERR_CONTENT,
                   "too many anchors");
    expect_refusal(saved("a.yaml", "chain: &a [{effect: group, chain: *a}]"), WFX_ERR_CONTENT,
                   "8 deep");
    expect_refusal(saved("a.yaml", "chain:\n- &a {effect: gain}\n"
                                   "- &b {effect: group, chain: [*a, *a, *a, *a, *a, *a, *a]}\n"
                                   "- &c {effect: group, chain: [*b, *b, *b, *b, *b, *b, *b]}\n"
                                   "- &d {effect: group, chain: [*c, *c, *c, *c, *c, *c, *c]}\n"),
                   WFX_ERR_CONTENT, "at most 256");
}

static void a_name_finds_the_users_own_preset_first(void **state)
{
    static const char *const paths[] = {
        "config/warpfx/presets/vocal.yaml", "data/warpfx/presets/vocal.yaml",
        "local/warpfx/presets/vocal.yaml", "system/warpfx/presets/vocal.yaml"};
    (void)state;
    char config[PATH_MAX], path[PATH_MAX];
    snprintf(config, sizeof config, "%s/config", scratch);
    setenv("HOME", scratch, 1);
    setenv("XDG_CONFIG_HOME", config, 1);
    setenv("XDG_DATA_HOME", "~/data", 1);
    setenv("XDG_DATA_DIRS", "~/local::~/system", 1);
    for (size_t i = COUNT_OF(paths); i-- > 0;) {
        saved(paths[i], "chain: []");
        wfx_graph_spec *spec = expect_spec((wfx_spec_source){.preset = "vocal"});
        snprintf(path, sizeof path, "%s/%s", scratch, paths[i]);
        assert_string_equal(spec->preset_path, path);
        wfx_spec_destroy(spec);
    }
    expect_refusal((wfx_spec_source){.preset = "vokal"}, WFX_ERR_FILE, "did you mean 'vocal'?");
    saved("nearby.yaml", "chain: []");
    expect_refusal((wfx_spec_source){.preset = "nearby"}, WFX_ERR_FILE, "mean 'nearby.yaml'?");
}

static void relative_xdg_folders_give_way_to_the_usual_ones(void **state)
{
    (void)state;
    setenv("HOME", scratch, 1);
    setenv("XDG_CONFIG_HOME", "relative", 1);
    setenv("XDG_DATA_HOME", "relative", 1);
    setenv("XDG_DATA_DIRS", "relative", 1);
    saved("relative/warpfx/presets/stray.yaml", "chain: []");
    expect_refusal((wfx_spec_source){.preset = "stray"}, WFX_ERR_FILE, "no preset is named");
    saved(".config/warpfx/presets/usual.yaml", "chain: []");
    wfx_spec_destroy(expect_spec((wfx_spec_source){.preset = "usual"}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_preset_saved_on_windows_is_read_whole),
        cmocka_unit_test(an_override_is_relative_to_the_working_folder),
        cmocka_unit_test(options_replace_or_end_a_presets_automation),
        cmocka_unit_test(mistakes_name_their_line),
        cmocka_unit_test(size_nesting_and_aliases_are_bounded),
        cmocka_unit_test(a_name_finds_the_users_own_preset_first),
        cmocka_unit_test(relative_xdg_folders_give_way_to_the_usual_ones),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
