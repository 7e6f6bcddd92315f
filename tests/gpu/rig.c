#include "tests/gpu/rig.h"

#include <math.h>
#include <stdlib.h>

#include "tests/device/open.h"

enum { GUARD_FRAMES = 37 };

static wfx_device *tested_device;

static int lend_device(void **state)
{
    *state = tested_device;
    return 0;
}

int rig_run(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    tested_device = test_open_device(argc, argv);
    if (test_is_small(argc, argv))
        cmocka_set_test_filter("small_*");
    const int failures = _cmocka_run_group_tests(argv[0], tests, count, lend_device, NULL);
    wfx_device_close(tested_device);
    return failures;
}

static size_t find_held(const rig_meter *meter, const wfx_gpu_buffer *buffer)
{
    size_t index = 0;
    while (index < RIG_MAX_BUFFERS - 1 && meter->held[index].buffer != buffer)
        index++;
    assert_ptr_equal(meter->held[index].buffer, buffer);
    return index;
}

static wfx_status meter_allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    rig_meter *meter = (rig_meter *)gpu;
    *out = NULL;
    if (++meter->allocations == meter->failing_allocation)
        return wfx_out_of_memory(err);
    expect_ok(meter->device->allocate(meter->device, bytes, out, err), err);

    const size_t index = find_held(meter, NULL);
    meter->held[index].buffer = *out;
    meter->held[index].bytes = bytes;
    meter->bytes += bytes;
    if (meter->bytes > meter->peak_bytes)
        meter->peak_bytes = meter->bytes;
    return WFX_OK;
}

static void meter_release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    rig_meter *meter = (rig_meter *)gpu;
    if (buffer) {
        const size_t index = find_held(meter, buffer);
        meter->bytes -= meter->held[index].bytes;
        meter->held[index].buffer = NULL;
    }
    meter->device->release(meter->device, buffer);
}

static wfx_status meter_write(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                              const void *from, size_t bytes, wfx_error *err)
{
    wfx_gpu *device = ((rig_meter *)gpu)->device;
    return device->write(device, to, offset_bytes, from, bytes, err);
}

static wfx_status meter_read(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                             size_t bytes, wfx_error *err)
{
    wfx_gpu *device = ((rig_meter *)gpu)->device;
    return device->read(device, to, from, offset_bytes, bytes, err);
}

static wfx_status meter_clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    wfx_gpu *device = ((rig_meter *)gpu)->device;
    return device->clear(device, buffer, err);
}

static wfx_status meter_find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                                    wfx_gpu_kernel **out, wfx_error *err)
{
    wfx_gpu *device = ((rig_meter *)gpu)->device;
    return device->find_kernel(device, program, name, out, err);
}

static wfx_status meter_launch(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    rig_meter *meter = (rig_meter *)gpu;
    meter->launches++;
    return meter->device->launch(meter->device, launch, err);
}

rig_meter rig_meter_on(wfx_device *device)
{
    return (rig_meter){
        .gpu = {meter_allocate, meter_release, meter_write, meter_read, meter_clear,
                meter_find_kernel, meter_launch},
        .device = &device->gpu,
    };
}

void rig_meter_take_over(rig_meter *to, const rig_meter *from)
{
    for (size_t i = 0; i < RIG_MAX_BUFFERS; i++)
        if (from->held[i].buffer)
            to->held[find_held(to, NULL)] = from->held[i];
    to->bytes += from->bytes;
}

static size_t bus_samples(wfx_bus bus)
{
    return bus.offset + bus.channels * bus.stride;
}

wfx_bus rig_bus_create(wfx_device *device, uint32_t channels, size_t frames, const double *samples)
{
    wfx_bus bus = {WFX_DOMAIN_GPU, channels, GUARD_FRAMES, .stride = frames + GUARD_FRAMES};
    const size_t bytes = bus_samples(bus) * sizeof(float);
    float *image = test_malloc(bytes);
    for (size_t i = 0; i < bus_samples(bus); i++)
        image[i] = NAN;
    for (size_t i = 0; samples && i < channels * frames; i++)
        image[bus.offset + i / frames * bus.stride + i % frames] = (float)samples[i];

    wfx_error err;
    expect_ok(device->gpu.allocate(&device->gpu, bytes, &bus.gpu, &err), &err);
    expect_ok(device->gpu.write(&device->gpu, bus.gpu, 0, image, bytes, &err), &err);
    test_free(image);
    return bus;
}

static wfx_pinned download(wfx_device *device, wfx_gpu_buffer *buffer, size_t bytes)
{
    wfx_error err;
    wfx_pinned pinned;
    wfx_gpu_event *event = NULL;
    expect_ok(device->pin(device, bytes, &pinned, &err), &err);
    expect_ok(device->create_event(device, &event, &err), &err);
    expect_ok(device->record(device, WFX_QUEUE_COMPUTE, event, &err), &err);
    expect_ok(device->follow(device, WFX_QUEUE_DOWNLOAD, event, &err), &err);
    expect_ok(device->download(device, WFX_QUEUE_DOWNLOAD, pinned.memory, buffer, bytes, &err),
              &err);
    expect_ok(device->record(device, WFX_QUEUE_DOWNLOAD, event, &err), &err);
    expect_ok(device->wait(device, event, &err), &err);
    device->destroy_event(device, event);
    return pinned;
}

double *rig_bus_read(wfx_device *device, wfx_bus bus)
{
    const size_t frames = bus.stride - GUARD_FRAMES;
    const wfx_pinned pinned = download(device, bus.gpu, bus_samples(bus) * sizeof(float));
    const float *image = pinned.memory;
    double *samples = calloc(bus.channels * frames, sizeof *samples);
    if (!samples)
        abort();

    for (size_t i = 0; i < bus_samples(bus); i++) {
        const size_t place = i % bus.stride;
        if (place >= GUARD_FRAMES)
            samples[i / bus.stride * frames + place - GUARD_FRAMES] = image[i];
        else if (!isnan(image[i]))
            fail_msg("sample %zu, outside the channels, was written", i);
    }
    device->unpin(device, pinned);
    return samples;
}
