/* An EQ file. What is accepted is a stable filter, and a refusal names the file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/eq/settings.h"
#include "tests/fuzz/fuzz.h"

/* Low, which keeps the fit of a graphic curve short. */
enum { RATE_HZ = 4000 };

static char *settings;

static wfx_status read_text(const char *path, char **out, wfx_error *err)
{
    (void)path, (void)err;
    *out = settings;
    return WFX_OK;
}

static void tell(const wfx_host *host, wfx_severity severity, const char *format, ...)
{
    (void)host, (void)severity, (void)format;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const wfx_host host = {.release = free, .read_text = read_text, .tell = tell};
    wfx_cascade cascade = {.stream = {.rate_hz = RATE_HZ, .channels = 1}};
    wfx_error err = {""};
    settings = fuzz_text(data, size);
    if (wfx_settings_read(&host, "eq.txt", size % 2 ? 0 : 48000, &cascade, &err) != WFX_OK) {
        fuzz_require(strstr(err.message, "eq.txt:") == err.message);
        return 0;
    }
    fuzz_require(isfinite(cascade.gain_db) &&
                 wfx_bands_ring_frames(cascade.bands, cascade.count, RATE_HZ) >= 0);
    for (size_t i = 0; i < cascade.count; i++) {
        const wfx_svf svf = wfx_svf_of(cascade.bands[i], RATE_HZ);
        fuzz_require(svf.g > 0 && svf.k > 0);
        fuzz_require(isfinite(svf.g + svf.k + svf.direct + svf.band + svf.low));
    }
    return 0;
}
