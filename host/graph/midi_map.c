#include "host/graph/midi_map.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/graph/edit.h"
#include "host/graph/useful_range.h"

enum { CHANNELS = 16, LAST_POSITION = WFX_MIDI_POSITIONS - 1, SIGNIFICANT_DIGITS = 5 };

wfx_phrase wfx_midi_control_name(wfx_midi_control control)
{
    wfx_phrase name = {0};
    if (control.channel)
        wfx_phrase_add(&name, "ch%d.", control.channel);
    wfx_phrase_add(&name, "%s%d", control.is_note ? "note" : "cc", control.number);
    return name;
}

/* Moves past a word and a number in a range, if they are what comes next. */
static bool take(const char **text, const char *word, long min, long max, uint8_t *out)
{
    const size_t length = strlen(word);
    if (strncasecmp(*text, word, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return false;
    char *end;
    const long number = strtol(*text + length, &end, 10);
    if (number < min || number > max)
        return false;
    *out = (uint8_t)number;
    *text = end;
    return true;
}

wfx_status wfx_midi_binding_parse(const char *control, const char *target, wfx_midi_binding *out,
                                  wfx_error *err)
{
    *out = (wfx_midi_binding){0};
    const char *rest = control;
    bool valid = !take(&rest, "ch", 1, CHANNELS, &out->control.channel) || *rest++ == '.';
    out->control.is_note = valid && take(&rest, "note", 0, LAST_POSITION, &out->control.number);
    valid = valid &&
            (out->control.is_note || take(&rest, "cc", 0, LAST_POSITION, &out->control.number));
    if (!valid || *rest)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED
                        " is not a MIDI control; write cc0 to cc127 or note0 to note127, "
                        "or for one of the 16 channels ch2.cc11",
                        control);
    if (!memccpy(out->target, target, '\0', sizeof out->target))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "the target is over %zu bytes long; shorten the id",
                        sizeof out->target - 1);
    return WFX_OK;
}

wfx_status wfx_midi_map_add(wfx_midi_map *map, const wfx_midi_binding *binding, wfx_error *err)
{
    size_t place = map->count;
    for (size_t i = 0; i < map->count; i++) {
        if (!wfx_midi_controls_equal(map->bindings[i].control, binding->control))
            continue;
        if (!strcmp(map->bindings[i].target, binding->target))
            return WFX_OK;
        place = i + 1;
    }
    if (map->count == WFX_MAX_MIDI_BINDINGS)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "a map holds at most %d targets; remove some",
                        WFX_MAX_MIDI_BINDINGS);
    wfx_midi_binding *all = realloc(map->bindings, (map->count + 1) * sizeof *all);
    if (!all)
        return wfx_out_of_memory(err);
    memmove(&all[place + 1], &all[place], (map->count - place) * sizeof *all);
    all[place] = *binding;
    *map = (wfx_midi_map){all, map->count + 1};
    return WFX_OK;
}

/* One key may go by several names, as a plugin's do. */
static bool is_named(const wfx_midi_target *target, const wfx_graph_spec *spec, const char *name)
{
    wfx_phrase assignment = {0};
    wfx_phrase_add(&assignment, "%s=", name);
    wfx_edit edit;
    if (wfx_edit_find((wfx_graph_spec *)spec, assignment.text, "", &edit, &(wfx_error){0}) !=
        WFX_OK)
        return !strcasecmp(target->name.text, name);
    return edit.entry == target->entry && edit.key == target->key;
}

void wfx_midi_map_unbind(wfx_midi_map *map, const wfx_graph_spec *spec, const char *name,
                         const wfx_midi_control *source)
{
    size_t kept = 0;
    for (const wfx_midi_binding *each = map->bindings; kept < map->count; each++) {
        wfx_midi_target target;
        if ((source && wfx_midi_control_hears(each->control, *source)) ||
            (wfx_midi_target_find(spec, each, &target, &(wfx_error){0}) == WFX_OK &&
             is_named(&target, spec, name)))
            map->count--;
        else
            map->bindings[kept++] = *each;
    }
}

static wfx_value number_value(double number)
{
    return (wfx_value){WFX_NO_WORD, .number = number};
}

static bool is_off(const wfx_param *param, wfx_value value)
{
    return param->unit == WFX_UNIT_DB && value.word == 0 && !strcasecmp(*param->words, "off");
}

static wfx_status choose_ends(wfx_midi_target *target, wfx_error *err)
{
    const wfx_param *param = target->param;
    const wfx_descriptor *effect = target->entry ? target->entry->effect : NULL;
    wfx_value *ends = target->ends;
    if (param->type == WFX_PARAM_SWITCH) {
        ends[0] = number_value(0);
        ends[1] = number_value(1);
        return WFX_OK;
    }
    if (param->type == WFX_PARAM_CHOICE) {
        while (param->words[ends[1].word + 1])
            ends[1].word++;
        return WFX_OK;
    }
    if (effect && effect->splits_bands && target->key >= WFX_KEY_COUNT)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the whole range of %s could harm a tweeter; add a safe one, as :FROM:TO",
                        target->name.text);
    if (!(param->min < param->max) || !isfinite(param->max - param->min))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s has no range of its own; add one, as :FROM:TO",
                        target->name.text);
    const wfx_range range = wfx_useful_range(param, WFX_PEDAL);
    ends[0] = number_value(range.low);
    ends[1] = number_value(range.high);
    if (range.low == WFX_FADER_FLOOR_DB && range.low > param->min && param->unit == WFX_UNIT_DB &&
        wfx_word_find(param->words, "off") == 0)
        ends[0] = (wfx_value){0};
    return WFX_OK;
}

static wfx_status read_end(const wfx_midi_target *target, const char *text, wfx_value *out,
                           wfx_error *err)
{
    const wfx_param *param = target->param;
    wfx_value value = {0};
    const wfx_status status =
        target->entry && param->type != WFX_PARAM_CHOICE
            ? wfx_key_parse(NULL, target->entry, target->key, text, "", &value, err)
            : wfx_value_parse(param, text, &value, err);
    *out = (wfx_value){value.word, .number = value.number};
    wfx_value_clear(&value);
    return status;
}

static wfx_status find_key(const wfx_graph_spec *spec, wfx_midi_target *target, wfx_error *err)
{
    wfx_phrase assignment = target->name;
    wfx_phrase_add(&assignment, "=");
    wfx_edit edit;
    const wfx_status status = wfx_edit_find(
        (wfx_graph_spec *)spec, assignment.text,
        "ID.KEY[:FROM:TO], such as gain.level:-60dB:0dB, or tap or bypass", &edit, err);
    if (status != WFX_OK)
        return status;
    target->entry = edit.entry;
    target->key = edit.key;
    target->param = wfx_key_param(edit.entry, edit.key);
    const wfx_param_type type = target->param->type;
    if ((type != WFX_PARAM_NUMBER && type != WFX_PARAM_INTEGER && type != WFX_PARAM_CHOICE &&
         type != WFX_PARAM_SWITCH) ||
        wfx_key_value(edit.entry, edit.key)->count)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s is not one number, choice or switch; to change it by MIDI, put each "
                        "value in a preset of option 'setlist'",
                        target->name.text);
    return WFX_OK;
}

wfx_status wfx_midi_target_find(const wfx_graph_spec *spec, const wfx_midi_binding *binding,
                                wfx_midi_target *out, wfx_error *err)
{
    wfx_midi_binding copy = *binding;
    char *rest = copy.target, *fields[5];
    size_t count = 0;
    do
        fields[count++] = wfx_trim(strsep(&rest, ":"));
    while (rest && count < sizeof fields / sizeof *fields);
    const bool says_toggle = count % 2 == 0 && !strcasecmp(fields[count - 1], "toggle");
    count -= says_toggle;

    *out = (wfx_midi_target){.param = &wfx_host_params[WFX_KEY_BYPASS],
                             .toggles = says_toggle || binding->control.is_note};
    wfx_phrase_add(&out->name, "%s", *fields);
    out->action = !strcasecmp(*fields, "tap")      ? WFX_MIDI_TAPS_TEMPO
                  : !strcasecmp(*fields, "bypass") ? WFX_MIDI_BYPASSES
                                                   : WFX_MIDI_SETS_KEY;
    if (out->action == WFX_MIDI_TAPS_TEMPO && count != 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "tap takes no range; write it alone");
    if (count != 1 && count != 3)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "a range has two ends; write it as in gain.level:-60dB:0dB");
    wfx_status status = out->action == WFX_MIDI_SETS_KEY ? find_key(spec, out, err) : WFX_OK;
    if (status == WFX_OK && count == 1)
        return choose_ends(out, err);
    for (size_t end = 0; end < 2 && status == WFX_OK; end++)
        status = read_end(out, fields[1 + end], &out->ends[end], err);
    return status;
}

/* Rounds a value to the precision of a MIDI controller, so that it is short when shown and
 * saved. */
static double shorten(double number, double span)
{
    const double size = fmin(fabs(number), fabs(span));
    if (size < 1e-9 * fabs(span) || size == 0)
        return size == 0 ? number : 0;
    const double scale = pow(10, fmax(0, SIGNIFICANT_DIGITS - 1 - floor(log10(size))));
    return round(number * scale) / scale;
}

wfx_value wfx_midi_target_at(const wfx_midi_target *target, unsigned position)
{
    const wfx_param *param = target->param;
    wfx_value from = target->ends[0], to = target->ends[1];
    if (position == 0 || position == LAST_POSITION)
        return position ? to : from;
    if (is_off(param, from))
        from = number_value(fmin(fmax(WFX_FADER_FLOOR_DB, param->min), to.number));
    if (is_off(param, to))
        to = number_value(fmin(fmax(WFX_FADER_FLOOR_DB, param->min), from.number));
    /* Each word gets an equal part of the controller's range. */
    if (from.word != WFX_NO_WORD && to.word != WFX_NO_WORD) {
        const int step = (int)position * (abs(to.word - from.word) + 1) / WFX_MIDI_POSITIONS;
        return (wfx_value){.word = from.word + (to.word < from.word ? -step : step)};
    }
    if (from.word != to.word)
        return position < WFX_MIDI_POSITIONS / 2 ? from : to;

    const double share = (double)position / LAST_POSITION, span = to.number - from.number;
    /* A frequency's own range may begin at 0, so it is the range of the binding that must be above
     * 0. */
    const bool by_ratios = (wfx_param_is_logarithmic(param) || param->unit == WFX_UNIT_HZ) &&
                           from.number > 0 && to.number > 0;
    const double number =
        by_ratios ? from.number * pow(to.number / from.number, share) : from.number + span * share;
    return number_value(param->type == WFX_PARAM_NUMBER ? shorten(number, span) : round(number));
}

bool wfx_midi_target_glides(const wfx_midi_target *target)
{
    bool glides = target->action == WFX_MIDI_SETS_KEY && target->param->glides && !target->toggles;
    for (size_t end = 0; end < 2; end++)
        glides = glides && (target->ends[end].word == WFX_NO_WORD ||
                            is_off(target->param, target->ends[end]));
    return glides;
}
