/* A file is read twice: first to check its syntax and find its decimal mark, and then to apply it.
 */
#include "effects/eq/settings_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/eq/filter_commands.h"
#include "effects/eq/heading.h"

#define KEEP_ONE_CASE "keep only the lines that apply, and write out their numbers"

enum { MAX_INCLUDE_DEPTH = 32 };

static wfx_status read_device(wfx_settings_reader *self, wfx_error *err)
{
    (void)err;
    self->is_other_device = !wfx_device_line_matches(self->line.at, self->pass->device);
    return WFX_OK;
}

static wfx_status read_stage(wfx_settings_reader *self, wfx_error *err)
{
    self->stages = 0;
    while (!wfx_scan_end(&self->line)) {
        const unsigned stage = wfx_scan_word(&self->line, "pre-mix")    ? WFX_STAGE_PRE_MIX
                               : wfx_scan_word(&self->line, "post-mix") ? WFX_STAGE_POST_MIX
                               : wfx_scan_word(&self->line, "capture")  ? WFX_STAGE_CAPTURE
                                                                        : 0;
        if (!stage)
            return wfx_scan_refuse(&self->line, "pre-mix, post-mix or capture", err);
        self->stages |= stage;
    }
    if (!(self->stages & (self->pass->request->captures ? WFX_STAGE_CAPTURE
                                                        : WFX_STAGE_PRE_MIX | WFX_STAGE_POST_MIX)))
        self->pass->skips_stage = true;
    return WFX_OK;
}

static wfx_apo_line config_line(wfx_settings_reader *self)
{
    return (wfx_apo_line){self->path, self->line_number, &self->line};
}

/* A # may be a part of a file's name. */
static wfx_apo_line line_with_comment(wfx_settings_reader *self)
{
    memcpy(self->buffer, self->text, self->whole_line);
    self->buffer[self->whole_line] = '\0';
    return config_line(self);
}

/* The file begins with the channels that are selected here, and cannot change that selection. */
static wfx_status read_include(wfx_settings_reader *self, wfx_error *err)
{
    wfx_apo_config *config = &self->pass->config;
    if (!self->is_applying)
        return WFX_OK;
    if (self->depth == MAX_INCLUDE_DEPTH)
        return wfx_fail(err, WFX_ERR_CONTENT, "includes nest at most %d deep; join some files",
                        MAX_INCLUDE_DEPTH);
    bool *outer = config->selected, *inner = malloc(wfx_apo_max_channels(config));
    if (!inner)
        return wfx_out_of_memory(err);
    config->selected = memcpy(inner, outer, wfx_apo_max_channels(config));

    char *path;
    wfx_apo_file *file;
    wfx_status status = wfx_apo_find_named_file(config, line_with_comment(self), &path, &file, err);
    if (status == WFX_OK)
        status = wfx_settings_read_file(self->pass, self, path, file, err);
    config->selected = outer;
    config->cascade = NULL;
    free(path);
    free(inner);
    return status;
}

static wfx_status read_channel(wfx_settings_reader *self, wfx_error *err)
{
    return self->is_applying ? wfx_apo_select(&self->pass->config, config_line(self), err) : WFX_OK;
}

static wfx_status read_copy(wfx_settings_reader *self, wfx_error *err)
{
    return self->is_applying ? wfx_apo_copy(&self->pass->config, config_line(self), err) : WFX_OK;
}

static wfx_status read_delay(wfx_settings_reader *self, wfx_error *err)
{
    return self->is_applying ? wfx_apo_delay(&self->pass->config, config_line(self), err) : WFX_OK;
}

static wfx_status read_convolution(wfx_settings_reader *self, wfx_error *err)
{
    return self->is_applying ? wfx_apo_convolve(&self->pass->config, line_with_comment(self), err)
                             : WFX_OK;
}

/* When a command applies: only for the current device and stage, for any stage of that device, or
 * always. */
typedef enum command_scope { IN_STAGE, IN_ANY_STAGE, EVERYWHERE } command_scope;

typedef struct command {
    const char *name;
    wfx_status (*read)(wfx_settings_reader *self, wfx_error *err);
    command_scope scope;
    bool needs_apo;
    const char *advice; /* if it has no read(); ignoring it would change the sound */
} command;

static const command commands[] = {
    {"Preamp", .read = wfx_settings_read_preamp},
    {"Filter", .read = wfx_settings_read_filter},
    {"GraphicEQ", .read = wfx_settings_read_graphic},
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

/* The first commands in the table are the filter commands, whose typos heading.c detects. */
enum { FILTER_COMMAND_COUNT = 3, COMMAND_COUNT = sizeof commands / sizeof *commands };

static bool starts_with_word(const char *text, const char *word)
{
    return wfx_scan_word(&(wfx_scanner){.at = text}, word);
}

/* Mistyped, or missing its colon, as in "Chanel: L" and "Include left.txt". */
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
static bool take_heading(wfx_settings_reader *self, const char *text)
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

static wfx_status read_other(wfx_settings_reader *self, wfx_error *err)
{
    wfx_scanner *line = &self->line;
    if (wfx_biquad_is_next(*line)) {
        self->settings++;
        return wfx_settings_read_biquads(self, err);
    }
    if (wfx_table_is_header(line->at))
        return wfx_table_read_header(self->buffer, &self->table, err);
    if (self->table.count && strcasestr(line->at, "Compound_filters"))
        return WFX_OK;
    if (self->table.count) {
        self->settings++;
        return wfx_settings_read_row(self, err);
    }
    return take_heading(self, line->at)
               ? WFX_OK
               : wfx_scan_refuse(line, "a command such as Preamp:, Filter: or GraphicEQ:", err);
}

static bool applies(const wfx_settings_reader *self, command_scope scope)
{
    return scope == EVERYWHERE ||
           (!self->is_other_device && (scope == IN_ANY_STAGE || self->stages & self->pass->stage));
}

static wfx_status read_command(wfx_settings_reader *self, const command *found, wfx_error *err)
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

static wfx_status read_line(wfx_settings_reader *self, wfx_error *err)
{
    /* A spreadsheet saves an empty row as its separators. */
    if (wfx_scan_end(&self->line) || !self->buffer[strspn(self->buffer, ",; \t")])
        return WFX_OK;
    for (const command *each = commands; each < commands + COMMAND_COUNT; each++)
        if (wfx_scan_command(&self->line, each->name))
            return read_command(self, each, err);
    return applies(self, IN_STAGE) ? read_other(self, err) : WFX_OK;
}

static void keep_lowest(double *lowest_hz, double *hz)
{
    *lowest_hz = *lowest_hz == 0 || *hz == 0 ? *lowest_hz + *hz : fmin(*lowest_hz, *hz);
    *hz = 0;
}

/* Collects the bands above half the rate from all the cascades, for one warning. */
static void gather_high_bands(wfx_settings_pass *self)
{
    wfx_cascade *cascade = self->config.cascade;
    if (cascade) {
        keep_lowest(&self->left_out_hz, &cascade->left_out_hz);
        keep_lowest(&self->reaching_hz, &cascade->reaching_hz);
    }
}

static wfx_status read_lines(wfx_settings_reader *self, const char *text, wfx_error *err)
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
static wfx_status check_has_settings(const wfx_settings_reader *self, wfx_error *err)
{
    const wfx_settings_request *request = self->pass->request;
    if (self->settings || self->pass->stage == WFX_STAGE_PRE_MIX ||
        (self->depth && !self->title_line))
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

static void tell_assumptions(const wfx_settings_reader *self)
{
    const wfx_host *host = self->pass->request->host;
    if (self->title_line)
        host->tell(host, WFX_NOTE, "%s: the text up to line %zu is treated as a title", self->path,
                   self->title_line);
    if (self->has_coefficients && !self->pass->request->file_rate_hz)
        host->tell(host, WFX_NOTE,
                   "%s: its coefficients state no rate, so %u Hz is assumed; file_rate= gives "
                   "another",
                   self->path, wfx_settings_rate_hz(self));
}

wfx_status wfx_settings_read_file(wfx_settings_pass *pass, const wfx_settings_reader *parent,
                                  const char *path, wfx_apo_file *file, wfx_error *err)
{
    if (file->is_being_read)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s would include itself, without end; remove this line", path);
    wfx_status status = wfx_survey_read(&pass->config.survey, file, err);
    if (status != WFX_OK)
        return status;
    /* Each include is also charged a fixed cost, for finding the file. */
    pass->text_bytes += strlen(file->text) + WFX_MAX_CONFIG_BYTES / WFX_MAX_CONFIG_FILES / 4;
    if (pass->text_bytes > WFX_MAX_CONFIG_BYTES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the configuration includes files too often; include less");

    wfx_settings_reader first = {pass, path, parent ? parent->depth + 1 : 0,
                                 parent ? parent->stages : WFX_STAGE_POST_MIX | WFX_STAGE_CAPTURE,
                                 .buffer = malloc(strlen(file->text) + 1)};
    wfx_settings_reader second = first;
    status = first.buffer ? read_lines(&first, file->text, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = check_has_settings(&first, err);

    second.is_applying = file->is_being_read = true;
    second.file_marks = first.file_marks;
    if (status == WFX_OK)
        status = read_lines(&second, file->text, err);
    if (status == WFX_OK)
        tell_assumptions(&second);
    file->is_being_read = false;
    free(first.buffer);
    return status;
}
