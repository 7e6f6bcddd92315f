/* Plays a sweep on a sound card, and records what comes back. */
#ifndef WFX_CLI_MEASURE_PLAY_H
#define WFX_CLI_MEASURE_PLAY_H

#include "host/card/cards.h"
#include "host/card/duplex.h"
#include "host/cli/options.h"
#include "host/measure/sweep.h"

/* Start it zeroed. It borrows the line. Do not move it. */
typedef struct cli_sweep_player {
    const cli_line *line;
    wfx_cards cards;
    wfx_driver_options setup;
    wfx_channel_map inputs;
    bool complete; /* the whole sweep has been recorded */

    wfx_duplex *duplex;
    wfx_processor *processor;
    wfx_sides *sides;
    wfx_playback *playback;
    wfx_recording *recording;
    wfx_player *player;
    wfx_player_input microphones;
} cli_sweep_player;

/* Chooses the cards, and the rate in `setup`, without opening them. Call
 * cli_sweep_player_close() even after a failure. Errors: those of cli_choose_cards(). */
wfx_status cli_sweep_player_choose(cli_sweep_player *self, const cli_line *line,
                                   wfx_channel_map outputs, wfx_error *err);

/* Stops as soon as the input clips or proves silent, or sound is lost.
 * Errors: WFX_ERR_DEVICE, WFX_ERR_CONTENT, WFX_ERR_FILE, WFX_ERR_CANCELLED. */
wfx_status cli_sweep_player_run(cli_sweep_player *self, const wfx_sweep *sweep,
                                const char *sweep_path, const char *recording_path, wfx_error *err);

/* Not for a card that is lost; see wfx_duplex_lost(). */
void cli_sweep_player_close(cli_sweep_player *self);

#endif
