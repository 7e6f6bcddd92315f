/* warpfx list: what there is to choose from. */
#include <stdlib.h>

#include "effects/builtin.h"
#include "host/base/pool.h"
#include "host/card/cards.h"
#include "host/cli/command.h"
#include "host/cli/plugin_trial.h"
#include "host/cli/print.h"
#include "host/device/rates.h"
#include "host/preset/preset.h"
#include "host/preset/shelf.h"
#include "kernels/cpu/simd.h"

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
    for (const wfx_effect *const *effect = wfx_builtin_effects; *effect; effect++)
        json_array_append_new(
            rows, json_pack("{ss ss}", "name", (*effect)->name, "summary", (*effect)->summary));
}

static wfx_status collect_presets(json_t *rows, wfx_listener listener, wfx_error *err)
{
    wfx_shelf shelf;
    wfx_status status = wfx_shelf_scan(&shelf, err);
    for (size_t i = 0; i < shelf.count && status == WFX_OK; i++) {
        const wfx_shelved *preset = &shelf.presets[i];
        char *description;
        /* One broken preset must not hide the others. */
        if (wfx_preset_describe(preset->path, preset->name, &description, err) != WFX_OK)
            wfx_tell(listener, WFX_WARNING, "%s", err->message);
        json_array_append_new(rows, json_pack("{so so so}", "name", cli_json_text(preset->name),
                                              "description", cli_json_text(description), "path",
                                              cli_json_text(preset->path)));
        free(description);
    }
    wfx_shelf_release(&shelf);
    return status;
}

static json_t *describe_backend(wfx_backend backend, bool available, const char *detail)
{
    return json_pack("{ss sb so}", "name", wfx_backend_names[backend], "available", available,
                     "detail", cli_json_text(detail));
}

static json_t *describe_rates(wfx_backend backend, const wfx_device_info *info)
{
    wfx_rates rates;
    if (!wfx_rates_recall(backend, info, &rates))
        return json_null();
    json_t *object = json_object();
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        json_object_set_new(object, wfx_rate_names[rate], json_real(rates.of[rate]));
    return object;
}

static json_t *describe_gpu_backend(wfx_backend backend)
{
    json_t *devices = json_array();
    wfx_device_info info;
    wfx_error absence;
    unsigned count = 0;
    for (; wfx_device_describe(backend, count, &info, &absence) == WFX_OK; count++)
        json_array_append_new(devices, json_pack("{si so sb si sI so so}",                      //
                                                 "index", (int)count,                           //
                                                 "name", cli_json_text(info.name),              //
                                                 "is_cpu", info.is_cpu,                         //
                                                 "compute_units", (int)info.compute_units,      //
                                                 "memory_bytes", (json_int_t)info.memory_bytes, //
                                                 "driver", cli_json_text(info.driver),          //
                                                 "rates", describe_rates(backend, &info)));

    json_t *row = describe_backend(backend, count > 0,
                                   count ? cli_count(count, "device").text : absence.message);
    json_object_set_new(row, "devices", devices);
    return row;
}

static void collect_backends(json_t *rows)
{
    json_array_append_new(rows, describe_gpu_backend(WFX_BACKEND_CUDA));
    json_array_append_new(rows, describe_gpu_backend(WFX_BACKEND_OPENCL));

    const char *simd = wfx_simd_names[wfx_simd_level()];
    wfx_phrase detail = cli_count(wfx_core_count(), "core");
    wfx_phrase_add(&detail, ", %s", simd);
    json_t *cpu = describe_backend(WFX_BACKEND_CPU, true, detail.text);
    json_object_update_new(cpu, json_pack("{ss si}", "simd", simd, "cores", (int)wfx_core_count()));
    json_array_append_new(rows, cpu);

    json_array_append_new(rows, describe_backend(WFX_BACKEND_REFERENCE, true,
                                                 "plain float64, for checking the others"));
}

static bool is_default(wfx_card card, wfx_direction direction)
{
    wfx_card usual;
    wfx_error absence;
    return wfx_cards_find(NULL, direction, NULL, &usual, &absence) == WFX_OK &&
           usual.index == card.index;
}

static json_t *describe_card(wfx_card card)
{
    static const char *const roles[2][2] = {{NULL, "output"}, {"input", "both"}};
    const char *role = roles[is_default(card, WFX_CAPTURE)][is_default(card, WFX_PLAYBACK)];
    return json_pack("{si so so si si si so}",                    //
                     "index", card.index,                         //
                     "name", cli_json_text(card.name),            //
                     "system", cli_json_text(card.system),        //
                     "inputs", (int)card.channels[WFX_CAPTURE],   //
                     "outputs", (int)card.channels[WFX_PLAYBACK], //
                     "rate", (int)card.rate_hz,                   //
                     "default", cli_json_text(role));
}

static wfx_status collect_cards(json_t *rows, const cli_line *line, wfx_error *err)
{
    wfx_status status = wfx_cards_begin(cli_text(line, OPTION_NAME), err);
    if (status != WFX_OK)
        return status;
    for (int index = 0; index < wfx_cards_count(); index++)
        json_array_append_new(rows, describe_card(wfx_cards_at(index)));
    if (wfx_cards_count() == 0)
        wfx_tell(cli_listener(line), WFX_NOTE,
                 "no sound cards found; plug one in, or start a JACK server");
    wfx_cards_end();
    return WFX_OK;
}

static void print_rates(const json_t *object)
{
    double of[WFX_RATE_COUNT];
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        of[rate] = json_real_value(json_object_get(object, wfx_rate_names[rate]));
    cli_print_line("%11smeasured: %.1f GFLOP/s, memory %.1f GB/s, transfers %.1f GB/s", "",
                   of[WFX_FLOPS_PER_SECOND] / 1e9, of[WFX_MEMORY_BYTES_PER_SECOND] / 1e9,
                   of[WFX_TRANSFER_BYTES_PER_SECOND] / 1e9);
    cli_print_line("%21sstart %.2f s, launch %.0f us, round trip %.0f us", "",
                   of[WFX_START_SECONDS], of[WFX_LAUNCH_SECONDS] * 1e6, of[WFX_TRIP_SECONDS] * 1e6);
}

static void print_backend(const json_t *row)
{
    cli_print_line("%-11s%-13s%s", json_string_value(json_object_get(row, "name")),
                   json_is_true(json_object_get(row, "available")) ? "available" : "unavailable",
                   json_string_value(json_object_get(row, "detail")));
    const json_t *devices = json_object_get(row, "devices");
    for (size_t index = 0; index < json_array_size(devices); index++) {
        const json_t *device = json_array_get(devices, index);
        json_int_t memory_bytes = json_integer_value(json_object_get(device, "memory_bytes"));
        cli_print_line("  --gpu %-3zu%s, %.1f GiB%s", index,
                       json_string_value(json_object_get(device, "name")),
                       (double)memory_bytes / (1 << 30),
                       json_is_true(json_object_get(device, "is_cpu")) ? " (a CPU)" : "");
        if (json_is_object(json_object_get(device, "rates")))
            print_rates(json_object_get(device, "rates"));
    }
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
    if (chosen == TOPIC_BACKENDS) {
        for (size_t i = 0; i < json_array_size(rows); i++)
            print_backend(json_array_get(rows, i));
    } else if (chosen == TOPIC_PLUGINS) {
        cli_plugins_print(rows);
    } else if (json_array_size(rows) > 0) {
        cli_print_table(columns[chosen], rows);
    }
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

    json_t *rows = json_array();
    json_t *result = json_pack("{so}", topic_names[chosen], rows);
    if (chosen == TOPIC_EFFECTS)
        collect_effects(rows);
    else if (chosen == TOPIC_PRESETS)
        status = collect_presets(rows, cli_listener(line), err);
    else if (chosen == TOPIC_DEVICES)
        status = collect_cards(rows, line, err);
    else if (chosen == TOPIC_PLUGINS)
        status = cli_plugins_collect(rows, cli_listener(line), err);
    else
        collect_backends(rows);

    if (status == WFX_OK && cli_given(line, OPTION_JSON))
        cli_print_json(result);
    else if (status == WFX_OK)
        print_text(chosen, rows);
    json_decref(result);
    return status;
}

const cli_command cli_list = {
    .name = "list",
    .operands = "effects|presets|backends|devices|plugins",
    .summary = "Show what there is to choose from",
    .example = "warpfx list backends",
    .min_operands = 1,
    .max_operands = 1,
    .options = GENERAL_OPTIONS,
    .run = run,
};
