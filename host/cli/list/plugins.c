#include "host/cli/list/plugins.h"

#include <stdlib.h>
#include <string.h>

#include "host/cli/json.h"
#include "host/cli/plugin_trial.h"
#include "host/cli/print.h"
#include "host/cli/subprocess.h"
#include "host/cli/table.h"
#include "host/plugins/plugins.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/#@%"

/* A source is a file or a URI: {"loader": its index, "selector", "words" that name it}. */
typedef struct search {
    const wfx_loader *loader;
    json_t *sources;
    json_t *seen; /* the names and the real paths of its files so far */
} search;

static bool is_new(json_t *seen, const char *text)
{
    return !json_object_get(seen, text) && !json_object_set_nocheck(seen, text, json_true());
}

/* A file goes by its bare name, unless an earlier one has taken that. */
static void add_source(void *context, const char *const *selectors)
{
    const search *self = context;
    const char *key = self->loader->selectors[0], *name = selectors[0];
    if (!strcmp(key, "file")) {
        char *real = realpath(name, NULL);
        const bool repeated = real && !is_new(self->seen, real);
        free(real);
        if (repeated)
            return;
        name = is_new(self->seen, basename(name)) ? basename(name) : name;
    }
    json_t *words = json_pack("[s]", self->loader->name);
    cli_add_key(words, key, name);
    json_array_append_new(
        self->sources, json_pack("{si so so}", "loader", (int)(self->loader - wfx_plugin_loaders),
                                 "selector", cli_word(selectors[0]), "words", words));
}

static const wfx_loader *loader_of(const json_t *source)
{
    return &wfx_plugin_loaders[cli_get_integer(source, "loader")];
}

static void add_member(void *members, const char *const *selectors)
{
    json_array_append_new(members, cli_json_text(selectors[1]));
}

/* The second selector of each plugin in a source. If that fails, loading it will say why. */
static json_t *expand(const json_t *source)
{
    json_t *members = json_array();
    wfx_error err;
    wfx_plugins_expand(loader_of(source), cli_get_string(source, "selector"), add_member, members,
                       &err);
    return members;
}

static json_t *try_plugin(const json_t *words)
{
    wfx_plugins_describe_only(0); /* there may be hundreds */
    return cli_plugin_try(words, NULL);
}

/* The words, as a shell takes them. */
static json_t *chain_text(const json_t *words)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    for (size_t i = 0; stream && i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const char *quote = word[strspn(word, PLAIN_CHARACTERS)] ? "'" : "";
        fprintf(stream, "%s%s", i ? " " : "", quote);
        for (; *word; word++)
            *word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream);
        fputs(quote, stream);
    }
    if (stream)
        fclose(stream);
    json_t *chain = cli_json_text(text);
    free(text);
    return chain;
}

static void add_row(json_t *rows, const json_t *words, json_t *answer, wfx_listener listener)
{
    json_t *row = json_pack("{sO so sn sn}", "format", json_array_get(words, 0), "chain",
                            chain_text(words), "name", "problem");
    if (json_is_string(answer)) {
        json_object_set(row, "problem", answer);
        wfx_tell(listener, WFX_WARNING, "skipped %s, which %s", cli_get_string(row, "chain"),
                 json_string_value(answer));
    }
    json_object_update(row, answer);
    json_object_del(row, "status");
    json_array_append_new(rows, row);
}

static void name_members(const json_t *source, const json_t *members, json_t *plugins)
{
    const size_t count = json_array_size(members);
    for (size_t i = 0; i < count || i == 0; i++) {
        json_t *words = json_copy(json_object_get(source, "words"));
        const char *member = json_string_value(json_array_get(members, i));
        if (member && count > 1)
            cli_add_key(words, loader_of(source)->selectors[1], member);
        json_array_append_new(plugins, words);
    }
}

wfx_status cli_plugins_collect(json_t *rows, wfx_listener listener, wfx_error *err)
{
    json_t *sources = json_array(), *members = json_array();
    json_t *plugins = json_array(), *answers = json_array();
    for (const wfx_loader *loader = wfx_plugin_loaders; loader->name; loader++) {
        search self = {loader, sources, json_object()};
        wfx_plugins_search(loader, add_source, &self);
        json_decref(self.seen);
    }
    wfx_status status = cli_subprocess_run(expand, sources, members, err);
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *source = json_array_get(sources, i);
        if (json_is_string(json_array_get(members, i)))
            add_row(rows, json_object_get(source, "words"), json_array_get(members, i), listener);
        else
            name_members(source, json_array_get(members, i), plugins);
    }
    if (status == WFX_OK)
        status = cli_subprocess_run(try_plugin, plugins, answers, err);
    for (size_t i = 0; i < json_array_size(answers); i++)
        add_row(rows, json_array_get(plugins, i), json_array_get(answers, i), listener);
    if (json_array_size(sources) == 0)
        wfx_tell(listener, WFX_NOTE,
                 "no plugins found; install some, or set LV2_PATH, LADSPA_PATH, CLAP_PATH or "
                 "WARPFX_PLUGIN_PATH");

    json_decref(sources);
    json_decref(members);
    json_decref(plugins);
    json_decref(answers);
    return status;
}

void cli_plugins_print(const json_t *rows)
{
    static const cli_column columns[] = {{"PLUGIN", "name", ""},
                                         {"IN", "inputs", "any"},
                                         {"OUT", "outputs", ""},
                                         {"IN A CHAIN", "chain", ""},
                                         {0}};
    json_t *usable = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_is_null(json_object_get(json_array_get(rows, i), "problem")))
            json_array_append(usable, json_array_get(rows, i));
    if (json_array_size(usable) > 0)
        cli_print_table(columns, usable);
    if (json_array_size(usable) < json_array_size(rows))
        fputs("\nNOT USABLE\n", stdout);
    json_decref(usable);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *problem = cli_get_string(row, "problem");
        if (problem)
            cli_print_line("%s: %s", cli_get_string(row, "chain"), problem);
    }
}
