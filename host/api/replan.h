/* The one way in which a processor's structure changes: it plans a graph, merges that with what is
 * playing, starts the new nodes and posts the program. [control-thread] */
#ifndef WFX_API_REPLAN_H
#define WFX_API_REPLAN_H

#include "host/api/processor_state.h"
#include "host/plan/merge.h"

typedef struct wfx_replanning {
    wfx_graph *graph; /* the current graph, or a new one that the processor owns after a success */
    wfx_plan_request request;
    bool chooses_backend; /* the back end and the budget are chosen again */
    bool restarts_automation;
    bool forbids_overload; /* as for wfx_admit() */
} wfx_replanning;

/* A failure changes nothing. If too many old nodes would be playing their tails, the graph is only
 * checked, and is stored in `waiting`. Errors: those of making a processor. */
wfx_status wfx_replan(wfx_processor *processor, wfx_replanning change, wfx_error *err);

/* Starts the newest program, unless that has been done. Errors: those of wfx_node_start(). */
wfx_status wfx_start_program(wfx_processor *processor, wfx_error *err);

/* Learns whether the audio thread has taken the newest program, and frees old ones. */
void wfx_collect_programs(wfx_processor *processor);

/* Frees all programs but the newest, and marks that one as not yet played. [processing stopped] */
void wfx_forget_programs(wfx_processor *processor);

/* What the audio thread's current program is playing. */
wfx_playing wfx_processor_playing(const wfx_processor *processor);

#endif
