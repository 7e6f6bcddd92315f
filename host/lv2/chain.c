#include "host/lv2/chain.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "host/lv2/controls.h"

/* The fallbacks that a load uses after the chain has been refused as it is. */
typedef struct fallbacks {
    bool gpu;       /* use backend=auto: the project's machine had a GPU */
    bool ratios;    /* keys such as high_decay open as auto, and then glide as far as they can */
    bool own_files; /* a preset has moved away from its files, so it takes the project's copies */
} fallbacks;

/* The library repeats its warnings whenever an effect is opened, and moving a fader opens many. */
static void log_line(daw_instance *self, LV2_URID type, const char *line, const char *outcome)
{
    if (!self->log || !strcmp(line, self->logged.message))
        return;
    wfx_error_set(&self->logged, "%s", line);
    self->log->printf(self->log->handle, type, "warpfx: %s%s\n", line, outcome);
}

static void hear(void *context, wfx_message_kind kind, const char *line)
{
    daw_instance *self = context;
    if (kind == WFX_MESSAGE_WARNING)
        log_line(self, self->urids.warning, line, "");
}

static void forget_links(daw_instance *self)
{
    for (size_t i = 0; i < self->link_count; i++) {
        free(self->links[i].key);
        free(self->links[i].path);
    }
    self->link_count = 0;
}

void daw_chain_add_link(daw_instance *instance, const char *key, const char *path)
{
    const daw_link link = {strdup(key), strdup(path)};
    if (link.key && link.path && instance->link_count < DAW_MAX_LINKS) {
        instance->links[instance->link_count++] = link;
        return;
    }
    free(link.key);
    free(link.path);
}

void daw_chain_set_file(daw_instance *instance, const char *path)
{
    const size_t length = strlen(path);
    memcpy(instance->path, path, length + 1);
    daw_mailbox_post(&instance->shown, path, length);
    forget_links(instance);
    instance->has_new_file = true;
    instance->logged.message[0] = '\0';
}

void daw_chain_fetch_file(daw_instance *instance)
{
    if (daw_mailbox_fetch(&instance->chosen))
        daw_chain_set_file(instance, daw_mailbox_path(&instance->chosen));
}

/* Each of these steps does nothing after a failure. */
static void add_word(wfx_config *config, const char *word, wfx_status *status)
{
    if (*status == WFX_OK)
        *status = wfx_config_add_words(config, (const char *[]){word, NULL});
}

static void set_option(wfx_config *config, const char *option, const char *text, wfx_status *status)
{
    if (*status == WFX_OK)
        *status = wfx_config_set(config, option, text);
}

typedef struct assignment {
    char text[PATH_MAX + NAME_MAX];
} assignment;

static assignment assign(const char *key, const char *value)
{
    assignment made;
    snprintf(made.text, sizeof made.text, "%s=%s", key, value);
    return made;
}

static bool is_level(const daw_control *control)
{
    return !strcmp(control->key, "wet") || !strcmp(control->key, "dry");
}

static bool is_conceded(const daw_control *control, fallbacks without)
{
    return (without.gpu && !strcmp(control->key, "backend")) ||
           (without.ratios && control->glides && control->point_count &&
            !strcmp(control->points[0].word, "auto"));
}

static void describe_effect(const daw_instance *self, fallbacks without, wfx_config *config,
                            wfx_status *status)
{
    const daw_description *description = self->description;
    add_word(config, description->effect, status);
    if (description->file_key)
        add_word(config, assign(description->file_key, self->path).text, status);
    for (size_t i = 0; i < description->control_count; i++)
        if (!is_conceded(&description->controls[i], without))
            add_word(config, daw_control_word(&description->controls[i], self->loaded[i]).text,
                     status);
}

static void describe_preset(const daw_instance *self, fallbacks without, wfx_config *config,
                            wfx_status *status)
{
    /* Hosts keep a symbolic link, and the preset's own paths start from where it really is. */
    char real[PATH_MAX];
    set_option(config, "preset", realpath(self->path, real) ? real : self->path, status);
    for (size_t i = 0; without.own_files && i < self->link_count; i++)
        set_option(config, "set", assign(self->links[i].key, self->links[i].path).text, status);
}

/* A placeholder for the effect: a pass-through or silence, with the same wet and dry. A send that
 * had lost its IR would otherwise double the dry sound. */
static void describe_placeholder(const daw_instance *self, bool is_silent, wfx_config *config,
                                 wfx_status *status)
{
    const daw_description *description = self->description;
    add_word(config, "group", status);
    if (description->effect)
        add_word(config, assign("id", description->effect).text, status);
    for (size_t i = 0; i < description->control_count; i++)
        if (is_level(&description->controls[i]))
            add_word(config, daw_control_word(&description->controls[i], self->loaded[i]).text,
                     status);
    add_word(config, "gain", status);
    add_word(config, is_silent ? "wet=off" : "wet=0dB", status);
    add_word(config, "end", status);
}

/* The library's message about too many outputs advises a restart, which does not help in a
 * plugin. */
static void explain_outputs(const daw_instance *self, wfx_config *config, wfx_error *err)
{
    wfx_processor *planned = NULL;
    wfx_status status = WFX_OK;
    set_option(config, "start", "off", &status);
    if (status == WFX_OK)
        wfx_processor_create_realtime(config, self->rate_hz, DAW_CHANNELS, self->block_frames,
                                      &planned);
    if (planned && wfx_processor_plan(planned)->outputs > DAW_CHANNELS)
        wfx_error_set(err, "%s: gives %u outputs, and a plugin has %d; use fewer channels",
                      self->path, wfx_processor_plan(planned)->outputs, DAW_CHANNELS);
    wfx_processor_destroy(planned);
}

static wfx_status try_load(daw_instance *self, daw_status as, fallbacks without, wfx_error *err)
{
    wfx_config *config;
    wfx_graph_spec *spec = NULL;
    wfx_status status = wfx_config_create(&config);
    if (as != DAW_PLAYING)
        describe_placeholder(self, as == DAW_FAILED, config, &status);
    else if (self->description->effect)
        describe_effect(self, without, config, &status);
    else
        describe_preset(self, without, config, &status);
    if (status == WFX_OK)
        status = wfx_config_read_spec(config, &spec);
    if (status == WFX_OK)
        status = wfx_processor_load(self->processor, spec);
    if (status != WFX_OK)
        wfx_error_set(err, "%s", wfx_last_error());
    if (status == WFX_ERR_CONTENT && spec)
        explain_outputs(self, config, err);
    wfx_spec_destroy(spec);
    wfx_config_destroy(config);
    return status;
}

/* The fallback that may fix this error, or NULL. */
static bool *fallback_for(const daw_instance *self, wfx_status status, fallbacks *without)
{
    if (!self->description->effect)
        return status == WFX_ERR_FILE && self->link_count ? &without->own_files : NULL;
    return status == WFX_ERR_DEVICE     ? &without->gpu
           : status == WFX_ERR_ARGUMENT ? &without->ratios
                                        : NULL;
}

static daw_status load_file_and_controls(daw_instance *self)
{
    fallbacks without = {0};
    wfx_error refusal = {""};
    for (wfx_status status; (status = try_load(self, DAW_PLAYING, without, &refusal)) != WFX_OK;) {
        bool *fallback = fallback_for(self, status, &without);
        if (!fallback || *fallback) {
            log_line(self, self->urids.error, refusal.message, ". The effect is silent meanwhile");
            return DAW_FAILED;
        }
        *fallback = true;
    }
    if (without.gpu || without.ratios)
        log_line(self, self->urids.warning, refusal.message,
                 without.gpu ? ". The back end is auto meanwhile"
                             : ". It is held to that meanwhile");
    return DAW_PLAYING;
}

static void link_files(daw_instance *self, const wfx_parameter_info *key)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s.%s", key->id, key->param->name);
    struct stat file;
    for (size_t i = 0; key->param->type == WFX_PARAM_FILES && i < key->value->count; i++)
        if (stat(key->value->texts[i], &file) == 0 && S_ISREG(file.st_mode))
            daw_chain_add_link(self, name, key->value->texts[i]);
}

static void list_links(daw_instance *self)
{
    forget_links(self);
    wfx_parameter_info key;
    for (size_t i = 0; wfx_processor_parameter(self->processor, i, &key) == WFX_OK; i++)
        link_files(self, &key);
}

static uint64_t handle_of(daw_instance *self, const daw_control *control)
{
    wfx_parameter_info key;
    for (size_t i = 0; wfx_processor_parameter(self->processor, i, &key) == WFX_OK; i++)
        if (!strcmp(key.id, self->description->effect) && !strcmp(key.param->name, control->key))
            return key.handle;
    return 0;
}

static void load(daw_instance *self)
{
    const daw_description *description = self->description;
    for (size_t i = 0; i < description->control_count; i++)
        self->loaded[i] = self->values[i];
    const daw_status status =
        description->file_key && !*self->path ? DAW_NO_FILE : load_file_and_controls(self);
    if (status != DAW_PLAYING)
        try_load(self, status, (fallbacks){0}, &(wfx_error){""});
    else if (!description->effect)
        list_links(self);

    for (size_t i = 0; i < description->control_count; i++)
        if (description->controls[i].glides)
            self->handles[i] = handle_of(self, &description->controls[i]);
    self->status = status;
    self->has_new_file = false;
    self->was_edited = self->was_edited || self->has_played;
    self->loads++;
}

static bool have_controls_moved(const daw_instance *self, bool counts_all)
{
    for (size_t i = 0; i < self->description->control_count; i++)
        if (self->values[i] != self->loaded[i] &&
            (counts_all || daw_must_load(self, &self->description->controls[i])))
            return true;
    return false;
}

static void follow_tempo(daw_instance *self)
{
    const float bpm = self->tempo_bpm;
    if (bpm == self->loaded_bpm)
        return;
    self->loaded_bpm = bpm;
    if (wfx_processor_set_option(self->processor, "tempo", daw_number_word(NULL, bpm, "").text) !=
        WFX_OK)
        log_line(self, self->urids.warning, wfx_last_error(), "");
}

void daw_chain_update(daw_instance *instance)
{
    if (!instance->processor)
        return;
    const unsigned requests = instance->requests;
    wfx_processor_poll(instance->processor);
    daw_chain_fetch_file(instance);
    follow_tempo(instance);
    if (instance->has_new_file || have_controls_moved(instance, false))
        load(instance);

    const wfx_plan *plan = wfx_processor_plan(instance->processor);
    uint64_t is_waiting;
    wfx_processor_peek(instance->processor, WFX_FIGURE_WAITING, &is_waiting);
    instance->is_change_waiting = is_waiting;
    instance->is_on_gpu = plan->gpu_visits > 0;
    instance->latency_frames = (uint32_t)plan->latency_frames;
    instance->served = requests;
    if (atomic_exchange(&instance->is_awaited, false))
        sem_post(&instance->progress);
}

/* With an empty chain. The workers are above ordinary threads and below any host's audio thread.
 * A chain that is too heavy to play is still worth bouncing. */
static wfx_processor *create_processor(daw_instance *self)
{
    wfx_config *config;
    wfx_processor *processor = NULL;
    wfx_status status = wfx_config_create(&config);
    set_option(config, "outputs", daw_number_word(NULL, DAW_CHANNELS, "").text, &status);
    set_option(config, "latency", "grow", &status);
    set_option(config, "priority", "1", &status);
    set_option(config, "overload", "on", &status);
    if (status == WFX_OK)
        status = wfx_config_listen(config, hear, self);
    if (status == WFX_OK)
        status = wfx_processor_create_realtime(config, self->rate_hz, DAW_CHANNELS,
                                               self->block_frames, &processor);
    if (status != WFX_OK) {
        log_line(self, self->urids.error, wfx_last_error(), "");
        self->status = DAW_FAILED;
    }
    wfx_config_destroy(config);
    return processor;
}

void daw_chain_restart(daw_instance *instance)
{
    daw_chain_fetch_file(instance);
    /* Hosts do this whenever the transport stops, and a reset is quicker than a new processor. A
     * new processor drops latency that is no longer needed, and looks again for a file that was
     * missing. */
    wfx_processor *old = instance->processor;
    const bool is_kept = old && !instance->was_edited && !instance->has_new_file &&
                         instance->status != DAW_FAILED && !have_controls_moved(instance, true) &&
                         (!instance->has_played || wfx_processor_reset(old) == WFX_OK);
    instance->has_played = instance->was_edited = false;
    if (!is_kept) {
        instance->processor = create_processor(instance);
        instance->has_new_file = true;
        instance->loaded_bpm = 0;
    }
    daw_chain_update(instance);
    /* Last, so that the new one finds the IRs in the cache. */
    if (!is_kept)
        wfx_processor_destroy(old);
}

void daw_chain_release(daw_instance *instance)
{
    wfx_processor_destroy(instance->processor);
    forget_links(instance);
}
