/* Contexts, timed events, buses, assets, reset and saving. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/rig.h"

enum { FRAMES = 4800, PROCESSORS = 20 };

static size_t count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    size_t count = 0;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void twenty_processors_have_the_threads_and_the_spectra_of_one(void **state)
{
    (void)state;
    const size_t taps = 10 * (size_t)TEST_RATE_HZ, alone = count_threads();
    double *ir = test_noise(&(test_random){1}, taps);
    test_write_ir("long.wav", ir, 1, taps);
    free(ir);
    wfx_processor *processors[PROCESSORS];
    size_t threads = 0, bytes[PROCESSORS + 1] = {test_malloc_bytes()};
    for (size_t i = 0; i < PROCESSORS; i++) {
        processors[i] =
            test_processor("--threads=8 --backend=cpu convolve ir=long.wav normalize=energy", 64);
        threads = i ? threads : count_threads();
        bytes[i + 1] = test_malloc_bytes();
    }
    print_message("%zu threads; the first takes %zu KiB, and the last %zu\n", count_threads(),
                  (bytes[1] - bytes[0]) >> 10, (bytes[20] - bytes[19]) >> 10);
    assert_int_equal(threads, alone + 7);
    assert_int_equal(count_threads(), threads);
    /* The taps are 8 bytes each, and so are their spectra. A sanitizer's heap is not counted. */
    if (bytes[1] > bytes[0])
        assert_true(bytes[20] - bytes[19] + 16 * taps <= bytes[1] - bytes[0]);
    for (size_t i = 0; i < PROCESSORS; i++)
        wfx_processor_destroy(processors[i]);
    assert_int_equal(count_threads(), alone);
}

static void a_context_has_no_threads_until_needed_and_works_after_fork(void **state)
{
    (void)state;
    const size_t alone = count_threads();
    static double taps[FRAMES] = {[FRAMES - 1] = 0.5};
    test_write_ir("ir.wav", taps, 1, FRAMES);
    wfx_context *context;
    expect_done(wfx_context_create(&context));
    wfx_config *config = test_config("--threads=3 --sync=on convolve ir=ir.wav");
    expect_done(wfx_config_use_context(config, context));
    assert_int_equal(count_threads(), alone);

    wfx_processor *offline, *live;
    expect_done(wfx_processor_create_offline(config, TEST_RATE_HZ, 1, 0, &offline));
    expect_near(test_settle(offline, 1, 1 << 17), 0.5, 1e-5);
    assert_int_equal(count_threads(), alone + 2);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        const bool right =
            fabsf(test_settle(offline, 2, 1 << 17) - 1) < 1e-5f &&
            wfx_processor_create_realtime(config, TEST_RATE_HZ, 1, 64, &live) == WFX_OK &&
            fabsf(test_settle(live, 1, 2 * (size_t)FRAMES) - 0.5f) < 1e-5f;
        _exit(right ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    wfx_config_destroy(config);
    wfx_context_destroy(context);
    expect_near(test_settle(offline, 4, 1 << 17), 2, 1e-5);
    wfx_processor_destroy(offline);
    assert_int_equal(count_threads(), alone);
}

static void feed_ones(test_take *take)
{
    for (size_t i = 0; i < take->frames; i++)
        take->in[0][i] = take->in[1][i] = 1;
}

/* The gain follows an effect with latency, which must not move the event against the sound. */
static void an_event_takes_effect_at_its_frame_whatever_the_calls(void **state)
{
    (void)state;
    enum { FRAME = 1000, GLIDE = 300 };
    static const uint32_t blocks[] = {0, 1, 64, 333, 4096};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        test_take *take =
            test_take_open("limiter ceiling=0dB wet=off dry=0dB gain", blocks[i], FRAMES);
        const size_t latency = test_figure(take->processor, WFX_FIGURE_LATENCY_FRAMES);
        const size_t sent_at = FRAME / take->call_frames * take->call_frames;
        feed_ones(take);
        test_take_play_to(take, sent_at);
        expect_done(wfx_processor_send(take->processor, test_handle(take->processor, "gain.level"),
                                       20, FRAME - sent_at, GLIDE));
        expect_done(wfx_processor_send(take->processor, test_handle(take->processor, "gain.wet"),
                                       -INFINITY, 2 * (size_t)FRAME - sent_at, 0));
        test_take_play_to(take, FRAMES);
        assert_true(latency > 0);
        for (size_t frame = 0; frame + latency < FRAMES; frame++) {
            const double share = fmin(fmax(((double)frame - FRAME + 1) / GLIDE, 0), 1);
            expect_near(take->out[0][latency + frame],
                        frame < 2 * (size_t)FRAME ? 1 + 9 * share : 0, 1e-5);
        }
        test_take_close(take);
    }
}

static void events_that_cannot_be_are_refused(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("gain", 64);
    const uint64_t level = test_handle(processor, "gain.level");
    test_expect_failure(
        wfx_processor_send(processor, test_handle(processor, "gain.invert"), 1, 0, 0),
        WFX_ERR_ARGUMENT, "glide");
    test_expect_failure(wfx_processor_send(processor, level, NAN, 0, 0), WFX_ERR_ARGUMENT, "glide");
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < 2000 && status == WFX_OK; i++)
        status = wfx_processor_send(processor, level, 1000, 0, 0);
    test_expect_failure(status, WFX_ERR_MEMORY, "too many events");
    expect_near(test_settle(processor, 1e-3f, 64), 1e-3 * pow(10, 96.0 / 20), 1e-4);
    wfx_processor_destroy(processor);
}

static void automation_is_straight_in_db_until_the_key_is_set(void **state)
{
    (void)state;
    const size_t second = TEST_RATE_HZ;
    static const uint32_t blocks[] = {0, 64, 1001};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        test_take *take =
            test_take_open("--automate=gain.level=0.1s:-60dB,1.1s:0dB,1.1s:-6dB,3s:0dB gain eq",
                           blocks[i], 2 * second);
        feed_ones(take);
        /* A change of structure must not disturb it. */
        test_take_play_to(take, second / 2);
        expect_done(wfx_processor_set(take->processor, "eq.bypass", "on"));
        test_take_play_to(take, 3 * second / 2);
        expect_done(wfx_processor_set(take->processor, "gain.level", "-20dB"));
        test_take_play_to(take, 2 * second);
        for (size_t frame = 0; frame < 3 * second / 2; frame++) {
            const double t = (double)frame / (double)second;
            const double db =
                frame < 11 * second / 10 ? -60 + 60 * fmax(t - 0.1, 0) : -6 + 6 * (t - 1.1) / 1.9;
            expect_near(take->out[0][frame] / pow(10, db / 20), 1, 3e-6);
        }
        expect_near(take->out[0][2 * second - 1], 0.1, 1e-6);
        test_take_close(take);
    }
}

static void buses_go_in_and_come_out_in_line(void **state)
{
    (void)state;
    wfx_config *config =
        test_config("limiter wet=off dry=0dB tap bus=early mix bus=extra level=20dB");
    expect_done(wfx_config_add_input(config, "extra", 2, NULL));
    expect_done(wfx_config_add_output(config, "in"));
    expect_done(wfx_config_add_output(config, "early"));
    test_expect_failure(wfx_config_add_input(config, "IN", 1, NULL), WFX_ERR_ARGUMENT, "own input");
    test_expect_failure(wfx_config_add_output(config, "early"), WFX_ERR_ARGUMENT, "twice");
    wfx_processor *processor;
    expect_done(wfx_processor_create_realtime(config, TEST_RATE_HZ, 1, 64, &processor));
    const wfx_plan *plan = wfx_processor_plan(processor);
    assert_int_equal(plan->all_inputs, 3);
    assert_int_equal(plan->all_outputs, 4);
    assert_int_equal(plan->bus_outputs[1].first_channel, 3);

    static float in[3][FRAMES] = {{0.5f}, {0.01f}, {0.02f}}, out[4][FRAMES];
    expect_done(wfx_processor_process(processor, (const float *[]){in[0], in[1], in[2]},
                                      (float *[]){out[0], out[1], out[2], out[3]}, FRAMES));
    static const float want[] = {0.6f, 0.7f, 0.5f, 0.5f};
    assert_true(plan->latency_frames > 0);
    for (size_t i = 0; i < COUNT_OF(want) * FRAMES; i++)
        expect_near(out[i / FRAMES][i % FRAMES],
                    i % FRAMES == plan->latency_frames ? want[i / FRAMES] : 0, 1e-6);
    test_expect_failure(test_load(processor, "take bus=drums"), WFX_ERR_ARGUMENT, "only in, extra");
    test_expect_failure(test_load(processor, "take bus=extra tap bus=early"), WFX_ERR_CONTENT,
                        "fixed at 1");
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
}

static void a_further_input_keeps_its_speakers(void **state)
{
    (void)state;
    const wfx_layout layout = wfx_layout_of_mask(0x60F, 6);
    wfx_config *config = test_config("take bus=film");
    expect_done(wfx_config_add_input(config, "film", 6, &layout));
    wfx_processor *processor;
    expect_done(wfx_processor_create_offline(config, TEST_RATE_HZ, 1, 0, &processor));
    assert_memory_equal(&wfx_processor_plan(processor)->layout, &layout, sizeof layout);
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
}

/* Two paths side by side add the latency of one. */
static void only_the_earlier_path_is_delayed(void **state)
{
    (void)state;
    wfx_processor *one = test_processor("limiter", 64);
    wfx_processor *two = test_processor("limiter tap bus=a take bus=in limiter mix bus=a", 64);
    assert_int_equal(test_figure(two, WFX_FIGURE_LATENCY_FRAMES),
                     test_figure(one, WFX_FIGURE_LATENCY_FRAMES));
    wfx_processor_destroy(one);
    wfx_processor_destroy(two);
}

static void sounds_and_texts_come_from_memory(void **state)
{
    (void)state;
    static const char settings[] = "Preamp: -20 dB\n";
    wfx_asset *ir, *text;
    expect_done(wfx_asset_create_sound((const float *[]){(float[]){0.5f, 0.25f, 0.125f}}, 1, 3,
                                       TEST_RATE_HZ, &ir));
    expect_done(wfx_asset_create(settings, strlen(settings), &text));
    char line[256];
    snprintf(line, sizeof line, "convolve ir=%s eq file=%s", wfx_asset_path(ir),
             wfx_asset_path(text));
    wfx_processor *processor = test_processor(line, 64);
    wfx_asset_destroy(ir);
    wfx_asset_destroy(text);
    expect_near(test_settle(processor, 1, 64), 0.0875, 1e-6);
    wfx_processor_destroy(processor);
    test_expect_failure(wfx_asset_create_sound((const float *[]){NULL}, 1, 0, TEST_RATE_HZ, &ir),
                        WFX_ERR_ARGUMENT, "frames");
}

static void a_reset_or_a_saved_preset_plays_the_edited_chain_from_silence(void **state)
{
    (void)state;
    for (uint32_t block = 0; block <= 64; block += 64) {
        test_take *take = test_take_open(
            "--sync=on --automate=eq.gain=0s:0dB,0.1s:6dB eq delay time=10ms reverb lines=16",
            block, FRAMES);
        test_take_feed_noise(take, 0.5, 0, FRAMES);
        test_take_play_to(take, FRAMES / 2);
        expect_done(wfx_processor_set(take->processor, "reverb.seed", "7"));
        expect_done(wfx_processor_set(take->processor, "reverb.wet", "-3dB"));
        expect_done(wfx_processor_send(take->processor,
                                       test_handle(take->processor, "delay.feedback"), 0.6, 9, 99));
        test_take_play_to(take, FRAMES);

        char *yaml;
        expect_done(wfx_processor_save(take->processor, &yaml));
        FILE *file = fopen("saved.yaml", "w");
        fputs(yaml, file);
        fclose(file);
        free(yaml);
        expect_done(wfx_processor_reset(take->processor));
        assert_int_equal(test_figure(take->processor, WFX_FIGURE_FRAMES), 0);
        take->position = 0;
        test_take_play_to(take, FRAMES);

        static const char *const lines[] = {"--preset=saved.yaml",
                                            "--automate=eq.gain=0s:0dB,0.1s:6dB eq delay time=10ms "
                                            "feedback=0.6 reverb lines=16 seed=7 wet=-3dB"};
        for (size_t i = 0; i < COUNT_OF(lines); i++) {
            test_take *fresh = test_take_open(lines[i], 0, FRAMES);
            test_take_feed_noise(fresh, 0.5, 0, FRAMES);
            test_take_play_to(fresh, FRAMES);
            assert_true(test_take_residual_db(take, fresh) < -120);
            test_take_close(fresh);
        }
        test_take_close(take);
    }
}

static void keys_are_listed_with_their_declarations(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("group id=send reverb decay=3s end", 0);
    const size_t count = test_figure(processor, WFX_FIGURE_PARAMETERS);
    wfx_parameter_info info, decay;
    size_t index = 0;
    do
        expect_done(wfx_processor_parameter(processor, index++, &decay));
    while (strcmp(decay.param->name, "decay") != 0);
    assert_string_equal(decay.id, "reverb");
    assert_string_equal(decay.fallback, "2s");
    assert_true(decay.param->glides && decay.param->unit == WFX_UNIT_SECONDS);
    assert_true(decay.param->min == 0.1 && decay.param->max == 60 && decay.value->number == 3);
    test_expect_failure(wfx_processor_parameter(processor, count, &info), WFX_ERR_ARGUMENT,
                        "no key");
    wfx_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twenty_processors_have_the_threads_and_the_spectra_of_one),
        cmocka_unit_test(a_context_has_no_threads_until_needed_and_works_after_fork),
        cmocka_unit_test(an_event_takes_effect_at_its_frame_whatever_the_calls),
        cmocka_unit_test(events_that_cannot_be_are_refused),
        cmocka_unit_test(automation_is_straight_in_db_until_the_key_is_set),
        cmocka_unit_test(buses_go_in_and_come_out_in_line),
        cmocka_unit_test(a_further_input_keeps_its_speakers),
        cmocka_unit_test(only_the_earlier_path_is_delayed),
        cmocka_unit_test(sounds_and_texts_come_from_memory),
        cmocka_unit_test(a_reset_or_a_saved_preset_plays_the_edited_chain_from_silence),
        cmocka_unit_test(keys_are_listed_with_their_declarations),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
