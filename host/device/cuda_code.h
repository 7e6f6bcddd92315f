/* Which of a program's CUDA builds a driver can load. Nothing here needs the driver or cuda.h. */
#ifndef WFX_DEVICE_CUDA_CODE_H
#define WFX_DEVICE_CUDA_CODE_H

#include <warpfx/gpu.h>

/* Picks what to give cuModuleLoadData() on a driver of `driver_version`, such as 12020 for 12.2.
 * The program owns *image. On failure *image is NULL, and err calls the program `subject`.
 * Errors: WFX_ERR_DEVICE. [any thread] */
wfx_status wfx_cuda_choose_image(const wfx_gpu_program *program, const char *subject,
                                 int driver_version, const void **image, wfx_error *err);

/* The same for warpfx's own programs, which are all built alike. */
wfx_status wfx_cuda_check_built_in(int driver_version, wfx_error *err);

#endif
