#include "host/cli/info/amp_model.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "effects/amp/nam.h"
#include "host/cli/json.h"
#include "host/cli/print.h"

/* The members of a file's metadata that are shown. Those with a unit are numbers. */
static const struct {
    const char *key, *label, *unit;
} details[] = {
    {"name", "name", NULL},
    {"gear_make", "make", NULL},
    {"gear_model", "model", NULL},
    {"gear_type", "gear", NULL},
    {"tone_type", "tone", NULL},
    {"modeled_by", "captured by", NULL},
    {"input_level_dbu", "input level", "dBu at full scale"},
    {"output_level_dbu", "output level", "dBu at full scale"},
};

bool cli_amp_model_is_meant(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".nam") == 0;
}

static json_t *stated_number(const json_t *metadata, const char *key)
{
    const json_t *value = json_object_get(metadata, key);
    return json_is_number(value) ? json_real(json_number_value(value)) : json_null();
}

static json_t *describe_gear(const char *path, const wfx_nam *nam)
{
    json_t *facts =
        json_pack("{so si}", "path", cli_json_text(path), "rate", (int)nam->model.rate_hz);
    for (size_t i = 0; i < sizeof details / sizeof *details; i++)
        json_object_set_new(facts, details[i].key,
                            details[i].unit
                                ? stated_number(nam->metadata, details[i].key)
                                : cli_json_text(cli_get_string(nam->metadata, details[i].key)));
    return facts;
}

static json_t *describe_size(const wfx_nam *nam)
{
    const wfx_amp_model *model = &nam->model;
    size_t layers = model->lstm.layer_count;
    json_t *channels = layers ? json_pack("[i]", (int)model->lstm.hidden) : json_array();
    json_t *field = layers ? json_null() : json_integer(model->wavenet.history_frames + 1);
    for (size_t i = 0; i < model->wavenet.array_count; i++) {
        layers += model->wavenet.arrays[i].layer_count;
        json_array_append_new(channels, json_integer(model->wavenet.arrays[i].channels));
    }
    return json_pack("{sf ss si so so sI so}",                          //
                     "min_size", nam->min_size,                         //
                     "architecture", nam->architecture,                 //
                     "layers", (int)layers,                             //
                     "channels", channels,                              //
                     "receptive_field_frames", field,                   //
                     "multiply_adds", (json_int_t)model->multiply_adds, //
                     "loudness_db", stated_number(nam->metadata, "loudness"));
}

static void print_size(const json_t *size, uint32_t rate_hz)
{
    const json_t *channels = json_object_get(size, "channels");
    wfx_phrase widths = {0};
    for (size_t i = 0; i < json_array_size(channels); i++)
        wfx_phrase_add(&widths, "%s%g", i ? ", then " : "",
                       json_number_value(json_array_get(channels, i)));
    cli_print_line("architecture  %s, %s of width %s", cli_get_string(size, "architecture"),
                   cli_count((uint64_t)cli_get_integer(size, "layers"), "layer").text, widths.text);
    const uint64_t field_frames = (uint64_t)cli_get_integer(size, "receptive_field_frames");
    if (field_frames)
        cli_print_line("memory        %s", cli_length(field_frames, rate_hz).text);
    const double multiply_adds = cli_get_number(size, "multiply_adds");
    cli_print_line("cost          %.0f multiply-adds a frame, or %.3g GFLOP/s a channel",
                   multiply_adds, 2e-9 * multiply_adds * rate_hz);
    if (json_is_number(json_object_get(size, "loudness_db")))
        cli_print_line("loudness      %.4g dB", cli_get_number(size, "loudness_db"));
}

static void print_text(const char *path, const json_t *facts)
{
    cli_print_line("file          %s", path);
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
        const json_t *value = json_object_get(facts, details[i].key);
        if (json_is_number(value))
            cli_print_line("%-13s %.4g %s", details[i].label, json_number_value(value),
                           details[i].unit);
        else if (json_string_length(value))
            cli_print_line("%-13s %s", details[i].label, json_string_value(value));
    }
    const uint32_t rate_hz = (uint32_t)cli_get_integer(facts, "rate");
    cli_print_line("rate          %u Hz", rate_hz);
    const json_t *sizes = json_object_get(facts, "sizes");
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        if (json_array_size(sizes) > 1) {
            cli_print_blank_line();
            cli_print_line("size          from %g%s", cli_get_number(size, "min_size"),
                           i ? "" : ", the default");
        }
        print_size(size, rate_hz);
    }
}

wfx_status cli_amp_model_show(const char *path, bool as_json, wfx_error *err)
{
    json_t *facts = NULL, *sizes = json_array();
    wfx_status status = WFX_OK;
    for (double size = 1; size >= 0;) {
        wfx_nam *nam;
        status = wfx_nam_read(path, size, &nam, err);
        if (status != WFX_OK)
            break;
        if (!facts)
            facts = describe_gear(path, nam);
        json_array_append_new(sizes, describe_size(nam));
        size = nextafter(nam->min_size, -1);
        wfx_nam_destroy(nam);
    }
    json_object_set_new(facts, "sizes", sizes);
    if (status == WFX_OK && as_json)
        cli_print_json(facts);
    else if (status == WFX_OK)
        print_text(path, facts);
    json_decref(facts);
    return status;
}
