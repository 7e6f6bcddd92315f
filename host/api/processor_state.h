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
    /* during a reset, which must not change the latency or the outputs */
    bool is_resetting;
    bool has_given_up_callbacks; /* planning for a new callback size has failed */

    /* A newer graph that must wait until fewer old effects are playing their tails; or NULL. */
    wfx_graph *waiting;
    bool waiting_restarts_automation;

    /* The last program that the audio thread is known to have taken, and when; or NULL. */
    wfx_program *taken;
    int64_t taken_clock;
    wfx_program *old_programs;

    uint64_t changes, not_finite;
    bool has_changed; /* a node has changed since the start, so a reset must rebuild the chain */

    /* The audio thread's. */
    uint32_t quantum_frames; /* that every call must be a multiple of */
    wfx_bus in, out;         /* for callers that pass one pointer per channel */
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
