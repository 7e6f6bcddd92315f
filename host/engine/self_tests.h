/* Keeps a driver that miscompiles from making wrong sound. */
#ifndef WFX_ENGINE_SELF_TESTS_H
#define WFX_ENGINE_SELF_TESTS_H

#include "host/engine/rack.h"

/* Runs the known-answer test of each program that the rack may give the device, unless the user's
 * cache says that it has passed. It takes the device's turn.
 * Errors: WFX_ERR_DEVICE, which names the driver if a test fails; WFX_ERR_MEMORY. */
wfx_status wfx_run_self_tests(const wfx_rack *rack, wfx_backend backend, wfx_device *device,
                              wfx_error *err);

/* That of kernels/gpu/mix.cl, which the engine may use around any effect. */
extern const wfx_self_test wfx_mix_self_test;

#endif
