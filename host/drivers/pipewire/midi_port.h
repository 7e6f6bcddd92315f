/* The port midi_in. A stream has ports of one kind only, so it is a node of its own, which shares
 * the streams' clock and thread. [server's lock, unless it says otherwise] */
#ifndef WFX_DRIVERS_PIPEWIRE_MIDI_PORT_H
#define WFX_DRIVERS_PIPEWIRE_MIDI_PORT_H

#include "host/drivers/midi_queue.h"
#include "host/drivers/pipewire/linker.h"

enum { WFX_PW_MAX_MIDI_SOURCES = 16 };

/* Start it zeroed. Do not move it. */
typedef struct wfx_pw_midi_port {
    wfx_pw_server *server;
    const char *source;
    struct pw_filter *filter; /* NULL unless it is open */
    struct spa_hook listener;
    void *_Atomic port;
    wfx_pw_own_link links[WFX_PW_MAX_MIDI_SOURCES];

    wfx_midi_queue queue;
    _Atomic uint64_t position; /* of the cycle that the newest events came in */
    atomic_size_t first_new;   /* their place in the queue */
} wfx_pw_midi_port;

/* Takes over `props`. It joins the ports whose names hold `source`, which is borrowed and may be
 * NULL. Call wfx_pw_midi_port_close() even if it returns false. */
bool wfx_pw_midi_port_open(wfx_pw_midi_port *self, wfx_pw_server *server, const char *name,
                           struct pw_properties *props, const char *source);

/* Call it after every change of the graph. */
void wfx_pw_midi_port_update(wfx_pw_midi_port *self);

bool wfx_pw_midi_port_is_connected(const wfx_pw_midi_port *self);
wfx_midi_sources wfx_pw_midi_port_sources(const wfx_pw_midi_port *self);

/* Takes the events for a callback of `frames`, and counts them. PipeWire may run the port after the
 * streams; its events then begin the next callback. [audio-thread] */
size_t wfx_pw_midi_port_read(wfx_pw_midi_port *self, const struct spa_io_clock *clock,
                             uint32_t frames, wfx_midi_event out[static WFX_MAX_MIDI_EVENTS]);

void wfx_pw_midi_port_close(wfx_pw_midi_port *self);

#endif
