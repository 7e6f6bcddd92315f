#include "host/graph/value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <warpfx/limits.h>

#include "host/base/c_locale.h"
#include "host/base/folders.h"

#define BLANKS " \t"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

enum { LONGEST_NAME = 64, MAX_NUMBERS = WFX_MAX_FILE_CHANNELS * WFX_MAX_FILE_CHANNELS };

/* The spellings of each unit, its own first, and their sizes relative to one another. */
static const struct {
    const char *names[3];
    double sizes[2];
} units[] = {
    [WFX_UNIT_NONE] = {{""}, {1}},
    [WFX_UNIT_DB] = {{"dB"}, {1}},
    [WFX_UNIT_MS] = {{"ms", "s"}, {1, 1000}},
    [WFX_UNIT_SECONDS] = {{"s", "ms"}, {1000, 1}},
    [WFX_UNIT_HZ] = {{"Hz", "kHz"}, {1, 1000}},
};

/* Even indices mean off, and odd ones on. */
static const char *const switch_words[] = {"off", "on", "false", "true", "no", "yes", NULL};

const char *wfx_unit_name(wfx_unit unit)
{
    return units[unit].names[0];
}

char *wfx_trim(char *text)
{
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t\r\n");
}

int wfx_word_find(const char *const *words, const char *text)
{
    for (int i = 0; words && words[i]; i++)
        if (!strcasecmp(words[i], text))
            return i;
    return WFX_NO_WORD;
}

wfx_phrase wfx_param_accepts(const wfx_param *param)
{
    static const char *const kinds[] = {
        [WFX_PARAM_CHOICE] = "",
        [WFX_PARAM_SWITCH] = "on or off",
        [WFX_PARAM_FILES] = "a file",
        [WFX_PARAM_CHANNELS] = "channels such as 1,3-5",
        [WFX_PARAM_NAME] = "a name of letters, digits, _ and -",
        [WFX_PARAM_TABLE] = "a list of mappings",
        [WFX_PARAM_ROWS] = "numbers with commas between, each ",
    };
    wfx_phrase phrase = {0};
    const bool is_number = param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER;
    wfx_phrase_add(&phrase, "%s", is_number ? "" : kinds[param->type]);
    if (is_number || param->type == WFX_PARAM_ROWS)
        wfx_phrase_add(&phrase, "%.10g to %.10g%s%s", param->min, param->max,
                       param->unit == WFX_UNIT_NONE ? "" : " ", wfx_unit_name(param->unit));

    for (const char *const *word = param->words; word && *word; word++) {
        const char *joint = word[1] ? ", " : " or ";
        wfx_phrase_add(&phrase, "%s%s", *phrase.text ? joint : "", *word);
    }
    return phrase;
}

static bool is_ascii(const char *text)
{
    while (*text && isascii(*text))
        text++;
    return !*text;
}

/* Reports what was expected and what was given. If the caller has no advice, it looks for a
 * typo. */
static wfx_status refuse(const wfx_param *param, const char *text, const char *advice,
                         wfx_error *err)
{
    wfx_hint hint = {.typed = text};
    const char *const *words = param->type == WFX_PARAM_SWITCH ? switch_words : param->words;
    for (; words && *words; words++)
        wfx_hint_offer(&hint, *words);

    wfx_phrase ending = {0};
    if (!is_ascii(text)) /* a pasted minus sign or quote looks just like the right one */
        wfx_phrase_add(&ending, "; retype it in plain ASCII");
    else if (advice)
        wfx_phrase_add(&ending, "; %s", advice);
    else if (hint.nearest)
        wfx_phrase_add(&ending, "; %s", wfx_hint_phrase(&hint).text);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s takes %s, not " WFX_QUOTED "%s", param->name,
                    wfx_param_accepts(param).text, text, ending.text);
}

/* Converts *number, which `suffix` followed, into the parameter's own unit. */
static wfx_status apply_unit(const wfx_param *param, const char *text, const char *suffix,
                             double *number, wfx_error *err)
{
    const char *const *names = units[param->unit].names;
    const double *sizes = units[param->unit].sizes;
    wfx_phrase advice = {0};

    if (!*suffix && param->needs_unit) {
        wfx_phrase_add(&advice, "it needs a unit, as in %.40s%s", text, names[0]);
        if (names[1])
            wfx_phrase_add(&advice, " or %.40s%s", text, names[1]);
        return refuse(param, text, advice.text, err);
    }
    int spelling = *suffix ? wfx_word_find(names, suffix) : 0;
    if (spelling == WFX_NO_WORD) {
        if (param->unit == WFX_UNIT_NONE)
            return refuse(param, text, "write a plain number", err);
        wfx_phrase_add(&advice, "the unit is wrong: %s", wfx_hint_among(suffix, names).text);
        return refuse(param, text, advice.text, err);
    }
    if (spelling != 0)
        *number = *number * sizes[spelling] / sizes[0];
    return WFX_OK;
}

static wfx_status parse_number(const wfx_param *param, const char *text, wfx_value *value,
                               wfx_error *err)
{
    char *end;
    double number = strtod_l(text, &end, wfx_c_locale());

    if (end[0] == ',' && isdigit((unsigned char)end[1]))
        return refuse(param, text, "the decimal mark is a point, and a number has no comma", err);
    /* strtod also reads nan, inf and hexadecimal, all of which need other letters. */
    if (end == text || end > text + strspn(text, BLANKS "+-.0123456789eE"))
        return refuse(param, text, NULL, err);

    wfx_status status = apply_unit(param, text, end + strspn(end, BLANKS), &number, err);
    if (status != WFX_OK)
        return status;

    if (param->type == WFX_PARAM_INTEGER) {
        if (fabs(number - round(number)) > 1e-6) /* kHz may not convert exactly */
            return refuse(param, text, "it must be a whole number", err);
        number = round(number);
    }
    if (number < param->min || number > param->max)
        return refuse(param, text, NULL, err);
    value->number = number;
    return WFX_OK;
}

/* Reads a channel number and the blanks around it; 0 if there is none within the limit. */
static uint32_t read_channel(const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, BLANKS);
    if (!isdigit((unsigned char)*start))
        return 0;
    char *end;
    unsigned long channel = strtoul(start, &end, 10);
    *cursor = end + strspn(end, BLANKS);
    return channel <= WFX_MAX_CHANNELS ? (uint32_t)channel : 0;
}

static wfx_status parse_channels(const wfx_param *param, const char *text, wfx_value *value,
                                 wfx_error *err)
{
    bool listed[WFX_MAX_CHANNELS] = {false};
    wfx_phrase advice = {0};
    if (isalpha((unsigned char)*text))
        return refuse(param, text, NULL, err);

    for (const char *cursor = text;; cursor++) {
        uint32_t first = read_channel(&cursor), last = first;
        if (*cursor == '-') {
            cursor++;
            last = read_channel(&cursor);
        }
        if (first == 0 || last < first || (*cursor && *cursor != ',')) {
            wfx_phrase_add(&advice, "channels count from 1 to %d, and a range runs upwards",
                           WFX_MAX_CHANNELS);
            return refuse(param, text, advice.text, err);
        }

        size_t count = value->count + last - first + 1;
        uint32_t *channels = reallocarray(value->channels, count, sizeof *channels);
        if (!channels)
            return wfx_out_of_memory(err);
        value->channels = channels;
        for (uint32_t channel = first - 1; channel < last; channel++) {
            if (listed[channel] && !param->repeats) {
                wfx_phrase_add(&advice, "channel %u is listed twice", channel + 1);
                return refuse(param, text, advice.text, err);
            }
            if (value->count == WFX_MAX_CHANNELS) {
                wfx_phrase_add(&advice, "a list holds at most %d", WFX_MAX_CHANNELS);
                return refuse(param, text, advice.text, err);
            }
            listed[channel] = true;
            channels[value->count++] = channel;
        }
        if (!*cursor)
            return WFX_OK;
    }
}

static wfx_status add_text(const wfx_param *param, const char *text, wfx_value *value,
                           wfx_error *err)
{
    if (value->count == WFX_MAX_CHANNELS)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is given more than %d times", param->name,
                        WFX_MAX_CHANNELS);
    char **texts = reallocarray(value->texts, value->count + 1, sizeof *texts);
    if (!texts)
        return wfx_out_of_memory(err);
    value->texts = texts;
    texts[value->count] = strdup(text);
    return texts[value->count++] ? WFX_OK : wfx_out_of_memory(err);
}

/* Cuts `row` up in place. */
static wfx_status add_row(const wfx_param *param, char *row, wfx_value *value, wfx_error *err)
{
    size_t width = 1;
    for (const char *at = row; *at; at++)
        width += *at == ',';
    if (value->count && width != value->width)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "%s %zu has a length of %zu, and the first has %zu; give each as many numbers",
            param->name, value->count + 1, width, value->width);
    if (value->count == WFX_MAX_CHANNELS || (value->count + 1) * width > MAX_NUMBERS)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s takes at most %d rows and %d numbers; use fewer",
                        param->name, WFX_MAX_CHANNELS, MAX_NUMBERS);
    double *numbers = reallocarray(value->numbers, (value->count + 1) * width, sizeof *numbers);
    if (!numbers)
        return wfx_out_of_memory(err);
    value->numbers = numbers;
    value->width = width;
    numbers += value->count++ * width;
    wfx_status status = WFX_OK;
    while (row && status == WFX_OK) {
        wfx_value one = {0};
        status = parse_number(param, wfx_trim(strsep(&row, ",")), &one, err);
        *numbers++ = one.number;
    }
    return status;
}

/* A single value is stored as a plain number, so that it can glide. The parameter's range must
 * exclude 0, which means unset. */
static wfx_status add_number(const wfx_param *param, const char *text, wfx_value *value,
                             wfx_error *err)
{
    wfx_value one = {0};
    const wfx_status status = parse_number(param, text, &one, err);
    if (status != WFX_OK || (value->count == 0 && value->number == 0)) {
        value->number = one.number;
        return status;
    }
    const size_t count = value->count ? value->count + 1 : 2;
    double *numbers = reallocarray(value->numbers, count, sizeof *numbers);
    if (!numbers)
        return wfx_out_of_memory(err);
    if (value->count == 0)
        numbers[0] = value->number;
    numbers[count - 1] = one.number;
    *value = (wfx_value){WFX_NO_WORD, .count = count, .width = 1, .numbers = numbers};
    return WFX_OK;
}

/* A semicolon starts another row or number, so that one edit can give them all. */
static wfx_status parse_list(const wfx_param *param, const char *text, wfx_value *value,
                             wfx_error *err)
{
    char *copy = strdup(text), *rest = copy;
    wfx_status status = copy ? WFX_OK : wfx_out_of_memory(err);
    while (rest && status == WFX_OK) {
        char *item = wfx_trim(strsep(&rest, ";"));
        status = param->type == WFX_PARAM_ROWS ? add_row(param, item, value, err)
                                               : add_number(param, item, value, err);
    }
    free(copy);
    return status;
}

wfx_status wfx_value_parse(const wfx_param *param, const char *text, wfx_value *value,
                           wfx_error *err)
{
    if (!*text)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s has no value; it takes %s", param->name,
                        wfx_param_accepts(param).text);

    value->word = wfx_word_find(param->words, strcasecmp(text, "false") ? text : "off");
    if (value->word != WFX_NO_WORD) {
        const int word = value->word;
        wfx_value_clear(value); /* a word replaces the whole list */
        value->word = word;
        return WFX_OK;
    }

    switch (param->type) {
    case WFX_PARAM_NUMBER:
    case WFX_PARAM_INTEGER:
        return wfx_param_is_list(param) ? parse_list(param, text, value, err)
                                        : parse_number(param, text, value, err);
    case WFX_PARAM_CHANNELS:
        return parse_channels(param, text, value, err);
    case WFX_PARAM_FILES:
        return add_text(param, text, value, err);
    case WFX_PARAM_ROWS:
        return parse_list(param, text, value, err);
    case WFX_PARAM_NAME:
        if (strlen(text) > LONGEST_NAME)
            return refuse(param, text, "it is too long", err);
        if (text[strspn(text, NAME_CHARACTERS)])
            break;
        return add_text(param, text, value, err);
    case WFX_PARAM_SWITCH:
        if (wfx_word_find(switch_words, text) == WFX_NO_WORD)
            break;
        value->number = wfx_word_find(switch_words, text) % 2;
        return WFX_OK;
    case WFX_PARAM_TABLE:
        return refuse(param, text, "write one in a preset", err);
    case WFX_PARAM_CHOICE:
        break;
    }
    return refuse(param, text, NULL, err);
}

wfx_status wfx_value_parse_in(const char *folder, const wfx_param *param, const char *text,
                              wfx_value *value, wfx_error *err)
{
    if (param->type != WFX_PARAM_FILES || wfx_word_find(param->words, text) != WFX_NO_WORD)
        return wfx_value_parse(param, text, value, err);
    const char *base = wfx_path_base(&text, folder);
    char *path;
    if (asprintf(&path, "%s%s", base, text) < 0)
        return wfx_out_of_memory(err);
    wfx_status status = wfx_value_parse(param, path, value, err);
    free(path);
    return status;
}

bool wfx_values_equal(const wfx_value *a, const wfx_value *b)
{
    bool equal = a->word == b->word && a->count == b->count && a->width == b->width &&
                 (a->number == b->number || (isnan(a->number) && isnan(b->number)));
    for (size_t i = 0; equal && i < a->count * a->width; i++)
        equal = a->cells ? wfx_values_equal(&a->cells[i], &b->cells[i])
                         : a->numbers[i] == b->numbers[i];
    for (size_t i = 0; equal && !a->width && i < a->count; i++)
        equal = a->texts ? !strcmp(a->texts[i], b->texts[i]) : a->channels[i] == b->channels[i];
    return equal;
}

static wfx_status copy_cells(const wfx_value *table, wfx_value *copy, wfx_error *err)
{
    copy->cells = calloc(table->count * table->width, sizeof *copy->cells);
    if (!copy->cells)
        return wfx_out_of_memory(err);
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < table->count * table->width && status == WFX_OK; i++)
        status = wfx_value_copy(&table->cells[i], &copy->cells[i], err);
    return status;
}

static void *duplicate(const void *from, size_t bytes)
{
    void *to = from ? malloc(bytes) : NULL;
    return to ? memcpy(to, from, bytes) : NULL;
}

wfx_status wfx_value_copy(const wfx_value *value, wfx_value *copy, wfx_error *err)
{
    *copy = (wfx_value){value->word, value->number, value->count, .width = value->width};
    copy->channels = duplicate(value->channels, value->count * sizeof *value->channels);
    copy->numbers = duplicate(value->numbers, value->count * value->width * sizeof(double));
    if ((value->channels && !copy->channels) || (value->numbers && !copy->numbers))
        return wfx_out_of_memory(err);
    if (!value->texts)
        return WFX_OK;

    copy->texts = calloc(value->count, sizeof *copy->texts);
    bool whole = copy->texts != NULL;
    for (size_t i = 0; i < value->count && whole; i++) {
        copy->texts[i] = strdup(value->texts[i]);
        whole = copy->texts[i] != NULL;
    }
    if (!whole)
        return wfx_out_of_memory(err);
    return value->cells ? copy_cells(value, copy, err) : WFX_OK;
}

void wfx_value_clear(wfx_value *value)
{
    for (size_t i = 0; value->texts && i < value->count; i++)
        free(value->texts[i]);
    for (size_t i = 0; value->cells && i < value->count * value->width; i++)
        wfx_value_clear(&value->cells[i]);
    free(value->cells);
    free(value->texts);
    free(value->channels);
    free(value->numbers);
    *value = (wfx_value){.word = WFX_NO_WORD};
}
