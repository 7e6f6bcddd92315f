/* The files that a spec's effects are given, and those that these name in turn. */
#ifndef WFX_GRAPH_READS_H
#define WFX_GRAPH_READS_H

#include "host/graph/entry.h"

/* Visits each in the spec's order until one returns true, and says whether one did. */
bool wfx_spec_find_file(const wfx_graph_spec *spec, wfx_path_visitor *visit, void *context);

/* The same for one effect. */
bool wfx_entry_find_file(const wfx_entry *entry, wfx_path_visitor *visit, void *context);

#endif
