/* The CLAP format: the life of an instance. */
#include <math.h>
#include <stdlib.h>

#include "host/plugins/clap/buses.h"
#include "host/plugins/clap/describe.h"
#include "host/plugins/clap/events.h"
#include "host/plugins/errors.h"

typedef struct clap_instance {
    wfx_clap_session session;
    wfx_clap_buses inputs, outputs;
    wfx_clap_events events;
    uint32_t input_count, rate_hz, block_frames;
    uint32_t latency_frames; /* which only the main thread may ask for */
    bool live, active, processing;
    int64_t elapsed_frames;
} clap_instance;

static wfx_status connect(clap_instance *instance, const wfx_plugin_info *info,
                          uint32_t block_frames, wfx_error *err)
{
    const wfx_clap_session *session = &instance->session;
    wfx_status status = wfx_clap_buses_init(&instance->inputs, session, true, block_frames, err);
    if (status == WFX_OK)
        status = wfx_clap_buses_init(&instance->outputs, session, false, block_frames, err);
    if (status == WFX_OK && (instance->inputs.table.main_channels != info->inputs ||
                             instance->outputs.table.main_channels != info->outputs))
        return wfx_fail_plugin_channels(info, err);
    return status;
}

static void queue_settings(clap_instance *instance, const wfx_plugin_setup *setup)
{
    for (size_t i = 0; i < setup->setting_count; i++)
        wfx_clap_events_add(&instance->events,
                            &(wfx_plugin_event){.control = (uint32_t)setup->settings[i].control,
                                                .number = setup->settings[i].number});
}

/* So that the plugin starts at these values, and does not glide to them. */
static void flush_settings(clap_instance *instance, const wfx_plugin_setup *setup)
{
    queue_settings(instance, setup);
    const clap_plugin_params_t *params = wfx_clap_extension(&instance->session, CLAP_EXT_PARAMS);
    if (params && params->flush && setup->setting_count > 0)
        params->flush(instance->session.plugin, &instance->events.list, &wfx_clap_dropped_events);
    instance->events.count = 0;
    wfx_clap_session_run_main(&instance->session);
}

static wfx_status activate(clap_instance *instance, wfx_error *err)
{
    const clap_plugin_t *plugin = instance->session.plugin;
    instance->session.wants_restart = false;
    instance->active = plugin->activate(plugin, instance->rate_hz, 1, instance->block_frames);
    if (!instance->active)
        return wfx_fail_plugin_activation(instance->rate_hz, instance->block_frames, instance->live,
                                          "", err);
    wfx_clap_session_run_main(&instance->session);
    wfx_clap_events_read_cookies(&instance->events, &instance->session);
    return WFX_OK;
}

static void deactivate(clap_instance *instance)
{
    wfx_clap_session *session = &instance->session;
    if (instance->processing) {
        session->audio_thread = pthread_self();
        session->plugin->stop_processing(session->plugin);
        session->audio_thread = 0;
    }
    if (instance->active) {
        wfx_clap_session_run_main(session);
        session->plugin->deactivate(session->plugin);
    }
    instance->processing = instance->active = false;
}

/* Offline, a plugin must wait for its own threads rather than drop their work. */
static void say_offline(const wfx_clap_session *session)
{
    const clap_plugin_render_t *render = wfx_clap_extension(session, CLAP_EXT_RENDER);
    if (render && render->set)
        render->set(session->plugin, CLAP_RENDER_OFFLINE);
}

static wfx_status instantiate(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                              void **out, wfx_error *err)
{
    clap_instance *instance = *out = calloc(1, sizeof *instance);
    if (!instance)
        return wfx_out_of_memory(err);
    wfx_clap_session *session = &instance->session;
    wfx_status status = wfx_clap_session_open(session, info->own, err);
    if (status == WFX_OK && setup->state_path)
        status = wfx_clap_load_state(session, setup->state_path, err);
    if (status == WFX_OK)
        status = wfx_clap_events_init(&instance->events, session, info, err);
    if (status != WFX_OK)
        return status;

    if (!setup->live)
        say_offline(session);
    flush_settings(instance, setup);
    instance->input_count = wfx_plugin_all_inputs(info);
    instance->live = setup->live;
    instance->rate_hz = setup->rate_hz;
    instance->block_frames = setup->block_frames;
    status = connect(instance, info, setup->block_frames, err);
    if (status == WFX_OK)
        status = activate(instance, err);
    /* They are queued again for the first run, as some parameters take effect only there. */
    queue_settings(instance, setup);
    return status;
}

static wfx_status serve(void *handle, bool between_runs, bool *asked, wfx_error *err)
{
    clap_instance *instance = handle;
    wfx_clap_session *session = &instance->session;
    *asked = *asked || session->wants_callback;
    wfx_clap_session_run_main(session);
    wfx_clap_timers_fire(&session->timers, session->plugin);
    if (!session->wants_restart || !between_runs)
        return WFX_OK;
    *asked = true;
    deactivate(instance);
    return activate(instance, err);
}

static wfx_plugin_report run(void *handle, float *const *in, float *const *out,
                             const wfx_plugin_block *block)
{
    clap_instance *instance = handle;
    const clap_plugin_t *plugin = instance->session.plugin;
    const uint32_t frames = block->frames;
    wfx_channel_table_connect(&instance->inputs.table, in, instance->input_count, frames);
    wfx_channel_table_connect(&instance->outputs.table, out, instance->outputs.table.main_channels,
                              frames);
    for (uint32_t i = 0; i < block->event_count; i++)
        wfx_clap_events_add(&instance->events, &block->events[i]);
    const clap_event_transport_t transport =
        wfx_clap_transport(&block->transport, instance->rate_hz);
    const clap_process_t call = {.steady_time = instance->elapsed_frames,
                                 .frames_count = frames,
                                 .transport = &transport,
                                 .audio_inputs = instance->inputs.ports,
                                 .audio_outputs = instance->outputs.ports,
                                 .audio_inputs_count = instance->inputs.port_count,
                                 .audio_outputs_count = instance->outputs.port_count,
                                 .in_events = &instance->events.list,
                                 .out_events = &wfx_clap_dropped_events};

    instance->session.audio_thread = pthread_self();
    if (!instance->processing)
        instance->processing = plugin->start_processing(plugin);
    const bool done = instance->processing && plugin->process(plugin, &call) != CLAP_PROCESS_ERROR;
    instance->session.audio_thread = 0;

    instance->elapsed_frames += frames;
    instance->events.count = 0;
    /* A failed block must be discarded. It is filled with NaN, which the engine silences and
     * reports. */
    for (uint32_t channel = 0; !done && channel < instance->outputs.table.main_channels; channel++)
        for (uint32_t i = 0; i < frames; i++)
            out[channel][i] = NAN;
    const bool is_timer_due = wfx_clap_timers_advance(
        &instance->session.timers, 1000 * instance->elapsed_frames / instance->rate_hz);
    return (wfx_plugin_report){instance->latency_frames,
                               instance->session.wants_callback || is_timer_due,
                               instance->session.wants_restart};
}

static uint32_t latency_frames(void *handle)
{
    clap_instance *instance = handle;
    wfx_clap_session_run_main(&instance->session);
    const clap_plugin_latency_t *latency = wfx_clap_extension(&instance->session, CLAP_EXT_LATENCY);
    return instance->latency_frames = latency ? latency->get(instance->session.plugin) : 0;
}

static uint32_t tail_frames(void *handle)
{
    const wfx_clap_session *session = &((clap_instance *)handle)->session;
    const clap_plugin_tail_t *tail = wfx_clap_extension(session, CLAP_EXT_TAIL);
    const uint32_t frames = tail ? tail->get(session->plugin) : 0;
    return frames < INT32_MAX ? frames : WFX_ENDLESS_TAIL;
}

static wfx_status save_state(void *handle, const char *path, wfx_error *err)
{
    return wfx_clap_save_state(&((clap_instance *)handle)->session, path, err);
}

static void destroy(void *handle)
{
    clap_instance *instance = handle;
    deactivate(instance);
    wfx_clap_session_close(&instance->session);
    wfx_clap_buses_release(&instance->inputs);
    wfx_clap_buses_release(&instance->outputs);
    wfx_clap_events_release(&instance->events);
    free(instance);
}

const wfx_format wfx_clap_format = {
    .name = "clap",
    .selectors = {"file", "plugin"},
    .takes_state = true,
    .search = wfx_clap_search,
    .expand = wfx_clap_expand,
    .describe = wfx_clap_describe,
    .parse = wfx_clap_parse,
    .instantiate = instantiate,
    .serve = serve,
    .run = run,
    .latency_frames = latency_frames,
    .tail_frames = tail_frames,
    .save_state = save_state,
    .destroy = destroy,
};
