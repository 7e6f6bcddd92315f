#include "host/graph/automation.h"

#include <stdlib.h>
#include <string.h>

#include "host/graph/controls.h"

const wfx_param wfx_point_time = {"a point's time", .unit = WFX_UNIT_SECONDS, .needs_unit = true,
                                  .max = 1e6};

static bool can_be_automated(const wfx_param *param)
{
    return param->glides && (param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER);
}

static wfx_status refuse_key(const wfx_entry *entry, size_t refused, wfx_error *err)
{
    wfx_hint hint = {.typed = ""};
    for (size_t key = 0; key < wfx_key_count(entry); key++)
        if (wfx_key_is_offered(entry, key) && can_be_automated(wfx_key_param(entry, key)))
            wfx_hint_offer(&hint, wfx_key_param(entry, key)->name);
    hint.nearest = NULL;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "%s is not a number that glides, so it cannot be automated; %s",
                    wfx_key_param(entry, refused)->name, wfx_hint_phrase(&hint).text);
}

/* Cuts `text` up in place. */
static wfx_status parse_point(const wfx_loaded *plugin, const wfx_param *param, char *text,
                              wfx_point *point, wfx_error *err)
{
    if (!strchr(text, ':'))
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            WFX_QUOTED
            " is not a point; write TIME:VALUE, with commas between points, as in 0s:-60dB,2s:0dB",
            text);
    wfx_value time = {0}, value = {0};
    wfx_status status = wfx_value_parse(&wfx_point_time, wfx_trim(strsep(&text, ":")), &time, err);
    if (status == WFX_OK)
        status = plugin ? wfx_control_parse(plugin, param, wfx_trim(text), &value, err)
                        : wfx_value_parse(param, wfx_trim(text), &value, err);
    if (status == WFX_OK && value.word != WFX_NO_WORD)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "a point takes a number from %.10g to %.10g%s, not " WFX_QUOTED, param->min,
                        param->max, wfx_unit_name(param->unit), wfx_trim(text));
    *point = (wfx_point){time.number, value.number};
    return status;
}

wfx_status wfx_automation_parse(wfx_entry *entry, size_t key, const char *text, wfx_error *err)
{
    if (!can_be_automated(wfx_key_param(entry, key)))
        return refuse_key(entry, key, err);
    if (wfx_key_value(entry, key)->count || strchr(text, ';'))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s can be automated only as one number; give it once, with commas between "
                        "the points",
                        wfx_key_param(entry, key)->name);
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    wfx_point *points = calloc(count, sizeof *points);
    char *copy = strdup(text), *rest = copy;
    wfx_status status = points && copy ? WFX_OK : wfx_out_of_memory(err);
    for (size_t i = 0; i < count && status == WFX_OK; i++) {
        status = parse_point(entry->plugin, wfx_key_param(entry, key), strsep(&rest, ","),
                             &points[i], err);
        if (status == WFX_OK && i > 0 && points[i].seconds < points[i - 1].seconds)
            status =
                wfx_fail(err, WFX_ERR_ARGUMENT,
                         "the point at %.10gs follows one at %.10gs; put them in order of time",
                         points[i].seconds, points[i - 1].seconds);
    }
    if (status == WFX_OK)
        status = wfx_entry_automate(entry, key, points, count, err);
    if (status == WFX_OK)
        *wfx_key_value(entry, key) = (wfx_value){.word = WFX_NO_WORD, .number = points[0].number};
    free(points);
    free(copy);
    return status;
}

size_t wfx_points_after(const wfx_point *points, size_t count, double seconds)
{
    size_t first = 0;
    while (first < count) {
        const size_t middle = (first + count) / 2;
        if (points[middle].seconds > seconds)
            count = middle;
        else
            first = middle + 1;
    }
    return first;
}

double wfx_points_at(const wfx_point *points, size_t count, double seconds)
{
    const size_t next = wfx_points_after(points, count, seconds);
    if (next == 0 || next == count)
        return points[next ? next - 1 : 0].number;
    const wfx_point from = points[next - 1], to = points[next];
    return from.number +
           (to.number - from.number) * (seconds - from.seconds) / (to.seconds - from.seconds);
}
