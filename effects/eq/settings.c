/* A file is read twice: first for its syntax and its decimal mark, and then for its meaning. The
 * whole configuration is gone through once for each stage that it has. */
#include "effects/eq/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/apo/config.h"
#include "effects/eq/coefficients.h"
#include "effects/eq/graphic.h"
#include "effects/eq/heading.h"
#include "effects/eq/table.h"
#include "effects/eq/warnings.h"

#define AUDIBLE_MISS_DB 0.5
#define DEEPEST_POINT_DB (-1000)
#define KEEP_ONE_CASE "keep only the lines that apply, and write out their numbers"

enum { MAX_INCLUDE_DEPTH = 32 };

/* As a set. */
enum { PRE_MIX = 1, POST_MIX = 2, CAPTURE = 4 };

/* What the files of a configuration share. */
typedef struct stage_pass {
    const wfx_settings_request *request;
    wfx_config config;
    const char *device;
    unsigned stage;
    size_t text_bytes; /* with each file counted as often as it is included */
    double left_out_hz, reaching_hz;
    bool has_located_error;
    bool skips_stage;
} stage_pass;

typedef struct reader {
    stage_pass *pass;
    const char *path;
    unsigned depth;  /* in includes */
    unsigned stages; /* that the lines are for at this point */
    bool is_other_device;
    bool obeys; /* false on the first reading */
    unsigned file_marks;
    size_t line_number, settings;
    size_t title_line; /* the last */
    bool in_header;    /* REW's, which holds the user's notes and runs up to the first filter */
    bool has_coefficients;
    wfx_table table;
    wfx_biquad_block biquad;
    char *buffer;      /* has room for any line */
    size_t whole_line; /* its length with any comment */
    const char *text;  /* of the line, in the file */
    wfx_scanner line;
} reader;

static uint32_t file_rate_hz(const reader *self)
{
    const wfx_settings_request *request = self->pass->request;
    return request->file_rate_hz ? request->file_rate_hz : request->stream.rate_hz;
}

/* That of the selected channels. */
static wfx_status find_cascade(const reader *self, wfx_cascade **out, wfx_error *err)
{
    wfx_config *config = &self->pass->config;
    const wfx_status status =
        config->cascade
            ? WFX_OK
            : wfx_members_cascade(config->members, config->selected, &config->cascade, err);
    *out = config->cascade;
    return status;
}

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
    if (!self->obeys)
        return wfx_setting_check("Preamp", db, WFX_EQ_MIN_FILE_DB, WFX_EQ_MAX_DB, err);
    wfx_cascade *cascade;
    const wfx_status status = find_cascade(self, &cascade, err);
    if (status == WFX_OK)
        cascade->gain_db += db;
    return status;
}

static wfx_status add_filter(reader *self, const wfx_filter_line *filter, wfx_error *err)
{
    self->in_header = false;
    if (!filter->kind || !self->obeys)
        return WFX_OK;
    wfx_cascade *cascade;
    const wfx_status status = find_cascade(self, &cascade, err);
    return status == WFX_OK ? wfx_filter_line_add(filter, marks_around(self), cascade, err)
                            : status;
}

static wfx_status add_coefficients(reader *self, wfx_band band, wfx_error *err)
{
    self->in_header = false;
    self->has_coefficients = true;
    if (!self->obeys)
        return WFX_OK;
    wfx_cascade *cascade;
    const wfx_status status = find_cascade(self, &cascade, err);
    return status == WFX_OK ? wfx_cascade_add(cascade, band, err) : status;
}

static wfx_status read_filter(reader *self, wfx_error *err)
{
    wfx_scanner ahead = self->line;
    if (wfx_scan_word(&ahead, "ON") && wfx_scan_word(&ahead, "IIR")) {
        wfx_band band;
        const wfx_status status = wfx_iir_scan(&ahead, file_rate_hz(self), &band, err);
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
        status = wfx_biquad_scan(&self->line, &self->biquad, file_rate_hz(self), &band, err);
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
    if (!self->obeys)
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
    wfx_cascade *cascade = NULL;
    if (status == WFX_OK && self->obeys)
        status = find_cascade(self, &cascade, err);
    if (status == WFX_OK && cascade)
        status = wfx_graphic_fit(curve, cascade, &miss, err);
    const wfx_host *host = self->pass->request->host;
    if (status == WFX_OK && miss.db > AUDIBLE_MISS_DB)
        host->tell(host, WFX_WARNING,
                   "%s:%zu: the curve turns too sharply near %.0f Hz, and is missed by %.1f "
                   "dB there; smooth it, or convolve with an impulse response of it",
                   self->path, self->line_number, miss.hz, miss.db);
    free(curve.points);
    return status;
}

static wfx_status read_device(reader *self, wfx_error *err)
{
    (void)err;
    self->is_other_device = !wfx_device_line_matches(self->line.at, self->pass->device);
    return WFX_OK;
}

static wfx_status read_stage(reader *self, wfx_error *err)
{
    self->stages = 0;
    while (!wfx_scan_end(&self->line)) {
        const unsigned stage = wfx_scan_word(&self->line, "pre-mix")    ? PRE_MIX
                               : wfx_scan_word(&self->line, "post-mix") ? POST_MIX
                               : wfx_scan_word(&self->line, "capture")  ? CAPTURE
                                                                        : 0;
        if (!stage)
            return wfx_scan_refuse(&self->line, "pre-mix, post-mix or capture", err);
        self->stages |= stage;
    }
    if (!(self->stages & (self->pass->request->captures ? CAPTURE : PRE_MIX | POST_MIX)))
        self->pass->skips_stage = true;
    return WFX_OK;
}

static wfx_config_line config_line(reader *self)
{
    return (wfx_config_line){self->path, self->line_number, &self->line};
}

/* A # may be a part of a file's name. */
static wfx_config_line line_with_comment(reader *self)
{
    memcpy(self->buffer, self->text, self->whole_line);
    self->buffer[self->whole_line] = '\0';
    return config_line(self);
}

static wfx_status read_file(stage_pass *pass, const reader *parent, const char *path,
                            wfx_config_file *file, wfx_error *err);

/* The file begins with the channels that are selected here, and cannot change that selection. */
static wfx_status read_include(reader *self, wfx_error *err)
{
    wfx_config *config = &self->pass->config;
    if (!self->obeys)
        return WFX_OK;
    if (self->depth == MAX_INCLUDE_DEPTH)
        return wfx_fail(err, WFX_ERR_CONTENT, "includes nest at most %d deep; join some files",
                        MAX_INCLUDE_DEPTH);
    bool *outer = config->selected, *inner = malloc(wfx_config_room(config));
    if (!inner)
        return wfx_out_of_memory(err);
    config->selected = memcpy(inner, outer, wfx_config_room(config));

    char *path;
    wfx_config_file *file;
    wfx_status status = wfx_config_find_file(config, line_with_comment(self), &path, &file, err);
    if (status == WFX_OK)
        status = read_file(self->pass, self, path, file, err);
    config->selected = outer;
    config->cascade = NULL;
    free(path);
    free(inner);
    return status;
}

static wfx_status read_channel(reader *self, wfx_error *err)
{
    return self->obeys ? wfx_config_select(&self->pass->config, config_line(self), err) : WFX_OK;
}

static wfx_status read_copy(reader *self, wfx_error *err)
{
    return self->obeys ? wfx_config_copy(&self->pass->config, config_line(self), err) : WFX_OK;
}

static wfx_status read_delay(reader *self, wfx_error *err)
{
    return self->obeys ? wfx_config_delay(&self->pass->config, config_line(self), err) : WFX_OK;
}

static wfx_status read_convolution(reader *self, wfx_error *err)
{
    return self->obeys ? wfx_config_convolve(&self->pass->config, line_with_comment(self), err)
                       : WFX_OK;
}

/* Where a command counts. The others count only for the device and the stage that are run. */
typedef enum command_scope { IN_STAGE, IN_ANY_STAGE, EVERYWHERE } command_scope;

typedef struct command {
    const char *name;
    wfx_status (*read)(reader *self, wfx_error *err);
    command_scope scope;
    bool needs_apo;
    const char *advice; /* if it has no read(). To pass over it would give a different sound. */
} command;

static const command commands[] = {
    {"Preamp", .read = read_preamp},
    {"Filter", .read = read_filter},
    {"GraphicEQ", .read = read_graphic},
    {"Channel", .read = read_channel},
    {"Convolution", read_convolution, .needs_apo = true},
    {"Copy", read_copy, .needs_apo = true},
    {"Delay", read_delay, .needs_apo = true},
    {"Device", read_device, .scope = EVERYWHERE},
    {"Include", read_include, .scope = IN_ANY_STAGE},
    {"Stage", read_stage, .scope = IN_ANY_STAGE},
    {"Else", .scope = IN_ANY_STAGE, .advice = KEEP_ONE_CASE},
    {"ElseIf", .scope = IN_ANY_STAGE, .advice = KEEP_ONE_CASE},
    {"EndIf", .scope = IN_ANY_STAGE, .advice = KEEP_ONE_CASE},
    {"Eval", .scope = IN_ANY_STAGE, .advice = KEEP_ONE_CASE},
    {"If", .scope = IN_ANY_STAGE, .advice = KEEP_ONE_CASE},
    {"LoudnessCorrection", .advice = "remove it, and add shelves for the level that you listen at"},
    {"VSTPlugin", .advice = "remove it, and add the plugin as an effect of its own"},
};

/* heading.c knows the first few, and what their values look like. */
enum { FILTER_COMMAND_COUNT = 3, COMMAND_COUNT = sizeof commands / sizeof *commands };

static bool starts_with_word(const char *text, const char *word)
{
    return wfx_scan_word(&(wfx_scanner){.at = text}, word);
}

/* Mistyped, or short of its colon, as in "Chanel: L" and "Include left.txt". */
static bool resembles_other_command(const char *text)
{
    for (size_t i = FILTER_COMMAND_COUNT; i < COMMAND_COUNT; i++) {
        wfx_scanner rest = {.at = wfx_line_after_near(text, commands[i].name)};
        if (!rest.at || wfx_scan_end(&rest))
            continue;
        const char *gap = strchr(rest.at, ' ');
        if (*rest.at == ':' ||
            (starts_with_word(text, commands[i].name) && (!gap || !strchr(gap + 1, ' '))))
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
    if (wfx_biquad_comes(*line)) {
        self->settings++;
        return read_biquads(self, err);
    }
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
               : wfx_scan_refuse(line, "a command such as Preamp:, Filter: or GraphicEQ:", err);
}

static bool applies(const reader *self, command_scope scope)
{
    return scope == EVERYWHERE ||
           (!self->is_other_device && (scope == IN_ANY_STAGE || self->stages & self->pass->stage));
}

static wfx_status read_command(reader *self, const command *found, wfx_error *err)
{
    self->settings++;
    if (!applies(self, found->scope))
        return WFX_OK;
    if (!found->read)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s is not supported; %s", found->name,
                        found->advice);
    if (found->needs_apo && self->pass->request->only_filters)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "eq only filters, and %s does more; use apo in place of eq", found->name);
    if (strchr(self->line.at, '`'))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "an expression in backticks is not supported; write its value");
    return found->read(self, err);
}

static wfx_status read_line(reader *self, wfx_error *err)
{
    /* A spreadsheet saves an empty row as its separators. */
    if (wfx_scan_end(&self->line) || !self->buffer[strspn(self->buffer, ",; \t")])
        return WFX_OK;
    for (const command *each = commands; each < commands + COMMAND_COUNT; each++)
        if (wfx_scan_command(&self->line, each->name))
            return read_command(self, each, err);
    return applies(self, IN_STAGE) ? read_other(self, err) : WFX_OK;
}

static void take_lower(double *lowest_hz, double *hz)
{
    *lowest_hz = *lowest_hz == 0 || *hz == 0 ? *lowest_hz + *hz : fmin(*lowest_hz, *hz);
    *hz = 0;
}

/* Those of all the cascades make one warning. */
static void gather_high_bands(stage_pass *self)
{
    wfx_cascade *cascade = self->config.cascade;
    if (cascade) {
        take_lower(&self->left_out_hz, &cascade->left_out_hz);
        take_lower(&self->reaching_hz, &cascade->reaching_hz);
    }
}

static wfx_status read_lines(reader *self, const char *text, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (; *text && status == WFX_OK; text = wfx_next_line(text)) {
        size_t length = strcspn(text, "#\r\n");
        self->text = text;
        self->whole_line = strcspn(text, "\r\n");
        /* A cell such as #REF! is a spreadsheet's error, and no comment. */
        if (self->table.count && length > 0 && text[length - 1] != ' ')
            length = self->whole_line;
        memcpy(self->buffer, text, length);
        self->buffer[length] = '\0';
        self->line = (wfx_scanner){.at = self->buffer};
        self->line_number++;
        status = read_line(self, err);
        self->file_marks |= self->line.marks;
        if (status == WFX_OK)
            gather_high_bands(self->pass);
    }
    if (status == WFX_OK)
        status = wfx_biquad_check_closed(&self->biquad, err);
    if (status == WFX_OK || self->pass->has_located_error)
        return status;
    self->pass->has_located_error = true;
    return wfx_fail(err, status, "%s:%zu: %s", self->path, self->line_number, err->message);
}

/* A configuration is switched off by emptying a file, or by making comments of its lines. */
static wfx_status check_has_settings(const reader *self, wfx_error *err)
{
    const wfx_settings_request *request = self->pass->request;
    if (self->settings || self->pass->stage == PRE_MIX || (self->depth && !self->title_line))
        return WFX_OK;
    if (self->title_line || request->only_filters)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has no Preamp, Filter or GraphicEQ line, and no table or biquad; "
                        "export the settings as text for Equalizer APO",
                        self->path);
    request->host->tell(request->host, WFX_NOTE, "%s: has no commands, so it changes nothing",
                        self->path);
    return WFX_OK;
}

static void tell_assumptions(const reader *self)
{
    const wfx_host *host = self->pass->request->host;
    if (self->title_line)
        host->tell(host, WFX_NOTE, "%s: the text up to line %zu is taken for a title", self->path,
                   self->title_line);
    if (self->has_coefficients && !self->pass->request->file_rate_hz)
        host->tell(host, WFX_NOTE,
                   "%s: its coefficients state no rate, so %u Hz is assumed; file_rate= gives "
                   "another",
                   self->path, file_rate_hz(self));
}

/* `parent` is NULL for the first file. */
static wfx_status read_file(stage_pass *pass, const reader *parent, const char *path,
                            wfx_config_file *file, wfx_error *err)
{
    if (file->is_being_read)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s would include itself, without end; remove this line", path);
    wfx_status status = wfx_survey_read(&pass->config.survey, file, err);
    if (status != WFX_OK)
        return status;
    /* However short a file is, to find it costs as much as to read this much. */
    pass->text_bytes += strlen(file->text) + WFX_MAX_CONFIG_BYTES / WFX_MAX_CONFIG_FILES / 4;
    if (pass->text_bytes > WFX_MAX_CONFIG_BYTES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the configuration includes files too often; include less");

    reader first = {pass, path, parent ? parent->depth + 1 : 0,
                    parent ? parent->stages : POST_MIX | CAPTURE,
                    .buffer = malloc(strlen(file->text) + 1)};
    reader second = first;
    status = first.buffer ? read_lines(&first, file->text, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = check_has_settings(&first, err);

    second.obeys = file->is_being_read = true;
    second.file_marks = first.file_marks;
    if (status == WFX_OK)
        status = read_lines(&second, file->text, err);
    if (status == WFX_OK)
        tell_assumptions(&second);
    file->is_being_read = false;
    free(first.buffer);
    return status;
}

/* A stage begins with every real channel selected, and its virtual ones end with it. */
static wfx_status read_stage_of(stage_pass *self, unsigned stage, wfx_error *err)
{
    wfx_config *config = &self->config;
    self->stage = stage;
    self->text_bytes = 0;
    config->cascade = NULL;
    config->names.virtual_count = 0;
    for (size_t i = 0; i < wfx_config_room(config); i++)
        config->selected[i] = i < config->names.real_count;
    wfx_config_file *file = config->survey.first;
    wfx_status status = read_file(self, NULL, file->path, file, err);
    if (status != WFX_OK)
        return status;
    status = wfx_members_keep(config->members, config->names.real_count, err);
    return status == WFX_OK ? status : wfx_fail(err, status, "%s: %s", file->path, err->message);
}

static wfx_status choose_device(stage_pass *self, const char *path, wfx_error *err)
{
    const wfx_host *host = self->request->host;
    const char *words = self->request->device;
    self->device = "";
    if (words && !*words)
        return WFX_OK;
    const wfx_status status =
        wfx_devices_choose(&self->config.survey.devices, words, &self->device, err);
    if (status != WFX_OK)
        return wfx_fail(err, status, "%s: %s", path, err->message);
    if (*self->device)
        host->tell(host, WFX_NOTE, "%s: follows the lines for the device '%s'", path, self->device);
    return WFX_OK;
}

static wfx_status read_stages(stage_pass *self, const char *path, wfx_error *err)
{
    const wfx_settings_request *request = self->request;
    wfx_status status = wfx_survey_take(&self->config.survey, path, err);
    if (status == WFX_OK)
        status = choose_device(self, path, err);
    if (status == WFX_OK && !request->captures && self->config.survey.has_pre_mix)
        status = read_stage_of(self, PRE_MIX, err);
    if (status == WFX_OK)
        status = read_stage_of(self, request->captures ? CAPTURE : POST_MIX, err);
    if (status != WFX_OK)
        return status;

    if (self->skips_stage)
        request->host->tell(request->host, WFX_NOTE,
                            "%s: has lines that are not for %s, which are left out; apo stage= "
                            "chooses",
                            path, request->captures ? "capture" : "playback");
    wfx_warn_of_high_bands(request->host, path, request->stream.rate_hz, self->left_out_hz,
                           self->reaching_hz);
    return WFX_OK;
}

wfx_status wfx_settings_read(const wfx_settings_request *request, const char *path,
                             wfx_members *members, bool *routes, wfx_error *err)
{
    stage_pass self = {
        request, .config = {members, request->stream.rate_hz, .survey = {.host = request->host},
                            .names = {request->layout, .real_count = request->stream.channels}}};
    self.config.selected = malloc(wfx_config_room(&self.config));
    const wfx_status status =
        self.config.selected ? read_stages(&self, path, err) : wfx_out_of_memory(err);
    *routes = *routes || self.config.routes;
    wfx_survey_release(&self.config.survey);
    free(self.config.selected);
    return status;
}
