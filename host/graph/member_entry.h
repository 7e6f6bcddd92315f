/* The entry of an effect's member, which is in no spec, and so has no key that can be set. */
#ifndef WFX_GRAPH_MEMBER_ENTRY_H
#define WFX_GRAPH_MEMBER_ENTRY_H

#include "host/graph/entry.h"

/* Its id is the parent effect's id and the member's number, as in apo:2. It borrows from the
 * member. free() it; NULL if memory ran out. */
wfx_entry *wfx_member_entry_create(const wfx_entry *whole, const wfx_member *member, size_t number);

#endif
