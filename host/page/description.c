#include "host/page/description.h"

#include "host/base/backend.h"
#include "host/base/hash.h"
#include "host/base/library.h"
#include "host/graph/controls.h"
#include "host/graph/keys.h"
#include "host/graph/useful_range.h"
#include "host/graph/value_text.h"
#include "host/page/catalog.h"
#include "host/page/json.h"
#include "host/page/structure.h"
#include "host/plugins/hosted.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/sandbox.h"

typedef struct subject {
    const wfx_library *library;
    const wfx_plan *plan;
    uint32_t rate_hz;
} subject;

/* Of a table and the key that it replaces, only the one in use is shown. */
static bool is_shown(const wfx_entry *entry, size_t key)
{
    const wfx_param *param = wfx_key_param(entry, key);
    return key != WFX_KEY_ID && wfx_key_is_offered(entry, key) && !wfx_key_conflict(entry, param);
}

/* NULL unless it is a plugin of another format. */
static const wfx_hosted *hosted_of(const wfx_entry *entry)
{
    const wfx_plugin_info *info = entry->plugin ? wfx_plugin_info_of(entry->plugin) : NULL;
    return info ? wfx_hosted_of(info) : NULL;
}

/* What such a plugin says of one of its controls; NULL for any other key. */
static const wfx_plugin_control *control_of(const wfx_entry *entry, size_t key)
{
    const wfx_hosted *hosted = hosted_of(entry);
    return hosted && key >= WFX_KEY_COUNT && key - WFX_KEY_COUNT < hosted->info.control_count
               ? &hosted->info.controls[key - WFX_KEY_COUNT]
               : NULL;
}

/* A hosted plugin's keys are unset until the user sets them. This gives an unset key's actual
 * number, or NaN. */
static double unset_number(const subject *self, const wfx_entry *entry, size_t key)
{
    const wfx_plugin_control *control = control_of(entry, key);
    if (control && control->type != WFX_CONTROL_FILE)
        return wfx_plugin_default(control, self->rate_hz);
    return strcmp(wfx_key_param(entry, key)->name, WFX_SANDBOX_KEY) != 0
               ? NAN
               : (double)wfx_sandbox.is_default;
}

static bool is_sandboxed(const wfx_entry *entry)
{
    return hosted_of(entry) && wfx_hosted_is_sandboxed(hosted_of(entry), entry->values);
}

static wfx_phrase name_of(const wfx_entry *entry, size_t key)
{
    const char *name = wfx_key_param(entry, key)->name;
    const bool is_hidden =
        key >= WFX_KEY_COUNT && entry->plugin && wfx_control_is_hidden(entry->plugin, name);
    wfx_phrase whole = {0};
    wfx_phrase_add(&whole, "%s%s", is_hidden ? WFX_PORT_PREFIX : "", name);
    return whole;
}

static const char *type_of(const wfx_entry *entry, size_t key)
{
    static const char *const types[] = {
        [WFX_PARAM_NUMBER] = "number", [WFX_PARAM_INTEGER] = "integer",
        [WFX_PARAM_CHOICE] = "choice", [WFX_PARAM_SWITCH] = "switch",
        [WFX_PARAM_FILES] = "files",   [WFX_PARAM_CHANNELS] = "channels",
        [WFX_PARAM_NAME] = "name",     [WFX_PARAM_TABLE] = "text",
        [WFX_PARAM_ROWS] = "text"};
    /* No knob can show several numbers, or a latency that is a time. */
    return wfx_key_value(entry, key)->numbers || key == WFX_KEY_LATENCY
               ? "text"
               : types[wfx_key_param(entry, key)->type];
}

static wfx_phrase text_of(const subject *self, const wfx_entry *entry, size_t key,
                          const wfx_value *value)
{
    const wfx_param *param = wfx_key_param(entry, key);
    const bool is_control = control_of(entry, key) && param->type != WFX_PARAM_SWITCH;
    wfx_phrase text = {0};
    for (int word = 0; is_control && param->words && param->words[word] && !*text.text; word++)
        if (entry->plugin->word_number(entry->plugin, key - WFX_KEY_COUNT, word) == value->number)
            wfx_phrase_add(&text, "%s", param->words[word]);
    for (size_t i = 0; param->type == WFX_PARAM_FILES && i < value->count; i++)
        wfx_phrase_add(&text, "%s%s", i ? ", " : "",
                       wfx_library_name(self->library, value->texts[i]).text);
    /* A plugin's controls are floats, whose further digits are noise. */
    if (is_control && !*text.text && param->type != WFX_PARAM_FILES && !isnan(value->number))
        wfx_phrase_add(&text, "%.7g%s", value->number, wfx_unit_name(param->unit));
    if (value->cells)
        wfx_phrase_add(&text, "%zu in the preset", value->count);
    return *text.text ? text : wfx_value_text(param, value);
}

static json_t *describe_value(const subject *self, const wfx_entry *entry, size_t key,
                              const wfx_value *value)
{
    const bool is_number = value->word == WFX_NO_WORD && value->count == 0;
    return json_pack("{so so}", "text", wfx_json_text(text_of(self, entry, key, value).text),
                     "number", wfx_json_number(is_number ? value->number : NAN));
}

static json_t *describe_default(const subject *self, const wfx_entry *entry, size_t key)
{
    const wfx_param *param = wfx_key_param(entry, key);
    const char *fallback = wfx_effect_default(entry->effect, param);
    wfx_value value = {WFX_NO_WORD, .number = fallback ? 0 : unset_number(self, entry, key)};
    bool has_default = !isnan(value.number);
    if (fallback)
        has_default = wfx_value_parse(param, fallback, &value, &(wfx_error){0}) == WFX_OK;
    json_t *described = has_default ? describe_value(self, entry, key, &value) : json_null();
    wfx_value_clear(&value);
    return described;
}

static json_t *describe_param(const subject *self, const wfx_entry *entry, size_t key)
{
    wfx_param param = *wfx_key_param(entry, key);
    const wfx_plugin_control *control = control_of(entry, key);
    if (control && control->bounds_follow_rate) {
        param.min = control->min * self->rate_hz;
        param.max = control->max * self->rate_hz;
    }
    const bool is_hosts = key < WFX_KEY_COUNT || (hosted_of(entry) && !control);
    json_t *words = json_array();
    for (size_t i = 0; param.type != WFX_PARAM_SWITCH && param.words && param.words[i]; i++)
        json_array_append_new(words, wfx_json_text(param.words[i]));
    json_t *described = json_pack("{so so ss ss so so so sb ss so sb}",                         //
                                  "name", wfx_json_text(name_of(entry, key).text),              //
                                  "help", wfx_json_text(param.help ? param.help : ""),          //
                                  "type", type_of(entry, key),                                  //
                                  "unit", wfx_unit_name(param.unit),                            //
                                  "min", wfx_json_number(param.min),                            //
                                  "max", wfx_json_number(param.max),                            //
                                  "words", words,                                               //
                                  "glides", param.glides,                                       //
                                  "curve", wfx_param_is_logarithmic(&param) ? "log" : "linear", //
                                  "default", describe_default(self, entry, key),                //
                                  "host", is_hosts);
    const wfx_range knob = wfx_useful_range(&param, WFX_KNOB);
    json_object_set_new(described, "knob_range",
                        json_pack("[oo]", wfx_json_number(knob.low), wfx_json_number(knob.high)));
    if (param.type == WFX_PARAM_FILES)
        json_object_set_new(described, "file_kind", json_string(wfx_catalog_kind_for(&param)));
    if (param.type == WFX_PARAM_TABLE)
        json_object_set_new(described, "readonly", json_true());
    return described;
}

/* The effect's own keys come first. */
static json_t *describe_params(const subject *self, const wfx_entry *entry)
{
    json_t *params = json_array();
    for (size_t i = 0; i < wfx_key_count(entry); i++) {
        const size_t key = (i + WFX_KEY_COUNT) % wfx_key_count(entry);
        if (is_shown(entry, key))
            json_array_append_new(params, describe_param(self, entry, key));
    }
    return params;
}

/* The entries of a bypassed group have no placement. Nor has one that waits for an old tail to end.
 */
static wfx_placement placement_of(const subject *self, const wfx_entry *entry, bool in_bypass)
{
    const wfx_placement *found = wfx_placement_of(self->plan, entry);
    const bool bypassed = in_bypass || entry->host[WFX_KEY_BYPASS].number != 0;
    return found && !found->bypassed && !bypassed
               ? *found
               : (wfx_placement){.bypassed = bypassed, .backend = self->plan->backend};
}

static json_t *describe_entry(const subject *self, const wfx_entry *entry, wfx_placement place)
{
    const char *effect = wfx_effect_name(entry->effect);
    return json_pack("{ss ss so so ss? sI sI sI sb so}",                                    //
                     "id", wfx_entry_id(entry),                                             //
                     "effect", effect,                                                      //
                     "title", wfx_json_text(entry->plugin ? entry->plugin->title : effect), //
                     "summary", wfx_json_text(wfx_catalog_summary(entry->effect)),          //
                     "backend", place.bypassed ? NULL : wfx_backend_names[place.backend],   //
                     "inputs", (json_int_t)place.inputs,                                    //
                     "outputs", (json_int_t)place.outputs,                                  //
                     "latency_frames", (json_int_t)place.latency_frames,                    //
                     "sandboxed", is_sandboxed(entry),                                      //
                     "params", describe_params(self, entry));
}

static json_t *describe_entries(const subject *self, const wfx_entry *entry, bool in_bypass,
                                json_t *buses)
{
    json_t *entries = json_array();
    for (; entry; entry = entry->next) {
        const wfx_placement place = placement_of(self, entry, in_bypass);
        json_t *described = describe_entry(self, entry, place);
        json_array_append_new(entries, described);
        if (entry->effect == &wfx_effect_tap)
            json_array_append_new(buses, json_string(entry->values[WFX_ROUTING_BUS].texts[0]));
        if (!entry->effect)
            json_object_set_new(described, "entries",
                                describe_entries(self, entry->members, place.bypassed, buses));
    }
    return entries;
}

/* Whether the plugin loads its own preset or state, which sets controls to values that the host
 * cannot see. */
static bool restores_state(const wfx_entry *entry)
{
    const wfx_hosted *hosted = hosted_of(entry);
    return hosted &&
           (wfx_hosted_preset(hosted, entry->values) || wfx_hosted_state(hosted, entry->values));
}

static void describe_values(const subject *self, const wfx_entry *entry, json_t *values)
{
    for (; entry; entry = entry->next) {
        const bool has_defaults = !restores_state(entry);
        for (size_t key = 0; key < wfx_key_count(entry); key++) {
            if (!is_shown(entry, key))
                continue;
            wfx_value value = *wfx_key_value(entry, key);
            if (isnan(value.number) && (has_defaults || !control_of(entry, key)))
                value.number = unset_number(self, entry, key);
            wfx_phrase name = {0};
            wfx_phrase_add(&name, "%s.%s", wfx_entry_id(entry), name_of(entry, key).text);
            json_object_set_new(values, name.text, describe_value(self, entry, key, &value));
        }
        describe_values(self, entry->members, values);
    }
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return wfx_hash(hash, text, strlen(text) + 1);
}

/* A pedal moves a key without counting as a change, so the numbers themselves are hashed. */
static void hash_entries(const subject *self, const wfx_entry *entry, uint64_t *chain,
                         uint64_t *values)
{
    for (; entry; entry = entry->next) {
        const wfx_placement place = placement_of(self, entry, false);
        const uint64_t facts[] = {(uintptr_t)entry->effect,
                                  place.bypassed,
                                  place.backend,
                                  place.inputs,
                                  place.outputs,
                                  place.latency_frames,
                                  is_sandboxed(entry)};
        *chain = wfx_hash(hash_text(*chain, wfx_entry_id(entry)), facts, sizeof facts);
        for (size_t key = 0; key < wfx_key_count(entry); key++) {
            const wfx_value *value = wfx_key_value(entry, key);
            *chain = wfx_hash(*chain, &(bool){value->width > 0}, sizeof(bool));
            *values =
                wfx_hash(*values, (const double[]){value->word, value->number}, 2 * sizeof(double));
        }
        if (entry->effect == &wfx_effect_tap)
            *chain = hash_text(*chain, entry->values[WFX_ROUTING_BUS].texts[0]);
        hash_entries(self, entry->members, chain, values);
    }
    *chain = hash_text(*chain, "end");
}

bool wfx_description_update(wfx_description *description, wfx_processor *processor,
                            uint32_t rate_hz)
{
    const wfx_entry *first = wfx_processor_spec(processor)->first;
    const subject self = {description->library, wfx_processor_plan(processor), rate_hz};
    const uint64_t changes[] = {(uintptr_t)processor, wfx_figure_of(processor, WFX_FIGURE_CHANGES)};
    uint64_t chain_hash = wfx_hash(WFX_HASH_START, &rate_hz, sizeof rate_hz);
    uint64_t values_hash = wfx_hash(WFX_HASH_START, changes, sizeof changes);
    hash_entries(&self, first, &chain_hash, &values_hash);
    if (chain_hash == description->chain_hash && values_hash == description->values_hash)
        return false;

    if (chain_hash != description->chain_hash) {
        json_t *buses = json_copy(description->inputs);
        json_t *entries = describe_entries(&self, first, false, buses);
        wfx_json_renew(&description->chain, json_pack("{ss so so}", "type", "chain", "buses", buses,
                                                      "entries", entries));
    }
    json_t *values = json_object();
    describe_values(&self, first, values);
    wfx_json_renew(&description->values, values);
    description->chain_hash = chain_hash;
    description->values_hash = values_hash;
    return true;
}

void wfx_description_release(wfx_description *description)
{
    json_decref(description->inputs);
    json_decref(description->chain);
    json_decref(description->values);
}
