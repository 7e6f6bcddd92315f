/* The main thread of a child: it loads one plugin, and does as the host asks. */
#ifndef WFX_PLUGINS_SANDBOX_SERVER_H
#define WFX_PLUGINS_SANDBOX_SERVER_H

/* All that a program started with WFX_SANDBOX_ARGUMENT does. It returns an exit status only if no
 * host started it. Otherwise the process ends with the host's, whatever the plugin is doing. */
int wfx_sandbox_serve(void);

#endif
