#include "host/graph/spec.h"

#include <stdlib.h>
#include <string.h>

#include "host/graph/preset.h"
#include "host/graph/preset_search.h"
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

bool wfx_spec_has_id(const wfx_graph_spec *spec, const char *text)
{
    wfx_phrase id = {0};
    wfx_phrase_add(&id, "%.*s", (int)strcspn(text, ".="), text);
    return wfx_entries_find(spec->first, id.text) != NULL;
}

static wfx_status apply_options(wfx_builder *builder, const wfx_spec_source *source, wfx_error *err)
{
    builder->layer = WFX_LAYER_OVERRIDE;
    for (size_t i = 0; i < source->override_count; i++) {
        if (source->is_shared && !wfx_spec_has_id(builder->spec, source->overrides[i]))
            continue;
        const wfx_status status = wfx_builder_override(builder, source->overrides[i], err);
        if (status != WFX_OK)
            return wfx_fail(err, status, "option 'set' %.200s: %s", source->overrides[i],
                            err->message);
    }
    for (size_t i = 0; i < source->automation_count; i++) {
        if (source->is_shared && !wfx_spec_has_id(builder->spec, source->automation[i]))
            continue;
        const wfx_status status = wfx_builder_automate(builder, source->automation[i], err);
        if (status != WFX_OK)
            return wfx_fail(err, status, "option 'automate' %.200s: %s", source->automation[i],
                            err->message);
    }
    return WFX_OK;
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
        status = wfx_builder_name(&builder, err);
    if (status == WFX_OK)
        status = apply_options(&builder, source, err);
    if (status == WFX_OK && !source->may_lack_keys)
        status = wfx_builder_finish(&builder, err);
    wfx_builder_release(&builder);
    if (status == WFX_OK)
        *out = spec;
    else
        wfx_spec_destroy(spec);
    return status;
}
