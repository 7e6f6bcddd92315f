#include "host/control/editor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "host/base/library.h"
#include "host/control/log_throttle.h"
#include "host/control/target.h"
#include "host/control/timer.h"
#include "host/control/watch.h"
#include "host/graph/crossover.h"

struct wfx_editor {
    wfx_editor_options options;
    wfx_sides *sides;
    int epoll;
    wfx_watch *watch; /* with a file for each target */
    wfx_log_throttle throttle;

    uint64_t revision, map_revision;
    wfx_error last_change;
    size_t seen_entry;
    wfx_comparison comparison;
    wfx_phrase learning;
    bool has_midi, midi_connected;
    wfx_target targets[];
};

static bool wait_for(const wfx_editor *editor, int fd)
{
    return epoll_ctl(editor->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) ==
           0;
}

/* A preset that cannot be watched is only a warning: playing goes on. */
static void follow(wfx_editor *editor, size_t chain)
{
    wfx_error err;
    if (wfx_watch_follow(editor->watch, chain, editor->targets[chain].path, &err) != WFX_OK)
        wfx_tell(editor->options.listener, WFX_WARNING, "%s", err.message);
}

static wfx_status fill(wfx_editor *editor, const wfx_editor_options *options, wfx_error *err)
{
    editor->epoll = epoll_create1(EPOLL_CLOEXEC);
    editor->throttle.timer = wfx_timer_open();
    editor->throttle.listener = options->listener;
    editor->options = *options;
    editor->options.map = (wfx_midi_map){0};
    editor->comparison = options->has_two_sides ? WFX_COMPARES_SIDES : WFX_COMPARES_NOTHING;
    wfx_status status = WFX_OK;
    if (!wait_for(editor, editor->throttle.timer) ||
        !(editor->watch = wfx_watch_open(options->chain_count, editor->epoll)))
        status = wfx_fail(err, WFX_ERR_FILE, "cannot wait for changes: %s; raise 'ulimit -n'",
                          strerror(errno));
    for (size_t i = 0; i < options->map.count && status == WFX_OK; i++)
        status = wfx_midi_map_add(&editor->options.map, &options->map.bindings[i], err);
    for (size_t i = 0; i < options->chain_count && status == WFX_OK; i++) {
        status = wfx_target_begin(&editor->targets[i], options->chains[i].source,
                                  options->chains[i].spec, err);
        follow(editor, i);
    }
    return status;
}

wfx_status wfx_editor_create(const wfx_editor_options *options, wfx_editor **out, wfx_error *err)
{
    *out = calloc(1, sizeof **out + options->chain_count * sizeof(wfx_target));
    const wfx_status status = *out ? fill(*out, options, err) : wfx_out_of_memory(err);
    if (status != WFX_OK) {
        wfx_editor_destroy(*out);
        *out = NULL;
    }
    return status;
}

void wfx_editor_attach(wfx_editor *editor, wfx_sides *sides)
{
    editor->sides = sides;
    editor->revision++;
    editor->map_revision++;
    if (editor->comparison != WFX_COMPARES_SIDES)
        editor->comparison = WFX_COMPARES_NOTHING;
}

wfx_sides *wfx_editor_sides(const wfx_editor *editor)
{
    return editor->sides;
}

int wfx_editor_fd(const wfx_editor *editor)
{
    return editor->epoll;
}

const char *wfx_editor_label(const wfx_editor *editor, size_t chain)
{
    return !editor->options.has_two_sides ? "" : chain ? "B: " : "A: ";
}

/* Changes on one topic that follow each other closely are not all printed. */
WFX_PRINTF(3, 4) static void tell(wfx_editor *editor, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(editor->last_change.message, sizeof editor->last_change.message, format, arguments);
    va_end(arguments);
    editor->revision++;
    if (topic)
        wfx_log_throttle_tell(&editor->throttle, topic, WFX_NOTE, &editor->last_change);
    else
        wfx_tell(editor->options.listener, WFX_NOTE, "%s", editor->last_change.message);
}

static wfx_phrase topic_of(size_t chain, const char *subject)
{
    wfx_phrase topic = {0};
    wfx_phrase_add(&topic, "%zu %s", chain, subject);
    return topic;
}

void wfx_editor_warn(wfx_editor *editor, const char *topic, const wfx_error *line)
{
    wfx_log_throttle_tell(&editor->throttle, topic, WFX_WARNING, line);
}

/* Not the entry that is selected, which a program change can alter in the middle of an edit. */
static size_t resolve(const wfx_editor *editor, size_t chain)
{
    if (chain != WFX_EDITED_CHAIN)
        return chain;
    return editor->options.has_two_sides ? wfx_sides_status_of(editor->sides).heard
                                         : editor->seen_entry;
}

static wfx_processor *processor_of(const wfx_editor *editor, size_t chain)
{
    return wfx_sides_chain(editor->sides, chain);
}

/* The side that was added as a copy of this chain, or NULL. */
static wfx_processor *copy_of(const wfx_editor *editor, size_t chain)
{
    return editor->comparison == WFX_COMPARES_BACKENDS && chain == editor->seen_entry
               ? wfx_sides_processor(editor->sides, 1)
               : NULL;
}

/* Whether a change is for both of two fixed sides. */
static bool is_for_both(const wfx_editor *editor, size_t chain)
{
    return chain == WFX_EDITED_CHAIN && editor->options.has_two_sides &&
           editor->options.sides_are_alike;
}

/* Comparing two back ends says nothing once their chains differ. */
static void check_copy(wfx_editor *editor, wfx_status status)
{
    if (status == WFX_OK)
        return;
    wfx_tell(editor->options.listener, WFX_WARNING, "side B cannot follow the change: %s",
             wfx_last_error());
    wfx_editor_end_comparison(editor);
}

static void update_copy(wfx_editor *editor, size_t chain)
{
    wfx_processor *copy = copy_of(editor, chain);
    if (copy)
        check_copy(editor,
                   wfx_processor_load(copy, wfx_processor_spec(processor_of(editor, chain))));
}

/* For when the preset is no longer what side B plays. */
static void end_comparison_with_preset(wfx_editor *editor)
{
    if (editor->comparison == WFX_COMPARES_CHAINS)
        wfx_editor_end_comparison(editor);
}

/* An edit may make a crossover of side A alone, and side B would then be a way round it. */
static void check_crossovers(wfx_editor *editor)
{
    if (editor->comparison != WFX_COMPARES_CHAINS ||
        !wfx_processor_plan(processor_of(editor, editor->seen_entry))->is_crossover ||
        wfx_processor_plan(wfx_sides_processor(editor->sides, 1))->is_crossover)
        return;
    wfx_tell(editor->options.listener, WFX_WARNING,
             "ended the comparison, since only side A splits the sound: " WFX_CROSSOVER_RISK);
    wfx_editor_end_comparison(editor);
}

static void reload(wfx_editor *editor, size_t chain)
{
    wfx_target *target = &editor->targets[chain];
    const char *label = wfx_editor_label(editor, chain);
    follow(editor, chain);
    wfx_error err;
    if (wfx_target_reload(target, processor_of(editor, chain), &err) != WFX_OK) {
        wfx_tell(editor->options.listener, WFX_WARNING, "%skept the old sound: %s", label,
                 err.message);
        return;
    }
    update_copy(editor, chain);
    if (chain == editor->seen_entry)
        end_comparison_with_preset(editor);
    tell(editor, NULL, "%sreloaded %s", label, target->path);
}

static void notice_entry(wfx_editor *editor)
{
    const size_t entry = wfx_setlist_selected(wfx_sides_setlist(editor->sides));
    if (entry == editor->seen_entry)
        return;
    wfx_editor_end_comparison(editor);
    editor->seen_entry = entry;
    *editor->learning.text = '\0';
    tell(editor, NULL, "preset %zu of %zu: %s", entry + 1, editor->options.chain_count,
         editor->targets[entry].name);
}

void wfx_editor_serve(wfx_editor *editor)
{
    notice_entry(editor);
    for (size_t chain; wfx_watch_saved(editor->watch, &chain);)
        reload(editor, chain);
    check_crossovers(editor);
    wfx_log_throttle_serve(&editor->throttle);
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

wfx_editor_state wfx_editor_state_of(const wfx_editor *editor)
{
    const size_t chain = resolve(editor, WFX_EDITED_CHAIN);
    const wfx_target *target = &editor->targets[chain];
    return (wfx_editor_state){.revision = editor->revision,
                              .map_revision = editor->map_revision,
                              .chain = chain,
                              .processor = processor_of(editor, chain),
                              .preset = unless_empty(target->name),
                              .preset_path = unless_empty(target->path),
                              .edited = target->edited,
                              .loaded = target->loaded,
                              .loads = target->loads,
                              .last_change = editor->last_change.message,
                              .setlist_count =
                                  editor->options.is_setlist ? editor->options.chain_count : 0,
                              .entry = editor->options.has_two_sides ? 0 : chain,
                              .tempo_bpm = editor->options.tempo_bpm,
                              .comparison = editor->comparison,
                              .learning = unless_empty(editor->learning.text),
                              .has_midi = editor->has_midi,
                              .midi_connected = editor->midi_connected};
}

const char *wfx_editor_preset_name(const wfx_editor *editor, size_t chain)
{
    return unless_empty(editor->targets[chain].name);
}

const char *wfx_editor_preset(const wfx_editor *editor, size_t chain)
{
    return unless_empty(editor->targets[chain].preset);
}

void wfx_editor_note_sent(wfx_editor *editor, size_t chain, const char *key, const char *value)
{
    editor->targets[chain].edited = true;
    tell(editor, topic_of(chain, key).text, "%sset %s=%.1024s", wfx_editor_label(editor, chain),
         key, value);
}

wfx_status wfx_editor_set(wfx_editor *editor, size_t chain, const char *key, const char *value,
                          wfx_error *err)
{
    const size_t own = resolve(editor, chain);
    const wfx_status status =
        wfx_checked(wfx_processor_set(processor_of(editor, own), key, value), err);
    if (status != WFX_OK)
        return status;
    if (copy_of(editor, own))
        check_copy(editor, wfx_processor_set(copy_of(editor, own), key, value));
    wfx_editor_note_sent(editor, own, key, value);
    return is_for_both(editor, chain) ? wfx_editor_set(editor, !own, key, value, err) : WFX_OK;
}

wfx_status wfx_editor_edit(wfx_editor *editor, size_t chain, const wfx_graph_spec *spec,
                           const char *what, wfx_error *err)
{
    const size_t own = resolve(editor, chain);
    wfx_processor *processor = processor_of(editor, own);
    const wfx_status status = wfx_checked(wfx_processor_load(processor, spec), err);
    if (status != WFX_OK)
        return status;
    update_copy(editor, own);
    editor->targets[own].edited = true;
    tell(editor, NULL, "%s%s", wfx_editor_label(editor, own), what);
    return is_for_both(editor, chain)
               ? wfx_editor_edit(editor, !own, wfx_processor_spec(processor), what, err)
               : WFX_OK;
}

wfx_status wfx_editor_load(wfx_editor *editor, size_t chain, const char *preset, wfx_error *err)
{
    const size_t own = resolve(editor, chain);
    wfx_target *target = &editor->targets[own];
    if (editor->options.is_setlist && wfx_target_is(target, preset))
        preset = target->preset;
    else
        for (size_t i = 0; editor->options.is_setlist && i < editor->options.chain_count; i++)
            if (wfx_target_is(&editor->targets[i], preset))
                return wfx_editor_select(editor, i, err);
    const wfx_status status = wfx_target_load(target, processor_of(editor, own), preset, err);
    if (status != WFX_OK)
        return status;
    wfx_editor_end_comparison(editor);
    follow(editor, own);
    tell(editor, topic_of(own, "preset").text, "%sloaded %s", wfx_editor_label(editor, own),
         *target->path ? target->path : target->preset);
    return is_for_both(editor, chain) ? wfx_editor_load(editor, !own, preset, err) : WFX_OK;
}

void wfx_editor_saved(wfx_editor *editor, const char *path)
{
    const size_t chain = resolve(editor, WFX_EDITED_CHAIN);
    end_comparison_with_preset(editor);
    wfx_target_saved(&editor->targets[chain], wfx_processor_spec(processor_of(editor, chain)),
                     path);
    follow(editor, chain);
    wfx_watch_dismiss(editor->watch, chain);
    tell(editor, NULL, "%ssaved %s", wfx_editor_label(editor, chain), editor->targets[chain].path);
}

void wfx_editor_return_to(wfx_editor *editor, const char *preset, const char *path,
                          const wfx_graph_spec *loaded)
{
    const size_t chain = resolve(editor, WFX_EDITED_CHAIN);
    if (loaded != editor->targets[chain].loaded)
        end_comparison_with_preset(editor);
    wfx_target_return_to(&editor->targets[chain], wfx_processor_spec(processor_of(editor, chain)),
                         preset, path, loaded);
    follow(editor, chain);
    editor->revision++;
}

wfx_status wfx_editor_select(wfx_editor *editor, size_t entry, wfx_error *err)
{
    if (!editor->options.is_setlist)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "there is no setlist; start warpfx with option 'setlist'");
    if (entry >= editor->options.chain_count)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "the setlist has the entries 0 to %zu",
                        editor->options.chain_count - 1);
    wfx_setlist_select(wfx_sides_setlist(editor->sides), entry);
    notice_entry(editor);
    return WFX_OK;
}

wfx_status wfx_editor_bypass(wfx_editor *editor, bool bypass, wfx_error *err)
{
    const wfx_status status = wfx_sides_bypass(editor->sides, bypass, err);
    if (status == WFX_OK)
        tell(editor, "bypass", "bypass %s", bypass ? "on" : "off");
    return status;
}

wfx_status wfx_editor_set_tempo(wfx_editor *editor, double bpm, wfx_error *err)
{
    const wfx_status status =
        wfx_sides_set_tempo(editor->sides, bpm, editor->options.tempo_bpm, err);
    if (status != WFX_OK)
        return status;
    editor->options.tempo_bpm = bpm;
    tell(editor, "tempo", "tempo %g BPM", bpm);
    return WFX_OK;
}

wfx_status wfx_editor_compare(wfx_editor *editor, const wfx_graph_spec *spec, wfx_backend backend,
                              wfx_error *err)
{
    if (editor->options.has_two_sides)
        return wfx_fail(err, WFX_ERR_CONTENT, "there are two sides already; compare those");
    wfx_processor *b;
    wfx_status status = editor->options.make_side(
        editor->options.context,
        spec ? spec : wfx_processor_spec(processor_of(editor, editor->seen_entry)), backend, &b,
        err);
    if (status != WFX_OK)
        return status;
    wfx_editor_end_comparison(editor);
    status = wfx_sides_add(editor->sides, b, err);
    if (status != WFX_OK)
        return status;
    editor->comparison = spec ? WFX_COMPARES_CHAINS : WFX_COMPARES_BACKENDS;
    editor->map_revision++;
    tell(editor, NULL, "comparing two sides");
    return WFX_OK;
}

void wfx_editor_end_comparison(wfx_editor *editor)
{
    if (editor->comparison == WFX_COMPARES_NOTHING || editor->comparison == WFX_COMPARES_SIDES)
        return;
    wfx_sides_remove(editor->sides);
    editor->comparison = WFX_COMPARES_NOTHING;
    tell(editor, NULL, "ended the comparison");
}

wfx_status wfx_editor_hear(wfx_editor *editor, size_t side, wfx_error *err)
{
    if (editor->comparison == WFX_COMPARES_NOTHING)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "there is only one side; start warpfx with option 'b' or option 'b-preset'");
    wfx_sides_select(editor->sides, side != 0);
    tell(editor, "side", "hearing %s", side ? "B" : "A");
    return WFX_OK;
}

static const wfx_graph_spec *edited_spec(const wfx_editor *editor)
{
    return wfx_processor_spec(processor_of(editor, resolve(editor, WFX_EDITED_CHAIN)));
}

bool wfx_editor_next_mapping(const wfx_editor *editor, size_t chain, wfx_mapping *mapping)
{
    const wfx_graph_spec *spec = wfx_processor_spec(processor_of(editor, resolve(editor, chain)));
    const wfx_midi_map *shared = &editor->options.map;
    while (mapping->next < shared->count + spec->midi.count) {
        const size_t index = mapping->next++;
        mapping->is_shared = index < shared->count;
        const wfx_midi_binding *binding = mapping->is_shared
                                              ? &shared->bindings[index]
                                              : &spec->midi.bindings[index - shared->count];
        mapping->control = binding->control;
        if ((!mapping->only || wfx_midi_control_hears(binding->control, *mapping->only)) &&
            wfx_midi_target_find(spec, binding, &mapping->target, &(wfx_error){0}) == WFX_OK)
            return true;
    }
    return false;
}

wfx_status wfx_editor_learn(wfx_editor *editor, const char *key, wfx_error *err)
{
    wfx_midi_binding binding;
    wfx_status status = key ? wfx_midi_binding_parse("cc0", key, &binding, err) : WFX_OK;
    if (status == WFX_OK && key)
        status = wfx_midi_target_find(edited_spec(editor), &binding, &(wfx_midi_target){0}, err);
    if (status != WFX_OK)
        return status;
    snprintf(editor->learning.text, sizeof editor->learning.text, "%s", key ? key : "");
    editor->revision++;
    return WFX_OK;
}

/* Takes a key out of the maps and gives it a control, unless that is NULL. */
static wfx_status remap(wfx_editor *editor, const char *key, const wfx_midi_control *control,
                        wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_copy(edited_spec(editor), &spec, err);
    if (status != WFX_OK)
        return status;
    wfx_phrase what = {0};
    wfx_midi_map_unbind(&spec->midi, spec, key, control);
    if (control) {
        const wfx_phrase name =
            wfx_midi_control_name((wfx_midi_control){control->is_note, 0, control->number});
        wfx_midi_binding binding;
        status = wfx_midi_binding_parse(name.text, key, &binding, err);
        if (status == WFX_OK)
            status = wfx_midi_map_add(&spec->midi, &binding, err);
        wfx_phrase_add(&what, "mapped %s to %s", name.text, key);
    } else {
        wfx_phrase_add(&what, "unmapped %s", key);
    }
    if (status == WFX_OK)
        status = wfx_editor_edit(editor, WFX_EDITED_CHAIN, spec, what.text, err);
    if (status == WFX_OK)
        wfx_midi_map_unbind(&editor->options.map, spec, key, NULL);
    editor->map_revision++;
    wfx_spec_destroy(spec);
    return status;
}

wfx_status wfx_editor_bind(wfx_editor *editor, wfx_midi_control control, wfx_error *err)
{
    const wfx_phrase key = editor->learning;
    wfx_editor_learn(editor, NULL, err);
    return remap(editor, key.text, &control, err);
}

wfx_status wfx_editor_forget(wfx_editor *editor, const char *key, wfx_error *err)
{
    return remap(editor, key, NULL, err);
}

void wfx_editor_note_midi(wfx_editor *editor, bool has_midi, bool connected)
{
    editor->revision += has_midi != editor->has_midi || connected != editor->midi_connected;
    editor->has_midi = has_midi;
    editor->midi_connected = connected;
}

void wfx_editor_destroy(wfx_editor *editor)
{
    if (!editor)
        return;
    wfx_watch_close(editor->watch);
    if (editor->epoll >= 0)
        close(editor->epoll);
    if (editor->throttle.timer >= 0)
        close(editor->throttle.timer);
    for (size_t i = 0; i < editor->options.chain_count; i++)
        wfx_target_release(&editor->targets[i]);
    free(editor->options.map.bindings);
    free(editor);
}
