/* The kinds of node. Each function takes over the nodes that it is given, and returns NULL if one
 * that it wraps is NULL or memory runs out, so calls nest with a single check at the end. */
#ifndef WFX_RUN_NODES_H
#define WFX_RUN_NODES_H

#include "host/graph/instance.h"
#include "host/run/node.h"

/* A part of the instance's effect, or all of it, on the site's path. The site's calls are whole
 * blocks of the stage. The node takes over a part's `effect`, unless that is the instance's own. */
wfx_node *wfx_effect_node(wfx_site site, const wfx_instance *instance, const wfx_part *part,
                          wfx_stage stage);

/* A live effect: the sum of `first` and the nodes after it. With `overwrites`, the first covers
 * every channel and does not add. */
wfx_node *wfx_parts_node(wfx_site site, uint32_t inputs, uint32_t outputs, bool overwrites,
                         wfx_node *first);

/* From a site on the host, runs a child that was planned for wfx_resampled_site(). */
wfx_node *wfx_resample_node(wfx_site site, wfx_node *child);
wfx_site wfx_resampled_site(wfx_site site, uint32_t rate_hz);

/* From a site on a GPU, runs a child that was planned for the same calls on the CPU. */
wfx_node *wfx_host_visit_node(wfx_site site, wfx_node *child);

/* A plain copy, `frames` late. */
wfx_node *wfx_delay_node(wfx_site site, uint32_t channels, uint64_t frames);

/* From a bus of the other precision into the site's. */
wfx_node *wfx_convert_node(wfx_site site, uint32_t channels);

/* The most that the site's calls can leave over after the last whole block. */
uint32_t wfx_leftover_frames(wfx_site site, uint32_t block_frames);

/* Where a node that takes whole blocks must be planned, to be called from `site` on the host. */
wfx_site wfx_reblocked_site(wfx_site site, uint32_t block_frames);

/* Gathers the site's calls into the child's blocks, with the least latency that can. */
wfx_node *wfx_reblock_node(wfx_site site, wfx_node *child);

typedef struct wfx_running_path {
    const wfx_path *path;
    void *state; /* NULL until it has started */
} wfx_running_path;

/* Of the effect that a node is, or wraps; zeroed if there is none. [control-thread] */
wfx_running_path wfx_node_running_path(const wfx_node *node);

#endif
