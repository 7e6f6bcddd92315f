#include "host/plugins/native/internal.h"

#include <string.h>

#include <warpfx/counts.h>

/* A buffer's size is kept in front of it, in as many bytes as keep it aligned. */
enum { HEADER_BYTES = 64, GROUPS_PER_TASK = 16 };

static const wfx_host *host_of(const wfx_gpu *gpu)
{
    return ((const wfx_soft_gpu *)gpu)->host;
}

static size_t *header_of(wfx_gpu_buffer *buffer)
{
    return (size_t *)((char *)buffer - HEADER_BYTES);
}

static wfx_status allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    *out = NULL;
    char *memory = bytes <= PTRDIFF_MAX ? host_of(gpu)->allocate(HEADER_BYTES + bytes) : NULL;
    if (!memory)
        return wfx_out_of_memory(err);
    *out = (wfx_gpu_buffer *)(memory + HEADER_BYTES);
    /* Touches every page now, which the audio thread must not be the first to do. */
    memset(*out, 0, bytes);
    *header_of(*out) = bytes;
    return WFX_OK;
}

static void release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    if (buffer)
        host_of(gpu)->release(header_of(buffer));
}

static wfx_status copy(void *to, const void *from, size_t bytes, wfx_gpu_buffer *buffer,
                       size_t offset_bytes, wfx_error *err)
{
    const size_t room = *header_of(buffer);
    if (offset_bytes > room || bytes > room - offset_bytes)
        return wfx_fail(err, WFX_ERR_DEVICE, "a copy of %zu bytes at %zu overruns a buffer of %zu",
                        bytes, offset_bytes, room);
    memcpy(to, from, bytes);
    return WFX_OK;
}

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    (void)gpu;
    return copy((char *)to + offset_bytes, from, bytes, to, offset_bytes, err);
}

static wfx_status read_buffer(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                              size_t bytes, wfx_error *err)
{
    (void)gpu;
    return copy(to, (char *)from + offset_bytes, bytes, from, offset_bytes, err);
}

static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    (void)gpu;
    (void)err;
    memset(buffer, 0, *header_of(buffer));
    return WFX_OK;
}

static wfx_status find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err)
{
    const wfx_c_build *build = ((const wfx_soft_gpu *)gpu)->builds;
    while (build && build->program && build->program != program)
        build++;
    for (const wfx_c_kernel *kernel = build ? build->kernels : NULL; kernel && kernel->name;
         kernel++)
        if (!strcmp(kernel->name, name)) {
            *out = (wfx_gpu_kernel *)kernel;
            return WFX_OK;
        }
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "%s has no C build of a kernel %s; check the name, and if that file uses "
                    "shuffle_xor(), give the plugin a cpu path",
                    program->name, name);
}

static uint64_t group_count(const wfx_gpu_launch *launch)
{
    return (uint64_t)launch->groups[0] * launch->groups[1];
}

static void run_groups(void *context, size_t task, unsigned thread)
{
    (void)thread;
    const wfx_gpu_launch *launch = context;
    const uint64_t end = wfx_min((task + 1) * GROUPS_PER_TASK, group_count(launch));
    for (uint64_t group = task * GROUPS_PER_TASK; group < end; group++)
        ((const wfx_c_kernel *)launch->kernel)
            ->run_group(launch->args, (uint32_t)(group % launch->groups[0]),
                        (uint32_t)(group / launch->groups[0]), launch->threads);
}

static wfx_status launch_kernel(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    static const char *const makers[] = {[WFX_ARG_BUFFER] = "wfx_arg_buffer",
                                         [WFX_ARG_U32] = "wfx_arg_u32",
                                         [WFX_ARG_F32] = "wfx_arg_f32"};
    const wfx_c_kernel *kernel = (const wfx_c_kernel *)launch->kernel;
    if (launch->arg_count != kernel->arg_count)
        return wfx_fail(err, WFX_ERR_DEVICE, "kernel %s takes %zu arguments, and was given %zu",
                        kernel->name, kernel->arg_count, launch->arg_count);
    for (size_t i = 0; i < launch->arg_count; i++)
        if (launch->args[i].type != kernel->arg_types[i])
            return wfx_fail(err, WFX_ERR_DEVICE,
                            "argument %zu of kernel %s is of the wrong type; make it with %s()",
                            i + 1, kernel->name, makers[kernel->arg_types[i]]);

    host_of(gpu)->parallel(host_of(gpu), wfx_divide_up(group_count(launch), GROUPS_PER_TASK),
                           run_groups, (void *)launch);
    return WFX_OK;
}

wfx_soft_gpu wfx_soft_gpu_on(const wfx_host *host, const wfx_c_build *builds)
{
    return (wfx_soft_gpu){
        {allocate, release, write_buffer, read_buffer, clear, find_kernel, launch_kernel},
        host,
        builds};
}
