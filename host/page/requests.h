/* What a page asks for, from its JSON to the reply. Nothing in a request is trusted.
 *
 * A request has a number, `request`, and its `do` says what else it takes:
 *
 *   set               `key`, and a `number`, `text` or `path`. Requests with the same `gesture` are
 *                     one undo step.
 *   add               An `effect` or the id of a `plugin`, its `parent` and `index`, and any
 *                     `path`.
 *   remove, move      `id`, and for a move the new `parent` and `index`.
 *   undo, redo, scan  Nothing.
 *   load, select      A preset's `path`, or a setlist's `index`.
 *   save              `name` and `replace`.
 *   bypass, record    `on`.
 *   tempo             `bpm`.
 *   compare           `what`: "backend", "saved" or null.
 *   hear              `side`: 0 or 1.
 *   learn, forget     `key`, or null to stop learning.
 */
#ifndef WFX_PAGE_REQUESTS_H
#define WFX_PAGE_REQUESTS_H

#include "host/page/page_state.h"

/* Carries out a request, and returns the reply. `sender` tells the open pages apart. `next` is that
 * page's next request, or NULL: a knob that has moved on is not first set to where it was. */
json_t *wfx_request_answer(wfx_page *page, uint64_t sender, json_t *request, const json_t *next);

#endif
