/* An equaliser: from the parameters, or the files that they name, to a cascade. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/limits.h>

#include "effects/apo/channel_names.h"
#include "effects/apo/survey.h"
#include "effects/eq/coefficients.h"
#include "effects/eq/series.h"
#include "effects/eq/settings.h"
#include "effects/eq/warnings.h"

#define DEFAULT_HZ 1000
#define DEFAULT_Q 0.70710678
#define DEFAULT_ORDER 2
#define DEFAULT_TARGET_HZ 30
#define TEXT_OF(number) #number
#define AS_TEXT(macro) TEXT_OF(macro)

typedef struct eq {
    wfx_cascade cascade;  /* first, for the cascade's paths */
    wfx_members *members; /* in its place, if the files treat channels differently */
} eq;

/* The words of `type` are the cookbook's bands, and then this. */
enum { TYPE_LINKWITZ = WFX_BAND_ALLPASS + 1 };
enum { BUTTERWORTH, LINKWITZ_RILEY };

static const wfx_param params[WFX_EQ_PARAM_COUNT] = {
    [WFX_EQ_TYPE] = {.name = "type",
                     .help = "the band's shape",
                     .type = WFX_PARAM_CHOICE,
                     .words = (const char *const[]){"peak", "lowshelf", "highshelf", "lowpass",
                                                    "highpass", "bandpass", "notch", "allpass",
                                                    "linkwitz-transform", NULL},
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
                          .help = "the rate that biquads are for; auto is that of the sound",
                          .type = WFX_PARAM_INTEGER,
                          .unit = WFX_UNIT_HZ,
                          .min = WFX_MIN_RATE_HZ,
                          .max = WFX_MAX_RATE_HZ,
                          .words = (const char *const[]){"auto", NULL},
                          .fallback = "auto"},
    [WFX_EQ_ORDER] = {.name = "order",
                      .help = "of a low-, high- or all-pass; a shelf takes 1 or 2",
                      .type = WFX_PARAM_INTEGER,
                      .min = 1,
                      .max = WFX_EQ_MAX_ORDER,
                      .fallback = AS_TEXT(DEFAULT_ORDER)},
    [WFX_EQ_ALIGNMENT] = {.name = "alignment",
                          .help = "a low- or high-pass is -3 dB at freq, or -6 dB",
                          .type = WFX_PARAM_CHOICE,
                          .words = (const char *const[]){"butterworth", "linkwitz-riley", NULL},
                          .fallback = "butterworth"},
    [WFX_EQ_TARGET_FREQ] = {.name = "target_freq",
                            .help = "where a Linkwitz transform moves the speaker's freq",
                            .type = WFX_PARAM_NUMBER,
                            .unit = WFX_UNIT_HZ,
                            .glides = true,
                            .min = WFX_EQ_MIN_HZ,
                            .max = WFX_MAX_RATE_HZ / 2.0,
                            .fallback = AS_TEXT(DEFAULT_TARGET_HZ) "Hz"},
    [WFX_EQ_TARGET_Q] = {.name = "target_q",
                         .help = "what it makes of the speaker's q",
                         .type = WFX_PARAM_NUMBER,
                         .glides = true,
                         .min = WFX_EQ_MIN_Q,
                         .max = WFX_EQ_MAX_Q,
                         .fallback = AS_TEXT(DEFAULT_Q)},
    [WFX_EQ_BIQUAD] = {.name = "biquad",
                       .help = "b0,b1,b2,a1,a2, in place of a band; repeat it for a series",
                       .type = WFX_PARAM_ROWS,
                       .min = -1e9,
                       .max = 1e9,
                       .words = (const char *const[]){"none", NULL},
                       .fallback = "none"},
};

static wfx_series series_of_keys(const wfx_value *values)
{
    const int type = values[WFX_EQ_TYPE].word;
    return (wfx_series){{type == TYPE_LINKWITZ ? WFX_BAND_GENERAL : (wfx_band_type)type,
                         values[WFX_EQ_FREQ].number, values[WFX_EQ_GAIN].number,
                         .q = values[WFX_EQ_Q].number},
                        (unsigned)values[WFX_EQ_ORDER].number,
                        values[WFX_EQ_ALIGNMENT].word == LINKWITZ_RILEY,
                        .target_hz = values[WFX_EQ_TARGET_FREQ].number,
                        .target_q = values[WFX_EQ_TARGET_Q].number};
}

static bool has_target(const wfx_series *series)
{
    return series->target_hz != DEFAULT_TARGET_HZ || series->target_q != DEFAULT_Q;
}

static bool is_given(const wfx_value *values, size_t key)
{
    return values[key].word == WFX_NO_WORD;
}

/* For when a file or biquads stand in place of the band. */
static wfx_status check_keys_unused(const wfx_value *values, wfx_error *err)
{
    const wfx_series series = series_of_keys(values);
    const wfx_band band = series.band;
    const bool has_file = is_given(values, WFX_EQ_FILE);
    if (has_file && is_given(values, WFX_EQ_BIQUAD))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "file cannot go with biquad; give each an eq of its own");
    if (band.type != WFX_BAND_PEAK || band.hz != DEFAULT_HZ || band.gain_db != 0 ||
        band.q != DEFAULT_Q || !wfx_series_has_q(&series) || has_target(&series))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s cannot go with type, freq, gain, q or another key of a band; give the "
                        "band an eq of its own",
                        has_file ? "file" : "biquad");
    return WFX_OK;
}

static wfx_status check_series(const wfx_series *series, const char *name, wfx_error *err)
{
    const wfx_band_type type = series->band.type;
    const bool passes = type == WFX_BAND_LOWPASS || type == WFX_BAND_HIGHPASS;
    const bool shelves = type == WFX_BAND_LOWSHELF || type == WFX_BAND_HIGHSHELF;
    if (series->linkwitz_riley && (!passes || series->order % 2))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "linkwitz-riley is a low- or high-pass of even order; set %s",
                        passes ? "order=2, 4 or 8" : "type=lowpass or type=highpass");
    if (series->order != DEFAULT_ORDER && !passes && type != WFX_BAND_ALLPASS &&
        !(shelves && series->order == 1))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "type=%s takes order %s, not %u; put several in series, or change the type",
                        name, shelves ? "1 or 2" : "2", series->order);
    const double boost_db = 40 * log10(series->band.hz / series->target_hz);
    if (type == WFX_BAND_GENERAL && boost_db > WFX_EQ_MAX_DB)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the transform adds %.1f dB of bass, and the limit is %d; set freq to the "
                        "speaker's resonance, and target_freq nearer to it",
                        boost_db, WFX_EQ_MAX_DB);
    return WFX_OK;
}

static void warn_of_idle_keys(const wfx_host *host, const wfx_series *series, const char *name)
{
    if (series->band.gain_db != 0 && !wfx_band_has_gain(series->band.type))
        host->tell(host, WFX_WARNING, "gain does nothing to type=%s; wet= changes the level", name);
    if (series->band.q != DEFAULT_Q && !wfx_series_has_q(series))
        host->tell(host, WFX_WARNING, "q does nothing here, as order and alignment fix the shape");
    if (has_target(series) && series->band.type != WFX_BAND_GENERAL)
        host->tell(host, WFX_WARNING,
                   "target_freq and target_q do nothing to type=%s; set type=linkwitz-transform",
                   name);
}

static const char *type_name(const wfx_value *values)
{
    return params[WFX_EQ_TYPE].words[values[WFX_EQ_TYPE].word];
}

static wfx_status add_band(const wfx_opening *opening, wfx_cascade *self, wfx_error *err)
{
    const wfx_host *host = opening->host;
    self->keys = series_of_keys(opening->values);
    self->glides = opening->may_glide;
    wfx_status status = check_series(&self->keys, type_name(opening->values), err);
    if (status != WFX_OK)
        return status;
    warn_of_idle_keys(host, &self->keys, type_name(opening->values));
    status = wfx_cascade_add_series(self, &self->keys, err);
    const double high_hz = fmax(self->left_out_hz, self->reaching_hz);
    if (high_hz != 0)
        host->tell(host, WFX_NOTE, "%g Hz is not below half the rate, %g Hz, so the band %s",
                   high_hz, self->stream.rate_hz / 2.0,
                   self->reaching_hz == 0 ? "is left out" : "keeps only its effect below that");
    return status;
}

static wfx_status add_biquads(const wfx_opening *opening, wfx_cascade *self, wfx_error *err)
{
    const wfx_value *values = opening->values, *rows = &values[WFX_EQ_BIQUAD];
    const uint32_t rate_hz = is_given(values, WFX_EQ_FILE_RATE)
                                 ? (uint32_t)values[WFX_EQ_FILE_RATE].number
                                 : self->stream.rate_hz;
    wfx_status status = check_keys_unused(values, err);
    for (size_t i = 0; i < rows->count && status == WFX_OK; i++) {
        wfx_band band;
        status =
            wfx_biquad_of_row(rows->numbers + i * rows->width, rows->width, rate_hz, &band, err);
        if (status != WFX_OK)
            return wfx_fail(err, status, "biquad %zu: %s", i + 1, err->message);
        status = wfx_cascade_add(self, band, err);
    }
    if (status == WFX_OK)
        wfx_warn_of_high_bands(opening->host, "biquad", self->stream.rate_hz, self->left_out_hz,
                               self->reaching_hz);
    return status;
}

static wfx_status add_files(const wfx_opening *opening, eq *self, wfx_shape *shape, wfx_error *err)
{
    const wfx_value *paths = &opening->values[WFX_EQ_FILE];
    const wfx_value *rate = &opening->values[WFX_EQ_FILE_RATE];
    const wfx_settings_request request = {opening->host, opening->input, opening->layout,
                                          rate->word == WFX_NO_WORD ? (uint32_t)rate->number : 0,
                                          .only_filters = true};
    self->members = wfx_members_create(opening->host, opening->input,
                                       opening->input.channels + WFX_MAX_VIRTUAL_CHANNELS);
    wfx_status status =
        self->members ? check_keys_unused(opening->values, err) : wfx_out_of_memory(err);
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

    const wfx_status status = is_given(values, WFX_EQ_FILE) ? add_files(opening, self, shape, err)
                              : is_given(values, WFX_EQ_BIQUAD)
                                  ? add_biquads(opening, &self->cascade, err)
                                  : add_band(opening, &self->cascade, err);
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
    return wfx_apo_visit_files(host, &values[WFX_EQ_FILE], visit, context);
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    (void)effect;
    const wfx_value *values = opening->values;
    if (is_given(values, WFX_EQ_FILE) || is_given(values, WFX_EQ_BIQUAD))
        return check_keys_unused(values, err);
    const wfx_series series = series_of_keys(values);
    const uint32_t rate_hz = opening->input.rate_hz;
    check->tail_frames = (uint64_t)fmin(wfx_series_ring_frames(&series, rate_hz),
                                        (double)WFX_EQ_MAX_TAIL_SECONDS * rate_hz);
    return check_series(&series, type_name(values), err);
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
