/* An LV2 plugin that multiplies its input by the number in a file, or by 1 with none. It gives no
 * verdict on any file. That of a state is loaded by the worker, but only after several runs, as in
 * LSP's plugins. Of its keys, `unsaved` is read at once, `unread` is only saved, and `ignored` is
 * neither. If `restless`, it hands off an empty job in every run. */
#include <limits.h>
#include <lv2/atom/util.h>
#include <lv2/core/lv2_util.h>
#include <lv2/patch/patch.h>
#include <lv2/state/state.h>
#include <lv2/urid/urid.h>
#include <lv2/worker/worker.h>
#include <stdio.h>
#include <stdlib.h>

enum { IN, OUT, RESTLESS, ORDERS, PORT_COUNT };
enum { IDLE_RUNS = 10 };

typedef struct late {
    void *ports[PORT_COUNT];
    LV2_Worker_Schedule *worker;
    LV2_URID path, property, value, file, unsaved, unread;
    char saved[PATH_MAX];
    int runs_to_load;
    float factor;
} late;

static LV2_Handle instantiate(const LV2_Descriptor *descriptor, double rate_hz, const char *bundle,
                              const LV2_Feature *const *features)
{
    (void)descriptor, (void)rate_hz, (void)bundle;
    const LV2_URID_Map *map = lv2_features_data(features, LV2_URID__map);
    late *self = map ? malloc(sizeof *self) : NULL;
    if (self)
        *self = (late){.worker = lv2_features_data(features, LV2_WORKER__schedule),
                       .path = map->map(map->handle, LV2_ATOM__Path),
                       .property = map->map(map->handle, LV2_PATCH__property),
                       .value = map->map(map->handle, LV2_PATCH__value),
                       .file = map->map(map->handle, "urn:warpfx:test:file"),
                       .unsaved = map->map(map->handle, "urn:warpfx:test:unsaved"),
                       .unread = map->map(map->handle, "urn:warpfx:test:unread"),
                       .factor = 1};
    return self;
}

static void connect_port(LV2_Handle handle, uint32_t port, void *data)
{
    ((late *)handle)->ports[port] = data;
}

static float number_in(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (file) {
        (void)!fgets(text, sizeof text, file);
        fclose(file);
    }
    return strtof(text, NULL);
}

static void obey(late *self, const LV2_Atom_Object *order)
{
    const LV2_Atom_URID *key = NULL;
    const LV2_Atom *path = NULL;
    lv2_atom_object_get(order, self->property, &key, self->value, &path, 0);
    if (key && path && key->body == self->unsaved)
        self->factor = number_in(LV2_ATOM_BODY_CONST(path));
    if (key && path && key->body == self->unread)
        snprintf(self->saved, sizeof self->saved, "%s", (const char *)LV2_ATOM_BODY_CONST(path));
}

static void run(LV2_Handle handle, uint32_t frames)
{
    late *self = handle;
    float *const *ports = (float *const *)self->ports;
    const LV2_Atom_Sequence *orders = self->ports[ORDERS];
    LV2_ATOM_SEQUENCE_FOREACH(orders, event)
    {
        obey(self, (const LV2_Atom_Object *)&event->body);
    }
    if (self->runs_to_load > 0 && --self->runs_to_load == 0)
        self->worker->schedule_work(self->worker->handle, sizeof self->saved, self->saved);
    if (*ports[RESTLESS] > 0)
        self->worker->schedule_work(self->worker->handle, 0, NULL);
    for (uint32_t i = 0; i < frames; i++)
        ports[OUT][i] = self->factor * ports[IN][i];
}

static LV2_Worker_Status work(LV2_Handle handle, LV2_Worker_Respond_Function respond,
                              LV2_Worker_Respond_Handle to, uint32_t bytes, const void *path)
{
    (void)handle;
    return bytes ? respond(to, sizeof(float), &(float){number_in(path)}) : LV2_WORKER_SUCCESS;
}

static LV2_Worker_Status take_factor(LV2_Handle handle, uint32_t bytes, const void *factor)
{
    memcpy(&((late *)handle)->factor, factor, bytes);
    return LV2_WORKER_SUCCESS;
}

static LV2_State_Status save(LV2_Handle handle, LV2_State_Store_Function store, LV2_State_Handle to,
                             uint32_t flags, const LV2_Feature *const *features)
{
    (void)features;
    const late *self = handle;
    return store(to, self->file, self->saved, strlen(self->saved) + 1, self->path, flags);
}

static LV2_State_Status restore(LV2_Handle handle, LV2_State_Retrieve_Function retrieve,
                                LV2_State_Handle from, uint32_t flags,
                                const LV2_Feature *const *features)
{
    (void)features;
    late *self = handle;
    const char *path = retrieve(from, self->file, &(size_t){0}, &(uint32_t){0}, &flags);
    snprintf(self->saved, sizeof self->saved, "%s", path ? path : "");
    self->runs_to_load = IDLE_RUNS;
    return LV2_STATE_SUCCESS;
}

static const void *extension_data(const char *uri)
{
    static const LV2_Worker_Interface WORKER = {work, take_factor, NULL};
    static const LV2_State_Interface STATE = {save, restore};
    return !strcmp(uri, LV2_STATE__interface)    ? (const void *)&STATE
           : !strcmp(uri, LV2_WORKER__interface) ? &WORKER
                                                 : NULL;
}

const LV2_Descriptor *lv2_descriptor(uint32_t index)
{
    static const LV2_Descriptor LATE = {"urn:warpfx:test:late", instantiate,
                                        connect_port,           .run = run,
                                        .cleanup = free,        .extension_data = extension_data};
    return index == 0 ? &LATE : NULL;
}
