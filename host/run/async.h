/* The asynchronous stage: it runs a node a block at a time, on a worker or a GPU, and gives out the
 * result `slack_frames` late. Live, a block that is not back by then is faded out and counted.
 * Offline, the blocks are large and the stage waits. */
#ifndef WFX_RUN_ASYNC_H
#define WFX_RUN_ASYNC_H

#include "host/run/node.h"

typedef struct wfx_async_request {
    uint32_t slack_frames;
    uint32_t callback_frames; /* live, the longest; 0 offline */
    bool in_callback;         /* the caller does the work too, as it always does offline */

    /* It takes these channels of the call's. As one of several parts, it adds to `out`. */
    bool is_part;
    uint32_t first_input, first_output;
} wfx_async_request;

/* A block is the work's longest call. If it `owns` the work, that is its child. If not, the work is
 * a schedule, which can be replaced. NULL if the work is NULL or memory ran out. */
wfx_node *wfx_async_node(wfx_site site, wfx_async_request request, wfx_node *work, bool owns);

/* The stage that is this node or lies within its guard. */
wfx_node *wfx_async_within(wfx_node *node);

/* The next block that is begun runs this work. [audio-thread] */
void wfx_async_set_work(wfx_node *stage, wfx_node *work);

/* Whether this work is in hand, or is what the next block will run. [any thread] */
bool wfx_async_uses(const wfx_node *stage, const wfx_node *work);

/* The clock up to which its work has run. [any thread] */
int64_t wfx_async_clock(const wfx_node *stage);

/* How many stages in and below the node have a block that is due or in hand. [any thread] */
uint64_t wfx_async_backlog(const wfx_node *node);

#endif
