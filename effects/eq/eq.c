/* An equaliser: from the parameters, or the files that they name, to a cascade. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/limits.h>

#include "effects/eq/settings.h"

#define DEFAULT_HZ 1000
#define DEFAULT_Q 0.70710678
#define TEXT_OF(number) #number
#define AS_TEXT(macro) TEXT_OF(macro)

enum { MAX_TAIL_SECONDS = 60 };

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

static void warn_of_high_bands(const wfx_host *host, const char *path, const wfx_cascade *self)
{
    const double half_hz = self->stream.rate_hz / 2.0;
    if (self->left_out_hz != 0)
        host->tell(
            host, WFX_WARNING,
            "%s: bands from %g Hz up are left out, as the sound ends at half its rate, %g Hz", path,
            self->left_out_hz, half_hz);
    if (self->reaching_hz != 0)
        host->tell(host, WFX_NOTE,
                   "%s: the band at %g Hz keeps only its effect below half the rate, %g Hz", path,
                   self->reaching_hz, half_hz);
}

static wfx_status add_files(const wfx_opening *opening, wfx_band band, wfx_cascade *self,
                            wfx_error *err)
{
    const wfx_value *paths = &opening->values[WFX_EQ_FILE];
    const wfx_value *rate = &opening->values[WFX_EQ_FILE_RATE];
    const uint32_t file_rate_hz = rate->word == WFX_NO_WORD ? (uint32_t)rate->number : 0;
    wfx_status status = check_keys_unused(band, err);
    for (size_t i = 0; i < paths->count && status == WFX_OK; i++) {
        self->left_out_hz = self->reaching_hz = 0;
        status = wfx_settings_read(opening->host, paths->texts[i], file_rate_hz, self, err);
        if (status == WFX_OK)
            warn_of_high_bands(opening->host, paths->texts[i], self);
    }
    return status;
}

static wfx_status open_eq(const wfx_opening *opening, void **effect, wfx_shape *shape,
                          wfx_error *err)
{
    const wfx_host *host = opening->host;
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    wfx_cascade *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->stream = input;

    const wfx_band band = band_of_keys(values);
    const wfx_status status = values[WFX_EQ_FILE].word == WFX_NO_WORD
                                  ? add_files(opening, band, self, err)
                                  : add_band(opening, band, self, err);
    if (status != WFX_OK)
        return status;

    const double ring_frames = wfx_bands_ring_frames(self->bands, self->count, input.rate_hz);
    const double max_frames = (double)MAX_TAIL_SECONDS * input.rate_hz;
    if (ring_frames > max_frames)
        host->tell(host, WFX_WARNING,
                   "rings for %.3g s, and its tail is cut after %d; option 'tail' keeps more",
                   ring_frames / input.rate_hz, MAX_TAIL_SECONDS);
    shape->tail_frames = (uint64_t)fmin(ring_frames, max_frames);
    return WFX_OK;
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
                                        (double)MAX_TAIL_SECONDS * rate_hz);
    return WFX_OK;
}

const wfx_descriptor wfx_effect_eq = {
    .name = "eq",
    .summary = "Equalises with one band, or with the settings in a file",
    .params = params,
    .param_count = WFX_EQ_PARAM_COUNT,
    .open = open_eq,
    .close = free,
    .reference = &wfx_cascade_reference,
    .cpu = &wfx_cascade_cpu,
    .check_glide = check_glide,
};
