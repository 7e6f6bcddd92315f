/* Launches as CUDA takes them: one at a time, or collected and submitted as a graph. All calls
 * to the driver need the context to be current, and the compute stream to exist. */
#ifndef WFX_DEVICE_CUDA_GRAPH_H
#define WFX_DEVICE_CUDA_GRAPH_H

#include "host/device/cuda_context.h"

/* Queues a launch by itself, after any that were collected. */
CUresult wfx_cuda_launch(wfx_cuda *self, const wfx_gpu_launch *launch);

wfx_status wfx_cuda_graph_create(wfx_gpu_graph **out, wfx_error *err);
void wfx_cuda_graph_destroy(const wfx_cuda_driver *cu, wfx_gpu_graph *graph);

/* Adds a launch to the next submission. False if nothing is being collected, or no more fit. */
bool wfx_cuda_graph_collect(wfx_cuda *self, const wfx_gpu_launch *launch);

/* Ends any collection, and queues what it holds as single launches. */
CUresult wfx_cuda_graph_spill(wfx_cuda *self);

/* Queues what has been collected. */
CUresult wfx_cuda_graph_submit(wfx_cuda *self, wfx_gpu_graph *graph);

#endif
