/* The atom ports: the host's choice of a file and its tempo come in, and the file's name goes out.
 * Either port may be unconnected. [audio-thread] */
#ifndef WFX_LV2_MESSAGES_H
#define WFX_LV2_MESSAGES_H

#include "host/lv2/instance.h"

/* Returns whether they brought a change for the control thread. */
bool daw_messages_read(daw_instance *instance);

void daw_messages_write(daw_instance *instance);

#endif
