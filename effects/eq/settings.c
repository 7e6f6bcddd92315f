/* A file is read twice: first for its syntax and its decimal mark, and then for its meaning. */
#include "effects/eq/settings.h"

#include <stdlib.h>
#include <string.h>

#include "effects/eq/filter_line.h"
#include "effects/eq/graphic.h"

#define AUDIBLE_MISS_DB 0.5

/* Equalizer APO's other commands. To pass over one would give a different sound. */
static const char *const other_commands[] = {
    "Channel", "Convolution", "Copy", "Delay", "Device",  "Else",
    "ElseIf",  "EndIf",       "Eval", "If",    "Include", "LoudnessCorrection",
    "Stage",   "VSTPlugin",
};

typedef struct reader {
    const wfx_host *host;
    const char *path;
    wfx_cascade *cascade; /* NULL on the first reading */
    unsigned file_marks;
    size_t line_number, settings;
    bool in_header; /* REW's, which holds the user's notes and runs up to the first filter */
    wfx_scanner line;
} reader;

/* Its own line is the better witness: people paste lines from one file into another. */
static wfx_status resolve(const reader *self, wfx_frequency frequency, double *hz, wfx_error *err)
{
    return wfx_frequency_hz(frequency, self->line.marks ? self->line.marks : self->file_marks, hz,
                            err);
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
    return wfx_setting_check("Preamp", db, -WFX_EQ_MAX_DB, WFX_EQ_MAX_DB, err);
}

static wfx_status read_filter(reader *self, wfx_error *err)
{
    self->in_header = false;
    wfx_filter_line filter;
    wfx_status status = wfx_filter_line_scan(&self->line, &filter, err);
    if (status != WFX_OK || !filter.kind || !self->cascade)
        return status;
    double hz;
    status = resolve(self, filter.frequency, &hz, err);
    return status == WFX_OK ? wfx_filter_line_add(&filter, hz, self->cascade, err) : status;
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
        return wfx_setting_check("a level", point->db, -WFX_EQ_MAX_DB, WFX_EQ_MAX_DB, err);

    const wfx_status status = resolve(self, frequency, &point->hz, err);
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

/* A title, or one of REW's notes, that could not be a mistyped setting. */
static bool is_heading(const reader *self, const char *text)
{
    if (starts_with_word(text, "Preamp") || starts_with_word(text, "GraphicEQ"))
        return false;
    if (self->in_header)
        return starts_with_word(text, "Notes") ||
               !(strcasestr(text, "Hz") &&
                 (strcasestr(text, "Fc") || starts_with_word(text, "Filter")));
    return self->settings == 0 && !strpbrk(text, ":;") && !strcasestr(text, "Hz") &&
           !strcasestr(text, "dB") && !starts_with_word(text, "Filter");
}

static wfx_status read_other(reader *self, wfx_error *err)
{
    wfx_scanner *line = &self->line;
    for (size_t i = 0; i < sizeof other_commands / sizeof *other_commands; i++)
        if (scan_command(line, other_commands[i]))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s is not supported, only Preamp, Filter and GraphicEQ; remove it, "
                            "and use on= for channels and a further effect for anything else",
                            other_commands[i]);

    if (starts_with_word(line->at, "Filter Settings file"))
        self->in_header = true;
    return is_heading(self, line->at)
               ? WFX_OK
               : wfx_scan_refuse(line, "Preamp:, Filter: or GraphicEQ:", err);
}

static wfx_status read_line(reader *self, wfx_error *err)
{
    wfx_status status;
    if (wfx_scan_end(&self->line))
        return WFX_OK;
    if (scan_command(&self->line, "Preamp"))
        status = read_preamp(self, err);
    else if (scan_command(&self->line, "Filter"))
        status = read_filter(self, err);
    else if (scan_command(&self->line, "GraphicEQ"))
        status = read_graphic(self, err);
    else
        return read_other(self, err);
    self->settings++;
    self->file_marks |= self->line.marks;
    return status;
}

/* `buffer` has room for any line. */
static wfx_status read_lines(reader *self, const char *text, char *buffer, wfx_error *err)
{
    for (self->line_number = 1; *text; self->line_number++) {
        const size_t length = strcspn(text, "#\r\n");
        memcpy(buffer, text, length);
        buffer[length] = '\0';
        self->line = (wfx_scanner){.at = buffer};
        const wfx_status status = read_line(self, err);
        if (status != WFX_OK)
            return wfx_fail(err, status, "%s:%zu: %s", self->path, self->line_number, err->message);
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';
    }
    if (self->settings == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has no Preamp, Filter or GraphicEQ line; export the settings as text "
                        "for Equalizer APO",
                        self->path);
    return WFX_OK;
}

wfx_status wfx_settings_read(const wfx_host *host, const char *path, wfx_cascade *cascade,
                             wfx_error *err)
{
    char *text;
    wfx_status status = host->read_text(path, &text, err);
    if (status != WFX_OK)
        return status;
    char *buffer = malloc(strlen(text) + 1);
    reader first = {.host = host, .path = path};
    status = buffer ? read_lines(&first, text, buffer, err) : wfx_out_of_memory(err);

    reader second = {
        .host = host, .path = path, .cascade = cascade, .file_marks = first.file_marks};
    if (status == WFX_OK)
        status = read_lines(&second, text, buffer, err);
    free(buffer);
    host->release(text);
    return status;
}
