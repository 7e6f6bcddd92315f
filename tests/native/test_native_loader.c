/* The loader passes on all that a plugin states, once it has checked it. */
#include "tests/plugins/direct.h"

#include <stdlib.h>
#include <string.h>

#include "host/plugins/plugins.h"
#include "tests/graph/round_trip.h"
#include "tests/native/complete.h"

static const wfx_split_request on_cpu = {64, WFX_DOMAIN_F32, 1, 64, .first_slack_frames = 128};

/* Of one frame, whose inputs are 1 and 10 and whose side chain is 100. */
static float last_output(const wfx_path *path, void *state)
{
    float in[] = {1, 10, 100}, out[2] = {0};
    wfx_error err;
    expect_ok(path->process(state, (wfx_bus){WFX_DOMAIN_F32, 3, .stride = 1, .f32 = in},
                            (wfx_bus){WFX_DOMAIN_F32, 2, .stride = 1, .f32 = out}, 1, &err),
              &err);
    return out[1];
}

static void free_parts(wfx_part *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(parts[i].effect);
    free(parts);
}

static void a_plugin_can_do_all_that_a_built_in_effect_can(void **state)
{
    (void)state;
    test_direct plugin;
    wfx_glide_check check;
    wfx_error err;
    expect_ok(test_direct_open(&plugin, "plugin file=" COMPLETE " row=0,0,0 row=1,2,3 scale=2", 2,
                               1, &err),
              &err);
    const wfx_descriptor *effect = plugin.descriptor;
    assert_true(effect->has_sidechain && plugin.shape.rate_hz == 44100 &&
                plugin.shape.decay_frames == 90);
    assert_false(effect->latency_moved(plugin.effect));
    test_direct_start(&plugin, WFX_DOMAIN_F32, NULL, 1);
    assert_true(effect->latency_moved(plugin.effect));
    assert_true(last_output(plugin.path, plugin.state) == 2 * 321);
    assert_null(plugin.path->set);

    expect_ok(test_direct_glide(&plugin, "complete.scale=3", 0, &check, &err), &err);
    assert_int_equal(check.tail_frames, 300);
    assert_true(last_output(plugin.path, plugin.state) == 3 * 321);
    expect_ok(test_direct_glide(&plugin, "complete.scale=9", 0, &check, &err), &err);
    assert_false(check.possible);

    wfx_part *parts;
    size_t count;
    void *head;
    expect_ok(effect->split(plugin.effect, &on_cpu, &parts, &count, &err), &err);
    assert_int_equal(count, 2);
    expect_ok(parts[0].cpu->start(parts[0].effect, NULL, &head, &err), &err);
    assert_true(last_output(parts[0].cpu, head) == 2 * 321);
    parts[0].cpu->stop(head);
    free_parts(parts, count);

    double residual_db;
    assert_int_equal(effect->largest_buffer(plugin.effect, &(wfx_stage){.fixed_bytes = 5}, 10), 25);
    expect_ok(effect->self_tests[0]->run(NULL, NULL, &residual_db, &err), &err);
    assert_true(residual_db == -123);
    assert_ptr_equal(effect->program, effect->self_tests[0]->program);
    test_direct_close(&plugin);
}

static void its_own_sidechain_key_is_not_the_hosts(void **state)
{
    (void)state;
    test_direct plugin;
    wfx_error err;
    expect_ok(test_direct_parse(&plugin, "complete sidechain=on complete host.sidechain=on row=1;2",
                                &err),
              &err);
    const wfx_entry *own = plugin.spec->first, *hosts = own->next;
    assert_true(own->values[3].number == 1 && !wfx_entry_sidechain(own));
    assert_true(hosts->values[3].number == 0 && wfx_entry_sidechain(hosts));
    const wfx_spec_source source = {(const wfx_descriptor *[]){NULL},
                                    .loaders = wfx_plugin_loaders};
    expect_ok(test_round_trip(plugin.spec, source, &err), &err);
    test_direct_close(&plugin);
}

static void expect_fault(complete_fault fault, wfx_split_request request, const char *part)
{
    test_direct plugin;
    wfx_error err = {"it was accepted"};
    char line[32];
    snprintf(line, sizeof line, "complete fault=%d", (int)fault);
    wfx_part *parts = NULL;
    size_t count = 0;
    wfx_status status = test_direct_open(&plugin, line, 1, 0, &err);
    if (status == WFX_OK)
        status = test_direct_glide(&plugin, "complete.scale=2", 0, &(wfx_glide_check){0}, &err);
    if (status == WFX_OK)
        status = plugin.descriptor->split(plugin.effect, &request, &parts, &count, &err);
    if (status != WFX_ERR_CONTENT || !strstr(err.message, part))
        fail_msg("expected \"%s\" in \"%s\"", part, err.message);
    free_parts(parts, count);
    test_direct_close(&plugin);
}

static void wrong_answers_are_refused(void **state)
{
    (void)state;
    expect_fault(LONG_DECAY, on_cpu, "its open() states a decay that is longer than its tail");
    expect_fault(LOW_RATE, on_cpu, "its open() states a rate outside");
    expect_fault(ENDLESS_GLIDE, on_cpu, "its check_glide() states a tail of more than a day");
    expect_fault(ODD_BLOCK, on_cpu, "parts[1] of its split(): its block or slack cannot be used");
    expect_fault(LATE_HEAD, on_cpu, "put it first");
    expect_fault(NO_SLACK, on_cpu, "too little slack");
    expect_fault(STRAY_OUTPUT, on_cpu, "some that the effect lacks");
    expect_fault(NO_RESET, on_cpu, "its cpu path has no reset()");
    expect_fault(NO_GLIDE, on_cpu, "has glide()");
    expect_fault(NO_FAULT, (wfx_split_request){64, .worker_domain = WFX_DOMAIN_GPU},
                 "a gpu path if it is deferred");
    expect_fault(NO_FAULT, (wfx_split_request){64, WFX_DOMAIN_F32, .one_part = true}, "one_part");
}

/* Beyond what version 1 had, the probe's structures hold other bytes. */
static void an_older_plugin_is_offered_only_what_it_has(void **state)
{
    (void)state;
    test_direct plugin;
    wfx_error err;
    setenv("PROBE_FAULT", "older", 1);
    expect_ok(test_direct_parse(&plugin, "probe", &err), &err);
    const wfx_descriptor *effect = plugin.descriptor;
    assert_true(effect->cpu->set && !effect->reference->set && !effect->cpu->glide && !effect->gpu);
    assert_true(!effect->has_sidechain && !effect->check_glide && !effect->prepare &&
                !effect->split && !effect->latency_moved && !effect->largest_buffer &&
                !effect->self_tests[0]);
    test_direct_close(&plugin);
}

int main(void)
{
    setenv("WARPFX_PLUGIN_PATH", FOLDER, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_can_do_all_that_a_built_in_effect_can),
        cmocka_unit_test(its_own_sidechain_key_is_not_the_hosts),
        cmocka_unit_test(wrong_answers_are_refused),
        cmocka_unit_test(an_older_plugin_is_offered_only_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
