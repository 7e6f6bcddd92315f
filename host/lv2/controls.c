#include "host/lv2/controls.h"

#include <math.h>
#include <stdio.h>

#include "host/base/c_locale.h"

enum { FLOAT_DIGITS = 7 };

/* Recovers the decimal that the user typed, such as 0.371. The nearest float differs by enough to
 * move a plate's modes. */
static double as_typed(double number)
{
    if (fabs(number) < 1e-9)
        return 0;
    const double scale = pow(10, FLOAT_DIGITS - 1 - floor(log10(fabs(number))));
    return round(number * scale) / scale;
}

double daw_control_number(const daw_control *control, float value)
{
    if (control->point_count && value <= control->points[0].value)
        return -INFINITY;
    const double number = fmin(fmax(value, control->min), control->max);
    const double rounded = control->type == WFX_PARAM_INTEGER ? round(number) : as_typed(number);
    return fmin(fmax(rounded, control->min), control->max);
}

daw_word daw_number_word(const char *key, double number, const char *unit)
{
    locale_t hosts = uselocale(wfx_c_locale());
    daw_word word;
    snprintf(word.text, sizeof word.text, "%s%s%.*g%s", key ? key : "", key ? "=" : "",
             FLOAT_DIGITS, number, unit);
    uselocale(hosts);
    return word;
}

daw_word daw_control_word(const daw_control *control, float value)
{
    const bool is_number = control->type == WFX_PARAM_NUMBER || control->type == WFX_PARAM_INTEGER;
    const double number = is_number ? daw_control_number(control, value) : -INFINITY;
    if (number != -INFINITY)
        return daw_number_word(control->key, number, control->unit);

    const daw_point *point = control->points, *last = point + control->point_count - 1;
    while (point < last && value > (point[0].value + point[1].value) / 2)
        point++;
    daw_word word;
    snprintf(word.text, sizeof word.text, "%s=%s", control->key, point->word);
    return word;
}
