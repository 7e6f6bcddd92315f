/* HTTP and WebSocket, on a thread of their own. It serves the embedded files, and carries JSON
 * between each open page and its mailbox. It never touches a chain, or a file on disk. */
#ifndef WFX_PAGE_SERVER_H
#define WFX_PAGE_SERVER_H

#include <warpfx/status.h>

#include "host/page/mailboxes.h"

typedef struct wfx_server wfx_server;

/* Listens on PORT of loopback, or on HOST:PORT; port 0 is any that is free. The mailboxes must
 * outlive it. Release it with wfx_server_close(), even after a failure.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_server_open(const char *address, wfx_mailboxes *boxes, wfx_server **out,
                           wfx_error *err);

/* The address to open, with its token. */
const char *wfx_server_url(const wfx_server *server);

/* Wakes the server's thread, to check the mailboxes. [any thread] */
void wfx_server_wake(wfx_server *server);

/* Accepts NULL. */
void wfx_server_close(wfx_server *server);

#endif
