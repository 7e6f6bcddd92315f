/* Opens `live`'s MIDI input once anything needs it, and says when its controller comes and goes. */
#ifndef WFX_CLI_LIVE_MIDI_INPUT_H
#define WFX_CLI_LIVE_MIDI_INPUT_H

#include "host/card/duplex.h"
#include "host/cli/live/chains.h"

/* Start it zeroed, and again for each stream. */
typedef struct cli_midi_input {
    bool is_wanted; /* set it to have the port although no chain needs it yet */
    bool was_tried, is_open, is_connected;
    uint64_t seen_revision;
} cli_midi_input;

/* Errors: those of wfx_duplex_open_midi(). */
wfx_status cli_midi_input_open(cli_midi_input *self, const cli_chains *chains, wfx_duplex *duplex,
                               wfx_error *err);

/* Call it after each poll of the stream. */
void cli_midi_input_poll(cli_midi_input *self, const cli_chains *chains, wfx_duplex *duplex,
                         const wfx_driver_state *card);

#endif
