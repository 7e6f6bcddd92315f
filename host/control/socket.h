/* A socket on an address that the user has typed. */
#ifndef WFX_CONTROL_SOCKET_H
#define WFX_CONTROL_SOCKET_H

#include <netdb.h>

#include <warpfx/status.h>

/* The HOST of HOST:PORT, with any brackets. That of a bare PORT is loopback. */
void wfx_socket_host(const char *address, char host[static NI_MAXHOST]);

/* Binds a socket that never blocks to PORT on loopback, or to HOST:PORT. One of SOCK_STREAM also
 * listens, and takes 0 for any free port. close() *out unless it is negative, even after a failure.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE. */
wfx_status wfx_socket_open(const char *address, int type, int *out, wfx_error *err);

#endif
