#include "effects/eq/heading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "effects/eq/filter_line.h"

/* A frequency from here up is a sample rate. */
enum { LOWEST_RATE_HZ = 32000, MAX_NAME = 32 };

/* Equal but for one letter that is wrong, missing, added or swapped with the next. */
static bool is_near(const char *a, const char *b)
{
    while (*a && tolower(*a) == tolower(*b))
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= 1;
    return !strcasecmp(a + 1, b + 1) || !strcasecmp(a + 1, b) || !strcasecmp(a, b + 1) ||
           (tolower(a[0]) == tolower(b[1]) && tolower(a[1]) == tolower(b[0]) &&
            !strcasecmp(a + 2, b + 2));
}

const char *wfx_line_after_near(const char *line, const char *command)
{
    char name[MAX_NAME] = "";
    size_t length = 0;
    for (const char *at = line; length < MAX_NAME - 1; at++) {
        if (wfx_is_letter(*at))
            name[length++] = *at;
        else if (length && is_near(name, command))
            return at;
        else if (!*at || *at == ':' || isdigit((unsigned char)*at))
            break;
    }
    return NULL;
}

/* Whether `test` holds from the start of any word or number on. */
static bool anywhere(const char *line, bool (*test)(wfx_scanner at))
{
    for (const char *at = line; *at; at++) {
        const bool inside = at > line && (wfx_is_letter(*at) ? wfx_is_letter(at[-1])
                                                             : isalnum((unsigned char)at[-1]));
        if (!inside && !isblank((unsigned char)*at) && test((wfx_scanner){.at = at}))
            return true;
    }
    return false;
}

static bool scan_either(wfx_scanner *at, const char *word, const char *other)
{
    return wfx_scan_word(at, word) || wfx_scan_word(at, other);
}

static bool scan_any_number(wfx_scanner *at)
{
    return wfx_scan_number(at, &(double){0});
}

static bool is_filter_part(wfx_scanner at)
{
    if (wfx_scan_word(&at, "Fc"))
        return scan_any_number(&at);
    if (scan_either(&at, "ON", "OFF"))
        return (wfx_scan_word(&at, "IIR") || wfx_filter_type_scan(&at, &(wfx_filter_line){0})) &&
               strpbrk(at.at, "0123456789");
    if (scan_either(&at, "True", "False"))
        return scan_either(&at, "Auto", "Manual");
    double hz, db;
    return wfx_scan_number(&at, &hz) && wfx_scan_number(&at, &db) && wfx_scan_word(&at, ";") &&
           scan_any_number(&at);
}

bool wfx_line_resembles_setting(const char *line)
{
    static const char *const commands[] = {"Preamp", "Filter", "GraphicEQ"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        wfx_scanner rest = {.at = wfx_line_after_near(line, commands[i])};
        if (rest.at &&
            (scan_either(&rest, ":", "=") ? !wfx_scan_end(&rest) : scan_any_number(&rest)))
            return true;
    }
    return anywhere(line, is_filter_part);
}

static bool is_value(wfx_scanner at)
{
    double number;
    if (scan_either(&at, ":", "="))
        return !wfx_scan_end(&at) && strchr("+-", *at.at) && scan_any_number(&at);
    if (wfx_scan_word(&at, "Gain"))
        return scan_any_number(&at);
    if (!wfx_scan_number(&at, &number))
        return false;
    return wfx_scan_word(&at, "dB") || (wfx_scan_word(&at, "Hz") && number < LOWEST_RATE_HZ) ||
           (wfx_scan_word(&at, "kHz") && 1000 * number < LOWEST_RATE_HZ);
}

/* As in a row of a table, but not in a date. */
static bool is_bare_numbers(const char *line)
{
    const char *gap = strpbrk(line, " \t;,");
    return !line[strspn(line, "0123456789+-.,; \t")] && gap && strpbrk(gap, "0123456789");
}

bool wfx_line_has_values(const char *line)
{
    /* anywhere() does not stop at a colon that follows a word. */
    const char *colon = strpbrk(line, ":=");
    return anywhere(line, is_value) || (colon && is_value((wfx_scanner){.at = colon})) ||
           is_bare_numbers(line);
}
