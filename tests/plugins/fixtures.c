/* LADSPA plugins with known sounds and known faults. Built with ON_LOAD, that is what they do. */
#include <ladspa.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PORTS = 12, MEMORY_FRAMES = 1 << 15 };
enum {
    IN = LADSPA_PORT_AUDIO | LADSPA_PORT_INPUT,
    OUT = LADSPA_PORT_AUDIO | LADSPA_PORT_OUTPUT,
    KNOB = LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT,
    METER = LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT,
    BOUNDED = LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE,
};

typedef struct unit {
    float *ports[MAX_PORTS];
    size_t position;
    float memory[MEMORY_FRAMES];
} unit;

static LADSPA_Handle create(const LADSPA_Descriptor *plugin, unsigned long rate_hz)
{
    (void)plugin;
    return rate_hz == 1234 ? NULL : calloc(1, sizeof(unit));
}

static void connect_port(LADSPA_Handle handle, unsigned long port, LADSPA_Data *data)
{
    ((unit *)handle)->ports[port] = data;
}

/* A delay with feedback, of whose length it reports a share as its latency. */
static void run_delay(LADSPA_Handle handle, unsigned long frames)
{
    unit *self = handle;
    const size_t length = (size_t)*self->ports[2];
    for (size_t i = 0; i < frames; i++, self->position++) {
        const float late = self->memory[(self->position - length) % MEMORY_FRAMES];
        self->memory[self->position % MEMORY_FRAMES] = self->ports[0][i] + *self->ports[3] * late;
        self->ports[1][i] = late;
    }
    *self->ports[5] = *self->ports[2] * *self->ports[4];
}

/* Every 16 frames, its output begins again with the values of its controls. */
static void run_knobs(LADSPA_Handle handle, unsigned long frames)
{
    unit *self = handle;
    for (size_t i = 0; i < frames; i++, self->position = (self->position + 1) % 16)
        self->ports[1][i] = self->position + 2 < MAX_PORTS ? *self->ports[self->position + 2] : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static size_t descend(size_t depth)
{
    volatile char frame[1024] = {1};
    return depth < SIZE_MAX ? descend(depth + 1) + (size_t)frame[0] : 0;
}

static _Noreturn void hang(void)
{
    fputs("hanging\n", stderr);
    for (;;)
        pause();
}

/* The 18th field of the thread's stat, which counts priority that it has inherited. */
static float own_priority(void)
{
    char line[512] = "";
    FILE *file = fopen("/proc/thread-self/stat", "re");
    const char *at = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    for (int field = 2; at && field < 18; field++)
        at = strchr(at + 1, ' ');
    if (file)
        fclose(file);
    return at ? strtof(at, NULL) : NAN;
}

/* A gain that chatters if asked, and goes wrong at any sample above 0.5. */
static void run_faulty(LADSPA_Handle handle, unsigned long frames)
{
    enum {
        MAKE_NAN,
        MAKE_INFINITY,
        ABORT,
        EXIT,
        CHATTER,
        OVERFLOW,
        HANG,
        SPIN,
        TELL_PRIORITY,
        KILL
    };
    const unit *self = handle;
    const int fault = (int)*self->ports[3];
    if (fault == CHATTER) {
        puts("buffered chatter");
        (void)!write(STDOUT_FILENO, "raw chatter\n", strlen("raw chatter\n"));
    }
    for (size_t i = 0; i < frames; i++) {
        self->ports[1][i] = *self->ports[2] * self->ports[0][i];
        if (self->ports[0][i] <= 0.5f)
            continue;
        if (fault == ABORT)
            abort();
        if (fault == KILL)
            raise(SIGKILL);
        if (fault == EXIT)
            exit(EXIT_SUCCESS);
        if (fault == OVERFLOW)
            descend(0);
        if (fault == HANG)
            hang();
        for (volatile bool spins = fault == SPIN; spins;)
            continue;
        self->ports[1][i] = fault == MAKE_NAN ? NAN : INFINITY;
    }
    if (fault == TELL_PRIORITY)
        self->ports[1][0] = self->ports[1][frames - 1] = own_priority();
}

/* A one-pole decay, over a floor that alternates in sign. */
static void run_hum(LADSPA_Handle handle, unsigned long frames)
{
    unit *self = handle;
    for (size_t i = 0; i < frames; i++, self->position++) {
        self->memory[0] = self->ports[0][i] + *self->ports[2] * self->memory[0];
        self->ports[1][i] = self->memory[0] + (self->position % 2 ? -1.0f : 1.0f) * *self->ports[3];
    }
}

/* Out come a + 2b and a - b. */
static void run_pair(LADSPA_Handle handle, unsigned long frames)
{
    float *const *ports = ((unit *)handle)->ports;
    for (size_t i = 0; i < frames; i++) {
        ports[2][i] = ports[0][i] + 2 * ports[1][i];
        ports[3][i] = ports[0][i] - ports[1][i];
    }
}

/* Out come a and -a. */
static void run_split(LADSPA_Handle handle, unsigned long frames)
{
    float *const *ports = ((unit *)handle)->ports;
    for (size_t i = 0; i < frames; i++) {
        ports[1][i] = ports[0][i];
        ports[2][i] = -ports[0][i];
    }
}

#define PLUGIN(label, function, ...)                                                            \
    .Label = label, .Name = "Test " label, .instantiate = create, .connect_port = connect_port, \
    .run = function, .cleanup = free, .PortDescriptors = (const int[]){__VA_ARGS__},            \
    .PortCount = sizeof((const int[]){__VA_ARGS__}) / sizeof(int)
#define NAMES(...) .PortNames = ((const char *const[]){__VA_ARGS__})
#define HINTS(...) .PortRangeHints = ((const LADSPA_PortRangeHint[MAX_PORTS]){__VA_ARGS__})

static const LADSPA_Descriptor plugins[] = {
    {PLUGIN("delay", run_delay, IN, OUT, KNOB, KNOB, KNOB, METER),
     NAMES("In", "Out", "Frames", "Feedback", "Reported", "latency"),
     HINTS([2] = {BOUNDED | LADSPA_HINT_INTEGER | LADSPA_HINT_DEFAULT_1, 1, MEMORY_FRAMES - 1},
           [4] = {LADSPA_HINT_DEFAULT_1, 0, 0})},
    {PLUGIN("knobs", run_knobs, IN, OUT, KNOB, KNOB, KNOB, KNOB, KNOB, KNOB, KNOB, KNOB, KNOB,
            KNOB),
     NAMES("In", "Out", "Pre Delay (ms)", "Cutoff", "Wet", "Label", "Band", "Band", "Hold", "Pitch",
           "Width", "Floor"),
     HINTS([2] = {BOUNDED | LADSPA_HINT_DEFAULT_LOW, 0, 2000},
           {BOUNDED | LADSPA_HINT_SAMPLE_RATE | LADSPA_HINT_DEFAULT_MAXIMUM, 0, 0.5f},
           {BOUNDED | LADSPA_HINT_DEFAULT_HIGH, 0, 1}, {LADSPA_HINT_DEFAULT_100, 0, 0},
           {BOUNDED | LADSPA_HINT_LOGARITHMIC | LADSPA_HINT_DEFAULT_MIDDLE, 1, 16},
           {BOUNDED | LADSPA_HINT_DEFAULT_0, -1, 1},
           {LADSPA_HINT_TOGGLED | LADSPA_HINT_DEFAULT_1, 0, 0},
           {LADSPA_HINT_SAMPLE_RATE | LADSPA_HINT_DEFAULT_440, 0, 0},
           {BOUNDED | LADSPA_HINT_DEFAULT_MINIMUM, 0.1f, 1}, {BOUNDED, 3, 4})},
    {PLUGIN("faulty", run_faulty, IN, OUT, KNOB, KNOB), NAMES("In", "Out", "Dry", "Fault"),
     HINTS([2] = {LADSPA_HINT_DEFAULT_1, 0, 0})},
    {PLUGIN("pair", run_pair, IN, IN, OUT, OUT), NAMES("A", "B", "C", "D"), HINTS({0})},
    {PLUGIN("split", run_split, IN, OUT, OUT), NAMES("A", "B", "C"), HINTS({0})},
    {PLUGIN("hum", run_hum, IN, OUT, KNOB, KNOB), NAMES("In", "Out", "Pole", "Floor"),
     HINTS([2] = {BOUNDED | LADSPA_HINT_DEFAULT_MIDDLE, NAN, NAN}, {BOUNDED, 1, 0})},
    {PLUGIN("meter", NULL, IN), NAMES("In"), HINTS({0})},
    {PLUGIN("source", NULL, OUT), NAMES("Out"), HINTS({0})},
};

const LADSPA_Descriptor *ladspa_descriptor(unsigned long index)
{
#ifdef ON_LOAD
    ON_LOAD();
#endif
    return index < sizeof plugins / sizeof *plugins ? &plugins[index] : NULL;
}
