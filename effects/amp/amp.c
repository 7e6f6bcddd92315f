/* Plays a Neural Amp Modeler capture. */
#include "effects/amp/amp.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "effects/amp/nam.h"
#include "kernels/gpu/programs.h"

enum { MODEL, INPUT = WFX_AMP_INPUT, OUTPUT = WFX_AMP_OUTPUT, SIZE, RAW };

/* The level to which the official plugin brings a model. A stated loudness outside the range is a
 * mistake, and to correct for it could be deafening. */
enum { TARGET_LOUDNESS_DB = -18, MIN_LOUDNESS_DB = -60, MAX_LOUDNESS_DB = 24 };

enum { DC_CUTOFF_HZ = 5, DC_TAIL_DB = 120 };

static const wfx_param params[] = {
    [MODEL] = {.name = "model", .help = "the capture, a .nam file", .type = WFX_PARAM_FILES},
    [INPUT] = {.name = "input",
               .help = "the gain before the model, which sets how hard it is driven",
               .type = WFX_PARAM_NUMBER,
               .unit = WFX_UNIT_DB,
               .glides = true,
               .min = -60,
               .max = 40,
               .fallback = "0dB"},
    [OUTPUT] = {.name = "output",
                .help = "the gain after the model",
                .type = WFX_PARAM_NUMBER,
                .unit = WFX_UNIT_DB,
                .glides = true,
                .min = -60,
                .max = 40,
                .fallback = "0dB"},
    [SIZE] = {.name = "size",
              .help = "which model of a file that has several: 0 is the cheapest, 1 the best",
              .type = WFX_PARAM_NUMBER,
              .min = 0,
              .max = 1,
              .fallback = "1"},
    [RAW] = {.name = "raw",
             .help = "give the model's own output, with its own loudness and its DC",
             .type = WFX_PARAM_SWITCH,
             .fallback = "off"},
};

typedef struct open_amp {
    wfx_amp amp; /* first, for the paths */
    const wfx_host *host;
    wfx_nam *nam; /* shared */
} open_amp;

static wfx_status read_model(void *values, void **out, wfx_error *err)
{
    const wfx_value *keys = values;
    wfx_nam *nam;
    const wfx_status status = wfx_nam_read(keys[MODEL].texts[0], keys[SIZE].number, &nam, err);
    *out = nam;
    return status;
}

static wfx_status share_model(const wfx_opening *opening, wfx_nam **out, wfx_error *err)
{
    /* If the file is missing, the reader says so. A pipe's timestamps change as it is read. */
    struct stat file = {0};
    stat(opening->values[MODEL].texts[0], &file);
    const struct timespec changed = S_ISFIFO(file.st_mode) ? (struct timespec){0} : file.st_ctim;
    const struct {
        int64_t file[5];
        double size;
    } key = {
        {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size, changed.tv_sec, changed.tv_nsec},
        opening->values[SIZE].number};
    void *shared;
    const wfx_status status = opening->host->share(opening->host, &key, sizeof key, read_model,
                                                   (void *)opening->values, &shared, err);
    *out = shared;
    return status;
}

static double factor_of(double db)
{
    return pow(10, db / 20);
}

static double loudness_trim(const wfx_host *host, const char *path, const wfx_nam *nam)
{
    const json_t *loudness = json_object_get(nam->metadata, "loudness");
    const double db = json_number_value(loudness);
    if (!loudness)
        host->tell(host, WFX_NOTE, "%s states no loudness, so it plays at its own level", path);
    else if (db < MIN_LOUDNESS_DB || db > MAX_LOUDNESS_DB)
        host->tell(host, WFX_WARNING,
                   "%s states a loudness of %.4g dB, which cannot be right, so it plays at its "
                   "own level; set that with output",
                   path, db);
    else
        return factor_of(TARGET_LOUDNESS_DB - db);
    return 1;
}

static wfx_status open_effect(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    const wfx_value *values = opening->values;
    if (values[MODEL].count > 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "model is given more than once; use one amp for each model");
    open_amp *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->host = opening->host;
    const wfx_status status = share_model(opening, &self->nam, err);
    if (status != WFX_OK)
        return status;

    const wfx_amp_model *model = &self->nam->model;
    const bool raw = values[RAW].number != 0;
    const double trim = raw ? 1 : loudness_trim(self->host, values[MODEL].texts[0], self->nam);
    const double dc_radians = 2 * M_PI * DC_CUTOFF_HZ / model->rate_hz;
    self->amp = (wfx_amp){.model = model,
                          .channels = opening->input.channels,
                          .threads = self->host->threads,
                          .gains = {.input = {.end = factor_of(values[INPUT].number)},
                                    .output = {.end = trim * factor_of(values[OUTPUT].number)},
                                    .trim = trim},
                          .dc_rate = raw ? 0 : -expm1(-dc_radians)};

    /* An LSTM's tail is assumed to be as long as its warm-up. */
    shape->rate_hz = model->rate_hz;
    shape->saturates = true;
    shape->decay_frames = model->lstm.warm_up_frames +
                          (raw ? 0 : (uint64_t)ceil(log(factor_of(DC_TAIL_DB)) / dc_radians));
    shape->tail_frames = model->wavenet.history_frames + shape->decay_frames;
    shape->cpu_only = !wfx_amp_gpu_can_run(model);
    shape->held_bytes = model->weight_count * sizeof *model->weights;
    return WFX_OK;
}

static void close_effect(void *effect)
{
    open_amp *self = effect;
    if (self->host->unshare(self->host, self->nam))
        wfx_nam_destroy(self->nam);
    free(self);
}

void wfx_amp_glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    wfx_amp_gains *gains = state;
    if (param == INPUT)
        wfx_ramp_aim(&gains->input, factor_of(value->number), frames);
    else
        wfx_ramp_aim(&gains->output, gains->trim * factor_of(value->number), frames);
}

const wfx_descriptor wfx_effect_amp = {
    .name = "amp",
    .summary = "Plays a Neural Amp Modeler capture of an amplifier or a pedal",
    .params = params,
    .param_count = sizeof params / sizeof *params,
    .open = open_effect,
    .close = close_effect,
    .reference = &wfx_amp_reference,
    .cpu = &wfx_amp_cpu,
    .gpu = &wfx_amp_gpu,
    .largest_buffer = wfx_amp_largest_buffer,
    .program = &wfx_gpu_wavenet,
    .self_tests = {&wfx_amp_self_test},
};
