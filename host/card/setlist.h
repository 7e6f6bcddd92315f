/* Real-time processors that are all ready to play, of which one has the input. A switch fades the
 * input over, so the entry that is left rings out. It then sleeps, and costs nothing.
 * [main-thread, unless it says otherwise] */
#ifndef WFX_CARD_SETLIST_H
#define WFX_CARD_SETLIST_H

#include <warpfx/warpfx.h>

/* As many as there are MIDI programs. */
enum { WFX_MAX_SETLIST = 128 };

/* Room for callbacks that grow, as when a JACK server changes its period. */
enum { WFX_LEAST_CAPACITY_FRAMES = 8192 };

typedef struct wfx_setlist wfx_setlist;

typedef struct wfx_setlist_options {
    wfx_processor *const *processors; /* each is borrowed; all have the same inputs and outputs */
    size_t count;                     /* at least 1 */
    size_t first;                     /* to play */
    uint32_t rate_hz;
    uint32_t fade_frames; /* at least 1 */
    bool sync;            /* as the processors' option: then no tail has to make room */
    bool fades_in;        /* its input is already sounding */
} wfx_setlist_options;

/* Release it with wfx_setlist_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_setlist_create(const wfx_setlist_options *options, wfx_setlist **out,
                              wfx_error *err);

/* [any thread] */
size_t wfx_setlist_count(const wfx_setlist *setlist);
size_t wfx_setlist_selected(const wfx_setlist *setlist);
wfx_processor *wfx_setlist_processor(const wfx_setlist *setlist, size_t index);

/* The fade to an entry begins with the next call. */
void wfx_setlist_select(wfx_setlist *setlist, size_t index);

/* The same, at frame `offset` of that call. [audio-thread] */
void wfx_setlist_select_at(wfx_setlist *setlist, size_t index, uint32_t offset);

/* The entry for the coming call, so that it can be made ready. One that the main thread selects
 * from now on waits for the call after that. [audio-thread] */
size_t wfx_setlist_latch(wfx_setlist *setlist);

/* Whether an entry was heard at the end of the last call, if only as a tail. [audio-thread] */
bool wfx_setlist_sounds(const wfx_setlist *setlist, size_t index);

/* As wfx_processor_process_bus(). [audio-thread] */
void wfx_setlist_process(wfx_setlist *setlist, wfx_bus in, wfx_bus out, uint32_t frames);

/* wfx_processor_set_option() for one entry, which applies it even while it sleeps. Errors: its own.
 */
wfx_status wfx_setlist_set_option(wfx_setlist *setlist, size_t index, const char *option,
                                  const char *value, wfx_error *err);

/* Polls the processors, and learns how they have been changed. */
void wfx_setlist_poll(wfx_setlist *setlist);

/* Accepts NULL. [processing stopped] */
void wfx_setlist_destroy(wfx_setlist *setlist);

#endif
