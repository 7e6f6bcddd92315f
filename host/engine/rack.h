/* A spec's effects, opened for one stream: every file read and every channel count known, but
 * nothing yet said about where they run. */
#ifndef WFX_ENGINE_RACK_H
#define WFX_ENGINE_RACK_H

#include "host/device/device.h"
#include "host/engine/services.h"
#include "host/graph/spec.h"

/* One effect or group. */
typedef struct wfx_slot wfx_slot;
struct wfx_slot {
    const wfx_entry *entry;
    size_t index; /* counting through the spec, groups before their members */
    unsigned depth;
    bool bypassed; /* then it is not opened, and a group has no members */
    uint32_t inputs, outputs;
    const wfx_value *picked; /* the channels of `on`, or NULL for all of them in order */
    wfx_layout sent;         /* of those channels; all zero if nothing names it */

    void *effect;
    bool borrowed;   /* the effect is another rack's */
    wfx_shape shape; /* of the effect or the members, for the picked channels */
    wfx_slot *members;
    wfx_slot *next;
};

typedef struct wfx_rack {
    wfx_slot *slots; /* by index; the first starts the chain */
    size_t count;
    uint32_t inputs;
    wfx_layout layout;            /* of its output; all zero if nothing names it */
    wfx_shape shape;              /* its latency is the planner's to work out */
    uint64_t unknown_tail_frames; /* the share of its tail that is only a cap */
} wfx_rack;

/* `layout` is all zero if nothing names it, and `callback_frames` is 0 offline. Call
 * wfx_rack_close() even after a failure. Errors: those of the effects, and WFX_ERR_CONTENT. */
wfx_status wfx_rack_open(const wfx_graph_spec *spec, wfx_stream input, wfx_layout layout,
                         uint32_t callback_frames, wfx_services *services, wfx_rack *rack,
                         wfx_error *err);

/* wfx_rack_open() for offline use, which borrows each effect that has a twin in `lender`. That may
 * be NULL, and otherwise is open at the same rate and outlives the rack. */
wfx_status wfx_rack_open_beside(const wfx_rack *lender, const wfx_graph_spec *spec,
                                wfx_stream input, wfx_layout layout, wfx_services *services,
                                wfx_rack *rack, wfx_error *err);

void wfx_rack_close(wfx_rack *rack);

/* Whether an effect that leaves its back end to the chain has no code for this GPU. */
bool wfx_rack_lacks_code(const wfx_rack *rack, wfx_backend backend, const wfx_device_info *gpu);

/* How many channels go to the slot's effect or members. */
static inline uint32_t wfx_slot_sends(const wfx_slot *slot)
{
    return slot->picked ? (uint32_t)slot->picked->count : slot->inputs;
}

/* Mono feeds every output and equal counts pair up; otherwise the dry sound has no place. */
static inline bool wfx_slot_can_be_dry(const wfx_slot *slot)
{
    return slot->inputs == 1 || slot->inputs == slot->outputs;
}

/* The back end that the slot names, or else the one that it inherits. */
wfx_backend wfx_slot_backend(const wfx_slot *slot, wfx_backend inherited);

/* Whether an entry of an edited spec is the slot's own. */
bool wfx_slot_is(const wfx_slot *slot, const wfx_entry *entry);

/* The entry's wet or dry level as a factor; 0 for off. */
double wfx_entry_gain(const wfx_entry *entry, wfx_host_key key);

#endif
