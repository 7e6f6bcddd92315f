#include "host/page/comparison.h"

#include "host/page/json.h"

static bool uses_gpu(const wfx_editor *editor, size_t side)
{
    return wfx_processor_plan(wfx_sides_processor(wfx_editor_sides(editor), side))->gpu_visits > 0;
}

wfx_status wfx_compare_backends(wfx_editor *editor, wfx_backend gpu, wfx_error *err)
{
    const wfx_backend other = uses_gpu(editor, 0) ? WFX_BACKEND_CPU : gpu;
    if (other == WFX_BACKEND_AUTO)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "there is no GPU to compare with; see 'warpfx list backends'");
    const wfx_status status = wfx_editor_compare(editor, NULL, other, err);
    if (status != WFX_OK || uses_gpu(editor, 0) || uses_gpu(editor, 1))
        return status;
    wfx_editor_end_comparison(editor);
    return wfx_fail(err, WFX_ERR_DEVICE,
                    "nothing in this chain would run on the GPU; add a reverb or a long IR");
}

wfx_status wfx_compare_with_saved(wfx_editor *editor, wfx_error *err)
{
    return wfx_editor_compare(editor, wfx_editor_state_of(editor).loaded, WFX_BACKEND_AUTO, err);
}

json_t *wfx_comparison_describe(const wfx_editor *editor)
{
    const wfx_comparison kind = wfx_editor_state_of(editor).comparison;
    if (kind == WFX_COMPARES_NOTHING)
        return json_null();
    const char *const words[][3] = {
        [WFX_COMPARES_BACKENDS] = {"backend", uses_gpu(editor, 0) ? "GPU" : "CPU",
                                   uses_gpu(editor, 1) ? "GPU" : "CPU"},
        [WFX_COMPARES_CHAINS] = {"saved", "Edited",
                                 wfx_editor_state_of(editor).preset ? "Saved" : "As started"},
        [WFX_COMPARES_SIDES] = {"sides", "A", "B"}};
    const wfx_sides_status sides = wfx_sides_status_of(wfx_editor_sides(editor));
    return json_pack("{ss s[ss] si s[oo] sb}",                //
                     "what", words[kind][0],                  //
                     "names", words[kind][1], words[kind][2], //
                     "heard", (int)sides.heard,               //
                     "gains_db", wfx_json_rounded(sides.gains_db[0], 1),
                     wfx_json_rounded(sides.gains_db[1], 1), //
                     "matched", sides.matched);
}
