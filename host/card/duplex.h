/* A running stream of any driver, and the player that it calls. It starts silent, so that a chain
 * can be planned for the callbacks that really come. [main-thread] */
#ifndef WFX_CARD_DUPLEX_H
#define WFX_CARD_DUPLEX_H

#include <sys/types.h>

#include "host/card/player.h"
#include "host/drivers/driver.h"

typedef struct wfx_duplex wfx_duplex;

/* It sets the options' callback itself, and returns once the driver knows its callbacks. Release it
 * with wfx_duplex_close(), even after a failure. Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status wfx_duplex_open(const wfx_driver_options *options, wfx_duplex **out, wfx_error *err);

pid_t wfx_duplex_audio_thread(const wfx_duplex *duplex);

/* From the next callback on, the stream runs this player, or none for NULL. On return, the one
 * before is no longer in use. */
void wfx_duplex_play(wfx_duplex *duplex, wfx_player *player, uint32_t rate_hz);

/* Whether the driver is a server's, so that MIDI needs no device. */
bool wfx_duplex_has_midi_port(const wfx_duplex *duplex);

/* Once for a stream: from now on, the handler is called before each call of the player. `source` is
 * borrowed. It names a raw MIDI device, or the server's ports to join; for a server it may be NULL.
 * Errors: those of wfx_raw_midi_open(), and WFX_ERR_DEVICE. */
wfx_status wfx_duplex_open_midi(wfx_duplex *duplex, const char *source, wfx_midi_handler *handler,
                                void *context, wfx_error *err);

/* Once that has succeeded. */
wfx_midi_sources wfx_duplex_midi_sources(const wfx_duplex *duplex);

/* Whether the card's rate is no longer the player's. The player then fades out. */
bool wfx_duplex_has_changed_rate(const wfx_duplex *duplex);

/* As in wfx_driver, which is called only for a change. The descriptor is -1 if there is none. */
void wfx_duplex_publish_latency(wfx_duplex *duplex, uint32_t frames);
void wfx_duplex_keep_running(wfx_duplex *duplex, bool keep);
int wfx_duplex_wake_fd(const wfx_duplex *duplex);

/* Call it ten times a second or more, unless it is idle.
 * Errors: WFX_ERR_DEVICE if the card is lost. */
wfx_status wfx_duplex_poll(wfx_duplex *duplex, wfx_driver_state *out, wfx_error *err);

/* Once the card is lost, a driver may block for minutes in any call that would release it, and the
 * callback may yet come back: release nothing, and end the process with _exit(). Accepts NULL. */
bool wfx_duplex_lost(const wfx_duplex *duplex);

/* Plays what the card still holds, and stops. Accepts NULL. */
void wfx_duplex_close(wfx_duplex *duplex);

#endif
