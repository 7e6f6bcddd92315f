#include "host/control/midi.h"

#include <math.h>
#include <stdlib.h>

#include "host/base/library.h"
#include "host/control/midi_dispatch.h"
#include "host/control/tap_tempo.h"
#include "host/graph/value_text.h"

enum { BANK_SELECT = 0, BANK_SELECT_FINE = 32 };

/* A limit, so that a sender who never stops cannot block the main thread. */
enum { REPORTS_PER_CALL = 4096 };

/* What a chain's routes were worked out from. */
typedef struct origin {
    const wfx_processor *processor;
    uint64_t changes;
} origin;

struct wfx_midi {
    wfx_editor *editor;
    wfx_midi_dispatch *dispatch;
    wfx_tap_tempo taps;
    uint64_t map_revision;
    origin origins[];
};

wfx_status wfx_midi_create(wfx_editor *editor, const wfx_editor_options *options, wfx_midi **out,
                           wfx_error *err)
{
    const size_t chains = options->chain_count + 1; /* with a side that may be added */
    wfx_midi *midi = *out = calloc(1, sizeof *midi + chains * sizeof(origin));
    if (!midi)
        return wfx_out_of_memory(err);
    midi->editor = editor;
    const wfx_status status =
        wfx_midi_dispatch_create(chains, options->is_setlist, &midi->dispatch, err);
    wfx_editor_use_dispatch(editor, midi->dispatch);
    if (status != WFX_OK) {
        free(midi);
        *out = NULL;
    }
    return status;
}

void wfx_midi_receive(void *midi, wfx_midi_block block)
{
    const wfx_midi *self = midi;
    wfx_midi_dispatch_run(self->dispatch, wfx_editor_sides(self->editor), block);
}

int wfx_midi_fd(const wfx_midi *midi)
{
    return wfx_midi_dispatch_fd(midi->dispatch);
}

static uint64_t handle_of(wfx_processor *processor, const wfx_midi_target *target)
{
    const wfx_value *value = wfx_key_value(target->entry, target->key);
    wfx_parameter_info info;
    for (size_t i = 0; wfx_processor_parameter(processor, i, &info) == WFX_OK; i++)
        if (info.value == value)
            return info.handle;
    return 0;
}

/* NULL if memory ran out. */
static wfx_midi_routes *make_routes(const wfx_midi *midi, size_t chain, wfx_processor *processor)
{
    size_t count = 0;
    for (wfx_mapping each = {0}; wfx_editor_next_mapping(midi->editor, chain, &each);)
        count++;
    wfx_midi_routes *routes = calloc(1, sizeof *routes + count * sizeof *routes->all);
    for (wfx_mapping each = {0}; routes && wfx_editor_next_mapping(midi->editor, chain, &each);) {
        wfx_midi_route *route = &routes->all[routes->count++];
        route->control = each.control;
        route->is_shared = each.is_shared;
        route->handle =
            wfx_midi_target_glides(&each.target) ? handle_of(processor, &each.target) : 0;
        for (unsigned position = 0; route->handle && position < WFX_MIDI_POSITIONS; position++) {
            const wfx_value value = wfx_midi_target_at(&each.target, position);
            route->numbers[position] = value.word == WFX_NO_WORD ? value.number : -INFINITY;
        }
    }
    return routes;
}

void wfx_midi_follow_maps(wfx_midi *midi)
{
    const wfx_sides *sides = wfx_editor_sides(midi->editor);
    const wfx_editor_state state = wfx_editor_state_of(midi->editor);
    wfx_processor *processor;
    for (size_t chain = 0; (processor = wfx_sides_chain(sides, chain)); chain++) {
        const origin now = {processor, wfx_figure_of(processor, WFX_FIGURE_CHANGES)};
        origin *before = &midi->origins[chain];
        if (now.processor == before->processor && now.changes == before->changes &&
            state.map_revision == midi->map_revision)
            continue;
        wfx_midi_routes *routes = make_routes(midi, chain, processor);
        if (routes)
            wfx_midi_dispatch_post(midi->dispatch, chain, routes);
        *before = routes ? now : (origin){0};
    }
    midi->map_revision = state.map_revision;
    wfx_midi_dispatch_collect(midi->dispatch);
    wfx_midi_dispatch_learn(midi->dispatch, state.learning != NULL);
}

static bool is_press(const wfx_midi_report *report)
{
    return report->value >= (report->control.is_note ? 1 : WFX_MIDI_PRESSED);
}

/* Compares the values as text, since a plugin keeps a choice as a number. */
static bool has_value(const wfx_midi_target *target, wfx_value wanted)
{
    wfx_value value = {0};
    const bool equal =
        wfx_key_parse(NULL, target->entry, target->key, wfx_value_text(target->param, &wanted).text,
                      "", &value, &(wfx_error){0}) == WFX_OK &&
        value.word == wfx_key_value(target->entry, target->key)->word &&
        (value.word != WFX_NO_WORD ||
         value.number == wfx_key_value(target->entry, target->key)->number);
    wfx_value_clear(&value);
    return equal;
}

/* A key that the audio thread has moved has its value already. It cannot move one of an effect that
 * is bypassed, or beyond what the effect was opened for. */
static wfx_status set_key(wfx_midi *midi, size_t chain, const wfx_mapping *mapping,
                          const wfx_midi_report *report, wfx_error *err)
{
    const wfx_midi_target *target = &mapping->target;
    const wfx_value value = target->toggles ? target->ends[!has_value(target, target->ends[1])]
                                            : wfx_midi_target_at(target, report->value);
    const bool is_set = has_value(target, value);
    /* Read after the key: if the pedal has moved on, its next report is on the way. */
    if (!target->toggles &&
        wfx_midi_dispatch_position(midi->dispatch, mapping->control) != report->value)
        return WFX_OK;
    const wfx_phrase text = wfx_value_text(target->param, &value);
    if (!is_set)
        return wfx_editor_set(midi->editor, chain, target->name.text, text.text, err);
    if (wfx_midi_target_glides(target))
        wfx_editor_note_sent(midi->editor, chain, target->name.text, text.text);
    return WFX_OK;
}

static wfx_status bypass(wfx_midi *midi, const wfx_midi_target *target,
                         const wfx_midi_report *report, wfx_error *err)
{
    const bool was = wfx_sides_status_of(wfx_editor_sides(midi->editor)).bypassed;
    const bool is = target->toggles ? !was : wfx_midi_target_at(target, report->value).number != 0;
    return is == was ? WFX_OK : wfx_editor_bypass(midi->editor, is, err);
}

static wfx_status tap(wfx_midi *midi, const wfx_midi_report *report, wfx_error *err)
{
    const double bpm = is_press(report) ? wfx_tap_tempo_tap(&midi->taps, report->seconds) : 0;
    return bpm > 0 ? wfx_editor_set_tempo(midi->editor, bpm, err) : WFX_OK;
}

static void ignore(wfx_midi *midi, const char *label, const char *source, wfx_error *err)
{
    wfx_error_set(err, "%sMIDI: ignored %s: %s", label, source, err->message);
    wfx_editor_warn(midi->editor, source, err);
}

/* `done` has a bit for each action that affects all chains, so that it is done only once. */
static void apply(wfx_midi *midi, size_t chain, const wfx_midi_report *report, unsigned *done)
{
    for (wfx_mapping each = {.only = &report->control};
         wfx_editor_next_mapping(midi->editor, chain, &each);) {
        const wfx_midi_action action = each.target.action;
        if ((each.target.toggles && !is_press(report)) || *done & 1u << action)
            continue;
        *done |= action == WFX_MIDI_SETS_KEY ? 0 : 1u << action;
        wfx_error err;
        const wfx_status status =
            action == WFX_MIDI_SETS_KEY   ? set_key(midi, chain, &each, report, &err)
            : action == WFX_MIDI_BYPASSES ? bypass(midi, &each.target, report, &err)
                                          : tap(midi, report, &err);
        if (status != WFX_OK)
            ignore(midi, wfx_editor_label(midi->editor, chain),
                   wfx_midi_control_name(each.control).text, &err);
    }
}

/* Many foot controllers send a bank with each program, which nobody means to map. */
static bool can_be_learnt(const wfx_midi_report *report)
{
    const wfx_midi_control control = report->control;
    return control.is_note ? report->value > 0
                           : control.number != BANK_SELECT && control.number != BANK_SELECT_FINE;
}

static void take_report(wfx_midi *midi, const wfx_midi_report *report)
{
    const wfx_editor_state state = wfx_editor_state_of(midi->editor);
    wfx_error err;
    unsigned done = 0;
    if (report->is_program) {
        wfx_phrase source = {0};
        wfx_phrase_add(&source, "program change %d", report->value);
        if (report->value >= state.setlist_count &&
            wfx_editor_select(midi->editor, report->value, &err) != WFX_OK)
            ignore(midi, "", source.text, &err);
    } else if (state.learning && can_be_learnt(report)) {
        if (wfx_editor_bind(midi->editor, report->control, &err) != WFX_OK)
            ignore(midi, "", wfx_midi_control_name(report->control).text, &err);
    } else {
        apply(midi, report->entry, report, &done);
        if (state.comparison == WFX_COMPARES_SIDES)
            apply(midi, 1, report, &done);
    }
}

void wfx_midi_serve(wfx_midi *midi)
{
    wfx_midi_report report;
    for (size_t i = 0; i < REPORTS_PER_CALL && wfx_midi_dispatch_take(midi->dispatch, &report); i++)
        take_report(midi, &report);
}

void wfx_midi_destroy(wfx_midi *midi)
{
    if (midi)
        wfx_midi_dispatch_destroy(midi->dispatch);
    free(midi);
}
