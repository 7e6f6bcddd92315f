#include "host/drivers/raw_midi.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "host/base/same_file.h"
#include "host/base/thread.h"
#include "host/drivers/midi_queue.h"

enum { RETRY_MS = 100, READ_BYTES = 256, FIRST_REAL_TIME_STATUS = 0xf8 };

struct wfx_raw_midi {
    const char *name;
    int stop_fd;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_connected;
    wfx_midi_queue queue;

    /* Reading thread only. */
    int fd;
    char path[PATH_MAX];
    struct stat file;
    uint8_t message[3]; /* its status is 0 while data bytes belong to no channel message */
    size_t length;
};

typedef struct device {
    char name[128], path[64];
} device;

static void name_path(char *path, size_t size, unsigned long card, unsigned long number)
{
    snprintf(path, size, "/dev/snd/midiC%luD%lu", card, number);
}

/* The kernel describes each in a file, whose first line is its name. False past the last. */
static bool device_at(size_t index, device *out)
{
    static const char folder[] = "/proc/asound/card";
    glob_t found = {0};
    const bool exists =
        glob("/proc/asound/card[0-9]*/midi[0-9]*", 0, NULL, &found) == 0 && index < found.gl_pathc;
    *out = (device){0};
    FILE *text = exists ? fopen(found.gl_pathv[index], "re") : NULL;
    if (text && fgets(out->name, sizeof out->name, text)) {
        char *rest;
        const unsigned long card = strtoul(found.gl_pathv[index] + strlen(folder), &rest, 10);
        name_path(out->path, sizeof out->path, card, strtoul(rest + strlen("/midi"), NULL, 10));
        out->name[strcspn(out->name, "\n")] = '\0';
    }
    if (text)
        fclose(text);
    globfree(&found);
    return exists;
}

wfx_phrase wfx_raw_midi_sources(void)
{
    wfx_phrase names = {0};
    device each;
    for (size_t i = 0; device_at(i, &each); i++)
        wfx_phrase_add(&names, "%s" WFX_QUOTED, i ? ", " : "", each.name);
    return names;
}

static bool is_stream(const struct stat *file)
{
    return S_ISFIFO(file->st_mode) || S_ISCHR(file->st_mode);
}

static bool is_path(const char *name)
{
    struct stat file;
    return *name == '/' || !strncmp(name, "./", 2) || !strncmp(name, "../", 3) ||
           (stat(name, &file) == 0 && is_stream(&file));
}

/* hw:CARD or hw:CARD,DEVICE, as `amidi -l` lists them. */
static bool is_hardware(const char *name)
{
    return !strncmp(name, "hw:", 3) && name[3] && !name[3 + strspn(name + 3, "0123456789,")];
}

bool wfx_raw_midi_is_named(const char *name)
{
    return is_path(name) || is_hardware(name);
}

/* Looked up each time, since a device may come back with another card number. */
static void find_path(wfx_raw_midi *self)
{
    snprintf(self->path, sizeof self->path, "%s", self->name);
    if (is_hardware(self->name)) {
        char *rest;
        const unsigned long card = strtoul(self->name + 3, &rest, 10);
        name_path(self->path, sizeof self->path, card, *rest ? strtoul(rest + 1, NULL, 10) : 0);
    }
    device each;
    for (size_t i = 0; !wfx_raw_midi_is_named(self->name) && device_at(i, &each); i++) {
        if (strcasestr(each.name, self->name)) {
            snprintf(self->path, sizeof self->path, "%s", each.path);
            return;
        }
    }
}

/* An unplugged device is no error. */
static wfx_status connect_device(wfx_raw_midi *self, wfx_error *err)
{
    find_path(self);
    if (stat(self->path, &self->file) != 0)
        return WFX_OK;
    if (!is_stream(&self->file))
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s is not a MIDI device or a FIFO; name one, such as /dev/snd/midiC1D0",
                        self->path);
    /* A FIFO is opened for writing too, so that it does not end when other writers close it. */
    self->fd = open(self->path, (S_ISFIFO(self->file.st_mode) ? O_RDWR : O_RDONLY) | O_NONBLOCK |
                                    O_NOCTTY | O_CLOEXEC);
    if (self->fd < 0 && errno != ENODEV && errno != ENXIO)
        return wfx_fail(err, WFX_ERR_FILE, "cannot read MIDI from %s: %s; %s", self->path,
                        strerror(errno),
                        errno == EBUSY ? "end the program that has it" : "check its permissions");
    self->message[0] = 0;
    self->is_connected = self->fd >= 0;
    return WFX_OK;
}

static void disconnect_device(wfx_raw_midi *self)
{
    if (self->fd >= 0)
        close(self->fd);
    self->fd = -1;
    self->is_connected = false;
}

/* Returns whether it is time to stop. */
static bool rest(const wfx_raw_midi *self, int milliseconds)
{
    return poll(&(struct pollfd){self->stop_fd, .events = POLLIN}, 1, milliseconds) > 0;
}

/* Running status: a status byte applies to the following messages, until the next one that is not a
 * real-time byte. */
static void take_byte(wfx_raw_midi *self, uint8_t byte)
{
    if (byte >= FIRST_REAL_TIME_STATUS)
        return;
    if (byte >= WFX_MIDI_NOTE_OFF) {
        self->message[0] = byte < WFX_MIDI_SYSTEM ? byte : 0;
        self->length = 1;
        return;
    }
    if (!self->message[0])
        return;
    self->message[self->length++] = byte;
    wfx_midi_event event;
    if (!wfx_midi_event_read(self->message, self->length, 0, &event))
        return;
    self->length = 1;
    while (!wfx_midi_queue_push(&self->queue, event) && !rest(self, 1))
        continue;
}

/* False if the device has gone. */
static bool take_bytes(wfx_raw_midi *self)
{
    uint8_t bytes[READ_BYTES];
    const ssize_t count = read(self->fd, bytes, sizeof bytes);
    for (ssize_t i = 0; i < count; i++)
        take_byte(self, bytes[i]);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static void *listen_to_device(void *context)
{
    wfx_raw_midi *self = context;
    for (;;) {
        struct pollfd sources[] = {{self->stop_fd, .events = POLLIN}, {self->fd, .events = POLLIN}};
        const int ready = poll(sources, 2, RETRY_MS);
        if (sources[0].revents)
            return NULL;
        if (self->fd < 0)
            connect_device(self, &(wfx_error){0});
        else if (ready > 0 ? !take_bytes(self) : !wfx_path_leads_to(self->path, &self->file))
            disconnect_device(self);
    }
}

wfx_status wfx_raw_midi_open(const char *name, wfx_raw_midi **out, wfx_error *err)
{
    wfx_raw_midi *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->name = name;
    self->fd = -1;
    self->stop_fd = eventfd(0, EFD_CLOEXEC);
    wfx_status status = connect_device(self, err);
    self->has_thread = status == WFX_OK && self->stop_fd >= 0 &&
                       wfx_thread_start(&self->thread, listen_to_device, self);
    if (status == WFX_OK && !self->has_thread)
        status = wfx_fail(err, WFX_ERR_FILE,
                          "cannot start to read MIDI; raise 'ulimit -n' and 'ulimit -u'");
    if (status != WFX_OK) {
        wfx_raw_midi_close(self);
        *out = NULL;
    }
    return status;
}

bool wfx_raw_midi_is_connected(const wfx_raw_midi *midi)
{
    return midi->is_connected;
}

size_t wfx_raw_midi_read(wfx_raw_midi *midi, wfx_midi_event out[static WFX_MAX_MIDI_EVENTS])
{
    return wfx_midi_queue_drain(&midi->queue, out);
}

void wfx_raw_midi_close(wfx_raw_midi *midi)
{
    if (!midi)
        return;
    if (midi->has_thread) {
        eventfd_write(midi->stop_fd, 1);
        pthread_join(midi->thread, NULL);
    }
    disconnect_device(midi);
    if (midi->stop_fd >= 0)
        close(midi->stop_fd);
    free(midi);
}
