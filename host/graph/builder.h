/* What words, presets and overrides share: entries are added and set one at a time, in the order
 * written. A mistake is WFX_ERR_ARGUMENT, and the caller adds where it was made. */
#ifndef WFX_GRAPH_BUILDER_H
#define WFX_GRAPH_BUILDER_H

#include <warpfx/limits.h>

#include "host/graph/keys.h"

/* Where a key's value came from. A later layer overrides an earlier one. */
typedef enum wfx_layer {
    WFX_LAYER_NONE,
    WFX_LAYER_CHAIN,
    WFX_LAYER_AUTOMATION,
    WFX_LAYER_OVERRIDE
} wfx_layer;

/* An entry that is being built. */
typedef struct wfx_draft {
    wfx_entry *entry;
    wfx_layer *layers; /* one per key, as keys.h numbers them */
} wfx_draft;

typedef struct wfx_builder {
    const wfx_descriptor *const *effects;
    const wfx_loader *loaders; /* may be NULL */
    wfx_graph_spec *spec;
    wfx_draft drafts[WFX_MAX_EFFECTS];
    size_t count;
    wfx_entry **tails[WFX_MAX_GROUP_DEPTH + 1]; /* where the next entry goes, at each depth */
    unsigned depth;
    size_t rows;       /* of all tables */
    size_t text_bytes; /* of all values, which aliases can multiply */
    wfx_layer layer;
    const char *folder; /* put before relative paths: empty, or ending in a slash */
} wfx_builder;

/* The spec is borrowed, and owns every entry from the moment that it is added. */
void wfx_builder_init(wfx_builder *builder, const wfx_descriptor *const *effects,
                      wfx_graph_spec *spec);
void wfx_builder_release(wfx_builder *builder);

/* Adds an effect, or opens a group, which takes the entries that follow until it is ended. */
wfx_status wfx_builder_add(wfx_builder *builder, const char *name, wfx_draft **out, wfx_error *err);
wfx_status wfx_builder_end_group(wfx_builder *builder, wfx_error *err);

/* Adds a plugin. Its selectors may then be set like any key of the chain, to no effect. */
wfx_status wfx_builder_add_plugin(wfx_builder *builder, const wfx_loaded *plugin, wfx_draft **out,
                                  wfx_error *err);

wfx_status wfx_builder_set(wfx_builder *builder, wfx_draft *draft, const char *key,
                           const char *text, wfx_error *err);

/* Makes a key's value a table of zeroed rows, for the caller to fill. */
wfx_status wfx_builder_table(wfx_builder *builder, wfx_draft *draft, const char *key, size_t rows,
                             wfx_value **out, wfx_error *err);

/* wfx_value_parse(), with paths taken from the builder's folder. */
wfx_status wfx_builder_parse(wfx_builder *builder, const wfx_param *param, const char *text,
                             wfx_value *value, wfx_error *err);

/* Once the chain is complete: gives an id to each entry that has none. */
wfx_status wfx_builder_name(wfx_builder *builder, wfx_error *err);

/* These apply ID.KEY=VALUE and ID.KEY=TIME:VALUE,..., once every entry has its id. */
wfx_status wfx_builder_override(wfx_builder *builder, const char *assignment, wfx_error *err);
wfx_status wfx_builder_automate(wfx_builder *builder, const char *assignment, wfx_error *err);

/* Fills in ids and defaults. An entry from a preset that lacks a required key is WFX_ERR_CONTENT.
 */
wfx_status wfx_builder_finish(wfx_builder *builder, wfx_error *err);

#endif
