/* libwebsockets, opened at run time: it loads OpenSSL, which would slow the start of every command.
 */
#ifndef WFX_PAGE_WEBSOCKETS_LIBRARY_H
#define WFX_PAGE_WEBSOCKETS_LIBRARY_H

#include <libwebsockets.h>

#include <warpfx/status.h>

// clang-format off
#define WFX_LWS_FUNCTIONS(X)                                                                      \
    X(add_http_common_headers) X(add_http_header_by_name) X(adopt_descriptor_vhost)               \
    X(adopt_socket_vhost) X(callback_on_writable) X(cancel_service) X(close_reason)               \
    X(context_destroy) X(context_user) X(create_context) X(create_vhost)                          \
    X(finalize_write_http_header) X(frame_is_binary) X(get_context) X(get_socket_fd) X(hdr_copy)  \
    X(hdr_total_length) X(is_final_fragment) X(remaining_packet_payload) X(rx_flow_control)       \
    X(service) X(set_log_level) X(set_timeout) X(write)
// clang-format on

#define WFX_LWS_POINTER(name) __typeof__(lws_##name) *(name);

extern struct wfx_lws {
    WFX_LWS_FUNCTIONS(WFX_LWS_POINTER)
} wfx_lws;

/* Fills the table, and keeps the library from printing. Errors: WFX_ERR_FILE. [main-thread] */
wfx_status wfx_lws_load(wfx_error *err);

#endif
