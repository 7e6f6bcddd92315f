#include "host/cli/card_choice.h"

const wfx_driver *cli_named_driver(const cli_line *line)
{
    return wfx_driver_named(
        cli_options[OPTION_DRIVER].param.words[line->values[OPTION_DRIVER].word]);
}

const char *cli_wanted_card(const cli_line *line, wfx_direction direction)
{
    const char *own = cli_text(line, direction == WFX_CAPTURE ? OPTION_INPUT : OPTION_OUTPUT);
    return own ? own : cli_text(line, OPTION_DEVICE);
}

/* The card that is named goes first, so that the other can default to the same sound system. */
wfx_status cli_choose_cards(const cli_line *line, bool listens, wfx_cards *all,
                            wfx_card out[WFX_DIRECTION_COUNT], wfx_error *err)
{
    const wfx_driver *named = cli_named_driver(line);
    const wfx_direction first =
        listens && cli_wanted_card(line, WFX_CAPTURE) ? WFX_CAPTURE : WFX_PLAYBACK;
    const wfx_direction second = first == WFX_CAPTURE ? WFX_PLAYBACK : WFX_CAPTURE;
    wfx_status status = named ? wfx_cards_choose_driver(all, named, err) : WFX_OK;
    if (status == WFX_OK)
        status = wfx_cards_find(all, cli_wanted_card(line, first), first, &out[first], err);
    if (status == WFX_OK)
        all->driver = out[first].driver;
    if (status == WFX_OK && listens)
        status = wfx_cards_find(all, cli_wanted_card(line, second), second, &out[second], err);
    return status == WFX_OK ? wfx_cards_choose_driver(all, all->driver, err) : status;
}
