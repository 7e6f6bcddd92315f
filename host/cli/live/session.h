/* All that `live` holds while it plays, and how it is set up for a card and for each of its rates.
 */
#ifndef WFX_CLI_LIVE_SESSION_H
#define WFX_CLI_LIVE_SESSION_H

#include "host/card/duplex.h"
#include "host/cli/bench/times.h"
#include "host/cli/live/io_setup.h"
#include "host/cli/live/midi_input.h"
#include "host/cli/live/ui.h"
#include "host/cli/live/view.h"

enum { CLI_MAX_RECORDINGS = 1 + WFX_MAX_BUS_OUTPUTS };

/* Set the first two members and zero the rest. Do not move it afterwards. */
typedef struct cli_session {
    const cli_line *line;
    wfx_listener listener;

    cli_chains chains;
    cli_io_setup io;
    wfx_recording
        *recordings[CLI_MAX_RECORDINGS]; /* of --record, and then of each --out; or NULL */
    bool recording_failed[CLI_MAX_RECORDINGS];
    wfx_duplex *duplex;
    wfx_driver_state card;
    cli_midi_input midi;
    cli_ui ui;
    wfx_player *player;
    bench_times callback_times; /* for --json; the audio thread's until the player has ended */
    int priority;               /* of the workers; 0 for none */

    cli_live_status reading; /* the latest, with all that was counted at earlier rates */
    /* the totals at earlier rates, with frames converted to the present rate */
    cli_live_status earlier;
} cli_session;

/* Makes it ready to play. Release it with cli_session_release(), even after a failure. */
wfx_status cli_session_open(cli_session *self, wfx_error *err);

void cli_session_play(cli_session *self);

/* Renews `reading`, and tells the card of the chain's latency. */
void cli_session_poll(cli_session *self);

/* Serves the page, if there is one. */
void cli_session_serve_page(cli_session *self);

/* Plays the chain, as it has been edited, at the rate that the card now has. */
wfx_status cli_session_follow_rate(cli_session *self, wfx_error *err);

/* NULL if there is none. */
const char *cli_session_recording_path(const cli_session *self, size_t index);

void cli_session_release(cli_session *self);

#endif
