/* Values as the page's messages have them. */
#ifndef WFX_PAGE_JSON_H
#define WFX_PAGE_JSON_H

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WFX_FLOOR_DB = -120 };

/* JSON's null from NULL. In text that is not UTF-8, each byte beyond ASCII becomes a "?". */
static inline json_t *wfx_json_text(const char *text)
{
    json_t *string = text ? json_string(text) : NULL;
    char *copy = text && !string ? strdup(text) : NULL;
    for (char *at = copy; at && *at; at++)
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
    string = copy ? json_string(copy) : string;
    free(copy);
    return string ? string : json_null();
}

/* JSON has no NaN and no infinity, so those are null. */
static inline json_t *wfx_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static inline json_t *wfx_json_rounded(double number, int decimals)
{
    return wfx_json_number(round(number * pow(10, decimals)) / pow(10, decimals));
}

/* A power ratio, in dB. */
static inline json_t *wfx_json_db(double power)
{
    return wfx_json_rounded(fmax(10 * log10(power), WFX_FLOOR_DB), 2);
}

/* Gives *held a new value, which it takes over. An equal one stays, so that its address tells
 * whether it has changed. */
static inline void wfx_json_renew(json_t **held, json_t *value)
{
    const int same = *held && json_equal(*held, value);
    json_decref(same ? value : *held);
    *held = same ? *held : value;
}

#endif
