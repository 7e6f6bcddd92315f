/* The command line of every GPU test program: `test_NAME cuda|opencl [small]`. */
#ifndef WFX_TESTS_DEVICE_OPEN_H
#define WFX_TESTS_DEVICE_OPEN_H

#include "host/device/device.h"

/* The back end named. Exits with the reason if it has no device: with 77, a skip, where that is a
 * missing NVIDIA GPU and WFX_REQUIRE_GPU is unset, and with 1 otherwise. */
wfx_backend test_gpu_backend(int argc, char **argv);

/* Opens that back end's first device, or exits likewise. Release it with wfx_device_close(). */
wfx_device *test_open_device(int argc, char **argv);

/* Whether to keep to the tiny cases that Oclgrind can afford. */
bool test_is_small(int argc, char **argv);

#endif
