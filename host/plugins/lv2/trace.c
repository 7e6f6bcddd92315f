#include "host/plugins/lv2/trace.h"

#include <string.h>

#include "host/plugins/lv2/plugin.h"
#include "host/plugins/lv2/presets.h"
#include "host/plugins/lv2/stderr_capture.h"
#include "host/plugins/lv2/urids.h"

static void trace_uri(const char *uri, const wfx_tracer *tracer)
{
    char *path = lilv_file_uri_parse(uri, NULL);
    if (path)
        tracer->file(tracer->context, path);
    lilv_free(path);
}

/* lilv shows a state's properties only as Turtle, in which a file is <file:///PATH>. */
static void trace_state(const LilvState *state, const wfx_tracer *tracer)
{
    wfx_stderr_capture capture;
    wfx_stderr_capture_begin(&capture);
    char *turtle = lilv_state_to_string(wfx_lv2_world(), &wfx_lv2_map, &wfx_lv2_unmap, state,
                                        "urn:warpfx:state", NULL);
    wfx_stderr_capture_end(&capture);
    for (char *rest = turtle; rest;) {
        const char *piece = strsep(&rest, "<>");
        if (!strncmp(piece, "file:/", strlen("file:/")))
            trace_uri(piece, tracer);
        else
            tracer->fact(tracer->context, piece);
    }
    lilv_free(turtle);
}

void wfx_lv2_trace(const wfx_plugin_info *info, const char *preset, const char *state_path,
                   const wfx_tracer *tracer)
{
    const LilvPlugin *lilv = ((const wfx_lv2_plugin *)info->own)->lilv;
    tracer->fact(tracer->context, lilv_node_as_uri(lilv_plugin_get_uri(lilv)));
    trace_uri(lilv_node_as_uri(lilv_plugin_get_bundle_uri(lilv)), tracer);
    trace_uri(lilv_node_as_uri(lilv_plugin_get_library_uri(lilv)), tracer);

    LilvState *state = NULL;
    wfx_error unread;
    if (preset)
        wfx_lv2_read_preset(lilv, preset, &state, &unread);
    else if (state_path)
        wfx_lv2_read_state(lilv, state_path, &state, &unread);
    if (state)
        trace_state(state, tracer);
    lilv_state_free(state);
}
