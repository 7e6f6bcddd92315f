/* A file is read twice: first for its syntax and its decimal mark, and then for its meaning. */
#include "effects/eq/settings.h"

#include <stdlib.h>
#include <string.h>

#include "effects/eq/coefficients.h"
#include "effects/eq/graphic.h"
#include "effects/eq/heading.h"
#include "effects/eq/table.h"

#define AUDIBLE_MISS_DB 0.5
#define DEEPEST_POINT_DB (-1000)
#define KEEP_ONE_CASE "copy the filters that apply into a file of their own"

/* Equalizer APO's other commands. To pass over one would give a different sound. */
static const struct {
    const char *name, *advice;
} other_commands[] = {
    {"Channel", "put each channel's filters in a file, and give each file an eq with on="},
    {"Convolution", "remove it, and add the effect convolve ir=FILE"},
    {"Copy", "remove it, and route the sound with channels, or with convolve's paths"},
    {"Delay", "remove it, and add the effect delay with feedback=0 wet=0dB dry=off"},
    {"Include", "remove it, and give that file as another file="},
    {"Device", KEEP_ONE_CASE},
    {"Else", KEEP_ONE_CASE},
    {"ElseIf", KEEP_ONE_CASE},
    {"EndIf", KEEP_ONE_CASE},
    {"Eval", KEEP_ONE_CASE},
    {"If", KEEP_ONE_CASE},
    {"Stage", KEEP_ONE_CASE},
    {"LoudnessCorrection", "remove it, and add shelves for the level that you listen at"},
    {"VSTPlugin", "remove it, and add the plugin as an effect of its own"},
};

enum { OTHER_COMMAND_COUNT = sizeof other_commands / sizeof *other_commands };

typedef struct reader {
    const wfx_host *host;
    const char *path;
    uint32_t file_rate_hz;
    wfx_cascade *cascade; /* NULL on the first reading */
    unsigned file_marks;
    size_t line_number, settings;
    size_t title_line; /* the last */
    bool in_header;    /* REW's, which holds the user's notes and runs up to the first filter */
    bool has_coefficients;
    wfx_table table;
    wfx_biquad_block biquad;
    char *buffer; /* has room for any line */
    wfx_scanner line;
} reader;

/* Its own line is the better witness: people paste lines from one file into another. */
static unsigned marks_around(const reader *self)
{
    return self->line.marks ? self->line.marks : self->file_marks;
}

static wfx_status read_preamp(reader *self, wfx_error *err)
{
    double db;
    if (!wfx_scan_number(&self->line, &db))
        return wfx_scan_refuse(&self->line, "a level such as -6.0 dB", err);
    wfx_scan_word(&self->line, "dB");
    if (!wfx_scan_end(&self->line))
        return wfx_scan_refuse(&self->line, "only dB after the level", err);
    if (self->cascade)
        self->cascade->gain_db += db;
    return wfx_setting_check("Preamp", db, WFX_EQ_MIN_FILE_DB, WFX_EQ_MAX_DB, err);
}

static wfx_status add_filter(reader *self, const wfx_filter_line *filter, wfx_error *err)
{
    self->in_header = false;
    return filter->kind && self->cascade
               ? wfx_filter_line_add(filter, marks_around(self), self->cascade, err)
               : WFX_OK;
}

static wfx_status add_coefficients(reader *self, wfx_band band, wfx_error *err)
{
    self->in_header = false;
    self->has_coefficients = true;
    return self->cascade ? wfx_cascade_add(self->cascade, band, err) : WFX_OK;
}

static wfx_status read_filter(reader *self, wfx_error *err)
{
    wfx_scanner ahead = self->line;
    if (wfx_scan_word(&ahead, "ON") && wfx_scan_word(&ahead, "IIR")) {
        wfx_band band;
        const wfx_status status = wfx_iir_scan(&ahead, self->file_rate_hz, &band, err);
        return status == WFX_OK ? add_coefficients(self, band, err) : status;
    }
    wfx_filter_line filter;
    const wfx_status status = wfx_filter_line_scan(&self->line, &filter, err);
    return status == WFX_OK ? add_filter(self, &filter, err) : status;
}

static wfx_status read_biquads(reader *self, wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (status == WFX_OK && !wfx_scan_end(&self->line)) {
        wfx_band band;
        status = wfx_biquad_scan(&self->line, &self->biquad, self->file_rate_hz, &band, err);
        if (status == WFX_OK && !self->biquad.open)
            status = add_coefficients(self, band, err);
    }
    return status;
}

static wfx_status read_row(reader *self, wfx_error *err)
{
    wfx_filter_line filter;
    const wfx_status status =
        wfx_table_read_row(self->buffer, &self->table, &filter, &self->line.marks, err);
    return status == WFX_OK ? add_filter(self, &filter, err) : status;
}

static wfx_status read_point(reader *self, wfx_curve *curve, wfx_error *err)
{
    wfx_curve_point *point = &curve->points[curve->count++];
    wfx_scanner start = self->line;
    wfx_frequency frequency;
    if (!wfx_scan_frequency(&self->line, false, &frequency) || frequency.value == 0 ||
        !wfx_scan_number(&self->line, &point->db) ||
        !(wfx_scan_word(&self->line, ";") || wfx_scan_end(&self->line)))
        return wfx_scan_refuse(&start, "Hz and dB in pairs, as in 20 -1.5; 40 0.5", err);
    if (!self->cascade)
        return wfx_setting_check("a level", point->db, DEEPEST_POINT_DB, WFX_EQ_MAX_DB, err);

    const wfx_status status = wfx_frequency_hz(frequency, marks_around(self), &point->hz, err);
    if (status == WFX_OK && curve->count > 1 && point->hz < point[-1].hz)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%g Hz comes after %g Hz; put the points in rising order", point->hz,
                        point[-1].hz);
    return status;
}

static wfx_status read_graphic(reader *self, wfx_error *err)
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
    if (status == WFX_OK && self->cascade)
        status = wfx_graphic_fit(curve, self->cascade, &miss, err);
    if (status == WFX_OK && miss.db > AUDIBLE_MISS_DB)
        self->host->tell(self->host, WFX_WARNING,
                         "%s:%zu: the curve turns too sharply near %.0f Hz, and is missed by %.1f "
                         "dB there; smooth it, or convolve with an impulse response of it",
                         self->path, self->line_number, miss.hz, miss.db);
    free(curve.points);
    return status;
}

/* Takes a name, the number that a filter may have, and a colon; or nothing. */
static bool scan_command(wfx_scanner *line, const char *name)
{
    wfx_scanner ahead = *line;
    if (!wfx_scan_word(&ahead, name))
        return false;
    if (!strcmp(name, "Filter"))
        wfx_scan_number(&ahead, &(double){0});
    if (!wfx_scan_word(&ahead, ":"))
        return false;
    line->at = ahead.at;
    return true;
}

static bool starts_with_word(const char *text, const char *word)
{
    return wfx_scan_word(&(wfx_scanner){.at = text}, word);
}

/* Mistyped, or short of its colon, as in "Chanel: L" and "Include left.txt". */
static bool resembles_other_command(const char *text)
{
    for (size_t i = 0; i < OTHER_COMMAND_COUNT; i++) {
        wfx_scanner rest = {.at = wfx_line_after_near(text, other_commands[i].name)};
        if (!rest.at || wfx_scan_end(&rest))
            continue;
        const char *gap = strchr(rest.at, ' ');
        if (*rest.at == ':' ||
            (starts_with_word(text, other_commands[i].name) && (!gap || !strchr(gap + 1, ' '))))
            return true;
    }
    return false;
}

/* A title, or a line of REW's header, that could not be a mistyped setting. */
static bool take_heading(reader *self, const char *text)
{
    if (starts_with_word(text, "Filter Settings file") ||
        (starts_with_word(text, "Notes") && (self->in_header || self->settings == 0))) {
        self->in_header = true;
        return true;
    }
    if (wfx_line_resembles_setting(text))
        return false;
    if (self->in_header)
        return true;
    self->title_line = self->line_number;
    return self->settings == 0 && !wfx_line_has_values(text) && !resembles_other_command(text);
}

static wfx_status read_other(reader *self, wfx_error *err)
{
    wfx_scanner *line = &self->line;
    for (size_t i = 0; i < OTHER_COMMAND_COUNT; i++)
        if (scan_command(line, other_commands[i].name))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s is not supported, only Preamp, Filter and GraphicEQ; %s",
                            other_commands[i].name, other_commands[i].advice);

    if (wfx_table_is_header(line->at))
        return wfx_table_read_header(self->buffer, &self->table, err);
    if (self->table.count && strcasestr(line->at, "Compound_filters"))
        return WFX_OK;
    if (self->table.count) {
        self->settings++;
        return read_row(self, err);
    }
    return take_heading(self, line->at)
               ? WFX_OK
               : wfx_scan_refuse(line, "Preamp:, Filter: or GraphicEQ:", err);
}

static wfx_status read_line(reader *self, wfx_error *err)
{
    wfx_status status;
    /* A spreadsheet saves an empty row as its separators. */
    if (wfx_scan_end(&self->line) || !self->buffer[strspn(self->buffer, ",; \t")])
        return WFX_OK;
    if (scan_command(&self->line, "Preamp"))
        status = read_preamp(self, err);
    else if (scan_command(&self->line, "Filter"))
        status = read_filter(self, err);
    else if (scan_command(&self->line, "GraphicEQ"))
        status = read_graphic(self, err);
    else if (wfx_biquad_comes(self->line))
        status = read_biquads(self, err);
    else
        return read_other(self, err);
    self->settings++;
    return status;
}

static wfx_status read_lines(reader *self, const char *text, wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (*text && status == WFX_OK) {
        size_t length = strcspn(text, "#\r\n");
        /* A cell such as #REF! is a spreadsheet's error, and no comment. */
        if (self->table.count && length > 0 && text[length - 1] != ' ')
            length = strcspn(text, "\r\n");
        memcpy(self->buffer, text, length);
        self->buffer[length] = '\0';
        self->line = (wfx_scanner){.at = self->buffer};
        self->line_number++;
        status = read_line(self, err);
        self->file_marks |= self->line.marks;
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';
    }
    if (status == WFX_OK)
        status = wfx_biquad_check_closed(&self->biquad, err);
    if (status != WFX_OK)
        return wfx_fail(err, status, "%s:%zu: %s", self->path, self->line_number, err->message);
    if (self->settings == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has no Preamp, Filter or GraphicEQ line, and no table or biquad; "
                        "export the settings as text for Equalizer APO",
                        self->path);
    return WFX_OK;
}

static void tell_assumptions(const reader *self, bool rate_is_stated)
{
    const wfx_host *host = self->host;
    if (self->title_line)
        host->tell(host, WFX_NOTE, "%s: the text up to line %zu is taken for a title", self->path,
                   self->title_line);
    if (self->has_coefficients && !rate_is_stated)
        host->tell(host, WFX_NOTE,
                   "%s: its coefficients state no rate, so %u Hz is assumed; file_rate= gives "
                   "another",
                   self->path, self->file_rate_hz);
}

wfx_status wfx_settings_read(const wfx_host *host, const char *path, uint32_t file_rate_hz,
                             wfx_cascade *cascade, wfx_error *err)
{
    char *text;
    wfx_status status = host->read_text(path, &text, err);
    if (status != WFX_OK)
        return status;
    reader first = {host, path, file_rate_hz ? file_rate_hz : cascade->stream.rate_hz,
                    .buffer = malloc(strlen(text) + 1)};
    reader second = first;
    status = first.buffer ? read_lines(&first, text, err) : wfx_out_of_memory(err);

    second.cascade = cascade;
    second.file_marks = first.file_marks;
    if (status == WFX_OK)
        status = read_lines(&second, text, err);
    if (status == WFX_OK)
        tell_assumptions(&second, file_rate_hz != 0);
    free(first.buffer);
    host->release(text);
    return status;
}
