/* What the GPU programs' known-answer tests share. */
#ifndef WFX_EFFECTS_SELF_TEST_H
#define WFX_EFFECTS_SELF_TEST_H

#include <warpfx/plugin.h>

typedef struct wfx_test_glide {
    size_t param;
    double number;
    uint32_t frames;
} wfx_test_glide;

/* Noise through two paths of one effect. */
typedef struct wfx_path_test {
    const void *effect;
    const wfx_path *gpu_path, *reference_path;
    uint32_t channels;     /* in and out */
    uint32_t block_frames; /* that the GPU's path is planned for */
    uint32_t call_frames, calls;
    const wfx_test_glide *glides; /* which begin with the first call */
    size_t glide_count;
} wfx_path_test;

/* Raises *residual_db to that of the GPU's path. Errors: WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
wfx_status wfx_path_test_run(const wfx_path_test *test, const wfx_host *host, wfx_gpu *gpu,
                             double *residual_db, wfx_error *err);

/* Raises *residual_db to that of `got`. A NaN stays. */
void wfx_raise_residual(double *residual_db, const double *got, const double *want, size_t count);

#endif
