#include "host/graph/spec.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/backend.h"
#include "host/graph/preset.h"
#include "host/graph/preset_search.h"
#include "host/graph/value.h"
#include "host/graph/words.h"

static wfx_status read_source(wfx_builder *builder, const wfx_spec_source *source, wfx_error *err)
{
    if (!source->preset)
        return wfx_words_read(builder, source->words, source->word_count, err);
    if (source->word_count > 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED
                        " cannot go with option 'preset'; a chain is a preset or words, and "
                        "option 'set=ID.KEY=VALUE' changes a preset",
                        source->words[0]);
    wfx_status status = wfx_preset_find(source->preset, &builder->spec->preset_path, err);
    if (status != WFX_OK)
        return status;
    return wfx_preset_read(builder, builder->spec->preset_path, source->preset, err);
}

/* Hands over the builder's spec, if all went well. */
static wfx_status conclude(wfx_builder *builder, wfx_status status, wfx_graph_spec **out)
{
    wfx_builder_release(builder);
    if (status == WFX_OK)
        *out = builder->spec;
    else
        wfx_spec_destroy(builder->spec);
    return status;
}

wfx_status wfx_spec_create(const wfx_spec_source *source, wfx_graph_spec **out, wfx_error *err)
{
    *out = NULL;
    wfx_graph_spec *spec = calloc(1, sizeof *spec);
    if (!spec)
        return wfx_out_of_memory(err);

    wfx_builder builder;
    wfx_builder_init(&builder, source->effects, spec);
    builder.loaders = source->loaders;
    wfx_status status = read_source(&builder, source, err);
    if (status == WFX_OK)
        status = wfx_builder_finish(&builder, source->overrides, source->override_count, err);
    return conclude(&builder, status, out);
}

/* False only when memory runs out. */
static bool copy_text(const char *text, char **copy)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

/* A copy, with the assignment applied unless it is NULL. */
static wfx_status rebuild(const wfx_graph_spec *original, const char *assignment,
                          wfx_graph_spec **out, wfx_edit *edit, wfx_error *err)
{
    *out = NULL;
    wfx_graph_spec *spec = calloc(1, sizeof *spec);
    if (!spec)
        return wfx_out_of_memory(err);

    wfx_builder builder;
    wfx_builder_init(&builder, NULL, spec);
    wfx_status status = copy_text(original->description, &spec->description) &&
                                copy_text(original->preset_path, &spec->preset_path)
                            ? wfx_builder_copy(&builder, original->first, err)
                            : wfx_out_of_memory(err);
    if (status == WFX_OK && assignment)
        status = wfx_builder_override(&builder, assignment, edit, err);
    return conclude(&builder, status, out);
}

wfx_status wfx_spec_edit(const wfx_graph_spec *spec, const char *assignment, wfx_graph_spec **out,
                         wfx_edit *edit, wfx_error *err)
{
    return rebuild(spec, assignment, out, edit, err);
}

wfx_status wfx_spec_copy(const wfx_graph_spec *spec, wfx_graph_spec **out, wfx_error *err)
{
    return rebuild(spec, NULL, out, NULL, err);
}

void wfx_entries_forget_backends(wfx_entry *first)
{
    for (wfx_entry *entry = first; entry; entry = entry->next) {
        entry->host[WFX_KEY_BACKEND].word = WFX_BACKEND_AUTO;
        wfx_entries_forget_backends(entry->members);
    }
}

static void destroy_entries(wfx_entry *entry)
{
    while (entry) {
        wfx_entry *next = entry->next;
        for (size_t key = 0; key < WFX_KEY_COUNT; key++)
            wfx_value_clear(&entry->host[key]);
        for (size_t i = 0; entry->values && i < entry->effect->param_count; i++)
            wfx_value_clear(&entry->values[i]);
        destroy_entries(entry->members);
        free(entry->values);
        free(entry->origin);
        free(entry);
        entry = next;
    }
}

void wfx_spec_destroy(wfx_graph_spec *spec)
{
    if (!spec)
        return;
    destroy_entries(spec->first);
    free(spec->description);
    free(spec->preset_path);
    free(spec);
}
