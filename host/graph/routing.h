/* The words of a chain that name and read buses. The engine runs them, so they have no open() and
 * no paths. */
#ifndef WFX_GRAPH_ROUTING_H
#define WFX_GRAPH_ROUTING_H

#include <warpfx/plugin.h>

extern const wfx_descriptor wfx_effect_tap, wfx_effect_take, wfx_effect_mix;

/* The three routing effects, followed by NULL. */
extern const wfx_descriptor *const wfx_routing_effects[];

/* Their parameters. Only mix has a level, which is in dB, or a word for off. */
enum { WFX_ROUTING_BUS, WFX_ROUTING_LEVEL };

/* Accepts NULL. */
bool wfx_is_routing(const wfx_descriptor *effect);

#endif
