/* CLAP's headers: the whole set, or the part that DPF carries, which has no umbrella header. */
#ifndef WFX_PLUGINS_CLAP_API_H
#define WFX_PLUGINS_CLAP_API_H

#if __has_include(<clap/clap.h>)
#include <clap/clap.h>
#else
#include <clap/entry.h>
#include <clap/ext/audio-ports.h>
#include <clap/ext/latency.h>
#include <clap/ext/params.h>
#include <clap/ext/state.h>
#include <clap/ext/thread-check.h>
#include <clap/plugin-factory.h>
#endif

#endif
