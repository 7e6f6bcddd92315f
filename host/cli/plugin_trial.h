/* warpfx list plugins, and warpfx info PLUGIN. Both load plugins only in a child process. */
#ifndef WFX_CLI_PLUGIN_TRIAL_H
#define WFX_CLI_PLUGIN_TRIAL_H

#include "host/cli/print.h"
#include "host/preset/recipe.h"

/* The rate at which a plugin is tried and described. */
enum { CLI_TRIAL_RATE_HZ = 48000 };

/* Appends a row for each installed plugin. Errors: WFX_ERR_MEMORY. */
wfx_status cli_plugins_collect(json_t *rows, wfx_listener listener, wfx_error *err);
void cli_plugins_print(const json_t *rows);

/* Whether the first of `info`'s operands names a plugin. */
bool cli_plugin_is_meant(const char *word);

/* Errors: those of wfx_recipe_create(), and WFX_ERR_CONTENT if the plugin crashes or hangs. */
wfx_status cli_plugin_show(const cli_line *line, wfx_error *err);

/* Loads the plugin that an array of words names and opens it. Returns a new object of what it
 * learned, with `problem` and `status` if a step failed. `describe` may add to it, or be NULL. */
json_t *cli_plugin_try(const json_t *words, void (*describe)(const wfx_entry *, json_t *facts));

/* A JSON string that keeps bytes as they are, for words that only reach a child by fork(). */
static inline json_t *cli_word(const char *text)
{
    return json_string_nocheck(text);
}

/* Appends the word KEY=VALUE. */
void cli_add_key(json_t *words, const char *key, const char *value);

#endif
