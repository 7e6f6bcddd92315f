/* One short text, as each of these: a value that a plugin shows, the kernel's list of cgroups, a
 * GPU's remembered rates, and the path and Host of a request for the page. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/cgroup.h"
#include "host/device/cache.h"
#include "host/device/rates.h"
#include "host/page/endpoint.h"
#include "host/plugins/quantity.h"
#include "tests/fuzz/fuzz.h"

#define TOKEN "0123456789abcdef0123456789abcdef"

static char *text;

/* The linker sends wfx_device_cache_read() here. */
__typeof__(wfx_device_cache_read) __wrap_wfx_device_cache_read;
bool __wrap_wfx_device_cache_read(wfx_backend backend, const wfx_device_info *info,
                                  const char *folder, char *out, size_t bytes)
{
    (void)backend, (void)info, (void)folder;
    snprintf(out, bytes, "%s", text);
    return true;
}

static void read_as_quantity(void)
{
    wfx_quantity quantity;
    if (!wfx_quantity_read(text, &quantity))
        return;
    wfx_quantity_convert(&quantity, "ms");
    fuzz_require(wfx_quantity_shows(&quantity, quantity.number));
}

static void read_as_rates(void)
{
    wfx_rates rates;
    if (!wfx_rates_recall(WFX_BACKEND_OPENCL, NULL, &rates))
        return;
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        fuzz_require(isnormal(rates.of[rate]) && rates.of[rate] > 0);
}

static void read_as_request(void)
{
    static const wfx_endpoint endpoint = {.host = "studio", .port = "80", .token = TOKEN};
    const bool has_token = !strncmp(text, "/" TOKEN "/", strlen("/" TOKEN "/"));
    fuzz_require(has_token == (wfx_endpoint_resource(&endpoint, text) != NULL));
    const bool is_own = !strcasecmp(text, "studio") || !strcasecmp(text, "studio:80");
    fuzz_require(is_own == wfx_endpoint_admits(&endpoint, -1, text, NULL) || !*text ||
                 !strcmp(text, ":80"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    text = fuzz_text(data, size);
    read_as_quantity();
    read_as_rates();
    read_as_request();
    fuzz_require(wfx_cgroup_memory_limit(fuzz_file(data, size), "/dev/null") == UINT64_MAX);
    free(text);
    return 0;
}
