/* Long set-up work reports its progress, so that the host does not mistake it for a hang. */
#ifndef WFX_PLUGINS_HEARTBEAT_H
#define WFX_PLUGINS_HEARTBEAT_H

/* Set only in a sandbox's child, before any plugin is loaded. */
extern void (*wfx_heartbeat_listener)(void);

/* Call it between calls into a plugin. */
void wfx_heartbeat(void);

#endif
