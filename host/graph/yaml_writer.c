#include "host/graph/yaml_writer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/limits.h>

#include "host/base/c_locale.h"
#include "host/graph/automation.h"
#include "host/graph/controls.h"
#include "host/graph/document.h"
#include "host/graph/midi_map.h"
#include "host/graph/value_text.h"

/* After a failure, all that follows is dropped. */
typedef struct writer {
    yaml_emitter_t emitter;
    wfx_status status;
    wfx_error *err;
} writer;

/* `made` is what the event's initialiser returned. */
static void emit(writer *self, yaml_event_t *event, int made)
{
    if (made && self->status != WFX_OK)
        yaml_event_delete(event);
    else if (self->status == WFX_OK && !(made && yaml_emitter_emit(&self->emitter, event)))
        self->status = wfx_out_of_memory(self->err);
}

/* EMIT(self, mapping_end) and the like. */
#define EMIT(self, kind, ...)                                                                  \
    do {                                                                                       \
        yaml_event_t event;                                                                    \
        emit(self, &event, yaml_##kind##_event_initialize(&event __VA_OPT__(, ) __VA_ARGS__)); \
    } while (0)

static void begin_mapping(writer *self)
{
    EMIT(self, mapping_start, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE);
}

static void begin_list(writer *self, yaml_sequence_style_t style)
{
    EMIT(self, sequence_start, NULL, NULL, true, style);
}

WFX_PRINTF(2, 3) static void put(writer *self, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        emit(self, NULL, false);
        return;
    }
    /* Only double quotes keep every kind of line break as it is. */
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    for (const unsigned char *at = (unsigned char *)text; *at; at++)
        style = *at < ' ' || *at > '~' ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : style;
    yaml_event_t event;
    const int made = yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, length,
                                                  true, true, style);
    if (!made && self->status == WFX_OK)
        self->status =
            wfx_fail(self->err, WFX_ERR_CONTENT,
                     WFX_QUOTED " is not UTF-8, so a preset cannot hold it; rename it", text);
    emit(self, &event, made);
    free(text);
}

static void put_path(writer *self, const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (*path != '/' && !folder && self->status == WFX_OK)
        self->status = wfx_fail(self->err, WFX_ERR_FILE,
                                "%s: cannot find the working folder: %s; give the whole path", path,
                                strerror(errno));
    put(self, "%s%s%s", folder ? folder : "", folder && folder[1] ? "/" : "", path);
    free(folder);
}

static void put_channels(writer *self, const wfx_value *value)
{
    const uint32_t *channels = value->channels;
    begin_list(self, YAML_FLOW_SEQUENCE_STYLE);
    for (size_t first = 0, last = 0; first < value->count; first = ++last) {
        while (last + 1 < value->count && channels[last + 1] == channels[last] + 1)
            last++;
        if (last > first)
            put(self, "%u-%u", channels[first] + 1, channels[last] + 1);
        else
            put(self, "%u", channels[first] + 1);
    }
    EMIT(self, sequence_end);
}

static void put_value(writer *self, const wfx_param *param, const wfx_value *value);

/* One path or number, or one row of numbers or of a table. */
static void put_item(writer *self, const wfx_param *param, const wfx_value *value, size_t index)
{
    const size_t first = index * value->width;
    if (param->type == WFX_PARAM_NUMBER) {
        put(self, "%s", wfx_number_text(param, value->numbers[index]).text);
    } else if (value->numbers) {
        begin_list(self, YAML_FLOW_SEQUENCE_STYLE);
        for (size_t i = 0; i < value->width; i++)
            put(self, "%s", wfx_number_text(param, value->numbers[first + i]).text);
        EMIT(self, sequence_end);
    } else if (value->cells) {
        begin_mapping(self);
        for (size_t i = 0; i < value->width; i++) {
            const wfx_param *field = &param->fields[i];
            if (wfx_is_default(field, field->fallback, &value->cells[first + i]))
                continue;
            put(self, "%s", field->name);
            put_value(self, field, &value->cells[first + i]);
        }
        EMIT(self, mapping_end);
    } else {
        put_path(self, value->texts[index]);
    }
}

static void put_value(writer *self, const wfx_param *param, const wfx_value *value)
{
    if (value->word != WFX_NO_WORD) {
        put(self, "%s", param->words[value->word]);
    } else if (value->channels) {
        put_channels(self, value);
    } else if (value->width || value->count > 1) {
        begin_list(self, YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = 0; i < value->count; i++)
            put_item(self, param, value, i);
        EMIT(self, sequence_end);
    } else if (param->type == WFX_PARAM_FILES) {
        put_path(self, value->texts[0]);
    } else if (value->texts) {
        put(self, "%s", value->texts[0]);
    } else if (param->type == WFX_PARAM_SWITCH) {
        put(self, value->number != 0 ? "on" : "off");
    } else {
        put(self, "%s", wfx_number_text(param, value->number).text);
    }
}

/* A control's label may stand for a number that could not be typed. */
static wfx_value labelled(const wfx_entry *entry, size_t key)
{
    wfx_value value = *wfx_key_value(entry, key);
    const wfx_loaded *plugin = entry->plugin;
    if (key < WFX_KEY_COUNT || !plugin || !plugin->is_hosted)
        return value;
    const char *const *words = wfx_key_param(entry, key)->words;
    for (int word = 0; words && words[word] && value.word == WFX_NO_WORD; word++)
        if (plugin->word_number(plugin, key - WFX_KEY_COUNT, word) == value.number &&
            wfx_word_find(words, words[word]) == word && strcasecmp(words[word], "false") != 0)
            value.word = word;
    return value;
}

static const char *prefix_of(const wfx_entry *entry, size_t key)
{
    return key >= WFX_KEY_COUNT && entry->plugin &&
                   wfx_control_is_hidden(entry->plugin, wfx_key_param(entry, key)->name)
               ? WFX_PORT_PREFIX
               : "";
}

static void put_key(writer *self, const wfx_entry *entry, size_t key)
{
    const wfx_param *param = wfx_key_param(entry, key);
    const wfx_value value = labelled(entry, key);
    const bool is_unset = (isnan(value.number) && value.word == WFX_NO_WORD) ||
                          wfx_key_conflict(entry, param) || (param->replaces && !value.count);
    if (is_unset || wfx_is_default(param, wfx_effect_default(entry->effect, param), &value))
        return;
    put(self, "%s%s", prefix_of(entry, key), param->name);
    put_value(self, param, &value);
}

static void put_chain(writer *self, const wfx_entry *entry)
{
    put(self, "chain");
    begin_list(self, YAML_BLOCK_SEQUENCE_STYLE);
    for (; entry; entry = entry->next) {
        const wfx_loaded *plugin = entry->plugin;
        begin_mapping(self);
        put(self, "effect");
        put(self, "%s", plugin ? plugin->word : wfx_effect_name(entry->effect));
        for (size_t i = 0; plugin && i < WFX_MAX_SELECTORS && plugin->chosen[i]; i++) {
            put(self, "%s", plugin->selectors[i]);
            put(self, "%s", plugin->chosen[i]);
        }
        /* The effect's own keys come first. */
        for (size_t i = 0; i < wfx_key_count(entry); i++)
            put_key(self, entry, (i + WFX_KEY_COUNT) % wfx_key_count(entry));
        if (entry->members)
            put_chain(self, entry->members);
        EMIT(self, mapping_end);
    }
    EMIT(self, sequence_end);
}

/* Begins the mapping if it has not been, and returns whether it is now open. */
static bool put_automation(writer *self, const wfx_entry *entry, bool begun)
{
    for (; entry; entry = entry->next) {
        for (const wfx_automation *at = entry->automation; at; at = at->next, begun = true) {
            if (!begun) {
                put(self, "automation");
                begin_mapping(self);
            }
            const wfx_param *param = wfx_key_param(entry, at->key);
            put(self, "%s.%s%s", wfx_entry_id(entry), prefix_of(entry, at->key), param->name);
            begin_list(self, YAML_BLOCK_SEQUENCE_STYLE);
            for (const wfx_point *point = at->points; point < at->points + at->count; point++)
                put(self, "%s:%s", wfx_number_text(&wfx_point_time, point->seconds).text,
                    wfx_number_text(param, point->number).text);
            EMIT(self, sequence_end);
        }
        begun = put_automation(self, entry->members, begun);
    }
    return begun;
}

/* Each control comes once, with a list if it has several targets. */
static void put_midi(writer *self, const wfx_graph_spec *spec)
{
    const wfx_midi_binding *live[WFX_MAX_MIDI_BINDINGS];
    size_t count = 0;
    for (size_t i = 0; i < spec->midi.count; i++)
        if (wfx_midi_target_find(spec, &spec->midi.bindings[i], &(wfx_midi_target){0},
                                 &(wfx_error){0}) == WFX_OK)
            live[count++] = &spec->midi.bindings[i];
    if (count == 0)
        return;
    put(self, "midi");
    begin_mapping(self);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && wfx_midi_controls_equal(live[end]->control, live[first]->control))
            end++;
        put(self, "%s", wfx_midi_control_name(live[first]->control).text);
        if (end > first + 1)
            begin_list(self, YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = first; i < end; i++)
            put(self, "%s", live[i]->target);
        if (end > first + 1)
            EMIT(self, sequence_end);
    }
    EMIT(self, mapping_end);
}

static void put_document(writer *self, const wfx_graph_spec *spec, FILE *stream)
{
    yaml_emitter_set_output_file(&self->emitter, stream);
    yaml_emitter_set_unicode(&self->emitter, true);
    yaml_emitter_set_width(&self->emitter, -1);
    EMIT(self, stream_start, YAML_UTF8_ENCODING);
    EMIT(self, document_start, NULL, NULL, NULL, true);
    begin_mapping(self);
    put(self, "version");
    put(self, "1");
    if (spec->description) {
        put(self, "description");
        put(self, "%s", spec->description);
    }
    put_chain(self, spec->first);
    if (put_automation(self, spec->first, false))
        EMIT(self, mapping_end);
    put_midi(self, spec);
    EMIT(self, mapping_end);
    EMIT(self, document_end, true);
    EMIT(self, stream_end);
}

/* The emitter lets through some bytes that the parser refuses, such as UTF-16's surrogates. */
static wfx_status check_readable(const char *text, wfx_error *err)
{
    if (strlen(text) > WFX_MAX_PRESET_BYTES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the chain is larger than the %d MiB that a preset holds; shorten it",
                        WFX_MAX_PRESET_BYTES >> 20);
    yaml_document_t document;
    const wfx_status status = wfx_document_load("", text, &document, err);
    if (status == WFX_OK)
        yaml_document_delete(&document);
    if (status == WFX_ERR_CONTENT)
        wfx_error_set(err,
                      "a path in the chain is not UTF-8, so a preset cannot hold it; rename it");
    return status;
}

wfx_status wfx_spec_write_yaml(const wfx_graph_spec *spec, char **out, wfx_error *err)
{
    *out = NULL;
    size_t length;
    writer self = {.err = err};
    FILE *stream = open_memstream(out, &length);
    const bool ready = stream && yaml_emitter_initialize(&self.emitter);
    if (ready) {
        locale_t callers = uselocale(wfx_c_locale());
        put_document(&self, spec, stream);
        uselocale(callers);
        yaml_emitter_delete(&self.emitter);
    }
    if ((stream && fclose(stream)) || !ready)
        self.status = wfx_out_of_memory(err);
    if (self.status == WFX_OK)
        self.status = check_readable(*out, err);
    if (self.status != WFX_OK) {
        free(*out);
        *out = NULL;
    }
    return self.status;
}
