/* The control page of a live chain. With no page open, it does no work.
 *
 * A page sends the requests of requests.h, and gets JSON messages of these types:
 *
 *   catalog  The `effects` that can be added, and the `library` of files.
 *   chain    The `buses`, and the `entries` with their `params`, each with a `knob_range`.
 *   plugins  After a scan: each installed plugin's `id`, `name`, `maker` and `format`.
 *   values   The `text` and `number` of each ID.KEY that has changed.
 *   status   The preset, setlist, tempo, latency, recording, comparison and MIDI map.
 *   curve    A filter's `id`, and its `db` at 20 * 1000^(i/119) Hz.
 *   meters   Peaks, spectra and block times, 20 times a second.
 *   notice   The `text` of a warning.
 *   reply    The `request` number, `ok` and any `error`.
 *
 * [main-thread, unless it says otherwise] */
#ifndef WFX_PAGE_PAGE_H
#define WFX_PAGE_PAGE_H

#include "host/page/options.h"

typedef struct wfx_page wfx_page;

/* Begins to listen. Release it with wfx_page_close(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_page_open(const wfx_page_options *options, wfx_page **out, wfx_error *err);

/* The address to open, with its token. */
const char *wfx_page_url(const wfx_page *page);

/* For the player to feed. */
wfx_monitor *wfx_page_monitor(wfx_page *page);

/* Readable when wfx_page_serve() has something to do. */
int wfx_page_fd(const wfx_page *page);

/* Carries out some requests, and tells each open page what has changed. It never waits for one.
 * While any is open or it records, call it at least 20 times a second. */
void wfx_page_serve(wfx_page *page, const wfx_page_card *card);
bool wfx_page_is_watched(const wfx_page *page);

/* The file that it is recording, or NULL. */
const char *wfx_page_recording(const wfx_page *page);

/* Completes that file. Errors: those of wfx_recording_finish(). */
wfx_status wfx_page_stop_recording(wfx_page *page, wfx_error *err);

/* Shows a warning on every open page. [any thread] */
void wfx_page_warn(wfx_page *page, const char *line);

/* Accepts NULL. [processing stopped] */
void wfx_page_close(wfx_page *page);

#endif
