/* Convolution with impulse response files: from the parameters to a filter for the convolver. */
#include "effects/convolve/convolve.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/limits.h>

#include "effects/convolve/layout.h"
#include "effects/convolve/level.h"
#include "effects/convolve/paths.h"
#include "effects/convolve/trim.h"

enum {
    IR,
    PATHS,
    LAYOUT,
    NORMALIZE,
    PREDELAY,
    START,
    LENGTH,
    FADE,
    IR_FORMAT,
    IR_RATE,
    PARAM_COUNT
};
enum { LAYOUT_AUTO, LAYOUT_MATRIX };
enum { NORMALIZE_NONE, NORMALIZE_ENERGY, NORMALIZE_PEAK, NORMALIZE_LOUDNESS };
enum { ENERGY_RATE_HZ = 48000, LOUD_DB = 6, MAX_SECONDS = 3600 };

static const wfx_param params[PARAM_COUNT] = {
    [IR] = {.name = "ir",
            .help = "the impulse response; the channels of several files follow each other",
            .type = WFX_PARAM_FILES},
    [PATHS] = {.name = "paths",
               .help =
                   "in a preset, in place of ir: a sparse matrix, with these keys for each path",
               .type = WFX_PARAM_TABLE,
               .fields = wfx_path_fields,
               .field_count = WFX_PATH_FIELD_COUNT,
               .replaces = &params[IR]},
    [LAYOUT] = {.name = "layout",
                .help = "how IR channels join inputs to outputs",
                .type = WFX_PARAM_CHOICE,
                .words = (const char *const[]){"auto", "matrix", NULL},
                .fallback = "auto"},
    [NORMALIZE] = {.name = "normalize",
                   .help = "scale to unit energy, to a peak gain of 0 dB, or to keep the loudness",
                   .type = WFX_PARAM_CHOICE,
                   .words = (const char *const[]){"none", "energy", "peak", "loudness", NULL},
                   .fallback = "none"},
    [PREDELAY] = {.name = "predelay",
                  .help = "silence before the response",
                  .type = WFX_PARAM_NUMBER,
                  .unit = WFX_UNIT_MS,
                  .max = 10000,
                  .fallback = "0ms"},
    [START] = {.name = "start",
               .help = "drop this much from the front; onset drops the leading silence",
               .type = WFX_PARAM_NUMBER,
               .unit = WFX_UNIT_MS,
               .max = MAX_SECONDS * 1000,
               .words = (const char *const[]){"onset", NULL},
               .fallback = "0ms"},
    [LENGTH] = {.name = "length",
                .help = "keep at most this much, counted from start",
                .type = WFX_PARAM_NUMBER,
                .unit = WFX_UNIT_SECONDS,
                .min = 0.001,
                .max = MAX_SECONDS,
                .words = (const char *const[]){"full", NULL},
                .fallback = "full"},
    [FADE] = {.name = "fade",
              .help = "fade out the end of what is kept",
              .type = WFX_PARAM_NUMBER,
              .unit = WFX_UNIT_MS,
              .max = MAX_SECONDS * 1000,
              .fallback = "0ms"},
    [IR_FORMAT] = {.name = "ir_format",
                   .help = "what an IR with no header holds; auto reads .txt as text",
                   .type = WFX_PARAM_CHOICE,
                   /* In the order of wfx_taps_format. */
                   .words = (const char *const[]){"auto", "text", "pcm16", "pcm24", "pcm32",
                                                  "float", "double", NULL},
                   .fallback = "auto"},
    [IR_RATE] = {.name = "ir_rate",
                 .help = "the rate of an IR that states none; auto is that of the sound",
                 .type = WFX_PARAM_INTEGER,
                 .unit = WFX_UNIT_HZ,
                 .min = WFX_MIN_RATE_HZ,
                 .max = WFX_MAX_RATE_HZ,
                 .words = (const char *const[]){"auto", NULL},
                 .fallback = "auto"},
};

static wfx_trim trim_of(const wfx_value *values)
{
    const bool from_onset = values[START].word != WFX_NO_WORD;
    return (wfx_trim){from_onset, from_onset ? 0 : values[START].number,
                      values[LENGTH].word == WFX_NO_WORD ? values[LENGTH].number : INFINITY,
                      values[FADE].number};
}

static wfx_status normalize(const wfx_impulse_effect *self, int method, const wfx_layout *layout,
                            double *gain, wfx_error *err)
{
    const wfx_impulse *impulse = &self->impulse;
    double power;
    const wfx_status status =
        method == NORMALIZE_PEAK ? wfx_level_peak(impulse, &self->filter, &power, err)
        : method == NORMALIZE_ENERGY
            ? wfx_level_energy(impulse, &self->filter, ENERGY_RATE_HZ, &power, err)
            : wfx_level_loudness(impulse, &self->filter, layout, &power, err);
    if (status != WFX_OK)
        return status;
    if (!isnormal(power))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is silent, so it cannot be normalized; check "
                        "the file, start and length",
                        impulse->files[0].path);

    *gain = 1 / sqrt(power);
    impulse->host->tell(impulse->host, WFX_NOTE, "normalize=%s applies %+.2f dB",
                        params[NORMALIZE].words[method], 20 * log10(*gain));
    return WFX_OK;
}

/* After resampling, since the stream's rate limits the noise that is measured. */
static wfx_status keep_loudness(wfx_impulse_effect *self, const wfx_layout *layout, wfx_error *err)
{
    double gain = 1;
    const wfx_status status = normalize(self, NORMALIZE_LOUDNESS, layout, &gain, err);
    for (size_t i = 0; i < self->filter.response_count; i++)
        self->filter.responses[i].gain *= gain;
    return status;
}

static wfx_status warn_of_level(const wfx_impulse_effect *self, uint32_t rate_hz, wfx_error *err)
{
    const wfx_host *host = self->impulse.host;
    const char *path = self->impulse.files[0].path;
    double energy;
    const wfx_status status =
        wfx_level_energy(&self->impulse, &self->filter, rate_hz, &energy, err);
    if (status != WFX_OK)
        return status;

    if (energy == 0)
        host->tell(host, WFX_WARNING, "%s: is silent; check the file, start and length", path);
    else if (10 * log10(energy) > LOUD_DB)
        host->tell(host, WFX_WARNING, "%s: adds %.1f dB; normalize=loudness levels it", path,
                   10 * log10(energy));
    return WFX_OK;
}

static wfx_status read_and_route(wfx_impulse_effect *self, const wfx_value *values,
                                 wfx_stream input, wfx_error *err)
{
    const uint32_t inputs = input.channels;
    const bool stated = values[IR_RATE].word == WFX_NO_WORD;
    const wfx_ir_storage storage = {(wfx_taps_format)values[IR_FORMAT].word,
                                    stated ? (uint32_t)values[IR_RATE].number : input.rate_hz,
                                    stated};
    const bool matrix = values[LAYOUT].word == LAYOUT_MATRIX;
    if (values[PATHS].count && matrix)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "layout cannot go with paths, which give their own; remove it");
    if (values[PATHS].count)
        return wfx_paths_route(&values[PATHS], storage, inputs, &self->impulse, &self->filter, err);

    wfx_status status;
    size_t i = 0;
    do {
        status = wfx_ir_read(&self->impulse, values[IR].texts[i], storage, err);
        if (status == WFX_OK)
            status = wfx_impulse_add_all_channels(&self->impulse, err);
    } while (status == WFX_OK && ++i < values[IR].count);
    return status == WFX_OK ? wfx_layout_route(&self->impulse, inputs, matrix, &self->filter, err)
                            : status;
}

static wfx_status open_convolve(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    wfx_impulse_effect *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->impulse.host = opening->host;

    const int method = values[NORMALIZE].word;
    double gain = 1;
    wfx_status status = read_and_route(self, values, input, err);
    if (status == WFX_OK)
        status = wfx_trim_apply(&self->impulse, trim_of(values), err);
    /* Before resampling, so that the gain never depends on the stream's rate. */
    if (status == WFX_OK && (method == NORMALIZE_ENERGY || method == NORMALIZE_PEAK))
        status = normalize(self, method, &opening->layout, &gain, err);
    if (status == WFX_OK)
        status = wfx_impulse_respond(&self->impulse, input.rate_hz, values[PREDELAY].number / 1000,
                                     gain, &self->filter, shape, err);
    shape->routes = values[PATHS].count > 0;
    if (status == WFX_OK && method == NORMALIZE_LOUDNESS)
        status = keep_loudness(self, &opening->layout, err);
    if (status == WFX_OK && method == NORMALIZE_NONE)
        status = warn_of_level(self, input.rate_hz, err);
    return status;
}

bool wfx_convolve_keeps_taps(const wfx_descriptor *effect, const wfx_value *values)
{
    if (!effect || effect->open != open_convolve)
        return false;
    const wfx_trim trim = trim_of(values);
    return !trim.from_onset && trim.start_ms == 0 && isinf(trim.length_seconds) &&
           trim.fade_ms == 0 && values[NORMALIZE].word == NORMALIZE_NONE;
}

const wfx_descriptor wfx_effect_convolve = {
    .name = "convolve",
    .summary = "Convolves with an impulse response: a room, a cabinet or a filter",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_convolve,
    .close = wfx_impulse_effect_close,
    .reference = &wfx_convolver_reference,
    .cpu = &wfx_convolver_cpu,
    .gpu = &wfx_convolver_gpu,
    .largest_buffer = wfx_convolver_largest_buffer,
    .self_tests = {&wfx_convolver_self_test},
    .split = wfx_convolver_split,
};
