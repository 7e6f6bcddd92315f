#include "host/cli/live/patch.h"

#include <warpfx/counts.h>

#include "host/card/jack.h"
#include "host/cli/chain.h"
#include "host/cli/print.h"

enum { BOTH_EARS = 2 };

wfx_status cli_patch_check(const cli_line *line, wfx_error *err)
{
    const size_t listed = line->values[OPTION_IN_CHANNELS].count;
    const uint32_t counted = cli_integer(line, OPTION_CHANNELS);
    if (listed && cli_given(line, OPTION_CHANNELS) && listed != counted)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--in-channels lists %s, but --channels is %u; leave out --channels",
                        cli_count(listed, "channel").text, counted);
    if (cli_given(line, OPTION_PLAY) && cli_given(line, OPTION_INPUT))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--play takes the place of --input; leave out one of them");
    return WFX_OK;
}

static const char *wanted_card(const cli_line *line, wfx_direction direction)
{
    const char *own = cli_text(line, direction == WFX_CAPTURE ? OPTION_INPUT : OPTION_OUTPUT);
    return own ? own : cli_text(line, OPTION_DEVICE);
}

/* The card that is named goes first, so that the other can default to the same sound system. */
static wfx_status pick_cards(const cli_line *line, wfx_card *cards, wfx_error *err)
{
    const bool listens = !cli_given(line, OPTION_PLAY);
    const wfx_direction first =
        listens && wanted_card(line, WFX_CAPTURE) ? WFX_CAPTURE : WFX_PLAYBACK;
    const wfx_direction second = first == WFX_CAPTURE ? WFX_PLAYBACK : WFX_CAPTURE;
    wfx_status status = wfx_cards_find(wanted_card(line, first), first, NULL, &cards[first], err);
    if (status == WFX_OK && listens)
        status =
            wfx_cards_find(wanted_card(line, second), second, &cards[first], &cards[second], err);
    if (status == WFX_OK && cli_given(line, OPTION_NO_CONNECT) && !cards[WFX_PLAYBACK].jack)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "--no-connect needs JACK, and " WFX_QUOTED
                        " is not a JACK device; start a server, or leave it out",
                        cards[WFX_PLAYBACK].name);
    return status;
}

static wfx_route route_of(const cli_line *line, cli_option_id list, uint32_t usual_count)
{
    const wfx_value *value = &line->values[list];
    return (wfx_route){value->count ? (uint32_t)value->count : usual_count, value->channels};
}

static wfx_status route_inputs(const cli_line *line, cli_patch *patch, wfx_error *err)
{
    const wfx_card *card = &patch->duplex.cards[WFX_CAPTURE];
    const uint32_t present =
        patch->playback ? wfx_playback_channels(patch->playback) : card->channels[WFX_CAPTURE];
    uint32_t count = cli_integer(line, OPTION_CHANNELS);
    if (!cli_given(line, OPTION_CHANNELS))
        count = patch->playback ? present : (uint32_t)wfx_min(count, present);

    patch->inputs = route_of(line, OPTION_IN_CHANNELS, count);
    const uint32_t span = wfx_route_span(patch->inputs);
    if (span > present)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        WFX_QUOTED " has %s, so there is no input %u; change %s",
                        patch->playback ? cli_text(line, OPTION_PLAY) : card->name,
                        cli_count(present, patch->playback ? "channel" : "input").text, span,
                        patch->inputs.channels ? "--in-channels" : "--channels");
    patch->chain_input = (wfx_stream){patch->duplex.rate_hz, patch->inputs.count};
    if (patch->playback && !patch->inputs.channels && count == present)
        patch->input_layout = wfx_playback_layout(patch->playback);
    patch->duplex.channels[WFX_CAPTURE] = patch->playback ? 0 : span;
    return WFX_OK;
}

static wfx_status route_outputs(const cli_line *line, cli_patch *patch, wfx_error *err)
{
    const wfx_card *card = &patch->duplex.cards[WFX_PLAYBACK];
    const uint32_t present = card->channels[WFX_PLAYBACK], made = patch->chain_output.channels;
    patch->outputs = route_of(line, OPTION_OUT_CHANNELS,
                              made == 1 ? (uint32_t)wfx_min(BOTH_EARS, present) : made);
    if (made != 1 && patch->outputs.count != made)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--out-channels lists %s, but the chain has %u outputs; list as many",
                        cli_count(patch->outputs.count, "channel").text, made);
    const uint32_t span = wfx_route_span(patch->outputs);
    if (span > present)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        WFX_QUOTED " has %s, so there is no output %u; change %s, or the card",
                        card->name, cli_count(present, "output").text, span,
                        patch->outputs.channels ? "--out-channels" : "the chain or its inputs");
    patch->duplex.channels[WFX_PLAYBACK] = span;
    return WFX_OK;
}

wfx_status cli_patch_make(const cli_line *line, cli_chains *chains, cli_patch *out, wfx_error *err)
{
    *out = (cli_patch){.duplex = {.block_frames = cli_integer(line, OPTION_BLOCK),
                                  .unwired = cli_given(line, OPTION_NO_CONNECT)}};
    wfx_duplex_options *duplex = &out->duplex;
    wfx_status status = pick_cards(line, duplex->cards, err);
    duplex->rate_hz = cli_integer_or(line, OPTION_RATE, duplex->cards[WFX_PLAYBACK].rate_hz);
    if (status == WFX_OK && cli_given(line, OPTION_PLAY))
        status =
            wfx_playback_open(cli_text(line, OPTION_PLAY), duplex->rate_hz, &out->playback, err);
    if (status == WFX_OK)
        status = route_inputs(line, out, err);
    if (status == WFX_OK)
        status =
            cli_chains_open(chains, out->chain_input, out->input_layout, &out->chain_output, err);
    return status == WFX_OK ? route_outputs(line, out, err) : status;
}

/* "channel 2", or "channels 1-2,5". */
static wfx_phrase route_phrase(wfx_route route)
{
    wfx_phrase phrase = cli_say("channel%s ", route.count == 1 ? "" : "s");
    for (uint32_t first = 0, last = 0; first < route.count; first = ++last) {
        while (last + 1 < route.count &&
               wfx_route_at(route, last + 1) == wfx_route_at(route, last) + 1)
            last++;
        wfx_phrase_add(&phrase, "%s%u", first ? "," : "", wfx_route_at(route, first) + 1);
        if (last > first)
            wfx_phrase_add(&phrase, "-%u", wfx_route_at(route, last) + 1);
    }
    return phrase;
}

void cli_patch_tell(const cli_line *line, const cli_patch *patch)
{
    const wfx_listener listener = cli_listener(line);
    const wfx_card *in = &patch->duplex.cards[WFX_CAPTURE],
                   *out = &patch->duplex.cards[WFX_PLAYBACK];
    wfx_tell(listener, WFX_NOTE, "input: %s (%s), %s",
             patch->playback ? cli_text(line, OPTION_PLAY) : in->name,
             patch->playback ? "file" : in->system, route_phrase(patch->inputs).text);
    wfx_tell(listener, WFX_NOTE, "output: %s (%s), %s", out->name, out->system,
             route_phrase(patch->outputs).text);
    if (!out->jack && cli_given(line, OPTION_NAME))
        wfx_tell(listener, WFX_WARNING, "--name has no effect, since the device is not JACK's");
    if (out->jack)
        wfx_tell(listener, WFX_NOTE, "JACK client: %s%s", wfx_jack_client_name(),
                 patch->duplex.unwired ? ", not connected" : "");
    else if (!patch->playback && in->index != out->index) /* under JACK, all share one clock */
        wfx_tell(listener, WFX_WARNING,
                 "input and output are different devices, whose clocks drift apart and will cause "
                 "dropouts; use one card for both, or lock their clocks together");
}
