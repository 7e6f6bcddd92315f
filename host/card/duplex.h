/* A running stream to and from sound cards. It starts silent, so that a chain can be planned for
 * the callbacks that really come. [main-thread] */
#ifndef WFX_CARD_DUPLEX_H
#define WFX_CARD_DUPLEX_H

#include <pthread.h>

#include "host/card/cards.h"
#include "host/card/player.h"

typedef struct wfx_duplex wfx_duplex;

typedef struct wfx_duplex_options {
    wfx_card cards[WFX_DIRECTION_COUNT];
    uint32_t channels[WFX_DIRECTION_COUNT]; /* with no inputs, their card is not used */
    uint32_t rate_hz;
    uint32_t block_frames; /* 0 for the card's own, which adds no delay */
    bool disconnected;     /* under JACK */
} wfx_duplex_options;

typedef struct wfx_duplex_info {
    uint32_t callback_frames; /* the longest */
    bool steady;
    double latency_seconds; /* in and out together, as the driver reports it */
    pthread_t audio_thread;
} wfx_duplex_info;

/* Release it with wfx_duplex_close(). On failure *out is NULL.
 * Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status wfx_duplex_open(const wfx_duplex_options *options, wfx_duplex **out, wfx_error *err);

/* Watches the callbacks for a moment. Errors: as wfx_duplex_check(). */
wfx_status wfx_duplex_observe(wfx_duplex *duplex, wfx_duplex_info *out, wfx_error *err);

/* From the next callback on, the stream runs the player, which must outlive it. */
void wfx_duplex_play(wfx_duplex *duplex, wfx_player *player);

/* Call it ten times a second or more. Errors: WFX_ERR_DEVICE if the card is lost. */
wfx_status wfx_duplex_check(wfx_duplex *duplex, wfx_error *err);

/* Once the card is lost, PortAudio blocks for minutes in any call that would release it, and the
 * callback may yet come back: release nothing, and end the process with _exit(). Accepts NULL. */
bool wfx_duplex_lost(const wfx_duplex *duplex);

/* Plays what the card still holds, and stops. Accepts NULL. */
void wfx_duplex_close(wfx_duplex *duplex);

#endif
