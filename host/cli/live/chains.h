/* What `live` plays: one chain, a setlist, or the two sides of an A/B. */
#ifndef WFX_CLI_LIVE_CHAINS_H
#define WFX_CLI_LIVE_CHAINS_H

#include <jansson.h>

#include "host/cli/chain.h"
#include "host/cli/live/setlist.h"
#include "host/cli/sides.h"
#include "host/control/control.h"

/* Puts a side's letter, or an entry's name, before what it says. */
typedef struct cli_labelled_listener {
    wfx_listener listener;
    char label[64];
} cli_labelled_listener;

/* It borrows the line. Do not move it. */
typedef struct cli_chains {
    const cli_line *line;
    size_t count; /* of the setlist's entries, or else of sides */
    bool has_two_sides, is_setlist;
    cli_sides sides; /* of which a single chain has only a spec */
    cli_setlist setlist;
    wfx_bus_files bus_inputs, bus_outputs;
    cli_labelled_listener listeners[WFX_MAX_SETLIST];
    wfx_listener relays[WFX_MAX_SETLIST]; /* to those */
    /* A sound card cannot be opened without the count of outputs. So each is first only planned,
     * which also keeps its files open for the one that plays. */
    wfx_processor *processors[WFX_MAX_SETLIST];
    cli_processor_request request; /* that those were started with */
    wfx_control *control;
    wfx_editor *editor; /* the control's */
    wfx_sides *playing;
} cli_chains;

/* Reads the chains and opens their control. Release them with cli_chains_release(), even after a
 * failure. Errors: those of cli_sides_read(), reading the buses, cli_output_check() and
 * wfx_control_open(). */
wfx_status cli_chains_read(const cli_line *line, cli_chains *out, wfx_error *err);

/* Opens their effects for the input, which gives the output. The channels of bus_inputs must be
 * set. Errors: those of cli_processor_create() and wfx_sides_outputs(). */
wfx_status cli_chains_open(cli_chains *chains, wfx_stream input, wfx_layout layout,
                           wfx_stream *output, wfx_error *err);

/* Takes all of the request but its spec, listener and buses. Chains that have been playing, and are
 * stopped, start again with their edits, their bypass, their tempo and the one that is heard. A
 * failure changes nothing. Errors: those of cli_processor_create() and wfx_sides_create(). */
wfx_status cli_chains_start(cli_chains *chains, cli_processor_request request, uint32_t fade_frames,
                            wfx_error *err);

/* The plan of the chain that plays, or of side A. Before that, of one with the most outputs. */
const wfx_plan *cli_chains_plan(const cli_chains *chains);

/* Whether a chain may be a crossover that feeds loudspeaker drivers directly, and so must not move
 * to another card. */
bool cli_chains_split_bands(const cli_chains *chains);

/* Prints the back ends and the partitions. */
void cli_chains_tell(const cli_chains *chains);

/* The current name of one of two sides: "cuda", or "hall on cuda". */
wfx_phrase cli_chains_name(const cli_chains *chains, size_t side);

/* With two sides or a setlist, adds their details to the result. */
void cli_chains_describe(const cli_chains *chains, json_t *result);

/* [processing stopped] */
void cli_chains_release(cli_chains *chains);

#endif
