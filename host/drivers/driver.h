/* The interface of an audio driver: JACK, PipeWire or PortAudio. A driver lists cards and calls
 * back with buffers; it knows nothing of what is done with them. [main-thread, unless it says
 * otherwise] */
#ifndef WFX_DRIVERS_DRIVER_H
#define WFX_DRIVERS_DRIVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <warpfx/plugin.h>

#include "host/drivers/midi_event.h"
#include "host/graph/phrase.h"

#define WFX_MIDI_PORT "midi_in"

typedef enum wfx_direction { WFX_CAPTURE, WFX_PLAYBACK, WFX_DIRECTION_COUNT } wfx_direction;

typedef struct wfx_driver wfx_driver;

/* Its strings last until the driver's end(). */
typedef struct wfx_card {
    const wfx_driver *driver;
    int id; /* the driver's own */
    const char *name;
    const char *alias;  /* another name that finds it, or NULL */
    const char *system; /* "ALSA", "JACK", "PipeWire" */
    uint32_t channels[WFX_DIRECTION_COUNT];
    bool is_default[WFX_DIRECTION_COUNT];
    wfx_layout speakers; /* of the outputs; all zero if they are unknown */
    uint32_t rate_hz;
    bool emulated; /* another driver reaches it directly */
} wfx_card;

/* One callback: a buffer for each channel that is open, unless it has no frames. The outputs are
 * not initialized. */
typedef struct wfx_cycle {
    const float *const *in;
    float *const *out;
    uint32_t frames, rate_hz;
    bool xrun; /* the card has lost sound since the last one */
    const wfx_midi_event *midi;
    size_t midi_count;
} wfx_cycle;

typedef struct wfx_driver_options {
    void (*process)(void *context, const wfx_cycle *cycle); /* [audio-thread] */
    void *context;

    wfx_card cards[WFX_DIRECTION_COUNT];
    uint32_t channels[WFX_DIRECTION_COUNT]; /* with no inputs, their card is not used */
    uint32_t rate_hz;
    uint32_t block_frames; /* 0 for the card's own, which adds no delay */
    bool disconnected;     /* a server's ports are left unconnected */

    bool unpaced; /* the simulated card does not wait for its period */
    /* For a measurement. The input never reaches the output, so it may be the output's monitor. Two
     * PortAudio cards are resampled at a fixed ratio, since following their drift would add wow. */
    bool measures;

    /* Only PipeWire has these. A sink's inputs are what programs play, and its card may be
     * unplugged. */
    bool sink;
    bool smart;           /* a sink that WirePlumber puts before its card, as a smart filter */
    bool follows_default; /* a sink that plays on the default card, remixed to its speakers */
    bool fixes_rate;      /* the server resamples, if its own rate is or becomes another */
    wfx_layout layouts[WFX_DIRECTION_COUNT]; /* of a sink, and of its output if that follows */
} wfx_driver_options;

typedef struct wfx_driver_state {
    uint32_t rate_hz;
    uint32_t callback_frames; /* the longest; 0 until it is known */
    bool steady;              /* every callback is that long, until callback_frames changes */
    double latency_seconds;   /* in and out together */
    uint32_t limit_frames;    /* what a server may lengthen its callbacks to, or 0 if unknown */
    bool idle;                /* no callbacks are due, since nothing plays or a card is away */
    pid_t capture_thread;     /* a second audio thread, if the input has one; or 0 */
    const char *client_name;  /* that a server granted, or NULL */
    const char *lost;         /* NULL, or why the stream has stopped for ever, with advice */
    bool midi_connected;
} wfx_driver_state;

typedef struct wfx_midi_sources {
    wfx_phrase names; /* of all that there are, for a message */
    bool has_named;   /* the one that was asked for is among them */
} wfx_midi_sources;

#define WFX_CARD_STOPPED "it has stopped, or was unplugged; plug it in"
#define WFX_SERVER_STOPPED(name) "the " name " server has stopped; restart it"

/* Those that are marked optional may be NULL. */
struct wfx_driver {
    const char *name;
    const char *stalled; /* optional: why callbacks would stop, if not WFX_CARD_STOPPED */

    /* Looks for cards, and prints nothing. The name is borrowed until end(), which follows only a
     * success. Errors: WFX_ERR_DEVICE if its library or server is absent, WFX_ERR_ARGUMENT. */
    wfx_status (*begin)(const char *client_name, wfx_error *err);
    void (*end)(void);

    /* Returns false past the last. */
    bool (*card_at)(int index, wfx_card *out);

    /* Starts calling back. It copies the options. Call close() on *stream even after a failure.
     * Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
    wfx_status (*open)(const wfx_driver_options *options, void **stream, wfx_error *err);

    wfx_driver_state (*poll)(void *stream);

    /* Optional: tells other programs how much later the output is than the input. */
    void (*publish_latency)(void *stream, uint32_t frames);

    /* Optional, for a stream that can be idle: a descriptor that is readable when the state may
     * have changed since the last poll, and a way to be called back although nothing plays, which
     * is how it starts. */
    int (*wake_fd)(void *stream);
    void (*keep_running)(void *stream, bool keep);

    /* Optional: adds the port midi_in, once. It is joined to every port whose name holds `source`,
     * whenever one appears. That is borrowed, and may be NULL. Errors: WFX_ERR_DEVICE. */
    wfx_status (*open_midi)(void *stream, const char *source, wfx_error *err);
    wfx_midi_sources (*midi_sources)(void *stream);

    /* Plays what the card still holds, and stops. Never for a stream that is lost, which may block:
     * the process ends instead. Accepts NULL. */
    void (*close)(void *stream);
};

extern const wfx_driver wfx_jack_driver, wfx_pipewire_driver, wfx_portaudio_driver;

/* Only a clock, of `block_frames` to a period. It has no channels, and no functions to list cards.
 */
extern const wfx_driver wfx_simulated_driver;

/* "'USB Audio'", or "'Microphone' and 'Speakers'". */
static inline wfx_phrase wfx_name_cards(const wfx_driver_options *options)
{
    const wfx_card *in = &options->cards[WFX_CAPTURE], *out = &options->cards[WFX_PLAYBACK];
    wfx_phrase names = {0};
    if (options->channels[WFX_CAPTURE] && !options->sink && in->id != out->id)
        wfx_phrase_add(&names, WFX_QUOTED " and ", in->name);
    wfx_phrase_add(&names, WFX_QUOTED, out->name);
    return names;
}

#endif
