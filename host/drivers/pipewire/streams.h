/* A capture stream and a playback stream that run as one callback, as the two ends of a filter do.
 * The functions are those of wfx_driver. */
#ifndef WFX_DRIVERS_PIPEWIRE_STREAMS_H
#define WFX_DRIVERS_PIPEWIRE_STREAMS_H

#include "host/drivers/pipewire/server.h"

/* The server and the name must outlive them. */
wfx_status wfx_pw_streams_open(wfx_pw_server *server, const char *name,
                               const wfx_driver_options *options, void **opened, wfx_error *err);
wfx_driver_state wfx_pw_streams_poll(void *opened);
void wfx_pw_streams_publish_latency(void *opened, uint32_t frames);
int wfx_pw_streams_wake_fd(void *opened);
void wfx_pw_streams_keep_running(void *opened, bool keep);
wfx_status wfx_pw_streams_open_midi(void *opened, const char *source, wfx_error *err);
wfx_midi_sources wfx_pw_streams_midi_sources(void *opened);
void wfx_pw_streams_close(void *opened);

#endif
