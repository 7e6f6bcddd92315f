/* Writes the bundle's Turtle. */
#ifndef WFX_PACKAGING_TURTLE_H
#define WFX_PACKAGING_TURTLE_H

#include "packaging/lv2/ports.h"

typedef struct bundle {
    FILE *manifest, *plugins, *presets;
} bundle;

void write_prefixes(const bundle *files);
void write_plugin(const bundle *files, const plugin *self);

/* `values` has one for each port. A plugin that plays presets is given the file of that name. */
void write_preset(const bundle *files, const plugin *self, const char *name, const float *values);

#endif
