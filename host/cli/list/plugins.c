#include "host/cli/list/plugins.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/cli/json.h"
#include "host/cli/list/plugin_cache.h"
#include "host/cli/plugin_trial.h"
#include "host/cli/print.h"
#include "host/cli/subprocess.h"
#include "host/cli/table.h"
#include "host/plugins/plugins.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/#@%"

/* A source is a file or a URI: {"loader": its index, "selector", "words" that name it, "key" in the
 * cache}. It gains "plugins", as the cache has them, where "facts" may also be a string that says
 * how the scan failed. */
typedef struct search {
    const wfx_loader *loader;
    json_t *sources;
    json_t *seen; /* the names and the real paths of its files so far */
} search;

static bool is_new(json_t *seen, const char *text)
{
    return !json_object_get(seen, text) && !json_object_set_nocheck(seen, text, json_true());
}

/* A file is listed by its bare name, unless that would find another file first: one that was listed
 * earlier, or one in the current folder. */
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
        name = is_new(self->seen, basename(name)) && access(basename(name), F_OK) != 0
                   ? basename(name)
                   : name;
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

static json_t *printable(const json_t *words)
{
    json_t *texts = json_array();
    for (size_t i = 0; i < json_array_size(words); i++)
        json_array_append_new(texts, cli_json_text(json_string_value(json_array_get(words, i))));
    return texts;
}

static json_t *words_of(const json_t *source, const json_t *plugin)
{
    json_t *words = json_copy(json_object_get(source, "words"));
    if (cli_get_string(plugin, "member"))
        cli_add_key(words, loader_of(source)->selectors[1], cli_get_string(plugin, "member"));
    return words;
}

/* Gives the source its plugins, and appends those that are to be tried, and their words. */
static void name_members(json_t *source, json_t *members, json_t *untried, json_t *words)
{
    json_t *plugins = json_array();
    json_object_set_new(source, "plugins", plugins);
    if (json_is_string(members)) {
        json_array_append_new(plugins, json_pack("{sO}", "facts", members));
        return;
    }
    const size_t count = json_array_size(members);
    for (size_t i = 0; i < count || i == 0; i++) {
        json_t *plugin =
            json_pack("{sO?}", "member", count > 1 ? json_array_get(members, i) : NULL);
        json_array_append(untried, plugin);
        json_array_append_new(words, words_of(source, plugin));
        json_array_append_new(plugins, plugin);
    }
}

static wfx_status scan(const json_t *sources, wfx_error *err)
{
    json_t *members = json_array(), *plugins = json_array();
    json_t *words = json_array(), *answers = json_array();
    wfx_status status = cli_subprocess_run(expand, sources, members, err);
    for (size_t i = 0; i < json_array_size(members); i++)
        name_members(json_array_get(sources, i), json_array_get(members, i), plugins, words);
    if (status == WFX_OK)
        status = cli_subprocess_run(try_plugin, words, answers, err);
    for (size_t i = 0; i < json_array_size(answers); i++)
        json_object_set(json_array_get(plugins, i), "facts", json_array_get(answers, i));
    json_decref(members);
    json_decref(plugins);
    json_decref(words);
    json_decref(answers);
    return status;
}

/* A crash or a missing library is not cached: it may be fixed with no change to the plugin's files,
 * and is quick to detect again. A hang is slow to detect, so it is cached. */
static bool is_worth_caching(const json_t *plugins)
{
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        const json_t *facts = json_object_get(json_array_get(plugins, i), "facts");
        const char *problem = cli_get_string(facts, "problem");
        if (json_is_string(facts) ? !strstr(json_string_value(facts), "hung")
                                  : problem && !strstr(problem, WFX_ONLY_EFFECTS))
            return false;
    }
    return true;
}

/* Gives every source its plugins, from the cache or from a scan. */
static wfx_status learn_plugins(const json_t *sources, wfx_error *err)
{
    json_t *cache = cli_plugin_cache_read(), *stamps = json_object(), *unknown = json_array();
    for (size_t i = 0; i < json_array_size(sources); i++) {
        json_t *source = json_array_get(sources, i);
        const wfx_phrase key =
            cli_plugin_cache_key(loader_of(source), cli_get_string(source, "selector"), stamps);
        json_object_set_new(source, "key", json_string(key.text));
        if (json_object_set(source, "plugins", json_object_get(cache, key.text)) != 0)
            json_array_append(unknown, source);
    }
    const wfx_status status = scan(unknown, err);

    json_t *next = json_object();
    for (size_t i = 0; status == WFX_OK && i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i);
        json_t *plugins = json_object_get(source, "plugins");
        if (is_worth_caching(plugins))
            json_object_set(next, cli_get_string(source, "key"), plugins);
    }
    if (status == WFX_OK && !json_equal(next, cache))
        cli_plugin_cache_write(next);
    json_decref(next);
    json_decref(unknown);
    json_decref(stamps);
    json_decref(cache);
    return status;
}

static bool matches(const json_t *row, const char *word)
{
    static const char *const keys[] = {"name", "maker", "summary", "chain"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (cli_get_string(row, keys[i]) && strcasestr(cli_get_string(row, keys[i]), word))
            return true;
    return false;
}

static void add_rows(json_t *rows, const json_t *source, const char *word, wfx_listener listener)
{
    const json_t *plugins = json_object_get(source, "plugins");
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        json_t *words = words_of(source, json_array_get(plugins, i));
        json_t *facts = json_object_get(json_array_get(plugins, i), "facts");
        json_t *row =
            json_pack("{sO so sn sO?}", "format", json_array_get(words, 0), "chain",
                      chain_text(words), "name", "problem", json_is_string(facts) ? facts : NULL);
        json_object_update(row, facts);
        json_object_del(row, "status");
        json_object_set_new(row, "words", printable(words));
        if (matches(row, word))
            json_array_append(rows, row);
        if (matches(row, word) && json_is_string(facts))
            wfx_tell(listener, WFX_WARNING, "skipped %s, which %s", cli_get_string(row, "chain"),
                     json_string_value(facts));
        json_decref(row);
        json_decref(words);
    }
}

wfx_status cli_plugins_collect(json_t *rows, const char *word, wfx_listener listener,
                               wfx_error *err)
{
    json_t *sources = json_array();
    for (const wfx_loader *loader = wfx_plugin_loaders; loader->name; loader++) {
        search self = {loader, sources, json_object()};
        wfx_plugins_search(loader, add_source, &self);
        json_decref(self.seen);
    }
    const wfx_status status = learn_plugins(sources, err);
    for (size_t i = 0; status == WFX_OK && i < json_array_size(sources); i++)
        add_rows(rows, json_array_get(sources, i), word, listener);
    if (json_array_size(sources) == 0)
        wfx_tell(listener, WFX_NOTE,
                 "no plugins found; install some, or set LV2_PATH, LADSPA_PATH, CLAP_PATH, "
                 "VST3_PATH or WARPFX_PLUGIN_PATH");
    else if (status == WFX_OK && json_array_size(rows) == 0)
        wfx_tell(listener, WFX_NOTE,
                 "no plugin has " WFX_QUOTED " in its name, maker or words; try a shorter word",
                 word);
    json_decref(sources);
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
