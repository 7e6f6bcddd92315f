/* The back ends that a user can name. */
#ifndef WFX_BASE_BACKEND_H
#define WFX_BASE_BACKEND_H

#include <warpfx/plan.h>

/* Indexed by wfx_backend, and ending in NULL so that it can be a parameter's words. */
extern const char *const wfx_backend_names[WFX_BACKEND_COUNT + 1];

static inline bool wfx_backend_is_gpu(wfx_backend backend)
{
    return backend == WFX_BACKEND_CUDA || backend == WFX_BACKEND_OPENCL;
}

static inline wfx_domain wfx_domain_of(wfx_backend backend)
{
    if (wfx_backend_is_gpu(backend))
        return WFX_DOMAIN_GPU;
    return backend == WFX_BACKEND_REFERENCE ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32;
}

#endif
