/* Effects as a chain names them. Throughout, a NULL effect is a group. */
#ifndef WFX_GRAPH_EFFECTS_H
#define WFX_GRAPH_EFFECTS_H

#include "host/graph/routing.h"

/* The keys that the host gives every effect and group. */
typedef enum wfx_host_key {
    WFX_KEY_WET,     /* dB, or a word for off */
    WFX_KEY_DRY,     /* dB, or a word for off */
    WFX_KEY_BYPASS,  /* a switch */
    WFX_KEY_ON,      /* channels, or a word for all */
    WFX_KEY_BACKEND, /* the word is a wfx_backend; auto follows the enclosing group or chain */
    WFX_KEY_ID,      /* always set, and unique in the spec */
    WFX_KEY_KEEP,    /* a switch */
    /* Only plugins take the next two. */
    WFX_KEY_LATENCY,   /* text for wfx_latency_parse(), or a word for what the plugin reports */
    WFX_KEY_TAIL,      /* seconds, or a word for what the plugin has */
    WFX_KEY_SIDECHAIN, /* a bus, or a word for off; only where the effect has a side chain */
    WFX_KEY_COUNT,
} wfx_host_key;

extern const wfx_param wfx_host_params[WFX_KEY_COUNT];

/* Looks a name up, in any letter case, in a list that ends in NULL, and then among routing and
 * group. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_effect_find(const wfx_descriptor *const *effects, const char *name,
                           const wfx_descriptor **out, wfx_error *err);

const char *wfx_effect_name(const wfx_descriptor *effect);

/* The default of one of the effect's parameters or of wfx_host_params; NULL if it is required. */
const char *wfx_effect_default(const wfx_descriptor *effect, const wfx_param *param);

#endif
