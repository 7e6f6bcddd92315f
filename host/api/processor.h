/* What the two kinds of wfx_processor share. Each is a structure that begins with this one. */
#ifndef WFX_API_PROCESSOR_H
#define WFX_API_PROCESSOR_H

#include "host/api/config.h"

enum { WFX_FIGURE_COUNT = WFX_FIGURE_NOT_FINITE + 1 };

typedef struct wfx_figures {
    uint64_t of[WFX_FIGURE_COUNT];
} wfx_figures;

/* What the caller asked for. */
typedef struct wfx_order {
    const wfx_config *config;
    wfx_stream input;
    uint64_t frames; /* offline, of the job; in real time, of a block */
} wfx_order;

/* Arguments have been checked. */
typedef struct wfx_processor_class {
    size_t bytes;

    /* Takes over the spec. close() follows even a failure. */
    wfx_status (*open)(wfx_processor *processor, const wfx_order *order, wfx_graph_spec *spec,
                       wfx_error *err);
    wfx_status (*process)(wfx_processor *processor, const float *const *in, float *const *out,
                          size_t frames, wfx_error *err);
    wfx_status (*set)(wfx_processor *processor, const char *assignment, wfx_error *err);
    wfx_figures (*poll)(wfx_processor *processor);
    const wfx_plan *(*plan)(const wfx_processor *processor);
    void (*close)(wfx_processor *processor);
} wfx_processor_class;

struct wfx_processor {
    const wfx_processor_class *class;
    wfx_audience audience;
    uint32_t inputs, outputs; /* the class sets the outputs */
};

extern const wfx_processor_class wfx_offline_class, wfx_realtime_class;

#endif
