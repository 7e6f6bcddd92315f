/* A flat list of steps, each of which runs a node on what earlier steps have made.
 *
 * A schedule never changes. An edit makes another, which shares the nodes that are to keep their
 * state, and has the old ones too until they have rung out. So an input may have several links,
 * which fade in and out at fixed times of the clock, and are summed. */
#ifndef WFX_RUN_SCHEDULE_H
#define WFX_RUN_SCHEDULE_H

#include "host/graph/instance.h"
#include "host/run/node.h"

/* Times of the clock. WFX_AT_SWAP + n is n frames after the schedule has taken over. */
#define WFX_ALWAYS (-(INT64_C(1) << 60))
#define WFX_AT_SWAP (INT64_C(1) << 60)
#define WFX_NEVER (INT64_C(1) << 62)

#define WFX_NONE SIZE_MAX

typedef struct wfx_link {
    size_t from;           /* an earlier step */
    size_t port;           /* 0 for `in`, and 1 for `side` */
    int64_t opens, closes; /* when each fade begins */
} wfx_link;

/* What a step does for its instance. */
typedef enum wfx_role {
    WFX_ROLE_INPUT, /* some of the call's channels; it has no links */
    WFX_ROLE_OUTPUT,
    WFX_ROLE_EFFECT,
    WFX_ROLE_VISIT, /* a stage that runs `inner` on a GPU */
    WFX_ROLE_MIX,   /* wet and dry, or a bus */
    WFX_ROLE_COPY,  /* picks, joins, delays or converts */
} wfx_role;

typedef struct wfx_schedule wfx_schedule;

typedef struct wfx_step {
    wfx_role role;
    wfx_node *node;
    wfx_schedule *inner;
    size_t first_link, link_count;
    size_t first_channel; /* of an input or an output */
    int64_t latency;      /* of its inputs */
    int64_t onset;        /* as in wfx_call */
    int64_t end;          /* when a retired step has rung out; WFX_NEVER for any other */

    /* For the control thread. */
    uint64_t name;     /* a hash of its id and purpose, which the steps that replace it share */
    uint64_t identity; /* with the node's format: equal if it may keep another's node */
    const wfx_instance *instance; /* while its graph is the newest; NULL if it is retired */
    int64_t unfed; /* once it is retired: the clock at which a closed link was last removed */

    /* Indices of buffers, or WFX_NONE. A port with one steady link needs no sum. */
    size_t buffer, sums[2];
    /* The one step that reads it, if that may only copy its own input; or WFX_NONE. */
    size_t sole_reader, sole_port;

    /* The running thread's own, for the present call. */
    wfx_bus out;
    bool passes;    /* its input has been written straight to its output */
    bool is_finite; /* as in wfx_node */
    bool rests;     /* a delay whose present input will never be heard */
} wfx_step;

struct wfx_schedule {
    wfx_node node;
    wfx_step *steps;
    wfx_link *links; /* in the order of their steps */
    wfx_bus *buffers;
    size_t count, link_count, buffer_count;
    int64_t swap_clock; /* the audio thread's own, until it hands the schedule to a worker */
};

/* An empty one. Release it as a node. NULL if memory ran out. */
wfx_schedule *wfx_schedule_create(wfx_site site);

/* Takes over one user of the step's node and of its inner schedule, even if it returns false for
 * lack of memory. The links that are added next are the step's. */
bool wfx_schedule_add_step(wfx_schedule *schedule, wfx_step step);
bool wfx_schedule_add_link(wfx_schedule *schedule, wfx_link link);

/* Fills in the meters of the newest schedule's instances, by their indices, and starts them anew.
 * [control-thread] */
void wfx_schedule_take_meters(const wfx_schedule *schedule, wfx_effect_meter *meters, size_t count);

/* The node of an input or an output. */
wfx_node *wfx_port_node(wfx_site site, uint32_t channels);

static inline bool wfx_step_is_retired(const wfx_step *step)
{
    return step->end != WFX_NEVER;
}

/* A time of a schedule that took over at `swap_clock`. */
static inline int64_t wfx_clock_of(int64_t time, int64_t swap_clock)
{
    return time >= WFX_AT_SWAP / 2 && time != WFX_NEVER ? time - WFX_AT_SWAP + swap_clock : time;
}

/* With its times as the clock has them. It fades all the way in before it fades out. */
wfx_link wfx_link_at(wfx_link link, int64_t swap_clock, uint32_t fade_frames);

#endif
