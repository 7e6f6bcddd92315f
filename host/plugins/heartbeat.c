#include "host/plugins/heartbeat.h"

void (*wfx_heartbeat_listener)(void);

void wfx_heartbeat(void)
{
    if (wfx_heartbeat_listener)
        wfx_heartbeat_listener();
}
