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
                     .help = "its centre or corner, below half the rate",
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
                     .help = "AutoEq, Equalizer APO or REW settings, in place of the other keys",
                     .type = WFX_PARAM_FILES,
                     .words = (const char *const[]){"none", NULL},
                     .fallback = "none"},
};

static wfx_status add_band(const wfx_host *host, wfx_band band, wfx_cascade *self, wfx_error *err)
{
    if (band.gain_db != 0 && !wfx_band_has_gain(band.type))
        host->tell(host, WFX_WARNING, "gain does nothing to type=%s; wet= changes the level",
                   params[WFX_EQ_TYPE].words[band.type]);
    self->glides = true;
    return wfx_cascade_add(self, band, err);
}

static wfx_status add_files(const wfx_host *host, const wfx_value *paths, wfx_band band,
                            wfx_cascade *self, wfx_error *err)
{
    if (band.type != WFX_BAND_PEAK || band.hz != DEFAULT_HZ || band.gain_db != 0 ||
        band.q != DEFAULT_Q)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "file cannot go with type, freq, gain or q; give the band an eq of its own");
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < paths->count && status == WFX_OK; i++)
        status = wfx_settings_read(host, paths->texts[i], self, err);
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

    const wfx_band band = {(wfx_band_type)values[WFX_EQ_TYPE].word, values[WFX_EQ_FREQ].number,
                           values[WFX_EQ_GAIN].number, values[WFX_EQ_Q].number};
    const wfx_status status = values[WFX_EQ_FILE].word == WFX_NO_WORD
                                  ? add_files(host, &values[WFX_EQ_FILE], band, self, err)
                                  : add_band(host, band, self, err);
    if (status != WFX_OK)
        return status;

    const double ring_frames = wfx_cascade_ring_frames(self);
    const double max_frames = (double)MAX_TAIL_SECONDS * input.rate_hz;
    if (ring_frames > max_frames)
        host->tell(host, WFX_WARNING,
                   "rings for %.3g s, and its tail is cut after %d; a lower q rings less",
                   ring_frames / input.rate_hz, MAX_TAIL_SECONDS);
    shape->tail_frames = (uint64_t)fmin(ring_frames, max_frames);
    return WFX_OK;
}

const wfx_effect wfx_effect_eq = {
    .name = "eq",
    .summary = "Equalises with one band, or with the settings in a file",
    .params = params,
    .param_count = WFX_EQ_PARAM_COUNT,
    .open = open_eq,
    .close = free,
    .paths = {&wfx_cascade_reference, &wfx_cascade_cpu},
};
