/* The CLAP format: the life of an instance. */
#include <math.h>
#include <stdlib.h>

#include "host/plugins/clap/buses.h"
#include "host/plugins/clap/changes.h"
#include "host/plugins/clap/describe.h"

typedef struct clap_instance {
    wfx_clap_session session;
    wfx_clap_buses inputs, outputs;
    wfx_clap_changes changes;
    uint32_t input_count, rate_hz, block_frames;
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
    if (status == WFX_OK && (instance->inputs.main_channels != info->inputs ||
                             instance->outputs.main_channels != info->outputs))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the state changes the plugin's channels; save one with its usual %u "
                        "inputs and %u outputs",
                        info->inputs, info->outputs);
    return status;
}

/* Flushed first, so that the plugin starts on the values and does not glide to them. They stay due,
 * as some take effect only in a run. */
static void apply_settings(clap_instance *instance, const wfx_plugin_setup *setup)
{
    for (size_t i = 0; i < setup->setting_count; i++)
        wfx_clap_changes_add(&instance->changes, setup->settings[i].control,
                             setup->settings[i].number);
    const clap_plugin_params_t *params = wfx_clap_extension(&instance->session, CLAP_EXT_PARAMS);
    if (params && params->flush && setup->setting_count > 0)
        params->flush(instance->session.plugin, &instance->changes.list, &wfx_clap_dropped_events);
    wfx_clap_session_run_main(&instance->session);
}

static wfx_status activate(clap_instance *instance, wfx_error *err)
{
    const clap_plugin_t *plugin = instance->session.plugin;
    instance->session.wants_restart = false;
    instance->active = plugin->activate(plugin, instance->rate_hz, 1, instance->block_frames);
    if (!instance->active)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin would not start at %u Hz with blocks of %u frames; change "
                        "option 'rate'%s",
                        instance->rate_hz, instance->block_frames,
                        instance->live ? " or option 'block'" : "");
    wfx_clap_session_run_main(&instance->session);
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
        status = wfx_clap_changes_init(&instance->changes, session, info, err);
    if (status != WFX_OK)
        return status;

    if (!setup->live)
        say_offline(session);
    apply_settings(instance, setup);
    instance->input_count = wfx_plugin_all_inputs(info);
    instance->live = setup->live;
    instance->rate_hz = setup->rate_hz;
    instance->block_frames = setup->block_frames;
    status = connect(instance, info, setup->block_frames, err);
    return status == WFX_OK ? activate(instance, err) : status;
}

static wfx_status serve(void *handle, bool *asked, wfx_error *err)
{
    clap_instance *instance = handle;
    wfx_clap_session *session = &instance->session;
    *asked = *asked || session->wants_callback;
    wfx_clap_session_run_main(session);
    if (!session->wants_restart)
        return WFX_OK;
    *asked = true;
    deactivate(instance);
    return activate(instance, err);
}

static void set(void *handle, size_t control, double number)
{
    clap_instance *instance = handle;
    wfx_clap_changes_add(&instance->changes, control, number);
}

static void run(void *handle, float *const *in, float *const *out, uint32_t frames)
{
    clap_instance *instance = handle;
    const clap_plugin_t *plugin = instance->session.plugin;
    wfx_clap_buses_connect(&instance->inputs, in, instance->input_count, frames);
    wfx_clap_buses_connect(&instance->outputs, out, instance->outputs.main_channels, frames);
    const clap_process_t block = {.steady_time = instance->elapsed_frames,
                                  .frames_count = frames,
                                  .audio_inputs = instance->inputs.ports,
                                  .audio_outputs = instance->outputs.ports,
                                  .audio_inputs_count = instance->inputs.port_count,
                                  .audio_outputs_count = instance->outputs.port_count,
                                  .in_events = &instance->changes.list,
                                  .out_events = &wfx_clap_dropped_events};

    instance->session.audio_thread = pthread_self();
    if (!instance->processing)
        instance->processing = plugin->start_processing(plugin);
    const bool done = instance->processing && plugin->process(plugin, &block) != CLAP_PROCESS_ERROR;
    instance->session.audio_thread = 0;

    instance->elapsed_frames += frames;
    if (done)
        wfx_clap_changes_clear(&instance->changes);
    /* A failed block must be discarded. As bad samples, it is silenced and reported. */
    for (uint32_t channel = 0; !done && channel < instance->outputs.main_channels; channel++)
        for (uint32_t i = 0; i < frames; i++)
            out[channel][i] = NAN;
}

static uint32_t latency_frames(void *handle)
{
    clap_instance *instance = handle;
    wfx_clap_session_run_main(&instance->session);
    const clap_plugin_latency_t *latency = wfx_clap_extension(&instance->session, CLAP_EXT_LATENCY);
    return latency ? latency->get(instance->session.plugin) : 0;
}

/* An active plugin may not change its latency, and asks for a restart in order to. */
static bool latency_moved(void *handle)
{
    return atomic_exchange(&((clap_instance *)handle)->session.wants_restart, false);
}

static void destroy(void *handle)
{
    clap_instance *instance = handle;
    deactivate(instance);
    wfx_clap_session_close(&instance->session);
    wfx_clap_buses_release(&instance->inputs);
    wfx_clap_buses_release(&instance->outputs);
    wfx_clap_changes_release(&instance->changes);
    free(instance);
}

const wfx_format wfx_clap_format = {
    .name = "clap",
    .selectors = {"file", "plugin"},
    .takes_state = true,
    .search = wfx_clap_search,
    .expand = wfx_clap_expand,
    .describe = wfx_clap_describe,
    .instantiate = instantiate,
    .serve = serve,
    .set = set,
    .run = run,
    .latency_frames = latency_frames,
    .latency_moved = latency_moved,
    .destroy = destroy,
};
