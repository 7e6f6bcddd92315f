/* The kinds of node. Each function takes over the nodes that it is given, and returns NULL if one
 * that it wraps is NULL or memory runs out, so calls nest with a single check at the end. */
#ifndef WFX_ENGINE_NODES_H
#define WFX_ENGINE_NODES_H

#include "host/engine/nodes/node.h"
#include "host/engine/rack.h"

/* The slot's effect, on the site's path. The site's calls are whole blocks of the stage. */
wfx_node *wfx_effect_node(wfx_site site, const wfx_slot *slot, wfx_stage stage);

/* The same for one part of a live effect. */
wfx_node *wfx_part_node(wfx_site site, const wfx_part *part, wfx_stage stage);

/* Runs a part's node a block at a time, slack_frames late; only for wfx_parts_node(). A child on a
 * GPU comes with a spare on the CPU, which takes over if the device is lost. */
wfx_node *wfx_deferred_node(wfx_site site, const wfx_part *part, uint32_t slack_frames,
                            uint32_t rate_hz, wfx_node *child, wfx_node *spare);

/* A live effect: the sum of `first` and the nodes after it, one for each of the parts, which it
 * takes over. */
wfx_node *wfx_parts_node(wfx_site site, const wfx_slot *slot, wfx_part *parts, size_t count,
                         uint32_t bought_frames, wfx_node *first);

/* A plain copy, `frames` late. */
wfx_node *wfx_delay_node(wfx_site site, uint32_t channels, uint64_t frames);

/* `first` and the nodes after it, one feeding the next; a plain copy if there are none. */
wfx_node *wfx_series_node(wfx_site site, uint32_t inputs, wfx_node *first);

/* Around a plugin's node on the host, it silences and counts samples that are not finite, and
 * notes whether the plugin makes any sound. Any other child is returned as it is. */
wfx_node *wfx_screen_node(wfx_site site, const wfx_slot *slot, wfx_node *child);

/* The slot's wet, dry and on keys, around the node that makes its wet sound. Live, it stands ready
 * for any level. */
wfx_node *wfx_blend_node(wfx_site site, const wfx_slot *slot, bool live, wfx_node *wet);

/* The most that the site's calls can leave over after the last whole block. */
uint32_t wfx_leftover_frames(wfx_site site, uint32_t block_frames);

/* Where a node that takes whole blocks must be planned, to be called from `site` on the host. */
wfx_site wfx_reblocked_site(wfx_site site, uint32_t block_frames);

/* Gathers the site's calls into the child's blocks, with the least latency that can. */
wfx_node *wfx_reblock_node(wfx_site site, wfx_node *child);

/* Runs a float32 child from a float64 site, or the reverse. */
wfx_node *wfx_convert_node(wfx_site site, wfx_node *child);

/* Runs a GPU child from a float32 site, double-buffered, one of the child's calls late. */
wfx_node *wfx_offload_node(wfx_site site, wfx_node *child);

#endif
