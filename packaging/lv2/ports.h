/* From the keys that the library declares to control ports. */
#ifndef WFX_PACKAGING_PORTS_H
#define WFX_PACKAGING_PORTS_H

#include <warpfx/warpfx.h>

#include "host/lv2/description.h"

typedef struct port {
    daw_control control;
    const wfx_param *param;
    float least, most; /* of its slider */
    bool is_logarithmic;
} port;

typedef struct plugin {
    const char *name, *class, *comment;
    const char *file_key, *file_comment;
    size_t port_count;
    port ports[DAW_MAX_CONTROLS];
} plugin;

static inline bool plays_presets(const plugin *self)
{
    return self->port_count == 0;
}

/* Gives the plugin a port for each key of the processor's one effect that a number can set. */
void add_ports(plugin *self, wfx_processor *processor);

float port_value(const port *self, const wfx_value *value);

#endif
