/* A chain as the user described it, in words or in YAML: checked against the effects' declared
 * parameters, but with no file opened and no stream format known. */
#ifndef WFX_GRAPH_SPEC_H
#define WFX_GRAPH_SPEC_H

#include "host/graph/edit.h"
#include "host/graph/yaml_writer.h"

typedef struct wfx_spec_source {
    const wfx_descriptor *const *effects; /* those that may be named; ends in NULL */
    const char *preset;                   /* a name or a file; NULL to use the words */
    const char *const *words;
    size_t word_count;
    const char *const *overrides; /* ID.KEY=VALUE, applied in order */
    size_t override_count;
    const wfx_loader *loaders;     /* of the plugins that may be named; NULL for none */
    const char *const *automation; /* ID.KEY=TIME:VALUE,..., applied after the overrides */
    size_t automation_count;
    bool is_shared;     /* several chains share those two lists, so unknown ids are skipped */
    bool may_lack_keys; /* then no key has its default, and the spec serves only to look keys up */
} wfx_spec_source;

/* Release the spec with wfx_spec_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT (words, overrides, automation), WFX_ERR_FILE and WFX_ERR_CONTENT (the
 * preset), WFX_ERR_MEMORY. */
wfx_status wfx_spec_create(const wfx_spec_source *source, wfx_graph_spec **out, wfx_error *err);

/* Whether the chain has the effect that a text beginning with ID.KEY names. */
bool wfx_spec_has_id(const wfx_graph_spec *spec, const char *text);

#endif
