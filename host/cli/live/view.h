/* What `live` shows while it plays: a panel of meters on a terminal, and else a line now and then.
 */
#ifndef WFX_CLI_LIVE_VIEW_H
#define WFX_CLI_LIVE_VIEW_H

#include "host/card/player.h"
#include "host/cli/live/chains.h"

typedef struct cli_live_status {
    wfx_player_status player;
    wfx_sides_status sides;
    const char *recording; /* the file that is being written, or NULL */
} cli_live_status;

typedef struct cli_meter {
    double level_db;
    double clipped_until_seconds;
} cli_meter;

typedef struct cli_view {
    const cli_chains *chains;
    wfx_listener listener;
    uint32_t rate_hz;
    bool panel;
    double updated_seconds;
    cli_meter in[WFX_MAX_METERS], out[WFX_MAX_METERS];

    /* The present interval, over which the load is averaged. */
    cli_live_status since;
    double since_seconds, load;
    float peak_in, peak_out;

    bool told_match; /* in a plain line, since the last change of a side */
} cli_view;

/* Borrows the chains. */
cli_view cli_view_start(const cli_chains *chains, uint32_t rate_hz);

/* Call it after every poll, and cli_terminal_release() after the last. */
void cli_view_show(cli_view *view, const cli_live_status *reading);

/* Tells how long it played, and warns of all that went wrong. */
void cli_view_sum_up(wfx_listener listener, const cli_live_status *last, uint32_t rate_hz,
                     uint64_t unrecorded_frames);

#endif
