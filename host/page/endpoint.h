/* Where the page is served, and which requests are meant for it. Another site that is open in the
 * browser can reach loopback too, but it lacks the token, and cannot forge Host or Origin. */
#ifndef WFX_PAGE_ENDPOINT_H
#define WFX_PAGE_ENDPOINT_H

#include <netdb.h>
#include <stdbool.h>

#include <warpfx/status.h>

enum { WFX_TOKEN_DIGITS = 32 };

/* Once it is open, any thread may read it. */
typedef struct wfx_endpoint {
    int socket;
    bool is_wildcard;      /* it listens on every address of the machine */
    char host[NI_MAXHOST]; /* as the user named it */
    char port[NI_MAXSERV];
    char token[WFX_TOKEN_DIGITS + 1];
    char url[2 * NI_MAXHOST];
} wfx_endpoint;

/* Listens on PORT of loopback, or on HOST:PORT. close() the socket unless it is negative, even
 * after a failure. Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE. */
wfx_status wfx_endpoint_open(const char *address, wfx_endpoint *out, wfx_error *err);

/* Whether a request on this connection names the server in its Host, and comes from the server's
 * own page. `origin` is NULL if there is none, as when an address is typed. */
bool wfx_endpoint_admits(const wfx_endpoint *endpoint, int connection, const char *host,
                         const char *origin);

/* What follows /TOKEN/ in a path, or NULL if it does not begin so. */
const char *wfx_endpoint_resource(const wfx_endpoint *endpoint, const char *path);

#endif
