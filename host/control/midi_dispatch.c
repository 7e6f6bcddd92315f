#include "host/control/midi_dispatch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/ramp.h>

#include "host/control/wakeup.h"

/* Holds four seconds of a MIDI cable at full speed, as the main thread may be busy loading a
 * preset. */
enum { REPORTS = 4096 };

enum { CHANNELS = 16, SUSTAIN = 64 };

typedef struct chain {
    _Atomic(wfx_midi_routes *) posted, retired; /* on their ways to and from the audio thread */

    /* Audio thread only. */
    wfx_midi_routes *routes;
    uint64_t heard_moves; /* the count of all moves when it was last left to sleep */
    bool is_behind;
} chain;

struct wfx_midi_dispatch {
    size_t chain_count;
    bool is_setlist;
    atomic_bool learns;
    wfx_wakeup *wakeup;
    wfx_midi_report reports[REPORTS];
    atomic_size_t pushed, popped;
    _Atomic uint8_t positions[1 + CHANNELS][WFX_MIDI_POSITIONS];

    /* Audio thread only. */
    size_t entry;
    double seconds;
    uint64_t moves, last_moves[1 + CHANNELS][WFX_MIDI_POSITIONS]; /* of controllers, counted */
    bool notes[CHANNELS][WFX_MIDI_POSITIONS], sustains[CHANNELS]; /* that the entry is holding */
    chain chains[];
};

/* The state of one wfx_midi_dispatch_run(). */
typedef struct call {
    wfx_midi_dispatch *self;
    wfx_setlist *setlist;
    wfx_processor *b; /* or NULL */
    uint32_t rate_hz;
} call;

wfx_status wfx_midi_dispatch_create(size_t chain_count, bool is_setlist, wfx_midi_dispatch **out,
                                    wfx_error *err)
{
    wfx_midi_dispatch *self = *out = calloc(1, sizeof *self + chain_count * sizeof(chain));
    if (!self)
        return wfx_out_of_memory(err);
    self->chain_count = chain_count;
    self->is_setlist = is_setlist;
    for (size_t channel = 0; channel <= CHANNELS; channel++)
        for (size_t number = 0; number < WFX_MIDI_POSITIONS; number++)
            self->positions[channel][number] = WFX_MIDI_NOT_MOVED;
    const wfx_status status = wfx_wakeup_create(&self->wakeup, err);
    if (status != WFX_OK) {
        free(self);
        *out = NULL;
    }
    return status;
}

void wfx_midi_dispatch_post(wfx_midi_dispatch *dispatch, size_t index, wfx_midi_routes *routes)
{
    /* The audio thread takes no new routes until the main thread has freed the old ones. */
    chain *own = &dispatch->chains[index];
    free(atomic_exchange(&own->posted, routes));
    free(atomic_exchange(&own->retired, NULL));
}

void wfx_midi_dispatch_learn(wfx_midi_dispatch *dispatch, bool learns)
{
    dispatch->learns = learns;
}

void wfx_midi_dispatch_collect(wfx_midi_dispatch *dispatch)
{
    for (size_t i = 0; i < dispatch->chain_count; i++)
        free(atomic_exchange(&dispatch->chains[i].retired, NULL));
}

static const wfx_midi_routes *routes_of(chain *self)
{
    static const wfx_midi_routes none = {0};
    if (self->posted && !self->retired) {
        wfx_midi_routes *routes = atomic_exchange(&self->posted, NULL);
        self->retired = self->routes;
        self->routes = routes;
    }
    return self->routes ? self->routes : &none;
}

static void report(const call *now, wfx_midi_report what, uint32_t frame)
{
    wfx_midi_dispatch *self = now->self;
    if (self->pushed - self->popped == REPORTS)
        return;
    what.entry = self->entry;
    what.seconds = self->seconds + (double)frame / now->rate_hz;
    self->reports[self->pushed % REPORTS] = what;
    self->pushed++;
    wfx_wakeup_post(self->wakeup);
}

static uint32_t glide_frames(const call *now)
{
    return now->rate_hz * WFX_GLIDE_MS / 1000;
}

/* Ends an entry's notes when it is left, or they would never end there. */
static void release_notes(const call *now, uint32_t frame)
{
    wfx_midi_dispatch *self = now->self;
    wfx_processor *processor = wfx_setlist_processor(now->setlist, self->entry);
    for (unsigned channel = 0; channel < CHANNELS; channel++) {
        for (unsigned note = 0; note < WFX_MIDI_POSITIONS; note++)
            if (self->notes[channel][note])
                wfx_processor_send_midi(
                    processor, (uint8_t[3]){(uint8_t)(WFX_MIDI_NOTE_OFF | channel), (uint8_t)note},
                    frame);
        if (self->sustains[channel])
            wfx_processor_send_midi(
                processor, (uint8_t[3]){(uint8_t)(WFX_MIDI_CONTROLLER | channel), SUSTAIN}, frame);
    }
    memset(self->notes, 0, sizeof self->notes);
    memset(self->sustains, 0, sizeof self->sustains);
}

/* An entry that wakes gets the present positions of the pedals that moved while it slept, so that a
 * closed volume pedal keeps it silent. */
static void enter(const call *now, size_t entry, uint32_t frame)
{
    wfx_midi_dispatch *self = now->self;
    if (entry == self->entry)
        return;
    release_notes(now, frame);
    self->entry = entry;
    chain *own = &self->chains[entry];
    const wfx_midi_routes *routes = routes_of(own);
    for (const wfx_midi_route *each = routes->all; each < routes->all + routes->count; each++) {
        const wfx_midi_control control = each->control;
        if (each->is_shared && each->handle && own->is_behind &&
            self->last_moves[control.channel][control.number] > own->heard_moves)
            wfx_processor_send(wfx_setlist_processor(now->setlist, entry), each->handle,
                               each->numbers[self->positions[control.channel][control.number]],
                               frame,
                               wfx_setlist_sounds(now->setlist, entry) ? glide_frames(now) : 0);
    }
    own->is_behind = false;
}

/* Returns whether the chain maps the control. What fails here is left for the main thread. */
static bool move_keys(const call *now, size_t index, wfx_processor *processor, bool only_shared,
                      wfx_midi_control source, const wfx_midi_event *event)
{
    const wfx_midi_routes *routes = routes_of(&now->self->chains[index]);
    bool is_mapped = false;
    for (const wfx_midi_route *each = routes->all; each < routes->all + routes->count; each++) {
        if (!wfx_midi_control_hears(each->control, source) || (only_shared && !each->is_shared))
            continue;
        is_mapped = true;
        if (each->handle)
            wfx_processor_send(processor, each->handle, each->numbers[event->message[2]],
                               event->frame, glide_frames(now));
    }
    return is_mapped;
}

static bool take_control(const call *now, wfx_midi_control source, const wfx_midi_event *event)
{
    wfx_midi_dispatch *self = now->self;
    const size_t entries = wfx_setlist_count(now->setlist);
    if (!source.is_note) {
        self->positions[0][source.number] = event->message[2];
        self->positions[source.channel][source.number] = event->message[2];
        self->last_moves[0][source.number] = self->last_moves[source.channel][source.number] =
            ++self->moves;
    }
    bool is_mapped = now->b && move_keys(now, entries, now->b, false, source, event);
    for (size_t i = 0; i < entries; i++) {
        chain *each = &self->chains[i];
        if (i == self->entry || wfx_setlist_sounds(now->setlist, i)) {
            is_mapped |= move_keys(now, i, wfx_setlist_processor(now->setlist, i), i != self->entry,
                                   source, event);
        } else if (!source.is_note && !each->is_behind) {
            each->is_behind = true;
            each->heard_moves = self->moves - 1;
        }
    }
    return is_mapped;
}

static void pass_on(const call *now, const wfx_midi_event *event)
{
    wfx_midi_dispatch *self = now->self;
    const uint8_t *message = event->message;
    const unsigned kind = message[0] & 0xf0, channel = message[0] & 0x0f;
    if (kind == WFX_MIDI_NOTE_ON || kind == WFX_MIDI_NOTE_OFF)
        self->notes[channel][message[1]] = kind == WFX_MIDI_NOTE_ON && message[2] > 0;
    if (kind == WFX_MIDI_CONTROLLER && message[1] == SUSTAIN)
        self->sustains[channel] = message[2] >= WFX_MIDI_PRESSED;
    wfx_processor_send_midi(wfx_setlist_processor(now->setlist, self->entry), message,
                            event->frame);
    if (now->b)
        wfx_processor_send_midi(now->b, message, event->frame);
}

static void take_event(const call *now, const wfx_midi_event *event)
{
    const uint8_t *message = event->message;
    const unsigned kind = message[0] & 0xf0;
    if (kind == WFX_MIDI_PROGRAM && now->self->is_setlist) {
        if (message[1] < wfx_setlist_count(now->setlist)) {
            wfx_setlist_select_at(now->setlist, message[1], event->frame);
            enter(now, message[1], event->frame);
        }
        report(now, (wfx_midi_report){true, .value = message[1]}, event->frame);
        return;
    }
    const wfx_midi_control source = {kind != WFX_MIDI_CONTROLLER, (message[0] & 0x0f) + 1,
                                     message[1]};
    const bool is_control =
        kind == WFX_MIDI_CONTROLLER || kind == WFX_MIDI_NOTE_ON || kind == WFX_MIDI_NOTE_OFF;
    const bool is_mapped = is_control && take_control(now, source, event);
    if (is_control && (is_mapped || now->self->learns))
        report(
            now,
            (wfx_midi_report){false, source, .value = kind == WFX_MIDI_NOTE_OFF ? 0 : message[2]},
            event->frame);
    /* A note may have begun before it was mapped. */
    const bool ends_note =
        is_control && source.is_note && now->self->notes[source.channel - 1][source.number];
    if (!is_mapped || ends_note)
        pass_on(now, event);
}

void wfx_midi_dispatch_run(wfx_midi_dispatch *dispatch, wfx_sides *sides, wfx_midi_block block)
{
    const call now = {dispatch, wfx_sides_setlist(sides), wfx_sides_hold_b(sides), block.rate_hz};
    enter(&now, wfx_setlist_latch(now.setlist), 0);
    for (size_t i = 0; i < block.count; i++)
        take_event(&now, &block.events[i]);
    wfx_sides_release_b(sides);
    dispatch->seconds += (double)block.frames / block.rate_hz;
}

int wfx_midi_dispatch_fd(const wfx_midi_dispatch *dispatch)
{
    return wfx_wakeup_fd(dispatch->wakeup);
}

bool wfx_midi_dispatch_take(wfx_midi_dispatch *dispatch, wfx_midi_report *out)
{
    if (dispatch->popped == dispatch->pushed)
        wfx_wakeup_clear(dispatch->wakeup);
    if (dispatch->popped == dispatch->pushed)
        return false;
    *out = dispatch->reports[dispatch->popped % REPORTS];
    dispatch->popped++;
    return true;
}

uint8_t wfx_midi_dispatch_position(const wfx_midi_dispatch *dispatch, wfx_midi_control control)
{
    return dispatch->positions[control.channel][control.number];
}

void wfx_midi_dispatch_destroy(wfx_midi_dispatch *dispatch)
{
    if (!dispatch)
        return;
    wfx_wakeup_destroy(dispatch->wakeup);
    for (chain *each = dispatch->chains; each < dispatch->chains + dispatch->chain_count; each++) {
        free(each->posted);
        free(each->retired);
        free(each->routes);
    }
    free(dispatch);
}
