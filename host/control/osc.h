/* Open Sound Control over UDP: from datagrams to addresses with one value each, or none
 * for a query, and answers to those. */
#ifndef WFX_CONTROL_OSC_H
#define WFX_CONTROL_OSC_H

#include <limits.h>
#include <stdbool.h>
#include <sys/socket.h>

#include <warpfx/status.h>

enum { WFX_OSC_ADDRESS_BYTES = 256 };

typedef struct wfx_osc_message {
    const char *fault; /* why it has no value, with advice; or NULL */
    char address[WFX_OSC_ADDRESS_BYTES];
    char text[PATH_MAX]; /* the value, as it would be typed */
    bool is_number;      /* it was sent as one, so the text has no unit */
    bool is_query;       /* it has no value, and asks for the present one */
    struct sockaddr_storage sender;
    socklen_t sender_bytes;
} wfx_osc_message;

enum { WFX_OSC_BURST = 64 };

/* Room for the messages that are waiting. Start it with a handler, and the rest zeroed. */
typedef struct wfx_osc_inbox {
    void (*handle)(void *context, const wfx_osc_message *message);
    void *context;
    wfx_osc_message messages[WFX_OSC_BURST];
    size_t count;
    struct sockaddr_storage sender; /* of the datagram that is being read */
    socklen_t sender_bytes;
} wfx_osc_inbox;

/* Binds a socket to PORT on loopback, or to HOST:PORT. close() *out unless it is negative, even
 * after a failure. Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE. */
wfx_status wfx_osc_listen(const char *address, int *out, wfx_error *err);

/* Hands over what has arrived, in order. Of several values for one address only the last counts,
 * unless a query or a preset comes between them. */
void wfx_osc_receive(int socket, wfx_osc_inbox *inbox);

typedef struct wfx_osc_answer {
    char type; /* 's', 'f' or 'i' */
    const char *text;
    double number;
} wfx_osc_answer;

/* Replies to the sender of a query, with the same OSC address. It never waits. */
void wfx_osc_send(int socket, const wfx_osc_message *query, wfx_osc_answer answer);

#endif
