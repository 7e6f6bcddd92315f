#include "host/plugins/sandbox/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <warpfx/counts.h>

/* Far beyond any description. A plugin may have overwritten the length. */
enum { MAX_BYTES = 1 << 28 };

const char *const wfx_message_version = WFX_VERSION;

typedef struct header {
    uint32_t type, size;
} header;

typedef union file_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} file_room;

static bool grow(wfx_message *self, size_t size)
{
    if (self->position + size <= self->size)
        return true;
    const size_t larger = 2 * (self->position + size);
    char *bytes = larger <= MAX_BYTES ? realloc(self->bytes, larger) : NULL;
    if (bytes) {
        self->bytes = bytes;
        self->size = larger;
    }
    return bytes != NULL;
}

void wfx_message_bytes(wfx_message *self, const void *data, size_t size)
{
    if (size == 0)
        return;
    self->has_failed = self->has_failed ||
                       (self->is_received ? size > self->size - self->position : !grow(self, size));
    if (self->has_failed && self->is_received)
        memset((void *)data, 0, size);
    if (self->has_failed)
        return;
    if (self->is_received)
        memcpy((void *)data, self->bytes + self->position, size);
    else
        memcpy(self->bytes + self->position, data, size);
    self->position += size;
}

static void *write_array(wfx_message *self, const void *items, size_t count, size_t item_bytes)
{
    WFX_MESSAGE_VALUE(self, count);
    wfx_message_bytes(self, items, count * item_bytes);
    return (void *)items;
}

/* From calloc(), with a zeroed item after the last. Any pointers in them are the other side's. */
static void *read_array(wfx_message *self, size_t *count, size_t item_bytes)
{
    WFX_MESSAGE_VALUE(self, *count);
    const bool fits = *count <= (self->size - self->position) / item_bytes;
    void *items = fits && !self->has_failed ? calloc(*count + 1, item_bytes) : NULL;
    self->has_failed = !items;
    *count = items ? *count : 0;
    wfx_message_bytes(self, items, *count * item_bytes);
    return items;
}

void wfx_message_text(wfx_message *self, const char *const *text)
{
    uint8_t exists = !self->is_received && *text; /* any byte may arrive, so it is no bool */
    size_t length = exists ? strlen(*text) : 0;
    WFX_MESSAGE_VALUE(self, exists);
    if (self->is_received)
        *(const char **)text = exists ? read_array(self, &length, 1) : NULL;
    else if (exists)
        write_array(self, *text, length, 1);
}

static void pass_text(wfx_message *self, char **text)
{
    wfx_message_text(self, (const char *const *)text);
}

/* A text that cannot be NULL. */
static void pass_name(wfx_message *self, char **name)
{
    pass_text(self, name);
    self->has_failed = self->has_failed || !*name;
}

#define PASS_ARRAY(items, count)                                               \
    ((items) = self->is_received ? read_array(self, &(count), sizeof *(items)) \
                                 : write_array(self, items, count, sizeof *(items)))

static void pass_control(wfx_message *self, wfx_plugin_control *control)
{
    /* The host looks these up in tables. */
    self->has_failed =
        self->has_failed || control->type > WFX_CONTROL_FILE || control->unit > WFX_UNIT_HZ;
    pass_text(self, &control->symbol);
    pass_name(self, &control->name);
    pass_text(self, &control->shown_min);
    pass_text(self, &control->shown_max);
    pass_text(self, &control->shown_fallback);
    PASS_ARRAY(control->labels, control->label_count);
    for (size_t i = 0; i < control->label_count; i++)
        pass_name(self, &control->labels[i].text);
}

void wfx_message_info(wfx_message *self, wfx_plugin_info *info)
{
    const wfx_plugin_info before = *info;
    WFX_MESSAGE_VALUE(self, *info);
    info->format = before.format;
    info->own = before.own;
    pass_name(self, &info->name);
    pass_text(self, &info->maker);
    PASS_ARRAY(info->audio_ports, info->audio_port_count);
    for (size_t i = 0; i < info->audio_port_count; i++)
        pass_name(self, &info->audio_ports[i].name);
    PASS_ARRAY(info->controls, info->control_count);
    for (size_t i = 0; i < info->control_count; i++)
        pass_control(self, &info->controls[i]);
    PASS_ARRAY(info->presets, info->preset_count);
    for (size_t i = 0; i < info->preset_count; i++)
        pass_name(self, &info->presets[i]);
}

void wfx_message_adapted(wfx_message *self, wfx_adapted *adapted)
{
    const wfx_plugin_info *info = adapted->info;
    wfx_own_threads *shared_threads = adapted->shared_threads;
    WFX_MESSAGE_VALUE(self, *adapted);
    if (self->is_received) {
        adapted->info = info;
        adapted->shared_threads = shared_threads;
    }
    wfx_plugin_setup *setup = &adapted->setup;
    wfx_message_text(self, &setup->preset);
    wfx_message_text(self, &setup->state_path);
    PASS_ARRAY(setup->settings, setup->setting_count);
    for (size_t i = 0; i < setup->setting_count; i++)
        wfx_message_text(self, &setup->settings[i].path);
}

void wfx_message_release_adapted(const wfx_adapted *adapted)
{
    wfx_setup_release(&adapted->setup);
    free((char *)adapted->setup.preset);
}

void wfx_message_probed(wfx_message *self, wfx_adapted *adapted)
{
    WFX_MESSAGE_VALUE(self, adapted->latency_frames);
    WFX_MESSAGE_VALUE(self, adapted->tail_frames);
    WFX_MESSAGE_VALUE(self, adapted->drift_frames);
    WFX_MESSAGE_VALUE(self, adapted->never_idle);
    WFX_MESSAGE_VALUE(self, adapted->skips_polls);
}

/* A descriptor travels with the first byte. */
static bool send_all(int socket, const void *bytes, size_t size, const int *file)
{
    file_room room = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    if (file)
        memcpy(CMSG_DATA(&room.header), file, sizeof *file);
    for (struct iovec rest = {(void *)bytes, size}; rest.iov_len > 0;) {
        const bool has_file = file && rest.iov_base == bytes;
        const struct msghdr parts = {.msg_iov = &rest,
                                     .msg_iovlen = 1,
                                     .msg_control = has_file ? &room : NULL,
                                     .msg_controllen = has_file ? sizeof room : 0};
        const ssize_t sent = sendmsg(socket, &parts, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        if (sent > 0)
            rest = (struct iovec){(char *)rest.iov_base + sent, rest.iov_len - (size_t)sent};
    }
    return true;
}

static bool receive_all(wfx_message *self, int socket, void *bytes, size_t size)
{
    for (struct iovec rest = {bytes, size}; rest.iov_len > 0;) {
        file_room room;
        struct msghdr parts = {
            .msg_iov = &rest, .msg_iovlen = 1, .msg_control = &room, .msg_controllen = sizeof room};
        const ssize_t got = recvmsg(socket, &parts, MSG_CMSG_CLOEXEC);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        if (CMSG_FIRSTHDR(&parts)) {
            memcpy(&self->file, CMSG_DATA(&room.header), sizeof self->file);
            self->has_file = true;
        }
        rest = (struct iovec){(char *)rest.iov_base + got, rest.iov_len - (size_t)got};
    }
    return true;
}

bool wfx_message_send(const wfx_message *self, int socket)
{
    const header head = {self->type, (uint32_t)self->position};
    return !self->has_failed &&
           send_all(socket, &head, sizeof head, self->has_file ? &self->file : NULL) &&
           send_all(socket, self->bytes, self->position, NULL);
}

bool wfx_message_receive(wfx_message *self, int socket)
{
    wfx_message_release(self);
    self->is_received = true;
    header head;
    if (!receive_all(self, socket, &head, sizeof head) || head.size > MAX_BYTES ||
        !(self->bytes = malloc(wfx_max(head.size, 1))))
        return false;
    self->type = (wfx_message_type)head.type;
    self->size = head.size;
    return receive_all(self, socket, self->bytes, head.size);
}

void wfx_message_release(wfx_message *self)
{
    free(self->bytes);
    *self = (wfx_message){0};
}
