#include "host/plugins/control_text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "host/graph/phrase.h"
#include "host/plugins/quantity.h"

/* A bare number is always the control's raw value. With this prefix, it is the value that the
 * plugin displays. */
#define SHOWN_PREFIX "shown:"

static double decibels(double factor)
{
    return 20 * log10(factor);
}

/* Calf and many others do not mark their gains. A name for a level is not enough, as it may run
 * from 0 to 1 or to 100 on any curve; but only a factor has a range such as 1/64 to 64, or 0 to 4.
 */
static bool is_gain(const wfx_plugin_control *control)
{
    static const char *const names[] = {"gain",  "level",  "thresh", "volume", "makeup", "amount",
                                        "input", "output", "limit",  "knee",   "dry",    "wet"};
    if (control->is_gain)
        return true;
    if (control->type != WFX_CONTROL_NUMBER || control->unit != WFX_UNIT_NONE ||
        control->shown_min || control->min < 0 || control->min > 1 || control->max < 1)
        return false;
    const double doublings = log2(control->max);
    const bool has_factors = (control->min > 0 && control->min < 0.1) || isinf(control->max) ||
                             (doublings == round(doublings) && doublings >= 1 && doublings <= 6);
    for (size_t i = 0; has_factors && i < sizeof names / sizeof *names; i++)
        if (strcasestr(control->name, names[i]) ||
            (control->symbol && strcasestr(control->symbol, names[i])))
            return true;
    return false;
}

static wfx_status parse_gain(const wfx_plugin_control *control, const wfx_param *param,
                             const char *text, double level_db, double *number, wfx_error *err)
{
    /* A bound such as 1/1024 is known to its users as -60.2 dB. */
    const double least_db = decibels(control->min), most_db = decibels(control->max),
                 slack_db = 0.05;
    if (level_db < least_db - slack_db || level_db > most_db + slack_db)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s takes %.1f to %.1f dB, not " WFX_QUOTED,
                        param->name, least_db, most_db, text);
    *number = fmin(fmax(pow(10, level_db / 20), param->min), param->max);
    return WFX_OK;
}

/* Where the plugin shows other numbers than the control's own, the refusal gives both. */
static wfx_status refuse(const wfx_plugin_control *control, const wfx_param *param,
                         const char *text, wfx_error *err)
{
    if (!control->shown_min || param->words[0])
        return WFX_ERR_ARGUMENT;
    wfx_quantity most;
    const bool has_unit = wfx_quantity_read(control->shown_max, &most) && *most.unit;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "%s takes %.10g to %.10g, which the plugin shows as %s to %s, not " WFX_QUOTED
                    "; give a value that it shows %s",
                    param->name, param->min, param->max, control->shown_min, control->shown_max,
                    text, has_unit ? "with its unit" : "after '" SHOWN_PREFIX "'");
}

wfx_status wfx_control_text_parse(const wfx_plugin_info *info, size_t index, const wfx_param *param,
                                  const char *text, double *number, wfx_error *err)
{
    const wfx_plugin_control *control = &info->controls[index];
    const bool is_shown = !strncasecmp(text, SHOWN_PREFIX, strlen(SHOWN_PREFIX));
    wfx_quantity typed;
    const bool is_quantity = wfx_quantity_read(text, &typed);
    if (is_quantity && !strcasecmp(typed.unit, "dB") && is_gain(control))
        return parse_gain(control, param, text, typed.number, number, err);
    /* If the control has a unit or labels, there is no need to ask the plugin. */
    const bool is_settled =
        param->unit != WFX_UNIT_NONE || (is_quantity ? !*typed.unit : param->words[0] != NULL);
    if (!info->format->parse || (is_settled && !is_shown))
        return refuse(control, param, text, err);

    wfx_error cause;
    wfx_formats_lock();
    const wfx_status status = info->format->parse(
        info, index, text + (is_shown ? strlen(SHOWN_PREFIX) : 0), number, &cause);
    wfx_formats_unlock();
    if (status == WFX_ERR_ARGUMENT)
        return refuse(control, param, text, err);
    if (status != WFX_OK)
        return wfx_fail(err, status, "%s", cause.message);
    *number = fmin(fmax(*number, param->min), param->max);
    return WFX_OK;
}
