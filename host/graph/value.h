/* Text into values, as a parameter's declaration says. The result never depends on the locale. */
#ifndef WFX_GRAPH_VALUE_H
#define WFX_GRAPH_VALUE_H

#include <warpfx/param.h>

#include "host/graph/phrase.h"

/* Whether a key may be given again, to add to its value. */
static inline bool wfx_param_is_list(const wfx_param *param)
{
    return param->type == WFX_PARAM_FILES || param->type == WFX_PARAM_ROWS ||
           (param->type == WFX_PARAM_NUMBER && param->repeats);
}

/* Fills a value that is zeroed or cleared; a list's item is added to those that it already holds.
 * Release it with wfx_value_clear(), even after a failure.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_value_parse(const wfx_param *param, const char *text, wfx_value *value,
                           wfx_error *err);

/* The same, with a relative path taken from `folder`, which is empty or ends in a slash. */
wfx_status wfx_value_parse_in(const char *folder, const wfx_param *param, const char *text,
                              wfx_value *value, wfx_error *err);

/* NaN equals NaN, and where a table's rows were written does not count. */
bool wfx_values_equal(const wfx_value *a, const wfx_value *b);

/* Release the copy with wfx_value_clear(), even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_value_copy(const wfx_value *value, wfx_value *copy, wfx_error *err);

void wfx_value_clear(wfx_value *value);

/* Cuts the white space off both ends, in place. */
char *wfx_trim(char *text);

/* The index of `text`, in any letter case, in a list that is NULL or ends in NULL; or else
 * WFX_NO_WORD. */
int wfx_word_find(const char *const *words, const char *text);

/* What a parameter takes, for people: "0 to 10000 ms, or onset". */
wfx_phrase wfx_param_accepts(const wfx_param *param);

/* "dB", or "" for WFX_UNIT_NONE. */
const char *wfx_unit_name(wfx_unit unit);

#endif
