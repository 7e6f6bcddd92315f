/* One effect or group of a graph, and what can change in it while it plays. [control-thread] */
#ifndef WFX_GRAPH_INSTANCE_H
#define WFX_GRAPH_INSTANCE_H

#include "host/graph/open_effect.h"

#define WFX_NO_BUS SIZE_MAX

typedef struct wfx_instance wfx_instance;
struct wfx_instance {
    wfx_entry *entry;
    size_t index; /* counting through the chain, groups before their members */
    unsigned depth;
    bool bypassed; /* then it is not opened, and a group has no members */
    uint32_t inputs, outputs;
    const wfx_value *picked; /* the channels of `on`, or NULL for all of them in order */
    size_t bus;              /* that it names, reads, or has as its side chain; or WFX_NO_BUS */

    double tempo_bpm; /* 0 unless its effect follows the tempo */

    wfx_open_effect *open;     /* NULL for a group and for routing */
    wfx_open_effect *whole;    /* in place of `open`, for an effect that runs as members */
    wfx_shape shape;           /* for the picked channels and the present values */
    uint32_t max_slack_frames; /* as in wfx_glide_check; the least that it has had */

    /* An instance that is to keep the state of one in the graph before has its serial numbers: one
     * for the effect, and one for the mix of wet and dry. */
    uint64_t serial, mix_serial;

    bool told_of_not_finite; /* a plugin's restart makes a new node, which must not warn again */

    /* For a plugin whose latency has changed: whether the next graph must reopen it, whether that
     * has failed, and the processor's count of changes when it did. */
    bool must_reopen, latency_refused;
    uint64_t refused_changes;

    wfx_instance *members, *next;
};

/* NULL for a group and for routing. */
static inline wfx_open_effect *wfx_instance_effect(const wfx_instance *instance)
{
    return instance->whole ? instance->whole : instance->open;
}

static inline bool wfx_instance_is_effects_member(const wfx_instance *instance)
{
    return instance->open && instance->open->whole;
}

/* NULL unless it is a plugin that runs in a child process. */
static inline const wfx_sandbox_path *wfx_instance_sandbox(const wfx_instance *instance)
{
    const wfx_loaded *plugin = instance->entry->plugin;
    return instance->open && plugin && plugin->sandbox_of
               ? plugin->sandbox_of(instance->open->effect)
               : NULL;
}

/* How many channels go to its effect or members. */
static inline uint32_t wfx_instance_sends(const wfx_instance *instance)
{
    return instance->picked ? (uint32_t)instance->picked->count : instance->inputs;
}

/* Mono feeds every output and equal counts pair up; otherwise the dry sound cannot be mixed in. */
static inline bool wfx_instance_can_be_dry(const wfx_instance *instance)
{
    return instance->inputs == 1 || instance->inputs == instance->outputs;
}

/* The back end that it names, or else the one that it inherits. */
static inline wfx_backend wfx_instance_backend(const wfx_instance *instance, wfx_backend inherited)
{
    const wfx_backend named = (wfx_backend)instance->entry->host[WFX_KEY_BACKEND].word;
    return named == WFX_BACKEND_AUTO ? inherited : named;
}

/* A level in dB as a factor; 0 for its word, off. */
double wfx_level_gain(const wfx_value *level);

/* Whether all of its paths take timed changes. */
bool wfx_effect_takes_events(const wfx_descriptor *effect);

/* Whether `open` was opened with the instance's present values and tempo. */
bool wfx_instance_has_own_values(const wfx_instance *instance, const wfx_open_effect *open);

/* Whether `open` can run with the entry's values and automation, and keep its state. If so, it sets
 * the instance's shape and slack for them. Errors: what opening it with them would give. */
wfx_status wfx_instance_fit(wfx_instance *instance, const wfx_open_effect *open, bool *fits,
                            wfx_error *err);

/* Puts the entry's id, and its line in a preset, before an error. Returns the status. */
wfx_status wfx_instance_blame(const wfx_instance *instance, wfx_status status, wfx_error *err);

#endif
