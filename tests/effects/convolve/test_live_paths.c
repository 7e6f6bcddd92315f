/* A sparse matrix, copied, edited and played live, against the textbook convolution. */
#include "tests/unit/processors.h"

#include <stdlib.h>

#include "effects/builtin.h"

enum { INPUTS = 5, OUTPUTS = 4, TAPS = 3000, BLOCK = 64, FRAMES = 100 * BLOCK };
enum { FRAMES_PER_MS = TEST_RATE_HZ / 1000, PREDELAY_MS = 1 };

/* The first and the last input, and outputs 1 and 3, have none. */
static const struct {
    size_t input, output, channel, delay_ms;
} paths[] = {{4, 4, 1, 0}, {2, 2, 2, 25}, {2, 2, 1, 0}, {3, 4, 2, 3}};

/* Nothing is left of the spec that was read, so the copy must be whole. */
static wfx_graph_spec *read_and_edit(void)
{
    FILE *preset = fopen("p.yaml", "w");
    assert_non_null(preset);
    fputs("chain:\n- effect: convolve\n  paths:\n", preset);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        fprintf(preset, "  - {input: %zu, output: %zu, file: ir.wav, channel: %zu, delay: %zums}\n",
                paths[i].input, paths[i].output, paths[i].channel, paths[i].delay_ms);
    assert_int_equal(fclose(preset), 0);

    const wfx_spec_source source = {wfx_builtin_effects, .preset = "p.yaml"};
    wfx_graph_spec *read, *copy, *edited;
    wfx_error err;
    expect_ok(wfx_spec_create(&source, &read, &err), &err);
    expect_ok(wfx_spec_copy(read, &copy, &err), &err);
    wfx_spec_destroy(read);
    expect_ok(wfx_spec_edit(copy, "convolve.predelay=1ms", &edited, &err), &err);
    wfx_spec_destroy(copy);
    return edited;
}

static void play(const double *signal, double *result)
{
    wfx_graph_spec *spec = read_and_edit();
    wfx_processor *live;
    const test_processor_request request = {spec, {TEST_RATE_HZ, INPUTS}, .callback_frames = BLOCK};
    expect_success(
        test_processor_create(&live, request, "backend=cpu threads=3 steady=on sync=on"));
    wfx_spec_destroy(spec);
    assert_int_equal(wfx_processor_plan(live)->outputs, OUTPUTS);

    for (size_t done = 0; done < FRAMES; done += BLOCK) {
        float in[INPUTS * BLOCK], out[OUTPUTS * BLOCK];
        for (size_t i = 0; i < COUNT_OF(in); i++)
            in[i] = (float)signal[i / BLOCK * FRAMES + done + i % BLOCK];
        expect_success(wfx_processor_process_bus(
            live, (wfx_bus){WFX_DOMAIN_F32, INPUTS, .stride = BLOCK, .f32 = in},
            (wfx_bus){WFX_DOMAIN_F32, OUTPUTS, .stride = BLOCK, .f32 = out}, BLOCK));
        for (size_t i = 0; i < COUNT_OF(out); i++)
            result[i / BLOCK * FRAMES + done + i % BLOCK] = out[i];
    }
    wfx_processor_destroy(live);
}

static void it_plays_with_no_latency(void **state)
{
    (void)state;
    static double got[OUTPUTS * FRAMES], want[OUTPUTS * FRAMES];
    test_random random = {1};
    double *taps = test_noise(&random, (size_t)2 * TAPS);
    double *signal = test_noise(&random, (size_t)INPUTS * FRAMES);
    for (size_t i = 0; i < (size_t)INPUTS * FRAMES; i++)
        signal[i] /= 256;
    test_write_ir("ir.wav", taps, 2, TAPS);

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const size_t delay = (PREDELAY_MS + paths[i].delay_ms) * FRAMES_PER_MS;
        test_add_convolution(want + (paths[i].output - 1) * FRAMES + delay, FRAMES - delay,
                             signal + (paths[i].input - 1) * FRAMES, FRAMES,
                             taps + (paths[i].channel - 1) * TAPS, TAPS);
    }
    play(signal, got);
    assert_true(test_residual_db(got, want, COUNT_OF(got)) < -120);
    free(signal);
    free(taps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_plays_with_no_latency)};
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
