/* An LV2 plugin that aborts when its host breaks a rule. Otherwise it multiplies its input by
 * - the number in `file`, and `scale`, both of which pass through the worker;
 * - `voltage`, `enabled`, and `corner` over a quarter of the rate. */
#undef NDEBUG
#include <assert.h>
#include <lv2/atom/util.h>
#include <lv2/buf-size/buf-size.h>
#include <lv2/core/lv2_util.h>
#include <lv2/log/log.h>
#include <lv2/options/options.h>
#include <lv2/patch/patch.h>
#include <lv2/state/state.h>
#include <lv2/worker/worker.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { IN, OUT, KEY, VOLTAGE, CORNER, FREE, ENABLED, ORDERS, NEWS, ODD, PORT_COUNT };
enum { NEWS_BYTES = 100000, MAX_BLOCK_FRAMES = 256 };

typedef struct strict {
    void *ports[PORT_COUNT];
    LV2_URID_Map *map;
    LV2_Worker_Schedule *worker;
    LV2_Log_Log *log;
    LV2_URID path, chunk, value, error;
    double rate_hz;
    uint32_t block_frames;
    float from_file, scale;
    bool run_open;
    _Atomic pthread_t runner;
} strict;

typedef struct result {
    bool from_file;
    float number;
} result;

static LV2_URID urid(const strict *self, const char *uri)
{
    return self->map->map(self->map->handle, uri);
}

static uint32_t option(const strict *self, const LV2_Feature *const *features, const char *uri)
{
    const LV2_Options_Option *options = lv2_features_data(features, LV2_OPTIONS__options);
    for (; options->key != urid(self, uri); options++)
        assert(options->key != 0);
    assert(options->type == urid(self, LV2_ATOM__Int));
    return *(const uint32_t *)options->value;
}

static void make_a_file(const LV2_Feature *const *features)
{
    const LV2_State_Make_Path *maker = lv2_features_data(features, LV2_STATE__makePath);
    const LV2_State_Free_Path *freer = lv2_features_data(features, LV2_STATE__freePath);
    char *path = maker->path(maker->handle, "cache/notes.txt");
    FILE *file = fopen(path, "w");
    assert(file != NULL);
    fclose(file);
    freer->free_path(freer->handle, path);
}

static LV2_Handle instantiate(const LV2_Descriptor *descriptor, double rate_hz, const char *bundle,
                              const LV2_Feature *const *features)
{
    (void)descriptor, (void)bundle;
    strict *self = calloc(1, sizeof *self);
    assert(self != NULL);
    self->map = lv2_features_data(features, LV2_URID__map);
    self->worker = lv2_features_data(features, LV2_WORKER__schedule);
    self->log = lv2_features_data(features, LV2_LOG__log);
    assert(self->map && self->worker && self->log);
    self->path = urid(self, LV2_ATOM__Path);
    self->chunk = urid(self, LV2_ATOM__Chunk);
    self->value = urid(self, LV2_PATCH__value);
    self->error = urid(self, LV2_LOG__Error);
    self->rate_hz = rate_hz;
    self->scale = 1;
    self->block_frames = option(self, features, LV2_BUF_SIZE__maxBlockLength);
    assert(self->block_frames == option(self, features, LV2_BUF_SIZE__minBlockLength));
    assert(self->block_frames <= MAX_BLOCK_FRAMES && __builtin_popcount(self->block_frames) == 1);
    make_a_file(features);
    return self;
}

static void connect_port(LV2_Handle handle, uint32_t port, void *data)
{
    ((strict *)handle)->ports[port] = data;
}

static void run(LV2_Handle handle, uint32_t frames)
{
    strict *self = handle;
    LV2_Atom *news = self->ports[NEWS];
    assert(frames == self->block_frames && !self->run_open && !self->ports[ODD]);
    assert(news->type == self->chunk && news->size >= NEWS_BYTES);
    memset(news, 0, sizeof *news + NEWS_BYTES);
    self->run_open = true;
    self->runner = pthread_self();

    const LV2_Atom_Sequence *orders = self->ports[ORDERS];
    LV2_ATOM_SEQUENCE_FOREACH(orders, event)
    {
        const LV2_Atom *value = NULL;
        lv2_atom_object_get((const LV2_Atom_Object *)&event->body, self->value, &value, 0);
        assert(value != NULL);
        self->worker->schedule_work(self->worker->handle, lv2_atom_total_size(value), value);
    }

    float *const *ports = (float *const *)self->ports;
    const float factor = self->from_file * self->scale * *ports[ENABLED] *
                         (float)(4 * *ports[CORNER] / self->rate_hz);
    for (uint32_t i = 0; i < frames; i++) {
        ports[OUT][i] = ports[IN][i] * ports[VOLTAGE][i] * factor + ports[KEY][i];
        ports[KEY][i] = 1;
    }
    if (self->scale < 0)
        self->log->printf(self->log->handle, self->error, "upside down\n");
}

static float read_number(const strict *self, const char *path)
{
    char text[32] = "", *end = text;
    FILE *file = fopen(path, "r");
    const float number = file && fgets(text, sizeof text, file) ? strtof(text, &end) : NAN;
    if (file)
        fclose(file);
    if (end == text)
        self->log->printf(self->log->handle, self->error, "no %s here\n", "number");
    return end == text ? NAN : number;
}

static LV2_Worker_Status work(LV2_Handle handle, LV2_Worker_Respond_Function respond,
                              LV2_Worker_Respond_Handle to, uint32_t bytes, const void *data)
{
    const strict *self = handle;
    const LV2_Atom *order = data;
    assert(bytes == lv2_atom_total_size(order));
    assert(*(float *)self->ports[FREE] == 0 || pthread_equal(self->runner, pthread_self()));
    result done = {.from_file = order->type == self->path};
    done.number = done.from_file ? read_number(self, LV2_ATOM_BODY_CONST(order))
                                 : ((const LV2_Atom_Float *)order)->body;
    /* Long work, as far as an audit can tell. */
    void *volatile scratch = malloc(1);
    free(scratch);
    return isnan(done.number) ? LV2_WORKER_ERR_UNKNOWN : respond(to, sizeof done, &done);
}

static LV2_Worker_Status work_response(LV2_Handle handle, uint32_t bytes, const void *data)
{
    strict *self = handle;
    const result *done = data;
    assert(bytes == sizeof *done && self->run_open && pthread_equal(self->runner, pthread_self()));
    *(done->from_file ? &self->from_file : &self->scale) = done->number;
    return LV2_WORKER_SUCCESS;
}

static LV2_Worker_Status end_run(LV2_Handle handle)
{
    ((strict *)handle)->run_open = false;
    return LV2_WORKER_SUCCESS;
}

static LV2_State_Status restore(LV2_Handle handle, LV2_State_Retrieve_Function retrieve,
                                LV2_State_Handle source, uint32_t flags,
                                const LV2_Feature *const *features)
{
    (void)features;
    strict *self = handle;
    size_t bytes;
    uint32_t type;
    const char *path = retrieve(source, urid(self, "urn:warpfx:test:file"), &bytes, &type, &flags);
    /* Like many, it thinks nothing of a file that is not there. */
    if (path)
        self->from_file = read_number(self, path);
    return isnan(self->from_file) ? LV2_STATE_ERR_UNKNOWN : LV2_STATE_SUCCESS;
}

static const void *extension_data(const char *uri)
{
    static const LV2_Worker_Interface WORKER = {work, work_response, end_run};
    static const LV2_State_Interface STATE = {.restore = restore};
    if (strcmp(uri, LV2_WORKER__interface) == 0)
        return &WORKER;
    return strcmp(uri, LV2_STATE__interface) == 0 ? &STATE : NULL;
}

const LV2_Descriptor *lv2_descriptor(uint32_t index)
{
    static const LV2_Descriptor STRICT = {.URI = "urn:warpfx:test:strict",
                                          .instantiate = instantiate,
                                          .connect_port = connect_port,
                                          .run = run,
                                          .cleanup = free,
                                          .extension_data = extension_data};
    return index == 0 ? &STRICT : NULL;
}
