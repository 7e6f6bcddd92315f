/* A wfx_processor, as the files of host/api share it. All but the runner is the control thread's.
 */
#ifndef WFX_API_PROCESSOR_STATE_H
#define WFX_API_PROCESSOR_STATE_H

#include "host/api/config.h"
#include "host/plan/request.h"
#include "host/run/runner.h"

struct wfx_processor {
    wfx_runner runner;
    wfx_message_sink sink;

    /* What it was made with. The options have no texts. */
    wfx_value options[WFX_OPTION_COUNT];
    wfx_value input_names, output_names;
    wfx_named_bus inputs[WFX_MAX_INPUTS];
    wfx_graph_options graph_options;
    uint64_t expected_frames;

    /* The newest program, and what it was planned from. */
    wfx_graph *graph;
    wfx_plan_request request;
    wfx_plan plan;
    wfx_program *program;
    bool has_started;
    bool keeps_figures;          /* it is being reset, and so has been heard */
    bool has_given_up_callbacks; /* it could not plan for those that came */

    /* A later graph, while too many old effects ring for it; or NULL. */
    wfx_graph *waiting;
    bool waiting_restarts_automation;

    /* The last program that the audio thread is known to have taken, and when; or NULL. */
    wfx_program *taken;
    int64_t taken_clock;
    wfx_program *old_programs;

    uint64_t changes, not_finite;
    bool has_moved; /* its nodes are no longer as they started, even after a reset */

    /* The audio thread's. */
    uint32_t quantum_frames; /* that every call must be a multiple of */
    wfx_bus in, out;         /* for callers whose channels lie apart */
    wfx_status failure;
    wfx_error cause;
};

static inline uint32_t wfx_option_number(const wfx_processor *processor, wfx_option option)
{
    return (uint32_t)processor->options[option].number;
}

/* The graph with every change so far. */
static inline wfx_graph *wfx_newest_graph(const wfx_processor *processor)
{
    return processor->waiting ? processor->waiting : processor->graph;
}

static inline void wfx_processor_begin_call(wfx_processor *processor, wfx_api_call *call)
{
    wfx_api_call_begin(call);
    processor->sink.call = call;
    processor->sink.hides_notes = false;
}

#endif
