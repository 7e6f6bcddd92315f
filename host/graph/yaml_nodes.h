/* A preset's YAML while it is read: its nodes, and mistakes that name their lines. Scalars are
 * read as the text that they are, so YAML 1.1 never turns `on` into a boolean. */
#ifndef WFX_GRAPH_YAML_NODES_H
#define WFX_GRAPH_YAML_NODES_H

#include "host/graph/builder.h"
#include "host/graph/document.h"

typedef struct wfx_yaml {
    const char *path;
    yaml_document_t document;
    wfx_builder *builder;
    wfx_error *err;
} wfx_yaml;

static inline yaml_node_t *wfx_yaml_node(wfx_yaml *in, int index)
{
    return yaml_document_get_node(&in->document, index);
}

/* NULL for a list or a mapping. */
static inline const char *wfx_yaml_text(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* Finds the value of a key that may be given once, or leaves *out NULL. Once it has succeeded,
 * every key of the mapping is known to be text. */
wfx_status wfx_yaml_find(wfx_yaml *in, const yaml_node_t *mapping, const char *name,
                         const yaml_node_t **out);

/* "hall.yaml:4"; free() it. */
wfx_status wfx_yaml_place(wfx_yaml *in, const yaml_node_t *node, char **out);

/* Puts this node's file and line before an error that has no location yet. */
wfx_status wfx_yaml_locate(wfx_yaml *in, const yaml_node_t *node, wfx_status status);

#define wfx_yaml_refuse(in, node, ...)                                                   \
    (wfx_error_set((in)->err, __VA_ARGS__), wfx_yaml_locate(in, node, WFX_ERR_ARGUMENT), \
     WFX_ERR_CONTENT)

#endif
