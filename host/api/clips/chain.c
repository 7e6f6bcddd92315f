#include "host/api/clips/chain.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/library.h"
#include "host/graph/edit.h"
#include "host/graph/value.h"

static void destroy_setting(const wfx_clip_chain *chain, wfx_clip_setting *setting)
{
    wfx_lent_sounds_withdraw(chain->context, &setting->lent);
    for (size_t i = 0; setting->assignments && i < setting->count; i++)
        free(setting->assignments[i]);
    free(setting->assignments);
    free(setting->lent.sounds);
    free(setting->key);
    free(setting);
}

/* The caller fills in the assignments. */
static wfx_status create_setting(const wfx_clip_chain *chain, const char *key, size_t count,
                                 wfx_clip_setting **out, wfx_error *err)
{
    if (count == 0 || (count != 1 && count != chain->clips))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%.200s: has %zu values for %zu clip%s; give one, or one for each clip",
                        key, count, chain->clips, chain->clips == 1 ? "" : "s");
    wfx_clip_setting *setting = *out = malloc(sizeof *setting);
    if (!setting)
        return wfx_out_of_memory(err);
    *setting = (wfx_clip_setting){strdup(key), calloc(count, sizeof(char *)), .count = count};
    return setting->key && setting->assignments ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status assign(wfx_clip_setting *setting, size_t index, const char *value, wfx_error *err)
{
    char *text;
    if (asprintf(&text, "%s=%s", setting->key, value) < 0)
        return wfx_out_of_memory(err);
    free(setting->assignments[index]);
    setting->assignments[index] = text;
    return WFX_OK;
}

/* Takes over the setting, which may be NULL after a failure. */
static wfx_status add_setting(wfx_clip_chain *chain, wfx_clip_setting *setting, wfx_status status)
{
    wfx_clip_setting **link = &chain->settings;
    while (*link)
        link = &(*link)->next;
    if (status == WFX_OK)
        *link = setting;
    else if (setting)
        destroy_setting(chain, setting);
    return status;
}

wfx_status wfx_clip_chain_set(wfx_clip_chain *chain, const char *key, const char *const *values,
                              size_t count, wfx_error *err)
{
    wfx_clip_setting *setting = NULL;
    wfx_status status = create_setting(chain, key, count, &setting, err);
    for (size_t i = 0; i < count && status == WFX_OK; i++)
        status = assign(setting, i, values[i], err);
    return add_setting(chain, setting, status);
}

/* An effect reads only the shape of a sound that is on a GPU. So consecutive sounds of the same
 * shape get the same name, and share one open effect. */
wfx_status wfx_clip_chain_rename_sounds(const wfx_clip_chain *chain, wfx_clip_setting *setting,
                                        wfx_error *err)
{
    wfx_lent_sounds *lent = &setting->lent;
    wfx_lent_sounds_withdraw(chain->context, lent);
    wfx_lent_sounds_offer(chain->context, lent);
    wfx_status status = WFX_OK;
    for (size_t i = 0, named = 0; i < lent->count && status == WFX_OK; i++) {
        const wfx_array *own = &lent->sounds[i], *other = &lent->sounds[named];
        if (!own->on_gpu || !other->on_gpu || own->channels != other->channels ||
            own->frames != other->frames)
            named = i;
        status = assign(setting, i, wfx_lent_sound_name(lent, named).text, err);
    }
    return status;
}

static wfx_status lend(const wfx_clip_chain *chain, wfx_clip_setting *setting,
                       const wfx_array *arrays, size_t count, wfx_error *err)
{
    wfx_lent_sounds *lent = &setting->lent;
    *lent = (wfx_lent_sounds){calloc(setting->count, sizeof(wfx_array)), .rate_hz = chain->rate_hz};
    if (!lent->sounds)
        return wfx_out_of_memory(err);
    for (const wfx_array *array = arrays; array < arrays + count; array++) {
        for (size_t clip = 0; clip < array->clips; clip++) {
            wfx_array *sound = &lent->sounds[lent->count++];
            *sound = *array;
            sound->data += wfx_array_place(array, clip, 0);
            sound->clips = 1;
        }
    }
    return wfx_clip_chain_rename_sounds(chain, setting, err);
}

wfx_status wfx_clip_chain_set_sounds(wfx_clip_chain *chain, const char *key,
                                     const wfx_array *arrays, size_t count, wfx_error *err)
{
    size_t sounds = 0;
    for (const wfx_array *array = arrays; array < arrays + count; array++) {
        if (!array->clips || !array->channels || array->channels > WFX_MAX_FILE_CHANNELS ||
            !array->frames || array->frames > WFX_MAX_IR_FRAMES)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%.200s: has %zu channels of %zu frames; it takes 1 to %d of 1 to %d",
                            key, array->clips ? array->channels : 0, array->frames,
                            WFX_MAX_FILE_CHANNELS, WFX_MAX_IR_FRAMES);
        sounds += array->clips;
    }
    wfx_clip_setting *setting = NULL;
    wfx_status status = create_setting(chain, key, sounds, &setting, err);
    if (status == WFX_OK)
        status = lend(chain, setting, arrays, count, err);
    return add_setting(chain, setting, status);
}

static const char *assignment_for(const wfx_clip_setting *setting, size_t clip)
{
    return setting->assignments[setting->count == 1 ? 0 : clip];
}

/* A required key may be given only in the batch's settings, so the chain is read together with the
 * first clip's settings. That also reports errors in them before any work begins. */
wfx_status wfx_clip_chain_read(wfx_clip_chain *chain, wfx_error *err)
{
    wfx_config config = *chain->config;
    wfx_value *sets = &config.values[WFX_OPTION_SET];
    wfx_status status = wfx_value_copy(&chain->config->values[WFX_OPTION_SET], sets, err);
    for (const wfx_clip_setting *each = chain->settings; each && status == WFX_OK;
         each = each->next)
        status = wfx_option_set(config.values, "set", assignment_for(each, 0), err);
    if (status == WFX_OK)
        status = wfx_config_spec(&config, &chain->spec, err);
    wfx_value_clear(sets);
    return status;
}

bool wfx_clip_chain_is_alike(const wfx_clip_chain *chain, size_t clip, size_t other)
{
    for (const wfx_clip_setting *each = chain->settings; each; each = each->next)
        if (strcmp(assignment_for(each, clip), assignment_for(each, other)) != 0)
            return false;
    return true;
}

wfx_status wfx_clip_chain_prefix_error(const wfx_clip_chain *chain, size_t clip, wfx_status status,
                                       wfx_error *err)
{
    if (status == WFX_OK || chain->clips == 1)
        return status;
    return wfx_fail(err, status, "clip %zu: %s", clip, err->message);
}

void wfx_clip_chain_end(wfx_clip_chain *chain)
{
    for (wfx_clip_setting *each; (each = chain->settings);) {
        chain->settings = each->next;
        destroy_setting(chain, each);
    }
    wfx_spec_destroy(chain->spec);
    chain->spec = NULL;
    chain->config = NULL;
}

static void tell(wfx_clip_chain *chain, size_t clip, wfx_message_kind kind, const char *line)
{
    if (!chain->config || !chain->config->sink.handler)
        return;
    wfx_error numbered;
    if (chain->clips > 1)
        wfx_error_set(&numbered, "clip %zu: %s", clip, line);
    pthread_mutex_lock(&chain->handler_lock);
    chain->config->sink.handler(chain->config->sink.context, kind,
                                chain->clips > 1 ? numbered.message : line);
    pthread_mutex_unlock(&chain->handler_lock);
}

void wfx_clip_chain_warn_non_finite(wfx_clip_chain *chain, size_t clip, uint64_t count)
{
    if (count == 0)
        return;
    wfx_error line;
    wfx_error_set(&line,
                  "the input has samples that are not finite (NaN or infinity), %" PRIu64
                  " in all, which are replaced with 0",
                  count);
    tell(chain, clip, WFX_MESSAGE_WARNING, line.message);
}

static void relay(void *context, wfx_message_kind kind, const char *line)
{
    const wfx_clip_processor *self = context;
    if (!self->request.was_surveyed)
        tell(self->chain, self->request.clip, kind, line);
}

static void hear(void *context, wfx_severity severity, const char *line)
{
    relay(context, severity == WFX_WARNING ? WFX_MESSAGE_WARNING : WFX_MESSAGE_NOTE, line);
}

wfx_listener wfx_clip_processor_listener(wfx_clip_processor *self)
{
    return (wfx_listener){hear, self};
}

/* Release the spec even after a failure. */
static wfx_status spec_of_clip(const wfx_clip_chain *chain, size_t clip, wfx_graph_spec **out,
                               wfx_error *err)
{
    wfx_status status = wfx_spec_copy(chain->spec, out, err);
    for (const wfx_clip_setting *each = chain->settings; each && status == WFX_OK;
         each = each->next)
        status = wfx_spec_assign(*out, assignment_for(each, clip), err);
    return status;
}

static wfx_entry **link_to(wfx_graph_spec *spec, size_t index)
{
    wfx_entry **link = &spec->first;
    for (; *link && index > 0; index--)
        link = &(*link)->next;
    return link;
}

static wfx_status create_processor(wfx_clip_processor *self, const wfx_graph_spec *spec,
                                   wfx_processor **out, wfx_error *err)
{
    const wfx_clip_request *request = &self->request;
    wfx_config config = *self->chain->config;
    wfx_value *values = config.values;
    config.spec = spec;
    config.context = self->chain->context;
    config.sink = (wfx_message_sink){.handler = relay, .context = self};
    config.formats[0].layout = request->section.input.layout;
    config.gpu_block_frames = request->gpu_block_frames;
    values[WFX_OPTION_THREADS].number = request->threads;
    values[WFX_OPTION_STEADY].number = true;
    values[WFX_OPTION_EDITS].number = false;
    values[WFX_OPTION_START].number = !request->only_plans;
    values[WFX_OPTION_MIN_LATENCY].number = values[WFX_OPTION_OUTPUTS].number = 0;
    if (request->includes_tail)
        values[WFX_OPTION_TAIL] = (wfx_value){WFX_NO_WORD, .number = 0};
    if (request->backend != WFX_BACKEND_AUTO) {
        values[WFX_OPTION_BACKEND].word = (int)request->backend;
        values[WFX_OPTION_PIN_BACKEND].number = true;
    }
    /* The choice of `auto` would depend on the number of threads, and so on the size of the
     * batch. */
    if (values[WFX_OPTION_BACKEND].word == WFX_BACKEND_AUTO)
        values[WFX_OPTION_BACKEND].word = WFX_BACKEND_CPU;

    uint32_t channels = request->section.input.channels;
    for (size_t i = 1; i <= config.inputs.count; i++)
        channels -= (uint32_t)wfx_min(channels, config.formats[i].channels);
    return wfx_checked(
        wfx_processor_create_offline(&config, self->chain->rate_hz, channels, request->frames, out),
        err);
}

static wfx_status replace(wfx_clip_processor *self, wfx_error *err)
{
    const wfx_clip_request request = self->request;
    wfx_graph_spec *spec = NULL;
    wfx_processor *next = NULL;
    wfx_status status = spec_of_clip(self->chain, request.clip, &spec, err);
    if (status == WFX_OK) {
        wfx_entry **end = link_to(spec, request.section.end), *rest = *end;
        *end = NULL;
        const wfx_graph_spec section = {.first = *link_to(spec, request.section.first)};
        status = create_processor(self, &section, &next, err);
        *end = rest;
    }
    wfx_spec_destroy(spec);
    /* The old processor is destroyed last, so that the effects which both use stay open. */
    wfx_processor_destroy(self->processor);
    self->processor = next;
    return status;
}

wfx_status wfx_clip_processor_open(wfx_clip_processor *self, wfx_clip_chain *chain,
                                   wfx_clip_request request, wfx_error *err)
{
    const bool resets = self->processor && request.frames == self->request.frames &&
                        wfx_clip_chain_is_alike(chain, request.clip, self->request.clip);
    self->chain = chain;
    self->request = request;
    const wfx_status status =
        resets ? wfx_checked(wfx_processor_reset(self->processor), err) : replace(self, err);
    self->request.was_surveyed = false;
    return status;
}

uint64_t wfx_clip_processor_tail(const wfx_clip_processor *self)
{
    const wfx_clip_chain *chain = self->chain;
    if (self->request.includes_tail)
        return 0;
    return wfx_clip_chain_has_full_tail(chain)
               ? self->processor->plan.tail_frames
               : (uint64_t)round(chain->config->values[WFX_OPTION_TAIL].number * chain->rate_hz);
}
