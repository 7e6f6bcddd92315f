#include "host/plugins/clap/session.h"

#include <errno.h>
#include <string.h>

#include "host/plugins/errors.h"
#include "host/plugins/state_file.h"

/* A plugin may request another callback from within every callback. */
enum { MAX_CALLBACKS = 16 };

static bool is_audio_thread(const clap_host_t *host)
{
    const wfx_clap_session *session = host->host_data;
    return pthread_equal(session->audio_thread, pthread_self());
}

static bool is_main_thread(const clap_host_t *host)
{
    const wfx_clap_session *session = host->host_data;
    return pthread_equal(session->main_thread, pthread_self()) && !is_audio_thread(host);
}

static void request_callback(const clap_host_t *host)
{
    wfx_clap_session *session = host->host_data;
    session->wants_callback = true;
}

static void request_restart(const clap_host_t *host)
{
    wfx_clap_session *session = host->host_data;
    session->wants_restart = true;
}

/* Most notifications need no action: the plugin is always processing, and nothing is shown. */
static void ignore(const clap_host_t *host)
{
    (void)host;
}

static void ignore_rescan(const clap_host_t *host, clap_param_rescan_flags flags)
{
    (void)host, (void)flags;
}

static void ignore_clear(const clap_host_t *host, clap_id id, clap_param_clear_flags flags)
{
    (void)host, (void)id, (void)flags;
}

static uint32_t note_dialects(const clap_host_t *host)
{
    (void)host;
    return WFX_CLAP_NOTE_DIALECTS;
}

static bool add_timer(const clap_host_t *host, uint32_t period_ms, clap_id *id)
{
    return wfx_clap_timers_add(&((wfx_clap_session *)host->host_data)->timers, period_ms, id);
}

static bool remove_timer(const clap_host_t *host, clap_id id)
{
    return wfx_clap_timers_remove(&((wfx_clap_session *)host->host_data)->timers, id);
}

static const void *host_extension(const clap_host_t *host, const char *id)
{
    static const clap_host_thread_check_t THREADS = {is_main_thread, is_audio_thread};
    static const clap_host_params_t PARAMS = {ignore_rescan, ignore_clear, ignore};
    static const clap_host_latency_t LATENCY = {ignore};
    static const clap_host_state_t STATE = {ignore};
    static const clap_host_note_ports_t NOTES = {note_dialects, ignore_rescan};
    static const clap_host_timer_support_t TIMERS = {add_timer, remove_timer};
    (void)host;
    /* Frameworks run their message loop in a timer, and on another thread would wait for it. */
    if (strcmp(id, CLAP_EXT_TIMER_SUPPORT) == 0)
        return wfx_formats_call_main_thread ? &TIMERS : NULL;
    if (strcmp(id, CLAP_EXT_NOTE_PORTS) == 0)
        return &NOTES;
    if (strcmp(id, CLAP_EXT_THREAD_CHECK) == 0)
        return &THREADS;
    if (strcmp(id, CLAP_EXT_PARAMS) == 0)
        return &PARAMS;
    if (strcmp(id, CLAP_EXT_LATENCY) == 0)
        return &LATENCY;
    return strcmp(id, CLAP_EXT_STATE) == 0 ? &STATE : NULL;
}

wfx_status wfx_clap_session_open(wfx_clap_session *session, const wfx_clap_class *kind,
                                 wfx_error *err)
{
    *session = (wfx_clap_session){
        .host = {.clap_version = CLAP_VERSION_INIT,
                 .host_data = session,
                 .name = "warpfx",
                 .vendor = "",
                 .url = "",
                 .version = WFX_CLAP_HOST_VERSION,
                 .get_extension = host_extension,
                 .request_restart = request_restart,
                 .request_process = ignore,
                 .request_callback = request_callback},
        .main_thread = pthread_self(),
    };
    const char *id = kind->descriptor->id;
    session->plugin = kind->factory->create_plugin(kind->factory, &session->host, id);
    if (!session->plugin || !session->plugin->init(session->plugin))
        return wfx_fail_plugin_creation(id, err);
    wfx_clap_session_run_main(session);
    return WFX_OK;
}

void wfx_clap_session_close(wfx_clap_session *session)
{
    session->main_thread = pthread_self();
    if (session->plugin)
        session->plugin->destroy(session->plugin);
}

void wfx_clap_session_run_main(wfx_clap_session *session)
{
    session->main_thread = pthread_self();
    for (int turn = 0; turn < MAX_CALLBACKS; turn++)
        if (atomic_exchange(&session->wants_callback, false))
            session->plugin->on_main_thread(session->plugin);
}

const void *wfx_clap_extension(const wfx_clap_session *session, const char *id)
{
    return session->plugin->get_extension(session->plugin, id);
}

static int64_t read_state(const clap_istream_t *stream, void *buffer, uint64_t bytes)
{
    const size_t got = fread(buffer, 1, bytes, stream->ctx);
    return ferror(stream->ctx) ? -1 : (int64_t)got;
}

wfx_status wfx_clap_load_state(wfx_clap_session *session, const char *path, wfx_error *err)
{
    const clap_plugin_state_t *state = wfx_clap_extension(session, CLAP_EXT_STATE);
    if (!state)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the plugin keeps no state; set its parameters by name instead", path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s; check the path", path, strerror(errno));

    /* Plugins tend to accept an empty stream, and keep their defaults. */
    const bool loaded = ungetc(getc(file), file) != EOF &&
                        state->load(session->plugin, &(clap_istream_t){file, read_state});
    fclose(file);
    if (!loaded)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: not a state that this plugin can load; give the bytes that it saved",
                        path);
    wfx_clap_session_run_main(session);
    return WFX_OK;
}

static int64_t write_state(const clap_ostream_t *stream, const void *buffer, uint64_t bytes)
{
    return fwrite(buffer, 1, bytes, stream->ctx) == bytes ? (int64_t)bytes : -1;
}

wfx_status wfx_clap_save_state(wfx_clap_session *session, const char *path, wfx_error *err)
{
    const clap_plugin_state_t *state = wfx_clap_extension(session, CLAP_EXT_STATE);
    if (!state)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin keeps no state; save its keys in a preset instead");
    wfx_state_file file;
    const wfx_status status = wfx_state_file_open(&file, path, err);
    if (status != WFX_OK)
        return status;
    wfx_clap_session_run_main(session);
    const bool saved = state->save(session->plugin, &(clap_ostream_t){file.stream, write_state});
    return wfx_state_file_close(&file, saved, err);
}
