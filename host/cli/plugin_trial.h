/* Learning about a plugin by loading it, which `list` and `info` do only under
 * cli_subprocess_run(). */
#ifndef WFX_CLI_PLUGIN_TRIAL_H
#define WFX_CLI_PLUGIN_TRIAL_H

#include <jansson.h>

#include "host/graph/spec.h"

/* The rate at which a plugin is tried and described. */
enum { CLI_TRIAL_RATE_HZ = 48000 };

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
