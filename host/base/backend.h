/* The back ends that a user can name. */
#ifndef WFX_BASE_BACKEND_H
#define WFX_BASE_BACKEND_H

#include <stdbool.h>

typedef enum wfx_backend {
    WFX_BACKEND_AUTO,
    WFX_BACKEND_CUDA,
    WFX_BACKEND_OPENCL,
    WFX_BACKEND_CPU,
    WFX_BACKEND_REFERENCE,
    WFX_BACKEND_COUNT,
} wfx_backend;

/* Indexed by wfx_backend, and ending in NULL so that it can be a parameter's words. */
extern const char *const wfx_backend_names[WFX_BACKEND_COUNT + 1];

static inline bool wfx_backend_is_gpu(wfx_backend backend)
{
    return backend == WFX_BACKEND_CUDA || backend == WFX_BACKEND_OPENCL;
}

#endif
