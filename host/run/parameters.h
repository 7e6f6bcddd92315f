/* The keys of a schedule that glide, and the three ways in which the audio thread turns them into
 * events: a value from the control thread, a value that it is sent itself, and automation. */
#ifndef WFX_RUN_PARAMETERS_H
#define WFX_RUN_PARAMETERS_H

#include "host/run/schedule.h"

typedef struct wfx_parameter {
    uint64_t handle;
    const wfx_param *param; /* NULL for an effect's tempo or MIDI input */
    wfx_node *node;         /* if it has no queues, only its set() can change the key */
    uint32_t index;         /* as the node numbers it */
    size_t instance;        /* its index, and the key as keys.h numbers it */
    size_t key;
    bool is_guarded; /* the dry level of a crossover's filter, which must stay off */

    /* The latest value. Either thread writes the number before the word, and then its own flag. */
    _Atomic double number;
    _Atomic int word;
    atomic_bool was_set, was_sent;

    wfx_point *points; /* NULL if it has no automation */
    size_t point_count;
    atomic_bool automated; /* until the key is set */
    bool is_new;           /* its node is, and so has yet to hear where the automation is */
    size_t line, step;     /* the audio thread's place in that: the line to point `line` */
    int64_t end; /* as in wfx_step. A retired node has only its automation, and no handle. */
} wfx_parameter;

typedef struct wfx_parameters {
    wfx_parameter *all;
    size_t count;
    bool any_automated;
    atomic_bool any_set;
    uint32_t rate_hz;
    bool may_allocate;   /* offline */
    int64_t origin;      /* the audio thread's own: the clock at the automation's time 0 */
    int64_t first_clock; /* and when they took over */
} wfx_parameters;

uint64_t wfx_parameter_handle(const wfx_entry *entry, size_t key);

/* Lists those of a schedule that has not started. Each that `old` has for the same node, and with
 * another value, is set. `old` may be NULL. Release them with wfx_parameters_release(), even if
 * it returns false for lack of memory. [control-thread] */
bool wfx_parameters_list(const wfx_schedule *schedule, const wfx_parameters *old,
                         wfx_parameters *out);
void wfx_parameters_release(wfx_parameters *parameters);

/* NULL if there is none. [any thread] */
wfx_parameter *wfx_parameters_find(const wfx_parameters *parameters, uint64_t handle);

/* It will glide there from the start of the next call. [control-thread] */
void wfx_parameter_set(wfx_parameters *parameters, wfx_parameter *parameter,
                       const wfx_value *value);

/* They take over at `clock`, with the automation's time 0 at `origin`. [audio-thread] */
void wfx_parameters_begin(wfx_parameters *parameters, int64_t origin, int64_t clock);

/* Tells new nodes how many beats have passed at `clock`. [audio-thread] */
void wfx_parameters_locate(const wfx_parameters *parameters, int64_t clock, double beats);

/* Queues what has been set, for `clock`, and the automation before `until`. What finds its queue
 * full is left for the next call. [audio-thread] */
void wfx_parameters_advance(wfx_parameters *parameters, int64_t clock, int64_t until);

/* As wfx_processor_send(). False if the queue is full. [audio-thread] */
bool wfx_parameter_send(const wfx_parameters *parameters, wfx_parameter *parameter, double number,
                        int64_t frame, uint32_t glide_frames);

/* As wfx_processor_send_midi(). False if a queue is full. [audio-thread] */
bool wfx_parameters_send_midi(const wfx_parameters *parameters, const uint8_t message[3],
                              int64_t frame);

#endif
