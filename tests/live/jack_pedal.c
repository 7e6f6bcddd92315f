/* pedal.h as the JACK client "pedal", until SIGTERM. */
#include <jack/jack.h>
#include <jack/midiport.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/live/pedal.h"

static jack_port_t *midi, *tone, *mark;

static void send_message(void *buffer, uint32_t frame, const uint8_t *bytes, size_t length)
{
    jack_midi_event_write(buffer, frame, bytes, length);
}

static int process(jack_nframes_t frames, void *context)
{
    (void)context;
    void *buffer = jack_port_get_buffer(midi, frames);
    jack_midi_clear_buffer(buffer);
    pedal_play(jack_port_get_buffer(tone, frames), jack_port_get_buffer(mark, frames), frames,
               send_message, buffer);
    return 0;
}

int main(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    jack_client_t *client = jack_client_open("pedal", JackNoStartServer | JackUseExactName, NULL);
    if (!client)
        return EXIT_FAILURE;
    tone = jack_port_register(client, "tone", JACK_DEFAULT_AUDIO_TYPE, JackPortIsOutput, 0);
    mark = jack_port_register(client, "mark", JACK_DEFAULT_AUDIO_TYPE, JackPortIsOutput, 0);
    midi = jack_port_register(client, "midi", JACK_DEFAULT_MIDI_TYPE, JackPortIsOutput, 0);
    if (!tone || !mark || !midi || jack_set_process_callback(client, process, NULL) != 0 ||
        jack_activate(client) != 0)
        return EXIT_FAILURE;
    sigwait(&ending, &(int){0});
    return jack_client_close(client) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
