/* pipewire_probe PORTS: the node "probe", which keeps all that its ports hear, and on SIGINT writes
 * it out as interleaved floats. pw-record loses frames when the quantum changes. */
#include <pipewire/pipewire.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PORTS = 16, MAX_FRAMES = 20 * 48000 };

static void *ports[MAX_PORTS];
static float samples[(size_t)MAX_FRAMES * MAX_PORTS];
static size_t port_count, frames;

static void on_process(void *context, struct spa_io_position *position)
{
    (void)context;
    const uint32_t count = (uint32_t)position->clock.duration;
    if (frames + count > MAX_FRAMES)
        return;
    for (size_t port = 0; port < port_count; port++) {
        const float *in = pw_filter_get_dsp_buffer(ports[port], count);
        for (size_t i = 0; in && i < count; i++)
            samples[(frames + i) * port_count + port] = in[i];
    }
    frames += count;
}

static void quit(void *loop, int signal_number)
{
    (void)signal_number;
    pw_main_loop_quit(loop);
}

int main(int argc, char **argv)
{
    port_count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (port_count < 1 || port_count > MAX_PORTS)
        return 2;
    pw_init(NULL, NULL);
    struct pw_main_loop *loop = pw_main_loop_new(NULL);
    pw_loop_add_signal(pw_main_loop_get_loop(loop), SIGINT, quit, loop);
    static const struct pw_filter_events events = {PW_VERSION_FILTER_EVENTS, .process = on_process};
    struct pw_filter *filter = pw_filter_new_simple(
        pw_main_loop_get_loop(loop), "probe",
        pw_properties_new(PW_KEY_NODE_NAME, "probe", PW_KEY_NODE_PASSIVE, "true", NULL), &events,
        NULL);
    for (size_t port = 0; port < port_count; port++) {
        struct pw_properties *props =
            pw_properties_new(PW_KEY_FORMAT_DSP, "32 bit float mono audio", NULL);
        pw_properties_setf(props, PW_KEY_PORT_NAME, "in_%zu", port);
        ports[port] = pw_filter_add_port(filter, PW_DIRECTION_INPUT,
                                         PW_FILTER_PORT_FLAG_MAP_BUFFERS, 0, props, NULL, 0);
    }
    if (pw_filter_connect(filter, PW_FILTER_FLAG_RT_PROCESS, NULL, 0) < 0)
        return 1;
    pw_main_loop_run(loop);
    pw_filter_destroy(filter);
    pw_main_loop_destroy(loop);
    return fwrite(samples, sizeof(float) * port_count, frames, stdout) != frames;
}
