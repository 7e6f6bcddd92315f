#include "host/page/plugin_list.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "effects/builtin.h"
#include "host/base/hash.h"
#include "host/graph/phrase.h"
#include "host/plugins/plugins.h"

enum { LOWEST_PRIORITY = 19 };

/* Returns 0 or an errno. */
static int spawn(wfx_plugin_list *list, const char *const *command)
{
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&files, list->output, STDOUT_FILENO);
    /* libjack's sockets stay open across exec, and jackd keeps a client until they are closed. */
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    if (!error)
        error =
            posix_spawn(&list->scanner, *command, &files, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

wfx_status wfx_plugin_list_scan(wfx_plugin_list *list, const char *const *command, wfx_error *err)
{
    if (list->scanner)
        return WFX_OK;
    list->output = memfd_create("plugins", MFD_CLOEXEC);
    const int error = list->output < 0 ? errno : spawn(list, command);
    if (!error) {
        setpriority(PRIO_PROCESS, (id_t)list->scanner, LOWEST_PRIORITY);
        return WFX_OK;
    }
    close(list->output);
    list->scanner = 0;
    return wfx_fail(err, WFX_ERR_FILE,
                    "cannot look for plugins: %s; raise 'ulimit -n' and 'ulimit -u'",
                    strerror(error));
}

/* The id is a hash, so that it means the same plugin after another scan. */
static void add_plugin(wfx_plugin_list *list, json_t *row, json_t *plugins)
{
    const char *chain;
    json_t *words, *name, *format, *maker = NULL;
    if (!json_is_null(json_object_get(row, "problem")) ||
        json_unpack(row, "{ss so so so s?o}", "chain", &chain, "words", &words, "name", &name,
                    "format", &format, "maker", &maker) != 0)
        return;
    wfx_phrase id = {0};
    wfx_phrase_add(&id, "%016" PRIx64, wfx_hash(WFX_HASH_START, chain, strlen(chain)));
    json_object_set(list->words, id.text, words);
    json_array_append_new(plugins, json_pack("{ss sO sO sO?}", "id", id.text, "name", name,
                                             "format", format, "maker", maker));
}

void wfx_plugin_list_poll(wfx_plugin_list *list)
{
    if (!list->scanner || waitpid(list->scanner, NULL, WNOHANG) == 0)
        return;
    json_t *result = NULL, *plugins = json_array();
    FILE *text = lseek(list->output, 0, SEEK_SET) == 0 ? fdopen(list->output, "r") : NULL;
    if (text)
        result = json_loadf(text, 0, NULL);
    (void)(text ? fclose(text) : close(list->output));
    list->scanner = 0;

    wfx_plugin_list_release(list);
    list->words = json_object();
    const json_t *rows = json_object_get(result, "plugins");
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_plugin(list, json_array_get(rows, i), plugins);
    list->message = json_pack("{ss so}", "type", "plugins", "plugins", plugins);
    json_decref(result);
}

wfx_status wfx_plugin_list_find(const wfx_plugin_list *list, const char *id, wfx_listed_plugin *out,
                                wfx_error *err)
{
    const json_t *words = json_object_get(list->words, id);
    const char *format = json_string_value(json_array_get(words, 0));
    *out = (wfx_listed_plugin){
        .loader = format ? wfx_loader_find(wfx_plugin_loaders, wfx_builtin_effects, format) : NULL};
    if (!out->loader)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "that plugin is not installed; choose one from the list");
    /* The other words are KEY=VALUE, in the order of the loader's selectors. */
    for (size_t i = 0; i < WFX_MAX_SELECTORS; i++) {
        const char *word = json_string_value(json_array_get(words, 1 + i));
        out->chosen[i] = word && strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    }
    return WFX_OK;
}

void wfx_plugin_list_release(wfx_plugin_list *list)
{
    if (list->scanner) {
        kill(list->scanner, SIGKILL);
        waitpid(list->scanner, NULL, 0);
        close(list->output);
    }
    json_decref(list->words);
    json_decref(list->message);
}
