#include "host/context/self_tests.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/context/services.h"
#include "host/device/cache.h"

/* What the cache holds for a pass: all that decides which code the GPU runs. free() it. */
static char *describe_pass(const wfx_device *device, const wfx_gpu_program *program)
{
    char *text = NULL;
    return asprintf(&text, "driver %s\ncompiler %d\n%s", device->info.release,
                    wfx_device_compiler_version(&device->info, program), program->opencl_source) < 0
               ? NULL
               : text;
}

static bool has_passed(wfx_backend backend, const wfx_device *device, const char *folder,
                       const char *pass)
{
    const size_t bytes = strlen(pass) + 2;
    char *text = malloc(bytes);
    const bool passed = text &&
                        wfx_device_cache_read(backend, &device->info, folder, text, bytes) &&
                        strcmp(text, pass) == 0;
    free(text);
    return passed;
}

static wfx_status run_test(wfx_context *context, wfx_gpu_handle gpu, const wfx_self_test *test,
                           wfx_error *err)
{
    const wfx_services services = wfx_services_of(context, 1, (wfx_listener){0});
    double residual_db = -INFINITY;
    const wfx_status status = test->run(&services.host, &gpu.device->gpu, &residual_db, err);
    if (status != WFX_OK || residual_db <= test->limit_db)
        return status;

    if (isfinite(residual_db))
        wfx_error_set(err, "an error of %.0f dB, where %.0f is allowed", residual_db,
                      test->limit_db);
    else
        wfx_error_set(err, "samples that are not numbers");
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "%s with %s driver %s fails the test of %s (%s), and would make wrong sound; "
                    "update the driver, or use option 'backend=cpu'",
                    gpu.device->info.name, wfx_backend_names[gpu.shared->backend],
                    gpu.device->info.release, test->program->name, err->message);
}

static wfx_status run_unless_cached(wfx_context *context, wfx_gpu_handle gpu,
                                    const wfx_self_test *test, wfx_error *err)
{
    char folder[NAME_MAX];
    snprintf(folder, sizeof folder, "self-tests/%s", test->program->name);
    char *pass = describe_pass(gpu.device, test->program);
    wfx_status status = pass ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK && !has_passed(gpu.shared->backend, gpu.device, folder, pass)) {
        status = run_test(context, gpu, test, err);
        if (status == WFX_OK)
            wfx_device_cache_write(gpu.shared->backend, &gpu.device->info, folder, pass);
    }
    free(pass);
    return status;
}

wfx_status wfx_run_self_test(wfx_context *context, wfx_gpu_handle gpu, const wfx_self_test *test,
                             wfx_error *err)
{
    pthread_mutex_lock(&gpu.shared->lock);
    const wfx_gpu_program **place = gpu.shared->tested;
    while (place < gpu.shared->tested + WFX_MAX_TESTED_PROGRAMS - 1 && *place &&
           *place != test->program)
        place++;
    const wfx_status status =
        *place == test->program ? WFX_OK : run_unless_cached(context, gpu, test, err);
    if (status == WFX_OK)
        *place = test->program;
    pthread_mutex_unlock(&gpu.shared->lock);
    return status;
}
