/* A CLAP plugin that has been created, and the host that it talks to.
 *
 * CLAP's main and audio threads are roles, which any thread may take in turn. The audio role is
 * held around the calls that need it; whoever last set the plugin up has the main one. */
#ifndef WFX_PLUGINS_CLAP_SESSION_H
#define WFX_PLUGINS_CLAP_SESSION_H

#include <pthread.h>
#include <stdatomic.h>

#include "host/plugins/clap/library.h"
#include "host/plugins/clap/timers.h"

enum { WFX_CLAP_NOTE_DIALECTS = CLAP_NOTE_DIALECT_CLAP | CLAP_NOTE_DIALECT_MIDI };

/* Do not move it: the plugin has pointers into it. */
typedef struct wfx_clap_session {
    clap_host_t host;
    const clap_plugin_t *plugin;
    _Atomic pthread_t main_thread, audio_thread; /* or 0 */
    atomic_bool wants_callback, wants_restart;
    wfx_clap_timers timers;
} wfx_clap_session;

/* Close it even after a failure. Errors: WFX_ERR_CONTENT. [set-up] */
wfx_status wfx_clap_session_open(wfx_clap_session *session, const wfx_clap_class *kind,
                                 wfx_error *err);
void wfx_clap_session_close(wfx_clap_session *session);

/* Makes the caller CLAP's main thread, and runs any callback that the plugin has requested.
 * [set-up] */
void wfx_clap_session_run_main(wfx_clap_session *session);

/* The plugin's side of an extension, or NULL. */
const void *wfx_clap_extension(const wfx_clap_session *session, const char *id);

/* The plugin must be inactive. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. [set-up] */
wfx_status wfx_clap_load_state(wfx_clap_session *session, const char *path, wfx_error *err);

/* Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. [set-up] */
wfx_status wfx_clap_save_state(wfx_clap_session *session, const char *path, wfx_error *err);

#endif
