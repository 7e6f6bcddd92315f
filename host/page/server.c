#include "host/page/server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/thread.h"
#include "host/page/endpoint.h"
#include "host/page/files.h"
#include "host/page/websockets_library.h"

#define PROTOCOL "warpfx"

enum {
    MOST_HTTP_CLIENTS = 64,      /* connections that are not, or not yet, the socket of a page */
    REQUEST_BYTES = 8192,        /* room for the longest path */
    SEND_BUFFER_BYTES = 1 << 16, /* small, so that a slow page skips readings rather than lags */
    HEADER_BYTES = 16384, /* a browser sends the cookies of every other server on localhost */
    HEADER_SECONDS = 10,
    PING_SECONDS = 2,
    DEAD_SECONDS = 20,
    DIGITS = 10, /* of a number in JSON */
};

typedef struct page_socket {
    struct lws *connection; /* NULL if the mailbox of its index is free */
    size_t length;
    char request[REQUEST_BYTES];
} page_socket;

struct wfx_server {
    wfx_endpoint endpoint;
    wfx_mailboxes *boxes;
    struct lws_context *context;
    struct lws_vhost *vhost;
    pthread_t thread;
    bool threaded;
    atomic_bool closing;

    /* The thread's own. */
    struct lws *http_clients[MOST_HTTP_CLIENTS]; /* a ring in the order of arrival, with gaps */
    size_t next_http_client;
    page_socket pages[WFX_MAX_PAGES];
};

/* The oldest HTTP connection is closed to make room, so that idle ones cannot lock the user out. */
static void accept_http_client(wfx_server *self)
{
    const int fd = accept4(self->endpoint.socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        /* With no descriptor left, the socket stays readable, and the thread would spin. */
        if (errno == EMFILE || errno == ENFILE)
            usleep(10000);
        return;
    }
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct lws **place = &self->http_clients[self->next_http_client++ % MOST_HTTP_CLIENTS];
    if (*place)
        wfx_lws.set_timeout(*place, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    *place = wfx_lws.adopt_socket_vhost(self->vhost, fd);
}

static void forget_http_client(wfx_server *self, const struct lws *connection)
{
    for (size_t i = 0; i < MOST_HTTP_CLIENTS; i++)
        if (self->http_clients[i] == connection)
            self->http_clients[i] = NULL;
}

/* WFX_MAX_PAGES if there is none. NULL finds a free place. */
static size_t find_page(const wfx_server *self, const struct lws *connection)
{
    size_t index = 0;
    while (index < WFX_MAX_PAGES && self->pages[index].connection != connection)
        index++;
    return index;
}

/* What a request is for. */
typedef struct target {
    char path[256], host[NI_MAXHOST];
    const char *resource; /* within the path; NULL if the request is refused */
} target;

static void read_target(const wfx_server *self, struct lws *connection, target *out)
{
    char origin[NI_MAXHOST];
    const bool has_origin = wfx_lws.hdr_total_length(connection, WSI_TOKEN_ORIGIN) > 0;
    const bool admitted =
        wfx_lws.hdr_copy(connection, out->path, sizeof out->path, WSI_TOKEN_GET_URI) > 0 &&
        wfx_lws.hdr_copy(connection, out->host, sizeof out->host, WSI_TOKEN_HOST) > 0 &&
        wfx_lws.hdr_copy(connection, origin, sizeof origin, WSI_TOKEN_ORIGIN) >= 0 &&
        wfx_endpoint_admits(&self->endpoint, wfx_lws.get_socket_fd(connection), out->host,
                            has_origin ? origin : NULL);
    out->resource = admitted ? wfx_endpoint_resource(&self->endpoint, out->path) : NULL;
}

/* The library keeps what the socket cannot take yet. Returns false if the connection has failed. */
static bool send_bytes(struct lws *connection, const char *text, enum lws_write_protocol kind)
{
    const size_t length = strlen(text);
    unsigned char *buffer = malloc(LWS_PRE + length + 1);
    const bool sent =
        buffer &&
        wfx_lws.write(connection, memcpy(buffer + LWS_PRE, text, length + 1), length, kind) >= 0;
    free(buffer);
    return sent;
}

/* Returns the value that makes libwebsockets close the connection once all is sent. */
static int respond(struct lws *connection, unsigned code, const char *type, const char *body)
{
    static const char *const headers[][2] = {
        {"content-security-policy:", "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                                     "form-action 'none'; frame-ancestors 'none'"},
        {"referrer-policy:", "no-referrer"},
        {"x-content-type-options:", "nosniff"},
        {"cross-origin-resource-policy:", "same-origin"},
        {"cache-control:", "no-store"},
        {"connection:", "close"}};
    unsigned char buffer[LWS_PRE + 1024], *start = buffer + LWS_PRE, *at = start,
                                          *end = buffer + sizeof buffer;
    int failed = wfx_lws.add_http_common_headers(connection, code, type, strlen(body), &at, end);
    for (size_t i = 0; i < sizeof headers / sizeof *headers && !failed; i++)
        failed = wfx_lws.add_http_header_by_name(connection, (const unsigned char *)headers[i][0],
                                                 (const unsigned char *)headers[i][1],
                                                 (int)strlen(headers[i][1]), &at, end);
    if (!failed && !wfx_lws.finalize_write_http_header(connection, start, &at, end))
        send_bytes(connection, body, LWS_WRITE_HTTP_FINAL);
    return -1;
}

static int refuse(struct lws *connection)
{
    return respond(connection, HTTP_STATUS_FORBIDDEN, "text/plain",
                   "Refused. Open the whole address that warpfx printed; each run has its own.\n");
}

static int serve_file(const wfx_server *self, struct lws *connection)
{
    target wanted;
    read_target(self, connection, &wanted);
    if (!wanted.resource)
        return refuse(connection);
    const char *type,
        *text = wfx_page_file(*wanted.resource ? wanted.resource : "index.html", &type);
    return text ? respond(connection, HTTP_STATUS_OK, type, text)
                : respond(connection, HTTP_STATUS_NOT_FOUND, "text/plain", "No such file.\n");
}

static int confirm_upgrade(const wfx_server *self, struct lws *connection, const char *protocol)
{
    target wanted;
    read_target(self, connection, &wanted);
    if (!wanted.resource || strcmp(wanted.resource, "socket") != 0 ||
        strcasecmp(protocol, "websocket") != 0)
        return refuse(connection);
    if (find_page(self, NULL) == WFX_MAX_PAGES)
        return respond(connection, HTTP_STATUS_SERVICE_UNAVAILABLE, "text/plain",
                       "Too many pages are open; close one.\n");
    return 0;
}

static int open_page(wfx_server *self, struct lws *connection)
{
    const size_t index = find_page(self, NULL);
    if (index == WFX_MAX_PAGES)
        return -1;
    forget_http_client(self, connection);
    self->pages[index].connection = connection;
    self->pages[index].length = 0;
    wfx_mailbox_open(self->boxes, index);
    return 0;
}

static void close_connection(wfx_server *self, const struct lws *connection)
{
    forget_http_client(self, connection);
    const size_t index = find_page(self, connection);
    if (index == WFX_MAX_PAGES)
        return;
    self->pages[index].connection = NULL;
    wfx_mailbox_close(self->boxes, index);
}

static int receive(wfx_server *self, struct lws *connection, const void *bytes, size_t length)
{
    const size_t index = find_page(self, connection);
    page_socket *page = &self->pages[index];
    const bool is_binary = wfx_lws.frame_is_binary(connection);
    if (is_binary || length > REQUEST_BYTES - page->length) {
        wfx_lws.close_reason(connection,
                             is_binary ? LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE
                                       : LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                             NULL, 0);
        return -1;
    }
    if (length > 0)
        memcpy(page->request + page->length, bytes, length);
    page->length += length;
    if (!wfx_lws.is_final_fragment(connection) || wfx_lws.remaining_packet_payload(connection))
        return 0;

    /* What is not JSON is answered in its turn, like any other mistake. */
    json_t *request = json_loadb(page->request, page->length, 0, NULL);
    page->length = 0;
    wfx_mailbox_put_request(self->boxes, index, request ? request : json_null());
    if (!wfx_mailbox_has_room(self->boxes, index))
        wfx_lws.rx_flow_control(connection, false);
    return 0;
}

static int send_next(wfx_server *self, struct lws *connection)
{
    json_t *message = wfx_mailbox_take_message(self->boxes, find_page(self, connection));
    if (!message)
        return 0;
    char *text = json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    json_decref(message);
    const bool sent = text && send_bytes(connection, text, LWS_WRITE_TEXT);
    free(text);
    wfx_lws.callback_on_writable(connection);
    return sent ? 0 : -1;
}

static void look_at_mailboxes(wfx_server *self)
{
    for (size_t i = 0; i < WFX_MAX_PAGES; i++) {
        struct lws *connection = self->pages[i].connection;
        if (connection && wfx_mailbox_has_room(self->boxes, i))
            wfx_lws.rx_flow_control(connection, true);
        if (connection && wfx_mailbox_has_messages(self->boxes, i))
            wfx_lws.callback_on_writable(connection);
    }
}

static int handle(struct lws *connection, enum lws_callback_reasons reason, void *unused, void *in,
                  size_t length)
{
    (void)unused;
    wfx_server *self = connection ? wfx_lws.context_user(wfx_lws.get_context(connection)) : NULL;
    if (!self)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_RAW_RX_FILE:
        accept_http_client(self);
        return 0;
    case LWS_CALLBACK_HTTP:
        return serve_file(self, connection);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return confirm_upgrade(self, connection, in);
    case LWS_CALLBACK_ESTABLISHED:
        return open_page(self, connection);
    case LWS_CALLBACK_RECEIVE:
        return receive(self, connection, in, length);
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return send_next(self, connection);
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        look_at_mailboxes(self);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        close_connection(self, connection);
        return 0;
    default:
        return 0;
    }
}

static void *run(void *context)
{
    wfx_server *self = context;
    wfx_thread_lower_priority();
    while (!self->closing && wfx_lws.service(self->context, 0) >= 0)
        continue;
    return NULL;
}

/* We open the listening socket ourselves, so that errors name their cause and connections can be
 * limited. */
static bool start(wfx_server *self)
{
    static const struct lws_protocols protocols[] = {
        {PROTOCOL, handle, .rx_buffer_size = REQUEST_BYTES, .tx_packet_size = SEND_BUFFER_BYTES},
        {0}};
    static const lws_retry_bo_t pings = {.secs_since_valid_ping = PING_SECONDS,
                                         .secs_since_valid_hangup = DEAD_SECONDS};
    const struct lws_context_creation_info setup = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_VALIDATE_UTF8,
        .user = self,
        .fd_limit_per_thread = 2 * (MOST_HTTP_CLIENTS + WFX_MAX_PAGES),
        .max_http_header_data = HEADER_BYTES,
        .timeout_secs_ah_idle = HEADER_SECONDS,
        .retry_and_idle_policy = &pings};
    self->context = wfx_lws.create_context(&setup);
    self->vhost = self->context ? wfx_lws.create_vhost(self->context, &setup) : NULL;
    /* The library closes what it adopts. */
    const lws_sock_file_fd_type listener = {
        .filefd = self->vhost ? fcntl(self->endpoint.socket, F_DUPFD_CLOEXEC, 0) : -1};
    self->threaded = listener.filefd >= 0 &&
                     wfx_lws.adopt_descriptor_vhost(self->vhost, LWS_ADOPT_RAW_FILE_DESC, listener,
                                                    PROTOCOL, NULL) &&
                     wfx_thread_start(&self->thread, run, self);
    return self->threaded;
}

wfx_status wfx_server_open(const char *address, wfx_mailboxes *boxes, wfx_server **out,
                           wfx_error *err)
{
    wfx_server *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->boxes = boxes;
    wfx_status status = wfx_endpoint_open(address, &self->endpoint, err);
    if (status == WFX_OK)
        status = wfx_lws_load(err);
    if (status == WFX_OK && !start(self))
        status = wfx_fail(err, WFX_ERR_FILE, "cannot serve the page: %s; raise 'ulimit -n'",
                          strerror(errno));
    return status;
}

const char *wfx_server_url(const wfx_server *server)
{
    return server->endpoint.url;
}

void wfx_server_wake(wfx_server *server)
{
    wfx_lws.cancel_service(server->context);
}

void wfx_server_close(wfx_server *server)
{
    if (!server)
        return;
    if (server->threaded) {
        server->closing = true;
        wfx_server_wake(server);
        pthread_join(server->thread, NULL);
    }
    if (server->context)
        wfx_lws.context_destroy(server->context);
    if (server->endpoint.socket >= 0)
        close(server->endpoint.socket);
    free(server);
}
