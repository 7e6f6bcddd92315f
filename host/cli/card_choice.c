#include "host/cli/card_choice.h"

#include "host/cli/phrases.h"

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

wfx_channel_map cli_channel_map(const cli_line *line, cli_option_id list, uint32_t usual_count)
{
    const wfx_value *value = &line->values[list];
    return (wfx_channel_map){value->count ? (uint32_t)value->count : usual_count, value->channels};
}

wfx_status cli_check_card_channels(const wfx_card *card, wfx_direction direction, uint32_t needed,
                                   const char *culprit, wfx_error *err)
{
    const char *noun = direction == WFX_CAPTURE ? "input" : "output";
    if (needed <= card->channels[direction])
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_DEVICE, WFX_QUOTED " has %s, so there is no %s %u; change %s",
                    card->name, cli_count(card->channels[direction], noun).text, noun, needed,
                    culprit);
}
