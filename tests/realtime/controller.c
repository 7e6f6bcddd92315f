#include "tests/realtime/controller.h"

#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/control/control.h"

wfx_editor *test_editor;

static wfx_control *control;
static wfx_midi_event script[WFX_MAX_MIDI_EVENTS];
static size_t written, delivered;

static void hear(void *context, wfx_severity severity, const char *line)
{
    test_card *card = context;
    card->warnings += severity == WFX_WARNING;
    if (severity == WFX_WARNING)
        wfx_error_set(&card->last_warning, "%s", line);
}

static wfx_status make_side(void *context, const wfx_graph_spec *spec, wfx_backend backend,
                            wfx_processor **out, wfx_error *err)
{
    test_card_options options = ((const test_card *)context)->options;
    options.backend = backend;
    return wfx_checked(test_live_processor_of(spec, options, out), err);
}

static void play_with_midi(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames)
{
    test_controller_deliver(card, frames);
    test_card_process(card, in, out, frames);
}

test_card *test_controller_open(const char *const *lines, const char *const *maps,
                                test_card_options options, size_t frames)
{
    test_card *card = test_card_open_setlist(lines, options, frames);
    card->callback = play_with_midi;
    wfx_editor_chain chains[WFX_MAX_SETLIST];
    wfx_editor_options wanted = {.chains = chains,
                                 .is_setlist = lines[1] != NULL,
                                 .tempo_bpm = 120,
                                 .listener = {hear, card},
                                 .make_side = make_side,
                                 .context = card};
    for (size_t i = 0; lines[i]; wanted.chain_count = ++i)
        chains[i] = (wfx_editor_chain){{.effects = wfx_builtin_effects},
                                       wfx_processor_spec(wfx_sides_chain(card->sides, i))};
    wfx_error err;
    for (; *maps; maps++) {
        char *name = strndup(*maps, strcspn(*maps, "="));
        wfx_midi_binding binding;
        expect_ok(wfx_midi_binding_parse(name, *maps + strlen(name) + 1, &binding, &err), &err);
        expect_ok(wfx_midi_map_add(&wanted.map, &binding, &err), &err);
        free(name);
    }
    expect_ok(wfx_control_open(&wanted, NULL, &control, &err), &err);
    free(wanted.map.bindings);
    test_editor = wfx_control_editor(control);
    wfx_editor_attach(test_editor, card->sides);
    written = delivered = 0;
    return card;
}

void test_controller_close(test_card *card)
{
    assert_int_equal(delivered, written);
    wfx_control_close(control);
    control = NULL;
    test_card_close(card);
}

void test_controller_send(size_t frame, uint8_t status, uint8_t first, uint8_t second)
{
    assert_true(written < WFX_MAX_MIDI_EVENTS);
    script[written++] = (wfx_midi_event){(uint32_t)frame, {status, first, second}};
}

void test_controller_deliver(const test_card *card, uint32_t frames)
{
    if (!control)
        return;
    wfx_midi_block block = {script + delivered, 0, frames, card->options.input.rate_hz};
    for (; delivered < written && script[delivered].frame < card->position + frames; block.count++)
        script[delivered++].frame -= (uint32_t)card->position;
    wfx_midi_receive(wfx_control_midi(control), block);
}

void test_controller_play(test_card *card, size_t frames)
{
    wfx_control_serve(control);
    for (const size_t end = card->position + frames; card->position < end;) {
        test_card_play(card, 1);
        wfx_control_serve(control);
    }
}
