/* The control page of `live`, as its options describe it. */
#ifndef WFX_CLI_LIVE_UI_H
#define WFX_CLI_LIVE_UI_H

#include "host/cli/live/io_setup.h"
#include "host/device/device.h"
#include "host/page/page.h"

/* Start it zeroed. Do not move it. */
typedef struct cli_ui {
    wfx_page *page; /* NULL without --ui */
    const char *bus_inputs[WFX_MAX_INPUTS];
    wfx_device_info gpu;
} cli_ui;

/* `outputs` are those that the chain will play with. From then on the page shows every warning.
 * Errors: WFX_ERR_ARGUMENT, and those of wfx_page_open(). */
wfx_status cli_ui_open(cli_ui *ui, const cli_chains *chains, const cli_io_setup *io,
                       uint32_t outputs, wfx_error *err);

/* Prints the address, even with --quiet, since the page cannot be opened without its token. */
void cli_ui_tell(const cli_ui *ui);

/* [processing stopped] */
void cli_ui_close(cli_ui *ui);

#endif
