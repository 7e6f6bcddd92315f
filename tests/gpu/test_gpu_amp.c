/* The GPU path of `amp`, against its reference. */
#include "tests/gpu/convolver_job.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/amp/amp.h"
#include "tests/effects/amp_models.h"

enum { LIMIT_DB = -100, BLOCK_FRAMES = 64 };

static const double dc_rate = 6.5e-4; /* 5 Hz at 48 kHz */

typedef struct amp_job {
    const wfx_amp_model *model;
    uint32_t channels, frames, max_frames;
    bool raw;
    double peak, offset; /* of the noise */
} amp_job;

static wfx_amp amp_of(amp_job of)
{
    return (wfx_amp){of.model, of.channels, 1, {{.end = 0.5}, {.end = 2}, 1}, of.raw ? 0 : dc_rate};
}

/* The first call is the longest, the second has one frame, and the rest are of any length. Before
 * them comes one that the path must forget. The gains glide across calls, and then rest. */
static void play(amp_job of, const wfx_path *path, wfx_gpu *gpu, wfx_bus in, wfx_bus out)
{
    const wfx_amp amp = amp_of(of);
    const wfx_setup setup = {&job_host, gpu, .max_frames = of.max_frames};
    test_random random = {of.max_frames};
    wfx_error err;
    void *state = NULL;
    expect_ok(path->start(&amp, &setup, &state, &err), &err);
    expect_ok(path->process(state, in, out, BLOCK_FRAMES - 3, &err), &err);
    expect_ok(path->reset(state, &err), &err);
    path->glide(state, WFX_AMP_INPUT, &(wfx_value){.number = 6}, of.frames / 3);
    path->glide(state, WFX_AMP_OUTPUT, &(wfx_value){.number = -3}, of.frames / 4 * 3);
    for (uint32_t done = 0, call = 0; done < of.frames; call++) {
        const uint32_t drawn = test_random_between(&random, 1, of.max_frames);
        const uint32_t wish = call == 0 ? of.max_frames : call == 1 ? 1 : drawn;
        const uint32_t frames = (uint32_t)wfx_min(wish, of.frames - done);
        expect_ok(
            path->process(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), frames, &err),
            &err);
        done += frames;
    }
    path->stop(state);
}

static double *play_on_gpu(wfx_device *device, amp_job of, const double *input)
{
    const wfx_bus in = rig_bus_create(device, of.channels, of.frames, input);
    const wfx_bus out = rig_bus_create(device, of.channels, of.frames, NULL);
    play(of, &wfx_amp_gpu, &device->gpu, in, out);
    double *output = rig_bus_read(device, out);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    return output;
}

static void expect_reference(wfx_device *device, const char *name, amp_job of)
{
    const size_t count = (size_t)of.channels * of.frames;
    double *input = test_noise(&(test_random){of.frames}, count);
    for (size_t i = 0; i < count; i++)
        input[i] = (float)(of.offset + of.peak * input[i]);
    double *want = test_malloc(count * sizeof *want), *got = play_on_gpu(device, of, input);
    play(of, &wfx_amp_reference, NULL,
         (wfx_bus){WFX_DOMAIN_F64, of.channels, .stride = of.frames, .f64 = input},
         (wfx_bus){WFX_DOMAIN_F64, of.channels, .stride = of.frames, .f64 = want});

    for (size_t at = 0; at < count; at += of.frames) {
        const double db = test_residual_db(got + at, want + at, of.frames);
        if (db > LIMIT_DB)
            fail_msg("%s, in calls of up to %u frames, is off by %.1f dB", name, of.max_frames, db);
    }
    free(input);
    free(got);
    test_free(want);
}

static void check_shape(wfx_device *device, test_amp_shape shape, amp_job of)
{
    wfx_nam *nam = test_amp_make(shape, 1);
    of.model = &nam->model;
    expect_reference(device, test_amp_name(shape), of);
    wfx_nam_destroy(nam);
}

static void small_short_calls(void **state)
{
    check_shape(*state, TEST_AMP_ODD, (amp_job){NULL, 1, 100, 70, .peak = 0.25});
    check_shape(*state, TEST_AMP_WIDE, (amp_job){NULL, 1, 64, 64, .raw = true, .peak = 0.25});
}

static void small_long_calls(void **state)
{
    check_shape(*state, TEST_AMP_TINY, (amp_job){NULL, 2, 330, 300, .peak = 0.25});
}

/* Each is long enough for its largest ring to wrap, whichever way the calls are launched. */
static void every_shape_in_short_calls_and_long(void **state)
{
    static const struct {
        uint32_t frames, short_frames;
    } jobs[TEST_AMP_WAVENETS] = {
        [TEST_AMP_A1_STANDARD] = {2100, 256}, [TEST_AMP_A2_FULL] = {2100, 64},
        [TEST_AMP_A2_LITE] = {2100, 129},     [TEST_AMP_TINY] = {1100, 63},
        [TEST_AMP_ODD] = {4200, 200},         [TEST_AMP_WIDE] = {1100, 64},
        [TEST_AMP_LINEAR] = {1100, 100}};
    for (test_amp_shape shape = 0; shape < TEST_AMP_WAVENETS; shape++) {
        amp_job of = {NULL, 1, jobs[shape].frames, jobs[shape].short_frames, shape % 2, 0.25, 0};
        check_shape(*state, shape, of);
        of.max_frames = 700;
        of.raw = !of.raw;
        check_shape(*state, shape, of);
    }
}

/* It is two slices, each of more groups than the scan has threads. */
static void one_long_call_carries_the_mean(void **state)
{
    check_shape(*state, TEST_AMP_TINY,
                (amp_job){NULL, 1, 197000, 196900, .peak = 0.1, .offset = 0.2});
}

static void each_channel_is_an_instance(void **state)
{
    check_shape(*state, TEST_AMP_TINY, (amp_job){NULL, 7, 300, BLOCK_FRAMES, .peak = 0.25});
}

static void silence_gives_silence_from_the_first_frame(void **state)
{
    static const double silence[2 * BLOCK_FRAMES];
    for (test_amp_shape shape = 0; shape < TEST_AMP_WAVENETS; shape++) {
        wfx_nam *nam = test_amp_make(shape, 2);
        const amp_job of = {&nam->model, 1, COUNT_OF(silence), .max_frames = BLOCK_FRAMES};
        double *got = play_on_gpu(*state, of, silence);
        for (size_t i = 0; i < of.frames; i++)
            assert_true(fabs(got[i]) < 1e-8);
        free(got);
        wfx_nam_destroy(nam);
    }
}

/* Returns the launches of one call, having held the memory to the plan. */
static size_t count_launches(wfx_device *device, amp_job of)
{
    const wfx_amp amp = amp_of(of);
    rig_meter meter = rig_meter_on(device);
    wfx_setup setup = {&job_host, &meter.gpu, .max_frames = of.frames};
    wfx_amp_gpu.plan(&amp, &(wfx_request){of.frames, .exact = true}, &setup.stage);
    wfx_error err;
    void *state = NULL;
    expect_ok(wfx_amp_gpu.start(&amp, &setup, &state, &err), &err);

    size_t largest = 0;
    for (size_t i = 0; i < RIG_MAX_BUFFERS; i++)
        largest = wfx_max(largest, meter.held[i].bytes);
    assert_int_equal(meter.peak_bytes, setup.stage.fixed_bytes);
    assert_int_equal(largest, wfx_amp_largest_buffer(&amp, &setup.stage, of.frames));

    const wfx_bus in = rig_bus_create(device, of.channels, of.frames, NULL);
    const wfx_bus out = rig_bus_create(device, of.channels, of.frames, NULL);
    meter.launches = 0;
    expect_ok(wfx_amp_gpu.process(state, in, out, of.frames, &err), &err);
    wfx_amp_gpu.stop(state);
    assert_int_equal(meter.bytes, 0);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    return meter.launches;
}

static void launches_do_not_grow_with_the_channels(void **state)
{
    wfx_nam *nam = test_amp_make(TEST_AMP_A2_LITE, 1);
    const size_t layers = nam->model.wavenet.arrays->layer_count;
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        assert_int_equal(count_launches(*state, (amp_job){&nam->model, channels, .frames = 64}), 2);
        assert_int_equal(count_launches(*state, (amp_job){&nam->model, channels, .frames = 257}),
                         layers + 4);
    }
    wfx_nam_destroy(nam);
}

/* In four tiles, its layer alone is as many turns of a loop as llvmpipe allows. */
static void a_long_convolution_has_a_launch_of_its_own(void **state)
{
    enum { TAPS = 1 << 14, FRAMES = 200 };
    wfx_nam *nam = test_amp_make(TEST_AMP_LINEAR, 1);
    float *taps = test_malloc(TAPS * sizeof *taps);
    test_random random = {1};
    for (size_t i = 0; i < TAPS; i++)
        taps[i] = (float)test_random_sample(&random);
    wfx_wavenet_layer *layer = nam->model.wavenet.arrays->layers;
    layer->taps = TAPS;
    layer->convolution = taps;

    const amp_job of = {&nam->model, 1, FRAMES, FRAMES, .peak = 0.25};
    expect_reference(*state, "a long convolution", of);
    assert_int_equal(count_launches(*state, of), 4);
    test_free(taps);
    wfx_nam_destroy(nam);
}

static void a_failed_allocation_leaves_nothing_behind(void **state)
{
    wfx_nam *nam = test_amp_make(TEST_AMP_TINY, 1);
    const wfx_amp amp = amp_of((amp_job){&nam->model, .channels = 2});
    wfx_status status = WFX_ERR_MEMORY;
    for (size_t failing = 1; status != WFX_OK; failing++) {
        rig_meter meter = rig_meter_on(*state);
        meter.failing_allocation = failing;
        void *started = NULL;
        wfx_error err;
        status = wfx_amp_gpu.start(&amp, &(wfx_setup){&job_host, &meter.gpu, .max_frames = 64},
                                   &started, &err);
        assert_int_equal(status, meter.allocations < failing ? WFX_OK : WFX_ERR_MEMORY);
        wfx_amp_gpu.stop(started);
        assert_int_equal(meter.bytes, 0);
    }
    wfx_nam_destroy(nam);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_short_calls),
        cmocka_unit_test(small_long_calls),
        cmocka_unit_test(every_shape_in_short_calls_and_long),
        cmocka_unit_test(one_long_call_carries_the_mean),
        cmocka_unit_test(each_channel_is_an_instance),
        cmocka_unit_test(silence_gives_silence_from_the_first_frame),
        cmocka_unit_test(launches_do_not_grow_with_the_channels),
        cmocka_unit_test(a_long_convolution_has_a_launch_of_its_own),
        cmocka_unit_test(a_failed_allocation_leaves_nothing_behind),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
