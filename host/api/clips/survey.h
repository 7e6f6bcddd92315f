/* Before a batch runs on a GPU, every clip's chain is opened and planned. That tells how long the
 * result is, and cuts the chain into stages, each of which takes the whole batch in turn. */
#ifndef WFX_API_CLIPS_SURVEY_H
#define WFX_API_CLIPS_SURVEY_H

#include "host/api/clips/chain.h"

/* In order of generality: a later kind can run anything that an earlier one can. */
typedef enum wfx_stage_kind {
    WFX_STAGE_NONE,     /* every clip bypasses it */
    WFX_STAGE_TOGETHER, /* one filter or gain: all the clips in the same launches */
    WFX_STAGE_IN_TURN,  /* clip by clip, in a processor on the GPU */
    WFX_STAGE_ON_HOST,
} wfx_stage_kind;

typedef struct wfx_clip_stage {
    wfx_stage_kind kind;
    size_t first, end; /* as in wfx_section */
} wfx_clip_stage;

typedef struct wfx_surveyed_clip {
    wfx_clip_processor own;
    const wfx_clip_processor *planned; /* its own, or that of an earlier clip which is alike */
    wfx_status status;
} wfx_surveyed_clip;

typedef struct wfx_clip_survey {
    wfx_clip_chain *chain;
    wfx_clip_request request;
    wfx_surveyed_clip *clips;
    size_t count; /* that have been opened */
} wfx_clip_survey;

/* Whether the chain's top-level entries can run separately: no bus joins them, and none is
 * automated. */
bool wfx_spec_is_separable(const wfx_graph_spec *spec);

/* Opens clips until all are open or the deadline has passed. Before the first call, set only the
 * survey's chain and request. Errors: those of making a processor. */
wfx_status wfx_clip_survey_advance(wfx_clip_survey *survey, double deadline, wfx_error *err);

/* The functions below need all the clips to be open. */

/* The next stage that has work from entry `first` on; its kind is none if there is no more. */
wfx_clip_stage wfx_clip_survey_stage(const wfx_clip_survey *survey, size_t first);

/* A clip's instance of one of the outermost entries; NULL beyond the last. */
const wfx_instance *wfx_clip_survey_instance(const wfx_clip_survey *survey, size_t clip,
                                             size_t entry);

/* The latency of a clip's effects in a stage. */
uint64_t wfx_clip_survey_latency(const wfx_clip_survey *survey, size_t clip, wfx_clip_stage stage);

/* Closes all but the first `kept` clips. With 0, it frees the rest too. */
void wfx_clip_survey_release(wfx_clip_survey *survey, size_t kept);

#endif
