/* liblo's own server listens on every interface, so the socket is ours and liblo only decodes. */
#include "host/control/osc.h"

#include <arpa/inet.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <lo/lo.h>

#include "host/control/socket.h"
#include "host/graph/value.h"

#define BUNDLE_TAG "#bundle"

enum {
    DATAGRAM_BYTES = 1 << 16,
    QUEUE_BYTES = 1 << 20,     /* a sweep's last values must not be dropped while a chain loads */
    DATAGRAMS_PER_CALL = 4096, /* so that a sender who never stops cannot hold the main thread */
    BUNDLE_HEADER_BYTES = 16,
    MAX_BUNDLE_DEPTH = 16,
};

wfx_status wfx_osc_listen(const char *address, int *out, wfx_error *err)
{
    const wfx_status status = wfx_socket_open(address, SOCK_DGRAM, out, err);
    if (status != WFX_OK)
        return wfx_fail(err, status, "option 'control' %.200s: %s", address, err->message);
    setsockopt(*out, SOL_SOCKET, SO_RCVBUF, &(int){QUEUE_BYTES}, sizeof(int));
    return WFX_OK;
}

static void deliver(wfx_osc_inbox *inbox)
{
    for (size_t i = 0; i < inbox->count; i++)
        inbox->handle(inbox->context, &inbox->messages[i]);
    inbox->count = 0;
}

/* A preset message keeps its place in the order: the messages around it may be for different
 * setlist entries. */
static bool is_preset(const wfx_osc_message *message)
{
    return !strcasecmp(message->address, "/preset");
}

static void post(wfx_osc_inbox *inbox, const wfx_osc_message *message)
{
    if (message->fault) {
        inbox->handle(inbox->context, message);
        return;
    }
    size_t stale = inbox->count;
    for (size_t i = inbox->count; !message->is_query && i-- > 0 && stale == inbox->count;) {
        const wfx_osc_message *earlier = &inbox->messages[i];
        if (!earlier->is_query && !strcasecmp(earlier->address, message->address))
            stale = i;
        else if (earlier->is_query || is_preset(earlier) || is_preset(message))
            break;
    }
    if (stale < inbox->count)
        memmove(&inbox->messages[stale], &inbox->messages[stale + 1],
                (--inbox->count - stale) * sizeof *message);
    if (inbox->count == WFX_OSC_BURST)
        deliver(inbox);
    inbox->messages[inbox->count++] = *message;
}

static void read_value(lo_message decoded, wfx_osc_message *message)
{
    message->is_query = lo_message_get_argc(decoded) == 0;
    if (message->is_query)
        return;
    if (lo_message_get_argc(decoded) != 1) {
        message->fault = "it takes one value; send a number, a string, true or false";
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
    wfx_osc_message message = {.sender = inbox->sender, .sender_bytes = inbox->sender_bytes};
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
        inbox->sender_bytes = sizeof inbox->sender;
        const ssize_t bytes = recvfrom(socket, datagram, sizeof datagram, 0,
                                       (struct sockaddr *)&inbox->sender, &inbox->sender_bytes);
        if (bytes < 0)
            break;
        if (!read_packet(inbox, datagram, (size_t)bytes, 0))
            post(inbox, &malformed);
    }
    deliver(inbox);
}

void wfx_osc_send(int socket, const wfx_osc_message *query, wfx_osc_answer answer)
{
    lo_message message = lo_message_new();
    if (!message)
        return;
    if (answer.type == 's')
        lo_message_add_string(message, answer.text);
    else if (answer.type == 'f')
        lo_message_add_float(message, (float)answer.number);
    else if (fabs(answer.number) <= INT32_MAX)
        lo_message_add_int32(message, (int32_t)answer.number);
    else
        lo_message_add_double(message, answer.number);
    size_t bytes;
    void *datagram = lo_message_serialise(message, query->address, NULL, &bytes);
    if (datagram)
        sendto(socket, datagram, bytes, 0, (const struct sockaddr *)&query->sender,
               query->sender_bytes);
    free(datagram);
    lo_message_free(message);
}
