#include "host/page/requests.h"

#include "host/page/catalog.h"
#include "host/page/comparison.h"
#include "host/page/json.h"

typedef struct exchange {
    wfx_page *page;
    wfx_editor *editor;
    uint64_t sender;
    json_t *request, *reply;
    wfx_error err;
} exchange;

/* json_unpack() of the request. A member that is null counts as absent. */
static wfx_status unpack(exchange *self, const char *format, ...)
{
    json_error_t error;
    va_list arguments;
    va_start(arguments, format);
    const int failed = json_vunpack_ex(self->request, &error, 0, format, arguments);
    va_end(arguments);
    return failed ? wfx_fail(&self->err, WFX_ERR_ARGUMENT, "malformed request: %s", error.text)
                  : WFX_OK;
}

static wfx_status unpack_index(exchange *self, const char *key, size_t *out)
{
    json_int_t index;
    const wfx_status status = unpack(self, "{sI}", key, &index);
    if (status == WFX_OK && index < 0)
        return wfx_fail(&self->err, WFX_ERR_ARGUMENT, "malformed request: %s counts from 0", key);
    *out = status == WFX_OK ? (size_t)index : 0;
    return status;
}

static wfx_status unpack_position(exchange *self, wfx_position *out)
{
    *out = (wfx_position){0};
    const wfx_status status = unpack(self, "{s?s}", "parent", &out->parent);
    return status == WFX_OK ? unpack_index(self, "index", &out->index) : status;
}

/* The request's value, as it would be typed. A file is one of the library, however it is named. */
static wfx_status spell_value(exchange *self, const wfx_param *param, char buffer[static PATH_MAX],
                              const char **out)
{
    const char *text = NULL, *item = NULL;
    double number = NAN;
    const wfx_status status =
        unpack(self, "{s?s s?s s?F}", "text", &text, "path", &item, "number", &number);
    if (status != WFX_OK)
        return status;
    const bool takes_file = param->type == WFX_PARAM_FILES;
    if ((text != NULL) + (item != NULL) + !isnan(number) != 1 || (item && !takes_file) ||
        (takes_file && !isnan(number)))
        return wfx_fail(&self->err, WFX_ERR_ARGUMENT, "malformed request: %s takes a text or a %s",
                        param->name, takes_file ? "path" : "number");
    *out = buffer;
    if (item)
        return wfx_catalog_find_file(&self->page->library, item, buffer, &self->err);
    if (takes_file && wfx_word_find(param->words, text) == WFX_NO_WORD)
        return wfx_library_find(&self->page->library, SIZE_MAX, text, buffer, &self->err);
    if (text)
        *out = text;
    else if (param->type == WFX_PARAM_SWITCH)
        *out = number != 0 ? "on" : "off";
    else
        snprintf(buffer, PATH_MAX, "%.15g%s", number, wfx_unit_name(param->unit));
    return WFX_OK;
}

static wfx_status set(exchange *self)
{
    const char *key, *text;
    const wfx_param *param;
    char buffer[PATH_MAX];
    double gesture = NAN;
    wfx_status status = unpack(self, "{ss s?F}", "key", &key, "gesture", &gesture);
    if (status == WFX_OK)
        status = wfx_editing_find(&self->page->editing, key, &param, &self->err);
    if (status == WFX_OK)
        status = spell_value(self, param, buffer, &text);
    if (status != WFX_OK)
        return status;
    return wfx_editing_set(&self->page->editing, key, text,
                           (wfx_gesture){isnan(gesture) ? 0 : self->sender, gesture}, &self->err);
}

static wfx_status scan_plugins(exchange *self)
{
    return wfx_plugin_list_scan(&self->page->plugins, self->page->options.list_plugins, &self->err);
}

static wfx_status load_plugin(exchange *self, const char *id, const wfx_loaded **out)
{
    wfx_listed_plugin found;
    const wfx_status status = wfx_plugin_list_find(&self->page->plugins, id, &found, &self->err);
    return status == WFX_OK ? wfx_access_load_plugin(&self->page->editing.policy, found.loader,
                                                     found.chosen, "", out, &self->err)
                            : status;
}

static wfx_status add(exchange *self)
{
    const char *plugin = NULL, *item = NULL;
    char path[PATH_MAX];
    wfx_addition addition = {0};
    wfx_phrase id = {0};
    wfx_status status = unpack(self, "{s?s}", "plugin", &plugin);
    if (status == WFX_OK)
        status = unpack_position(self, &addition.position);
    if (status == WFX_OK)
        status = plugin ? load_plugin(self, plugin, &addition.plugin)
                        : unpack(self, "{ss s?s}", "effect", &addition.effect, "path", &item);
    if (status == WFX_OK && item) {
        status = wfx_catalog_find_file(&self->page->library, item, path, &self->err);
        addition.path = path;
    }
    if (status == WFX_OK)
        status = wfx_editing_add(&self->page->editing, &addition, &id, &self->err);
    if (status == WFX_OK)
        json_object_set_new(self->reply, "id", json_string(id.text));
    return status;
}

static wfx_status remove_entry(exchange *self)
{
    const char *id;
    const wfx_status status = unpack(self, "{ss}", "id", &id);
    return status == WFX_OK ? wfx_editing_remove(&self->page->editing, id, &self->err) : status;
}

static wfx_status move(exchange *self)
{
    const char *id;
    wfx_position to;
    wfx_status status = unpack(self, "{ss}", "id", &id);
    if (status == WFX_OK)
        status = unpack_position(self, &to);
    return status == WFX_OK ? wfx_editing_move(&self->page->editing, id, to, &self->err) : status;
}

static wfx_status undo(exchange *self)
{
    return wfx_editing_step(&self->page->editing, true, &self->err);
}

static wfx_status redo(exchange *self)
{
    return wfx_editing_step(&self->page->editing, false, &self->err);
}

static wfx_status load(exchange *self)
{
    const char *item;
    char preset[PATH_MAX];
    wfx_status status = unpack(self, "{ss}", "path", &item);
    if (status == WFX_OK)
        status = wfx_catalog_find_preset(&self->page->library, item, preset, &self->err);
    return status == WFX_OK ? wfx_editing_load(&self->page->editing, preset, &self->err) : status;
}

static wfx_status select_entry(exchange *self)
{
    size_t index;
    const wfx_status status = unpack_index(self, "index", &index);
    return status == WFX_OK ? wfx_editor_select(self->editor, index, &self->err) : status;
}

static wfx_status save(exchange *self)
{
    const char *name;
    int may_replace = false;
    bool exists = false;
    wfx_status status = unpack(self, "{ss s?b}", "name", &name, "replace", &may_replace);
    if (status == WFX_OK)
        status = wfx_editing_save(&self->page->editing, name, may_replace, &exists, &self->err);
    if (exists)
        json_object_set_new(self->reply, "exists", json_true());
    self->page->has_new_files |= status == WFX_OK;
    return status;
}

static wfx_status bypass(exchange *self)
{
    int on;
    const wfx_status status = unpack(self, "{sb}", "on", &on);
    return status == WFX_OK ? wfx_editor_bypass(self->editor, on, &self->err) : status;
}

static wfx_status set_tempo(exchange *self)
{
    double bpm;
    const wfx_status status = unpack(self, "{sF}", "bpm", &bpm);
    return status == WFX_OK ? wfx_editor_set_tempo(self->editor, bpm, &self->err) : status;
}

static wfx_status record(exchange *self)
{
    wfx_page *page = self->page;
    int on;
    const wfx_status status = unpack(self, "{sb}", "on", &on);
    if (status != WFX_OK)
        return status;
    if (!on) {
        page->has_new_files |= page->take.recording != NULL;
        return wfx_take_stop(&page->take, &self->err);
    }
    const wfx_plan *plan = wfx_processor_plan(wfx_editor_state_of(self->editor).processor);
    const wfx_stream stream = {page->card.rate_hz, page->options.outputs};
    return wfx_take_start(&page->take, &page->library, stream,
                          plan->outputs == stream.channels ? plan->layout : (wfx_layout){0},
                          &self->err);
}

static wfx_status compare(exchange *self)
{
    const char *what = NULL;
    const wfx_status status = unpack(self, "{s?s}", "what", &what);
    if (status == WFX_OK && !what)
        wfx_editor_end_comparison(self->editor);
    if (status != WFX_OK || !what)
        return status;
    if (!strcmp(what, "backend"))
        return wfx_compare_backends(self->editor, self->page->options.gpu, &self->err);
    if (!strcmp(what, "saved"))
        return wfx_compare_with_saved(self->editor, &self->err);
    return wfx_fail(&self->err, WFX_ERR_ARGUMENT,
                    "malformed request: what takes backend, saved or null");
}

static wfx_status hear(exchange *self)
{
    size_t side;
    const wfx_status status = unpack_index(self, "side", &side);
    if (status == WFX_OK && side > 1)
        return wfx_fail(&self->err, WFX_ERR_ARGUMENT, "malformed request: side takes 0 or 1");
    return status == WFX_OK ? wfx_editor_hear(self->editor, side, &self->err) : status;
}

static wfx_status learn(exchange *self)
{
    const char *key = NULL;
    const wfx_status status = unpack(self, "{s?s}", "key", &key);
    const wfx_param *param;
    /* A binding can name values too, which would bypass the access check. */
    if (status != WFX_OK ||
        (key && wfx_editing_find(&self->page->editing, key, &param, &self->err) != WFX_OK))
        return WFX_ERR_ARGUMENT;
    return wfx_editor_learn(self->editor, key, &self->err);
}

static wfx_status forget(exchange *self)
{
    const char *key;
    const wfx_status status = unpack(self, "{ss}", "key", &key);
    return status == WFX_OK ? wfx_editor_forget(self->editor, key, &self->err) : status;
}

static const struct {
    const char *name;
    wfx_status (*run)(exchange *self);
} actions[] = {
    {"set", set},           {"add", add},       {"remove", remove_entry}, {"move", move},
    {"undo", undo},         {"redo", redo},     {"load", load},           {"select", select_entry},
    {"save", save},         {"bypass", bypass}, {"tempo", set_tempo},     {"record", record},
    {"compare", compare},   {"hear", hear},     {"learn", learn},         {"forget", forget},
    {"scan", scan_plugins},
};

static wfx_status dispatch(exchange *self)
{
    const char *name;
    const wfx_status status = unpack(self, "{ss}", "do", &name);
    if (status != WFX_OK)
        return status;
    wfx_hint hint = {.typed = name};
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        if (!strcmp(actions[i].name, name))
            return actions[i].run(self);
        wfx_hint_offer(&hint, actions[i].name);
    }
    return wfx_fail(&self->err, WFX_ERR_ARGUMENT, "unknown request " WFX_QUOTED "; %s", name,
                    wfx_hint_phrase(&hint).text);
}

static bool is_overtaken(const json_t *request, const json_t *next)
{
    static const char *const shared[] = {"do", "key", "gesture"};
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        if (!json_equal(json_object_get(request, shared[i]), json_object_get(next, shared[i])))
            return false;
    return json_is_number(json_object_get(request, "gesture"));
}

static json_t *without_nulls(json_t *request)
{
    json_t *members = json_object(), *value;
    const char *key;
    json_object_foreach(request, key, value)
    {
        if (!json_is_null(value))
            json_object_set(members, key, value);
    }
    return members;
}

json_t *wfx_request_answer(wfx_page *page, uint64_t sender, json_t *request, const json_t *next)
{
    json_t *number = json_object_get(request, "request");
    exchange self = {page, page->options.editor, sender, without_nulls(request),
                     .reply = json_pack("{ss sO?}", "type", "reply", "request",
                                        json_is_number(number) ? number : NULL)};
    const wfx_status status = is_overtaken(request, next) ? WFX_OK : dispatch(&self);
    json_object_set_new(self.reply, "ok", json_boolean(status == WFX_OK));
    if (status != WFX_OK)
        json_object_set_new(
            self.reply, "error",
            page->options.spell(wfx_library_shorten(&page->library, self.err.message).message));
    json_decref(self.request);
    return self.reply;
}
