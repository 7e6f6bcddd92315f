/* A filter with no header, in each format. Its taps are finite, and a refusal names the file. */
#include <math.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"
#include "host/io/clip.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    for (wfx_taps_format format = WFX_TAPS_TEXT; format <= WFX_TAPS_DOUBLE; format++) {
        wfx_clip clip;
        wfx_error err = {""};
        if (wfx_clip_read_taps(NULL, path, format, (wfx_listener){0}, &clip, &(wfx_layout){0},
                               &err) != WFX_OK) {
            fuzz_require(!clip.memory && strstr(err.message, path));
            continue;
        }
        fuzz_require(clip.frames > 0 && clip.frames <= size && clip.bus.channels == 1);
        fuzz_require(!clip.rate_hz ||
                     (clip.rate_hz >= WFX_MIN_RATE_HZ && clip.rate_hz <= WFX_MAX_RATE_HZ));
        for (size_t i = 0; i < clip.frames; i++)
            fuzz_require(isfinite(clip.bus.f64[i]));
        wfx_memory_release(clip.memory);
    }
    return 0;
}
