/* pedal.h as the PipeWire node "pedal", until it is killed. With the argument ump1 or ump2, it
 * sends controllers and program changes as Universal MIDI Packets of MIDI 1.0 or 2.0. */
#include <pipewire/pipewire.h>
#include <spa/control/control.h>
#include <spa/pod/builder.h>

#include "tests/live/pedal.h"

enum { CONTROL_UMP = 4 };

static void *midi, *tone, *mark;
static int ump_version;

static void send_message(void *builder, uint32_t frame, const uint8_t *bytes, size_t length)
{
    const uint32_t head = (uint32_t)bytes[0] << 16, first = bytes[1], second = bytes[2];
    const uint32_t packet_1[] = {2u << 28 | head | first << 8 | second};
    const uint32_t packet_2[] = {4u << 28 | head | (length == 3 ? first << 8 : 0),
                                 length == 3 ? second << 25 : first << 24};
    spa_pod_builder_control(builder, frame, ump_version ? CONTROL_UMP : SPA_CONTROL_Midi);
    if (ump_version == 1)
        spa_pod_builder_bytes(builder, packet_1, sizeof packet_1);
    else if (ump_version == 2)
        spa_pod_builder_bytes(builder, packet_2, sizeof packet_2);
    else
        spa_pod_builder_bytes(builder, bytes, (uint32_t)length);
}

static void on_process(void *context, struct spa_io_position *position)
{
    (void)context;
    const uint32_t frames = (uint32_t)position->clock.duration;
    struct pw_buffer *buffer = pw_filter_dequeue_buffer(midi);
    const struct spa_data *data = buffer ? buffer->buffer->datas : NULL;
    struct spa_pod_builder builder =
        SPA_POD_BUILDER_INIT(data ? data->data : NULL, data ? data->maxsize : 0);
    struct spa_pod_frame sequence;
    spa_pod_builder_push_sequence(&builder, &sequence, 0);
    pedal_play(pw_filter_get_dsp_buffer(tone, frames), pw_filter_get_dsp_buffer(mark, frames),
               frames, send_message, &builder);
    spa_pod_builder_pop(&builder, &sequence);
    if (!buffer)
        return;
    *data->chunk = (struct spa_chunk){.size = builder.state.offset, .stride = 1};
    pw_filter_queue_buffer(midi, buffer);
}

static void *add_port(struct pw_filter *filter, const char *name, const char *format)
{
    return pw_filter_add_port(
        filter, PW_DIRECTION_OUTPUT, PW_FILTER_PORT_FLAG_MAP_BUFFERS, 0,
        pw_properties_new(PW_KEY_FORMAT_DSP, format, PW_KEY_PORT_NAME, name, NULL), NULL, 0);
}

int main(int count, char **words)
{
    ump_version = count < 2 ? 0 : spa_streq(words[1], "ump1") ? 1 : 2;
    pw_init(NULL, NULL);
    struct pw_main_loop *loop = pw_main_loop_new(NULL);
    static const struct pw_filter_events events = {PW_VERSION_FILTER_EVENTS, .process = on_process};
    struct pw_filter *filter =
        pw_filter_new_simple(pw_main_loop_get_loop(loop), "pedal",
                             pw_properties_new(PW_KEY_NODE_NAME, "pedal", NULL), &events, NULL);
    tone = add_port(filter, "tone", "32 bit float mono audio");
    mark = add_port(filter, "mark", "32 bit float mono audio");
    midi = add_port(filter, "midi", "8 bit raw midi");
    if (pw_filter_connect(filter, PW_FILTER_FLAG_RT_PROCESS, NULL, 0) < 0)
        return 1;
    return pw_main_loop_run(loop);
}
