/* The chain of a batch: each clip's settings, and the processors that are made of them. */
#ifndef WFX_API_CLIPS_CHAIN_H
#define WFX_API_CLIPS_CHAIN_H

#include "host/api/processor_state.h"
#include "host/context/lent_sounds.h"

/* One key's values: one for all the clips, or one for each. */
typedef struct wfx_clip_setting wfx_clip_setting;
struct wfx_clip_setting {
    char *key;
    char **assignments; /* ID.KEY=VALUE */
    size_t count;
    wfx_lent_sounds lent; /* if the values are sounds */
    wfx_clip_setting *next;
};

typedef struct wfx_clip_chain {
    const wfx_config *config; /* NULL once the batch is done */
    wfx_context *context;
    uint32_t rate_hz;
    size_t clips;
    unsigned threads;
    wfx_clip_setting *settings;
    wfx_graph_spec *spec;         /* the first clip's */
    pthread_mutex_t handler_lock; /* held to call the config's handler */
} wfx_clip_chain;

/* A range of the chain's top-level entries, counted from 0, and the format of its input. */
typedef struct wfx_section {
    size_t first, end;
    wfx_signal_format input; /* with the channels of any further inputs */
} wfx_section;

typedef struct wfx_clip_request {
    size_t clip;
    wfx_section section;
    uint64_t frames;
    bool includes_tail; /* the frames include the tail, so none is added */
    unsigned threads;
    bool only_plans;
    bool was_surveyed;         /* so its effects' messages were already shown */
    wfx_backend backend;       /* auto for the config's own */
    uint32_t gpu_block_frames; /* as in wfx_config */
} wfx_clip_request;

/* A processor and its current clip. Do not move the struct once it is open. */
typedef struct wfx_clip_processor {
    wfx_processor *processor;
    wfx_clip_chain *chain;
    wfx_clip_request request;
} wfx_clip_processor;

/* Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_clip_chain_set(wfx_clip_chain *chain, const char *key, const char *const *values,
                              size_t count, wfx_error *err);
wfx_status wfx_clip_chain_set_sounds(wfx_clip_chain *chain, const char *key,
                                     const wfx_array *arrays, size_t count, wfx_error *err);

/* Gives the sounds new names after their data has moved, so that no open effect is reused for them.
 * Errors: WFX_ERR_MEMORY. */
wfx_status wfx_clip_chain_rename_sounds(const wfx_clip_chain *chain, wfx_clip_setting *setting,
                                        wfx_error *err);

/* Reads the spec, once every key is set. Errors: as wfx_config_read_spec(). */
wfx_status wfx_clip_chain_read(wfx_clip_chain *chain, wfx_error *err);

/* Whether two clips have the same settings. */
bool wfx_clip_chain_is_alike(const wfx_clip_chain *chain, size_t clip, size_t other);

/* Puts the clip's number before an error, if there are several. Returns the status. */
wfx_status wfx_clip_chain_prefix_error(const wfx_clip_chain *chain, size_t clip, wfx_status status,
                                       wfx_error *err);

/* Warns that a clip's input has so many NaNs and infinities, unless that is 0. [any thread] */
void wfx_clip_chain_warn_non_finite(wfx_clip_chain *chain, size_t clip, uint64_t count);

/* Releases the settings and everything that was borrowed. */
void wfx_clip_chain_end(wfx_clip_chain *chain);

/* Prepares a zeroed or used processor for a clip, and reuses it with a reset where it can. Between
 * calls, a request may differ only in the clip and its frames. Errors: those of making a processor.
 * [any thread] */
wfx_status wfx_clip_processor_open(wfx_clip_processor *self, wfx_clip_chain *chain,
                                   wfx_clip_request request, wfx_error *err);

/* A listener that passes messages to the config's handler, prefixed with the clip's number. */
wfx_listener wfx_clip_processor_listener(wfx_clip_processor *self);

/* The most frames that the option `tail` adds to the clip's result. */
uint64_t wfx_clip_processor_tail(const wfx_clip_processor *self);

static inline bool wfx_clip_chain_has_full_tail(const wfx_clip_chain *chain)
{
    return chain->config->values[WFX_OPTION_TAIL].word != WFX_NO_WORD;
}

#endif
