/* The measurement runs on any device, and what it finds comes back from the cache. */
#include "tests/support/signals.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "host/device/rates.h"
#include "tests/device/open.h"

static wfx_backend backend;
static wfx_device_info info;
static wfx_rates measured;
static char folder[] = "/tmp/warpfx-rates-XXXXXX";

static int measure(void **state)
{
    (void)state;
    wfx_device *device;
    wfx_error err;
    /* The stand-in fills what it allocates, and a small GPU keeps that quick. */
    setenv("WFX_STANDIN_MEMORY", "16000000", 1);
    expect_ok(wfx_device_open_timed(backend, 0, &device, &measured, &err), &err);
    info = device->info;
    wfx_device_close(device);
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        print_message("%s %g\n", wfx_rate_names[rate], measured.of[rate]);
    return mkdtemp(folder) ? setenv("XDG_CACHE_HOME", folder, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    return remove(path);
}

static int remove_cache(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void measured_rates_are_credible_and_come_back_exactly(void **state)
{
    (void)state;
    wfx_rates recalled;
    assert_false(wfx_rates_recall(backend, &info, &recalled));
    wfx_rates_remember(backend, &info, &measured);
    assert_true(wfx_rates_recall(backend, &info, &recalled));
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        assert_true(recalled.of[rate] == measured.of[rate]);
}

static void each_back_end_gpu_and_driver_has_its_own(void **state)
{
    (void)state;
    wfx_rates recalled;
    wfx_rates_remember(backend, &info, &measured);
    const wfx_backend other = backend == WFX_BACKEND_CUDA ? WFX_BACKEND_OPENCL : WFX_BACKEND_CUDA;
    assert_false(wfx_rates_recall(other, &info, &recalled));

    wfx_device_info others[] = {info, info, info};
    memset(others[0].name, '/', sizeof info.name - 1);
    memset(others[1].driver, '9', sizeof info.driver - 1);
    others[2].compute_units++;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        assert_false(wfx_rates_recall(backend, &others[i], &recalled));
        wfx_rates_remember(backend, &others[i], &measured);
        assert_true(wfx_rates_recall(backend, &others[i], &recalled));
    }
}

int main(int argc, char **argv)
{
    backend = test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measured_rates_are_credible_and_come_back_exactly),
        cmocka_unit_test(each_back_end_gpu_and_driver_has_its_own),
    };
    return cmocka_run_group_tests(tests, measure, remove_cache);
}
