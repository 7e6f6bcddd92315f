/* The frequency responses of a chain's filters. Each is measured on a copy of the effect, which
 * takes as long as opening it, so that is done on a thread of its own. [main-thread] */
#ifndef WFX_PAGE_RESPONSES_H
#define WFX_PAGE_RESPONSES_H

#include <jansson.h>

#include <warpfx/warpfx.h>

typedef struct wfx_responses wfx_responses;

/* Release it with wfx_responses_destroy(). NULL if there is no memory, or no thread. */
wfx_responses *wfx_responses_create(void);

/* Asks the thread to measure the filters that have changed. It replaces any request that is still
 * waiting. */
void wfx_responses_follow(wfx_responses *responses, const wfx_graph_spec *spec,
                          const wfx_plan *plan, uint32_t rate_hz);

/* The latest message "curve" of each filter, by its id. Release it with json_decref(). */
json_t *wfx_responses_latest(wfx_responses *responses);

/* Accepts NULL. */
void wfx_responses_destroy(wfx_responses *responses);

#endif
