#include "host/card/duplex.h"

#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/drivers/raw_midi.h"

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
    uint32_t player_rate_hz; /* changed only while there is no player */

    wfx_midi_handler *_Atomic midi_handler; /* or NULL; it is set after the next two */
    void *midi_context;
    wfx_raw_midi *raw_midi; /* NULL for the driver's port */
    wfx_midi_event raw_events[WFX_MAX_MIDI_EVENTS];

    /* Written by the audio thread. */
    _Atomic pid_t audio_thread;
    atomic_bool changed_rate;
    _Atomic uint64_t begun_callbacks, finished_callbacks;

    uint64_t polled_callbacks;
    double polled_at_seconds, stalled_seconds;
    const char *lost;
    uint32_t published_frames;
    bool may_idle;
};

static void pass_on_midi(wfx_duplex *duplex, const wfx_cycle *cycle)
{
    wfx_midi_handler *handler = duplex->midi_handler;
    if (!handler)
        return;
    wfx_midi_block block = {cycle->midi, cycle->midi_count, cycle->frames, cycle->rate_hz};
    if (duplex->raw_midi) {
        block.events = duplex->raw_events;
        block.count = wfx_raw_midi_read(duplex->raw_midi, duplex->raw_events);
    }
    handler(duplex->midi_context, block);
}

static void process(void *context, const wfx_cycle *cycle)
{
    wfx_duplex *duplex = context;
    duplex->begun_callbacks++;
    for (uint32_t channel = 0; cycle->frames && channel < duplex->options.channels[WFX_PLAYBACK];
         channel++)
        memset(cycle->out[channel], 0, cycle->frames * sizeof(float));

    wfx_player *player = duplex->player;
    if (player && cycle->rate_hz != duplex->player_rate_hz) {
        duplex->changed_rate = true;
        wfx_player_fade_out(player);
    }
    if (player) {
        pass_on_midi(duplex, cycle);
        wfx_player_process(player, cycle->in, cycle->out, cycle->frames, cycle->xrun);
    }
    if (!duplex->audio_thread)
        duplex->audio_thread = gettid();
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
    for (wfx_driver_state state = {0}; status == WFX_OK; poll(NULL, 0, NAP_MS)) {
        status = wfx_duplex_poll(duplex, &state, err);
        if (state.callback_frames && duplex->finished_callbacks)
            break;
    }
    return status;
}

pid_t wfx_duplex_audio_thread(const wfx_duplex *duplex)
{
    return duplex->audio_thread;
}

void wfx_duplex_play(wfx_duplex *duplex, wfx_player *player, uint32_t rate_hz)
{
    const wfx_player *old = atomic_exchange(&duplex->player, NULL);
    for (const uint64_t begun = duplex->begun_callbacks; old && duplex->finished_callbacks < begun;)
        poll(NULL, 0, NAP_MS);
    duplex->changed_rate = false;
    duplex->player_rate_hz = rate_hz;
    duplex->player = player;
}

bool wfx_duplex_has_midi_port(const wfx_duplex *duplex)
{
    return duplex->driver->open_midi != NULL;
}

wfx_status wfx_duplex_open_midi(wfx_duplex *duplex, const char *source, wfx_midi_handler *handler,
                                void *context, wfx_error *err)
{
    const bool is_raw =
        source && (!wfx_duplex_has_midi_port(duplex) || wfx_raw_midi_is_named(source));
    const wfx_status status = is_raw ? wfx_raw_midi_open(source, &duplex->raw_midi, err)
                                     : duplex->driver->open_midi(duplex->stream, source, err);
    duplex->midi_context = context;
    duplex->midi_handler = status == WFX_OK ? handler : NULL;
    return status;
}

wfx_midi_sources wfx_duplex_midi_sources(const wfx_duplex *duplex)
{
    return duplex->raw_midi ? (wfx_midi_sources){wfx_raw_midi_sources(),
                                                 wfx_raw_midi_is_connected(duplex->raw_midi)}
                            : duplex->driver->midi_sources(duplex->stream);
}

bool wfx_duplex_has_changed_rate(const wfx_duplex *duplex)
{
    return duplex->changed_rate;
}

void wfx_duplex_publish_latency(wfx_duplex *duplex, uint32_t frames)
{
    if (duplex->driver->publish_latency && frames != duplex->published_frames && !duplex->lost)
        duplex->driver->publish_latency(duplex->stream, frames);
    duplex->published_frames = frames;
}

void wfx_duplex_keep_running(wfx_duplex *duplex, bool keep)
{
    if (duplex->driver->keep_running && keep == duplex->may_idle)
        duplex->driver->keep_running(duplex->stream, keep);
    duplex->may_idle = !keep;
}

int wfx_duplex_wake_fd(const wfx_duplex *duplex)
{
    return duplex->driver->wake_fd ? duplex->driver->wake_fd(duplex->stream) : -1;
}

static bool has_stalled(wfx_duplex *duplex, const wfx_driver_state *state)
{
    const double now = wfx_seconds(), seconds = now - duplex->polled_at_seconds;
    duplex->polled_at_seconds = now;

    /* A callback that has begun and is waiting, as `sync` allows, is not the card's fault. */
    const uint64_t finished = duplex->finished_callbacks;
    /* A sink that has started waits for its card for as long as that takes. */
    const bool waits = duplex->options.sink && state->callback_frames;
    if (waits || duplex->begun_callbacks != duplex->polled_callbacks)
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
        out->midi_connected |= duplex->raw_midi && wfx_raw_midi_is_connected(duplex->raw_midi);
    }
    if (!duplex->lost && has_stalled(duplex, out))
        duplex->lost = duplex->driver->stalled ? duplex->driver->stalled : WFX_CARD_STOPPED;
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
    if (!duplex)
        return;
    duplex->driver->close(duplex->stream);
    wfx_raw_midi_close(duplex->raw_midi);
    free(duplex);
}
