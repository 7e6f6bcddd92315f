/* An ALSA plugin that is a sound card with a clock of its own.
 *
 *   pcm.NAME { type paced  channels 2  rate 48000  ppm 200  stops_after_ms 0  file "PATH" }
 *
 * Without `rate` it takes any. Input n is a sine of tones_hz[n], whose phase is 0 at the zero of
 * CLOCK_MONOTONIC. The output goes to PATH.raw, as floats. Each start adds a line to PATH.capture
 * or PATH.playback: the time, rate, channels, period and buffer. */
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <sys/timerfd.h>

#include "host/base/clock.h"

static const double tones_hz[] = {997, 3, 1499, 2003};

typedef struct card {
    snd_pcm_ioplug_t io;
    long channels, rate_hz, ppm, stops_after_ms;
    char path[PATH_MAX];
    FILE *sound;
    double started_seconds;
} card;

static bool plays(const card *self)
{
    return self->io.stream == SND_PCM_STREAM_PLAYBACK;
}

static double true_hz(const card *self)
{
    return self->io.rate * (1 + 1e-6 * (double)self->ppm);
}

static FILE *open_file(const card *self, const char *ending, const char *mode)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s.%s", self->path, ending);
    return fopen(path, mode);
}

/* As a card's interrupt: just after each period. */
static int start_timer(const card *self)
{
    const long nanoseconds = (long)ceil(1e9 * (double)self->io.period_size / true_hz(self));
    const struct timespec period = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    return timerfd_settime(self->io.poll_fd, 0, &(struct itimerspec){period, period}, NULL);
}

static int prepare(snd_pcm_ioplug_t *io)
{
    card *self = io->private_data;
    self->started_seconds = 0;
    if (plays(self) && !self->sound)
        self->sound = open_file(self, "raw", "wb");
    return plays(self) && !self->sound ? -errno : start_timer(self);
}

static int start(snd_pcm_ioplug_t *io)
{
    card *self = io->private_data;
    FILE *log = open_file(self, plays(self) ? "playback" : "capture", "a");
    if (!log)
        return -errno;
    self->started_seconds = wfx_seconds();
    const int result = start_timer(self);
    fprintf(log, "%.9f %u %u %lu %lu\n", self->started_seconds, io->rate, io->channels,
            io->period_size, io->buffer_size);
    fclose(log);
    return result;
}

static int stop(snd_pcm_ioplug_t *io)
{
    ((card *)io->private_data)->started_seconds = 0;
    return 0;
}

static snd_pcm_sframes_t pointer(snd_pcm_ioplug_t *io)
{
    const card *self = io->private_data;
    if (self->started_seconds == 0)
        return (snd_pcm_sframes_t)io->hw_ptr;
    double seconds = wfx_seconds() - self->started_seconds;
    if (self->stops_after_ms)
        seconds = fmin(seconds, 1e-3 * (double)self->stops_after_ms);
    const snd_pcm_uframes_t frames = (snd_pcm_uframes_t)(seconds * true_hz(self));
    if (frames <= io->appl_ptr + (plays(self) ? 0 : io->buffer_size))
        return (snd_pcm_sframes_t)frames;
    return io->state == SND_PCM_STATE_DRAINING ? (snd_pcm_sframes_t)io->appl_ptr : -EPIPE;
}

static snd_pcm_sframes_t transfer(snd_pcm_ioplug_t *io, const snd_pcm_channel_area_t *areas,
                                  snd_pcm_uframes_t offset, snd_pcm_uframes_t frames)
{
    const card *self = io->private_data;
    float *samples = (float *)areas->addr + offset * io->channels;
    if (plays(self))
        return (snd_pcm_sframes_t)fwrite(samples, io->channels * sizeof(float), frames,
                                         self->sound);
    /* ALSA may ask for a part of the buffer more than once. */
    const snd_pcm_uframes_t size = io->buffer_size;
    const snd_pcm_uframes_t first = io->appl_ptr + (offset + size - io->appl_ptr % size) % size;
    for (size_t i = 0; i < frames; i++) {
        const double seconds = self->started_seconds + (double)(first + i) / true_hz(self);
        for (unsigned channel = 0; channel < io->channels; channel++)
            *samples++ = (float)(0.5 * sin(2 * M_PI * fmod(tones_hz[channel] * seconds, 1)));
    }
    return (snd_pcm_sframes_t)frames;
}

static int poll_revents(snd_pcm_ioplug_t *io, struct pollfd *fds, unsigned count,
                        unsigned short *revents)
{
    (void)fds, (void)count;
    uint64_t ticks;
    if (read(io->poll_fd, &ticks, sizeof ticks) < 0 && errno != EAGAIN)
        return -errno;
    const snd_pcm_sframes_t available = snd_pcm_avail_update(io->pcm);
    const unsigned short ready = plays(io->private_data) ? POLLOUT : POLLIN;
    *revents = available < 0 ? POLLERR : (size_t)available >= io->period_size ? ready : 0;
    return 0;
}

static int close_card(snd_pcm_ioplug_t *io)
{
    card *self = io->private_data;
    if (self->sound)
        fclose(self->sound);
    close(io->poll_fd);
    free(self);
    return 0;
}

static void read_number(snd_config_t *conf, const char *key, long *out)
{
    snd_config_t *found;
    if (snd_config_search(conf, key, &found) == 0)
        snd_config_get_integer(found, out);
}

static void constrain(card *self)
{
    snd_pcm_ioplug_t *io = &self->io;
    const unsigned access = SND_PCM_ACCESS_MMAP_INTERLEAVED, format = SND_PCM_FORMAT_FLOAT;
    const unsigned channels = (unsigned)self->channels, rate_hz = (unsigned)self->rate_hz;
    snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_ACCESS, 1, &access);
    snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_FORMAT, 1, &format);
    snd_pcm_ioplug_set_param_list(io, SND_PCM_IOPLUG_HW_CHANNELS, 1, &channels);
    snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_RATE, rate_hz ? rate_hz : 8000,
                                    rate_hz ? rate_hz : 192000);
    snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 64, 1 << 20);
    snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_PERIODS, 2, 32);
}

SND_PCM_PLUGIN_DEFINE_FUNC(paced);
SND_PCM_PLUGIN_DEFINE_FUNC(paced)
{
    (void)root;
    static const snd_pcm_ioplug_callback_t callbacks = {.prepare = prepare,
                                                        .start = start,
                                                        .stop = stop,
                                                        .pointer = pointer,
                                                        .transfer = transfer,
                                                        .poll_revents = poll_revents,
                                                        .close = close_card};
    snd_config_t *file;
    const char *path;
    if (snd_config_search(conf, "file", &file) < 0 || snd_config_get_string(file, &path) < 0)
        return -EINVAL;
    card *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    snprintf(self->path, sizeof self->path, "%s", path);
    read_number(conf, "channels", &self->channels);
    read_number(conf, "rate", &self->rate_hz);
    read_number(conf, "ppm", &self->ppm);
    read_number(conf, "stops_after_ms", &self->stops_after_ms);
    self->io = (snd_pcm_ioplug_t){.version = SND_PCM_IOPLUG_VERSION,
                                  .name = "paced card",
                                  .flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA,
                                  .poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK),
                                  .poll_events = POLLIN,
                                  .callback = &callbacks,
                                  .private_data = self};
    const int error = snd_pcm_ioplug_create(&self->io, name, stream, mode);
    if (error < 0) {
        close_card(&self->io);
        return error;
    }
    constrain(self);
    *pcmp = self->io.pcm;
    return 0;
}

SND_PCM_PLUGIN_SYMBOL(paced)
