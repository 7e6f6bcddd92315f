#include "host/graph/effects.h"

#include <strings.h>

#include <warpfx/limits.h>

#include "host/base/backend.h"
#include "host/graph/phrase.h"

static const char *const off[] = {"off", NULL};
static const char *const automatic[] = {"auto", NULL};

#define LEVEL \
    .unit = WFX_UNIT_DB, .needs_unit = true, .glides = true, .min = -200, .max = 60, .words = off

const wfx_param wfx_host_params[WFX_KEY_COUNT] = {
    [WFX_KEY_WET] = {"wet", "level of the processed signal", WFX_PARAM_NUMBER, LEVEL,
                     .fallback = "0dB"},
    [WFX_KEY_DRY] = {"dry", "level of the unprocessed signal", WFX_PARAM_NUMBER, LEVEL,
                     .fallback = "off"},
    [WFX_KEY_BYPASS] = {"bypass", "leave the effect out", WFX_PARAM_SWITCH, .fallback = "off"},
    [WFX_KEY_ON] = {"on", "process only these channels", WFX_PARAM_CHANNELS,
                    .words = (const char *const[]){"all", NULL}, .fallback = "all"},
    [WFX_KEY_BACKEND] = {"backend", "where it runs; auto follows its group or the chain",
                         WFX_PARAM_CHOICE, .words = wfx_backend_names, .fallback = "auto"},
    [WFX_KEY_ID] = {"id", "its name in option 'set' and in messages; repeats are numbered from 2",
                    .type = WFX_PARAM_NAME},
    [WFX_KEY_KEEP] = {"host.keep", "a live bypass leaves it in place, with all that follows",
                      WFX_PARAM_SWITCH, .fallback = "off"},
    [WFX_KEY_LATENCY] = {"host.latency", "the delay to compensate, in frames or as a time (2ms)",
                         WFX_PARAM_INTEGER, .max = WFX_MAX_BLOCK_FRAMES, .words = automatic,
                         .fallback = "auto"},
    [WFX_KEY_TAIL] = {"host.tail", "how long it sounds after its input ends", WFX_PARAM_NUMBER,
                      WFX_UNIT_SECONDS, .needs_unit = true, .max = 3600, .words = automatic,
                      .fallback = "auto"},
    [WFX_KEY_SIDECHAIN] = {"host.sidechain", "the bus that feeds its side-chain ports",
                           WFX_PARAM_NAME, .words = off, .fallback = "off"},
};

const char *wfx_effect_name(const wfx_descriptor *effect)
{
    return effect ? effect->name : "group";
}

wfx_status wfx_effect_find(const wfx_descriptor *const *effects, const char *name,
                           const wfx_descriptor **out, wfx_error *err)
{
    wfx_hint hint = {.typed = name};
    const wfx_descriptor *const *routing = wfx_routing_effects;
    /* The NULL that ends the second list is a candidate too: the group. */
    do {
        *out = *effects ? *effects++ : *routing++;
        if (!strcasecmp(wfx_effect_name(*out), name))
            return WFX_OK;
        wfx_hint_offer(&hint, wfx_effect_name(*out));
    } while (*out);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown effect " WFX_QUOTED "; %s", name,
                    wfx_hint_phrase(&hint).text);
}

const char *wfx_effect_default(const wfx_descriptor *effect, const wfx_param *param)
{
    if (param == &wfx_host_params[WFX_KEY_ID])
        return wfx_effect_name(effect);
    if (param == &wfx_host_params[WFX_KEY_WET] && effect && effect->wet)
        return effect->wet;
    if (param == &wfx_host_params[WFX_KEY_DRY] && effect && effect->dry)
        return effect->dry;
    return param->fallback;
}
