/* What a page asks for, from its JSON to the reply. Nothing in a request is trusted. */
#ifndef WFX_PAGE_REQUESTS_H
#define WFX_PAGE_REQUESTS_H

#include "host/page/page_state.h"

/* Carries out a request, and returns the reply. `sender` tells the open pages apart. `next` is that
 * page's next request, or NULL: a knob that has moved on is not first set to where it was. */
json_t *wfx_request_answer(wfx_page *page, uint64_t sender, json_t *request, const json_t *next);

#endif
