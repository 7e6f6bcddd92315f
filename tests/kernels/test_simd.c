/* The CPU kernels and the convolver built on them, at every SIMD level that can run here. */
#include "tests/support/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/amp/amp.h"
#include "effects/convolver/convolver.h"
#include "host/base/memory.h"
#include "host/context/services.h"
#include "host/run/mixer.h"
#include "kernels/cpu/exp_log.h"
#include "kernels/cpu/fft.h"
#include "kernels/cpu/fir.h"
#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"
#include "tests/effects/amp_models.h"

enum { MAX_CHANNELS = 5, GUARD = 16 };

static const float poison = 1e30f;

static void to_floats(float *to, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i];
}

static void every_fft_size_returns_the_newer_block(void **state)
{
    (void)state;
    const wfx_fft_kernels *fft = WFX_SIMD_PICK(wfx_fft);
    test_random random = {1};
    for (size_t frames = WFX_FFT_MIN_FRAMES; frames <= WFX_FFT_MAX_FRAMES; frames *= 2) {
        double *want = test_noise(&random, 2 * frames);
        double *got = test_noise(&random, frames);
        void *twiddles = wfx_memory_allocate(fft->twiddle_bytes(frames));
        float *spectrum = wfx_memory_allocate((2 * frames + GUARD) * sizeof(float));
        float *blocks = wfx_memory_allocate((2 * frames + 2) * sizeof(float));
        float *unaligned = blocks + 1;
        to_floats(unaligned, want, 2 * frames);
        spectrum[2 * frames] = unaligned[2 * frames] = poison;

        fft->make_twiddles(twiddles, frames);
        fft->forward(twiddles, frames, spectrum, unaligned, unaligned + frames);
        fft->inverse(twiddles, frames, unaligned + frames, spectrum);

        for (size_t i = 0; i < frames; i++)
            got[i] = unaligned[frames + i] / (double)frames;
        assert_true(test_residual_db(got, want + frames, frames) < -130);
        assert_true(spectrum[2 * frames] == poison && unaligned[2 * frames] == poison);
        wfx_memory_release(blocks);
        wfx_memory_release(spectrum);
        wfx_memory_release(twiddles);
        free(got);
        free(want);
    }
}

static void logarithms_and_powers_are_right_at_any_length(void **state)
{
    (void)state;
    enum { CAPACITY = 70 };
    const wfx_exp_log_kernels *kernels = WFX_SIMD_PICK(wfx_exp_log);
    test_random random = {9};
    float in[CAPACITY] = {0}, powers[CAPACITY], logarithms[CAPACITY];
    for (size_t count = 0; count < CAPACITY; count++) {
        for (size_t i = 0; i < count; i++)
            in[i] = (float)(test_random_sample(&random) * (i % 2 ? 125 : 1));
        powers[count] = logarithms[count] = poison;
        kernels->exp2(powers, in, count);
        kernels->log2(logarithms, powers, count);
        for (size_t i = 0; i < count; i++) {
            const double exponent = in[i], power = powers[i];
            assert_true(fabs(power / exp2(exponent) - 1) < 0x1p-22);
            assert_true(fabs(logarithms[i] - log2(power)) < 0x1p-22 * fmax(fabs(exponent), 1));
        }
        assert_true(powers[count] == poison && logarithms[count] == poison);
    }
    kernels->exp2(powers, (float[]){0, 3, -127, -INFINITY}, 4);
    assert_memory_equal(powers, ((float[]){1, 8, 0, 0}), 4 * sizeof(float));
    kernels->log2(logarithms, (float[]){1, 8, 0, INFINITY}, 4);
    assert_memory_equal(logarithms, ((float[]){0, 3, -127, 128}), 4 * sizeof(float));
}

static void scale_mix_and_add_take_any_length_and_alignment(void **state)
{
    (void)state;
    enum { CAPACITY = 80 };
    const wfx_mix_kernels *kernels = WFX_SIMD_PICK(wfx_mix);
    test_random random = {2};
    float a[CAPACITY], b[CAPACITY], scaled[CAPACITY], mixed[CAPACITY], added[CAPACITY];

    for (size_t offset = 0; offset < 8; offset++) {
        for (size_t frames = 0; frames <= 65; frames++) {
            for (size_t i = 0; i < CAPACITY; i++) {
                a[i] = (float)test_random_sample(&random);
                b[i] = (float)test_random_sample(&random);
                scaled[i] = mixed[i] = poison;
                added[i] = b[i];
            }
            kernels->scale(scaled + offset, a + offset, 0.375f, frames);
            kernels->mix(mixed + offset, a + offset, 0.375f, b + offset, -0.5f, frames);
            kernels->add(added + offset, a + offset, frames);
            for (size_t i = 0; i < CAPACITY; i++) {
                const bool inside = i >= offset && i < offset + frames;
                assert_true(fabs(scaled[i] - (inside ? 0.375 * a[i] : poison)) <= 0x1p-24);
                assert_true(fabs(mixed[i] - (inside ? 0.375 * a[i] - 0.5 * b[i] : poison)) <=
                            0x1p-23);
                assert_true(added[i] == (inside ? a[i] + b[i] : b[i]));
            }
        }
    }
}

static void the_peak_is_found_wherever_it_lies(void **state)
{
    (void)state;
    enum { FRAMES = 43 };
    const wfx_mix_kernels *kernels = WFX_SIMD_PICK(wfx_mix);
    const float peaks[] = {0.75f, -2, -INFINITY, -NAN};
    for (size_t at = 0; at <= FRAMES; at++) {
        for (size_t kind = 0; kind < COUNT_OF(peaks); kind++) {
            float samples[FRAMES + 1];
            for (size_t i = 0; i <= FRAMES; i++)
                samples[i] = i == at ? peaks[kind] : i % 2 ? 0.25f : -0.5f;
            const float want = at < FRAMES ? fabsf(peaks[kind]) : 0.5f;
            const float got = kernels->peak(samples, FRAMES);
            assert_true(isnan(want) ? isnan(got) : got == want);
        }
    }
}

static void the_fir_adds_a_convolution_of_any_length(void **state)
{
    (void)state;
    enum { TAPS = 64, CAPACITY = 256 };
    test_random random = {4};
    double *signal = test_noise(&random, CAPACITY);
    double *taps = test_noise(&random, TAPS);
    float in[CAPACITY], narrow_taps[TAPS];
    to_floats(in, signal, CAPACITY);
    to_floats(narrow_taps, taps, TAPS);

    for (size_t frames = 0; frames < CAPACITY - TAPS; frames++) {
        const size_t tap_count = test_random_between(&random, 1, TAPS);
        double want[CAPACITY] = {0};
        float out[CAPACITY];
        memcpy(out, in, sizeof out);
        test_add_convolution(want, TAPS + frames, signal, CAPACITY, taps, tap_count);
        WFX_SIMD_PICK(wfx_fir)->add(out + TAPS, in + TAPS, narrow_taps, tap_count, frames);
        for (size_t i = 0; i < CAPACITY; i++)
            assert_true(fabs(out[i] - in[i] - (i < TAPS ? 0 : want[i])) < 1e-5);
    }
    free(taps);
    free(signal);
}

typedef struct job {
    wfx_filter filter;
    wfx_response responses[MAX_CHANNELS * MAX_CHANNELS];
    wfx_route routes[MAX_CHANNELS * MAX_CHANNELS];
    size_t frames;
    double *input; /* planar, `frames` apart */
} job;

static void add_response(job *self, const double *taps, size_t frames, size_t delay, double gain)
{
    self->responses[self->filter.response_count++] = (wfx_response){taps, frames, delay, gain};
    if (delay + frames > self->filter.frames)
        self->filter.frames = delay + frames;
}

static void free_job(job *self)
{
    for (size_t i = 0; i < self->filter.response_count; i++)
        free((void *)self->responses[i].taps);
    free(self->input);
}

/* Ragged responses, shared or not, on a matrix that is anything from diagonal to dense. */
static void make_random_job(job *self, test_random *random, uint32_t max_taps)
{
    *self = (job){.filter = {.inputs = test_random_between(random, 1, MAX_CHANNELS),
                             .outputs = test_random_between(random, 1, MAX_CHANNELS),
                             .responses = self->responses,
                             .routes = self->routes}};
    wfx_filter *filter = &self->filter;
    const uint32_t density = test_random_between(random, 0, 3);
    for (uint32_t output = 0; output < filter->outputs; output++) {
        const uint32_t surely = test_random_between(random, 0, filter->inputs - 1);
        for (uint32_t input = 0; input < filter->inputs; input++) {
            if (input != surely && test_random_between(random, 1, 3) > density)
                continue;
            if (filter->response_count == 0 || test_random_between(random, 0, 3)) {
                const size_t taps = test_random_between(random, 1, max_taps);
                const size_t delay =
                    test_random_between(random, 0, 1) * test_random_between(random, 0, max_taps);
                add_response(self, test_noise(random, taps), taps, delay,
                             test_random_sample(random));
            }
            self->routes[filter->route_count++] =
                (wfx_route){input, output, filter->response_count - 1};
        }
    }
    self->frames = filter->frames + test_random_between(random, 1, 3 * max_taps);
    self->input = test_noise(random, filter->inputs * self->frames);
}

/* Runs a path in calls of random length, and returns its planar output. An exact request gets one
 * block at a time, as live, and first some that a reset has to wipe out. */
static double *run_path(const job *self, wfx_domain domain, wfx_request request,
                        test_random *random)
{
    const wfx_path *path = domain == WFX_DOMAIN_F64 ? &wfx_convolver_reference : &wfx_convolver_cpu;
    const wfx_filter *filter = &self->filter;
    wfx_error err;
    const wfx_services services =
        wfx_services_of(wfx_context_make(), test_random_between(random, 1, 3), (wfx_listener){0});

    wfx_setup setup = {.host = &services.host, .stage = {.block_frames = 1}};
    path->plan(filter, &request, &setup.stage);
    const uint32_t block = setup.stage.block_frames;
    const uint32_t max_blocks =
        request.exact ? 1 : test_random_between(random, 1, block > 4096 ? 5 : 40);
    setup.max_frames = max_blocks * block;
    void *state = NULL;
    expect_ok(path->start(filter, &setup, &state, &err), &err);

    const wfx_bus in = wfx_memory_bus(domain, filter->inputs, self->frames + setup.max_frames);
    const wfx_bus out = wfx_memory_bus(domain, filter->outputs, self->frames + setup.max_frames);
    wfx_bus plain = {WFX_DOMAIN_F64, filter->inputs, .stride = self->frames, .f64 = self->input};
    wfx_bus_copy(setup.host, in, plain, self->frames);
    if (request.exact) {
        for (uint32_t calls = test_random_between(random, 1, 7); calls > 0; calls--)
            expect_ok(path->process(state, in, out, block, &err), &err);
        expect_ok(path->reset(state, &err), &err);
    }
    for (size_t done = 0; done < self->frames;) {
        const uint32_t frames = test_random_between(random, 1, max_blocks) * block;
        expect_ok(
            path->process(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), frames, &err),
            &err);
        done += frames;
    }
    plain.channels = filter->outputs;
    plain.f64 = test_noise(random, filter->outputs * self->frames);
    wfx_bus_copy(setup.host, plain, out, self->frames);

    path->stop(state);
    wfx_memory_release(in.f32);
    wfx_memory_release(out.f32);
    wfx_context_release(services.context);
    return plain.f64;
}

static double *convolve_by_definition(const job *self)
{
    double *out = calloc(self->filter.outputs * self->frames, sizeof *out);
    assert_non_null(out);
    for (size_t i = 0; i < self->filter.route_count; i++) {
        const wfx_route route = self->routes[i];
        const wfx_response response = self->responses[route.response];
        double *taps = calloc(response.delay_frames + response.frames, sizeof *taps);
        assert_non_null(taps);
        for (size_t tap = 0; tap < response.frames; tap++)
            taps[response.delay_frames + tap] = response.gain * response.taps[tap];
        test_add_convolution(out + route.output * self->frames, self->frames,
                             self->input + route.input * self->frames, self->frames, taps,
                             response.delay_frames + response.frames);
        free(taps);
    }
    return out;
}

/* Frees both outputs and the job. */
static void expect_match(job *self, double *got, double *want, double limit_db, uint64_t seed)
{
    const double residual = test_residual_db(got, want, self->filter.outputs * self->frames);
    free(got);
    free(want);
    free_job(self);
    if (residual > limit_db)
        fail_msg("case %llu: residual %.1f dB", (unsigned long long)seed, residual);
}

static void the_reference_is_convolution_by_definition(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 30; seed++) {
        test_random random = {seed};
        job work;
        make_random_job(&work, &random, 1u << seed % 10);
        if (seed % 10 == 0) { /* several of the reference's own partitions */
            work.responses[0].delay_frames = 100000;
            work.filter.frames = 100001;
            free(work.input);
            work.frames = 180000;
            work.input = test_noise(&random, work.filter.inputs * work.frames);
        }
        expect_match(&work, run_path(&work, WFX_DOMAIN_F64, (wfx_request){0}, &random),
                     convolve_by_definition(&work), -280, seed);
    }
}

static void random_layouts_and_blocks_match_the_reference(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 48; seed++) {
        test_random random = {seed};
        job work;
        make_random_job(&work, &random, 1u << seed % 16);
        const uint32_t block = seed % 3 ? test_random_between(&random, 1, 2u << seed % 13) : 0;
        expect_match(&work,
                     run_path(&work, WFX_DOMAIN_F32, (wfx_request){.block_frames = block}, &random),
                     run_path(&work, WFX_DOMAIN_F64, (wfx_request){0}, &random), -128, seed);
    }
}

/* Each thread then takes whole channels, which share the room for their new spectra. */
static void many_separate_channels_match_the_reference(void **state)
{
    (void)state;
    enum { CHANNELS = 12 };
    for (uint64_t seed = 0; seed < 6; seed++) {
        test_random random = {seed};
        job work = {.filter = {CHANNELS, CHANNELS, work.responses, 0, work.routes, CHANNELS, 0},
                    .frames = 6000};
        for (uint32_t i = 0; i < CHANNELS; i++) {
            const size_t taps = test_random_between(&random, 1, 64u << seed);
            add_response(&work, test_noise(&random, taps), taps, 0, 1);
            work.routes[i] = (wfx_route){i, i, i};
        }
        work.input = test_noise(&random, CHANNELS * work.frames);
        expect_match(&work,
                     run_path(&work, WFX_DOMAIN_F32, (wfx_request){.block_frames = 64}, &random),
                     run_path(&work, WFX_DOMAIN_F64, (wfx_request){0}, &random), -128, seed);
    }
}

static void single_blocks_of_many_partitions_match_the_reference(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        test_random random = {seed};
        job work;
        make_random_job(&work, &random, 8192);
        const wfx_request live = {.block_frames = 512, .exact = true};
        expect_match(&work, run_path(&work, WFX_DOMAIN_F32, live, &random),
                     run_path(&work, WFX_DOMAIN_F64, (wfx_request){0}, &random), -128, seed);
    }
}

static void a_tap_beside_any_partition_edge_is_a_plain_delay(void **state)
{
    (void)state;
    enum { BLOCK = 64, PARTITIONS = 40, TAPS = PARTITIONS * BLOCK };
    test_random random = {3};
    for (size_t edge = 0; edge <= TAPS; edge += BLOCK) {
        for (size_t tap = edge ? edge - 1 : 0; tap <= edge + 1 && tap < TAPS; tap++) {
            job work = {.filter = {1, 1, work.responses, 0, work.routes, 1, 0}, .frames = 2 * TAPS};
            double *taps = calloc(TAPS, sizeof *taps);
            assert_non_null(taps);
            taps[tap] = 1;
            add_response(&work, taps, TAPS, 0, 1);
            work.input = test_noise(&random, work.frames);
            expect_match(
                &work,
                run_path(&work, WFX_DOMAIN_F32, (wfx_request){.block_frames = BLOCK}, &random),
                convolve_by_definition(&work), -130, tap);
        }
    }
}

static void play_amp(const wfx_amp_model *model, const wfx_path *path, wfx_bus in, wfx_bus out,
                     uint32_t frames)
{
    const wfx_services services = wfx_services_of(wfx_context_make(), 1, (wfx_listener){0});
    const wfx_amp amp = {model, 1, 1, .gains = {{.end = 0.25}, {.end = 1}, 1}};
    const wfx_setup setup = {&services.host, .rate_hz = model->rate_hz, .max_frames = frames};
    void *state;
    wfx_error err;
    expect_ok(path->start(&amp, &setup, &state, &err), &err);
    expect_ok(path->process(state, in, out, frames, &err), &err);
    path->stop(state);
    wfx_context_release(services.context);
}

static void amp_models_of_odd_shapes_match_the_reference(void **state)
{
    (void)state;
    enum { FRAMES = 1013 };
    double *noise = test_noise(&(test_random){1}, FRAMES), want[FRAMES], got[FRAMES];
    float in[FRAMES], out[FRAMES] = {0};
    to_floats(in, noise, FRAMES);
    for (test_amp_shape shape = TEST_AMP_A2_LITE; shape < TEST_AMP_SHAPES; shape++) {
        wfx_nam *nam = test_amp_make(shape, 1);
        nam->model.lstm.warm_up_frames /= 100; /* which is most of the work */
        play_amp(&nam->model, &wfx_amp_reference, (wfx_bus){WFX_DOMAIN_F64, 1, .f64 = noise},
                 (wfx_bus){WFX_DOMAIN_F64, 1, .f64 = want}, FRAMES);
        play_amp(&nam->model, &wfx_amp_cpu, (wfx_bus){WFX_DOMAIN_F32, 1, .f32 = in},
                 (wfx_bus){WFX_DOMAIN_F32, 1, .f32 = out}, FRAMES);
        for (size_t i = 0; i < FRAMES; i++)
            got[i] = out[i];
        assert_true(test_residual_db(got, want, FRAMES) < -100);
        wfx_nam_destroy(nam);
    }
    free(noise);
}

#ifdef PORTABLE_WIDE
/* The linker sends every question about the level here. */
wfx_simd __wrap_wfx_simd_level(void);
wfx_simd __wrap_wfx_simd_level(void)
{
    return WFX_SIMD_AVX512;
}
enum { LOWEST_LEVEL = WFX_SIMD_AVX512 };
#else
enum { LOWEST_LEVEL = WFX_SIMD_BASELINE };
#endif

int main(void)
{
    const struct CMUnitTest once[] = {cmocka_unit_test(the_reference_is_convolution_by_definition)};
    const struct CMUnitTest per_level[] = {
        cmocka_unit_test(every_fft_size_returns_the_newer_block),
        cmocka_unit_test(logarithms_and_powers_are_right_at_any_length),
        cmocka_unit_test(scale_mix_and_add_take_any_length_and_alignment),
        cmocka_unit_test(the_peak_is_found_wherever_it_lies),
        cmocka_unit_test(the_fir_adds_a_convolution_of_any_length),
        cmocka_unit_test(random_layouts_and_blocks_match_the_reference),
        cmocka_unit_test(many_separate_channels_match_the_reference),
        cmocka_unit_test(single_blocks_of_many_partitions_match_the_reference),
        cmocka_unit_test(a_tap_beside_any_partition_edge_is_a_plain_delay),
        cmocka_unit_test(amp_models_of_odd_shapes_match_the_reference),
    };
    int failures = cmocka_run_group_tests(once, NULL, NULL);
    for (int level = (int)wfx_simd_level(); level >= LOWEST_LEVEL; level--) {
        wfx_simd_limit((wfx_simd)level);
        print_message("level %s\n", wfx_simd_names[wfx_simd_level()]);
        failures += cmocka_run_group_tests(per_level, NULL, NULL);
    }
    return failures;
}
