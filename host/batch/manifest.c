#include "host/batch/manifest.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/batch/filename.h"
#include "host/batch/records.h"
#include "host/graph/phrase.h"
#include "host/graph/value.h"
#include "host/io/text.h"

typedef struct reading {
    wfx_list *list;
    size_t line;
    json_t *first_items; /* by the text of a set: the index of the first item to have it */
    wfx_error *err;
} reading;

/* A JSON number has no unit, so it gets the key's unit, even where the command line would demand
 * one. */
static const char *implied_unit(const char *setting)
{
    const char *dot = strchr(setting, '.');
    for (const wfx_param *key = wfx_host_params; dot && key < wfx_host_params + WFX_KEY_COUNT;
         key++)
        if (key->needs_unit && !strcasecmp(dot + 1, key->name))
            return key->unit == WFX_UNIT_DB ? "dB" : "s";
    return "";
}

/* KEY=0.5,-1 from [0.5, -1]. What else the list holds is left for the key to refuse. */
static json_t *row_setting(const char *key, const json_t *row)
{
    char *text = json_dumps(row, JSON_COMPACT);
    json_t *setting = text ? json_sprintf("%s=%.*s", key, (int)strlen(text) - 2, text + 1) : NULL;
    free(text);
    return setting;
}

static wfx_status add_setting(json_t *settings, const char *key, const json_t *value,
                              wfx_error *err)
{
    json_t *setting;
    if (json_is_string(value))
        setting = json_sprintf("%s=%s", key, json_string_value(value));
    else if (json_is_number(value))
        setting = json_sprintf("%s=%.15g%s", key, json_number_value(value), implied_unit(key));
    else if (json_is_number(json_array_get(value, 0)))
        setting = row_setting(key, value);
    else if (json_is_boolean(value))
        setting = json_sprintf("%s=%s", key, json_is_true(value) ? "on" : "off");
    else
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "set: " WFX_QUOTED " has no usable value; give a string, a number, true, "
                        "false or a list of files or rows",
                        key);
    return json_array_append_new(settings, setting) == 0 ? WFX_OK : wfx_out_of_memory(err);
}

/* Turns an object into ID.KEY=VALUE, where a list is its key repeated. */
static wfx_status flatten(json_t *set, json_t *settings, wfx_error *err)
{
    if (set && !json_is_object(set))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "set is not an object; write it as {\"convolve.ir\": \"hall.wav\"}");
    wfx_status status = WFX_OK;
    for (void *at = json_object_iter(set); at && status == WFX_OK;
         at = json_object_iter_next(set, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (json_array_size(value) == 0)
            status = add_setting(settings, key, value, err);
        for (size_t i = 0; i < json_array_size(value) && status == WFX_OK; i++)
            status = add_setting(settings, key, json_array_get(value, i), err);
    }
    return status;
}

static wfx_status create_variant(const reading *self, json_t *set, wfx_variant **out)
{
    json_t *settings = json_array();
    wfx_status status = flatten(set, settings, self->err);
    const size_t count = json_array_size(settings);
    const char **texts = calloc(count + 1, sizeof *texts);
    for (size_t i = 0; texts && i < count; i++)
        texts[i] = json_string_value(json_array_get(settings, i));
    if (status == WFX_OK)
        status = texts ? wfx_list_vary(self->list, texts, count, out, self->err)
                       : wfx_out_of_memory(self->err);
    free(texts);
    json_decref(settings);
    return status == WFX_ERR_ARGUMENT ? WFX_ERR_CONTENT : status;
}

/* Lines with the same `set` share a variant, and so their prepared chains. */
static wfx_status find_variant(const reading *self, json_t *set, wfx_variant **out)
{
    if (!set)
        return create_variant(self, NULL, out);
    char *text = json_dumps(set, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    if (!text)
        return wfx_out_of_memory(self->err);
    const json_t *first = json_object_get(self->first_items, text);
    if (first)
        *out = self->list->items[json_integer_value(first)].variant;
    else
        json_object_set_new(self->first_items, text, json_integer((json_int_t)self->list->count));
    free(text);
    return first ? WFX_OK : create_variant(self, set, out);
}

static wfx_status check_keys(json_t *object, wfx_error *err)
{
    static const char *const keys[] = {"in", "out", "set", NULL};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const int known = wfx_word_find(keys, key);
        if (known == WFX_NO_WORD || strcmp(keys[known], key) != 0)
            return wfx_fail(err, WFX_ERR_CONTENT, "unknown key " WFX_QUOTED "; %s", key,
                            wfx_hint_among(key, keys).text);
    }
    return WFX_OK;
}

static wfx_status name_output(const json_t *out, const char *in, wfx_filename *path, wfx_error *err)
{
    if (out && !json_is_string(out))
        return wfx_fail(err, WFX_ERR_CONTENT, "out is not a string; give a path in quotes");
    const char *name = out ? json_string_value(out) : in;
    if (!wfx_filename_confine(name, path) && (out || !wfx_filename_confine(basename(in), path)))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        WFX_QUOTED
                        " is not a file within option 'out-dir'; give out as a relative path "
                        "with no '..'",
                        name);
    if (!strncmp(path->text, WFX_RECORDS_FOLDER "/", strlen(WFX_RECORDS_FOLDER "/")))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        WFX_RECORDS_FOLDER " holds the batch's records; choose another out");
    return WFX_OK;
}

static wfx_status add_object(const reading *self, json_t *object)
{
    const char *in = json_string_value(json_object_get(object, "in"));
    const json_t *out = json_object_get(object, "out");
    wfx_status status = check_keys(object, self->err);
    if (status != WFX_OK)
        return status;
    if (!in || !*in)
        return wfx_fail(self->err, WFX_ERR_CONTENT,
                        "has no input; write each line as {\"in\": \"a.wav\", \"out\": \"b.wav\"}");

    wfx_filename path;
    wfx_item item = {(char *)in, path.text, .line = self->line};
    status = name_output(out, in, &path, self->err);
    if (status == WFX_OK)
        status = find_variant(self, json_object_get(object, "set"), &item.variant);
    return status == WFX_OK ? wfx_list_add_item(self->list, item, !out, self->err) : status;
}

static wfx_status add_line(const reading *self, const char *text, bool last)
{
    if (!last && !strchr(text, '\n'))
        return wfx_fail(
            self->err, WFX_ERR_CONTENT,
            "is UTF-16, is not text, or is longer than %d MiB; save JSON lines as UTF-8",
            WFX_MAX_TEXT_BYTES >> 20);
    /* A byte order mark may start any line, since manifests are joined with cat. */
    text += wfx_text_mark_bytes(text);
    if (!text[strspn(text, " \t\r\n")])
        return WFX_OK;

    json_error_t error;
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!object)
        return wfx_fail(self->err, WFX_ERR_CONTENT, "%s; write one JSON object a line, in UTF-8",
                        error.text);
    const wfx_status status = add_object(self, object);
    json_decref(object);
    return status;
}

wfx_status wfx_manifest_read(wfx_list *list, const char *path, wfx_error *err)
{
    list->manifest = path;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return wfx_filename_unreadable(path, errno, err);

    reading self = {list, 0, json_object(), err};
    char *text = malloc(WFX_MAX_TEXT_BYTES);
    wfx_status status = text ? WFX_OK : wfx_out_of_memory(err);
    while (status == WFX_OK && fgets(text, WFX_MAX_TEXT_BYTES, stream)) {
        self.line++;
        status = add_line(&self, text, feof(stream));
    }
    if (status != WFX_OK)
        wfx_error_set(err, "%s:%zu: %s", path, self.line, err->message);
    else if (ferror(stream))
        status = wfx_filename_unreadable(path, errno, err);
    free(text);
    json_decref(self.first_items);
    fclose(stream);
    return status;
}
