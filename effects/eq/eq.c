/* An equaliser: from the parameters, or the files that they name, to a cascade. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/limits.h>

#include "effects/apo/channel_names.h"
#include "effects/apo/survey.h"
#include "effects/eq/settings.h"
#include "effects/eq/warnings.h"

#define DEFAULT_HZ 1000
#define DEFAULT_Q 0.70710678
#define TEXT_OF(number) #number
#define AS_TEXT(macro) TEXT_OF(macro)

typedef struct eq {
    wfx_cascade cascade;  /* first, for the cascade's paths */
    wfx_members *members; /* in its place, if the files treat channels differently */
} eq;

static const wfx_param params[WFX_EQ_PARAM_COUNT] = {
    [WFX_EQ_TYPE] = {.name = "type",
                     .help = "the band's shape",
                     .type = WFX_PARAM_CHOICE,
                     .words =
                         (const char *const[]){"peak", "lowshelf", "highshelf", "lowpass",
                                               "highpass", "bandpass", "notch", "allpass", NULL},
                     .fallback = "peak"},
    [WFX_EQ_FREQ] = {.name = "freq",
                     .help = "its centre or corner",
                     .type = WFX_PARAM_NUMBER,
                     .unit = WFX_UNIT_HZ,
                     .glides = true,
                     .min = WFX_EQ_MIN_HZ,
                     .max = WFX_MAX_RATE_HZ / 2.0,
                     .fallback = AS_TEXT(DEFAULT_HZ) "Hz"},
    [WFX_EQ_GAIN] = {.name = "gain",
                     .help = "the boost or cut of a peak or shelf",
                     .type = WFX_PARAM_NUMBER,
                     .unit = WFX_UNIT_DB,
                     .glides = true,
                     .min = -WFX_EQ_MAX_DB,
                     .max = WFX_EQ_MAX_DB,
                     .fallback = "0dB"},
    [WFX_EQ_Q] = {.name = "q",
                  .help = "higher is narrower, or more resonant",
                  .type = WFX_PARAM_NUMBER,
                  .glides = true,
                  .min = WFX_EQ_MIN_Q,
                  .max = WFX_EQ_MAX_Q,
                  .fallback = AS_TEXT(DEFAULT_Q)},
    [WFX_EQ_FILE] = {.name = "file",
                     .help = "AutoEq, Equalizer APO, REW or miniDSP settings, in place of a band",
                     .type = WFX_PARAM_FILES,
                     .words = (const char *const[]){"none", NULL},
                     .fallback = "none"},
    [WFX_EQ_FILE_RATE] = {.name = "file_rate",
                          .help =
                              "the rate that a file's biquads are for; auto is that of the sound",
                          .type = WFX_PARAM_INTEGER,
                          .unit = WFX_UNIT_HZ,
                          .min = WFX_MIN_RATE_HZ,
                          .max = WFX_MAX_RATE_HZ,
                          .words = (const char *const[]){"auto", NULL},
                          .fallback = "auto"},
};

static wfx_band band_of_keys(const wfx_value *values)
{
    return (wfx_band){(wfx_band_type)values[WFX_EQ_TYPE].word, values[WFX_EQ_FREQ].number,
                      values[WFX_EQ_GAIN].number, .q = values[WFX_EQ_Q].number};
}

static wfx_status check_keys_unused(wfx_band band, wfx_error *err)
{
    if (band.type != WFX_BAND_PEAK || band.hz != DEFAULT_HZ || band.gain_db != 0 ||
        band.q != DEFAULT_Q)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "file cannot go with type, freq, gain or q; give the band an eq of its own");
    return WFX_OK;
}

static wfx_status add_band(const wfx_opening *opening, wfx_band band, wfx_cascade *self,
                           wfx_error *err)
{
    const wfx_host *host = opening->host;
    if (band.gain_db != 0 && !wfx_band_has_gain(band.type))
        host->tell(host, WFX_WARNING, "gain does nothing to type=%s; wet= changes the level",
                   params[WFX_EQ_TYPE].words[band.type]);
    const wfx_status status = wfx_cascade_add(self, band, err);
    self->glides = opening->may_glide;
    self->keys = band;
    /* A warning if live, where a change of one key shows no notes. */
    if (2 * band.hz >= self->stream.rate_hz)
        host->tell(host, opening->callback_frames ? WFX_WARNING : WFX_NOTE,
                   "%g Hz is not below half the rate, %g Hz, so the band %s", band.hz,
                   self->stream.rate_hz / 2.0,
                   self->reaching_hz == 0 ? "is left out" : "keeps only its effect below that");
    return status;
}

static wfx_status add_files(const wfx_opening *opening, wfx_band band, eq *self, wfx_shape *shape,
                            wfx_error *err)
{
    const wfx_value *paths = &opening->values[WFX_EQ_FILE];
    const wfx_value *rate = &opening->values[WFX_EQ_FILE_RATE];
    const wfx_settings_request request = {opening->host, opening->input, opening->layout,
                                          rate->word == WFX_NO_WORD ? (uint32_t)rate->number : 0,
                                          .only_filters = true};
    self->members = wfx_members_create(opening->host, opening->input,
                                       opening->input.channels + WFX_MAX_VIRTUAL_CHANNELS);
    wfx_status status = self->members ? check_keys_unused(band, err) : wfx_out_of_memory(err);
    for (size_t i = 0; i < paths->count && status == WFX_OK; i++)
        status = wfx_settings_read(&request, paths->texts[i], self->members, &shape->routes, err);
    if (status != WFX_OK)
        return status;
    if (!wfx_members_as_cascade(self->members, &self->cascade))
        return wfx_members_finish(self->members, shape, err);
    wfx_members_destroy(self->members);
    self->members = NULL;
    return WFX_OK;
}

static wfx_status open_eq(const wfx_opening *opening, void **effect, wfx_shape *shape,
                          wfx_error *err)
{
    const wfx_value *values = opening->values;
    eq *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->cascade.stream = opening->input;

    const wfx_band band = band_of_keys(values);
    const wfx_status status = values[WFX_EQ_FILE].word == WFX_NO_WORD
                                  ? add_files(opening, band, self, shape, err)
                                  : add_band(opening, band, &self->cascade, err);
    if (status == WFX_OK && !self->members)
        shape->tail_frames = wfx_cascade_tail_frames(&self->cascade, opening->host);
    return status;
}

static void close_eq(void *effect)
{
    wfx_members_destroy(((eq *)effect)->members);
    free(effect);
}

static bool find_file(const wfx_host *host, const wfx_value *values, wfx_path_visitor *visit,
                      void *context)
{
    return wfx_configs_find_file(host, &values[WFX_EQ_FILE], visit, context);
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    (void)effect;
    wfx_band band = band_of_keys(opening->values);
    if (opening->values[WFX_EQ_FILE].word == WFX_NO_WORD)
        return check_keys_unused(band, err);
    const uint32_t rate_hz = opening->input.rate_hz;
    const bool rings = 2 * band.hz < rate_hz || wfx_band_reduce(&band, rate_hz, &(double){0});
    check->tail_frames = (uint64_t)fmin(wfx_bands_ring_frames(&band, rings ? 1 : 0, rate_hz),
                                        (double)WFX_EQ_MAX_TAIL_SECONDS * rate_hz);
    return WFX_OK;
}

const wfx_descriptor wfx_effect_eq = {
    .name = "eq",
    .summary = "Equalises with one band, or with the settings in a file",
    .params = params,
    .param_count = WFX_EQ_PARAM_COUNT,
    .open = open_eq,
    .close = close_eq,
    .reference = &wfx_cascade_reference,
    .cpu = &wfx_cascade_cpu,
    .check_glide = check_glide,
    .find_file = find_file,
};
