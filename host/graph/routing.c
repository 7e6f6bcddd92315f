#include "host/graph/routing.h"

static const wfx_param written = {"bus", "the name to give the signal", .type = WFX_PARAM_NAME};

static const wfx_param params[] = {
    [WFX_ROUTING_BUS] = {"bus", "an earlier tap, another input, or 'in' for the chain's input",
                         .type = WFX_PARAM_NAME},
    [WFX_ROUTING_LEVEL] = {"level", "level of the bus", WFX_PARAM_NUMBER, WFX_UNIT_DB,
                           .needs_unit = true, .glides = true, .min = -200, .max = 60,
                           .words = (const char *const[]){"off", NULL}, .fallback = "0dB"},
};

const wfx_descriptor wfx_effect_tap = {"tap", "Names the signal as a bus, and passes it on",
                                       &written, .param_count = 1};
const wfx_descriptor wfx_effect_take = {"take", "Replaces the signal with a bus", params,
                                        .param_count = 1};
const wfx_descriptor wfx_effect_mix = {"mix", "Adds a bus to the signal", params, .param_count = 2};

const wfx_descriptor *const wfx_routing_effects[] = {&wfx_effect_tap, &wfx_effect_take,
                                                     &wfx_effect_mix, NULL};

bool wfx_is_routing(const wfx_descriptor *effect)
{
    return effect == &wfx_effect_tap || effect == &wfx_effect_take || effect == &wfx_effect_mix;
}
