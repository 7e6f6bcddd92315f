#include "host/device/cuda_graph.h"

#include <stdlib.h>
#include <string.h>

/* A launch that owns its arguments. It has no padding, so two compare as bytes. */
typedef struct call {
    CUfunction function;
    uint32_t groups[2];
    uint32_t threads;
    uint32_t arg_count;
    uint64_t args[WFX_GPU_MAX_ARGS]; /* the driver reads as many bytes as the parameter has */
} call;

typedef struct step {
    call call;
    CUgraphNode node;
    bool changed; /* since the driver last saw it */
} step;

struct wfx_gpu_graph {
    step *steps;
    size_t capacity;
    size_t collected;
    size_t built;      /* steps in `ready`; 0 once it no longer has the kernels of `steps` */
    CUgraph outline;   /* kept because updates name its nodes */
    CUgraphExec ready; /* instantiated from `outline` */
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
            made.args[i] = arg->buffer->address;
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

static CUresult launch_alone(const wfx_cuda_driver *cu, call made, CUstream stream)
{
    void *values[WFX_GPU_MAX_ARGS + 1];
    const CUDA_KERNEL_NODE_PARAMS p = parameters(&made, values);
    return cu->cuLaunchKernel(p.func, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY,
                              p.blockDimZ, p.sharedMemBytes, stream, p.kernelParams, p.extra);
}

CUresult wfx_cuda_launch(const wfx_cuda_driver *cu, const wfx_gpu_launch *launch, CUstream stream)
{
    return launch_alone(cu, describe(launch), stream);
}

wfx_status wfx_cuda_graph_create(wfx_gpu_graph **out, wfx_error *err)
{
    *out = calloc(1, sizeof **out);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}

/* The driver keeps an instance that is still running until it has finished. */
static void discard(const wfx_cuda_driver *cu, wfx_gpu_graph *graph)
{
    if (graph->ready)
        cu->cuGraphExecDestroy(graph->ready);
    if (graph->outline)
        cu->cuGraphDestroy(graph->outline);
    graph->ready = NULL;
    graph->outline = NULL;
}

void wfx_cuda_graph_destroy(const wfx_cuda_driver *cu, wfx_gpu_graph *graph)
{
    discard(cu, graph);
    free(graph->steps);
    free(graph);
}

wfx_status wfx_cuda_graph_collect(wfx_gpu_graph *graph, const wfx_gpu_launch *launch,
                                  wfx_error *err)
{
    if (graph->collected == graph->capacity) {
        const size_t capacity = 2 * graph->capacity + 1;
        step *steps = reallocarray(graph->steps, capacity, sizeof *steps);
        if (!steps)
            return wfx_out_of_memory(err);
        graph->steps = steps;
        graph->capacity = capacity;
    }

    const call made = describe(launch);
    step *next = &graph->steps[graph->collected++];
    if (graph->collected > graph->built || next->call.function != made.function)
        graph->built = 0;
    next->changed = graph->built == 0 || memcmp(&next->call, &made, sizeof made) != 0;
    next->call = made;
    return WFX_OK;
}

CUresult wfx_cuda_graph_spill(const wfx_cuda_driver *cu, wfx_gpu_graph *graph, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < graph->collected && result == CUDA_SUCCESS; i++)
        result = launch_alone(cu, graph->steps[i].call, stream);
    graph->collected = graph->built = 0;
    return result;
}

/* Each step follows the one before, as it would on a stream. */
static CUresult build(const wfx_cuda_driver *cu, wfx_gpu_graph *graph, size_t count)
{
    discard(cu, graph);
    CUgraph outline = NULL;
    CUresult result = cu->cuGraphCreate(&outline, 0);
    if (result == CUDA_SUCCESS)
        graph->outline = outline;
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++) {
        void *values[WFX_GPU_MAX_ARGS + 1];
        const CUDA_KERNEL_NODE_PARAMS p = parameters(&graph->steps[i].call, values);
        const CUgraphNode *before = i > 0 ? &graph->steps[i - 1].node : NULL;
        result =
            cu->cuGraphAddKernelNode(&graph->steps[i].node, outline, before, before ? 1 : 0, &p);
    }

    CUgraphExec ready = NULL;
    if (result == CUDA_SUCCESS)
        result = cu->cuGraphInstantiateWithFlags(&ready, outline, 0);
    if (result == CUDA_SUCCESS)
        graph->ready = ready;
    return result;
}

/* Submissions that are already queued keep the arguments that they had. */
static CUresult update(const wfx_cuda_driver *cu, const wfx_gpu_graph *graph)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < graph->built && result == CUDA_SUCCESS; i++) {
        if (!graph->steps[i].changed)
            continue;
        void *values[WFX_GPU_MAX_ARGS + 1];
        const CUDA_KERNEL_NODE_PARAMS p = parameters(&graph->steps[i].call, values);
        result = cu->cuGraphExecKernelNodeSetParams(graph->ready, graph->steps[i].node, &p);
    }
    return result;
}

CUresult wfx_cuda_graph_submit(const wfx_cuda_driver *cu, wfx_gpu_graph *graph, CUstream stream)
{
    const size_t count = graph->collected;
    graph->collected = 0;
    if (count == 0)
        return CUDA_SUCCESS;

    const CUresult result = count == graph->built ? update(cu, graph) : build(cu, graph, count);
    graph->built = result == CUDA_SUCCESS ? count : 0;
    return result == CUDA_SUCCESS ? cu->cuGraphLaunch(graph->ready, stream) : result;
}
