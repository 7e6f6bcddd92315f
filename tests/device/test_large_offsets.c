/* Addresses beyond 4 GiB. The buffers are that large, but only a few pages of each are used. */
#include "tests/gpu/convolver_job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/convolver/stagger.h"
#include "kernels/gpu/mix_layout.h"
#include "kernels/gpu/programs.h"
#include "tests/device/open.h"

#define GIB ((size_t)1 << 30)
#define BUS_ARGS(bus) \
    wfx_arg_buffer((bus).gpu), wfx_arg_u32((bus).offset), wfx_arg_u32((bus).stride)

/* The last channel starts 4 strides in. The taps reach the staggered convolver's second tier. */
enum { CHANNELS = 5, BLOCK_FRAMES = 2048, FRAMES = 7 * BLOCK_FRAMES, TAPS = 13000 };
enum { SAMPLES = CHANNELS * FRAMES, BIN_BYTES = 2 * sizeof(float), EXIT_SKIPPED = 77 };

static const double LIMIT_DB = -130;

/* In samples. With the last, even the number of a sample needs more than 32 bits. */
static const struct {
    size_t offset, stride;
} layouts[] = {{GIB + 1, 2 * FRAMES}, {1, GIB / 4 + 2 * FRAMES}, {1, GIB + 2 * FRAMES}};

typedef struct buses {
    wfx_gpu *gpu;
    double *input;
    wfx_bus in, out; /* in one buffer, each channel of `out` behind that of `in` */
} buses;

static wfx_error err;

static size_t byte_of(wfx_bus bus, size_t channel)
{
    return (bus.offset + channel * bus.stride) * sizeof(float);
}

static buses write_noise(wfx_gpu *gpu, wfx_bus in)
{
    buses self = {gpu, test_noise(&(test_random){1}, SAMPLES), .in = in};
    const size_t bytes = byte_of(wfx_bus_skip(in, 2 * FRAMES), CHANNELS - 1);
    expect_ok(gpu->allocate(gpu, bytes, &self.in.gpu, &err), &err);
    self.out = wfx_bus_skip(self.in, FRAMES);
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        float samples[FRAMES];
        for (size_t i = 0; i < FRAMES; i++)
            samples[i] = (float)self.input[channel * FRAMES + i];
        expect_ok(gpu->write(gpu, self.in.gpu, byte_of(in, channel), samples, sizeof samples, &err),
                  &err);
    }
    return self;
}

/* The result lasts until the next call. */
static const double *read_output(const buses *self)
{
    static double output[SAMPLES];
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        float samples[FRAMES];
        expect_ok(self->gpu->read(self->gpu, samples, self->out.gpu, byte_of(self->out, channel),
                                  sizeof samples, &err),
                  &err);
        for (size_t i = 0; i < FRAMES; i++)
            output[channel * FRAMES + i] = samples[i];
    }
    return output;
}

static void in_each_layout(wfx_device *device, void (*check)(wfx_device *, const buses *))
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const wfx_bus bus = {WFX_DOMAIN_GPU, CHANNELS, layouts[i].offset,
                             .stride = layouts[i].stride};
        const size_t bytes = byte_of(bus, CHANNELS - 1);
        assert_true(bytes > 4 * GIB);
        if (bytes > 5 * GIB &&
            bytes + GIB > wfx_min(device->info.free_bytes, device->info.max_buffer_bytes)) {
            print_message("the device has no room for a buffer of %zu GiB\n", bytes / GIB);
            continue;
        }
        const buses noise = write_noise(&device->gpu, bus);
        check(device, &noise);
        device->gpu.release(&device->gpu, noise.in.gpu);
        free(noise.input);
    }
}

static void small_a_write_lands_beyond_4_gib_and_nowhere_else(void **state)
{
    wfx_gpu *gpu = &((wfx_device *)*state)->gpu;
    const uint32_t written[4] = {1, 2, 3, 4}, zeros[4] = {0};
    uint32_t got[4];
    wfx_gpu_buffer *buffer = NULL;
    expect_ok(gpu->allocate(gpu, 4 * GIB + sizeof got, &buffer, &err), &err);
    expect_ok(gpu->write(gpu, buffer, 4 * GIB, written, sizeof written, &err), &err);
    expect_ok(gpu->read(gpu, got, buffer, 0, sizeof got, &err), &err);
    assert_memory_equal(got, zeros, sizeof got);
    expect_ok(gpu->read(gpu, got, buffer, 4 * GIB - sizeof got / 2, sizeof got, &err), &err);
    assert_memory_equal(got, ((uint32_t[]){0, 0, 1, 2}), sizeof got);

    expect_ok(gpu->clear(gpu, buffer, &err), &err);
    expect_ok(gpu->read(gpu, got, buffer, 4 * GIB, sizeof got, &err), &err);
    assert_memory_equal(got, zeros, sizeof got);
    gpu->release(gpu, buffer);
}

static void launch_mix(wfx_gpu *gpu, const char *name, const wfx_gpu_arg *args, size_t arg_count)
{
    wfx_gpu_launch launch = {
        NULL, {FRAMES / WFX_GPU_GROUP_THREADS, CHANNELS}, WFX_GPU_GROUP_THREADS, args, arg_count};
    expect_ok(gpu->find_kernel(gpu, &wfx_gpu_mix, name, &launch.kernel, &err), &err);
    expect_ok(gpu->launch(gpu, &launch, &err), &err);
}

#define TERM_ARGS(bus, gain) \
    BUS_ARGS(bus), wfx_arg_f32(gain), wfx_arg_f32(0), wfx_arg_u32(0), wfx_arg_u32(0)

/* Gains that are powers of two leave only the sum to round. */
static void check_mixing(wfx_device *device, const buses *noise)
{
    wfx_gpu *gpu = &device->gpu;
    const wfx_gpu_arg scale[] = {BUS_ARGS(noise->out), BUS_ARGS(noise->in), wfx_arg_u32(FRAMES),
                                 wfx_arg_f32(-0.5f),   wfx_arg_f32(0),      wfx_arg_u32(0)};
    launch_mix(gpu, "scale", scale, COUNT_OF(scale));
    const double *got = read_output(noise);
    for (size_t i = 0; i < SAMPLES; i++)
        assert_true(got[i] == -0.5 * noise->input[i]);

    mix_row rows[CHANNELS];
    for (int32_t row = 0; row < CHANNELS; row++)
        rows[row] = (mix_row){row, CHANNELS - 1 - row};
    wfx_gpu_buffer *table = NULL;
    expect_ok(gpu->allocate(gpu, sizeof rows, &table, &err), &err);
    expect_ok(gpu->write(gpu, table, 0, rows, sizeof rows, &err), &err);
    const wfx_gpu_arg mix[] = {BUS_ARGS(noise->out),    TERM_ARGS(noise->in, 0.25f),
                               TERM_ARGS(noise->in, 2), wfx_arg_buffer(table),
                               wfx_arg_u32(1),          wfx_arg_u32(FRAMES)};
    launch_mix(gpu, "mix_rows", mix, COUNT_OF(mix));
    got = read_output(noise);
    for (size_t i = 0; i < SAMPLES; i++) {
        const size_t mirrored = (CHANNELS - 1 - i / FRAMES) * FRAMES + i % FRAMES;
        assert_true(got[i] == (float)(0.25 * noise->input[i] + 2 * noise->input[mirrored]));
    }
    gpu->release(gpu, table);
}

static void small_the_mixer_reaches_distant_channels(void **state)
{
    in_each_layout(*state, check_mixing);
}

static job create_job(void)
{
    job self = job_create(1, JOB_PAIRS, CHANNELS, CHANNELS);
    for (uint32_t i = 0; i < CHANNELS; i++)
        job_set_response(&self, i, 0, TAPS, 499);
    return self;
}

/* In calls of one block and of the most, which have different kernels. */
static void convolve(job *self, const buses *noise)
{
    void *state = NULL;
    expect_ok(self->path->start(&self->filter, &self->setup, &state, &err), &err);
    for (uint32_t done = 0, call = 0; done < FRAMES; call++) {
        const uint32_t frames = call % 2 ? self->setup.max_frames : BLOCK_FRAMES;
        expect_ok(self->path->process(state, wfx_bus_skip(noise->in, done),
                                      wfx_bus_skip(noise->out, done), frames, &err),
                  &err);
        done += frames;
    }
    job_expect_output(self, noise->input, read_output(noise), FRAMES, LIMIT_DB);
    self->path->stop(state);
}

static void plan(job *self, wfx_device *device, const wfx_path *path)
{
    self->path = path;
    job_plan(self, device, BLOCK_FRAMES, path == &wfx_stagger_gpu ? 1 : 2);
}

static void check_convolver(wfx_device *device, const buses *noise, const wfx_path *path)
{
    job self = create_job();
    plan(&self, device, path);
    convolve(&self, noise);
    job_destroy(&self);
}

static void check_uniform(wfx_device *device, const buses *noise)
{
    check_convolver(device, noise, &wfx_convolver_gpu);
}

static void check_staggered(wfx_device *device, const buses *noise)
{
    check_convolver(device, noise, &wfx_stagger_gpu);
}

static void the_convolvers_reach_distant_channels(void **state)
{
    in_each_layout(*state, check_uniform);
    in_each_layout(*state, check_staggered);
}

/* On buses of the usual size. Fails unless the convolver itself took more than `least_bytes`. */
static void convolve_with_large_state(job *self, wfx_device *device, size_t least_bytes)
{
    const buses noise =
        write_noise(&device->gpu, (wfx_bus){WFX_DOMAIN_GPU, CHANNELS, .stride = 2 * FRAMES});
    convolve(self, &noise);
    assert_true(self->meter.peak_bytes > least_bytes);
    device->gpu.release(&device->gpu, noise.in.gpu);
    free(noise.input);
}

/* Each input keeps the spectra of as many frames as the filter claims to have. */
static void check_long_history(wfx_device *device, const wfx_path *path)
{
    job self = create_job();
    self.filter.frames = GIB / BIN_BYTES + 2 * TAPS;
    plan(&self, device, path);
    convolve_with_large_state(&self, device, CHANNELS * GIB);
    job_destroy(&self);
}

static void the_last_inputs_spectra_lie_beyond_4_gib(void **state)
{
    check_long_history(*state, &wfx_convolver_gpu);
    check_long_history(*state, &wfx_stagger_gpu);
}

/* Transforming silence leaves a new buffer as it was, so the next test leaves that work out. */
enum { SILENT_TAPS = 1 << 20 };

static wfx_gpu metered;
static bool is_silent;

static wfx_status write_unless_silent(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                                      const void *from, size_t bytes, wfx_error *error)
{
    const char *data = from;
    is_silent = bytes >= SILENT_TAPS && data[0] == 0 && memcmp(data, data + 1, bytes - 1) == 0;
    return is_silent ? WFX_OK : metered.write(gpu, to, offset_bytes, from, bytes, error);
}

static wfx_status launch_unless_silent(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *error)
{
    const bool was_silent = is_silent;
    is_silent = false;
    return was_silent ? WFX_OK : metered.launch(gpu, launch, error);
}

/* The responses that are heard come after 4 GiB of the spectra of silent ones. */
static void the_responses_lie_beyond_4_gib(void **state)
{
    enum { SILENT = 4 * GIB / BIN_BYTES / SILENT_TAPS };
    static double silent_taps[SILENT_TAPS];
    static wfx_response responses[SILENT + CHANNELS];
    job self = create_job();
    const wfx_filter heard = self.filter;
    for (size_t i = 0; i < SILENT; i++)
        responses[i] = (wfx_response){silent_taps, SILENT_TAPS, 0, 1};
    for (size_t i = 0; i < CHANNELS; i++) {
        responses[SILENT + i] = heard.responses[i];
        self.filter.routes[i].response += SILENT;
    }
    self.filter.responses = responses;
    self.filter.response_count = COUNT_OF(responses);
    self.filter.frames = SILENT_TAPS;

    plan(&self, *state, &wfx_convolver_gpu);
    metered = self.meter.gpu;
    self.meter.gpu.write = write_unless_silent;
    self.meter.gpu.launch = launch_unless_silent;
    convolve_with_large_state(&self, *state, 4 * GIB);
    self.filter = heard;
    job_destroy(&self);
}

int main(int argc, char **argv)
{
    /* The stand-in's memory costs nothing until it is touched. */
    setenv("WFX_STANDIN_MEMORY", "34359738368", 0);
    wfx_device_info info;
    if (wfx_device_describe(test_gpu_backend(argc, argv), 0, &info, &err) == WFX_OK &&
        info.max_buffer_bytes < 6 * GIB) {
        fprintf(stderr, "skipped: %s has no room for a buffer of 6 GiB\n", info.name);
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_a_write_lands_beyond_4_gib_and_nowhere_else),
        cmocka_unit_test(small_the_mixer_reaches_distant_channels),
        cmocka_unit_test(the_convolvers_reach_distant_channels),
        cmocka_unit_test(the_last_inputs_spectra_lie_beyond_4_gib),
        cmocka_unit_test(the_responses_lie_beyond_4_gib),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
