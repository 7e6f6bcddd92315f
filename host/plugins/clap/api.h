/* CLAP's headers: the whole set, or the part that DPF carries, which has no umbrella header. */
#ifndef WFX_PLUGINS_CLAP_API_H
#define WFX_PLUGINS_CLAP_API_H

#if __has_include(<clap/clap.h>)
#include <clap/clap.h>
#else
#include <clap/entry.h>
#include <clap/ext/audio-ports.h>
#include <clap/ext/latency.h>
#include <clap/ext/note-ports.h>
#include <clap/ext/params.h>
#include <clap/ext/state.h>
#include <clap/ext/thread-check.h>
#include <clap/ext/timer-support.h>
#include <clap/plugin-factory.h>

/* The render and tail extensions, which DPF leaves out. */
#define CLAP_EXT_RENDER "clap.render"
enum { CLAP_RENDER_REALTIME, CLAP_RENDER_OFFLINE };
typedef int32_t clap_plugin_render_mode;
typedef struct clap_plugin_render {
    bool (*has_hard_realtime_requirement)(const clap_plugin_t *plugin);
    bool (*set)(const clap_plugin_t *plugin, clap_plugin_render_mode mode);
} clap_plugin_render_t;

#define CLAP_EXT_TAIL "clap.tail"
typedef struct clap_plugin_tail {
    uint32_t (*get)(const clap_plugin_t *plugin);
} clap_plugin_tail_t;
#endif

#endif
