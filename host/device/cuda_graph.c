#include "host/device/cuda_graph.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The driver holds about a thousand, and then a launch waits for room with no time-out. */
    MAX_QUEUED_LAUNCHES = 256,
    MAX_GRAPH_LAUNCHES = 1024,
};

/* A launch that owns its arguments. It has no padding, so two compare as bytes. */
typedef struct call {
    CUfunction function;
    uint32_t groups[2];
    uint32_t threads;
    uint32_t arg_count;
    uint64_t args[WFX_GPU_MAX_ARGS]; /* the driver reads as many bytes as the parameter has */
} call;

typedef struct step {
    call call; /* as the driver last saw it */
    CUgraphNode node;
} step;

/* The driver's graph of one sequence of kernels. */
typedef struct instance {
    step *steps;
    size_t count;      /* 0 until it is built */
    CUgraph outline;   /* kept because updates name its nodes */
    CUgraphExec ready; /* instantiated from `outline` */
} instance;

struct wfx_gpu_graph {
    instance latest, previous; /* by their last use; a long glide returns to the previous one */
    size_t collected, last_count;
    unsigned repeats;               /* blocks in a row with these kernels */
    call calls[MAX_GRAPH_LAUNCHES]; /* this block's, and beyond them the last one's */
};

static call describe(const wfx_gpu_launch *launch)
{
    call made = {.function = launch->kernel->function,
                 .groups = {launch->groups[0], launch->groups[1]},
                 .threads = launch->threads,
                 .arg_count = (uint32_t)launch->arg_count};
    for (size_t i = 0; i < launch->arg_count; i++) {
        const wfx_gpu_arg *arg = &launch->args[i];
        if (arg->type != WFX_ARG_BUFFER)
            memcpy(&made.args[i], &arg->u32, sizeof arg->u32);
        else if (arg->buffer)
            made.args[i] = arg->buffer->block->address;
    }
    return made;
}

/* The result borrows `made` and `values`. The driver copies both before it returns. */
static CUDA_KERNEL_NODE_PARAMS parameters(call *made, void **values)
{
    for (size_t i = 0; i < made->arg_count; i++)
        values[i] = &made->args[i];
    values[made->arg_count] = NULL;
    return (CUDA_KERNEL_NODE_PARAMS){.func = made->function,
                                     .gridDimX = made->groups[0],
                                     .gridDimY = made->groups[1],
                                     .gridDimZ = 1,
                                     .blockDimX = made->threads,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = values};
}

static CUresult launch_alone(wfx_cuda *self, call made)
{
    CUstream stream = self->streams[WFX_QUEUE_COMPUTE];
    if (++self->launches % MAX_QUEUED_LAUNCHES == 0) {
        const CUresult result = wfx_cuda_await_stream(self, stream);
        if (result != CUDA_SUCCESS)
            return result;
    }
    void *values[WFX_GPU_MAX_ARGS + 1];
    const CUDA_KERNEL_NODE_PARAMS p = parameters(&made, values);
    return self->cu.cuLaunchKernel(p.func, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX,
                                   p.blockDimY, p.blockDimZ, p.sharedMemBytes, stream,
                                   p.kernelParams, p.extra);
}

static CUresult launch_each(wfx_cuda *self, const call *calls, size_t count)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
        result = launch_alone(self, calls[i]);
    return result;
}

CUresult wfx_cuda_graph_spill(wfx_cuda *self)
{
    wfx_gpu_graph *graph = self->collecting;
    if (!graph)
        return CUDA_SUCCESS;
    const size_t count = graph->collected;
    self->collecting = NULL;
    graph->collected = 0;
    return launch_each(self, graph->calls, count);
}

CUresult wfx_cuda_launch(wfx_cuda *self, const wfx_gpu_launch *launch)
{
    const CUresult result = wfx_cuda_graph_spill(self);
    return result == CUDA_SUCCESS ? launch_alone(self, describe(launch)) : result;
}

wfx_status wfx_cuda_graph_create(wfx_gpu_graph **out, wfx_error *err)
{
    *out = calloc(1, sizeof **out);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}

/* The driver keeps an instance that is still running until it has finished. */
static void discard(const wfx_cuda_driver *cu, instance *old)
{
    if (old->ready)
        cu->cuGraphExecDestroy(old->ready);
    if (old->outline)
        cu->cuGraphDestroy(old->outline);
    free(old->steps);
    *old = (instance){0};
}

void wfx_cuda_graph_destroy(const wfx_cuda_driver *cu, wfx_gpu_graph *graph)
{
    discard(cu, &graph->latest);
    discard(cu, &graph->previous);
    free(graph);
}

bool wfx_cuda_graph_collect(wfx_cuda *self, const wfx_gpu_launch *launch)
{
    wfx_gpu_graph *graph = self->collecting;
    if (!graph || graph->collected == MAX_GRAPH_LAUNCHES)
        return false;
    call *next = &graph->calls[graph->collected++];
    if (next->function != launch->kernel->function)
        graph->repeats = 0;
    *next = describe(launch);
    return true;
}

/* Each step follows the one before, as it would on a stream. */
static CUresult build(const wfx_cuda_driver *cu, instance *out, const call *calls, size_t count)
{
    discard(cu, out);
    step *steps = out->steps = calloc(count, sizeof *steps);
    CUgraph outline = NULL;
    CUresult result = steps ? cu->cuGraphCreate(&outline, 0) : CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS)
        out->outline = outline;
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++) {
        void *values[WFX_GPU_MAX_ARGS + 1];
        steps[i].call = calls[i];
        const CUDA_KERNEL_NODE_PARAMS p = parameters(&steps[i].call, values);
        const CUgraphNode *before = i > 0 ? &steps[i - 1].node : NULL;
        result = cu->cuGraphAddKernelNode(&steps[i].node, outline, before, before ? 1 : 0, &p);
    }

    CUgraphExec ready = NULL;
    if (result == CUDA_SUCCESS)
        result = cu->cuGraphInstantiateWithFlags(&ready, outline, 0);
    if (result == CUDA_SUCCESS)
        *out = (instance){steps, count, outline, ready};
    return result;
}

static bool has_kernels(const instance *own, const call *calls, size_t count)
{
    bool same = own->count == count;
    for (size_t i = 0; i < count && same; i++)
        same = own->steps[i].call.function == calls[i].function;
    return same;
}

/* Submissions that are already queued keep the arguments that they had. */
static CUresult update(const wfx_cuda_driver *cu, const instance *own, const call *calls)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < own->count && result == CUDA_SUCCESS; i++) {
        step *next = &own->steps[i];
        if (memcmp(&next->call, &calls[i], sizeof *calls) == 0)
            continue;
        void *values[WFX_GPU_MAX_ARGS + 1];
        next->call = calls[i];
        const CUDA_KERNEL_NODE_PARAMS p = parameters(&next->call, values);
        result = cu->cuGraphExecKernelNodeSetParams(own->ready, next->node, &p);
    }
    return result;
}

CUresult wfx_cuda_graph_submit(wfx_cuda *self, wfx_gpu_graph *graph)
{
    const call *calls = graph->calls;
    const size_t count = graph->collected;
    const bool recurs = count == graph->last_count && !self->handle.device.transient;
    graph->repeats = recurs ? graph->repeats + 1 : 1;
    graph->last_count = count;
    graph->collected = 0;
    if (count == 0)
        return CUDA_SUCCESS;

    CUresult result = CUDA_SUCCESS;
    if (!has_kernels(&graph->latest, calls, count)) {
        const instance older = graph->latest;
        if (!has_kernels(&graph->previous, calls, count)) {
            if (older.count > 0 && graph->repeats < WFX_GRAPH_REBUILD_BLOCKS)
                return launch_each(self, calls, count);
            result = build(&self->cu, &graph->previous, calls, count);
        }
        graph->latest = graph->previous;
        graph->previous = older;
    }
    if (result == CUDA_SUCCESS)
        result = update(&self->cu, &graph->latest, calls);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuGraphLaunch(graph->latest.ready, self->streams[WFX_QUEUE_COMPUTE]);
    return result;
}
