/* What the page can choose from: effects, built-in presets, and the files of the library. */
#ifndef WFX_PAGE_CATALOG_H
#define WFX_PAGE_CATALOG_H

#include <jansson.h>

#include <warpfx/plugin.h>

#include "host/base/listener.h"
#include "host/page/library.h"

/* The message "catalog". It reads the folders, and warns if they hold too much. */
json_t *wfx_catalog_describe(const wfx_library *library, wfx_listener listener);

/* Turns the "path" of an item into a real one. Errors: WFX_ERR_FILE. */
wfx_status wfx_catalog_find_file(const wfx_library *library, const char *item,
                                 char path[static PATH_MAX], wfx_error *err);

/* The same, or the name of a built-in preset. Errors: WFX_ERR_FILE. */
wfx_status wfx_catalog_find_preset(const wfx_library *library, const char *item,
                                   char preset[static PATH_MAX], wfx_error *err);

/* Of an effect, or of a group for NULL. */
const char *wfx_catalog_summary(const wfx_descriptor *effect);

/* The kind of item that suits a key. */
const char *wfx_catalog_kind_for(const wfx_param *param);

#endif
