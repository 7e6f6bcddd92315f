/* A JACK client that feeds or records raw, interleaved float samples until SIGTERM.
 *
 *     jack_probe feeder|recorder PORTS [FROM TO]...
 *
 * The first word is also the client's name, and its ports are named 0, 1 and so on. It joins each
 * FROM to its TO, and begins in the first cycle that has them all. The feeder plays the file on
 * standard input over and over; the recorder writes to standard output. The callback blocks on
 * them, which a synchronous server allows. */
#include <jack/jack.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_PORTS = 16, FIRST_WIRE = 3, SETTLING_CYCLES = 4 };

typedef struct probe {
    bool feeds;
    size_t port_count;
    int wire_count;
    jack_port_t *ports[MAX_PORTS];
    bool begun;
    atomic_uint cycles;
} probe;

static void require(bool done, const char *action)
{
    if (done)
        return;
    fprintf(stderr, "jack_probe: cannot %s\n", action);
    _Exit(EXIT_FAILURE);
}

static bool is_wired(const probe *self)
{
    int wires = 0;
    for (size_t port = 0; port < self->port_count; port++)
        wires += jack_port_connected(self->ports[port]);
    return wires >= self->wire_count;
}

static void read_frame(float *frame, size_t channels)
{
    if (fread(frame, sizeof *frame, channels, stdin) == channels)
        return;
    rewind(stdin);
    require(fread(frame, sizeof *frame, channels, stdin) == channels, "read the samples");
}

static void feed(const probe *self, jack_nframes_t frames)
{
    for (size_t i = 0; i < frames; i++) {
        float frame[MAX_PORTS] = {0};
        if (self->begun)
            read_frame(frame, self->port_count);
        for (size_t port = 0; port < self->port_count; port++)
            ((float *)jack_port_get_buffer(self->ports[port], frames))[i] = frame[port];
    }
}

static void record(const probe *self, jack_nframes_t frames)
{
    const float *buffers[MAX_PORTS];
    for (size_t port = 0; port < self->port_count; port++)
        buffers[port] = jack_port_get_buffer(self->ports[port], frames);
    for (size_t i = 0; i < frames; i++)
        for (size_t port = 0; port < self->port_count; port++)
            fwrite(&buffers[port][i], sizeof(float), 1, stdout);
    require(fflush(stdout) == 0 && !ferror(stdout), "write the samples");
}

static int process(jack_nframes_t frames, void *context)
{
    probe *self = context;
    self->begun = self->begun || is_wired(self);
    if (self->feeds)
        feed(self, frames);
    else if (self->begun)
        record(self, frames);
    self->cycles++;
    return 0;
}

static void register_ports(probe *self, jack_client_t *client)
{
    for (size_t port = 0; port < self->port_count; port++) {
        char name[32];
        snprintf(name, sizeof name, "%zu", port);
        self->ports[port] = jack_port_register(client, name, JACK_DEFAULT_AUDIO_TYPE,
                                               self->feeds ? JackPortIsOutput : JackPortIsInput, 0);
        require(self->ports[port] != NULL, "register a port");
    }
}

/* jackd keeps two copies of its graph, and writes each change into the one that it used last. A
 * client that was preempted while reading that copy then wakes its new neighbour out of turn, and
 * the server runs nobody until its time-out. So after a change, the cycle under way must end, and
 * a whole one must pass in the new graph. */
static void let_graph_settle(const probe *self)
{
    for (const unsigned first = self->cycles; self->cycles - first < SETTLING_CYCLES;)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

int main(int count, char **words)
{
    require(count >= FIRST_WIRE, "run without: feeder|recorder PORTS [FROM TO]...");
    probe self = {.feeds = strcmp(words[1], "feeder") == 0,
                  .port_count = strtoul(words[2], NULL, 10),
                  .wire_count = (count - FIRST_WIRE) / 2};
    require(self.port_count <= MAX_PORTS, "have that many ports");

    /* Before JACK starts its threads, which inherit the mask. */
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);

    jack_client_t *client = jack_client_open(words[1], JackNoStartServer | JackUseExactName, NULL);
    require(client != NULL, "reach the server");
    register_ports(&self, client);
    require(jack_set_process_callback(client, process, &self) == 0 && jack_activate(client) == 0,
            "start");
    for (int word = FIRST_WIRE; word + 1 < count; word += 2) {
        let_graph_settle(&self);
        require(jack_connect(client, words[word], words[word + 1]) == 0, "join two ports");
    }

    int number;
    sigwait(&ending, &number);
    return jack_client_close(client) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
