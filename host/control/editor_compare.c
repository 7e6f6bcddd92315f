/* The editor's live A/B: adding side B, keeping it in step with side A, and removing it. */
#include "host/base/library.h"
#include "host/control/editor.h"
#include "host/control/editor_state.h"
#include "host/graph/crossover.h"

/* Side B, if it was added as a copy of this chain; or NULL. */
static wfx_processor *copy_of(const wfx_editor *editor, size_t chain)
{
    return editor->comparison == WFX_COMPARES_BACKENDS && chain == editor->seen_entry
               ? wfx_sides_processor(editor->sides, 1)
               : NULL;
}

/* Two back ends can only be compared while they run the same chain. */
static void end_if_failed(wfx_editor *editor, wfx_status status)
{
    if (status == WFX_OK)
        return;
    wfx_tell(editor->options.listener, WFX_WARNING, "side B cannot follow the change: %s",
             wfx_last_error());
    wfx_editor_end_comparison(editor);
}

void wfx_editor_mirror_key(wfx_editor *editor, size_t chain, const char *key, const char *value)
{
    wfx_processor *copy = copy_of(editor, chain);
    if (copy)
        end_if_failed(editor, wfx_processor_set(copy, key, value));
}

void wfx_editor_mirror_chain(wfx_editor *editor, size_t chain)
{
    wfx_processor *copy = copy_of(editor, chain);
    if (copy)
        end_if_failed(editor, wfx_processor_load(
                                  copy, wfx_processor_spec(wfx_editor_processor(editor, chain))));
}

void wfx_editor_end_preset_comparison(wfx_editor *editor)
{
    if (editor->comparison == WFX_COMPARES_CHAINS)
        wfx_editor_end_comparison(editor);
}

void wfx_editor_check_crossovers(wfx_editor *editor)
{
    if (editor->comparison != WFX_COMPARES_CHAINS ||
        !wfx_processor_plan(wfx_editor_processor(editor, editor->seen_entry))->is_crossover ||
        wfx_processor_plan(wfx_sides_processor(editor->sides, 1))->is_crossover)
        return;
    wfx_tell(editor->options.listener, WFX_WARNING,
             "ended the comparison, since only side A splits the sound: " WFX_CROSSOVER_RISK);
    wfx_editor_end_comparison(editor);
}

static wfx_status make_side(const wfx_editor *editor, const wfx_graph_spec *spec,
                            wfx_backend backend, wfx_processor **out, wfx_error *err)
{
    wfx_processor *a = wfx_editor_processor(editor, editor->seen_entry);
    wfx_graph_spec *copy;
    wfx_status status = wfx_spec_copy(spec ? spec : wfx_processor_spec(a), &copy, err);
    if (status != WFX_OK)
        return status;
    if (spec)
        wfx_pedals_apply(editor->pedals, copy);
    status = editor->options.make_side(editor->options.context, copy, backend, out, err);
    wfx_spec_destroy(copy);
    return status;
}

wfx_status wfx_editor_compare(wfx_editor *editor, const wfx_graph_spec *spec, wfx_backend backend,
                              wfx_error *err)
{
    if (editor->options.has_two_sides)
        return wfx_fail(err, WFX_ERR_CONTENT, "there are two sides already; compare those");
    wfx_processor *b;
    wfx_status status = make_side(editor, spec, backend, &b, err);
    if (status != WFX_OK)
        return status;
    wfx_editor_end_comparison(editor);
    status = wfx_sides_add(editor->sides, b, err);
    if (status != WFX_OK)
        return status;
    editor->comparison = spec ? WFX_COMPARES_CHAINS : WFX_COMPARES_BACKENDS;
    editor->map_revision++;
    wfx_editor_tell(editor, NULL, "comparing two sides");
    return WFX_OK;
}

void wfx_editor_end_comparison(wfx_editor *editor)
{
    if (editor->comparison == WFX_COMPARES_NOTHING || editor->comparison == WFX_COMPARES_SIDES)
        return;
    wfx_sides_remove(editor->sides);
    editor->comparison = WFX_COMPARES_NOTHING;
    wfx_editor_tell(editor, NULL, "ended the comparison");
}

wfx_status wfx_editor_hear(wfx_editor *editor, size_t side, wfx_error *err)
{
    if (editor->comparison == WFX_COMPARES_NOTHING)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "there is only one side; start warpfx with option 'b' or option 'b-preset'");
    wfx_sides_select(editor->sides, side != 0);
    wfx_editor_tell(editor, "side", "hearing %s", side ? "B" : "A");
    return WFX_OK;
}
