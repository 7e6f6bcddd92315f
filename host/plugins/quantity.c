#include "host/plugins/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/base/c_locale.h"
#include "host/graph/value.h"

static const struct spelling {
    const char *name, *base;
    double size;
} spellings[] = {
    {"s", "s", 1},     {"sec", "s", 1}, {"ms", "s", 1e-3},  {"msec", "s", 1e-3},
    {"us", "s", 1e-6}, {"Hz", "Hz", 1}, {"kHz", "Hz", 1e3}, {"dB", "dB", 1},
};

bool wfx_quantity_read(const char *text, wfx_quantity *out)
{
    char *end;
    out->number = strtod_l(text, &end, wfx_c_locale());

    /* "-inf dB" is a number, and "Infinite" is a word. */
    const char *first = text + strspn(text, " ");
    if (end == text || isnan(out->number) || isalpha((unsigned char)*first))
        return false;
    const char *point = memchr(text, '.', (size_t)(end - text));
    out->precision = 0.5 * pow(10, point ? -(double)strspn(point + 1, "0123456789") : 0);
    snprintf(out->unit, sizeof out->unit, "%s", end + strspn(end, " "));
    wfx_trim(out->unit);
    return true;
}

static struct spelling spelling_of(const char *unit)
{
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (!strcasecmp(spellings[i].name, unit))
            return spellings[i];
    return (struct spelling){unit, unit, 1};
}

bool wfx_quantity_convert(wfx_quantity *self, const char *unit)
{
    const struct spelling from = spelling_of(self->unit), to = spelling_of(unit);
    if (strcasecmp(from.base, to.base) != 0)
        return false;
    self->number *= from.size / to.size;
    self->precision *= from.size / to.size;
    snprintf(self->unit, sizeof self->unit, "%s", unit);
    return true;
}

bool wfx_quantity_shows(const wfx_quantity *self, double number)
{
    /* Plugins work in float32. */
    return self->number == number ||
           (isfinite(number) &&
            fabs(self->number - number) <= self->precision + 1e-6 * fabs(number));
}
