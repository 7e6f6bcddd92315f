#include "host/control/socket.h"

#include <errno.h>
#include <string.h>

#include "host/graph/value.h"

void wfx_socket_host(const char *address, char host[static NI_MAXHOST])
{
    const char *colon = strrchr(address, ':');
    snprintf(host, NI_MAXHOST, "%.*s", colon ? (int)(colon - address) : NI_MAXHOST - 1,
             colon ? address : "127.0.0.1");
}

static wfx_status resolve(const char *address, int type, struct addrinfo **out, wfx_error *err)
{
    const wfx_param port_param = {.name = "the port",
                                  .type = WFX_PARAM_INTEGER,
                                  .min = type == SOCK_STREAM ? 0 : 1,
                                  .max = UINT16_MAX};
    const char *colon = strrchr(address, ':');
    wfx_value value = {0};
    const wfx_status status =
        wfx_value_parse(&port_param, colon ? colon + 1 : address, &value, err);
    if (status != WFX_OK)
        return status;

    char host[NI_MAXHOST], port[NI_MAXSERV];
    wfx_socket_host(address, host);
    snprintf(port, sizeof port, "%d", (int)value.number);
    const bool bracket = *host == '[' && host[strlen(host) - 1] == ']';
    if (bracket)
        host[strlen(host) - 1] = '\0';
    /* Most senders speak only IPv4, even to a name that has both kinds of address. */
    const struct addrinfo hints = {.ai_family = bracket ? AF_INET6 : AF_INET, .ai_socktype = type};
    const int code = getaddrinfo(host + bracket, port, &hints, out);
    if (code != 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s; write PORT, HOST:PORT or [IPV6]:PORT",
                        gai_strerror(code));
    return WFX_OK;
}

static wfx_status bind_socket(const struct addrinfo *place, int *out, wfx_error *err)
{
    const bool listens = place->ai_socktype == SOCK_STREAM;
    *out = socket(place->ai_family, place->ai_socktype | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Without this, the connections of a run that has just ended would hold the port for a
     * minute. */
    if (listens)
        setsockopt(*out, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (*out >= 0 && bind(*out, place->ai_addr, place->ai_addrlen) == 0 &&
        (!listens || listen(*out, SOMAXCONN) == 0))
        return WFX_OK;
    if (errno == EADDRINUSE)
        return wfx_fail(err, WFX_ERR_FILE,
                        "the port is in use; choose another, or end the program that has it");
    return wfx_fail(err, WFX_ERR_FILE,
                    "cannot listen there: %s; choose a port from 1024 up, on an address of this "
                    "machine",
                    strerror(errno));
}

wfx_status wfx_socket_open(const char *address, int type, int *out, wfx_error *err)
{
    *out = -1;
    struct addrinfo *place;
    wfx_status status = resolve(address, type, &place, err);
    if (status == WFX_OK) {
        status = bind_socket(place, out, err);
        freeaddrinfo(place);
    }
    return status;
}
