/* libpipewire, opened at run time. What is not in the table is inline in its headers. */
#ifndef WFX_DRIVERS_PIPEWIRE_LIBRARY_H
#define WFX_DRIVERS_PIPEWIRE_LIBRARY_H

#include <pipewire/pipewire.h>

#include <warpfx/status.h>

// clang-format off
#define WFX_PW_FUNCTIONS(X)                                                                       \
    X(context_connect) X(context_destroy) X(context_get_data_loop) X(context_new)                 \
    X(core_disconnect) X(data_loop_invoke) X(init) X(log_set_level) X(properties_new)             \
    X(properties_set) X(properties_setf) X(proxy_destroy) X(proxy_get_bound_id)                   \
    X(filter_add_listener) X(filter_add_port) X(filter_connect) X(filter_dequeue_buffer)          \
    X(filter_destroy) X(filter_disconnect) X(filter_get_node_id) X(filter_new)                    \
    X(filter_queue_buffer)                                                                        \
    X(stream_add_listener)                                                                        \
    X(stream_connect) X(stream_dequeue_buffer) X(stream_destroy) X(stream_disconnect)             \
    X(stream_get_node_id) X(stream_get_state) X(stream_new) X(stream_queue_buffer)                \
    X(stream_trigger_process) X(stream_update_params) X(thread_loop_destroy)                      \
    X(thread_loop_get_loop) X(thread_loop_lock) X(thread_loop_new) X(thread_loop_signal)          \
    X(thread_loop_start) X(thread_loop_stop) X(thread_loop_timed_wait) X(thread_loop_unlock)
// clang-format on

#define WFX_PW_POINTER(name) __typeof__(pw_##name) *(name);

typedef struct wfx_pw_library {
    WFX_PW_FUNCTIONS(WFX_PW_POINTER)
} wfx_pw_library;

extern wfx_pw_library wfx_pw;

/* Fills that table, and starts the library. Errors: WFX_ERR_DEVICE. [main-thread] */
wfx_status wfx_pw_load(wfx_error *err);

#endif
