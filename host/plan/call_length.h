/* The length of an offline call. */
#ifndef WFX_PLAN_CALL_LENGTH_H
#define WFX_PLAN_CALL_LENGTH_H

#include "host/plan/request.h"

/* Over all channels. Memory is a small multiple of this, however wide the job. An effect on a GPU
 * may ask for up to the second, and gets no more than the request's gpu_call_samples. */
enum { WFX_USUAL_CALL_SAMPLES = 1 << 22, WFX_MOST_CALL_SAMPLES = 1 << 26 };

/* The site of the whole graph, whose effects have been placed. */
wfx_site wfx_size_calls(const wfx_graph *graph, const wfx_plan_request *request,
                        const wfx_placement *placements);

#endif
