/* All that a card's callback does: it routes channels through a live chain, plays and records
 * files, keeps time and meters. It knows nothing of drivers. */
#ifndef WFX_CARD_PLAYER_H
#define WFX_CARD_PLAYER_H

#include "host/card/monitor.h"
#include "host/card/playback.h"
#include "host/card/recording.h"
#include "host/card/sides.h"

typedef struct wfx_player wfx_player;

#define WFX_ENDLESS UINT64_MAX

/* An input of the chain: some channels of a file, or of the card if there is no playback. */
typedef struct wfx_player_input {
    wfx_playback *playback;
    wfx_channel_map channels;
} wfx_player_input;

/* What it points to must outlive the player. */
typedef struct wfx_player_options {
    wfx_sides *sides;
    wfx_playback *playback;   /* NULL to listen to the card */
    wfx_recording *recording; /* may be NULL */
    bool records_mono;        /* the mean of the outputs, where a mono chain feeds two */
    wfx_channel_map inputs;   /* one per input of the chain */
    wfx_channel_map outputs;  /* one per output of the chain, or any number if it has just one */
    uint32_t callback_frames; /* the longest that is expected */
    uint64_t duration_frames; /* or WFX_ENDLESS; `playback` then ends it after the longest file */
    uint32_t fade_frames;     /* of a card's start, and after the end; at least 1 */
    bool sync;                /* wait for the files */

    /* One for each bus that the processors take in or put out, in their order. */
    const wfx_player_input *bus_inputs;
    wfx_recording *const *bus_recordings;
    size_t bus_input_count, bus_recording_count;

    /* Either may be NULL. The second hears how long each callback took. [audio-thread] */
    wfx_monitor *monitor;
    void (*timed)(void *context, double seconds);
    void *timed_context;
} wfx_player_options;

enum { WFX_MAX_METERS = 4 };

/* The largest magnitudes, one per channel, or one for all if there are too many. */
typedef struct wfx_meters {
    uint32_t count;
    float peaks[WFX_MAX_METERS];
} wfx_meters;

typedef struct wfx_player_status {
    uint64_t frames;
    uint64_t xruns;   /* callbacks before which the card had lost sound */
    uint64_t clipped; /* output samples that were clamped to full scale */
    double busy_seconds;
    bool ended;
    bool rings;         /* the chain may yet sound, with no more input */
    wfx_meters in, out; /* since the last poll */
} wfx_player_status;

/* Release it with wfx_player_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_player_create(const wfx_player_options *options, wfx_player **out, wfx_error *err);

/* `in` and `out` hold a buffer for each channel up to the maps' spans; if all inputs are files,
 * `in` is not used. It overwrites the routed outputs, clamped to full scale, and leaves the others
 * alone. It never allocates, locks, waits (unless `sync`), logs or calls a driver. [audio-thread]
 */
void wfx_player_process(wfx_player *player, const float *const *in, float *const *out,
                        uint32_t frames, bool xrun);

/* Fades the output to silence, which is recorded too, and then ends. [any thread] */
void wfx_player_fade_out(wfx_player *player);

/* It also learns the tail of a chain that has changed. [main-thread] */
wfx_player_status wfx_player_poll(wfx_player *player);

/* Accepts NULL. [processing stopped] */
void wfx_player_destroy(wfx_player *player);

#endif
