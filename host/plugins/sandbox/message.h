/* What the host and a plugin's child process say to each other over their socket. Both are the same
 * program, so values are sent in their in-memory layout. One function both writes and reads a
 * value, so that the two sides cannot disagree. [set-up] */
#ifndef WFX_PLUGINS_SANDBOX_MESSAGE_H
#define WFX_PLUGINS_SANDBOX_MESSAGE_H

#include "host/plugins/adapter_path.h"

typedef enum wfx_message_type {
    /* Requests, with their values and then those of the answer. */
    WFX_REQUEST_LOAD,  /* version, format, selectors; the description */
    WFX_REQUEST_PARSE, /* control, text; the number */
    WFX_REQUEST_TRACE, /* preset, state */
    WFX_REQUEST_PROBE, /* a wfx_adapted; what the probe found */
    WFX_REQUEST_START, /* a wfx_adapted, the longest call, a memfd; the audio thread */
    WFX_REQUEST_SAVE,  /* a path */
    WFX_REQUEST_STOP,

    /* Any number of the first five may come before an answer. */
    WFX_REPLY_BUSY,
    WFX_REPLY_NOTE, /* each of these has one text */
    WFX_REPLY_WARNING,
    WFX_REPLY_FACT,
    WFX_REPLY_FILE,
    WFX_REPLY_DONE,
    WFX_REPLY_FAILED, /* the status, and why */
} wfx_message_type;

/* Differs between builds that could not understand each other. */
extern const char *const wfx_message_version;

/* Start it with only its type. After a failure, all that is read from it is zero or NULL. */
typedef struct wfx_message {
    wfx_message_type type;
    bool has_file;
    int file; /* a descriptor, which the receiver closes */
    bool is_received, has_failed;
    char *bytes;
    size_t size, position;
} wfx_message;

/* Each adds a value to a message or, if that was received, takes the next one from it. */
void wfx_message_bytes(wfx_message *self, const void *data, size_t size);
#define WFX_MESSAGE_VALUE(message, value) wfx_message_bytes(message, &(value), sizeof(value))

/* The text may be NULL. free() one that was read. */
void wfx_message_text(wfx_message *self, const char *const *text);

/* All but `format` and `own`. Release one that was read with wfx_plugin_info_release(). */
void wfx_message_info(wfx_message *self, wfx_plugin_info *info);

/* All but `info`, `shared_threads` and `is_set`, which stay. Release one that was read with
 * wfx_message_release_adapted(). */
void wfx_message_adapted(wfx_message *self, wfx_adapted *adapted);
void wfx_message_release_adapted(const wfx_adapted *adapted);

/* Only what a probe finds, so that no child can change the size of the host's buses. */
void wfx_message_probed(wfx_message *self, wfx_adapted *adapted);

/* False if memory ran out, or the other side has gone. Receiving replaces what the message held. */
bool wfx_message_send(const wfx_message *self, int socket);
bool wfx_message_receive(wfx_message *self, int socket);

void wfx_message_release(wfx_message *self);

#endif
