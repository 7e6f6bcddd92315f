#include "host/engine/self_tests.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/device/cache.h"
#include "host/graph/phrase.h"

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

static wfx_status run_test(const wfx_self_test *test, wfx_backend backend, wfx_device *device,
                           wfx_error *err)
{
    wfx_services services;
    double residual_db = -INFINITY;
    wfx_status status = wfx_services_start(&services, 1, (wfx_listener){0}, err);
    if (status == WFX_OK)
        status = test->run(&services.host, &device->gpu, &residual_db, err);
    wfx_services_stop(&services);
    if (status != WFX_OK || residual_db <= test->limit_db)
        return status;

    wfx_phrase fault = {0};
    if (isfinite(residual_db))
        wfx_phrase_add(&fault, "an error of %.0f dB, where %.0f is allowed", residual_db,
                       test->limit_db);
    else
        wfx_phrase_add(&fault, "samples that are not numbers");
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "%s with %s driver %s fails the test of %s (%s), and would make wrong sound; "
                    "update the driver, or use --backend cpu",
                    device->info.name, wfx_backend_names[backend], device->info.release,
                    test->program->name, fault.text);
}

static wfx_status ensure_passed(const wfx_self_test *test, wfx_backend backend, wfx_device *device,
                                wfx_error *err)
{
    const wfx_gpu_program *program = test->program;
    size_t place = 0;
    while (place < WFX_MAX_TESTED_PROGRAMS - 1 && device->tested[place] &&
           device->tested[place] != program)
        place++;
    if (device->tested[place] == program)
        return WFX_OK;

    wfx_phrase folder = {0};
    wfx_phrase_add(&folder, "self-tests/%s", program->name);
    char *pass = describe_pass(device, program);
    wfx_status status = pass ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK && !has_passed(backend, device, folder.text, pass)) {
        status = run_test(test, backend, device, err);
        if (status == WFX_OK)
            wfx_device_cache_write(backend, &device->info, folder.text, pass);
    }
    if (status == WFX_OK)
        device->tested[place] = program;
    free(pass);
    return status;
}

wfx_status wfx_run_self_tests(const wfx_rack *rack, wfx_backend backend, wfx_device *device,
                              wfx_error *err)
{
    pthread_mutex_lock(&device->turn);
    wfx_status status = ensure_passed(&wfx_mix_self_test, backend, device, err);
    for (const wfx_slot *slot = rack->slots; slot < rack->slots + rack->count; slot++) {
        if (!slot->effect || wfx_slot_backend(slot, backend) != backend)
            continue;
        const wfx_self_test *const *tests = slot->entry->effect->self_tests;
        for (size_t i = 0; i < WFX_MAX_SELF_TESTS && tests[i] && status == WFX_OK; i++)
            status = ensure_passed(tests[i], backend, device, err);
    }
    pthread_mutex_unlock(&device->turn);
    return status;
}
