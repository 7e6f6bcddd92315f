#include "host/measure/calibration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/eq/scanner.h"
#include "host/analysis/fourier.h"
#include "host/base/memory.h"
#include "host/io/text.h"

enum { MAX_LINE_BYTES = 256, MOST_DB = 40, MOST_HZ = 1000000 };

typedef struct row {
    wfx_frequency frequency;
    double db;
    unsigned marks; /* the decimal marks that it uses */
} row;

/* Whether commas separate the cells, rather than mark decimals or thousands. Quotes are left out.
 */
static bool has_comma_cells(const char *line)
{
    const char *gap = line + strspn(line, " \t");
    gap += strcspn(gap, " \t;");
    const bool more = gap[strspn(gap, " \t;")];
    return !more || gap[-1] == ',' || gap[strspn(gap, " \t")] == ',';
}

/* Leaves a tab between the cells, and no quotes. */
static void separate_cells(char *line)
{
    const bool commas = has_comma_cells(line);
    bool quoted = false;
    for (char *at = line; *at; at++) {
        quoted ^= *at == '"';
        if (*at == '"' || (!quoted && (*at == ';' || (commas && *at == ','))))
            *at = '\t';
    }
}

static bool scan_row(const char *line, row *out)
{
    wfx_scanner scanner = {.at = line};
    if (!wfx_scan_frequency(&scanner, false, &out->frequency))
        return false;
    wfx_scan_word(&scanner, "Hz");
    if (!wfx_scan_number(&scanner, &out->db))
        return false;
    wfx_scan_word(&scanner, "dB");
    while (wfx_scan_number(&scanner, &(double){0})) /* such as the phase */
        ;
    out->marks = scanner.marks;
    return wfx_scan_end(&scanner) || strchr("#*/", *scanner.at);
}

/* Whether all cells after the first are numbers. The only headings like that are such as "Serial
 * 123". */
static bool resembles_row(const char *line)
{
    wfx_scanner rest = {.at = line + strcspn(line, " \t")};
    size_t numbers = 0;
    while (wfx_scan_number(&rest, &(double){0}))
        numbers++;
    return wfx_scan_end(&rest) && numbers >= (wfx_is_letter(*line) ? 2 : 1);
}

typedef enum line_kind { LINE_ROW, LINE_COMMENT, LINE_WORDS, LINE_MISTAKE } line_kind;

static line_kind read_line(const char *text, row *out)
{
    char line[MAX_LINE_BYTES];
    const size_t length = strcspn(text, "\r\n");
    snprintf(line, sizeof line, "%.*s", (int)length, text);
    if (line[strspn(line, " \t")] == ';')
        return LINE_COMMENT;
    separate_cells(line);
    wfx_scanner scanner = {.at = line};
    if (wfx_scan_end(&scanner) || strchr("#*/%", *scanner.at))
        return LINE_COMMENT;
    if (scan_row(line, out))
        return LINE_ROW;
    return resembles_row(scanner.at) ? LINE_MISTAKE : LINE_WORDS;
}

static wfx_status add_point(wfx_calibration *self, row own, unsigned marks, wfx_error *err)
{
    double hz;
    wfx_status status = wfx_frequency_hz(own.frequency, marks, &hz, err);
    if (status == WFX_OK)
        status = wfx_setting_check("a frequency", hz, 0, MOST_HZ, err);
    if (status == WFX_OK)
        status = wfx_setting_check("a level in dB", own.db, -MOST_DB, MOST_DB, err);
    if (status == WFX_OK && self->count && hz < self->points[self->count - 1].hz)
        return wfx_fail(err, WFX_ERR_CONTENT, "%g Hz follows %g Hz; sort the lines by frequency",
                        hz, self->points[self->count - 1].hz);
    if (status == WFX_OK && hz > 0)
        self->points[self->count++] = (struct wfx_calibration_point){hz, own.db};
    return status;
}

static wfx_status parse(const char *path, const char *text, wfx_calibration *self, wfx_error *err)
{
    size_t rows = 0, number = 1;
    unsigned marks = 0;
    row own;
    for (const char *line = text; *line; line = wfx_next_line(line)) {
        if (read_line(line, &own) == LINE_ROW) {
            rows++;
            marks |= own.marks;
        }
    }
    if (rows < 2)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "%s: has no lines of a frequency and a level, such as '1000 -0.5'; give the "
            "microphone's calibration file",
            path);
    self->points = calloc(rows, sizeof *self->points);
    if (!self->points)
        return wfx_out_of_memory(err);

    for (const char *line = text; *line; line = wfx_next_line(line), number++) {
        const line_kind kind = read_line(line, &own);
        wfx_status status = kind == LINE_ROW ? add_point(self, own, marks, err) : WFX_OK;
        if (kind == LINE_MISTAKE || (kind == LINE_WORDS && self->count))
            status = wfx_fail(err, WFX_ERR_CONTENT,
                              "expected a frequency and a level, not '%.*s'; correct the line, or "
                              "start it with # to leave it out",
                              (int)fmin(40, (double)strcspn(line, "\r\n")), line);
        if (status != WFX_OK)
            return wfx_fail(err, status, "%s:%zu: %s", path, number, err->message);
    }
    return self->count ? WFX_OK
                       : wfx_fail(err, WFX_ERR_CONTENT, "%s: has only 0 Hz; correct it", path);
}

wfx_status wfx_calibration_read(const char *path, wfx_calibration *out, wfx_error *err)
{
    char *text;
    *out = (wfx_calibration){0};
    wfx_status status = wfx_text_read(path, &text, err);
    if (status == WFX_OK)
        status = parse(path, text, out, err);
    wfx_memory_release(text);
    return status;
}

/* The natural logarithm of the correction's gain, with straight lines in dB over octaves. */
static void fill_log_gains(const wfx_calibration *self, const wfx_fourier *fourier,
                           uint32_t rate_hz)
{
    const struct wfx_calibration_point *above = self->points, *last = above + self->count - 1;
    for (size_t k = 0; k < fourier->bin_count; k++) {
        const double hz = (double)k * rate_hz / (double)fourier->size;
        while (above < last && above->hz <= hz)
            above++;
        double db = above->db;
        if (above > self->points && hz < above->hz)
            db += (above[-1].db - db) * log(above->hz / hz) / log(above->hz / above[-1].hz);
        fourier->bins[k] = -db * M_LN10 / 20;
    }
}

/* A filter has minimum phase if its cepstrum is causal. */
static double complex *design_correction(const wfx_calibration *self, const wfx_fourier *fourier,
                                         uint32_t rate_hz)
{
    double *cepstrum = malloc(fourier->bin_count * sizeof *cepstrum);
    if (!cepstrum)
        return NULL;
    fill_log_gains(self, fourier, rate_hz);
    wfx_fourier_inverse(fourier, cepstrum, fourier->bin_count);
    for (size_t i = 1; i + 1 < fourier->bin_count; i++)
        cepstrum[i] *= 2;
    wfx_fourier_forward(fourier, cepstrum, fourier->bin_count);
    free(cepstrum);
    for (size_t k = 0; k < fourier->bin_count; k++)
        fourier->bins[k] = cexp(fourier->bins[k]);
    return wfx_fourier_keep(fourier);
}

wfx_status wfx_calibration_apply(const wfx_calibration *calibration, double *response,
                                 size_t frames, uint32_t rate_hz, wfx_error *err)
{
    const wfx_fourier fourier = wfx_fourier_create(frames + rate_hz);
    double complex *correction =
        fourier.bins ? design_correction(calibration, &fourier, rate_hz) : NULL;
    const wfx_status status = correction ? WFX_OK : wfx_out_of_memory(err);
    if (correction) {
        wfx_fourier_forward(&fourier, response, frames);
        for (size_t k = 0; k < fourier.bin_count; k++)
            fourier.bins[k] *= correction[k];
        wfx_fourier_inverse(&fourier, response, frames);
    }
    free(correction);
    free(fourier.bins);
    return status;
}
