#include "effects/eq/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NUMBER,
    ENABLED,
    CONTROL,
    TYPE,
    FREQUENCY,
    GAIN,
    Q,
    BANDWIDTH,
    TARGET,
    SHAPE,
    SLOPE,
    FREQUENCY_2,
    Q_2,
    SLOPE_2,
    UNNAMED,
};

static const char *const names[UNNAMED] = {
    "Number", "Enabled",       "Control",       "Type",  "Frequency(Hz)", "Gain(dB)",
    "Q",      "Bandwidth(Hz)", "TargetT60(ms)", "Shape", "Slope_dB/oct",  "Frequency2(Hz)",
    "_Q2_",   "Slope2_dB/oct",
};

bool wfx_table_is_header(const char *line)
{
    return strcasestr(line, names[TYPE]) &&
           (strcasestr(line, names[FREQUENCY]) ||
            (strcasestr(line, names[ENABLED]) && strcasestr(line, names[CONTROL])));
}

/* Ends the next cell, less any quotes that a spreadsheet gave it. NULL if there is none. */
static char *cut_cell(char **rest, char separator)
{
    char *cell = *rest + strspn(*rest, separator == ' ' ? " \t" : " ");
    if (!*cell)
        return NULL;
    char *end = cell, *quote = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    if (quote) {
        *cell = *quote = ' ';
        end = quote;
    }
    end += strcspn(end, (char[]){separator, separator == ' ' ? '\t' : '\0', '\0'});
    *rest = end + (*end != '\0');
    *end = '\0';
    return cell;
}

static bool is_only(const char *cell, const char *word)
{
    wfx_scanner scanner = {.at = cell};
    return wfx_scan_word(&scanner, word) && wfx_scan_end(&scanner);
}

wfx_status wfx_table_read_header(char *line, wfx_table *table, wfx_error *err)
{
    const char *separator = strpbrk(line, "\t;,");
    *table = (wfx_table){.separator = *(separator ? separator : " ")};
    unsigned seen = 0;
    for (const char *cell; (cell = cut_cell(&line, table->separator));) {
        uint8_t column = 0;
        while (column < UNNAMED && !is_only(cell, names[column]))
            column++;
        if (table->count == WFX_TABLE_MAX_COLUMNS ||
            (column == UNNAMED ? !wfx_scan_end(&(wfx_scanner){.at = cell}) : seen >> column & 1))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "the column '%.40s' is unknown or repeated; remove it, or export "
                            "from REW with its Generic equaliser",
                            cell);
        seen |= 1u << column;
        table->columns[table->count++] = column;
    }
    return WFX_OK;
}

/* Whether REW leaves the column empty for this filter, which matters where blanks separate the
 * cells. */
static bool is_left_empty(const wfx_filter_line *filter, unsigned column)
{
    if (!filter->kind || column <= FREQUENCY)
        return false;
    const wfx_filter_kind *kind = filter->kind;
    if (kind->form == WFX_FORM_CROSSOVER)
        return column != SHAPE && column != SLOPE;
    if (kind->form == WFX_FORM_LINKWITZ)
        return column != Q && column != FREQUENCY_2 && column != Q_2;
    return column == GAIN && !wfx_band_has_gain(kind->type);
}

typedef struct row {
    wfx_filter_line *filter;
    bool enabled, typed, shaped;
} row;

static bool scan_cell(wfx_scanner *cell, unsigned column, row *self)
{
    wfx_filter_line *filter = self->filter;
    switch (column) {
    case NUMBER:
    case TARGET:
        return wfx_scan_number(cell, &(double){0});
    case ENABLED:
        self->enabled = wfx_scan_word(cell, "True");
        return self->enabled || wfx_scan_word(cell, "False");
    case CONTROL:
        return wfx_scan_word(cell, "Auto") || wfx_scan_word(cell, "Manual");
    case TYPE:
        return self->typed = wfx_filter_type_scan(cell, filter);
    case FREQUENCY:
        return wfx_scan_frequency(cell, true, &filter->frequency);
    case GAIN:
        return wfx_scan_number(cell, &filter->gain_db);
    case Q:
        return wfx_scan_number(cell, &filter->q);
    case BANDWIDTH:
        return wfx_scan_frequency(cell, true, &filter->bandwidth);
    case SHAPE:
        filter->linkwitz_riley = wfx_scan_word(cell, "L-R");
        return self->shaped = filter->linkwitz_riley || wfx_scan_word(cell, "BU");
    case SLOPE:
        return wfx_scan_number(cell, &filter->slope_db);
    case FREQUENCY_2:
        return wfx_scan_frequency(cell, true, &filter->target_frequency);
    case Q_2:
        return wfx_scan_number(cell, &filter->target_q);
    default:
        return false;
    }
}

static wfx_status refuse_cell(const char *cell, unsigned column, wfx_error *err)
{
    if (column == TYPE || column == SHAPE)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s '%.40s' is not supported; correct it, or save the filters from REW as "
                        "miniDSP biquads",
                        names[column], cell);
    char wanted[64] = "no more cells";
    if (column != UNNAMED)
        snprintf(wanted, sizeof wanted, "a value for %s", names[column]);
    return wfx_scan_refuse(&(wfx_scanner){.at = cell}, wanted, err);
}

wfx_status wfx_table_read_row(char *line, const wfx_table *table, wfx_filter_line *filter,
                              unsigned *marks, wfx_error *err)
{
    *filter = wfx_filter_line_empty();
    row self = {filter, .enabled = true};
    size_t i = 0;
    for (const char *text; self.enabled && (text = cut_cell(&line, table->separator)); i++) {
        while (table->separator == ' ' && i < table->count &&
               is_left_empty(filter, table->columns[i]))
            i++;
        const unsigned column = i < table->count ? table->columns[i] : UNNAMED;
        wfx_scanner cell = {.at = text};
        if (!wfx_scan_end(&cell) && !(scan_cell(&cell, column, &self) && wfx_scan_end(&cell)))
            return refuse_cell(text, column, err);
        *marks |= cell.marks;
    }
    if (!self.enabled)
        filter->kind = NULL;
    else if (!self.typed)
        return wfx_scan_refuse(&(wfx_scanner){.at = ""}, "a Type", err);
    if (filter->kind && filter->kind->form == WFX_FORM_CROSSOVER && !self.shaped)
        return wfx_scan_refuse(&(wfx_scanner){.at = ""}, "a Shape, BU or L-R", err);
    return filter->kind ? wfx_filter_line_check(filter, err) : WFX_OK;
}
