/* Values as a user would type them. The decimal point is the locale's. */
#ifndef WFX_GRAPH_VALUE_TEXT_H
#define WFX_GRAPH_VALUE_TEXT_H

#include "host/graph/value.h"

/* The fewest digits that are exact, and the unit unless the two would read as one of the words. */
wfx_phrase wfx_number_text(const wfx_param *param, double number);

/* "-12dB", "off", "1,3" or a path. Commas separate the items of a list, and semicolons its rows. It
 * is empty for a table, and for a plugin's control that has not been set. */
wfx_phrase wfx_value_text(const wfx_param *param, const wfx_value *value);

#endif
