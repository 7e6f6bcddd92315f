/* Reading --setlist, and refusing entries that do not go together. */
#ifndef WFX_CLI_LIVE_SETLIST_H
#define WFX_CLI_LIVE_SETLIST_H

#include "host/card/setlist.h"
#include "host/cli/chain.h"

typedef struct cli_setlist {
    char *text; /* that the presets point into */
    const char *presets[WFX_MAX_SETLIST];
    wfx_graph_spec *specs[WFX_MAX_SETLIST];
    size_t count;
} cli_setlist;

/* Release it with cli_setlist_release(), even after a failure.
 * Errors: WFX_ERR_ARGUMENT, and those of wfx_spec_create(). */
wfx_status cli_setlist_read(const cli_line *line, cli_setlist *out, wfx_error *err);
void cli_setlist_release(cli_setlist *setlist);

/* What an entry is made from. Borrows both. */
wfx_spec_source cli_setlist_source(const cli_line *line, const cli_setlist *setlist, size_t index);

/* Puts the entry's name before a failure of it, and returns the status. */
wfx_status cli_setlist_blame(const cli_setlist *setlist, size_t index, wfx_status status,
                             wfx_error *err);

/* The outputs that the entries share, given the plan of each: a mono one feeds all of them.
 * Errors: WFX_ERR_CONTENT. */
wfx_status cli_setlist_outputs(const cli_setlist *setlist, wfx_processor *const *planned,
                               uint32_t *out, wfx_error *err);

/* If any entry is a crossover, each must be able to replace another safely, as when a preset is
 * loaded. Errors: WFX_ERR_CONTENT, and those of cli_processor_create(). */
wfx_status cli_setlist_check_crossovers(const cli_line *line, const cli_setlist *setlist,
                                        wfx_processor *const *planned,
                                        cli_processor_request request, wfx_error *err);

#endif
