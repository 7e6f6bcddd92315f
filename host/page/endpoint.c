#include "host/page/endpoint.h"

#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "host/control/socket.h"

#define SCHEME "http://"
#define MAPPED_IPV4 "::ffff:"

/* An address as a URL has it. */
typedef struct numeric {
    char host[INET6_ADDRSTRLEN + IF_NAMESIZE + 2], port[NI_MAXSERV];
} numeric;

static numeric spell(const struct sockaddr *address)
{
    numeric out = {0};
    char bare[INET6_ADDRSTRLEN + IF_NAMESIZE] = "";
    getnameinfo(address, sizeof(struct sockaddr_in6), bare, sizeof bare, out.port, sizeof out.port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    const char *host =
        strncmp(bare, MAPPED_IPV4, strlen(MAPPED_IPV4)) != 0 ? bare : bare + strlen(MAPPED_IPV4);
    snprintf(out.host, sizeof out.host, strchr(host, ':') ? "[%s]" : "%s", host);
    return out;
}

static numeric own_address(int socket)
{
    struct sockaddr_storage address = {0};
    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return spell((struct sockaddr *)&address);
}

/* The first address by which a phone could reach the machine, or else loopback. */
static numeric network_address(void)
{
    numeric found = {.host = "127.0.0.1"};
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return found;
    const struct ifaddrs *each = all;
    while (each && !(each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
                     (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING))
        each = each->ifa_next;
    if (each)
        found = spell(each->ifa_addr);
    freeifaddrs(all);
    return found;
}

static wfx_status make_token(char token[static WFX_TOKEN_DIGITS + 1], wfx_error *err)
{
    unsigned char bytes[WFX_TOKEN_DIGITS / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return wfx_fail(err, WFX_ERR_FILE, "cannot make a random token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return WFX_OK;
}

wfx_status wfx_endpoint_open(const char *address, wfx_endpoint *out, wfx_error *err)
{
    wfx_status status = wfx_socket_open(address, SOCK_STREAM, &out->socket, err);
    if (status == WFX_OK)
        status = make_token(out->token, err);
    if (status != WFX_OK)
        return wfx_fail(err, status, "option 'ui' %.200s: %s", address, err->message);

    const numeric own = own_address(out->socket);
    wfx_socket_host(address, out->host);
    memcpy(out->port, own.port, sizeof out->port);
    out->is_wildcard = !strcmp(own.host, "0.0.0.0") || !strcmp(own.host, "[::]");
    const numeric shown = out->is_wildcard ? network_address() : own;
    snprintf(out->url, sizeof out->url, SCHEME "%s:%s/%s/",
             out->is_wildcard ? shown.host : out->host, out->port, out->token);
    return WFX_OK;
}

/* A browser leaves out the port of HTTP. */
static bool names(const wfx_endpoint *self, const char *header, const char *host,
                  const char *domain)
{
    char whole[2 * NI_MAXHOST];
    const int length = snprintf(whole, sizeof whole, "%s%s:%s", host, domain, self->port);
    if (!strcmp(self->port, "80") && strlen(header) + strlen(":80") == (size_t)length)
        whole[strlen(header)] = '\0';
    return !strcasecmp(header, whole);
}

/* Refusing other host names prevents DNS rebinding. */
static bool is_own_host(const wfx_endpoint *self, int connection, const char *header)
{
    const numeric own = own_address(connection);
    const bool is_loopback = !strncmp(own.host, "127.", 4) || !strcmp(own.host, "[::1]");
    if (names(self, header, self->host, "") || names(self, header, own.host, "") ||
        (is_loopback && names(self, header, "localhost", "")))
        return true;
    char machine[HOST_NAME_MAX + 1];
    return self->is_wildcard && gethostname(machine, sizeof machine) == 0 &&
           (names(self, header, machine, "") || names(self, header, machine, ".local"));
}

bool wfx_endpoint_admits(const wfx_endpoint *endpoint, int connection, const char *host,
                         const char *origin)
{
    return is_own_host(endpoint, connection, host) &&
           (!origin || (!strncmp(origin, SCHEME, strlen(SCHEME)) &&
                        !strcasecmp(origin + strlen(SCHEME), host)));
}

const char *wfx_endpoint_resource(const wfx_endpoint *endpoint, const char *path)
{
    if (strlen(path) < WFX_TOKEN_DIGITS + 2 || path[0] != '/' || path[WFX_TOKEN_DIGITS + 1] != '/')
        return NULL;
    /* A constant-time comparison, so that its duration does not reveal how many digits were
     * right. */
    int difference = 0;
    for (size_t i = 0; i < WFX_TOKEN_DIGITS; i++)
        difference |= path[i + 1] ^ endpoint->token[i];
    return difference ? NULL : path + WFX_TOKEN_DIGITS + 2;
}
