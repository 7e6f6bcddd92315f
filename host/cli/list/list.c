/* warpfx list: what there is to choose from. */
#include <stdlib.h>

#include "effects/builtin.h"
#include "host/card/cards.h"
#include "host/cli/command.h"
#include "host/cli/list/backends.h"
#include "host/cli/list/plugins.h"
#include "host/cli/print.h"
#include "host/cli/table.h"
#include "host/graph/preset.h"
#include "host/graph/preset_search.h"

typedef enum topic {
    TOPIC_EFFECTS,
    TOPIC_PRESETS,
    TOPIC_BACKENDS,
    TOPIC_DEVICES,
    TOPIC_PLUGINS
} topic;

static const char *const topic_names[] = {"effects", "presets", "backends",
                                          "devices", "plugins", NULL};

static void collect_effects(json_t *rows)
{
    const wfx_descriptor *const *lists[] = {wfx_builtin_effects, wfx_routing_effects};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const wfx_descriptor *const *effect = lists[i]; *effect; effect++)
            json_array_append_new(
                rows, json_pack("{ss ss}", "name", (*effect)->name, "summary", (*effect)->summary));
}

static wfx_status collect_presets(json_t *rows, wfx_listener listener, wfx_error *err)
{
    wfx_preset_list list;
    wfx_status status = wfx_preset_list_all(&list, err);
    for (size_t i = 0; i < list.count && status == WFX_OK; i++) {
        const wfx_named_preset *preset = &list.presets[i];
        char *description;
        /* One broken preset must not hide the others. */
        if (wfx_preset_describe(preset->path, preset->name, &description, err) != WFX_OK)
            wfx_tell(listener, WFX_WARNING, "%s", err->message);
        json_array_append_new(rows, json_pack("{so so so}", "name", cli_json_text(preset->name),
                                              "description", cli_json_text(description), "path",
                                              cli_json_text(preset->path)));
        free(description);
    }
    wfx_preset_list_release(&list);
    return status;
}

static bool is_default(wfx_cards *cards, wfx_card card, wfx_direction direction)
{
    wfx_card usual;
    wfx_error absence;
    return wfx_cards_find(cards, NULL, direction, &usual, &absence) == WFX_OK &&
           usual.driver == card.driver && usual.id == card.id;
}

static json_t *describe_card(wfx_cards *cards, int index, wfx_card card)
{
    static const char *const roles[2][2] = {{NULL, "output"}, {"input", "both"}};
    const char *role =
        roles[is_default(cards, card, WFX_CAPTURE)][is_default(cards, card, WFX_PLAYBACK)];
    return json_pack("{si so so si si si so}",                    //
                     "index", index,                              //
                     "name", cli_json_text(card.name),            //
                     "system", cli_json_text(card.system),        //
                     "inputs", (int)card.channels[WFX_CAPTURE],   //
                     "outputs", (int)card.channels[WFX_PLAYBACK], //
                     "rate", (int)card.rate_hz,                   //
                     "default", cli_json_text(role));
}

static void collect_cards(json_t *rows, const cli_line *line)
{
    wfx_cards cards = {.client_name = cli_text(line, OPTION_NAME)};
    wfx_card card;
    for (int index = 0; wfx_cards_at(&cards, index, &card); index++)
        json_array_append_new(rows, describe_card(&cards, index, card));
    if (json_array_size(rows) == 0)
        wfx_tell(cli_listener(line), WFX_NOTE,
                 "no sound cards found; plug one in, or start a JACK server");
    wfx_cards_release(&cards);
}

static void print_text(topic chosen, const json_t *rows)
{
    static const cli_column columns[][8] = {
        [TOPIC_EFFECTS] = {{"EFFECT", "name", ""}, {"SUMMARY", "summary", ""}},
        [TOPIC_PRESETS] = {{"PRESET", "name", ""}, {"DESCRIPTION", "description", ""}},
        [TOPIC_DEVICES] = {{"INDEX", "index", ""},
                           {"DEVICE", "name", ""},
                           {"SYSTEM", "system", ""},
                           {"IN", "inputs", ""},
                           {"OUT", "outputs", ""},
                           {"RATE", "rate", ""},
                           {"DEFAULT", "default", ""}},
    };
    if (chosen == TOPIC_BACKENDS)
        cli_backends_print(rows);
    else if (chosen == TOPIC_PLUGINS)
        cli_plugins_print(rows);
    else if (json_array_size(rows) > 0)
        cli_print_table(columns[chosen], rows);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    static const wfx_param operand = {
        .name = "list", .type = WFX_PARAM_CHOICE, .words = topic_names};
    wfx_value choice = {0};
    wfx_status status = wfx_value_parse(&operand, line->operands[0], &choice, err);
    if (status != WFX_OK)
        return status;
    topic chosen = (topic)choice.word;
    const char *word = line->operand_count > 1 ? line->operands[1] : "";
    if (line->operand_count > 1 && chosen != TOPIC_PLUGINS)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " is one argument too many; only 'list plugins' takes a word",
                        word);

    json_t *rows = json_array();
    json_t *result = json_pack("{so}", topic_names[chosen], rows);
    if (chosen == TOPIC_EFFECTS)
        collect_effects(rows);
    else if (chosen == TOPIC_PRESETS)
        status = collect_presets(rows, cli_listener(line), err);
    else if (chosen == TOPIC_DEVICES)
        collect_cards(rows, line);
    else if (chosen == TOPIC_PLUGINS)
        status = cli_plugins_collect(rows, word, cli_listener(line), err);
    else
        cli_backends_collect(rows);

    if (status == WFX_OK && cli_given(line, OPTION_JSON))
        cli_print_json(result);
    else if (status == WFX_OK)
        print_text(chosen, rows);
    json_decref(result);
    return status;
}

const cli_command cli_list = {
    .name = "list",
    .operands = "KIND [WORD]",
    .summary = "List effects, presets, backends, devices or plugins",
    .example = "warpfx list backends",
    .min_operands = 1,
    .max_operands = 2,
    .options = GENERAL_OPTIONS,
    .run = run,
};
