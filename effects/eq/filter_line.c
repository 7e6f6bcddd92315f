#include "effects/eq/filter_line.h"

#include <math.h>

#include <warpfx/limits.h>

#include "effects/eq/series.h"

/* In dB per octave; the cookbook's S is 1 at the full slope. */
#define FULL_SLOPE_DB 12.0
#define DEFAULT_SLOPE_DB 10.8

enum { DB_PER_ORDER = 6 };

/* The first that matches is taken, so REW's longer names come before those that begin them. */
static const wfx_filter_kind kinds[] = {
    {"LS Q", .type = WFX_BAND_LOWSHELF},
    {"HS Q", .type = WFX_BAND_HIGHSHELF},
    {"LP Q", .type = WFX_BAND_LOWPASS},
    {"HP Q", .type = WFX_BAND_HIGHPASS},
    {"Notch Q", .type = WFX_BAND_NOTCH},
    {"Notch", 30, .type = WFX_BAND_NOTCH},
    {"All pass", .type = WFX_BAND_ALLPASS},
    {"LP1", 0.5, .type = WFX_BAND_LOWPASS_1},
    {"HP1", 0.5, .type = WFX_BAND_HIGHPASS_1},
    {"AP1", 0.5, .type = WFX_BAND_ALLPASS_1},
    {"AP2", .type = WFX_BAND_ALLPASS},
    {"L-T", .type = WFX_BAND_GENERAL, .form = WFX_FORM_LINKWITZ},
    {"Low_pass", M_SQRT1_2, WFX_BAND_LOWPASS, WFX_FORM_CROSSOVER},
    {"High_pass", M_SQRT1_2, WFX_BAND_HIGHPASS, WFX_FORM_CROSSOVER},
    {"PK", .type = WFX_BAND_PEAK},
    {"PEQ", .type = WFX_BAND_PEAK},
    {"Modal", .type = WFX_BAND_PEAK},
    {"LS", .type = WFX_BAND_LOWSHELF, .form = WFX_FORM_CORNER},
    {"HS", .type = WFX_BAND_HIGHSHELF, .form = WFX_FORM_CORNER},
    {"LSC", .type = WFX_BAND_LOWSHELF},
    {"HSC", .type = WFX_BAND_HIGHSHELF},
    {"LP", M_SQRT1_2, .type = WFX_BAND_LOWPASS},
    {"HP", M_SQRT1_2, .type = WFX_BAND_HIGHPASS},
    {"LPQ", M_SQRT1_2, .type = WFX_BAND_LOWPASS},
    {"HPQ", M_SQRT1_2, .type = WFX_BAND_HIGHPASS},
    {"BP", M_SQRT1_2, .type = WFX_BAND_BANDPASS},
    {"NO", 30, .type = WFX_BAND_NOTCH},
    {"AP", .type = WFX_BAND_ALLPASS},
};

static bool is_shelf(wfx_band_type type)
{
    return type == WFX_BAND_LOWSHELF || type == WFX_BAND_HIGHSHELF;
}

/* Takes a whole field, or nothing. Any of its words may be NULL. */
static bool scan_field(wfx_scanner *scanner, const char *name, const char *more_name,
                       const char *unit, double *number)
{
    wfx_scanner ahead = *scanner;
    double value;
    if (!isnan(*number) || (name && !wfx_scan_word(&ahead, name)) ||
        (more_name && !wfx_scan_word(&ahead, more_name)) || !wfx_scan_number(&ahead, &value) ||
        (unit && !wfx_scan_word(&ahead, unit)))
        return false;
    *number = value;
    *scanner = ahead;
    return true;
}

wfx_filter_line wfx_filter_line_empty(void)
{
    const wfx_frequency absent = {.value = NAN};
    return (wfx_filter_line){NULL, absent, absent, absent, NAN, NAN, NAN, NAN, NAN, false};
}

bool wfx_filter_type_scan(wfx_scanner *scanner, wfx_filter_line *line)
{
    if (wfx_scan_word(scanner, "None"))
        return true;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && !line->kind; i++)
        if (wfx_scan_word(scanner, kinds[i].name))
            line->kind = &kinds[i];
    if (line->kind && is_shelf(line->kind->type)) {
        wfx_scan_word(scanner, "_");
        scan_field(scanner, NULL, NULL, "dB", &line->slope_db);
    }
    return line->kind;
}

/* Like scan_field(). The demonstration file of Equalizer APO has "100H z", which it accepts. */
static bool scan_frequency(wfx_scanner *scanner, const char *name, bool needs_unit,
                           wfx_frequency *frequency)
{
    wfx_scanner ahead = *scanner;
    wfx_frequency value;
    if (!isnan(frequency->value) || !wfx_scan_word(&ahead, name) ||
        !wfx_scan_frequency(&ahead, true, &value))
        return false;
    const bool has_unit = wfx_scan_word(&ahead, "Hz") || wfx_scan_word(&ahead, "H z");
    if (needs_unit && !has_unit)
        return false;
    *frequency = value;
    *scanner = ahead;
    return true;
}

static bool has_width(const wfx_filter_line *line)
{
    return !isnan(line->q) || !isnan(line->octaves) || !isnan(line->slope_db) ||
           !isnan(line->bandwidth.value);
}

static bool scan_any_field(wfx_scanner *scanner, wfx_filter_line *line)
{
    /* T60 is REW's note of what a Modal filter's Q was chosen for. */
    if (scan_frequency(scanner, "Fc", true, &line->frequency) ||
        scan_field(scanner, "Gain", NULL, "dB", &line->gain_db) ||
        scan_field(scanner, "T60", "target", "ms", &(double){NAN}))
        return true;
    if (line->kind->form == WFX_FORM_LINKWITZ &&
        (scan_frequency(scanner, "Fp", false, &line->target_frequency) ||
         scan_field(scanner, "Qp", NULL, NULL, &line->target_q)))
        return true;
    return !has_width(line) && (scan_field(scanner, "Q", NULL, NULL, &line->q) ||
                                (!is_shelf(line->kind->type) &&
                                 scan_field(scanner, "BW", "Oct", NULL, &line->octaves)));
}

#define A_FREQUENCY "a frequency such as Fc 100 Hz"

static const char *what_is_missing(const wfx_filter_line *line)
{
    const wfx_filter_kind *kind = line->kind;
    if (isnan(line->frequency.value))
        return A_FREQUENCY;
    if (wfx_band_has_gain(kind->type) && isnan(line->gain_db))
        return "a gain such as Gain -3.0 dB";
    if (!is_shelf(kind->type) && kind->default_q == 0 && !has_width(line))
        return "a width such as Q 1.41 or BW Oct 1.0";
    if (kind->form == WFX_FORM_LINKWITZ && isnan(line->target_frequency.value + line->target_q))
        return "a target such as Fp 30 Qp 0.5";
    if (kind->form == WFX_FORM_CROSSOVER && isnan(line->slope_db))
        return "a slope, which only a table can give";
    return NULL;
}

wfx_status wfx_filter_line_check(const wfx_filter_line *line, wfx_error *err)
{
    const char *missing = what_is_missing(line);
    return missing ? wfx_scan_refuse(&(wfx_scanner){.at = ""}, missing, err) : WFX_OK;
}

wfx_status wfx_filter_line_scan(wfx_scanner *scanner, wfx_filter_line *line, wfx_error *err)
{
    *line = wfx_filter_line_empty();
    if (wfx_scan_word(scanner, "OFF"))
        return WFX_OK;
    if (!wfx_scan_word(scanner, "ON"))
        return wfx_scan_refuse(scanner, "ON or OFF", err);
    if (!wfx_filter_type_scan(scanner, line))
        return wfx_scan_refuse(scanner,
                               "a type (PK, Modal, LS, HS, LSC, HSC, LP, HP, LPQ, HPQ, LP1, HP1, "
                               "BP, NO, AP, L-T or IIR)",
                               err);
    if (!line->kind)
        return WFX_OK;
    while (!wfx_scan_end(scanner))
        if (!scan_any_field(scanner, line))
            return wfx_scan_refuse(scanner,
                                   isnan(line->frequency.value)
                                       ? A_FREQUENCY
                                       : "one gain and one width, as in Gain -3.0 dB Q 1.41",
                                   err);
    return wfx_filter_line_check(line, err);
}

/* The cookbook ties Q to the slope S by 1/Q^2 = (A + 1/A)(1/S - 1) + 2. */
static void shape_shelf(const wfx_filter_line *line, wfx_band *band)
{
    const double a = pow(10, band->gain_db / 40), span = a + 1 / a;
    const double slope_db = isnan(line->slope_db) ? DEFAULT_SLOPE_DB : line->slope_db;
    if (isnan(line->q))
        band->q = 1 / sqrt(fmax(0, span * (FULL_SLOPE_DB / slope_db - 1) + 2));

    if (line->kind->form == WFX_FORM_CORNER && !(isnan(line->q) && isnan(line->slope_db))) {
        const double inverse_s = (1 / (band->q * band->q) - 2) / span + 1;
        const double decades = fabs(band->gain_db) * inverse_s / 80;
        band->hz *= pow(10, band->type == WFX_BAND_LOWSHELF ? decades : -decades);
    }
}

static double q_of_octaves(double octaves)
{
    return 1 / (2 * sinh(M_LN2 / 2 * octaves));
}

static wfx_status check_hz(const char *name, double hz, wfx_error *err)
{
    return wfx_setting_check(name, hz, WFX_EQ_MIN_HZ, WFX_MAX_RATE_HZ / 2.0, err);
}

static wfx_status resolve(const char *name, wfx_frequency frequency, unsigned marks, double *hz,
                          wfx_error *err)
{
    const wfx_status status = wfx_frequency_hz(frequency, marks, hz, err);
    return status == WFX_OK ? check_hz(name, *hz, err) : status;
}

/* Sets the band's Q, and moves a shelf from its corner to its middle. */
static wfx_status set_width(const wfx_filter_line *line, unsigned marks, uint32_t rate_hz,
                            wfx_band *band, wfx_error *err)
{
    wfx_status status = WFX_OK;
    if (is_shelf(band->type)) {
        shape_shelf(line, band);
        status = check_hz("the shelf's middle in Hz", band->hz, err);
    } else if (!isnan(line->octaves)) {
        band->q = q_of_octaves(line->octaves);
    } else if (isnan(line->q) && !isnan(line->bandwidth.value)) {
        double width_hz;
        status = wfx_frequency_hz(line->bandwidth, marks, &width_hz, err);
        band->q = band->hz / width_hz;
    } else if (isnan(line->q)) {
        band->q = line->kind->default_q;
    }
    if (status == WFX_OK)
        status = wfx_setting_check(isnan(line->q) ? "the Q for that width" : "Q", band->q,
                                   WFX_EQ_MIN_Q, WFX_EQ_MAX_Q, err);

    /* The cookbook widens such a band to make up for warping, without limit near half the rate. */
    const double w = 2 * M_PI * band->hz / rate_hz;
    if (!isnan(line->octaves) && w < M_PI)
        band->q = fmax(WFX_EQ_MIN_Q, q_of_octaves(line->octaves * w / sin(w)));
    return status;
}

/* The band's own resonance becomes the zeros, which cancel it, and the target's the poles. */
static wfx_status aim_at_target(const wfx_filter_line *line, unsigned marks, wfx_band *band,
                                wfx_error *err)
{
    double target_hz;
    const wfx_status status = resolve("Fp", line->target_frequency, marks, &target_hz, err);
    if (status != WFX_OK)
        return status;
    *band = wfx_linkwitz_transform(*band, target_hz, line->target_q);
    return wfx_setting_check("Qp", band->q, WFX_EQ_MIN_Q, WFX_EQ_MAX_Q, err);
}

static wfx_status add_crossover(const wfx_filter_line *line, wfx_band band, wfx_cascade *cascade,
                                wfx_error *err)
{
    const int passes = line->linkwitz_riley ? 2 : 1, step_db = passes * DB_PER_ORDER;
    if (!(line->slope_db > 0 && line->slope_db <= WFX_EQ_MAX_ORDER * DB_PER_ORDER) ||
        fmod(line->slope_db, step_db) != 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the slope takes a multiple of %d dB up to %d, not %g; correct it", step_db,
                        WFX_EQ_MAX_ORDER * DB_PER_ORDER, line->slope_db);

    band.q = M_SQRT1_2;
    const wfx_series series = {band, (unsigned)line->slope_db / DB_PER_ORDER,
                               .linkwitz_riley = line->linkwitz_riley};
    return wfx_cascade_add_series(cascade, &series, err);
}

wfx_status wfx_filter_line_add(const wfx_filter_line *line, unsigned marks, wfx_cascade *cascade,
                               wfx_error *err)
{
    const wfx_band_type type = line->kind->type;
    wfx_band band = {type, .gain_db = wfx_band_has_gain(type) ? line->gain_db : 0, .q = line->q};
    wfx_status status = resolve("Fc", line->frequency, marks, &band.hz, err);
    if (status == WFX_OK)
        status = wfx_setting_check("Gain", band.gain_db, WFX_EQ_MIN_FILE_DB, WFX_EQ_MAX_DB, err);
    if (status == WFX_OK && line->kind->form == WFX_FORM_CROSSOVER)
        return add_crossover(line, band, cascade, err);
    if (status == WFX_OK)
        status = set_width(line, marks, cascade->stream.rate_hz, &band, err);
    if (status == WFX_OK && line->kind->form == WFX_FORM_LINKWITZ)
        status = aim_at_target(line, marks, &band, err);
    return status == WFX_OK ? wfx_cascade_add(cascade, band, err) : status;
}
