#include "tests/fuzz/render.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/warpfx.h>

#include "host/base/memory.h"
#include "tests/fuzz/fuzz.h"

enum { FRAMES = 64 };

static void play(wfx_processor *processor, uint32_t channels)
{
    const uint32_t outputs = wfx_processor_plan(processor)->all_outputs;
    const wfx_bus in = wfx_memory_bus(WFX_DOMAIN_F32, channels, FRAMES);
    const wfx_bus out = wfx_memory_bus(WFX_DOMAIN_F32, outputs, FRAMES);
    for (uint32_t channel = 0; channel < channels; channel++)
        *wfx_bus_f32(in, channel) = 1;
    fuzz_require(wfx_processor_process_bus(processor, in, out, FRAMES) == WFX_OK);
    for (uint32_t channel = 0; channel < outputs; channel++)
        for (size_t i = 0; i < FRAMES; i++)
            fuzz_require(isfinite(wfx_bus_f32(out, channel)[i]));
    wfx_memory_release(in.f32);
    wfx_memory_release(out.f32);
}

void fuzz_render(const char *const *words, uint32_t rate_hz, uint32_t channels)
{
    wfx_config *config;
    wfx_processor *processor;
    fuzz_require(wfx_config_create(&config) == WFX_OK);
    fuzz_require(wfx_config_set(config, "backend", "cpu") == WFX_OK);
    fuzz_require(wfx_config_set(config, "threads", "1") == WFX_OK);
    fuzz_require(wfx_config_add_words(config, words) == WFX_OK);
    if (wfx_processor_create_offline(config, rate_hz, channels, FRAMES, &processor) == WFX_OK)
        play(processor, channels);
    else
        fuzz_require(*wfx_last_error());
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
}
