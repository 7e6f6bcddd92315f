#include "tests/cuda_driver/rig.h"

extern const wfx_gpu_program wfx_gpu_probes;

test_rig rig;

int rig_open(void **state)
{
    (void)state;
    CUcontext context = NULL;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&rig.module, ((const wfx_cuda_code *)wfx_gpu_probes.cuda_fatbin)->fatbin));
    OK(cuStreamCreate(&rig.up, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&rig.compute, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&rig.down, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&rig.event, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < 2; i++) {
        OK(cuMemAlloc(&rig.buffers[i], RIG_BYTES));
        OK(cuMemsetD8Async(rig.buffers[i], 0, RIG_BYTES, rig.compute));
    }
    OK(cuMemHostAlloc((void **)&rig.in, RIG_BYTES, 0));
    OK(cuMemHostAlloc((void **)&rig.out, RIG_BYTES, 0));
    for (int i = 0; i < RIG_FLOATS; i++)
        rig.in[i] = 1.0f;
    OK(cuCtxSynchronize());
    standin_counts = (standin_tally){0};
    return 0;
}

int rig_close(void **state)
{
    (void)state;
    OK(cuCtxSynchronize());
    OK(cuMemFreeHost(rig.in));
    OK(cuMemFreeHost(rig.out));
    OK(cuMemFree(rig.buffers[0]));
    OK(cuMemFree(rig.buffers[1]));
    OK(cuEventDestroy(rig.event));
    OK(cuStreamDestroy(rig.up));
    OK(cuStreamDestroy(rig.compute));
    OK(cuStreamDestroy(rig.down));
    OK(cuModuleUnload(rig.module));
    OK(cuDevicePrimaryCtxRelease(0));
    return 0;
}

CUDA_KERNEL_NODE_PARAMS rig_params(const char *kernel, void **arguments)
{
    CUfunction function = NULL;
    OK(cuModuleGetFunction(&function, rig.module, kernel));
    return (CUDA_KERNEL_NODE_PARAMS){function,   1, 1, 1,
                                     RIG_FLOATS, 1, 1, .kernelParams = arguments};
}

void rig_launch(CUDA_KERNEL_NODE_PARAMS params)
{
    OK(cuLaunchKernel(params.func, params.gridDimX, params.gridDimY, 1, params.blockDimX, 1, 1,
                      params.sharedMemBytes, rig.compute, params.kernelParams, NULL));
}

void rig_upload(CUdeviceptr to)
{
    OK(cuMemcpyHtoDAsync(to, rig.in, RIG_BYTES, rig.up));
}

void rig_scale_and_add(CUdeviceptr data, float gain, uint32_t offset)
{
    rig_launch(rig_params("scale_and_add", (void *[]){&data, &gain, &offset, NULL}));
}

void rig_download(CUdeviceptr from)
{
    OK(cuMemcpyDtoHAsync(rig.out, from, RIG_BYTES, rig.down));
}

void rig_order(CUstream leader, CUstream follower)
{
    OK(cuEventRecord(rig.event, leader));
    OK(cuStreamWaitEvent(follower, rig.event, 0));
}

CUgraphNode rig_add_node(CUgraph graph, CUgraphNode after, float gain, uint32_t offset)
{
    void *arguments[] = {&rig.buffers[0], &gain, &offset, NULL};
    const CUDA_KERNEL_NODE_PARAMS params = rig_params("scale_and_add", arguments);
    CUgraphNode node = NULL;
    OK(cuGraphAddKernelNode(&node, graph, &after, after ? 1 : 0, &params));
    return node;
}
