#include "host/page/responses.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/base/thread.h"
#include "host/graph/reads.h"
#include "host/graph/value.h"
#include "host/graph/yaml_writer.h"
#include "host/page/bands.h"
#include "host/page/json.h"
#include "host/page/structure.h"
#include "kernels/cpu/dft.h"

enum {
    MOST_CHANNELS = 16,
    MOST_FRAMES = 1 << 20, /* of a response; what follows is left out */
    REST_MICROSECONDS = 50000,
};

/* The built-in effects that are linear, and whose response says more than their keys do. */
static const char *const filters[] = {"eq", "convolve", "apo", "crossover", NULL};

typedef struct job {
    wfx_graph_spec *spec;
    json_t *inputs; /* of each filter, by its id */
    uint32_t rate_hz;
} job;

struct wfx_responses {
    pthread_t thread;
    wfx_context *context; /* not the playing chain's, whose workers and cache would be held up */
    atomic_bool closing;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    job next; /* its spec is NULL if there is none */
    json_t *latest;

    json_t *known; /* the thread's own: the latest messages, by all that they depend on */
};

static void release_job(job done)
{
    wfx_spec_destroy(done.spec);
    json_decref(done.inputs);
}

/* NULL if it cannot be opened. */
static wfx_processor *open_alone(const wfx_responses *self, const wfx_graph_spec *spec,
                                 wfx_stream input)
{
    wfx_config *config;
    wfx_processor *processor = NULL;
    wfx_status status = wfx_config_create(&config);
    wfx_config_put(config, &status, "backend", "cpu");
    wfx_config_put(config, &status, "pin-backend", "on");
    wfx_config_put(config, &status, "threads", "1");
    wfx_config_put(config, &status, "edits", "off");
    wfx_config_use_context(config, self->context);
    wfx_config_use_spec(config, spec);
    if (status == WFX_OK)
        wfx_processor_create_offline(config, input.rate_hz, input.channels, 1, &processor);
    wfx_config_destroy(config);
    return processor;
}

/* What comes out for an impulse at every input. Its `f32` is NULL if there is no memory. */
static wfx_bus play_impulse(wfx_processor *processor, size_t frames)
{
    const wfx_plan *plan = wfx_processor_plan(processor);
    const wfx_bus out = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, frames);
    float *impulse = calloc(frames, sizeof *impulse);
    const float *ins[MOST_CHANNELS];
    float *outs[MOST_CHANNELS];
    for (size_t i = 0; out.f32 && impulse && i < MOST_CHANNELS; i++) {
        ins[i] = impulse;
        outs[i] = i < out.channels ? wfx_bus_f32(out, i) : NULL;
    }
    if (out.f32 && impulse) {
        impulse[0] = 1;
        wfx_processor_process(processor, ins, outs, frames);
    }
    free(impulse);
    return out;
}

/* The mean power of the outputs, or the power of their sum if they are bands. */
static json_t *describe_levels(wfx_bus taps, size_t frames, uint32_t rate_hz, bool are_bands)
{
    /* Bins of at most 4 Hz, between which the lowest bands are interpolated. */
    const wfx_power_spectrum spectrum =
        wfx_power_spectrum_create(rate_hz, wfx_max(frames, rate_hz / 4));
    if (!spectrum.samples)
        return NULL;
    const size_t summed = are_bands ? taps.channels : 1, count = taps.channels / summed;
    for (size_t output = 0; output < count; output++) {
        memset(spectrum.samples, 0, spectrum.size * sizeof *spectrum.samples);
        for (size_t band = 0; band < summed; band++)
            for (size_t i = 0; i < frames; i++)
                spectrum.samples[i] += wfx_bus_f32(taps, output + band)[i];
        wfx_dft(spectrum.samples, spectrum.size, spectrum.roots);
        for (size_t k = 0; k <= spectrum.size / 2; k++)
            spectrum.power[k] += wfx_bin_power(spectrum.samples[k]) / (double)count;
    }
    json_t *levels = json_array();
    for (size_t band = 0; band < WFX_BAND_COUNT; band++) {
        double bins;
        const double power = wfx_band_power(&spectrum, band, 1, &bins);
        json_array_append_new(levels, wfx_json_db(power / bins));
    }
    free(spectrum.samples);
    return levels;
}

/* The message for a chain of one filter, or NULL. */
static json_t *measure(const wfx_responses *self, const wfx_graph_spec *spec, wfx_stream input)
{
    wfx_processor *processor = open_alone(self, spec, input);
    const wfx_plan *plan = wfx_processor_plan(processor);
    json_t *levels = NULL;
    if (plan && plan->all_outputs <= MOST_CHANNELS) {
        const size_t frames = wfx_min(plan->latency_frames + plan->tail_frames + 1, MOST_FRAMES);
        const wfx_bus taps = play_impulse(processor, frames);
        if (taps.f32)
            levels =
                describe_levels(taps, frames, input.rate_hz, spec->first->effect->splits_bands);
        wfx_memory_release(taps.f32);
    }
    wfx_processor_destroy(processor);
    return levels ? json_pack("{ss ss so}", "type", "curve", "id", wfx_entry_id(spec->first), "db",
                              levels)
                  : NULL;
}

static bool put_file_time(void *stream, const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    fprintf(stream, " %lld.%ld", (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    return false;
}

/* All that a response depends on, as text. free() it. NULL if that cannot be written. */
static char *identify(const wfx_graph_spec *spec, wfx_stream input)
{
    char *yaml, *identity = NULL;
    size_t length;
    FILE *stream = wfx_spec_write_yaml(spec, &yaml, &(wfx_error){0}) == WFX_OK
                       ? open_memstream(&identity, &length)
                       : NULL;
    if (stream) {
        fprintf(stream, "%s %u %u", yaml, input.rate_hz, input.channels);
        wfx_spec_find_file(spec, put_file_time, stream);
        fclose(stream);
    }
    free(yaml);
    return identity;
}

static void measure_entries(wfx_responses *self, const job *work, const wfx_entry *entry,
                            json_t *by_id, json_t *known)
{
    for (; entry && !self->closing; entry = entry->next) {
        measure_entries(self, work, entry->members, by_id, known);
        const json_t *inputs = json_object_get(work->inputs, wfx_entry_id(entry));
        if (!inputs)
            continue;
        /* It is given only the channels that it picks. */
        wfx_entry alone = *entry;
        alone.next = NULL;
        alone.automation = NULL;
        alone.host[WFX_KEY_ON] = (wfx_value){0};
        const wfx_graph_spec spec = {.first = &alone};
        const wfx_stream input = {work->rate_hz, (uint32_t)json_integer_value(inputs)};

        char *identity = identify(&spec, input);
        json_t *message = identity ? json_incref(json_object_get(self->known, identity)) : NULL;
        message = message ? message : measure(self, &spec, input);
        json_object_set(by_id, wfx_entry_id(entry), message);
        json_object_set_new(known, identity, message);
        free(identity);
    }
}

static job wait_for_job(wfx_responses *self)
{
    pthread_mutex_lock(&self->lock);
    while (!self->next.spec && !self->closing)
        pthread_cond_wait(&self->changed, &self->lock);
    const job next = self->next;
    self->next = (job){0};
    pthread_mutex_unlock(&self->lock);
    return next;
}

static void *run(void *context)
{
    wfx_responses *self = context;
    wfx_thread_lower_priority();
    for (job work; (work = wait_for_job(self)).spec; usleep(REST_MICROSECONDS)) {
        json_t *by_id = json_object(), *known = json_object();
        measure_entries(self, &work, work.spec->first, by_id, known);
        release_job(work);
        json_decref(self->known);
        self->known = known;
        pthread_mutex_lock(&self->lock);
        wfx_json_renew(&self->latest, by_id);
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

wfx_responses *wfx_responses_create(void)
{
    wfx_responses *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (wfx_responses){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (wfx_context_create(&self->context) == WFX_OK && wfx_thread_start(&self->thread, run, self))
        return self;
    wfx_context_destroy(self->context);
    free(self);
    return NULL;
}

static void list_filters(const wfx_entry *entry, const wfx_plan *plan, json_t *inputs)
{
    for (; entry; entry = entry->next) {
        list_filters(entry->members, plan, inputs);
        const wfx_placement *placement = wfx_placement_of(plan, entry);
        if (!placement || placement->bypassed || !entry->effect || entry->plugin ||
            wfx_word_find(filters, entry->effect->name) == WFX_NO_WORD)
            continue;
        const size_t picked = entry->host[WFX_KEY_ON].count;
        const size_t count = entry->effect->splits_bands ? 1 : picked ? picked : placement->inputs;
        if (count <= MOST_CHANNELS)
            json_object_set_new(inputs, wfx_entry_id(entry), json_integer((json_int_t)count));
    }
}

void wfx_responses_follow(wfx_responses *responses, const wfx_graph_spec *spec,
                          const wfx_plan *plan, uint32_t rate_hz)
{
    job next = {.rate_hz = rate_hz};
    if (wfx_spec_copy(spec, &next.spec, &(wfx_error){0}) != WFX_OK)
        return;
    next.inputs = json_object();
    list_filters(spec->first, plan, next.inputs);
    pthread_mutex_lock(&responses->lock);
    release_job(responses->next);
    responses->next = next;
    pthread_cond_signal(&responses->changed);
    pthread_mutex_unlock(&responses->lock);
}

json_t *wfx_responses_latest(wfx_responses *responses)
{
    pthread_mutex_lock(&responses->lock);
    json_t *latest = json_incref(responses->latest);
    pthread_mutex_unlock(&responses->lock);
    return latest;
}

void wfx_responses_destroy(wfx_responses *responses)
{
    if (!responses)
        return;
    pthread_mutex_lock(&responses->lock);
    responses->closing = true;
    pthread_cond_signal(&responses->changed);
    pthread_mutex_unlock(&responses->lock);
    pthread_join(responses->thread, NULL);
    json_decref(responses->latest);
    json_decref(responses->known);
    wfx_context_destroy(responses->context);
    free(responses);
}
