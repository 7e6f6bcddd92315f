/* The entry point, and the life of an instance. Nothing is opened or started before activate(). */
#include <stdlib.h>

#include <lv2/buf-size/buf-size.h>
#include <lv2/core/lv2_util.h>
#include <lv2/options/options.h>
#include <lv2/patch/patch.h>
#include <lv2/time/time.h>
#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/lv2/chain.h"
#include "host/lv2/control_thread.h"
#include "host/lv2/run.h"
#include "host/lv2/state.h"

/* For a host that gives no block size. Shorter blocks cost only a little more, and longer ones
 * cause a new plan. */
enum { ASSUMED_BLOCK_FRAMES = 4096 };

static const daw_description descriptions[] = {
#include "descriptions.inc"
};
enum { PLUGIN_COUNT = sizeof descriptions / sizeof *descriptions };
static LV2_Descriptor descriptors[PLUGIN_COUNT];

static LV2_URID urid_of(const daw_instance *self, const char *uri)
{
    return self->map && uri ? self->map->map(self->map->handle, uri) : 0;
}

static uint32_t length_option(const daw_instance *self, const LV2_Options_Option *options,
                              const char *uri, uint32_t fallback)
{
    const LV2_URID key = urid_of(self, uri);
    for (const LV2_Options_Option *each = options; each && each->key; each++) {
        if (each->key != key || each->type != self->forge.Int || !each->value)
            continue;
        const int32_t frames = *(const int32_t *)each->value;
        if (frames > 0)
            return (uint32_t)wfx_min((uint32_t)frames, DAW_MAX_BLOCK_FRAMES);
    }
    return fallback;
}

static void take_features(daw_instance *self, const LV2_Feature *const *features)
{
    LV2_URID_Map *map = lv2_features_data(features, LV2_URID__map);
    self->map = map;
    self->log = map ? lv2_features_data(features, LV2_LOG__log) : NULL;
    if (map)
        lv2_atom_forge_init(&self->forge, map);
    self->urids = (daw_urids){.file = urid_of(self, self->description->file_uri),
                              .patch_get = urid_of(self, LV2_PATCH__Get),
                              .patch_set = urid_of(self, LV2_PATCH__Set),
                              .patch_property = urid_of(self, LV2_PATCH__property),
                              .patch_value = urid_of(self, LV2_PATCH__value),
                              .position = urid_of(self, LV2_TIME__Position),
                              .tempo = urid_of(self, LV2_TIME__beatsPerMinute),
                              .error = urid_of(self, LV2_LOG__Error),
                              .warning = urid_of(self, LV2_LOG__Warning)};
    const LV2_Options_Option *options = lv2_features_data(features, LV2_OPTIONS__options);
    self->block_frames = length_option(
        self, options, LV2_BUF_SIZE__nominalBlockLength,
        length_option(self, options, LV2_BUF_SIZE__maxBlockLength, ASSUMED_BLOCK_FRAMES));
}

static void cleanup(LV2_Handle handle)
{
    daw_instance *self = handle;
    daw_control_thread_remove(self);
    daw_chain_release(self);
    sem_destroy(&self->progress);
    pthread_mutex_destroy(&self->lock);
    free(self->samples);
    free(self);
}

static LV2_Handle instantiate(const LV2_Descriptor *descriptor, double rate_hz,
                              const char *bundle_path, const LV2_Feature *const *features)
{
    (void)bundle_path;
    const daw_description *description = &descriptions[descriptor - descriptors];
    daw_instance *self =
        rate_hz >= WFX_MIN_RATE_HZ && rate_hz <= WFX_MAX_RATE_HZ ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->description = description;
    self->rate_hz = (uint32_t)lround(rate_hz);
    self->status = description->file_key ? DAW_NO_FILE : DAW_LOADING;
    self->creator = pthread_self();
    pthread_mutex_init(&self->lock, NULL);
    sem_init(&self->progress, 0, 0);
    daw_mailbox_init(&self->chosen);
    daw_mailbox_init(&self->shown);
    take_features(self, features);

    /* The pages are touched now, so that the audio thread takes no page fault. */
    const size_t bytes = sizeof(float) * DAW_AUDIO_PORTS * DAW_MAX_BLOCK_FRAMES;
    self->samples = aligned_alloc(64, bytes);
    if (!self->samples || (description->file_key && !self->map)) {
        cleanup(self);
        return NULL;
    }
    explicit_bzero(self->samples, bytes);
    return self;
}

static void connect_port(LV2_Handle handle, uint32_t port, void *data)
{
    daw_instance *self = handle;
    const uint32_t first_control = daw_first_control(self->description->file_key != NULL);
    if (port < DAW_AUDIO_PORTS)
        self->audio[port] = data;
    else if (port < first_control)
        self->ports[port - DAW_AUDIO_PORTS] = data;
    else if (port - first_control < self->description->control_count)
        self->controls[port - first_control] = data;
}

static void activate(LV2_Handle handle)
{
    daw_instance *self = handle;
    /* Most hosts have set the controls by now, and the first run() cannot open an effect. LV2 does
     * not promise that, but a wrong value is clamped, and run() replaces it as it would a default.
     * Later, the ports may point to buffers that are gone, but the values are known. */
    if (!self->processor)
        daw_read_controls(self);
    self->pace = (daw_pace){0};
    pthread_mutex_lock(&self->lock);
    daw_chain_restart(self);
    pthread_mutex_unlock(&self->lock);
    daw_control_thread_add(self);
}

static const void *state_extension(const char *uri)
{
    return strcmp(uri, LV2_STATE__interface) == 0 ? &daw_state_interface : NULL;
}

static const void *no_extension(const char *uri)
{
    (void)uri;
    return NULL;
}

static void fill_descriptors(void)
{
    for (size_t i = 0; i < PLUGIN_COUNT; i++)
        descriptors[i] = (LV2_Descriptor){
            descriptions[i].uri,
            instantiate,
            connect_port,
            activate,
            daw_run,
            .cleanup = cleanup,
            .extension_data = descriptions[i].file_key ? state_extension : no_extension};
}

LV2_SYMBOL_EXPORT const LV2_Descriptor *lv2_descriptor(uint32_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_descriptors);
    return index < PLUGIN_COUNT ? &descriptors[index] : NULL;
}
