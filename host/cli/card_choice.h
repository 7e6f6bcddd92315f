/* The sound cards that --driver, --device, --input and --output name. */
#ifndef WFX_CLI_CARD_CHOICE_H
#define WFX_CLI_CARD_CHOICE_H

#include "host/card/cards.h"
#include "host/card/channel_map.h"
#include "host/cli/options.h"

/* NULL for auto. */
const wfx_driver *cli_named_driver(const cli_line *line);

/* NULL for the default. */
const char *cli_wanted_card(const cli_line *line, wfx_direction direction);

/* Finds the card for output and, if it `listens`, one of the same driver for input. The other
 * drivers are then closed. Errors: those of wfx_cards_find() and wfx_cards_choose_driver(). */
wfx_status cli_choose_cards(const cli_line *line, bool listens, wfx_cards *all,
                            wfx_card out[WFX_DIRECTION_COUNT], wfx_error *err);

/* The channels that --in-channels or --out-channels lists, or else the first `usual_count`. */
wfx_channel_map cli_channel_map(const cli_line *line, cli_option_id list, uint32_t usual_count);

/* Fails with WFX_ERR_DEVICE unless the card has that many inputs or outputs. The message tells the
 * user to change `culprit`. */
wfx_status cli_check_card_channels(const wfx_card *card, wfx_direction direction, uint32_t needed,
                                   const char *culprit, wfx_error *err);

#endif
