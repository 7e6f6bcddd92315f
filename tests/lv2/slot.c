#include "tests/lv2/slot.h"

#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <lv2/atom/forge.h>
#include <lv2/buf-size/buf-size.h>
#include <lv2/log/log.h>
#include <lv2/options/options.h>
#include <lv2/patch/patch.h>
#include <lv2/state/state.h>
#include <lv2/time/time.h>
#include <lv2/worker/worker.h>
#include <warpfx/status.h>

enum { MAX_PORTS = 256, MAX_URIS = 4096, ATOM_BYTES = 1 << 18, MAX_RESPONSES = 8 };

typedef struct response {
    uint32_t size;
    uint64_t body[32];
} response;

struct slot {
    LilvWorld *world;
    const LilvPlugin *plugin;
    LilvInstance *instance;
    const LV2_Worker_Interface *worker;

    slot_offer offer;
    LV2_Worker_Schedule schedule;
    LV2_Options_Option options[3];
    LV2_Feature offered[6];
    const LV2_Feature *features[7];

    float controls[MAX_PORTS];
    uint32_t inputs, outputs;
    float *in[2], *out[2], samples[4][SLOT_MAX_FRAMES];
    LV2_Atom_Forge forge;
    LV2_Atom_Forge_Frame sequence;
    _Alignas(8) LV2_Atom events[ATOM_BYTES / sizeof(LV2_Atom)],
        notices[ATOM_BYTES / sizeof(LV2_Atom)];
    response responses[MAX_RESPONSES];
    size_t response_count;
};

static const char *uris[MAX_URIS];

static LV2_URID map_uri(LV2_URID_Map_Handle handle, const char *uri)
{
    (void)handle;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    LV2_URID urid = 1;
    while (urid < MAX_URIS - 1 && uris[urid] && strcmp(uris[urid], uri) != 0)
        urid++;
    if (!uris[urid])
        uris[urid] = strdup(uri);
    pthread_mutex_unlock(&lock);
    return urid;
}

static const char *unmap_uri(LV2_URID_Unmap_Handle handle, LV2_URID urid)
{
    (void)handle;
    return uris[urid];
}

WFX_PRINTF(3, 0)
static int log_list(LV2_Log_Handle handle, LV2_URID type, const char *format, va_list arguments)
{
    (void)handle;
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    return printf("%s %s", strchr(uris[type], '#') + 1, line);
}

WFX_PRINTF(3, 4) static int log_line(LV2_Log_Handle handle, LV2_URID type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = log_list(handle, type, format, arguments);
    va_end(arguments);
    return length;
}

static LV2_URID_Map map = {NULL, map_uri};
static LV2_URID_Unmap unmap = {NULL, unmap_uri};
static LV2_Log_Log logger = {NULL, log_line, log_list};

static LV2_Worker_Status respond(LV2_Worker_Respond_Handle handle, uint32_t size, const void *body)
{
    slot *self = handle;
    if (self->response_count == MAX_RESPONSES || size > sizeof self->responses->body)
        return LV2_WORKER_ERR_NO_SPACE;
    response *next = &self->responses[self->response_count++];
    next->size = size;
    memcpy(next->body, body, size);
    return LV2_WORKER_SUCCESS;
}

/* At once, as LV2 allows. */
static LV2_Worker_Status schedule_work(LV2_Worker_Schedule_Handle handle, uint32_t size,
                                       const void *body)
{
    slot *self = handle;
    return self->worker->work(self->instance->lv2_handle, respond, self, size, body);
}

static LV2_Options_Option length_option(const char *uri, const int32_t *frames)
{
    return (LV2_Options_Option){LV2_OPTIONS_INSTANCE,         0,
                                map_uri(NULL, uri),           sizeof *frames,
                                map_uri(NULL, LV2_ATOM__Int), frames};
}

static void list_features(slot *self)
{
    LV2_Options_Option *option = self->options;
    if (self->offer.nominal_frames)
        *option++ = length_option(LV2_BUF_SIZE__nominalBlockLength, &self->offer.nominal_frames);
    if (self->offer.max_frames)
        *option++ = length_option(LV2_BUF_SIZE__maxBlockLength, &self->offer.max_frames);
    self->schedule = (LV2_Worker_Schedule){self, schedule_work};

    size_t count = 0;
    self->offered[count++] = (LV2_Feature){LV2_URID__map, &map};
    self->offered[count++] = (LV2_Feature){LV2_URID__unmap, &unmap};
    self->offered[count++] = (LV2_Feature){LV2_LOG__log, &logger};
    if (option > self->options)
        self->offered[count++] = (LV2_Feature){LV2_OPTIONS__options, self->options};
    if (self->offer.max_frames)
        self->offered[count++] = (LV2_Feature){LV2_BUF_SIZE__boundedBlockLength, NULL};
    if (self->offer.has_worker)
        self->offered[count++] = (LV2_Feature){LV2_WORKER__schedule, &self->schedule};
    for (size_t i = 0; i < count && !self->offer.has_nothing; i++)
        self->features[i] = &self->offered[i];
}

static bool port_is(const slot *self, uint32_t index, const char *class)
{
    LilvNode *node = lilv_new_uri(self->world, class);
    const bool is =
        lilv_port_is_a(self->plugin, lilv_plugin_get_port_by_index(self->plugin, index), node);
    lilv_node_free(node);
    return is;
}

static void *buffer_for(slot *self, uint32_t port)
{
    const bool is_input = port_is(self, port, LV2_CORE__InputPort);
    if (port_is(self, port, LV2_ATOM__AtomPort))
        return is_input ? self->events : self->notices;
    if (!port_is(self, port, LV2_CORE__AudioPort))
        return &self->controls[port];
    const uint32_t side = is_input ? self->inputs++ : self->outputs++;
    if (side > 1)
        errx(EXIT_FAILURE, "the plugin has more than two channels");
    if (is_input)
        return self->in[side] = self->samples[side];
    return self->out[side] = self->samples[self->offer.is_in_place ? 1 - side : 2 + side];
}

static void empty_events(slot *self)
{
    lv2_atom_forge_set_buffer(&self->forge, (uint8_t *)self->events, ATOM_BYTES);
    lv2_atom_forge_sequence_head(&self->forge, &self->sequence, 0);
}

slot *slot_create(LilvWorld *world, const char *uri, slot_offer offer)
{
    slot *self = calloc(1, sizeof *self);
    if (!self)
        errx(EXIT_FAILURE, "out of memory");
    self->world = world;
    self->offer = offer;
    list_features(self);
    LilvNode *node = lilv_new_uri(world, uri);
    self->plugin = lilv_plugins_get_by_uri(lilv_world_get_all_plugins(world), node);
    lilv_node_free(node);
    if (!self->plugin || lilv_plugin_get_num_ports(self->plugin) > MAX_PORTS ||
        !(self->instance = lilv_plugin_instantiate(self->plugin, 48000, self->features)))
        errx(EXIT_FAILURE, "cannot instantiate %s", uri);
    self->worker = lilv_instance_get_extension_data(self->instance, LV2_WORKER__interface);
    lilv_plugin_get_port_ranges_float(self->plugin, NULL, NULL, self->controls);
    for (uint32_t port = 0; port < lilv_plugin_get_num_ports(self->plugin); port++)
        lilv_instance_connect_port(self->instance, port, buffer_for(self, port));
    lv2_atom_forge_init(&self->forge, &map);
    empty_events(self);
    return self;
}

void slot_destroy(slot *self)
{
    lilv_instance_free(self->instance);
    free(self);
}

LilvInstance *slot_instance(const slot *self)
{
    return self->instance;
}

float *slot_control(slot *self, const char *symbol)
{
    LilvNode *node = lilv_new_string(self->world, symbol);
    const LilvPort *port = lilv_plugin_get_port_by_symbol(self->plugin, node);
    lilv_node_free(node);
    if (!port)
        errx(EXIT_FAILURE, "there is no port '%s'", symbol);
    return &self->controls[lilv_port_get_index(self->plugin, port)];
}

static void begin_message(slot *self, LV2_Atom_Forge_Frame *message, const char *type)
{
    lv2_atom_forge_frame_time(&self->forge, 0);
    lv2_atom_forge_object(&self->forge, message, 0, map_uri(NULL, type));
}

void slot_send_file(slot *self, const char *property, const char *path)
{
    LV2_Atom_Forge_Frame message;
    begin_message(self, &message, path ? LV2_PATCH__Set : LV2_PATCH__Get);
    if (path) {
        lv2_atom_forge_key(&self->forge, map_uri(NULL, LV2_PATCH__property));
        lv2_atom_forge_urid(&self->forge, map_uri(NULL, property));
        lv2_atom_forge_key(&self->forge, map_uri(NULL, LV2_PATCH__value));
        lv2_atom_forge_path(&self->forge, path, (uint32_t)strlen(path));
    }
    lv2_atom_forge_pop(&self->forge, &message);
}

void slot_send_tempo(slot *self, float bpm)
{
    LV2_Atom_Forge_Frame message;
    begin_message(self, &message, LV2_TIME__Position);
    lv2_atom_forge_key(&self->forge, map_uri(NULL, LV2_TIME__beatsPerMinute));
    lv2_atom_forge_float(&self->forge, bpm);
    lv2_atom_forge_pop(&self->forge, &message);
}

static void set_value(const char *symbol, void *context, const void *value, uint32_t size,
                      uint32_t type)
{
    slot *self = context;
    if (type != self->forge.Float || size != sizeof(float))
        errx(EXIT_FAILURE, "the value of %s is no float", symbol);
    *slot_control(self, symbol) = *(const float *)value;
}

static const void *get_value(const char *symbol, void *context, uint32_t *size, uint32_t *type)
{
    slot *self = context;
    *size = sizeof(float);
    *type = self->forge.Float;
    return slot_control(self, symbol);
}

void slot_restore(slot *self, const char *source)
{
    LilvNode *preset = strncmp(source, "urn:", 4) ? NULL : lilv_new_uri(self->world, source);
    if (preset)
        lilv_world_load_resource(self->world, preset);
    LilvState *state = preset ? lilv_state_new_from_world(self->world, &map, preset)
                              : lilv_state_new_from_file(self->world, &map, NULL, source);
    if (!state)
        errx(EXIT_FAILURE, "cannot read %s", source);
    lilv_state_restore(state, self->instance, set_value, self, 0, self->features);
    lilv_state_free(state);
    lilv_node_free(preset);
}

void slot_save(slot *self, const char *folder)
{
    LilvState *state =
        lilv_state_new_from_instance(self->plugin, self->instance, &map, NULL, folder, folder,
                                     folder, get_value, self, LV2_STATE_IS_POD, self->features);
    if (!state || lilv_state_save(self->world, &map, &unmap, state, NULL, folder, "state.ttl") != 0)
        errx(EXIT_FAILURE, "cannot save in %s", folder);
    lilv_state_free(state);
}

void slot_run(slot *self, const float *in, float *out, uint32_t frames)
{
    for (uint32_t side = 0; side < self->inputs; side++)
        for (size_t i = 0; i < frames; i++)
            self->in[side][i] = in[2 * i + side];
    *self->notices = (LV2_Atom){ATOM_BYTES - sizeof(LV2_Atom), self->forge.Chunk};
    lilv_instance_run(self->instance, frames);
    for (size_t i = 0; i < self->response_count; i++)
        self->worker->work_response(self->instance->lv2_handle, self->responses[i].size,
                                    self->responses[i].body);
    self->response_count = 0;
    empty_events(self);
    for (uint32_t side = 0; side < self->outputs; side++)
        for (size_t i = 0; i < frames; i++)
            out[2 * i + side] += self->out[side][i];
}

void slot_print_files(const slot *self)
{
    const LV2_Atom_Sequence *notices = (const LV2_Atom_Sequence *)self->notices;
    if (notices->atom.type != self->forge.Sequence)
        return;
    LV2_ATOM_SEQUENCE_FOREACH(notices, event)
    {
        const LV2_Atom *value = NULL;
        if (event->body.type == self->forge.Object)
            lv2_atom_object_get((const LV2_Atom_Object *)&event->body,
                                map_uri(NULL, LV2_PATCH__value), &value, 0);
        if (value && value->type == self->forge.Path)
            printf("file %s\n", (const char *)LV2_ATOM_BODY_CONST(value));
    }
}
