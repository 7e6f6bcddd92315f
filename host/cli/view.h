/* What `live` shows while it plays: a panel of meters on a terminal, and else a line now and then.
 */
#ifndef WFX_CLI_VIEW_H
#define WFX_CLI_VIEW_H

#include "host/card/player.h"
#include "host/cli/options.h"

typedef struct cli_reading {
    wfx_player_status player;
    wfx_live_status live;
    bool bypass;
} cli_reading;

typedef struct cli_needle {
    double level_db;
    double clipped_until_seconds;
} cli_needle;

typedef struct cli_view {
    wfx_listener listener;
    uint32_t rate_hz;
    bool panel;
    double updated_seconds;
    cli_needle in[WFX_MAX_METERS], out[WFX_MAX_METERS];

    /* The present stretch of time, over which the load is taken. */
    cli_reading since;
    double since_seconds, load;
    float peak_in, peak_out;
} cli_view;

cli_view cli_view_start(const cli_line *line, uint32_t rate_hz);

/* Give it every reading. Call cli_terminal_release() after the last. */
void cli_view_show(cli_view *view, const cli_reading *reading);

/* "2 late blocks, 1 dropout, 0 clipped samples". */
wfx_phrase cli_troubles_phrase(const cli_reading *reading);

#endif
