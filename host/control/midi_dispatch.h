/* The audio thread's half of MIDI. It turns program changes into switches of the setlist and
 * controllers into timed events, passes what is not mapped to the effects, and queues for the main
 * thread all that it must know or do. [main-thread, unless it says otherwise] */
#ifndef WFX_CONTROL_MIDI_DISPATCH_H
#define WFX_CONTROL_MIDI_DISPATCH_H

#include "host/card/sides.h"
#include "host/drivers/midi_event.h"
#include "host/graph/midi_map.h"

/* A controller that is a switch is on from here up. */
enum { WFX_MIDI_PRESSED = 64 };

/* The position of a controller that has sent nothing yet. */
enum { WFX_MIDI_NOT_MOVED = 255 };

typedef struct wfx_midi_dispatch wfx_midi_dispatch;

/* One binding of one chain, worked out beforehand. */
typedef struct wfx_midi_route {
    wfx_midi_control control;
    bool is_shared;  /* its controller also moves the entries that are not selected */
    uint64_t handle; /* for wfx_processor_send(), or 0 if the main thread does the work */
    double numbers[WFX_MIDI_POSITIONS];
} wfx_midi_route;

typedef struct wfx_midi_routes {
    size_t count;
    wfx_midi_route all[];
} wfx_midi_routes;

/* A control that has moved, or a program change. */
typedef struct wfx_midi_report {
    bool is_program;
    wfx_midi_control control;
    uint8_t value;  /* the controller's position, the note's velocity or the program */
    size_t entry;   /* of the setlist, as it then was */
    double seconds; /* of sound so far */
} wfx_midi_report;

/* For so many chains, as wfx_sides_chain() numbers them. Release it with
 * wfx_midi_dispatch_destroy(). On failure *out is NULL. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_midi_dispatch_create(size_t chain_count, bool is_setlist, wfx_midi_dispatch **out,
                                    wfx_error *err);

/* Takes over a chain's routes, in place of those that it had. */
void wfx_midi_dispatch_post(wfx_midi_dispatch *dispatch, size_t index, wfx_midi_routes *routes);

/* Frees the routes that the audio thread has done with. */
void wfx_midi_dispatch_collect(wfx_midi_dispatch *dispatch);

/* While it is set, controls that are not mapped are reported too. */
void wfx_midi_dispatch_learn(wfx_midi_dispatch *dispatch, bool learns);

/* Call it before each wfx_sides_process(), with the events of that call in order. [audio-thread] */
void wfx_midi_dispatch_run(wfx_midi_dispatch *dispatch, wfx_sides *sides, wfx_midi_block block);

/* Readable when there may be reports. Take them until that returns false. */
int wfx_midi_dispatch_fd(const wfx_midi_dispatch *dispatch);
bool wfx_midi_dispatch_take(wfx_midi_dispatch *dispatch, wfx_midi_report *out);

/* A controller's position on one channel, or for channel 0 on any; or WFX_MIDI_NOT_MOVED. The
 * position is stored before the controller's events are sent. */
uint8_t wfx_midi_dispatch_position(const wfx_midi_dispatch *dispatch, wfx_midi_control control);

/* Accepts NULL. [processing stopped] */
void wfx_midi_dispatch_destroy(wfx_midi_dispatch *dispatch);

#endif
