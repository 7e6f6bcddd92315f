/* Asks the library for its keys and presets, and describes the LV2 plugins by them: in Turtle for
 * hosts, and as the table of host/lv2/description.h for the plugins themselves. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "packaging/lv2/turtle.h"

enum { RATE_HZ = 48000, BLOCK_FRAMES = 256 };

static plugin plugins[] = {
    {"convolve", "ReverbPlugin",
     "Convolves with an impulse response: a room, a cabinet or a filter", .file_key = "ir",
     .file_comment = "An impulse response of 1, 2 or 4 channels"},
    {"reverb", "ReverbPlugin", .comment = "A hall or chamber, from a feedback delay network"},
    {"plate", "ReverbPlugin", .comment = "A physical plate, as a bank of modes"},
    {"room", "ReverbPlugin", .comment = "A room, from its size and walls"},
    {"amp", "SimulatorPlugin", "Plays a Neural Amp Modeler capture of an amplifier or a pedal",
     .file_key = "model", .file_comment = "A .nam file"},
    {"chain", NULL, "Plays any warpfx preset", .file_key = "preset",
     .file_comment = "A .yaml file"},
};
enum { PLUGIN_COUNT = sizeof plugins / sizeof *plugins, CHAIN = PLUGIN_COUNT - 1 };

static void check(wfx_status status)
{
    if (status != WFX_OK)
        errx(EXIT_FAILURE, "%s", wfx_last_error());
}

/* Of words or a preset. It only plans, and is NULL if the chain is refused. */
static wfx_processor *plan(const char *const *words, const char *preset)
{
    wfx_config *config;
    check(wfx_config_create(&config));
    check(preset ? wfx_config_set(config, "preset", preset) : wfx_config_add_words(config, words));
    check(wfx_config_set(config, "start", "off"));
    check(wfx_config_set(config, "backend", "cpu"));
    check(wfx_config_set(config, "overload", "on"));
    wfx_processor *processor;
    wfx_processor_create_realtime(config, RATE_HZ, DAW_CHANNELS, BLOCK_FRAMES, &processor);
    wfx_config_destroy(config);
    return processor;
}

/* The least that such a key takes. */
static wfx_asset *sample_file(const char *key)
{
    static const char model[] =
        "{\"version\": \"0.5.4\", \"architecture\": \"Linear\", \"config\": "
        "{\"receptive_field\": 1, \"bias\": false}, \"weights\": [1]}";
    static const float tap = 1;
    wfx_asset *asset;
    check(strcmp(key, "model") == 0
              ? wfx_asset_create(model, strlen(model), &asset)
              : wfx_asset_create_sound((const float *[]){&tap}, 1, 1, RATE_HZ, &asset));
    return asset;
}

static void find_ports(plugin *self)
{
    wfx_asset *file = self->file_key ? sample_file(self->file_key) : NULL;
    char word[PATH_MAX];
    if (file)
        snprintf(word, sizeof word, "%s=%s", self->file_key, wfx_asset_path(file));
    wfx_processor *processor = plan((const char *[]){self->name, file ? word : NULL, NULL}, NULL);
    check(processor ? WFX_OK : WFX_ERR_CONTENT);
    add_ports(self, processor);
    wfx_processor_destroy(processor);
    wfx_asset_destroy(file);
}

static void write_control(FILE *table, const daw_control *control)
{
    fprintf(table, "    {\"%s\", \"%s\", %d, %d, %a, %a, %af, %zu, {", control->key, control->unit,
            control->type, control->glides, control->min, control->max, (double)control->fallback,
            control->point_count);
    for (size_t i = 0; i < control->point_count; i++)
        fprintf(table, "{\"%s\", %af}, ", control->points[i].word,
                (double)control->points[i].value);
    fputs(control->point_count ? "}},\n" : "{0}}},\n", table);
}

static void write_description(FILE *table, const plugin *self)
{
    fprintf(table, "{.uri = DAW_URI \"%s\",\n", self->name);
    if (self->file_key)
        fprintf(table, " .file_key = \"%s\", .file_uri = DAW_URI \"%s\",\n", self->file_key,
                self->file_key);
    if (!plays_presets(self))
        fprintf(table,
                " .effect = \"%s\", .control_count = %zu, .controls = (const daw_control[]){\n",
                self->name, self->port_count);
    for (size_t i = 0; i < self->port_count; i++)
        write_control(table, &self->ports[i].control);
    fputs(plays_presets(self) ? "},\n" : "}},\n", table);
}

/* NULL if the chain has no such key. */
static const wfx_value *value_of(wfx_processor *processor, const char *id, const char *name)
{
    wfx_parameter_info key;
    for (size_t i = 0; wfx_processor_parameter(processor, i, &key) == WFX_OK; i++)
        if (!strcmp(key.id, id) && !strcmp(key.param->name, name))
            return key.value;
    return NULL;
}

/* A preset that is one reverb in a group named `send` suits that reverb's plugin too, which takes
 * the group's levels. */
static void write_reverb_preset(const bundle *files, const plugin *self, const char *name,
                                wfx_processor *processor)
{
    const wfx_value *dry = value_of(processor, self->name, "dry");
    if (self->file_key || !dry || dry->word == WFX_NO_WORD || !value_of(processor, "send", "dry"))
        return;
    float values[DAW_MAX_CONTROLS];
    for (size_t i = 0; i < self->port_count; i++) {
        const char *key = self->ports[i].control.key;
        const bool is_level = !strcmp(key, "wet") || !strcmp(key, "dry");
        values[i] =
            port_value(&self->ports[i], value_of(processor, is_level ? "send" : self->name, key));
    }
    write_preset(files, self, name, values);
}

/* One that needs the user's files, or more outputs, is left out. */
static void write_presets(const bundle *files, const char *path)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(basename(path), "."), basename(path));
    wfx_processor *processor = plan(NULL, path);
    if (processor && wfx_processor_plan(processor)->outputs <= DAW_CHANNELS) {
        write_preset(files, &plugins[CHAIN], name, NULL);
        for (size_t i = 0; i < CHAIN; i++)
            write_reverb_preset(files, &plugins[i], name, processor);
    }
    wfx_processor_destroy(processor);
}

static FILE *create(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: TABLE_NAME BUNDLE [PRESET...]");
    FILE *table = create(".", argv[1]);
    const bundle files = {create(argv[2], "manifest.ttl"), create(argv[2], "warpfx.ttl"),
                          create(argv[2], "presets.ttl")};
    write_prefixes(&files);
    for (size_t i = 0; i < PLUGIN_COUNT; i++) {
        if (i != CHAIN)
            find_ports(&plugins[i]);
        write_description(table, &plugins[i]);
        write_plugin(&files, &plugins[i]);
    }
    for (int i = 3; i < argc; i++)
        write_presets(&files, argv[i]);
    if (fclose(table) || fclose(files.manifest) || fclose(files.plugins) || fclose(files.presets))
        err(EXIT_FAILURE, "%s", argv[2]);
    return EXIT_SUCCESS;
}
