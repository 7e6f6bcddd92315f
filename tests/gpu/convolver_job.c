#include "tests/gpu/convolver_job.h"

#include <stdlib.h>

#include "effects/convolver/partition.h"
#include "host/base/memory.h"
#include "host/context/cache.h"

/* Backwards, so that nothing comes to depend on the order. */
static void run_tasks(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    while (count--)
        task(context, count, 0);
}

static wfx_cache cache = WFX_EMPTY_CACHE;

static wfx_status share(const wfx_host *host, const void *key, size_t key_bytes, wfx_maker *make,
                        void *argument, void **out, wfx_error *err)
{
    (void)host;
    return wfx_cache_share(&cache, key, key_bytes, make, argument, out, err);
}

static bool end_share(const wfx_host *host, const void *shared)
{
    (void)host;
    return wfx_cache_unshare(&cache, shared);
}

const wfx_host job_host = {
    .threads = 1,
    .allocate = wfx_memory_allocate,
    .release = wfx_memory_release,
    .parallel = run_tasks,
    .share = share,
    .unshare = end_share,
};

job job_create(uint64_t seed, job_layout layout, uint32_t inputs, uint32_t outputs)
{
    job self = {.filter = {.inputs = inputs, .outputs = outputs},
                .path = &wfx_convolver_gpu,
                .random = {seed}};
    wfx_filter *filter = &self.filter;
    filter->routes = test_calloc((size_t)inputs * outputs, sizeof *filter->routes);
    for (uint32_t output = 0; output < outputs; output++) {
        for (uint32_t input = 0; input < inputs; input++) {
            const uint32_t response = layout == JOB_SHARED ? 0 : filter->route_count;
            if (input == output % inputs || layout == JOB_DENSE ||
                (layout == JOB_SPARSE && test_random_between(&self.random, 0, 2) == 0))
                filter->routes[filter->route_count++] = (wfx_route){input, output, response};
        }
    }
    filter->response_count = layout == JOB_SHARED ? 1 : filter->route_count;
    filter->responses = test_calloc(filter->response_count, sizeof *filter->responses);
    return self;
}

void job_destroy(job *self)
{
    for (uint32_t i = 0; i < self->filter.response_count; i++)
        free((void *)self->filter.responses[i].taps);
    test_free(self->filter.responses);
    test_free(self->filter.routes);
}

void job_set_response(job *self, uint32_t index, size_t delay_frames, size_t frames, size_t spacing)
{
    double *taps = test_noise(&self->random, frames);
    for (size_t tap = 0; tap + 1 < frames; tap++)
        if (tap % spacing)
            taps[tap] = 0;
    const double gain = 1 + test_random_sample(&self->random) / 2;
    self->filter.responses[index] = (wfx_response){taps, frames, delay_frames, gain};
    if (delay_frames + frames > self->filter.frames)
        self->filter.frames = delay_frames + frames;
}

void job_set_ragged_responses(job *self, uint32_t frames, size_t spacing)
{
    for (uint32_t i = 0; i < self->filter.response_count; i++) {
        const uint32_t delay_frames = i % 2 ? test_random_between(&self->random, 0, frames / 2) : 0;
        job_set_response(self, i, delay_frames,
                         test_random_between(&self->random, 1, frames - delay_frames), spacing);
    }
}

void job_plan(job *self, wfx_device *device, uint32_t block_frames, uint32_t max_blocks)
{
    self->meter = rig_meter_on(device);
    self->setup = (wfx_setup){&job_host, &self->meter.gpu, .max_frames = block_frames * max_blocks};
    wfx_partition_plan(&self->filter, &(wfx_request){0}, block_frames, block_frames,
                       &self->setup.stage);
}

static double *convolve_on_device(job *self, wfx_device *device, const double *input, size_t frames)
{
    const uint32_t block_frames = self->setup.stage.block_frames;
    const uint32_t max_blocks = self->setup.max_frames / block_frames;
    const wfx_bus in = rig_bus_create(device, self->filter.inputs, frames, input);
    const wfx_bus out = rig_bus_create(device, self->filter.outputs, frames, NULL);
    wfx_error err;
    void *state = NULL;
    expect_ok(self->path->start(&self->filter, &self->setup, &state, &err), &err);

    /* What it hears first, it must forget. */
    for (uint32_t block = 0; block < self->forgotten_blocks; block++)
        expect_ok(self->path->process(state, in, out, block_frames, &err), &err);
    if (self->forgotten_blocks)
        expect_ok(self->path->reset(state, &err), &err);

    for (size_t done = 0, call = 0; done < frames; call++) {
        const uint32_t drawn = test_random_between(&self->random, 1, max_blocks);
        const size_t wish = (call == 0 ? max_blocks : call == 1 ? 1 : drawn) * (size_t)block_frames;
        const uint32_t count = (uint32_t)(wish < frames - done ? wish : frames - done);
        const size_t launches = self->meter.launches;
        expect_ok(self->path->process(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), count,
                                      &err),
                  &err);
        assert_int_equal(self->meter.launches - launches, 3);
        done += count;
    }

    double *output = rig_bus_read(device, out);
    self->path->stop(state);
    assert_int_equal(self->meter.bytes, 0);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    return output;
}

static void add_route(double *want, const double *input, size_t frames,
                      const wfx_response *response)
{
    double *taps = test_calloc(response->delay_frames + response->frames, sizeof *taps);
    for (size_t tap = 0; tap < response->frames; tap++)
        taps[response->delay_frames + tap] = response->gain * response->taps[tap];
    test_add_convolution(want, frames, input, frames, taps,
                         response->delay_frames + response->frames);
    test_free(taps);
}

void job_expect_output(const job *self, const double *input, const double *got, size_t frames,
                       double limit_db)
{
    const wfx_filter *filter = &self->filter;
    double *want = test_calloc(filter->outputs * frames, sizeof *want);

    for (uint32_t i = 0; i < filter->route_count; i++) {
        const wfx_route route = filter->routes[i];
        add_route(want + route.output * frames, input + route.input * frames, frames,
                  &filter->responses[route.response]);
    }
    for (uint32_t output = 0; output < filter->outputs; output++) {
        const double db = test_residual_db(got + output * frames, want + output * frames, frames);
        if (db > limit_db)
            fail_msg("output %u of %u is off by %.1f dB, with %u partitions of %u frames", output,
                     filter->outputs, db, self->setup.stage.partitions,
                     self->setup.stage.block_frames);
    }
    test_free(want);
}

void job_check(job *self, wfx_device *device, uint32_t blocks, double limit_db)
{
    const size_t frames = (size_t)blocks * self->setup.stage.block_frames;
    double *input = test_noise(&self->random, self->filter.inputs * frames);
    double *got = convolve_on_device(self, device, input, frames);
    job_expect_output(self, input, got, frames, limit_db);
    free(got);
    free(input);
}
