/* The LV2 format, and the order in which an instance is made ready: defaults, a preset or state,
 * the user's numbers, and then the user's files. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "host/plugins/lv2/instance.h"
#include "host/plugins/lv2/presets.h"
#include "host/plugins/lv2/save.h"
#include "host/plugins/lv2/state.h"
#include "host/plugins/lv2/trace.h"
#include "host/plugins/lv2/urids.h"

/* A load takes a few rounds of jobs and responses, but some plugins never stop asking. */
enum { MAX_LOADING_RUNS = 16, IDLE_RUNS = 2 };

static void set_default_ports(wfx_lv2_instance *instance, uint32_t rate_hz)
{
    const wfx_plugin_info *info = instance->info;
    for (size_t i = 0; i < info->control_count; i++)
        if (info->controls[i].id < instance->plugin->port_count)
            wfx_lv2_set(instance, i, wfx_plugin_default(&info->controls[i], rate_hz));
}

/* NaN if the atom is not a number. */
static double number_in(const LV2_Atom_Forge *types, uint32_t type, const void *value)
{
    if (type == types->Float)
        return *(const float *)value;
    if (type == types->Double)
        return *(const double *)value;
    if (type == types->Int || type == types->Bool)
        return *(const int32_t *)value;
    return type == types->Long ? (double)*(const int64_t *)value : NAN;
}

static void set_saved_port(const char *symbol, void *context, const void *value, uint32_t bytes,
                           uint32_t type)
{
    (void)bytes;
    wfx_lv2_instance *instance = context;
    const wfx_plugin_info *info = instance->info;
    const double number = number_in(&instance->atoms.forge, type, value);
    for (size_t i = 0; isfinite(number) && i < info->control_count; i++)
        if (info->controls[i].id < instance->plugin->port_count &&
            strcmp(info->controls[i].symbol, symbol) == 0)
            wfx_lv2_set(instance, i, number);
}

static void restore_default_state(wfx_lv2_instance *instance)
{
    const LilvNode *uri = lilv_plugin_get_uri(instance->plugin->lilv);
    if (!lilv_world_ask(wfx_lv2_world(), uri, wfx_lv2_node(LV2_STATE__state), NULL))
        return;
    LilvState *state = lilv_state_new_from_world(wfx_lv2_world(), &wfx_lv2_map, uri);
    /* An error in the default state is ignored: the user did not cause it, and the user's settings
     * may replace it. */
    wfx_error ignored;
    if (state)
        wfx_lv2_restore(state, instance->lilv, instance->features.list, &ignored);
    lilv_state_free(state);
}

static void set_numbers(wfx_lv2_instance *instance, const wfx_plugin_setup *setup)
{
    for (size_t i = 0; i < setup->setting_count; i++) {
        const wfx_plugin_setting *setting = &setup->settings[i];
        if (instance->info->controls[setting->control].type != WFX_CONTROL_FILE)
            wfx_lv2_set(instance, setting->control, setting->number);
    }
}

/* Runs the plugin so that it reads its messages and finishes the worker jobs that they start, which
 * it may delay by a run. Returns false if a job failed. Only at this point can a failure be traced
 * to one state or file. */
static bool finish_jobs(wfx_lv2_instance *instance)
{
    instance->worker.job_failed = false;
    for (int run = 0, idle = 0; run < MAX_LOADING_RUNS && idle < IDLE_RUNS; run++) {
        wfx_lv2_run_silence(instance);
        idle = wfx_lv2_worker_was_asked(&instance->worker) ? 0 : idle + 1;
    }
    return !instance->worker.job_failed;
}

/* Activates the instance with the state, which may be NULL, and the user's numbers. */
static wfx_status start(wfx_lv2_instance *instance, const wfx_plugin_setup *setup,
                        const LilvState *state, wfx_error *err)
{
    set_default_ports(instance, setup->rate_hz);
    restore_default_state(instance);
    wfx_lv2_features_listen(&instance->features);

    wfx_status status = WFX_OK;
    if (state) {
        lilv_state_emit_port_values(state, set_saved_port, instance);
        status = wfx_lv2_restore(state, instance->lilv, instance->features.list, err);
    }
    if (status == WFX_OK) {
        instance->tempo_is_set = false;
        set_numbers(instance, setup);
        lilv_instance_activate(instance->lilv);
        instance->active = true;
        if (wfx_setup_loads(setup) && !finish_jobs(instance) && state)
            status = wfx_fail(err, WFX_ERR_CONTENT, "the plugin could not load it");
    }
    if (status != WFX_OK)
        wfx_error_set(err, "%s: %s%s; check the files that it names, or save it again",
                      setup->state_path ? setup->state_path : setup->preset, err->message,
                      status == WFX_ERR_FILE ? "" : instance->features.logged_error);
    return status;
}

static bool send_file(wfx_lv2_instance *instance, uint32_t parameter, const char *path)
{
    const wfx_lv2_features *features = &instance->features;
    instance->messages[parameter] = (wfx_lv2_message){.due = true, .path = path};
    instance->messages_due = true;
    const size_t asked_before = instance->worker.requests.put_bytes;
    const bool done = finish_jobs(instance);
    instance->messages[parameter].started_job = instance->worker.requests.put_bytes != asked_before;
    if (done)
        return true;

    /* In some releases of x42's IR Convolver the worker rejects every such message, with no error
     * about the file, and yet the same property works as state. */
    return !*features->logged_error &&
           wfx_lv2_restore_path(instance->plugin->parameters[parameter].property, path,
                                instance->lilv, features->list) &&
           finish_jobs(instance) && !*features->logged_error;
}

static wfx_status load_file(wfx_lv2_instance *instance, const wfx_plugin_setting *setting,
                            wfx_error *err)
{
    if (access(setting->path, R_OK) != 0)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s; check the path", setting->path,
                        strerror(errno));
    const wfx_plugin_control *control = &instance->info->controls[setting->control];
    wfx_lv2_features_listen(&instance->features);
    if (!send_file(instance, control->id - instance->plugin->port_count, setting->path))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the plugin could not load it%s; give %s= a file that it can read",
                        setting->path, instance->features.logged_error, control->symbol);
    return WFX_OK;
}

static wfx_status prepare(wfx_lv2_instance *instance, const wfx_plugin_setup *setup, wfx_error *err)
{
    LilvState *state = NULL;
    wfx_status status = WFX_OK;
    if (setup->preset)
        status = wfx_lv2_read_preset(instance->plugin->lilv, setup->preset, &state, err);
    else if (setup->state_path)
        status = wfx_lv2_read_state(instance->plugin->lilv, setup->state_path, &state, err);
    if (status == WFX_OK)
        status = start(instance, setup, state, err);
    lilv_state_free(state);

    for (size_t i = 0; status == WFX_OK && i < setup->setting_count; i++)
        if (instance->info->controls[setup->settings[i].control].type == WFX_CONTROL_FILE)
            status = load_file(instance, &setup->settings[i], err);
    instance->features.listening = false;
    return status;
}

static wfx_status instantiate(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                              void **out, wfx_error *err)
{
    wfx_lv2_instance *instance = NULL;
    wfx_status status = wfx_lv2_instance_create(info, setup, &instance, err);
    *out = instance;
    if (status == WFX_OK)
        status = prepare(instance, setup, err);
    if (status == WFX_OK && setup->live)
        status = wfx_lv2_worker_start_thread(&instance->worker, err);
    return status;
}

/* The worker does the jobs, so this only reports whether there were any. */
static wfx_status serve(void *handle, bool between_runs, bool *asked, wfx_error *err)
{
    (void)between_runs, (void)err;
    wfx_lv2_instance *instance = handle;
    *asked |= wfx_lv2_worker_was_asked(&instance->worker);
    return WFX_OK;
}

/* The plugin has the file if its state names it; or it saves no state, and the file's message
 * started a job. */
static bool shows_file(void *handle, const wfx_plugin_setting *setting)
{
    const wfx_lv2_instance *instance = handle;
    const uint32_t id = instance->info->controls[setting->control].id;
    bool named;
    if (wfx_lv2_find_in_state(setting->path, instance->lilv, instance->features.list, &named))
        return named;
    return instance->messages[id - instance->plugin->port_count].started_job;
}

const wfx_format wfx_lv2_format = {
    .name = "lv2",
    .selectors = {"uri"},
    .takes_state = true,
    .search = wfx_lv2_search,
    .locate = wfx_lv2_locate,
    .describe = wfx_lv2_describe,
    .trace = wfx_lv2_trace,
    .instantiate = instantiate,
    .serve = serve,
    .shows_file = shows_file,
    .run = wfx_lv2_run,
    .latency_frames = wfx_lv2_latency_frames,
    .save_state = wfx_lv2_save_state,
    .destroy = wfx_lv2_destroy,
};
