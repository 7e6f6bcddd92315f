/* The message "status": all that a page shows besides the chain and its meters. */
#ifndef WFX_PAGE_STATUS_H
#define WFX_PAGE_STATUS_H

#include "host/page/page_state.h"

json_t *wfx_status_describe(wfx_page *page);

#endif
