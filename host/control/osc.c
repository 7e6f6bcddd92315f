/* liblo's own server listens on every interface, so the socket is ours and liblo only decodes. */
#include "host/control/osc.h"

#include <arpa/inet.h>
#include <errno.h>
#include <float.h>
#include <netdb.h>
#include <string.h>
#include <strings.h>

#include <lo/lo.h>

#include "host/graph/value.h"

#define BUNDLE_TAG "#bundle"

enum {
    DATAGRAM_BYTES = 1 << 16,
    QUEUE_BYTES = 1 << 20,     /* a sweep's last values must not be dropped while a chain loads */
    DATAGRAMS_PER_CALL = 4096, /* so that a sender who never stops cannot hold the main thread */
    BUNDLE_HEADER_BYTES = 16,
    MAX_BUNDLE_DEPTH = 16,
};

static wfx_status resolve(const char *address, struct addrinfo **out, wfx_error *err)
{
    static const wfx_param port_param = {
        .name = "the port", .type = WFX_PARAM_INTEGER, .min = 1, .max = UINT16_MAX};
    const char *colon = strrchr(address, ':');
    wfx_value value = {0};
    wfx_status status = wfx_value_parse(&port_param, colon ? colon + 1 : address, &value, err);
    if (status != WFX_OK)
        return status;

    char host[NI_MAXHOST] = "127.0.0.1", port[NI_MAXSERV];
    snprintf(port, sizeof port, "%d", (int)value.number);
    const int bracket = colon && *address == '[' && colon[-1] == ']';
    if (colon)
        snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket,
                 address + bracket);
    /* Most senders speak only IPv4, even to a name that has both kinds of address. */
    const struct addrinfo hints = {.ai_family = bracket ? AF_INET6 : AF_INET,
                                   .ai_socktype = SOCK_DGRAM};
    const int code = getaddrinfo(host, port, &hints, out);
    if (code != 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s; write PORT, HOST:PORT or [IPV6]:PORT",
                        gai_strerror(code));
    return WFX_OK;
}

static wfx_status bind_socket(const struct addrinfo *place, int *out, wfx_error *err)
{
    *out = socket(place->ai_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*out >= 0 && bind(*out, place->ai_addr, place->ai_addrlen) == 0) {
        setsockopt(*out, SOL_SOCKET, SO_RCVBUF, &(int){QUEUE_BYTES}, sizeof(int));
        return WFX_OK;
    }
    if (errno == EADDRINUSE)
        return wfx_fail(err, WFX_ERR_FILE,
                        "the port is in use; choose another, or end the program that has it");
    return wfx_fail(err, WFX_ERR_FILE,
                    "cannot listen there: %s; choose a port from 1024 up, on an address of this "
                    "machine",
                    strerror(errno));
}

wfx_status wfx_osc_listen(const char *address, int *out, wfx_error *err)
{
    *out = -1;
    struct addrinfo *place;
    wfx_status status = resolve(address, &place, err);
    if (status == WFX_OK) {
        status = bind_socket(place, out, err);
        freeaddrinfo(place);
    }
    if (status != WFX_OK)
        wfx_error_set(err, "option 'control' %.200s: %s", address, err->message);
    return status;
}

static void deliver(wfx_osc_inbox *inbox)
{
    for (size_t i = 0; i < inbox->count; i++)
        inbox->handle(inbox->context, &inbox->messages[i]);
    inbox->count = 0;
}

static void post(wfx_osc_inbox *inbox, const wfx_osc_message *message)
{
    if (message->fault) {
        inbox->handle(inbox->context, message);
        return;
    }
    size_t stale = 0;
    while (stale < inbox->count &&
           strcasecmp(inbox->messages[stale].address, message->address) != 0)
        stale++;
    if (stale < inbox->count)
        memmove(&inbox->messages[stale], &inbox->messages[stale + 1],
                (--inbox->count - stale) * sizeof *message);
    if (inbox->count == WFX_OSC_BURST)
        deliver(inbox);
    inbox->messages[inbox->count++] = *message;
}

static void read_value(lo_message decoded, wfx_osc_message *message)
{
    if (lo_message_get_argc(decoded) != 1) {
        message->fault = "it takes exactly one value; send a number, a string, true or false";
        return;
    }
    const lo_type type = (lo_type)*lo_message_get_types(decoded);
    const void *value = *lo_message_get_argv(decoded);
    char *text = message->text;
    message->is_number = lo_is_numerical_type(type);

    if (message->is_number) {
        lo_arg number; /* OSC aligns values to 4 bytes, even those of 8 */
        memcpy(&number, value, lo_arg_size(type, NULL));
        /* Only the type's significant digits, or 0.1 would lie outside a range that ends at 0.1. */
        snprintf(text, sizeof message->text, "%.*Lg", type == LO_FLOAT ? FLT_DIG + 1 : DBL_DIG,
                 lo_hires_val(type, &number));
    } else if (type == LO_TRUE || type == LO_FALSE) {
        snprintf(text, sizeof message->text, "%s", type == LO_TRUE ? "true" : "false");
    } else if (!lo_is_string_type(type)) {
        message->fault = "its value is of the wrong type; send a number, a string, true or false";
    } else if (!memccpy(text, value, '\0', sizeof message->text)) {
        message->fault = "its string is longer than any path; shorten it";
    }
}

static bool read_message(wfx_osc_inbox *inbox, char *data, size_t bytes)
{
    lo_message decoded = lo_message_deserialise(data, bytes, NULL);
    if (!decoded)
        return false;
    wfx_osc_message message = {0};
    snprintf(message.address, sizeof message.address, "%s", lo_get_path(data, (ssize_t)bytes));
    read_value(decoded, &message);
    lo_message_free(decoded);
    post(inbox, &message);
    return true;
}

/* A packet is a message, or a bundle: a time, which we ignore, and packets behind their sizes. */
static bool read_packet(wfx_osc_inbox *inbox, char *data, size_t bytes, unsigned depth)
{
    if (bytes < BUNDLE_HEADER_BYTES || memcmp(data, BUNDLE_TAG, sizeof BUNDLE_TAG) != 0)
        return read_message(inbox, data, bytes);

    size_t at = BUNDLE_HEADER_BYTES;
    for (uint32_t size; depth < MAX_BUNDLE_DEPTH && at + sizeof size <= bytes; at += size) {
        memcpy(&size, data + at, sizeof size);
        size = ntohl(size);
        at += sizeof size;
        if (size > bytes - at || !read_packet(inbox, data + at, size, depth + 1))
            return false;
    }
    return at == bytes;
}

void wfx_osc_receive(int socket, wfx_osc_inbox *inbox)
{
    static const wfx_osc_message malformed = {
        .address = "a packet", .fault = "it is not OSC, or is cut short; check the sender"};
    char datagram[DATAGRAM_BYTES];
    for (unsigned i = 0; i < DATAGRAMS_PER_CALL; i++) {
        const ssize_t bytes = recv(socket, datagram, sizeof datagram, 0);
        if (bytes < 0)
            break;
        if (!read_packet(inbox, datagram, (size_t)bytes, 0))
            post(inbox, &malformed);
    }
    deliver(inbox);
}
