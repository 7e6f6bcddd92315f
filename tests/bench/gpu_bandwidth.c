/* The multiply-accumulate kernel of the live channels' job, alone, beside a plain copy. */
#include "tests/bench/gpu_bench.h"

#include "effects/convolver/gpu_filter.h"
#include "effects/convolver/stagger.h"
#include "host/base/memory.h"
#include "host/context/services.h"
#include "kernels/gpu/programs.h"

/* A whole cycle of the stagger, in which every spectrum is read, and so none from a cache. */
enum { LAUNCHES = FFT_POINTS / BLOCK_FRAMES };
enum { TARGET_PERCENT = 70, COPY_GROUP_BYTES = WFX_GPU_GROUP_THREADS * 4 * sizeof(float) };

extern const wfx_gpu_program wfx_gpu_copy;

typedef struct rig {
    wfx_gpu *gpu;
    void *convolver;
    wfx_bus in, out;
    wfx_gpu_buffer *from, *to;
    wfx_gpu_kernel *copy;
    size_t copy_bytes;
} rig;

/* The device's own launch(), and the one kernel that is let through to it. */
static __typeof__(((wfx_gpu *)0)->launch) launch_any;
static wfx_gpu_kernel *chosen;

static wfx_status launch_chosen(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    return launch->kernel == chosen ? launch_any(gpu, launch, err) : WFX_OK;
}

static wfx_gpu_buffer *allocate(wfx_gpu *gpu, size_t bytes)
{
    wfx_gpu_buffer *buffer;
    bench_must(gpu->allocate(gpu, bytes, &buffer, &bench_error));
    return buffer;
}

static size_t block_bytes(wfx_bus bus)
{
    return (size_t)bus.channels * BLOCK_FRAMES * sizeof(float);
}

static void queue_step(const rig *self)
{
    bench_must(
        wfx_stagger_gpu.process(self->convolver, self->in, self->out, BLOCK_FRAMES, &bench_error));
}

static void convolve_block(void *context, wfx_bus in, wfx_bus out)
{
    const rig *self = context;
    bench_must(self->gpu->write(self->gpu, self->in.gpu, 0, in.f32, block_bytes(in), &bench_error));
    queue_step(self);
    bench_must(
        self->gpu->read(self->gpu, out.f32, self->out.gpu, 0, block_bytes(out), &bench_error));
}

static void queue_copy(const rig *self)
{
    const wfx_gpu_arg args[] = {wfx_arg_buffer(self->to), wfx_arg_buffer(self->from)};
    const wfx_gpu_launch launch = {self->copy,
                                   {(uint32_t)(self->copy_bytes / COPY_GROUP_BYTES), 1},
                                   WFX_GPU_GROUP_THREADS,
                                   args,
                                   2};
    bench_must(launch_any(self->gpu, &launch, &bench_error));
}

static void check_copy(const rig *self)
{
    const wfx_bus samples = bench_bus(2, self->copy_bytes / sizeof(float));
    float *sent = wfx_bus_f32(samples, 0), *copied = wfx_bus_f32(samples, 1);
    uint64_t seed = 3;
    for (size_t i = 0; i < samples.stride; i++)
        sent[i] = (float)wfx_noise_next(&seed);
    bench_must(self->gpu->write(self->gpu, self->from, 0, sent, self->copy_bytes, &bench_error));
    queue_copy(self);
    bench_must(self->gpu->read(self->gpu, copied, self->to, 0, self->copy_bytes, &bench_error));
    for (size_t i = 0; i < samples.stride; i++)
        if (copied[i] != sent[i])
            bench_fail("the copy differs at sample %zu", i);
    wfx_memory_release(samples.f32);
}

/* Of one launch among many, which the host queues ahead of the device. A read waits for them. */
static double launch_seconds(const rig *self, void (*queue)(const rig *self))
{
    float sample;
    const double start_s = wfx_seconds();
    for (int i = 0; i < LAUNCHES; i++)
        queue(self);
    bench_must(self->gpu->read(self->gpu, &sample, self->to, 0, sizeof sample, &bench_error));
    return (wfx_seconds() - start_s) / LAUNCHES;
}

/* For every bin of a step, each partition's response and input are read, and each tier's sum is
 * written. */
static double multiply_bytes(const wfx_filter *filter)
{
    wfx_stagger_tier tiers[STAGGER_TIERS];
    size_t spectra = 0;
    for (size_t i = wfx_stagger_tiers(filter, BLOCK_FRAMES, tiers); i-- > 0;)
        spectra += 2 * wfx_stagger_partitions(tiers[i]) + 1;
    return (double)(spectra * filter->outputs * BLOCK_FRAMES * WFX_GPU_BIN_BYTES);
}

static void race(const rig *self, const wfx_filter *filter, unsigned runs, bench_row *row)
{
    double multiplies[BENCH_MAX_RUNS], copies[BENCH_MAX_RUNS];
    self->gpu->launch = launch_chosen;
    for (size_t run = 0; run < runs; run++) {
        multiplies[run] = launch_seconds(self, queue_step);
        copies[run] = launch_seconds(self, queue_copy);
    }
    self->gpu->launch = launch_any;

    const double multiply_rate = multiply_bytes(filter) / bench_median(multiplies, runs);
    const double copy_rate = 2 * (double)self->copy_bytes / bench_median(copies, runs);
    const double percent = 100 * multiply_rate / copy_rate;
    wfx_phrase_add(&row->measured, "%.4g GB/s, %.1f%%", 1e-9 * multiply_rate, percent);
    wfx_phrase_add(&row->peer, "copy: %.4g GB/s", 1e-9 * copy_rate);
    row->verdict = bench_verdict(percent >= TARGET_PERCENT);
}

static rig open_rig(const wfx_host *host, wfx_gpu *gpu, const wfx_filter *filter, size_t copy_bytes)
{
    rig self = {gpu, .in = {WFX_DOMAIN_GPU, filter->inputs, .stride = BLOCK_FRAMES},
                .copy_bytes = copy_bytes};
    self.out = self.in;
    self.in.gpu = allocate(gpu, block_bytes(self.in));
    self.out.gpu = allocate(gpu, block_bytes(self.out));
    self.from = allocate(gpu, copy_bytes);
    self.to = allocate(gpu, copy_bytes);
    launch_any = gpu->launch;
    bench_must(gpu->find_kernel(gpu, &wfx_gpu_copy, "copy", &self.copy, &bench_error));
    bench_must(
        gpu->find_kernel(gpu, &wfx_gpu_convolver, "stagger_multiply", &chosen, &bench_error));

    const wfx_setup setup = {.host = host,
                             .gpu = gpu,
                             .stage = {.block_frames = BLOCK_FRAMES},
                             .max_frames = BLOCK_FRAMES};
    bench_must(wfx_stagger_gpu.start(filter, &setup, &self.convolver, &bench_error));
    return self;
}

static void close_rig(const rig *self)
{
    wfx_stagger_gpu.stop(self->convolver);
    self->gpu->release(self->gpu, self->in.gpu);
    self->gpu->release(self->gpu, self->out.gpu);
    self->gpu->release(self->gpu, self->from);
    self->gpu->release(self->gpu, self->to);
}

void bench_bandwidth(const bench_setting *setting)
{
    const bench_size size = bench_fit(setting->kernel, false, setting->gpu_bytes);
    bench_row row = {0};
    wfx_phrase_add(&row.job, "Multiply-accumulate, %u channels, %g s IRs", size.channels,
                   size.ir_s);
    wfx_phrase_add(&row.target, "%d%% of a copy's bandwidth", TARGET_PERCENT);

    wfx_noise noise;
    wfx_device *device;
    bench_must(wfx_noise_init(&noise, size.channels, false, bench_frames(size.ir_s), &bench_error));
    bench_must(wfx_device_open(setting->gpu, 0, &device, &bench_error));
    const wfx_services services = wfx_services_of(wfx_context_make(), 0, (wfx_listener){0});
    rig self = open_rig(&services.host, &device->gpu, &noise.filter, setting->copy_bytes);
    check_copy(&self);
    row.residual_db = bench_check_responses(size, false, 0, convolve_block, &self);
    race(&self, &noise.filter, setting->runs, &row);
    bench_report(&row);
    close_rig(&self);
    wfx_context_release(services.context);
    wfx_device_close(device);
    wfx_noise_release(&noise);
}
