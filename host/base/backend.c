#include "host/base/backend.h"

#include <stddef.h>

const char *const wfx_backend_names[] = {"auto", "cuda", "opencl", "cpu", "reference", NULL};
