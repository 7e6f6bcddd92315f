#include "effects/eq/filter_line.h"

#include <math.h>

#include <warpfx/limits.h>

/* In dB per octave; the cookbook's S is 1 at the full slope. */
#define FULL_SLOPE_DB 12.0
#define DEFAULT_SLOPE_DB 10.8

struct wfx_filter_kind {
    const char *name;
    double default_q; /* 0 if it has none */
    wfx_band_type type;
    bool by_corner; /* given a slope or a Q, Fc is where the shelf levels out, not its middle */
};

/* The first that matches is taken, so REW's names of two words come before those that begin them.
 */
static const wfx_filter_kind kinds[] = {
    {"LS Q", .type = WFX_BAND_LOWSHELF},
    {"HS Q", .type = WFX_BAND_HIGHSHELF},
    {"LP Q", .type = WFX_BAND_LOWPASS},
    {"HP Q", .type = WFX_BAND_HIGHPASS},
    {"Notch Q", .type = WFX_BAND_NOTCH},
    {"Notch", 30, .type = WFX_BAND_NOTCH},
    {"All pass", .type = WFX_BAND_ALLPASS},
    {"PK", .type = WFX_BAND_PEAK},
    {"PEQ", .type = WFX_BAND_PEAK},
    {"Modal", .type = WFX_BAND_PEAK},
    {"LS", .type = WFX_BAND_LOWSHELF, .by_corner = true},
    {"HS", .type = WFX_BAND_HIGHSHELF, .by_corner = true},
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

static wfx_status scan_fields(wfx_scanner *scanner, wfx_filter_line *line, wfx_error *err)
{
    const wfx_band_type type = line->kind->type;
    if (is_shelf(type))
        scan_field(scanner, NULL, NULL, "dB", &line->slope_db);
    wfx_scanner ahead = *scanner;
    if (!wfx_scan_word(&ahead, "Fc") || !wfx_scan_frequency(&ahead, true, &line->frequency) ||
        !wfx_scan_word(&ahead, "Hz"))
        return wfx_scan_refuse(scanner, "a frequency such as Fc 100 Hz", err);
    *scanner = ahead;

    double target_ms = NAN; /* REW's note of what a Modal filter's Q was chosen for */
    while (!wfx_scan_end(scanner)) {
        const bool has_width = !isnan(line->q) || !isnan(line->octaves) || !isnan(line->slope_db);
        if (!scan_field(scanner, "Gain", NULL, "dB", &line->gain_db) &&
            (has_width || !scan_field(scanner, "Q", NULL, NULL, &line->q)) &&
            (has_width || is_shelf(type) ||
             !scan_field(scanner, "BW", "Oct", NULL, &line->octaves)) &&
            !scan_field(scanner, "T60", "target", "ms", &target_ms))
            return wfx_scan_refuse(scanner, "one gain and one width, as in Gain -3.0 dB Q 1.41",
                                   err);
    }
    if (wfx_band_has_gain(type) && isnan(line->gain_db))
        return wfx_scan_refuse(scanner, "a gain such as Gain -3.0 dB", err);
    if (!is_shelf(type) && line->kind->default_q == 0 && isnan(line->q) && isnan(line->octaves))
        return wfx_scan_refuse(scanner, "a width such as Q 1.41 or BW Oct 1.0", err);
    return WFX_OK;
}

wfx_status wfx_filter_line_scan(wfx_scanner *scanner, wfx_filter_line *line, wfx_error *err)
{
    *line = (wfx_filter_line){.gain_db = NAN, .q = NAN, .octaves = NAN, .slope_db = NAN};
    if (wfx_scan_word(scanner, "OFF"))
        return WFX_OK;
    if (!wfx_scan_word(scanner, "ON"))
        return wfx_scan_refuse(scanner, "ON or OFF", err);
    if (wfx_scan_word(scanner, "None"))
        return WFX_OK;

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && !line->kind; i++)
        if (wfx_scan_word(scanner, kinds[i].name))
            line->kind = &kinds[i];
    /* LP1 and HP1 would otherwise pass for LP and HP. */
    const bool first_order = line->kind && !is_shelf(line->kind->type) && *scanner->at == '1';
    if (first_order)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "first-order filters are not supported; export with LP or HP");
    if (!line->kind)
        return wfx_scan_refuse(
            scanner, "a type (PK, Modal, LS, HS, LSC, HSC, LP, HP, LPQ, HPQ, BP, NO or AP)", err);
    return scan_fields(scanner, line, err);
}

/* The cookbook ties Q to the slope S by 1/Q^2 = (A + 1/A)(1/S - 1) + 2. */
static void shape_shelf(const wfx_filter_line *line, wfx_band *band)
{
    const double a = pow(10, band->gain_db / 40), span = a + 1 / a;
    const double slope_db = isnan(line->slope_db) ? DEFAULT_SLOPE_DB : line->slope_db;
    if (isnan(line->q))
        band->q = 1 / sqrt(fmax(0, span * (FULL_SLOPE_DB / slope_db - 1) + 2));

    if (line->kind->by_corner && !(isnan(line->q) && isnan(line->slope_db))) {
        const double inverse_s = (1 / (band->q * band->q) - 2) / span + 1;
        const double decades = fabs(band->gain_db) * inverse_s / 80;
        band->hz *= pow(10, band->type == WFX_BAND_LOWSHELF ? decades : -decades);
    }
}

static double q_of_octaves(double octaves, double hz, uint32_t rate_hz)
{
    const double w = 2 * M_PI * hz / rate_hz;
    return 1 / (2 * sinh(M_LN2 / 2 * octaves * w / sin(w)));
}

wfx_status wfx_filter_line_add(const wfx_filter_line *line, double hz, wfx_cascade *cascade,
                               wfx_error *err)
{
    const wfx_band_type type = line->kind->type;
    wfx_band band = {type, hz, wfx_band_has_gain(type) ? line->gain_db : 0, line->q};
    wfx_status status = wfx_setting_check("Gain", band.gain_db, -WFX_EQ_MAX_DB, WFX_EQ_MAX_DB, err);
    if (status != WFX_OK)
        return status;

    if (is_shelf(type))
        shape_shelf(line, &band);
    else if (!isnan(line->octaves))
        band.q = q_of_octaves(line->octaves, hz, cascade->stream.rate_hz);
    else if (isnan(line->q))
        band.q = line->kind->default_q;

    /* Beyond half the rate a width in octaves has no meaning, and the frequency is to blame. */
    if (2 * hz < cascade->stream.rate_hz)
        status = wfx_setting_check(isnan(line->q) ? "the Q for that width" : "Q", band.q,
                                   WFX_EQ_MIN_Q, WFX_EQ_MAX_Q, err);
    else
        band.hz = hz;
    if (status == WFX_OK)
        status = wfx_setting_check(band.hz == hz ? "Fc" : "the shelf's middle in Hz", band.hz,
                                   WFX_EQ_MIN_HZ, WFX_MAX_RATE_HZ / 2.0, err);
    return status == WFX_OK ? wfx_cascade_add(cascade, band, err) : status;
}
