/* An instance's audio callback. It never allocates, locks or logs, and waits only when the host
 * runs faster than real time. */
#ifndef WFX_LV2_RUN_H
#define WFX_LV2_RUN_H

#include "host/lv2/instance.h"

/* Publishes the control ports' values. Returns whether one has moved that takes a load. */
bool daw_read_controls(daw_instance *instance);

void daw_run(LV2_Handle handle, uint32_t frames);

#endif
