/* How the options of `live` connect sound cards, and files, to a chain. */
#ifndef WFX_CLI_LIVE_IO_SETUP_H
#define WFX_CLI_LIVE_IO_SETUP_H

#include "host/card/cards.h"
#include "host/card/player.h"
#include "host/cli/live/chains.h"

/* It borrows the line. Do not move it. */
typedef struct cli_io_setup {
    wfx_cards cards;
    wfx_driver_options duplex;
    wfx_playback *playback; /* of --play */
    wfx_stream chain_input, chain_output;
    wfx_layout
        input_layout; /* a sink's, or that of a file which is played whole; or else all zero */
    wfx_channel_map inputs, outputs;
    uint32_t speaker_outputs[WFX_MAX_LAYOUT_CHANNELS]; /* that the latter may borrow */
    wfx_player_input bus_inputs[WFX_MAX_INPUTS - 1];
    wfx_value card_lists[WFX_MAX_INPUTS - 1]; /* that the maps of those borrow */
    size_t bus_input_count;
} cli_io_setup;

/* Refuses options that contradict each other. Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_io_setup_check(const cli_chains *chains, wfx_error *err);

/* Picks cards and channels, and opens the files to play and the chains, all without opening a card.
 * Release it with cli_io_setup_release(), even after a failure.
 * Errors: those of wfx_cards_find(), wfx_playback_open() and cli_chains_open(). */
wfx_status cli_io_setup_make(const cli_line *line, cli_chains *chains, cli_io_setup *out,
                             wfx_error *err);

/* Whether a file is played or recorded, which has one rate from its start to its end. */
bool cli_io_setup_has_files(const cli_chains *chains);

/* Prints the cards and channels. */
void cli_io_setup_tell(const cli_chains *chains, const cli_io_setup *io, const char *client_name);

/* Accepts one that is all zero. [processing stopped] */
void cli_io_setup_release(cli_io_setup *io);

#endif
