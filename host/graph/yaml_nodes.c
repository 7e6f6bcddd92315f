#include "host/graph/yaml_nodes.h"

#include <string.h>
#include <strings.h>

wfx_status wfx_yaml_locate(wfx_yaml *in, const yaml_node_t *node, wfx_status status)
{
    if (status != WFX_ERR_ARGUMENT)
        return status;
    return wfx_fail(in->err, WFX_ERR_CONTENT, "%s:%zu: %s", in->path, node->start_mark.line + 1,
                    in->err->message);
}

wfx_status wfx_yaml_place(wfx_yaml *in, const yaml_node_t *node, char **out)
{
    char *place;
    if (asprintf(&place, "%s:%zu", in->path, node->start_mark.line + 1) < 0)
        return wfx_out_of_memory(in->err);
    *out = place;
    return WFX_OK;
}

wfx_status wfx_yaml_find(wfx_yaml *in, const yaml_node_t *mapping, const char *name,
                         const yaml_node_t **out)
{
    *out = NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = wfx_yaml_node(in, pair->key);
        if (!wfx_yaml_text(key))
            return wfx_yaml_refuse(in, key, "a key must be a word, not a list or a mapping");
        if (strcasecmp(wfx_yaml_text(key), name) != 0)
            continue;
        if (*out)
            return wfx_yaml_refuse(in, key, "%s is given twice; keep one%s", name,
                                   strcmp(name, "effect") ? ""
                                                          : ", or start the next effect with '- '");
        *out = wfx_yaml_node(in, pair->value);
    }
    return WFX_OK;
}
