/* The one way in which a processor's structure changes: it plans a graph, merges that with what is
 * playing, starts the new nodes and posts the program. [control-thread] */
#ifndef WFX_API_REPLAN_H
#define WFX_API_REPLAN_H

#include "host/api/processor_state.h"
#include "host/plan/merge.h"

typedef struct wfx_replanning {
    wfx_graph *graph; /* the processor's own, or one that it takes over if it succeeds */
    wfx_plan_request request;
    bool refits; /* the back end and the budget are chosen again */
    bool restarts_automation;
    bool must_keep_up; /* as for wfx_admit() */
} wfx_replanning;

/* A failure changes nothing. A graph that would leave too many old nodes ringing is only checked,
 * and becomes the one that waits. Errors: those of making a processor. */
wfx_status wfx_replan(wfx_processor *processor, wfx_replanning change, wfx_error *err);

/* Starts the newest program, unless that has been done. Errors: those of wfx_node_start(). */
wfx_status wfx_start_program(wfx_processor *processor, wfx_error *err);

/* Learns whether the audio thread has taken the newest program, and frees old ones. */
void wfx_collect_programs(wfx_processor *processor);

/* Frees all but the newest, which is then as if it had not been heard. [processing stopped] */
void wfx_forget_programs(wfx_processor *processor);

/* Of the program that has been taken. */
wfx_playing wfx_processor_playing(const wfx_processor *processor);

#endif
