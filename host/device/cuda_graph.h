/* Launches as CUDA takes them: one at a time, or collected and submitted as a graph. All calls
 * need the device's context to be current. */
#ifndef WFX_DEVICE_CUDA_GRAPH_H
#define WFX_DEVICE_CUDA_GRAPH_H

#include "host/device/cuda_driver.h"

/* Queues a launch by itself. */
CUresult wfx_cuda_launch(const wfx_cuda_driver *cu, const wfx_gpu_launch *launch, CUstream stream);

wfx_status wfx_cuda_graph_create(wfx_gpu_graph **out, wfx_error *err);

/* Its last submission must have finished. */
void wfx_cuda_graph_destroy(const wfx_cuda_driver *cu, wfx_gpu_graph *graph);

/* Adds a launch to the next submission. Allocates only for a longer run than any before. */
wfx_status wfx_cuda_graph_collect(wfx_gpu_graph *graph, const wfx_gpu_launch *launch,
                                  wfx_error *err);

/* Queues what has been collected as single launches, and forgets it. */
CUresult wfx_cuda_graph_spill(const wfx_cuda_driver *cu, wfx_gpu_graph *graph, CUstream stream);

/* Queues what has been collected, and starts a new collection. */
CUresult wfx_cuda_graph_submit(const wfx_cuda_driver *cu, wfx_gpu_graph *graph, CUstream stream);

#endif
