#include "effects/eq/filter_commands.h"

#include <stdlib.h>
#include <string.h>

#include "effects/eq/graphic.h"

#define AUDIBLE_MISS_DB 0.5
#define DEEPEST_POINT_DB (-1000)

/* The cascade of the selected channels. */
static wfx_status find_cascade(const wfx_settings_reader *self, wfx_cascade **out, wfx_error *err)
{
    wfx_apo_config *config = &self->pass->config;
    const wfx_status status =
        config->cascade
            ? WFX_OK
            : wfx_members_cascade(config->members, config->selected, &config->cascade, err);
    *out = config->cascade;
    return status;
}

/* The decimal marks in the line itself come before those in the rest of the file, because people
 * paste lines from one file into another. */
static unsigned marks_around(const wfx_settings_reader *self)
{
    return self->line.marks ? self->line.marks : self->file_marks;
}

wfx_status wfx_settings_read_preamp(wfx_settings_reader *self, wfx_error *err)
{
    double db;
    if (!wfx_scan_number(&self->line, &db))
        return wfx_scan_refuse(&self->line, "a level such as -6.0 dB", err);
    wfx_scan_word(&self->line, "dB");
    if (!wfx_scan_end(&self->line))
        return wfx_scan_refuse(&self->line, "only dB after the level", err);
    if (!self->is_applying)
        return wfx_setting_check("Preamp", db, WFX_EQ_MIN_FILE_DB, WFX_EQ_MAX_DB, err);
    wfx_cascade *cascade;
    const wfx_status status = find_cascade(self, &cascade, err);
    if (status == WFX_OK)
        cascade->gain_db += db;
    return status;
}

static wfx_status add_filter(wfx_settings_reader *self, const wfx_filter_line *filter,
                             wfx_error *err)
{
    self->in_header = false;
    if (!filter->kind || !self->is_applying)
        return WFX_OK;
    wfx_cascade *cascade;
    const wfx_status status = find_cascade(self, &cascade, err);
    return status == WFX_OK ? wfx_filter_line_add(filter, marks_around(self), cascade, err)
                            : status;
}

static wfx_status add_coefficients(wfx_settings_reader *self, wfx_band band, wfx_error *err)
{
    self->in_header = false;
    self->has_coefficients = true;
    if (!self->is_applying)
        return WFX_OK;
    wfx_cascade *cascade;
    const wfx_status status = find_cascade(self, &cascade, err);
    return status == WFX_OK ? wfx_cascade_add(cascade, band, err) : status;
}

wfx_status wfx_settings_read_filter(wfx_settings_reader *self, wfx_error *err)
{
    wfx_scanner ahead = self->line;
    if (wfx_scan_word(&ahead, "ON") && wfx_scan_word(&ahead, "IIR")) {
        wfx_band band;
        const wfx_status status = wfx_iir_scan(&ahead, wfx_settings_rate_hz(self), &band, err);
        return status == WFX_OK ? add_coefficients(self, band, err) : status;
    }
    wfx_filter_line filter;
    const wfx_status status = wfx_filter_line_scan(&self->line, &filter, err);
    return status == WFX_OK ? add_filter(self, &filter, err) : status;
}

wfx_status wfx_settings_read_biquads(wfx_settings_reader *self, wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (status == WFX_OK && !wfx_scan_end(&self->line)) {
        wfx_band band;
        status =
            wfx_biquad_scan(&self->line, &self->biquad, wfx_settings_rate_hz(self), &band, err);
        if (status == WFX_OK && !self->biquad.open)
            status = add_coefficients(self, band, err);
    }
    return status;
}

wfx_status wfx_settings_read_row(wfx_settings_reader *self, wfx_error *err)
{
    wfx_filter_line filter;
    const wfx_status status =
        wfx_table_read_row(self->buffer, &self->table, &filter, &self->line.marks, err);
    return status == WFX_OK ? add_filter(self, &filter, err) : status;
}

static wfx_status read_point(wfx_settings_reader *self, wfx_curve *curve, wfx_error *err)
{
    wfx_curve_point *point = &curve->points[curve->count++];
    wfx_scanner start = self->line;
    wfx_frequency frequency;
    if (!wfx_scan_frequency(&self->line, false, &frequency) || frequency.value == 0 ||
        !wfx_scan_number(&self->line, &point->db) ||
        !(wfx_scan_word(&self->line, ";") || wfx_scan_end(&self->line)))
        return wfx_scan_refuse(&start, "Hz and dB in pairs, as in 20 -1.5; 40 0.5", err);
    if (!self->is_applying)
        return wfx_setting_check("a level", point->db, DEEPEST_POINT_DB, WFX_EQ_MAX_DB, err);

    const wfx_status status = wfx_frequency_hz(frequency, marks_around(self), &point->hz, err);
    if (status == WFX_OK && curve->count > 1 && point->hz < point[-1].hz)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%g Hz comes after %g Hz; put the points in rising order", point->hz,
                        point[-1].hz);
    return status;
}

wfx_status wfx_settings_read_graphic(wfx_settings_reader *self, wfx_error *err)
{
    /* A point takes at least three characters, and the last one may be cut short. */
    wfx_curve curve = {calloc(strlen(self->line.at) / 3 + 1, sizeof *curve.points), 0};
    if (!curve.points)
        return wfx_out_of_memory(err);
    wfx_status status;
    do
        status = read_point(self, &curve, err);
    while (status == WFX_OK && !wfx_scan_end(&self->line));

    wfx_curve_point miss = {0};
    wfx_cascade *cascade = NULL;
    if (status == WFX_OK && self->is_applying)
        status = find_cascade(self, &cascade, err);
    if (status == WFX_OK && cascade)
        status = wfx_graphic_fit(curve, cascade, &miss, err);
    const wfx_host *host = self->pass->request->host;
    if (status == WFX_OK && miss.db > AUDIBLE_MISS_DB)
        host->tell(host, WFX_WARNING,
                   "%s:%zu: the curve turns too sharply near %.0f Hz, and the filters differ from "
                   "it by %.1f dB there; smooth it, or convolve with an impulse response of it",
                   self->path, self->line_number, miss.hz, miss.db);
    free(curve.points);
    return status;
}
