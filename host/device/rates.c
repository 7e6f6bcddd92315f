/* A device's rates in the cache, with a name and a number on each line. */
#include "host/device/rates.h"

#include <stdlib.h>
#include <string.h>

#include "host/device/cache.h"

enum { TEXT_BYTES = 512 };

const char *const wfx_rate_names[WFX_RATE_COUNT] = {
    "start_seconds",           "launch_seconds",
    "round_trip_seconds",      "transfer_bytes_per_second",
    "memory_bytes_per_second", "flops_per_second",
};

/* Far wider than any device, and false for a NaN. */
static bool is_credible(wfx_rate rate, double value)
{
    return rate <= WFX_TRIP_SECONDS ? value >= 1e-9 && value <= 1e3 : value >= 1 && value <= 1e18;
}

static bool parse(const char *text, wfx_rates *out)
{
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++) {
        const size_t length = strlen(wfx_rate_names[rate]);
        if (strncmp(text, wfx_rate_names[rate], length) != 0)
            return false;
        char *end;
        out->of[rate] = strtod(text + length, &end);
        if (*end != '\n' || !is_credible(rate, out->of[rate]))
            return false;
        text = end + 1;
    }
    return true;
}

bool wfx_rates_recall(wfx_backend backend, const wfx_device_info *info, wfx_rates *out)
{
    char text[TEXT_BYTES];
    return wfx_device_cache_read(backend, info, "gpus", text, sizeof text) && parse(text, out);
}

void wfx_rates_remember(wfx_backend backend, const wfx_device_info *info, const wfx_rates *rates)
{
    char text[TEXT_BYTES];
    size_t length = 0;
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s %.17g\n",
                                   wfx_rate_names[rate], rates->of[rate]);
    wfx_device_cache_write(backend, info, "gpus", text);
}
