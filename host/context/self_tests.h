/* Keeps a driver that miscompiles from making wrong sound. */
#ifndef WFX_CONTEXT_SELF_TESTS_H
#define WFX_CONTEXT_SELF_TESTS_H

#include <warpfx/plugin.h>

#include "host/context/context.h"

/* Runs a program's known-answer test, unless the GPU or the user's cache says that it has passed.
 * Errors: WFX_ERR_DEVICE, which names the driver if the test fails; WFX_ERR_MEMORY. */
wfx_status wfx_run_self_test(wfx_context *context, wfx_gpu_handle gpu, const wfx_self_test *test,
                             wfx_error *err);

#endif
