/* An instance's audio callback. In real time it never allocates, locks, waits or logs. */
#ifndef WFX_LV2_RUN_H
#define WFX_LV2_RUN_H

#include "host/lv2/instance.h"

/* Publishes the control ports' values. Returns whether one has moved that does not glide. */
bool daw_read_controls(daw_instance *instance);

void daw_run(LV2_Handle handle, uint32_t frames);

#endif
