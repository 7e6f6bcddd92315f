#include "tests/device/open.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77 };

static wfx_backend named_backend(int argc, char **argv)
{
    for (wfx_backend backend = 0; argc > 1 && backend < WFX_BACKEND_COUNT; backend++)
        if (wfx_backend_is_gpu(backend) && strcmp(argv[1], wfx_backend_names[backend]) == 0)
            return backend;
    fprintf(stderr, "usage: %s cuda|opencl [small]\n", argv[0]);
    exit(EXIT_FAILURE);
}

wfx_backend test_gpu_backend(int argc, char **argv)
{
    const wfx_backend backend = named_backend(argc, argv);
    wfx_device_info info;
    wfx_error err;
    if (wfx_device_describe(backend, 0, &info, &err) == WFX_OK)
        return backend;

    const bool skip = backend == WFX_BACKEND_CUDA && !getenv("WFX_REQUIRE_GPU");
    fprintf(stderr, "%s: %s\n", skip ? "skipped" : "failed", err.message);
    exit(skip ? EXIT_SKIPPED : EXIT_FAILURE);
}

wfx_device *test_open_device(int argc, char **argv)
{
    wfx_device *device = NULL;
    wfx_error err;
    if (wfx_device_open(test_gpu_backend(argc, argv), 0, &device, &err) != WFX_OK) {
        fprintf(stderr, "failed: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
    return device;
}

bool test_is_small(int argc, char **argv)
{
    return argc > 2 && strcmp(argv[2], "small") == 0;
}
