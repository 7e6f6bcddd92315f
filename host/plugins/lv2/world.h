/* What is known of the installed LV2 plugins. It is read once, and kept. [set-up] */
#ifndef WFX_PLUGINS_LV2_WORLD_H
#define WFX_PLUGINS_LV2_WORLD_H

#include <lilv/lilv.h>

#include "host/plugins/format.h"

/* NULL if there is no memory. The rest needs this to have succeeded. */
LilvWorld *wfx_lv2_world(void);

void wfx_lv2_search(wfx_plugin_found *found, void *context);
void wfx_lv2_locate(const char *uri, char path[static PATH_MAX]);

/* The node for a URI. Never free it. */
const LilvNode *wfx_lv2_node(const char *uri);

/* One value of a property, or NULL. Free it with lilv_node_free(). */
LilvNode *wfx_lv2_get(const LilvNode *subject, const char *property);

/* Whether the property has this URI among its values. */
bool wfx_lv2_has_value(const LilvNode *subject, const char *property, const char *value);

/* Accepts NULL. */
bool wfx_lv2_is(const LilvNode *node, const char *uri);

/* These free the node. They give a copy or NULL, and a number or `otherwise`. */
char *wfx_lv2_take_text(LilvNode *node);
double wfx_lv2_take_number(LilvNode *node, double otherwise);

#endif
