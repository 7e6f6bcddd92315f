/* A number and its unit, as a plugin shows them or a user types them. */
#ifndef WFX_PLUGINS_QUANTITY_H
#define WFX_PLUGINS_QUANTITY_H

#include <stdbool.h>

typedef struct wfx_quantity {
    double number;
    double precision; /* half of its last digit */
    char unit[32];    /* may be empty */
} wfx_quantity;

/* False unless the text begins with a number. */
bool wfx_quantity_read(const char *text, wfx_quantity *out);

/* Changes it to another spelling of its unit, such as s for ms. False if that is another unit. */
bool wfx_quantity_convert(wfx_quantity *self, const char *unit);

/* Whether a number would be shown as it is. */
bool wfx_quantity_shows(const wfx_quantity *self, double number);

#endif
