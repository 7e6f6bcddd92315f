/* What a plugin can do, through the public API and against the mathematics. */
#include "tests/unit/processors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/backend.h"
#include "tests/device/open.h"

enum { FRAMES = 4800, CALLBACK_FRAMES = 128, MAX_FRAMES = 2 * FRAMES };

static wfx_backend gpu;
static float in[2][MAX_FRAMES], out[MAX_FRAMES];

/* A tone that swells so smoothly that a resampler keeps all of it. Times are in frames. */
static double tone(double hz, double time)
{
    return time > 0 && time < FRAMES
               ? pow(sin(M_PI * time / FRAMES), 4) * sin(2 * M_PI * hz * time / TEST_RATE_HZ)
               : 0;
}

static double between(double from, double to, double share)
{
    return from + (to - from) * fmin(fmax(share, 0), 1);
}

#define AUTOMATION "automate=keyed.gain=20ms:1,80ms:-1"

static double keyed_sum(double time)
{
    return between(1, -1, (time - 960) / 2880) * tone(1000, time) + tone(300, time);
}

/* Feeds two tones in calls of one length, or of any up to that. */
static void play(wfx_processor *processor, size_t first, size_t end, bool uneven)
{
    test_random random = {1};
    for (size_t i = first; i < end; i++) {
        in[0][i] = (float)tone(1000, (double)i);
        in[1][i] = (float)tone(300, (double)i);
    }
    for (size_t done = first, frames; done < end; done += frames) {
        frames = uneven ? test_random_between(&random, 1, CALLBACK_FRAMES) : CALLBACK_FRAMES;
        expect_success(wfx_processor_process(processor,
                                             (const float *[]){in[0] + done, in[1] + done},
                                             (float *[]){out + done}, frames));
    }
}

typedef struct keyed_case {
    uint32_t rate_hz, lag_frames, echo_frames;
    double limit_db;
} keyed_case;

static wfx_processor *open_keyed(keyed_case test, wfx_backend backend, bool live, bool uneven)
{
    char line[TEST_LINE_BYTES];
    snprintf(line, sizeof line,
             "plugin file=" KEYED " rate=%u lag=%u echo=%u host.sidechain=key dry=0dB",
             test.rate_hz, test.lag_frames, test.echo_frames);
    const test_processor_request request = {.words = line,
                                            .input = {TEST_RATE_HZ, 1},
                                            .key_channels = 1,
                                            .callback_frames = live ? CALLBACK_FRAMES : 0};
    wfx_processor *processor;
    expect_success(test_processor_create(
        &processor, request, AUTOMATION " backend=%s block=256 sync=on steady=%s",
        wfx_backend_names[backend], live && !uneven ? "on" : "off"));
    return processor;
}

/* The dry sound is there too, so the latency must be right within the effect and after it. Returns
 * where the plugin ran, with the latency of the whole. */
static wfx_placement check_keyed(keyed_case test, wfx_backend backend, bool live, bool uneven)
{
    wfx_processor *processor = open_keyed(test, backend, live, uneven);
    const wfx_plan *plan = wfx_processor_plan(processor);
    wfx_placement placement = plan->placements[0];
    placement.latency_frames = (uint32_t)plan->latency_frames;
    assert_int_equal(plan->gpu_visits, wfx_backend_is_gpu(backend));
    play(processor, 0, MAX_FRAMES - CALLBACK_FRAMES, uneven);
    wfx_processor_destroy(processor);

    static double got[FRAMES * 3 / 2], want[COUNT_OF(got)];
    const double echo =
        (double)test.echo_frames * TEST_RATE_HZ / (test.rate_hz ? test.rate_hz : TEST_RATE_HZ);
    for (size_t i = 0; i < COUNT_OF(got); i++) {
        got[i] = out[i + placement.latency_frames];
        want[i] = tone(1000, (double)i) + keyed_sum((double)i) + keyed_sum((double)i - echo) / 2;
    }
    const double residual_db = test_residual_db(got, want, COUNT_OF(got));
    if (residual_db > test.limit_db)
        fail_msg("rate %u, lag %u, %s on %s%s: %.1f dB", test.rate_hz, test.lag_frames,
                 live ? "live" : "offline", wfx_backend_names[backend], uneven ? ", uneven" : "",
                 residual_db);
    return placement;
}

/* At another rate, a step of automation lies up to half a frame from its time. On this slope that
 * is an error of -69 dB, and a whole frame more would be -60 dB. */
static const keyed_case cases[] = {{0, 0, 1000, -120},     {0, 37, 1000, -120},
                                   {0, 5, 9, -120},        {44100, 0, 1000, -69},
                                   {96000, 37, 1001, -69}, {16000, 5, 9, -63}};

static void offline_it_follows_automation_and_a_side_chain_at_any_rate(void **state)
{
    (void)state;
    const wfx_backend backends[] = {WFX_BACKEND_REFERENCE, WFX_BACKEND_CPU, gpu};
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(backends); i++)
        check_keyed(cases[i % COUNT_OF(cases)], backends[i / COUNT_OF(cases)], false, true);
}

/* An echo that is late enough goes to a worker or a GPU at no cost in latency. */
static void live_it_does_the_same_in_parts(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const keyed_case test = cases[i / 2];
        const wfx_placement on_cpu = check_keyed(test, WFX_BACKEND_CPU, true, i % 2);
        const wfx_placement on_gpu = check_keyed(test, gpu, true, i % 2);
        const bool splits = test.echo_frames >= 1000;
        assert_true(test.rate_hz || on_cpu.latency_frames == test.lag_frames);
        assert_int_equal(on_gpu.latency_frames == on_cpu.latency_frames, splits);
        assert_int_equal(on_cpu.tier_count, splits ? 2 : 0);
        assert_int_equal(on_gpu.tier_count, splits ? 2 : 1);
        assert_int_equal(on_gpu.tiers[splits].backend, gpu);
        assert_true(!splits || on_cpu.tiers[1].deferred);
    }
}

static uint64_t figure(wfx_processor *processor, wfx_figure which)
{
    uint64_t number;
    expect_success(wfx_processor_peek(processor, which, &number));
    return number;
}

static void its_tail_has_the_ringing_of_the_resamplers(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wfx_processor *processor = open_keyed(cases[i], WFX_BACKEND_CPU, false, true);
        const size_t end = figure(processor, WFX_FIGURE_LATENCY_FRAMES) +
                           figure(processor, WFX_FIGURE_TAIL_FRAMES);
        memset(in, 0, sizeof in);
        in[0][0] = 1;
        expect_success(wfx_processor_process(processor, (const float *[]){in[0], in[1]},
                                             (float *[]){out}, FRAMES));
        wfx_processor_destroy(processor);
        size_t last = FRAMES - 1;
        while (last > 0 && out[last] == 0)
            last--;
        assert_in_range(end, last, last + (cases[i].rate_hz ? 8 : 0));
    }
}

enum { CHANGE = 16 * CALLBACK_FRAMES, FADE = 480 };

/* Both plugins follow the automation. */
static double fading_out(double time)
{
    return between(1, 0, (time + 1 - CHANGE) / FADE) * keyed_sum(time);
}

static double fading_in(double time)
{
    return between(0, 1, (time + 1 - CHANGE) / FADE) * keyed_sum(time);
}

/* The old plugin's input fades out as the new one's fades in, and its echo is heard to the end. */
static void a_new_key_opens_it_anew_while_the_old_one_rings_out(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        wfx_processor *processor =
            open_keyed((keyed_case){i / 2 ? 96000 : 0, 0, .echo_frames = 1000},
                       i % 2 ? gpu : WFX_BACKEND_CPU, true, false);
        const size_t latency = figure(processor, WFX_FIGURE_LATENCY_FRAMES);
        play(processor, 0, CHANGE, false);
        expect_success(wfx_processor_set(processor, "keyed.echo", "1500"));
        play(processor, CHANGE, MAX_FRAMES, false);
        wfx_processor_destroy(processor);

        static double got[FRAMES * 3 / 2], want[COUNT_OF(got)];
        for (size_t frame = 0; frame < COUNT_OF(got); frame++) {
            const double now = (double)frame, old = now - (i / 2 ? 500 : 1000),
                         fresh = now - (i / 2 ? 750 : 1500);
            got[frame] = out[frame + latency];
            want[frame] = tone(1000, now) + fading_out(now) + fading_out(old) / 2 + fading_in(now) +
                          fading_in(fresh) / 2;
        }
        const double residual_db = test_residual_db(got, want, COUNT_OF(got));
        if (residual_db > (i / 2 ? -69 : -120))
            fail_msg("case %zu: %.1f dB", i, residual_db);
    }
}

/* It gives in[n] + gain * in[n - 1], and its set() takes a gain at once. */
static void a_plugin_with_only_set_takes_live_changes_but_no_automation(void **state)
{
    (void)state;
    setenv("PROBE_FAULT", "older", 1);
    const test_processor_request request = {.words = "plugin file=" PROBE,
                                            .input = {TEST_RATE_HZ, 1},
                                            .callback_frames = CALLBACK_FRAMES};
    const size_t change = CHANGE;
    wfx_processor *processor;
    expect_success(test_processor_create(&processor, request, "backend=cpu"));
    play(processor, 0, change, false);
    expect_success(wfx_processor_set(processor, "probe.gain", "-1"));
    play(processor, change, 2 * change, false);
    for (size_t i = 1; i < 2 * change; i++)
        assert_true(out[i] == (float)(in[0][i] + (i < change ? 0.5 : -1) * in[0][i - 1]));
    assert_int_equal(figure(processor, WFX_FIGURE_RINGING), 0);
    wfx_processor_destroy(processor);

    assert_int_equal(test_processor_create(&processor, request, "automate=probe.gain=0s:0,1s:1"),
                     WFX_ERR_CONTENT);
    assert_string_equal(wfx_last_error(), "probe: gain cannot be automated, as the plugin has no "
                                          "glide(); set it, or use a later build of the plugin");
}

/* Its reference path has no set(), and a new chain calls none. */
static void such_a_plugin_is_opened_anew_where_it_cannot_be_set(void **state)
{
    (void)state;
    setenv("PROBE_FAULT", "older", 1);
    const test_processor_request request = {.words = "plugin file=" PROBE,
                                            .input = {TEST_RATE_HZ, 1}};
    const size_t change = CHANGE, faded = change + FADE + 1;
    for (int loads = 0; loads < 2; loads++) {
        wfx_processor *processor;
        expect_success(
            test_processor_create(&processor, request, "backend=%s", loads ? "cpu" : "reference"));
        play(processor, 0, change, false);
        wfx_graph_spec *spec;
        wfx_error err;
        expect_ok(wfx_spec_edit(wfx_processor_spec(processor), "probe.gain=-1", &spec, &err), &err);
        expect_success(loads ? wfx_processor_load(processor, spec)
                             : wfx_processor_set(processor, "probe.gain", "-1"));
        wfx_spec_destroy(spec);
        play(processor, change, 2 * change, false);
        wfx_processor_destroy(processor);
        for (size_t i = faded; i < 2 * change; i++)
            assert_true(out[i] == in[0][i] - in[0][i - 1]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offline_it_follows_automation_and_a_side_chain_at_any_rate),
        cmocka_unit_test(live_it_does_the_same_in_parts),
        cmocka_unit_test(its_tail_has_the_ringing_of_the_resamplers),
        cmocka_unit_test(a_new_key_opens_it_anew_while_the_old_one_rings_out),
        cmocka_unit_test(a_plugin_with_only_set_takes_live_changes_but_no_automation),
        cmocka_unit_test(such_a_plugin_is_opened_anew_where_it_cannot_be_set),
    };
    gpu = test_gpu_backend(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
