/* LADSPA plugins that halve their input, but not from the start.
 * - `fade` is silent for some frames and then fades in. Its one frame of latency is reported only
 *   once it sounds.
 * - `loader` passes its input on unchanged until a thread of its own has done two jobs, which
 *   run() hands over one after the other. */
#include <ladspa.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/base/clock.h"

enum { IN, OUT };
enum { SILENT_FRAMES = 2, POLE, LATENCY, MAX_PORTS };
enum { MANNER = 2 };

/* How the loader's thread learns of a job, or what else it does. */
enum { POLLS, IS_WOKEN, SLEEPS_FIRST, SPINS };
enum { JOBS = 2, POLL_MICROSECONDS = 5000, SLEEP_MICROSECONDS = 300000 };

typedef struct unit {
    float *ports[MAX_PORTS];
    size_t age;
    double level;
    float previous;

    pthread_t thread;
    sem_t wake;
    int manner;
    atomic_int given, done;
    atomic_bool stopping;
} unit;

static LADSPA_Handle create(const LADSPA_Descriptor *plugin, unsigned long rate_hz)
{
    (void)plugin, (void)rate_hz;
    return calloc(1, sizeof(unit));
}

static void connect_port(LADSPA_Handle handle, unsigned long port, LADSPA_Data *data)
{
    unit *self = handle;
    self->ports[port] = data;
}

static void run_fade(LADSPA_Handle handle, unsigned long frames)
{
    unit *self = handle;
    for (size_t i = 0; i < frames; i++, self->age++) {
        if ((float)self->age >= *self->ports[SILENT_FRAMES])
            self->level = 0.5 + *self->ports[POLE] * (self->level - 0.5);
        self->ports[OUT][i] = (float)(self->level * self->previous);
        self->previous = self->ports[IN][i];
    }
    *self->ports[LATENCY] = self->level > 0 ? 1 : 0;
}

static void compute_for(double seconds)
{
    const double end = wfx_clock_seconds(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (wfx_clock_seconds(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

static void *load(void *handle)
{
    unit *self = handle;
    if (self->manner == IS_WOKEN)
        pthread_setname_np(pthread_self(), "loader");
    if (self->manner == SLEEPS_FIRST)
        usleep(SLEEP_MICROSECONDS);
    while (!self->stopping) {
        if (self->done < self->given) {
            compute_for(0.01);
            self->done++;
        } else if (self->manner == POLLS) {
            usleep(POLL_MICROSECONDS);
        } else if (self->manner != SPINS) {
            sem_wait(&self->wake);
        }
    }
    return NULL;
}

static void start_loader(LADSPA_Handle handle)
{
    unit *self = handle;
    self->manner = (int)*self->ports[MANNER];
    if (sem_init(&self->wake, 0, 0) != 0 || pthread_create(&self->thread, NULL, load, self) != 0)
        abort();
}

static void run_loader(LADSPA_Handle handle, unsigned long frames)
{
    unit *self = handle;
    const int done = self->done;
    if (done == self->given && done < JOBS) {
        self->given++;
        sem_post(&self->wake);
    }
    for (size_t i = 0; i < frames; i++)
        self->ports[OUT][i] = (done == JOBS ? 0.5f : 1) * self->ports[IN][i];
}

static void stop_loader(LADSPA_Handle handle)
{
    unit *self = handle;
    self->stopping = true;
    sem_post(&self->wake);
    pthread_join(self->thread, NULL);
}

const LADSPA_Descriptor *ladspa_descriptor(unsigned long index)
{
    enum {
        SOUND_IN = LADSPA_PORT_AUDIO | LADSPA_PORT_INPUT,
        SOUND_OUT = LADSPA_PORT_AUDIO | LADSPA_PORT_OUTPUT,
        KNOB = LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT,
        METER = LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT,
    };
    static const int KINDS[] = {SOUND_IN, SOUND_OUT, KNOB, KNOB, METER};
    static const char *const FADE_NAMES[] = {"In", "Out", "Silent", "Pole", "latency"};
    static const char *const LOADER_NAMES[] = {"In", "Out", "Manner"};
    static const LADSPA_PortRangeHint NO_HINTS[MAX_PORTS];
    static const LADSPA_Descriptor PLUGINS[] = {
        {.Label = "fade",
         .PortCount = MAX_PORTS,
         .PortDescriptors = KINDS,
         .PortNames = FADE_NAMES,
         .PortRangeHints = NO_HINTS,
         .instantiate = create,
         .connect_port = connect_port,
         .run = run_fade,
         .cleanup = free},
        {.Label = "loader",
         .PortCount = MANNER + 1,
         .PortDescriptors = KINDS,
         .PortNames = LOADER_NAMES,
         .PortRangeHints = NO_HINTS,
         .instantiate = create,
         .connect_port = connect_port,
         .activate = start_loader,
         .run = run_loader,
         .deactivate = stop_loader,
         .cleanup = free},
    };
    return index < sizeof PLUGINS / sizeof *PLUGINS ? &PLUGINS[index] : NULL;
}
