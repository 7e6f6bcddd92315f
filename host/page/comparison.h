/* The two comparisons that the page offers. The editor plays them, level-matched. [main-thread] */
#ifndef WFX_PAGE_COMPARISON_H
#define WFX_PAGE_COMPARISON_H

#include <jansson.h>

#include "host/control/editor.h"

/* Side B is the chain on the CPU if it is on a GPU now, and else on `gpu`, which is
 * WFX_BACKEND_AUTO if there is none. Errors: WFX_ERR_DEVICE, and those of wfx_editor_compare(). */
wfx_status wfx_compare_backends(wfx_editor *editor, wfx_backend gpu, wfx_error *err);

/* Side B is the chain as it was last loaded or saved. Errors: those of wfx_editor_compare(). */
wfx_status wfx_compare_with_saved(wfx_editor *editor, wfx_error *err);

/* The member "compare" of the message "status". */
json_t *wfx_comparison_describe(const wfx_editor *editor);

#endif
