#include "host/cli/live/midi_input.h"

#include "host/cli/print.h"

static bool takes_midi(const wfx_entry *entry)
{
    for (; entry; entry = entry->next)
        if (entry->effect ? entry->effect->cpu && entry->effect->cpu->midi
                          : takes_midi(entry->members))
            return true;
    return false;
}

static bool has_map(const cli_chains *chains)
{
    bool found = cli_given(chains->line, OPTION_MAP);
    for (size_t i = 0; i < chains->count; i++)
        found = found || wfx_processor_spec(chains->processors[i])->midi.count > 0;
    return found;
}

static bool is_needed(const cli_chains *chains)
{
    bool needed = cli_given(chains->line, OPTION_MIDI) || chains->is_setlist || has_map(chains) ||
                  wfx_editor_state_of(chains->editor).learning;
    for (size_t i = 0; i < chains->count; i++)
        needed = needed || takes_midi(wfx_processor_spec(chains->processors[i])->first);
    return needed;
}

wfx_status cli_midi_input_open(cli_midi_input *self, const cli_chains *chains, wfx_duplex *duplex,
                               wfx_error *err)
{
    if (self->was_tried || !(self->is_wanted || is_needed(chains)))
        return WFX_OK;
    const wfx_listener listener = cli_listener(chains->line);
    const char *source = cli_text(chains->line, OPTION_MIDI);
    self->was_tried = true;
    if (!source && !wfx_duplex_has_midi_port(duplex)) {
        if (has_map(chains))
            wfx_tell(listener, WFX_WARNING,
                     "the MIDI map has no input, since neither JACK nor PipeWire is in use; name a "
                     "device with "
                     "--midi");
        return WFX_OK;
    }
    const wfx_status status = wfx_duplex_open_midi(duplex, source, wfx_midi_receive,
                                                   wfx_control_midi(chains->control), err);
    if (status != WFX_OK)
        return status;
    self->is_open = true;
    const wfx_midi_sources found = wfx_duplex_midi_sources(duplex);
    if (source && !found.has_named)
        wfx_tell(listener, WFX_WARNING, "MIDI: waiting for " WFX_QUOTED "; plug it in%s%s", source,
                 *found.names.text ? ", or change --midi to one of " : "", found.names.text);
    return WFX_OK;
}

void cli_midi_input_poll(cli_midi_input *self, const cli_chains *chains, wfx_duplex *duplex,
                         const wfx_driver_state *card)
{
    const wfx_listener listener = cli_listener(chains->line);
    const uint64_t revision = wfx_editor_state_of(chains->editor).revision;
    wfx_error err;
    if (revision != self->seen_revision &&
        cli_midi_input_open(self, chains, duplex, &err) != WFX_OK)
        wfx_tell(listener, WFX_WARNING, "%s", err.message);
    self->seen_revision = revision;

    const char *source = cli_text(chains->line, OPTION_MIDI);
    if (card->midi_connected && !self->is_connected)
        wfx_tell(listener, WFX_NOTE, "MIDI: connected%s%s", source ? " to " : "",
                 source ? source : "");
    else if (!card->midi_connected && self->is_connected && source)
        wfx_tell(listener, WFX_WARNING, "MIDI: lost " WFX_QUOTED "; waiting for it to return",
                 source);
    else if (!card->midi_connected && self->is_connected)
        wfx_tell(listener, WFX_NOTE, "MIDI: disconnected");
    self->is_connected = card->midi_connected;
    wfx_editor_note_midi(chains->editor, self->is_open, self->is_connected);
}
