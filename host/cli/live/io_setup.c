#include "host/cli/live/io_setup.h"

#include <string.h>

#include <warpfx/counts.h>

#include "host/cli/card_choice.h"
#include "host/cli/chain.h"
#include "host/cli/print.h"
#include "host/drivers/positions.h"

enum { STEREO = 2 };

static bool captures(const cli_chains *chains)
{
    for (size_t i = 0; i < chains->bus_inputs.count; i++)
        if (cli_bus_is_card(&chains->bus_inputs.all[i]))
            return true;
    return !cli_given(chains->line, OPTION_PLAY) && !cli_given(chains->line, OPTION_SINK);
}

bool cli_io_setup_has_files(const cli_chains *chains)
{
    for (size_t i = 0; i < chains->bus_inputs.count; i++)
        if (!cli_bus_is_card(&chains->bus_inputs.all[i]))
            return true;
    return chains->bus_outputs.count || cli_given(chains->line, OPTION_PLAY) ||
           cli_given(chains->line, OPTION_RECORD);
}

static wfx_status check_sink(const cli_chains *chains, wfx_error *err)
{
    static const cli_option_id inputs[] = {OPTION_PLAY, OPTION_INPUT, OPTION_IN_CHANNELS};
    const cli_line *line = chains->line;
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        if (cli_given(line, inputs[i]))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "--sink takes the place of %s; leave out one of them",
                            cli_options[inputs[i]].param.name);
    if (captures(chains))
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "--sink opens no input card, so --in cannot list a card's inputs; give it a file");
    if (cli_named_driver(line) && cli_named_driver(line) != &wfx_pipewire_driver)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "--sink needs PipeWire; leave out --driver");
    return WFX_OK;
}

wfx_status cli_io_setup_check(const cli_chains *chains, wfx_error *err)
{
    const cli_line *line = chains->line;
    const size_t listed = line->values[OPTION_IN_CHANNELS].count;
    const uint32_t counted = cli_integer(line, OPTION_CHANNELS);
    if (cli_given(line, OPTION_SINK))
        return check_sink(chains, err);
    if (cli_given(line, OPTION_LAYOUT))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--layout names the speakers of a sink; add --sink, or leave it out");
    if (listed && cli_given(line, OPTION_CHANNELS) && listed != counted)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--in-channels lists %s, but --channels is %u; leave out --channels",
                        cli_count(listed, "channel").text, counted);
    if (!captures(chains) && cli_given(line, OPTION_INPUT))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--play takes the place of --input; leave out one of them");
    return WFX_OK;
}

static wfx_status pick_cards(const cli_line *line, bool listens, cli_io_setup *io, wfx_error *err)
{
    wfx_card *cards = io->duplex.cards;
    const wfx_status status = cli_choose_cards(line, listens, &io->cards, cards, err);
    if (status == WFX_OK && cli_given(line, OPTION_NO_CONNECT) &&
        io->cards.driver == &wfx_portaudio_driver)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "--no-connect needs JACK or PipeWire, and " WFX_QUOTED
                        " belongs to neither; start a server, or leave it out",
                        cards[WFX_PLAYBACK].name);
    /* Ports that are left unconnected need no counterpart on the card. */
    if (cli_given(line, OPTION_NO_CONNECT))
        cards[WFX_CAPTURE].channels[WFX_CAPTURE] = cards[WFX_PLAYBACK].channels[WFX_PLAYBACK] =
            WFX_MAX_CHANNELS;
    return status;
}

/* A sink that follows the default needs no card to start, and the server remixes for any. */
static wfx_status pick_card_for_sink(const cli_line *line, cli_io_setup *io, wfx_error *err)
{
    wfx_driver_options *duplex = &io->duplex;
    wfx_card *card = &duplex->cards[WFX_PLAYBACK];
    const char *wanted = cli_wanted_card(line, WFX_PLAYBACK);
    const bool picks = wanted || cli_given(line, OPTION_OUT_CHANNELS);
    duplex->follows_default = !picks && !duplex->disconnected;
    wfx_status status = wfx_cards_choose_driver(&io->cards, &wfx_pipewire_driver, err);
    if (status != WFX_OK)
        return status;
    status = wfx_cards_find(&io->cards, wanted, WFX_PLAYBACK, card, err);
    if (picks && !duplex->disconnected)
        return status == WFX_OK ? wfx_cards_choose_driver(&io->cards, card->driver, err) : status;
    *card =
        (wfx_card){&wfx_pipewire_driver, .name = "the default device", .system = "PipeWire",
                   .channels[WFX_PLAYBACK] = WFX_MAX_CHANNELS,
                   .rate_hz = status == WFX_OK ? card->rate_hz : cli_usual_stream(line).rate_hz};
    return WFX_OK;
}

static wfx_status map_inputs(const cli_line *line, cli_io_setup *io, wfx_error *err)
{
    const wfx_card *card = &io->duplex.cards[WFX_CAPTURE];
    const uint32_t present =
        io->playback ? wfx_playback_channels(io->playback) : card->channels[WFX_CAPTURE];
    uint32_t count = cli_integer(line, OPTION_CHANNELS);
    if (!cli_given(line, OPTION_CHANNELS))
        count = io->playback ? present : (uint32_t)wfx_min(count, present);

    io->inputs = cli_channel_map(line, OPTION_IN_CHANNELS, count);
    const uint32_t span = wfx_channel_map_span(io->inputs);
    const char *option = io->inputs.channels ? "--in-channels" : "--channels";
    if (io->playback && span > present)
        return wfx_fail(
            err, WFX_ERR_DEVICE, WFX_QUOTED " has %s, so there is no input %u; change %s",
            cli_text(line, OPTION_PLAY), cli_count(present, "channel").text, span, option);
    io->chain_input = (wfx_stream){io->duplex.rate_hz, io->inputs.count};
    if (io->playback && !io->inputs.channels && count == present)
        io->input_layout = wfx_playback_layout(io->playback);
    io->duplex.channels[WFX_CAPTURE] = io->playback ? 0 : span;
    return cli_check_card_channels(card, WFX_CAPTURE, io->duplex.channels[WFX_CAPTURE], option,
                                   err);
}

static wfx_status map_sink_inputs(const cli_line *line, cli_io_setup *io, wfx_error *err)
{
    const uint32_t counted = cli_integer(line, OPTION_CHANNELS);
    uint32_t count = counted;
    io->input_layout = wfx_layout_or_usual(&(wfx_layout){0}, count);
    const wfx_status status =
        cli_given(line, OPTION_LAYOUT)
            ? wfx_positions_parse(cli_text(line, OPTION_LAYOUT), &io->input_layout, &count, err)
            : WFX_OK;
    if (status == WFX_OK && cli_given(line, OPTION_CHANNELS) && count != counted)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--layout has %s, but --channels is %u; leave out --channels",
                        cli_count(count, "speaker").text, counted);
    io->inputs = (wfx_channel_map){count, NULL};
    io->chain_input = (wfx_stream){io->duplex.rate_hz, count};
    io->duplex.channels[WFX_CAPTURE] = count;
    io->duplex.layouts[WFX_CAPTURE] = io->input_layout;
    return status;
}

static wfx_status map_bus_input(cli_io_setup *io, wfx_bus_file *bus, wfx_error *err)
{
    wfx_value *list = &io->card_lists[io->bus_input_count];
    wfx_player_input *input = &io->bus_inputs[io->bus_input_count++];
    const wfx_status status =
        cli_bus_is_card(bus)
            ? cli_bus_card_inputs(bus, list, err)
            : wfx_playback_open(bus->path, io->duplex.rate_hz, &input->playback, err);
    if (input->playback)
        bus->channels = wfx_playback_channels(input->playback);
    input->channels = (wfx_channel_map){bus->channels, list->channels};
    if (status != WFX_OK || input->playback)
        return status;

    const wfx_card *card = &io->duplex.cards[WFX_CAPTURE];
    const uint32_t span = wfx_channel_map_span(input->channels);
    wfx_phrase option = {0};
    wfx_phrase_add(&option, "--in %s", bus->name);
    io->duplex.channels[WFX_CAPTURE] = (uint32_t)wfx_max(io->duplex.channels[WFX_CAPTURE], span);
    return cli_check_card_channels(card, WFX_CAPTURE, span, option.text, err);
}

static wfx_status map_outputs(const cli_line *line, cli_io_setup *io, wfx_error *err)
{
    const wfx_card *card = &io->duplex.cards[WFX_PLAYBACK];
    const uint32_t present = card->channels[WFX_PLAYBACK], made = io->chain_output.channels;
    io->outputs = cli_channel_map(line, OPTION_OUT_CHANNELS,
                                  made == 1 ? (uint32_t)wfx_min(STEREO, present) : made);
    if (made != 1 && io->outputs.count != made)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--out-channels lists %s, but the chain has %u outputs; list one for each",
                        cli_count(io->outputs.count, "channel").text, made);
    const uint32_t span = wfx_channel_map_span(io->outputs);
    io->duplex.channels[WFX_PLAYBACK] = span;
    return cli_check_card_channels(card, WFX_PLAYBACK, span,
                                   io->outputs.channels ? "--out-channels, or the card"
                                                        : "the chain or its inputs, or the card",
                                   err);
}

/* The card's output for a speaker, or NULL. The surrounds of 5.1 go by two names. */
static const uint8_t *find_speaker(const wfx_layout *card, const wfx_layout *chain, uint8_t speaker)
{
    static const uint8_t stand_ins[WFX_MASK_BITS + 1] = {
        [WFX_SPEAKER_BACK_LEFT] = WFX_SPEAKER_SIDE_LEFT,
        [WFX_SPEAKER_BACK_RIGHT] = WFX_SPEAKER_SIDE_RIGHT,
        [WFX_SPEAKER_SIDE_LEFT] = WFX_SPEAKER_BACK_LEFT,
        [WFX_SPEAKER_SIDE_RIGHT] = WFX_SPEAKER_BACK_RIGHT};
    const uint8_t *found = speaker ? memchr(card->speakers, speaker, sizeof card->speakers) : NULL;
    const uint8_t other = stand_ins[speaker];
    return found || !other || memchr(chain->speakers, other, sizeof chain->speakers)
               ? found
               : memchr(card->speakers, other, sizeof card->speakers);
}

/* Cards order their speakers in several ways. If a card lacks one of the speakers, channels are
 * connected in plain order. */
static void map_speakers(cli_io_setup *io, const wfx_layout *layout)
{
    const wfx_layout *card = &io->duplex.cards[WFX_PLAYBACK].speakers;
    for (uint32_t i = 0; i < io->outputs.count; i++) {
        const uint8_t *found = find_speaker(card, layout, (uint8_t)wfx_layout_speaker(layout, i));
        if (!found)
            return;
        io->speaker_outputs[i] = (uint32_t)(found - card->speakers);
    }
    io->outputs.channels = io->speaker_outputs;
    io->duplex.channels[WFX_PLAYBACK] = wfx_channel_map_span(io->outputs);
}

static wfx_status route_sink(const cli_chains *chains, cli_io_setup *io, wfx_error *err)
{
    wfx_driver_options *duplex = &io->duplex;
    if (cli_chains_split_bands(chains))
        return duplex->disconnected || cli_wanted_card(chains->line, WFX_PLAYBACK)
                   ? WFX_OK
                   : wfx_fail(err, WFX_ERR_ARGUMENT,
                              "the chain may be a crossover, whose bands must not follow the "
                              "default device; name the card with --output");
    const wfx_layout layout = wfx_layout_or_usual(io->outputs.count == io->chain_output.channels
                                                      ? &cli_chains_plan(chains)->layout
                                                      : &(wfx_layout){0},
                                                  io->outputs.count);
    duplex->smart = !duplex->disconnected;
    if (duplex->follows_default)
        duplex->layouts[WFX_PLAYBACK] = layout;
    else if (!io->outputs.channels)
        map_speakers(io, &layout);
    return WFX_OK;
}

wfx_status cli_io_setup_make(const cli_line *line, cli_chains *chains, cli_io_setup *out,
                             wfx_error *err)
{
    const bool sink = cli_given(line, OPTION_SINK);
    *out = (cli_io_setup){
        .cards.client_name = cli_text(line, OPTION_NAME),
        .duplex = {.block_frames = cli_integer(line, OPTION_BLOCK),
                   .disconnected = cli_given(line, OPTION_NO_CONNECT),
                   .sink = sink,
                   .fixes_rate = cli_given(line, OPTION_RATE) || cli_io_setup_has_files(chains)}};
    wfx_driver_options *duplex = &out->duplex;
    wfx_status status =
        sink ? pick_card_for_sink(line, out, err) : pick_cards(line, captures(chains), out, err);
    duplex->rate_hz = cli_integer_or(line, OPTION_RATE, duplex->cards[WFX_PLAYBACK].rate_hz);
    if (status == WFX_OK && cli_given(line, OPTION_PLAY))
        status =
            wfx_playback_open(cli_text(line, OPTION_PLAY), duplex->rate_hz, &out->playback, err);
    if (status == WFX_OK)
        status = sink ? map_sink_inputs(line, out, err) : map_inputs(line, out, err);
    for (size_t i = 0; i < chains->bus_inputs.count && status == WFX_OK; i++)
        status = map_bus_input(out, &chains->bus_inputs.all[i], err);
    if (status == WFX_OK)
        status =
            cli_chains_open(chains, out->chain_input, out->input_layout, &out->chain_output, err);
    if (status == WFX_OK)
        status = map_outputs(line, out, err);
    return status == WFX_OK && sink ? route_sink(chains, out, err) : status;
}

/* "channel 2", or "channels 1-2,5". */
static wfx_phrase channels_phrase(wfx_channel_map map)
{
    wfx_phrase phrase = cli_say("channel%s ", map.count == 1 ? "" : "s");
    for (uint32_t first = 0, last = 0; first < map.count; first = ++last) {
        while (last + 1 < map.count &&
               wfx_channel_map_at(map, last + 1) == wfx_channel_map_at(map, last) + 1)
            last++;
        wfx_phrase_add(&phrase, "%s%u", first ? "," : "", wfx_channel_map_at(map, first) + 1);
        if (last > first)
            wfx_phrase_add(&phrase, "-%u", wfx_channel_map_at(map, last) + 1);
    }
    return phrase;
}

void cli_io_setup_tell(const cli_chains *chains, const cli_io_setup *io, const char *client_name)
{
    const cli_line *line = chains->line;
    const wfx_listener listener = cli_listener(line);
    const wfx_card *in = &io->duplex.cards[WFX_CAPTURE], *out = &io->duplex.cards[WFX_PLAYBACK];
    if (io->duplex.sink)
        wfx_tell(listener, WFX_NOTE, "input: the sink %s (%s), %s", client_name, out->system,
                 channels_phrase(io->inputs).text);
    else
        wfx_tell(listener, WFX_NOTE, "input: %s (%s), %s",
                 io->playback ? cli_text(line, OPTION_PLAY) : in->name,
                 io->playback ? "file" : in->system, channels_phrase(io->inputs).text);
    for (size_t i = 0; i < io->bus_input_count; i++) {
        const wfx_bus_file *bus = &chains->bus_inputs.all[i];
        const wfx_player_input *input = &io->bus_inputs[i];
        wfx_tell(listener, WFX_NOTE, "bus %s: %s (%s), %s", bus->name,
                 input->playback ? bus->path : in->name, input->playback ? "file" : in->system,
                 channels_phrase(input->channels).text);
    }
    wfx_tell(listener, WFX_NOTE, "output: %s (%s), %s", out->name, out->system,
             channels_phrase(io->outputs).text);
    if (!client_name && cli_given(line, OPTION_NAME))
        wfx_tell(listener, WFX_WARNING,
                 "--name has no effect, since the device is not a JACK or PipeWire one");
    if (client_name)
        wfx_tell(listener, WFX_NOTE, "%s client: %s%s", out->system, client_name,
                 io->duplex.disconnected ? ", not connected" : "");
    if (out->driver == &wfx_jack_driver && cli_given(line, OPTION_BLOCK))
        wfx_tell(listener, WFX_WARNING,
                 "--block has no effect under JACK; set the server's period");
}

void cli_io_setup_release(cli_io_setup *io)
{
    wfx_cards_release(&io->cards);
    wfx_playback_close(io->playback);
    for (size_t i = 0; i < io->bus_input_count; i++) {
        wfx_playback_close(io->bus_inputs[i].playback);
        wfx_value_clear(&io->card_lists[i]);
    }
}
