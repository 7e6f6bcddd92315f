#include "host/graph/reads.h"

#include "host/context/services.h"

static bool find_in_value(const wfx_param *param, const wfx_value *value, wfx_path_visitor *visit,
                          void *context)
{
    for (size_t i = 0; param->type == WFX_PARAM_FILES && i < value->count; i++)
        if (visit(context, value->texts[i]))
            return true;
    for (size_t i = 0; value->cells && i < value->count * value->width; i++)
        if (find_in_value(&param->fields[i % value->width], &value->cells[i], visit, context))
            return true;
    return false;
}

bool wfx_entry_find_file(const wfx_entry *entry, wfx_path_visitor *visit, void *context)
{
    for (size_t i = 0; entry->effect && i < entry->effect->param_count; i++)
        if (find_in_value(&entry->effect->params[i], &entry->values[i], visit, context))
            return true;
    if (!entry->effect || !entry->effect->find_file)
        return false;
    const wfx_services services = wfx_services_of(NULL, 1, (wfx_listener){0});
    return entry->effect->find_file(&services.host, entry->values, visit, context);
}

static bool find_in_entries(const wfx_entry *entry, wfx_path_visitor *visit, void *context)
{
    while (entry && !wfx_entry_find_file(entry, visit, context) &&
           !find_in_entries(entry->members, visit, context))
        entry = entry->next;
    return entry != NULL;
}

bool wfx_spec_find_file(const wfx_graph_spec *spec, wfx_path_visitor *visit, void *context)
{
    return find_in_entries(spec->first, visit, context);
}
