/* A MIDI map, one binding to a line, and after a form feed the bytes of a device. They give only
 * whole channel messages, which are played through the bindings that were accepted. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/drivers/raw_midi.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/live.h"

enum { MAX_BINDINGS = 16, MAX_BYTES = WFX_MAX_MIDI_EVENTS };

/* Its status is kept out of the input, so it marks the end. */
static const uint8_t last_message[] = {0xaf, 0, 0};

static bool is_accepted(const wfx_graph_spec *spec, const char *line)
{
    char *target = strdup(line), *control = strsep(&target, "=");
    wfx_midi_binding binding;
    wfx_error err;
    const bool accepted =
        target && wfx_midi_binding_parse(control, target, &binding, &err) == WFX_OK &&
        wfx_midi_target_find(spec, &binding, &(wfx_midi_target){0}, &err) == WFX_OK;
    free(control);
    return accepted;
}

static test_card *open_with_map(char *text)
{
    static wfx_graph_spec *spec;
    if (!spec)
        spec = test_chain(*fuzz_live_chains, (test_card_options){0});
    const char *maps[MAX_BINDINGS + 1] = {0};
    for (size_t count = 0; text && count < MAX_BINDINGS;) {
        const char *line = strsep(&text, "\n");
        if (is_accepted(spec, line))
            maps[count++] = line;
    }
    return fuzz_live_open(maps);
}

static void send_events(wfx_raw_midi *device)
{
    static wfx_midi_event events[WFX_MAX_MIDI_EVENTS];
    for (size_t sent = 0;; sched_yield()) {
        const size_t count = wfx_raw_midi_read(device, events);
        for (const wfx_midi_event *event = events; event < events + count; event++) {
            const uint8_t *bytes = event->message;
            if (*bytes == *last_message)
                return;
            fuzz_require(*bytes >= WFX_MIDI_NOTE_OFF && *bytes < WFX_MIDI_SYSTEM);
            fuzz_require(bytes[1] < WFX_MIDI_POSITIONS && bytes[2] < WFX_MIDI_POSITIONS);
            const size_t callback = wfx_min(sent++ / 2, FUZZ_CALLBACKS - 1);
            test_controller_send(callback * FUZZ_CALLBACK_FRAMES, bytes[0], bytes[1], bytes[2]);
        }
    }
}

static void send_bytes(const uint8_t *bytes, size_t count)
{
    int ends[2];
    fuzz_require(pipe(ends) == 0);
    uint8_t stream[MAX_BYTES + sizeof last_message];
    for (size_t i = 0; i < count; i++)
        stream[i] = bytes[i] == *last_message ? WFX_MIDI_SYSTEM : bytes[i];
    memcpy(stream + count, last_message, sizeof last_message);
    fuzz_require(write(ends[1], stream, count + sizeof last_message) > 0);

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    wfx_raw_midi *device;
    fuzz_require(wfx_raw_midi_open(path, &device, &(wfx_error){""}) == WFX_OK);
    send_events(device);
    wfx_raw_midi_close(device);
    close(ends[0]);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    const size_t map_bytes = feed ? (size_t)(feed - data) : size;
    char *map = fuzz_text(data, map_bytes);
    test_card *card = open_with_map(map);
    send_bytes(data + map_bytes, wfx_min(size - map_bytes, MAX_BYTES));
    fuzz_live_finish(card);
    free(map);
    return 0;
}
