/* Times a device. Each trial doubles its work until it lasts a few milliseconds, so the whole takes
 * about as long on a slow device as on a fast one. */
#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/device/rates.h"

extern const wfx_gpu_program wfx_gpu_gauge;

enum {
    /* Of gauge.cl: what a group reads, and what a thread computes, in one launch. */
    READ_ROUNDS = 16,
    GROUP_BYTES = READ_ROUNDS * WFX_GPU_GROUP_THREADS * 4 * sizeof(float),
    ARITHMETIC_ROUNDS = 1024,
    GROUP_FLOPS = ARITHMETIC_ROUNDS * WFX_GPU_GROUP_THREADS * 16,

    MAX_GROUPS = 4096, /* their data, 256 MiB, is more than a GPU's cache holds */
    MAX_CALLS = 512,   /* in a trial, as a full queue would block with no time-out */
    TRIES = 3,
};

static const double trial_seconds = 0.005;

typedef struct gauge {
    wfx_device *device;
    wfx_gpu_kernel *read_memory, *multiply_add;
    wfx_gpu_buffer *data, *sums;
    wfx_pinned up, down;
    wfx_gpu_event *done[WFX_QUEUE_COUNT];
    size_t groups;       /* the most in a launch */
    size_t pinned_bytes; /* and those of the sums */
} gauge;

/* Queues `amount` units of some work. */
typedef wfx_status trial(const gauge *self, size_t amount, wfx_error *err);

static wfx_status run_groups(const gauge *self, wfx_gpu_kernel *kernel, wfx_gpu_arg operand,
                             uint32_t rounds, size_t groups, wfx_error *err)
{
    wfx_gpu *gpu = &self->device->gpu;
    const wfx_gpu_arg args[] = {wfx_arg_buffer(self->sums), operand, wfx_arg_u32(rounds)};
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < groups && status == WFX_OK; done += self->groups) {
        const uint32_t count = (uint32_t)wfx_min(groups - done, self->groups);
        const wfx_gpu_launch launch = {kernel, {count, 1}, WFX_GPU_GROUP_THREADS, args, 3};
        status = gpu->launch(gpu, &launch, err);
    }
    return status;
}

static wfx_status read_memory(const gauge *self, size_t groups, wfx_error *err)
{
    return run_groups(self, self->read_memory, wfx_arg_buffer(self->data), READ_ROUNDS, groups,
                      err);
}

static wfx_status multiply_add(const gauge *self, size_t groups, wfx_error *err)
{
    return run_groups(self, self->multiply_add, wfx_arg_f32(0.5f), ARITHMETIC_ROUNDS, groups, err);
}

static wfx_status launch_empty(const gauge *self, size_t count, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < count && status == WFX_OK; i++)
        status = run_groups(self, self->multiply_add, wfx_arg_f32(0), 0, 1, err);
    return status;
}

static wfx_status transfer(const gauge *self, size_t count, wfx_error *err)
{
    wfx_device *device = self->device;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < count && status == WFX_OK; i++) {
        status = device->upload(device, WFX_QUEUE_UPLOAD, self->data, self->up.memory,
                                self->pinned_bytes, err);
        if (status == WFX_OK)
            status = device->download(device, WFX_QUEUE_DOWNLOAD, self->down.memory, self->sums,
                                      self->pinned_bytes, err);
    }
    return status;
}

/* Makes the next queue, or after the last one the host, wait for what this one has. */
static wfx_status order_after(const gauge *self, wfx_queue queue, wfx_error *err)
{
    wfx_device *device = self->device;
    const wfx_status status = device->record(device, queue, self->done[queue], err);
    if (status != WFX_OK)
        return status;
    return queue == WFX_QUEUE_DOWNLOAD ? device->wait(device, self->done[queue], err)
                                       : device->follow(device, queue + 1, self->done[queue], err);
}

static wfx_status make_trips(const gauge *self, size_t count, wfx_error *err)
{
    wfx_device *device = self->device;
    wfx_status status = WFX_OK;
    for (size_t step = 0; step < count * WFX_QUEUE_COUNT && status == WFX_OK; step++) {
        const wfx_queue queue = step % WFX_QUEUE_COUNT;
        if (queue == WFX_QUEUE_UPLOAD)
            status = device->upload(device, WFX_QUEUE_UPLOAD, self->data, self->up.memory,
                                    sizeof(float), err);
        else if (queue == WFX_QUEUE_COMPUTE)
            status = launch_empty(self, 1, err);
        else
            status = device->download(device, WFX_QUEUE_DOWNLOAD, self->down.memory, self->sums,
                                      sizeof(float), err);
        if (status == WFX_OK)
            status = order_after(self, queue, err);
    }
    return status;
}

static wfx_status time_trial(const gauge *self, trial *work, size_t amount, double *seconds,
                             wfx_error *err)
{
    const double start = wfx_seconds();
    wfx_status status = work(self, amount, err);
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT && status == WFX_OK; queue++)
        status = order_after(self, queue, err);
    *seconds = wfx_seconds() - start;
    return status;
}

/* The quickest of a few tries, so that one stall does not count. One under `enough` will do. */
static wfx_status time_best(const gauge *self, trial *work, size_t amount, double enough,
                            double *best, wfx_error *err)
{
    wfx_status status = WFX_OK;
    *best = INFINITY;
    for (int i = 0; i < TRIES && *best >= enough && status == WFX_OK; i++) {
        double seconds;
        status = time_trial(self, work, amount, &seconds, err);
        *best = fmin(*best, seconds);
    }
    return status;
}

/* The work must also outlast a single unit well, or a slow answer would pass for a slow device. */
static wfx_status time_unit(const gauge *self, trial *work, size_t most, double *seconds,
                            wfx_error *err)
{
    size_t amount = 1;
    wfx_status status = time_best(self, work, amount, 0, seconds, err);
    const double enough = fmax(trial_seconds, 3 * *seconds);
    while (status == WFX_OK && *seconds < enough && 2 * amount <= most) {
        amount *= 2;
        status = time_best(self, work, amount, enough, seconds, err);
    }
    *seconds /= (double)amount;
    return status;
}

static wfx_status create_resources(gauge *self, wfx_error *err)
{
    wfx_device *device = self->device;
    wfx_gpu *gpu = &device->gpu;
    const uint64_t room = wfx_min(device->info.free_bytes / 4, device->info.max_buffer_bytes);
    self->groups = wfx_max(1, wfx_min(MAX_GROUPS, room / GROUP_BYTES));
    self->pinned_bytes = self->groups * WFX_GPU_GROUP_THREADS * sizeof(float);

    wfx_status status = gpu->allocate(gpu, self->groups * GROUP_BYTES, &self->data, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, self->pinned_bytes, &self->sums, err);
    if (status == WFX_OK)
        status = device->pin(device, self->pinned_bytes, &self->up, err);
    if (status == WFX_OK)
        status = device->pin(device, self->pinned_bytes, &self->down, err);
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT && status == WFX_OK; queue++)
        status = device->create_event(device, &self->done[queue], err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_gauge, "read_memory", &self->read_memory, err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_gauge, "multiply_add", &self->multiply_add, err);
    if (status == WFX_OK)
        memset(self->up.memory, 0, self->pinned_bytes);
    return status;
}

static void release_resources(const gauge *self)
{
    wfx_device *device = self->device;
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT; queue++)
        device->destroy_event(device, self->done[queue]);
    device->unpin(device, self->up);
    device->unpin(device, self->down);
    device->gpu.release(&device->gpu, self->data);
    device->gpu.release(&device->gpu, self->sums);
}

static wfx_status run_trials(const gauge *self, wfx_rates *rates, wfx_error *err)
{
    const struct {
        wfx_rate rate;
        trial *work;
        size_t units_per_call;
        double unit; /* in bytes or flops; 0 where the time is what is wanted */
    } trials[] = {
        {WFX_LAUNCH_SECONDS, launch_empty, 1, 0},
        {WFX_TRIP_SECONDS, make_trips, 1, 0},
        {WFX_TRANSFER_BYTES_PER_SECOND, transfer, 1, 2.0 * (double)self->pinned_bytes},
        {WFX_MEMORY_BYTES_PER_SECOND, read_memory, self->groups, GROUP_BYTES},
        {WFX_FLOPS_PER_SECOND, multiply_add, self->groups, GROUP_FLOPS},
    };
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++) {
        double seconds;
        const wfx_status status =
            time_unit(self, trials[i].work, MAX_CALLS * trials[i].units_per_call, &seconds, err);
        if (status != WFX_OK)
            return status;
        rates->of[trials[i].rate] = trials[i].unit > 0 ? trials[i].unit / seconds : seconds;
    }
    return WFX_OK;
}

wfx_status wfx_device_open_timed(wfx_backend backend, unsigned index, wfx_device **out,
                                 wfx_rates *rates, wfx_error *err)
{
    const double start = wfx_seconds();
    wfx_status status = wfx_device_open(backend, index, out, err);
    if (status != WFX_OK)
        return status;

    gauge self = {.device = *out};
    status = create_resources(&self, err);
    if (status == WFX_OK)
        status = make_trips(&self, 1, err);
    rates->of[WFX_START_SECONDS] = wfx_seconds() - start;
    if (status == WFX_OK)
        status = run_trials(&self, rates, err);
    release_resources(&self);
    if (status != WFX_OK) {
        wfx_device_close(*out);
        *out = NULL;
    }
    return status;
}
