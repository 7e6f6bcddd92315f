#include "tests/graph/fixture.h"

#include <string.h>

#include <warpfx/limits.h>

static wfx_spec_source nested(unsigned groups, unsigned gains)
{
    char line[4096];
    char *end = line;
    for (unsigned i = 0; i < 2 * groups + gains; i++)
        end = stpcpy(end, i < groups ? "group " : i < groups + gains ? "gain " : "end ");
    return test_typed(line);
}

static void defaults_come_from_the_effect(void **state)
{
    (void)state;
    wfx_graph_spec *spec = expect_spec(test_typed("gain HALL IR=a,b=c.wav ir=d.wav"));
    const wfx_entry *gain = spec->first, *hall = gain->next;
    assert_true(gain->host[WFX_KEY_WET].word == WFX_NO_WORD && gain->host[WFX_KEY_WET].number == 0);
    assert_int_not_equal(gain->host[WFX_KEY_DRY].word, WFX_NO_WORD);
    assert_int_not_equal(gain->host[WFX_KEY_ON].word, WFX_NO_WORD);
    assert_true(hall->host[WFX_KEY_WET].number == -12);
    assert_int_equal(hall->host[WFX_KEY_DRY].word, WFX_NO_WORD);
    assert_true(hall->values[HALL_PREDELAY].number == 20);
    assert_int_equal(hall->values[HALL_IR].count, 2);
    assert_string_equal(hall->values[HALL_IR].texts[0], "a,b=c.wav");
    assert_string_equal(hall->values[HALL_IR].texts[1], "d.wav");
    wfx_spec_destroy(spec);
}

static void groups_nest_and_default_ids_avoid_explicit_ones(void **state)
{
    (void)state;
    wfx_graph_spec *spec =
        expect_spec(test_typed("gain group wet=-6dB group gain end gain id=gain2 end gain"));
    const wfx_entry *outer = spec->first->next, *inner = outer->members;
    assert_null(outer->effect);
    assert_true(outer->host[WFX_KEY_WET].number == -6 && inner->host[WFX_KEY_WET].number == 0);
    assert_string_equal(wfx_entry_id(spec->first), "gain");
    assert_string_equal(wfx_entry_id(outer), "group");
    assert_string_equal(wfx_entry_id(inner), "group2");
    assert_string_equal(wfx_entry_id(inner->members), "gain3");
    assert_string_equal(wfx_entry_id(inner->next), "gain2");
    assert_string_equal(wfx_entry_id(outer->next), "gain4");
    assert_null(inner->members->next);
    assert_null(inner->next->next);
    wfx_spec_destroy(spec);
}

static void overrides_replace_values_and_file_lists(void **state)
{
    (void)state;
    wfx_graph_spec *spec =
        expect_spec(test_typed("gain level=1 hall ir=old.wav hall +gain.level=2 +gain.level=3 "
                               "+hall.ir=l.wav +hall.ir=r.wav +hall2.ir=late.wav"));
    const wfx_value *files = &spec->first->next->values[HALL_IR];
    assert_true(spec->first->values[GAIN_LEVEL].number == 3);
    assert_int_equal(files->count, 2);
    assert_string_equal(files->texts[0], "l.wav");
    assert_string_equal(spec->first->next->next->values[HALL_IR].texts[0], "late.wav");
    wfx_spec_destroy(spec);
}

static void a_copy_outlives_its_original(void **state)
{
    (void)state;
    wfx_graph_spec *original =
        expect_spec(test_typed("group on=3,1 hall ir=a ir=b end gain level=-3"));
    original->preset_path = strdup("hall.yaml");
    original->first->origin = strdup("hall.yaml:4");
    wfx_graph_spec *copy;
    wfx_error err;
    expect_ok(wfx_spec_copy(original, &copy, &err), &err);
    wfx_spec_destroy(original);

    const wfx_entry *group = copy->first, *hall = group->members, *gain = group->next;
    assert_string_equal(copy->preset_path, "hall.yaml");
    assert_string_equal(group->origin, "hall.yaml:4");
    assert_int_equal(group->host[WFX_KEY_ON].count, 2);
    assert_memory_equal(group->host[WFX_KEY_ON].channels, ((uint32_t[]){2, 0}), 8);
    assert_string_equal(hall->values[HALL_IR].texts[1], "b");
    assert_int_not_equal(gain->host[WFX_KEY_DRY].word, WFX_NO_WORD);
    assert_true(gain->values[GAIN_LEVEL].number == -3);
    assert_true(!hall->next && !gain->next && !copy->description);
    wfx_spec_destroy(copy);
}

static void an_edit_changes_one_key_of_a_copy(void **state)
{
    (void)state;
    wfx_graph_spec *original = expect_spec(test_typed("gain level=-3 group hall ir=a ir=b end"));
    wfx_graph_spec *edited;
    wfx_error err;
    expect_ok(wfx_spec_edit(original, "HALL.ir=c", &edited, &err), &err);
    const wfx_entry *hall = edited->first->next->members;
    assert_int_equal(hall->values[HALL_IR].count, 1);
    assert_string_equal(hall->values[HALL_IR].texts[0], "c");
    assert_true(edited->first->values[GAIN_LEVEL].number == -3);
    assert_int_equal(original->first->next->members->values[HALL_IR].count, 2);
    wfx_spec_destroy(edited);

    assert_int_equal(wfx_spec_edit(original, "gain.level=99", &edited, &err), WFX_ERR_ARGUMENT);
    assert_null(edited);
    assert_string_equal(err.message, "gain.level=99: level takes -120 to 60 dB, not '99'");
    wfx_spec_destroy(original);
}

static void a_parsed_edit_changes_nothing_until_it_is_swapped(void **state)
{
    (void)state;
    wfx_graph_spec *spec = expect_spec(test_typed("gain group gain level=-3 end"));
    wfx_entry *gain = spec->first->next->members;
    wfx_edit edit;
    wfx_error err;
    expect_ok(wfx_spec_parse_edit(spec, "GAIN2.Level=5", &edit, &err), &err);
    assert_ptr_equal(edit.entry, gain);
    assert_int_equal(edit.key, WFX_KEY_COUNT + GAIN_LEVEL);
    assert_true(edit.value.number == 5 && gain->values[GAIN_LEVEL].number == -3);
    wfx_edit_swap(&edit);
    assert_true(edit.value.number == -3 && gain->values[GAIN_LEVEL].number == 5);

    expect_ok(wfx_spec_parse_edit(spec, "gain2.id=GAIN2", &edit, &err), &err);
    wfx_value_clear(&edit.value);
    assert_int_equal(wfx_spec_parse_edit(spec, "gain2.id=gain", &edit, &err), WFX_ERR_ARGUMENT);
    expect_text(err.message, "gain2.id=gain: id 'gain' is used twice");
    assert_int_equal(wfx_spec_parse_edit(spec, "gain2.on=1,1", &edit, &err), WFX_ERR_ARGUMENT);
    assert_null(edit.value.channels);
    assert_string_equal(wfx_entry_id(gain), "gain2");
    wfx_spec_destroy(spec);
}

static void buses_are_named_by_routing_and_side_chains(void **state)
{
    (void)state;
    wfx_graph_spec *spec = expect_spec(test_typed("tap bus=a hall ir=x sidechain=a TAKE bus=in "
                                                  "bypass=on mix bus=a hall ir=x +mix.level=off"));
    const wfx_entry *tap = spec->first, *hall = tap->next, *take = hall->next, *mix = take->next;
    assert_true(tap->effect == &wfx_effect_tap && take->effect == &wfx_effect_take);
    assert_true(wfx_is_routing(mix->effect) && !wfx_is_routing(hall->effect));
    assert_string_equal(take->values[WFX_ROUTING_BUS].texts[0], "in");
    assert_int_not_equal(mix->values[WFX_ROUTING_LEVEL].word, WFX_NO_WORD);
    assert_string_equal(wfx_entry_sidechain(hall), "a");
    assert_null(wfx_entry_sidechain(mix->next));
    wfx_spec_destroy(spec);
}

static void automation_follows_overrides_and_ends_with_an_edit(void **state)
{
    (void)state;
    wfx_graph_spec *spec =
        expect_spec(test_typed("gain level=1 +gain.level=2 @gain.level=0s:9 "
                               "@gain.level=250ms:-60dB,2s:-6,2s:0 @gain.dry=1s:-3dB"));
    wfx_graph_spec *edited;
    wfx_error err;
    const wfx_automation *dry = spec->first->automation, *level = dry->next;
    assert_true(dry->key == WFX_KEY_DRY && level->key == WFX_KEY_COUNT + GAIN_LEVEL &&
                !level->next);
    assert_int_equal(level->count, 3);
    assert_memory_equal(level->points, ((wfx_point[]){{0.25, -60}, {2, -6}, {2, 0}}),
                        3 * sizeof(wfx_point));
    assert_true(spec->first->values[GAIN_LEVEL].number == -60);
    assert_true(
        wfx_values_equal(&spec->first->host[WFX_KEY_DRY], &(wfx_value){WFX_NO_WORD, .number = -3}));

    expect_ok(wfx_spec_edit(spec, "gain.dry=off", &edited, &err), &err);
    assert_int_equal(spec->first->automation->key, WFX_KEY_DRY);
    wfx_spec_destroy(spec);
    level = edited->first->automation;
    assert_true(level->count == 3 && level->points[1].number == -6 && !level->next);
    wfx_spec_destroy(edited);
}

static void limits_are_exact(void **state)
{
    (void)state;
    wfx_spec_destroy(expect_spec(nested(0, WFX_MAX_EFFECTS)));
    wfx_spec_destroy(expect_spec(nested(WFX_MAX_GROUP_DEPTH, 1)));
    expect_refusal(nested(0, WFX_MAX_EFFECTS + 1), WFX_ERR_ARGUMENT, "at most 256");
    expect_refusal(nested(WFX_MAX_GROUP_DEPTH + 1, 1), WFX_ERR_ARGUMENT, "at most 8 deep");
}

static void mistakes_are_explained(void **state)
{
    static const char *const cases[][2] = {
        {"gian", "unknown effect 'gian'; did you mean 'gain'?"},
        {"flanger", "choose from gain, hall, tap, take, mix, group"},
        {"gain levle=1", "gain: unknown key 'levle'; did you mean 'level'?"},
        {"gain level=1 LEVEL=2", "level is given twice"},
        {"gain level = 1", "write level=VALUE"},
        {"gain -3dB", "a value needs its key"},
        {"gain wet=-3", "needs a unit"},
        {"take3.wav", "looks like a file"},
        {"03.wav", "looks like a file"},
        {"level=1", "comes before any effect"},
        {"hall", "hall: ir is required; add ir=FILE"},
        {"hall ir=", "ir has no value"},
        {"gain id=a gain id=A", "used twice"},
        {"group gain", "close it with 'end'"},
        {"gain end", "has no 'group'"},
        {"group end", "group is empty"},
        {"group gain end wet=0dB", "right after 'group'"},
        {"gain +gian.level=1", "did you mean 'gain'?"},
        {"tap", "tap: bus is required"},
        {"tap bus=a wet=0dB", "unknown key 'wet'; choose from bus, bypass, id"},
        {"take bus=a level=0dB", "unknown key 'level'"},
        {"mix bus=a level=0.5", "needs a unit"},
        {"gain sidechain=in", "unknown key 'sidechain'"},
        {"group sidechain=in gain end", "unknown key 'sidechain'"},
        {"gain @gain.level", "option 'automate' gain.level: write it as ID.KEY=TIME:VALUE"},
        {"gain @gian.level=0s:0", "did you mean 'gain'?"},
        {"gain @gain.level=-3dB", "'-3dB' is not a point; write TIME:VALUE"},
        {"gain @gain.level=0s:0,", "'' is not a point"},
        {"gain @gain.level=1:0", "needs a unit, as in 1s or 1ms"},
        {"gain @gain.level=-1s:0", "a point's time takes 0 to"},
        {"gain @gain.level=2s:0,1s:0", "the point at 1s follows one at 2s"},
        {"gain @gain.level=0s:99", "level takes -120 to 60 dB"},
        {"gain @gain.wet=0s:-6", "needs a unit"},
        {"gain @gain.wet=0s:off", "a point takes a number from -200 to 60dB, not 'off'"},
        {"hall ir=a @hall.predelay=0s:1ms", "cannot be automated; choose from wet, dry"},
        {"gain +level=1.5", "ID.KEY=VALUE"},
        {"gain +gain.level=99", "option 'set' gain.level=99: level takes -120 to 60 dB"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(test_typed(cases[i][0]), WFX_ERR_ARGUMENT, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_come_from_the_effect),
        cmocka_unit_test(groups_nest_and_default_ids_avoid_explicit_ones),
        cmocka_unit_test(overrides_replace_values_and_file_lists),
        cmocka_unit_test(a_copy_outlives_its_original),
        cmocka_unit_test(an_edit_changes_one_key_of_a_copy),
        cmocka_unit_test(a_parsed_edit_changes_nothing_until_it_is_swapped),
        cmocka_unit_test(buses_are_named_by_routing_and_side_chains),
        cmocka_unit_test(automation_follows_overrides_and_ends_with_an_edit),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
