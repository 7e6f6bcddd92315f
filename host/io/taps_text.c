/* A file is read twice: first to count its taps, which is quick, and then to convert them. */
#include "host/io/taps_text.h"

#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"
#include "host/io/clip.h"
#include "host/io/container.h"
#include "host/io/text.h"

#define BLANKS " \t"
#define SOX_RATE "; Sample Rate "

enum { MAX_LINE_BYTES = 4096, BUFFER_BYTES = 16 * MAX_LINE_BYTES };

typedef struct reader {
    const char *path;
    FILE *file;
    locale_t plain;
    size_t line_number;
    char buffer[BUFFER_BYTES + 1];
    size_t used_bytes, held_bytes; /* of the buffer, where a NUL follows what is held */
    bool unreadable;               /* the line has a NUL, or is too long */

    size_t data_line; /* REW's header has numbers too, and ends with this line */
    bool timed;       /* sox puts a time before each value */
    double rate_hz;
    size_t point_line, comma_line; /* the first with each decimal mark */
    bool comma_is_decimal;
} reader;

/* Holds the longest line and its end, or all that is left. */
static void refill(reader *self)
{
    const size_t left = self->held_bytes - self->used_bytes;
    if (left >= MAX_LINE_BYTES + strlen("\r\n") || feof(self->file))
        return;
    memmove(self->buffer, self->buffer + self->used_bytes, left);
    self->used_bytes = 0;
    self->held_bytes = left + fread(self->buffer + left, 1, BUFFER_BYTES - left, self->file);
    self->buffer[self->held_bytes] = '\0';
}

/* Returns the line from its first character that is not blank, or NULL at the end. */
static char *next_line(reader *self)
{
    refill(self);
    if (self->used_bytes == self->held_bytes)
        return NULL;
    char *text = self->buffer + self->used_bytes;
    const size_t length = strcspn(text, "\r\n");
    char *end = text + length;
    self->used_bytes += length + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    self->unreadable = length > MAX_LINE_BYTES || (!*end && self->used_bytes < self->held_bytes);
    *end = '\0';

    if (self->line_number++ == 0)
        text += wfx_text_mark_bytes(text);
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* Such as #REF! and #N/A, which stand where a coefficient should. */
static bool is_spreadsheet_error(const char *text)
{
    const char *end = text + 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return !strncmp(text, "#N/A", strlen("#N/A")) ||
           (end > text + 1 && (*end == '!' || *end == '?'));
}

/* REW may leave out "* Data start", and the stars before its other lines. */
static bool ends_rew_header(const char *text)
{
    if (!strncmp(text, "* Data start", strlen("* Data start")))
        return true;
    const char *label = strstr(text, "// ");
    return label && (strstr(label, "Sample interval (seconds)") ||
                     strstr(label, "Start time (seconds)") || strstr(label, "Data offset (dB)"));
}

static bool is_comment(const char *text)
{
    return !*text || (*text == '#' && !is_spreadsheet_error(text)) || *text == '*' ||
           *text == ';' || *text == '%' || (text[0] == '/' && text[1] == '/');
}

static wfx_status count_taps(reader *self, size_t *count, wfx_error *err)
{
    for (const char *text; *count <= WFX_MAX_IR_FRAMES && (text = next_line(self));) {
        if (self->unreadable)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s:%zu: is not a line of plain text; save the file as UTF-8 with one "
                            "coefficient to a line, or state a raw format, as in ir_format=float",
                            self->path, self->line_number);
        if (ends_rew_header(text)) {
            if (self->data_line && *count)
                return wfx_fail(err, WFX_ERR_CONTENT,
                                "%s:%zu: a second header begins; give each channel a file",
                                self->path, self->line_number);
            self->data_line = self->line_number;
            *count = 0;
        } else if (!is_comment(text)) {
            ++*count;
        } else if (!strncmp(text, SOX_RATE, strlen(SOX_RATE))) {
            self->timed = true;
            self->rate_hz = strtod_l(text + strlen(SOX_RATE), NULL, self->plain);
        }
    }
    return WFX_OK;
}

/* Takes a decimal number with either mark, and the blanks after it; NAN if there is none. */
static double take_number(reader *self, char **at)
{
    char *text = *at, *mark = text + strspn(text, "+-0123456789");
    const bool comma = mark[0] == ',' && mark[1] >= '0' && mark[1] <= '9';
    size_t *first = comma ? &self->comma_line : *mark == '.' ? &self->point_line : NULL;
    if (first && !*first)
        *first = self->line_number;
    if (comma)
        *mark = '.';

    /* strtod also reads nan, inf and hexadecimal, all of which need other letters. */
    char *end;
    const double number = strtod_l(text, &end, self->plain);
    if (comma)
        *mark = ',';
    if (end == text || end > text + strspn(text, "+-.,0123456789eE"))
        return NAN;
    *at = end + strspn(end, BLANKS);
    return number;
}

/* 1,250 could be a thousand or two columns, and 0,1 on the first line an index and a value. */
static bool proves_decimal_comma(const char *text, size_t index)
{
    const char *comma = text + strspn(text, "+-0123456789");
    const size_t decimals = *comma == ',' ? strspn(comma + 1, "0123456789") : 0;
    if (!decimals || (comma[decimals + 1] | 0x20) == 'e')
        return decimals > 0;
    return !strncmp(text, "-0,", 3) || (index > 0 && !strncmp(text, "0,", 2));
}

/* Past the "b0 =" that miniDSP puts before the first coefficient, and so on. */
static char *skip_name(char *text, size_t index)
{
    char *end;
    if (text[0] != 'b' || strtoul(text + 1, &end, 10) != index || end == text + 1)
        return text;
    end += strspn(end, BLANKS);
    return *end == '=' ? end + 1 + strspn(end + 1, BLANKS) : text;
}

static wfx_status read_tap(reader *self, char *text, wfx_clip *clip, wfx_error *err)
{
    const bool quoted = *text == '"'; /* as a spreadsheet saves a decimal comma */
    char *at = skip_name(text + quoted, clip->frames);
    if (self->timed)
        take_number(self, &at);
    self->comma_is_decimal = self->comma_is_decimal || proves_decimal_comma(at, clip->frames);
    const double tap = take_number(self, &at);
    at += quoted && *at == '"';
    at += *at == ',' || *at == ';';
    at += strspn(at, BLANKS);
    if (!isfinite(tap) || !is_comment(at) || *at == ';' || *at == '*' || *at == '%')
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s:%zu: expected one finite number, not '%.40s'; give each channel a file "
                        "with one coefficient to a line, and start other lines with #",
                        self->path, self->line_number, text);
    clip->bus.f64[clip->frames++] = tap;
    return WFX_OK;
}

static wfx_status read_taps(reader *self, size_t count, wfx_clip *clip, wfx_error *err)
{
    rewind(self->file);
    self->line_number = self->used_bytes = self->held_bytes = 0;
    wfx_status status = WFX_OK;
    for (char *text; status == WFX_OK && clip->frames < count && (text = next_line(self));) {
        if (self->unreadable)
            break;
        if (self->line_number > self->data_line && !is_comment(text))
            status = read_tap(self, text, clip, err);
        else if (!is_comment(text) && strstr(text, "// Sample interval"))
            self->rate_hz = 1 / take_number(self, &text);
    }
    if (status == WFX_OK && clip->frames < count)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: changed while it was read; try again",
                        self->path);
    return status;
}

static wfx_status conclude(const reader *self, wfx_clip *clip, wfx_error *err)
{
    if (self->comma_line && (self->point_line || !self->comma_is_decimal))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s:%zu: the comma could be a decimal mark or a separator; write one "
                        "coefficient to a line, with decimal points",
                        self->path, self->comma_line);
    const double rate_hz = round(self->rate_hz);
    if (self->rate_hz != 0 && !(rate_hz >= WFX_MIN_RATE_HZ && rate_hz <= WFX_MAX_RATE_HZ))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: its rate of %g Hz is outside %d to %d Hz; correct its heading",
                        self->path, rate_hz, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ);
    clip->rate_hz = (uint32_t)rate_hz;
    return WFX_OK;
}

static wfx_status read_utf8(const char *path, FILE *file, wfx_clip *clip, wfx_error *err)
{
    reader self = {path, file, .plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0)};
    if (!self.plain)
        return wfx_out_of_memory(err);
    size_t count = 0;
    wfx_status status = count_taps(&self, &count, err);
    if (status == WFX_OK)
        status = wfx_clip_reserve_taps(path, count, clip, err);
    if (status == WFX_OK)
        status = read_taps(&self, count, clip, err);
    if (status == WFX_OK)
        status = conclude(&self, clip, err);
    freelocale(self.plain);
    return status;
}

static wfx_status read_utf16(const char *path, FILE *file, wfx_clip *clip, wfx_error *err)
{
    struct stat facts;
    char *bytes = fstat(fileno(file), &facts) == 0 ? malloc((size_t)facts.st_size) : NULL;
    if (!bytes)
        return wfx_out_of_memory(err);
    size_t size = fread(bytes, 1, (size_t)facts.st_size, file);
    char *text;
    wfx_status status = wfx_text_from_utf16(path, bytes, &size, &text, err);
    free(bytes);
    if (status != WFX_OK)
        return status;

    FILE *converted = fmemopen(text, size, "r");
    status = converted ? read_utf8(path, converted, clip, err) : wfx_out_of_memory(err);
    if (converted)
        fclose(converted);
    wfx_memory_release(text);
    return status;
}

wfx_status wfx_taps_text_read(const char *path, FILE *file, wfx_clip *clip, wfx_error *err)
{
    char mark[2];
    const bool wide = fread(mark, sizeof mark, 1, file) == 1 && wfx_text_is_utf16(mark);
    if (fseek(file, 0, SEEK_SET) != 0)
        return wfx_cannot_open(path, err);
    return wide ? read_utf16(path, file, clip, err) : read_utf8(path, file, clip, err);
}
