#include "host/cli/info/params.h"

#include "host/cli/print.h"
#include "host/cli/table.h"

/* wfx_param_accepts(), with room for any number of words. */
static json_t *describe_values(const wfx_param *param)
{
    wfx_param wordless = *param;
    wordless.words = NULL;
    json_t *text = cli_json_text(wfx_param_accepts(&wordless).text);
    for (const char *const *word = param->words; word && *word; word++) {
        const char *joint = !json_string_length(text) ? "" : word[1] ? ", " : " or ";
        json_t *next = cli_json_text(*word);
        json_t *longer =
            json_sprintf("%s%s%s", json_string_value(text), joint, json_string_value(next));
        json_decref(next);
        json_decref(text);
        text = longer;
    }
    return text;
}

json_t *cli_describe_param(const wfx_descriptor *effect, const wfx_param *param)
{
    json_t *row = json_pack("{so so ss? so}",                             //
                            "name", cli_json_text(param->name),           //
                            "takes", describe_values(param),              //
                            "default", wfx_effect_default(effect, param), //
                            "help", cli_json_message(param->help));
    if (param->unit != WFX_UNIT_NONE)
        json_object_set_new(row, "unit", json_string(wfx_unit_name(param->unit)));
    json_object_set_new(row, "glides", json_boolean(param->glides));
    if (param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER ||
        param->type == WFX_PARAM_ROWS) {
        /* A bound that is infinite has no JSON, and is left out. */
        json_object_set_new(row, "min", json_real(param->min));
        json_object_set_new(row, "max", json_real(param->max));
    }
    if (param->words) {
        json_t *words = json_array();
        for (const char *const *word = param->words; *word; word++)
            json_array_append_new(words, cli_json_text(*word));
        json_object_set_new(row, "words", words);
    }
    if (param->type == WFX_PARAM_TABLE)
        json_object_update_new(
            row, json_pack("{ss so}", "default", "none", "fields",
                           cli_describe_params(effect, param->fields, param->field_count)));
    return row;
}

json_t *cli_describe_params(const wfx_descriptor *effect, const wfx_param *params, size_t count)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows, cli_describe_param(effect, &params[i]));
    return rows;
}

json_t *cli_describe_host_keys(const wfx_entry *entry)
{
    json_t *rows = json_array();
    for (size_t key = 0; key < WFX_KEY_COUNT; key++)
        if (wfx_key_is_offered(entry, key))
            json_array_append_new(rows,
                                  cli_describe_param(entry->effect, wfx_key_param(entry, key)));
    return rows;
}

void cli_print_params(const char *heading, const json_t *rows)
{
    const cli_column columns[] = {
        {heading, "name", ""},
        {"TAKES", "takes", ""},
        {"DEFAULT", "default", "required"},
        {"MEANING", "help", ""},
        {0},
    };
    if (json_array_size(rows) == 0)
        return;
    putchar('\n');
    json_t *shown = json_deep_copy(rows);
    for (size_t i = 0; i < json_array_size(shown); i++) {
        json_t *row = json_array_get(shown, i);
        const char *help = json_string_value(json_object_get(row, "help"));
        if (json_is_true(json_object_get(row, "glides")))
            json_object_set_new(row, "help", json_sprintf("%s (glides)", help));
    }
    cli_print_table(columns, shown);
    json_decref(shown);
}
