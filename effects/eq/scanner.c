#include "effects/eq/scanner.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
/* REW writes Latin-1, and the others UTF-8: the no-break space in both, and the narrow one. */
#define NO_BREAK_SPACES "\xA0", "\u00A0", "\u202F"

enum { GROUP_DIGITS = 3, MAX_DIGITS = 30, MAX_EXPONENT = 99 };

static const char *const blanks[] = {" ", "\t", NO_BREAK_SPACES, NULL};
static const char *const minus_signs[] = {"-", "\u2212", NULL};
static const char *const group_marks[] = {NO_BREAK_SPACES, "'", "\u2019", NULL};

/* The length of whichever of them starts the text, or 0. */
static size_t starts_with(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (!strncmp(text, *choices, strlen(*choices)))
            return strlen(*choices);
    return 0;
}

static const char *skip_blanks(wfx_scanner *scanner)
{
    while (starts_with(scanner->at, blanks))
        scanner->at += starts_with(scanner->at, blanks);
    return scanner->at;
}

bool wfx_scan_end(wfx_scanner *scanner)
{
    return !*skip_blanks(scanner);
}

bool wfx_is_letter(char c)
{
    return isascii(c) && isalpha(c);
}

bool wfx_scan_word(wfx_scanner *scanner, const char *word)
{
    const char *at = skip_blanks(scanner);
    for (; *word; word++, at++)
        if (tolower((unsigned char)*at) != tolower(*word) && !(*word == ' ' && *at == '_'))
            return false;
    if (wfx_is_letter(at[-1]) && wfx_is_letter(*at))
        return false;
    scanner->at = at;
    return true;
}

bool wfx_scan_command(wfx_scanner *scanner, const char *name)
{
    wfx_scanner ahead = *scanner;
    if (!wfx_scan_word(&ahead, name))
        return false;
    if (!strcmp(name, "Filter"))
        wfx_scan_number(&ahead, &(double){0});
    if (!wfx_scan_word(&ahead, ":"))
        return false;
    scanner->at = ahead.at;
    return true;
}

const char *wfx_next_line(const char *text)
{
    text += strcspn(text, "\r\n");
    text += *text == '\r';
    return text + (*text == '\n');
}

static unsigned mark_of(char c)
{
    return c == '.' ? WFX_MARK_POINT : c == ',' ? WFX_MARK_COMMA : 0;
}

/* Appends digits to a whole number, and counts them. */
static size_t take_digits(const char **at, double *whole)
{
    size_t count = 0;
    for (; count < MAX_DIGITS && isdigit((unsigned char)**at); count++)
        *whole = *whole * 10 + (*(*at)++ - '0');
    return count;
}

/* Takes an exponent such as E-05, or nothing. */
static double take_exponent(const char **at)
{
    if (**at != 'e' && **at != 'E')
        return 0;
    const char sign = (*at)[1];
    const char *digits = *at + 1 + (sign == '-' || sign == '+');
    double size = 0;
    if (!take_digits(&digits, &size) || size > MAX_EXPONENT)
        return 0;
    *at = digits;
    return sign == '-' ? -size : size;
}

/* Ends a number whose whole part has been taken. */
static bool take_fraction(wfx_scanner *scanner, const char *at, size_t digits, double *number)
{
    const unsigned mark = mark_of(*at);
    size_t decimals = 0;
    if (mark) {
        at++;
        decimals = take_digits(&at, number);
    }
    if (digits + decimals == 0 || isdigit((unsigned char)at[mark_of(*at) != 0]))
        return false;
    *number /= pow(10, (double)decimals - take_exponent(&at));
    scanner->marks |= decimals ? mark : 0;
    scanner->at = at;
    return true;
}

bool wfx_scan_number(wfx_scanner *scanner, double *number)
{
    const char *at = skip_blanks(scanner);
    const size_t minus = starts_with(at, minus_signs);
    at += *at == '+' ? 1 : minus;
    double size = 0;
    const size_t digits = take_digits(&at, &size);
    if (!take_fraction(scanner, at, digits, &size))
        return false;
    *number = minus ? -size : size;
    return true;
}

bool wfx_scan_frequency(wfx_scanner *scanner, bool spaced, wfx_frequency *frequency)
{
    const char *at = skip_blanks(scanner);
    const bool leading_zero = *at == '0';
    *frequency = (wfx_frequency){0};
    const size_t digits = take_digits(&at, &frequency->value);

    const unsigned mark = mark_of(*at);
    const size_t gap = mark || (spaced && *at == ' ') ? 1 : starts_with(at, group_marks);
    if (gap && digits > 0 && digits <= GROUP_DIGITS && !leading_zero &&
        strspn(at + gap, DIGITS) == GROUP_DIGITS &&
        tolower((unsigned char)at[gap + GROUP_DIGITS]) != 'e') {
        at += gap;
        take_digits(&at, &frequency->value);
        if (mark && mark == mark_of(*at))
            return false;
        if (mark && !mark_of(*at)) {
            *frequency = (wfx_frequency){frequency->value / 1000, mark};
            scanner->at = at;
            return true;
        }
    }
    return take_fraction(scanner, at, digits, &frequency->value);
}

wfx_status wfx_frequency_hz(wfx_frequency frequency, unsigned marks, double *hz, wfx_error *err)
{
    *hz = frequency.value;
    if (!frequency.doubtful_mark || marks == frequency.doubtful_mark)
        return WFX_OK;
    *hz = round(frequency.value * 1000);
    if (marks == WFX_MARK_POINT || marks == WFX_MARK_COMMA)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%.0f%c%03.0f could be %.0f Hz or %g Hz, and the other numbers do not tell "
                    "which; write %.0f or %.4f",
                    floor(frequency.value), frequency.doubtful_mark == WFX_MARK_POINT ? '.' : ',',
                    fmod(*hz, 1000), *hz, frequency.value, *hz, frequency.value);
}

wfx_status wfx_setting_check(const char *name, double value, double min, double max, wfx_error *err)
{
    if (value >= min && value <= max)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT, "%s takes %g to %g, not %g; correct it", name, min, max,
                    value);
}

wfx_status wfx_scan_refuse(wfx_scanner *scanner, const char *wanted, wfx_error *err)
{
    if (wfx_scan_end(scanner))
        return wfx_fail(err, WFX_ERR_CONTENT, "the line ends without %s; complete it", wanted);
    return wfx_fail(
        err, WFX_ERR_CONTENT,
        "expected %s, not '%.40s'; correct the line, or start it with # to leave it out", wanted,
        scanner->at);
}
