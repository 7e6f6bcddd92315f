/* The VST3 format: the life of an instance. */
#include <math.h>
#include <stdlib.h>

#include "host/plugins/errors.h"
#include "host/plugins/vst3/buses.h"
#include "host/plugins/vst3/curve.h"
#include "host/plugins/vst3/describe.h"
#include "host/plugins/vst3/preset_file.h"
#include "host/plugins/vst3/presets.h"

typedef struct vst3_instance {
    wfx_vst3_session session;
    const wfx_plugin_info *info;
    struct v3_process_setup setup;
    wfx_vst3_buses inputs, outputs;
    wfx_vst3_notes notes;
    wfx_vst3_curve *curves; /* one for each control; NULL unless live */
    bool has_sidechain, active;
    uint32_t latency_frames; /* which the audio thread may not ask for */
    int64_t elapsed_frames;
} vst3_instance;

static wfx_status load(const vst3_instance *self, const wfx_plugin_setup *setup, wfx_error *err)
{
    char installed[PATH_MAX];
    if (setup->preset)
        wfx_vst3_preset_path(self->session.class, setup->preset, installed);
    const char *path = setup->preset ? installed : setup->state_path;
    return path ? wfx_vst3_load_preset(&self->session, path, err) : WFX_OK;
}

/* The plugin may refuse a bus arrangement and keep its own. That is harmless, because its own is
 * the one requested here. */
static wfx_status connect(vst3_instance *self, wfx_error *err)
{
    const wfx_vst3_session *session = &self->session;
    const wfx_plugin_info *info = self->info;
    wfx_vst3_buses *inputs = &self->inputs, *outputs = &self->outputs;
    wfx_vst3_buses_release(inputs);
    wfx_vst3_buses_release(outputs);
    wfx_status status = wfx_vst3_buses_read(inputs, session, V3_INPUT, NULL, err);
    if (status == WFX_OK)
        status = wfx_vst3_buses_read(outputs, session, V3_OUTPUT, NULL, err);
    if (status != WFX_OK)
        return status;
    if (inputs->table.main_channels != info->inputs ||
        inputs->table.other_channels != info->sidechain_inputs ||
        outputs->table.main_channels != info->outputs)
        return wfx_fail_plugin_channels(info, err);
    (*session->processor)
        ->set_bus_arrangements(session->processor, inputs->speakers, inputs->count,
                               outputs->speakers, outputs->count);

    const uint32_t block_frames = (uint32_t)self->setup.max_block_size;
    status = wfx_vst3_buses_allocate(inputs, block_frames, err);
    return status == WFX_OK ? wfx_vst3_buses_allocate(outputs, block_frames, err) : status;
}

static void activate_buses(const vst3_instance *self)
{
    struct v3_component **component = self->session.component;
    if ((*component)->get_bus_count(component, V3_EVENT, V3_INPUT) > 0)
        (*component)->activate_bus(component, V3_EVENT, V3_INPUT, 0, true);
    /* Some plugins listen to a side chain whenever it is on. */
    wfx_vst3_buses_activate(&self->inputs, &self->session, self->has_sidechain);
    wfx_vst3_buses_activate(&self->outputs, &self->session, false);
}

static wfx_status activate(vst3_instance *self, wfx_error *err)
{
    wfx_vst3_session *session = &self->session;
    struct v3_audio_processor **processor = session->processor;
    const v3_result prepared = (*processor)->setup_processing(processor, &self->setup);
    activate_buses(self);
    self->active = (prepared == V3_OK || prepared == V3_NOT_IMPLEMENTED) &&
                   (*session->component)->set_active(session->component, true) == V3_OK;
    if (!self->active)
        return wfx_fail_plugin_activation((uint32_t)self->setup.sample_rate,
                                          (uint32_t)self->setup.max_block_size,
                                          self->setup.process_mode == V3_REALTIME, "", err);
    /* Many plugins report a latency change as they start. That needs no restart, because the
     * latency has not been read yet. */
    session->wants_restart = session->has_new_buses = false;
    (*processor)->set_processing(processor, true);
    return WFX_OK;
}

static void deactivate(vst3_instance *self)
{
    if (!self->active)
        return;
    (*self->session.processor)->set_processing(self->session.processor, false);
    (*self->session.component)->set_active(self->session.component, false);
    self->active = false;
}

/* The processor receives each setting in its first runs. A program sets every other parameter, so
 * it goes first. */
static void apply_settings(vst3_instance *self, const wfx_plugin_setup *setup, bool programs)
{
    wfx_vst3_session *session = &self->session;
    const wfx_vst3_plugin *plugin = self->info->own;
    for (size_t i = 0; i < setup->setting_count; i++) {
        const wfx_plugin_control *control = &self->info->controls[setup->settings[i].control];
        if ((control->id == plugin->midi.program) != programs)
            continue;
        const double value = wfx_vst3_normalise(session, control, setup->settings[i].number);
        wfx_vst3_parameters_set(&session->parameters, session->controller, control->id, value);
    }
}

typedef struct conversion {
    const wfx_vst3_session *session;
    const wfx_plugin_control *control;
} conversion;

static double convert(const void *context, double number)
{
    const conversion *self = context;
    return wfx_vst3_normalise(self->session, self->control, number);
}

static wfx_status copy_curves(vst3_instance *self, wfx_error *err)
{
    const wfx_plugin_info *info = self->info;
    self->curves = calloc(info->control_count + 1, sizeof *self->curves);
    bool whole = self->curves != NULL;
    for (size_t i = 0; whole && i < info->control_count; i++) {
        const wfx_plugin_control *control = &info->controls[i];
        whole =
            wfx_vst3_curve_fit(&self->curves[i], convert, &(conversion){&self->session, control},
                               control->min, control->max);
    }
    return whole ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status instantiate(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                              void **out, wfx_error *err)
{
    vst3_instance *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->info = info;
    self->has_sidechain = setup->sidechain;
    self->setup = (struct v3_process_setup){setup->live ? V3_REALTIME : V3_OFFLINE, V3_SAMPLE_32,
                                            (int32_t)setup->block_frames, setup->rate_hz};
    const wfx_vst3_plugin *plugin = info->own;
    wfx_status status = wfx_vst3_session_open(&self->session, &plugin->class, err);
    /* LSP's plugins work out their times as a state is loaded, so they need the rate by then. */
    if (status == WFX_OK && wfx_setup_loads(setup))
        (*self->session.processor)->setup_processing(self->session.processor, &self->setup);
    if (status == WFX_OK)
        status = load(self, setup, err);
    if (status != WFX_OK)
        return status;
    self->session.parameters.program = plugin->midi.program;
    apply_settings(self, setup, true);
    apply_settings(self, setup, false);
    status = connect(self, err);
    if (status == WFX_OK && setup->live)
        status = copy_curves(self, err);
    return status == WFX_OK ? activate(self, err) : status;
}

static wfx_status serve(void *handle, bool between_runs, bool *asked, wfx_error *err)
{
    vst3_instance *self = handle;
    wfx_vst3_parameters_update(&self->session.parameters, self->session.controller);
    if (!self->session.wants_restart || !between_runs)
        return WFX_OK;
    *asked = true;
    deactivate(self);
    const wfx_status status = self->session.has_new_buses ? connect(self, err) : WFX_OK;
    return status == WFX_OK ? activate(self, err) : status;
}

static struct v3_process_context context_of(const vst3_instance *self,
                                            const wfx_transport *transport)
{
    return (struct v3_process_context){
        .state = V3_PROCESS_CTX_PROJECT_TIME_VALID | V3_PROCESS_CTX_TEMPO_VALID |
                 V3_PROCESS_CTX_BAR_POSITION_VALID | V3_PROCESS_CTX_TIME_SIG_VALID |
                 V3_PROCESS_CTX_CONT_TIME_VALID | (transport->rolling ? V3_PROCESS_CTX_PLAYING : 0),
        .sample_rate = self->setup.sample_rate,
        .project_time_in_samples = transport->frame,
        .continuous_time_in_samples = self->elapsed_frames,
        .project_time_quarters = transport->beats,
        .bar_position_quarters = floor(transport->beats / WFX_BEATS_PER_BAR) * WFX_BEATS_PER_BAR,
        .bpm = transport->tempo_bpm,
        .time_sig_numerator = WFX_BEATS_PER_BAR,
        .time_sig_denom = WFX_BEAT_UNIT};
}

static void queue_events(vst3_instance *self, const wfx_plugin_block *block)
{
    wfx_vst3_session *session = &self->session;
    const wfx_vst3_plugin *plugin = self->info->own;
    const double beats_per_frame = block->transport.tempo_bpm / (60 * self->setup.sample_rate);
    wfx_vst3_notes_begin(&self->notes);
    wfx_vst3_parameters_begin(&session->parameters);
    for (uint32_t i = 0; i < block->event_count; i++) {
        const wfx_plugin_event *event = &block->events[i];
        if (event->control == WFX_MIDI_EVENT) {
            wfx_vst3_add_midi(&self->notes, &session->parameters, &plugin->midi, event,
                              block->transport.beats + event->frame * beats_per_frame);
        } else {
            const wfx_plugin_control *control = &self->info->controls[event->control];
            /* A render asks the controller itself, as Ardour does: it can wait for the exact
             * value, and is never served during a run. */
            const double value =
                self->curves ? wfx_vst3_curve_at(&self->curves[event->control], event->number)
                             : wfx_vst3_normalise(session, control, event->number);
            wfx_vst3_parameters_change(&session->parameters, control->id, event->frame, value);
        }
    }
}

static wfx_plugin_report run(void *handle, float *const *in, float *const *out,
                             const wfx_plugin_block *block)
{
    vst3_instance *self = handle;
    wfx_vst3_session *session = &self->session;
    wfx_vst3_buses_connect(&self->inputs, in, wfx_plugin_all_inputs(self->info), block->frames);
    wfx_vst3_buses_connect(&self->outputs, out, self->info->outputs, block->frames);
    queue_events(self, block);
    struct v3_process_context context = context_of(self, &block->transport);
    struct v3_process_data data = {.process_mode = self->setup.process_mode,
                                   .symbolic_sample_size = V3_SAMPLE_32,
                                   .nframes = (int32_t)block->frames,
                                   .num_input_buses = self->inputs.count,
                                   .num_output_buses = self->outputs.count,
                                   .inputs = self->inputs.buffers,
                                   .outputs = self->outputs.buffers,
                                   .input_params = (void *)&session->parameters.input,
                                   .output_params = (void *)&session->parameters.output,
                                   .input_events = (void *)&self->notes,
                                   .output_events = wfx_vst3_dropped_events(),
                                   .ctx = &context};
    /* Plugins that work return all kinds of result, so it is ignored. */
    (*session->processor)->process(session->processor, &data);
    self->elapsed_frames += block->frames;
    return (wfx_plugin_report){self->latency_frames, session->parameters.has_updates,
                               session->wants_restart};
}

static uint32_t latency_frames(void *handle)
{
    vst3_instance *self = handle;
    struct v3_audio_processor **processor = self->session.processor;
    return self->latency_frames = (*processor)->get_latency_samples(processor);
}

static uint32_t tail_frames(void *handle)
{
    struct v3_audio_processor **processor = ((vst3_instance *)handle)->session.processor;
    return (*processor)->get_tail_samples(processor);
}

static wfx_status save_state(void *handle, const char *path, wfx_error *err)
{
    wfx_vst3_session *session = &((vst3_instance *)handle)->session;
    wfx_vst3_parameters_update(&session->parameters, session->controller);
    return wfx_vst3_save_preset(session, path, err);
}

static void destroy(void *handle)
{
    vst3_instance *self = handle;
    deactivate(self);
    wfx_vst3_session_close(&self->session);
    wfx_vst3_buses_release(&self->inputs);
    wfx_vst3_buses_release(&self->outputs);
    for (size_t i = 0; self->curves && i < self->info->control_count; i++)
        free(self->curves[i].segments);
    free(self->curves);
    free(self);
}

static void trace(const wfx_plugin_info *info, const char *preset, const char *state_path,
                  const wfx_tracer *tracer)
{
    (void)state_path; /* it is among the entry's files */
    const wfx_vst3_plugin *plugin = info->own;
    tracer->file(tracer->context, plugin->class.bundle);
    if (preset) {
        char path[PATH_MAX];
        wfx_vst3_preset_path(&plugin->class, preset, path);
        tracer->file(tracer->context, path);
    }
}

const wfx_format wfx_vst3_format = {
    .name = "vst3",
    .selectors = {"file", "plugin"},
    .takes_state = true,
    .search = wfx_vst3_search,
    .expand = wfx_vst3_expand,
    .describe = wfx_vst3_describe,
    .trace = trace,
    .parse = wfx_vst3_parse,
    .instantiate = instantiate,
    .serve = serve,
    .run = run,
    .latency_frames = latency_frames,
    .tail_frames = tail_frames,
    .save_state = save_state,
    .destroy = destroy,
};
