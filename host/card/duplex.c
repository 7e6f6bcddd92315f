#include "host/card/duplex.h"

#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/clock.h"

enum { NAP_MS = 2 };

/* No callback for this long means that the card is gone. Some need longer to wake up. */
#define LOST_AFTER_SECONDS 1.5
#define WAKING_SECONDS 3.0
/* More than this between two polls is time in which the whole process stood still. */
#define LONGEST_POLL_SECONDS 0.2

struct wfx_duplex {
    wfx_driver_options options;
    const wfx_driver *driver;
    void *stream;
    wfx_player *_Atomic player;

    /* Written by the audio thread. */
    _Atomic pthread_t audio_thread;
    _Atomic uint64_t begun_callbacks, finished_callbacks;

    uint64_t polled_callbacks;
    double polled_at_seconds, stalled_seconds;
    const char *lost;
};

static void process(void *context, const wfx_cycle *cycle)
{
    wfx_duplex *duplex = context;
    duplex->begun_callbacks++;
    for (uint32_t channel = 0; channel < duplex->options.channels[WFX_PLAYBACK]; channel++)
        memset(cycle->out[channel], 0, cycle->frames * sizeof(float));

    wfx_player *player = duplex->player;
    if (player)
        wfx_player_process(player, cycle->in, cycle->out, cycle->frames, cycle->xrun);
    else
        duplex->audio_thread = pthread_self();
    duplex->finished_callbacks++;
}

wfx_status wfx_duplex_open(const wfx_driver_options *options, wfx_duplex **out, wfx_error *err)
{
    wfx_duplex *duplex = *out = calloc(1, sizeof *duplex);
    if (!duplex)
        return wfx_out_of_memory(err);
    duplex->options = *options;
    duplex->options.process = process;
    duplex->options.context = duplex;
    duplex->driver = options->cards[WFX_PLAYBACK].driver;
    wfx_status status = duplex->driver->open(&duplex->options, &duplex->stream, err);
    for (wfx_driver_state state = {0};
         status == WFX_OK && !(state.callback_frames && (state.idle || duplex->finished_callbacks));
         poll(NULL, 0, NAP_MS))
        status = wfx_duplex_poll(duplex, &state, err);
    return status;
}

bool wfx_duplex_audio_thread(const wfx_duplex *duplex, pthread_t *out)
{
    const bool known = duplex->finished_callbacks > 0;
    *out = duplex->audio_thread;
    return known;
}

void wfx_duplex_play(wfx_duplex *duplex, wfx_player *player)
{
    duplex->player = player;
}

static bool has_stalled(wfx_duplex *duplex, const wfx_driver_state *state)
{
    const double now = wfx_seconds(), seconds = now - duplex->polled_at_seconds;
    duplex->polled_at_seconds = now;

    /* A callback that has begun and is waiting, as `sync` allows, is not the card's fault. */
    const uint64_t finished = duplex->finished_callbacks;
    if (state->idle || duplex->begun_callbacks != duplex->polled_callbacks)
        duplex->stalled_seconds = 0;
    else
        duplex->stalled_seconds += fmin(seconds, LONGEST_POLL_SECONDS);
    duplex->polled_callbacks = finished;

    const double period_seconds = (double)state->callback_frames / state->rate_hz;
    return duplex->stalled_seconds >
           period_seconds + (finished ? LOST_AFTER_SECONDS : WAKING_SECONDS);
}

wfx_status wfx_duplex_poll(wfx_duplex *duplex, wfx_driver_state *out, wfx_error *err)
{
    if (!duplex->lost) {
        *out = duplex->driver->poll(duplex->stream);
        duplex->lost = out->lost;
    }
    if (!duplex->lost && has_stalled(duplex, out))
        duplex->lost = out->client_name ? "its server has stopped; restart it" : WFX_CARD_STOPPED;
    if (!duplex->lost)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_DEVICE, "lost the sound card %s: %s, and start warpfx again",
                    wfx_name_cards(&duplex->options).text, duplex->lost);
}

bool wfx_duplex_lost(const wfx_duplex *duplex)
{
    return duplex && duplex->lost;
}

void wfx_duplex_close(wfx_duplex *duplex)
{
    if (duplex)
        duplex->driver->close(duplex->stream);
    free(duplex);
}
