#include "effects/amp/nam.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "effects/amp/architectures.h"
#include "effects/amp/nam_json.h"

enum { DEFAULT_RATE_HZ = 48000, MAX_SUBMODELS = 16 };

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* As in the official engine, only a change of the second number may change the sound. */
static void check_version(wfx_nam_reader *reader, const json_t *file)
{
    const char *version = json_string_value(json_object_get(file, "version"));
    if (!version)
        wfx_nam_damaged(reader, "it states no 'version'");
    else if (reader->status == WFX_OK && strncmp(version, "0.5.", 4) != 0 &&
             strncmp(version, "0.6.", 4) != 0 && strncmp(version, "0.7.", 4) != 0)
        reader->status = wfx_fail(reader->err, WFX_ERR_CONTENT,
                                  "is of version '%.32s', and warpfx reads 0.5 to 0.7; export the "
                                  "model in one of those",
                                  version);
}

/* The official engine's value for an unknown rate is -1. */
static void read_rate(wfx_nam_reader *reader, const json_t *file)
{
    const json_t *value = wfx_nam_member(file, "sample_rate");
    if (!value || json_number_value(value) == -1)
        return;
    const uint32_t rate_hz = wfx_nam_whole(reader, value, "sample_rate", WFX_MAX_RATE_HZ);
    if (rate_hz < WFX_MIN_RATE_HZ)
        wfx_nam_damaged(reader, "its 'sample_rate' of %u is below %d Hz", rate_hz, WFX_MIN_RATE_HZ);
    if (reader->model->rate_hz && reader->model->rate_hz != rate_hz)
        wfx_nam_damaged(reader, "it states a 'sample_rate' of both %u and %u Hz",
                        reader->model->rate_hz, rate_hz);
    reader->model->rate_hz = rate_hz;
}

/* A container's metadata overrides its submodel's, except that each size has its own loudness. */
static void read_metadata(wfx_nam_reader *reader, const json_t *file, json_t *metadata)
{
    const char *key;
    json_t *value, *own = json_object_get(file, "metadata");
    json_object_foreach(own, key, value)
    {
        const bool is_wanted =
            strcmp(key, "loudness") == 0 ? json_is_number(value) : !wfx_nam_member(metadata, key);
        if (is_wanted && json_object_set(metadata, key, value) != 0 && reader->status == WFX_OK)
            reader->status = wfx_out_of_memory(reader->err);
    }
}

static void read_header(wfx_nam_reader *reader, const json_t *file, wfx_nam *nam)
{
    check_version(reader, file);
    read_rate(reader, file);
    read_metadata(reader, file, nam->metadata);
}

static const json_t *pick_submodel(wfx_nam_reader *reader, const json_t *config, double size,
                                   wfx_nam *nam)
{
    const json_t *submodels = json_object_get(config, "submodels");
    wfx_nam_limit(reader, json_array_size(submodels), MAX_SUBMODELS, "submodels");
    const json_t *model = NULL;
    double before = -INFINITY;
    for (size_t i = 0; i < json_array_size(submodels); i++) {
        const json_t *submodel = json_array_get(submodels, i);
        const json_t *max = json_object_get(submodel, "max_value");
        if (!json_is_number(max) || json_number_value(max) <= before)
            wfx_nam_damaged(reader, "its 'submodels' are not in rising order of 'max_value'");
        if (size >= before) {
            model = json_object_get(submodel, "model");
            nam->min_size = fmax(before, 0);
        }
        before = json_number_value(max);
    }
    if (!json_is_object(model))
        wfx_nam_damaged(reader, "'submodels' is not a list of models");
    return model;
}

static void read_weights(wfx_nam_reader *reader, const json_t *list)
{
    wfx_amp_model *model = reader->model;
    if (!json_is_array(list))
        wfx_nam_damaged(reader, "it has no list of 'weights'");
    wfx_nam_limit(reader, json_array_size(list), WFX_AMP_MAX_WEIGHTS, "weights");
    model->weights = wfx_nam_allocate(reader, json_array_size(list), sizeof *model->weights);
    model->weight_count = model->weights ? json_array_size(list) : 0;
    for (size_t i = 0; i < model->weight_count && reader->status == WFX_OK; i++) {
        const json_t *weight = json_array_get(list, i);
        if (json_is_number(weight) && fabs(json_number_value(weight)) <= FLT_MAX)
            model->weights[i] = (float)json_number_value(weight);
        else
            wfx_nam_damaged(reader, "weight %zu is not a finite number", i + 1);
    }
}

static void read_network(wfx_nam_reader *reader, const json_t *file, wfx_nam *nam)
{
    static const struct {
        const char *name;
        void (*read)(wfx_nam_reader *reader, const json_t *config);
    } known[] = {{"WaveNet", wfx_nam_read_wavenet},
                 {"LSTM", wfx_nam_read_lstm},
                 {"Linear", wfx_nam_read_linear}};
    const json_t *name = json_object_get(file, "architecture");
    const json_t *config = json_object_get(file, "config");
    size_t i = 0;
    while (i < sizeof known / sizeof *known && !is_text(name, known[i].name))
        i++;
    if (i == sizeof known / sizeof *known) {
        if (json_is_string(name))
            wfx_nam_lacks(reader, "the architecture '%.64s'", json_string_value(name));
        wfx_nam_damaged(reader, "it names no 'architecture'");
        return;
    }
    nam->architecture = known[i].name;
    wfx_nam_only(reader, config, "in_channels", 1);
    wfx_nam_only(reader, config, "out_channels", 1);
    read_weights(reader, json_object_get(file, "weights"));
    if (reader->status == WFX_OK)
        known[i].read(reader, config);
    if (reader->weights_taken != nam->model.weight_count)
        wfx_nam_damaged(reader, "it has %zu weights, but its 'config' needs %llu",
                        nam->model.weight_count, (unsigned long long)reader->weights_taken);
}

static wfx_status read_file(const json_t *file, double size, wfx_nam *nam, wfx_error *err)
{
    if (!json_object_get(file, "architecture"))
        return wfx_fail(err, WFX_ERR_CONTENT, "is %s; give a .nam file",
                        json_object_get(file, "in_shape")
                            ? "an AIDA-X or RTNeural model, which warpfx cannot play"
                            : "JSON with no 'architecture', so not a Neural Amp Modeler capture");
    static const char container[] = "SlimmableContainer";
    wfx_nam_reader reader = {&nam->model, .err = err};
    read_header(&reader, file, nam);
    if (is_text(json_object_get(file, "architecture"), container)) {
        file = pick_submodel(&reader, json_object_get(file, "config"), size, nam);
        if (is_text(json_object_get(file, "architecture"), container))
            wfx_nam_lacks(&reader, "one %s inside another", container);
        read_header(&reader, file, nam);
    }
    if (!nam->model.rate_hz)
        nam->model.rate_hz = DEFAULT_RATE_HZ;
    read_network(&reader, file, nam);
    return reader.status;
}

wfx_status wfx_nam_of_json(const json_t *file, double size, wfx_nam **out, wfx_error *err)
{
    wfx_nam *nam = malloc(sizeof *nam);
    if (nam)
        *nam = (wfx_nam){.metadata = json_object()};
    const wfx_status status =
        nam && nam->metadata ? read_file(file, size, nam, err) : wfx_out_of_memory(err);
    *out = status == WFX_OK ? nam : NULL;
    if (status != WFX_OK)
        wfx_nam_destroy(nam);
    return status;
}

wfx_status wfx_nam_read(const char *path, double size, wfx_nam **out, wfx_error *err)
{
    json_t *file;
    *out = NULL;
    wfx_status status = wfx_nam_json_read(path, &file, err);
    if (status != WFX_OK)
        return status;
    status = wfx_nam_of_json(file, size, out, err);
    json_decref(file);
    return status == WFX_OK ? WFX_OK : wfx_fail(err, status, "%s: %s", path, err->message);
}

void wfx_nam_destroy(wfx_nam *nam)
{
    if (!nam)
        return;
    for (size_t i = 0; i < nam->model.wavenet.array_count; i++)
        free(nam->model.wavenet.arrays[i].layers);
    free(nam->model.wavenet.arrays);
    free(nam->model.lstm.layers);
    free(nam->model.weights);
    json_decref(nam->metadata);
    free(nam);
}
