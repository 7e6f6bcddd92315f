#include "host/control/editor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/library.h"
#include "host/control/editor_state.h"
#include "host/control/events.h"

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
    editor->pedals.map = &editor->options.map;
    editor->comparison = options->has_two_sides ? WFX_COMPARES_SIDES : WFX_COMPARES_NOTHING;
    wfx_status status = WFX_OK;
    if (!wfx_epoll_add(editor->epoll, editor->throttle.timer) ||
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

void wfx_editor_tell(wfx_editor *editor, const char *topic, const char *format, ...)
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

/* Whether a change is for both of two fixed sides. */
static bool is_for_both(const wfx_editor *editor, size_t chain)
{
    return chain == WFX_EDITED_CHAIN && editor->options.has_two_sides &&
           editor->options.sides_are_alike;
}

static void reload(wfx_editor *editor, size_t chain)
{
    wfx_target *target = &editor->targets[chain];
    const char *label = wfx_editor_label(editor, chain);
    follow(editor, chain);
    wfx_error err;
    if (wfx_target_reload(target, wfx_editor_processor(editor, chain), editor->pedals, &err) !=
        WFX_OK) {
        wfx_tell(editor->options.listener, WFX_WARNING, "%skept the old sound: %s", label,
                 err.message);
        return;
    }
    wfx_editor_mirror_chain(editor, chain);
    if (chain == editor->seen_entry)
        wfx_editor_end_preset_comparison(editor);
    wfx_editor_tell(editor, NULL, "%sreloaded %s", label, target->path);
}

static void notice_entry(wfx_editor *editor)
{
    const size_t entry = wfx_setlist_selected(wfx_sides_setlist(editor->sides));
    if (entry == editor->seen_entry)
        return;
    wfx_editor_end_comparison(editor);
    editor->seen_entry = entry;
    *editor->learning.text = '\0';
    wfx_editor_tell(editor, NULL, "preset %zu of %zu: %s", entry + 1, editor->options.chain_count,
                    editor->targets[entry].name);
}

void wfx_editor_serve(wfx_editor *editor)
{
    notice_entry(editor);
    for (size_t chain; wfx_watch_saved(editor->watch, &chain);)
        reload(editor, chain);
    wfx_editor_check_crossovers(editor);
    wfx_log_throttle_serve(&editor->throttle);
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

wfx_editor_state wfx_editor_state_of(const wfx_editor *editor)
{
    const size_t chain = wfx_editor_resolve(editor, WFX_EDITED_CHAIN);
    const wfx_target *target = &editor->targets[chain];
    return (wfx_editor_state){.revision = editor->revision,
                              .map_revision = editor->map_revision,
                              .chain = chain,
                              .processor = wfx_editor_processor(editor, chain),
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
    wfx_editor_tell(editor, topic_of(chain, key).text, "%sset %s=%.1024s",
                    wfx_editor_label(editor, chain), key, value);
}

wfx_status wfx_editor_set(wfx_editor *editor, size_t chain, const char *key, const char *value,
                          wfx_error *err)
{
    const size_t own = wfx_editor_resolve(editor, chain);
    const wfx_status status =
        wfx_checked(wfx_processor_set(wfx_editor_processor(editor, own), key, value), err);
    if (status != WFX_OK)
        return status;
    wfx_editor_mirror_key(editor, own, key, value);
    wfx_editor_note_sent(editor, own, key, value);
    return is_for_both(editor, chain) ? wfx_editor_set(editor, !own, key, value, err) : WFX_OK;
}

wfx_status wfx_editor_edit(wfx_editor *editor, size_t chain, const wfx_graph_spec *spec,
                           const char *what, wfx_error *err)
{
    const size_t own = wfx_editor_resolve(editor, chain);
    wfx_processor *processor = wfx_editor_processor(editor, own);
    const wfx_status status = wfx_checked(wfx_processor_load(processor, spec), err);
    if (status != WFX_OK)
        return status;
    wfx_editor_mirror_chain(editor, own);
    editor->targets[own].edited = true;
    wfx_editor_tell(editor, NULL, "%s%s", wfx_editor_label(editor, own), what);
    return is_for_both(editor, chain)
               ? wfx_editor_edit(editor, !own, wfx_processor_spec(processor), what, err)
               : WFX_OK;
}

wfx_status wfx_editor_load(wfx_editor *editor, size_t chain, const char *preset, wfx_error *err)
{
    const size_t own = wfx_editor_resolve(editor, chain);
    wfx_target *target = &editor->targets[own];
    if (editor->options.is_setlist && wfx_target_is(target, preset))
        preset = target->preset;
    else
        for (size_t i = 0; editor->options.is_setlist && i < editor->options.chain_count; i++)
            if (wfx_target_is(&editor->targets[i], preset))
                return wfx_editor_select(editor, i, err);
    const wfx_status status =
        wfx_target_load(target, wfx_editor_processor(editor, own), preset, editor->pedals, err);
    if (status != WFX_OK)
        return status;
    wfx_editor_end_comparison(editor);
    follow(editor, own);
    wfx_editor_tell(editor, topic_of(own, "preset").text, "%sloaded %s",
                    wfx_editor_label(editor, own), *target->path ? target->path : target->preset);
    return is_for_both(editor, chain) ? wfx_editor_load(editor, !own, preset, err) : WFX_OK;
}

void wfx_editor_saved(wfx_editor *editor, const char *path)
{
    const size_t chain = wfx_editor_resolve(editor, WFX_EDITED_CHAIN);
    wfx_editor_end_preset_comparison(editor);
    wfx_target_saved(&editor->targets[chain],
                     wfx_processor_spec(wfx_editor_processor(editor, chain)), path);
    follow(editor, chain);
    wfx_watch_dismiss(editor->watch, chain);
    wfx_editor_tell(editor, NULL, "%ssaved %s", wfx_editor_label(editor, chain),
                    editor->targets[chain].path);
}

void wfx_editor_return_to(wfx_editor *editor, const char *preset, const char *path,
                          const wfx_graph_spec *loaded)
{
    const size_t chain = wfx_editor_resolve(editor, WFX_EDITED_CHAIN);
    if (loaded != editor->targets[chain].loaded)
        wfx_editor_end_preset_comparison(editor);
    wfx_target_return_to(&editor->targets[chain],
                         wfx_processor_spec(wfx_editor_processor(editor, chain)), preset, path,
                         loaded);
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
        wfx_editor_tell(editor, "bypass", "bypass %s", bypass ? "on" : "off");
    return status;
}

wfx_status wfx_editor_set_tempo(wfx_editor *editor, double bpm, wfx_error *err)
{
    const wfx_status status =
        wfx_sides_set_tempo(editor->sides, bpm, editor->options.tempo_bpm, err);
    if (status != WFX_OK)
        return status;
    editor->options.tempo_bpm = bpm;
    wfx_editor_tell(editor, "tempo", "tempo %g BPM", bpm);
    return WFX_OK;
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
