#include "host/plugins/display.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/graph/value.h"
#include "host/plugins/quantity.h"

enum { MAX_LABELS = 128, HALVINGS = 40, LIST_HALVINGS = 12 };

void wfx_display_add_unit(wfx_display_text *shown, const char *unit)
{
    wfx_quantity quantity;
    const size_t length = strlen(wfx_trim(shown->text)) + strspn(shown->text, " ");
    if (*unit && wfx_quantity_read(shown->text, &quantity) && !*quantity.unit &&
        length < sizeof shown->text)
        snprintf(shown->text + length, sizeof shown->text - length, " %s", unit);
}

/* Empty if the plugin shows nothing. */
static wfx_display_text show(const wfx_display *display, double number)
{
    wfx_display_text raw = {""}, trimmed = {""};
    if (display->show(display->context, number, &raw))
        snprintf(trimmed.text, sizeof trimmed.text, "%s", wfx_trim(raw.text));
    return trimmed;
}

static bool shows_text(const wfx_display *display, double number, const char *text)
{
    return !strcasecmp(show(display, number).text, text);
}

/* The plugin's own parse of a text; NaN if it fails. */
static double read_text(const wfx_display *display, const char *text)
{
    double number = NAN;
    return display->read(display->context, text, &number) ? number : NAN;
}

static bool is_within(const wfx_plugin_control *control, double number)
{
    return number >= control->min && number <= control->max;
}

static bool add_label(wfx_plugin_control *control, const char *text, double value)
{
    if (!control->labels)
        control->labels = calloc(MAX_LABELS, sizeof *control->labels);
    char *copy = control->labels ? strdup(text) : NULL;
    if (copy)
        control->labels[control->label_count++] = (wfx_label){copy, value};
    return copy != NULL;
}

static void drop_labels(wfx_plugin_control *control)
{
    while (control->label_count > 0)
        free(control->labels[--control->label_count].text);
}

static bool label_steps(const wfx_display *display, wfx_plugin_control *control)
{
    const double steps = control->max - control->min + 1;
    bool whole = true;
    for (int step = 0; whole && step < steps && steps <= MAX_LABELS; step++) {
        const double value = control->min + step;
        const wfx_display_text shown = show(display, value);
        wfx_quantity quantity;
        if (*shown.text && !(wfx_quantity_read(shown.text, &quantity) && quantity.number == value))
            whole = add_label(control, shown.text, value);
    }
    return whole;
}

/* LSP's CLAP plugins state two steps, 0 and 1, for a list of any length. The items between them are
 * found by following the text from 0 to 1. A range of too many items is left with no labels. */
static bool label_fractions(const wfx_display *display, wfx_plugin_control *control)
{
    for (double from = 0; control->label_count < MAX_LABELS;) {
        const wfx_display_text item = show(display, from);
        if (!add_label(control, item.text, from))
            return false;
        if (shows_text(display, 1, item.text))
            break;
        double to = 1;
        for (int i = 0; i < LIST_HALVINGS; i++)
            *(shows_text(display, (from + to) / 2, item.text) ? &from : &to) = (from + to) / 2;
        from = to;
    }
    if (control->label_count == MAX_LABELS)
        drop_labels(control);
    for (size_t i = 0; i < control->label_count; i++) {
        wfx_label *label = &control->labels[i];
        const double even = (double)i / fmax((double)control->label_count - 1, 1);
        if (shows_text(display, even, label->text))
            label->value = even;
    }
    return true;
}

static bool has_inner_steps(const wfx_display *display, const wfx_plugin_control *control)
{
    if (control->min != 0 || control->max != 1)
        return false;
    const wfx_display_text middle = show(display, 0.5);
    wfx_quantity quantity;
    return !shows_text(display, 0, middle.text) && !shows_text(display, 1, middle.text) &&
           !(wfx_quantity_read(middle.text, &quantity) && quantity.number == 0.5);
}

static bool describe_steps(const wfx_display *display, wfx_plugin_control *control)
{
    if (display->takes_fractions && has_inner_steps(display, control)) {
        control->type = WFX_CONTROL_NUMBER;
        return label_fractions(display, control);
    }
    if (!label_steps(display, control))
        return false;
    if (control->label_count == 2 && !strcasecmp(control->labels[0].text, "off") &&
        !strcasecmp(control->labels[1].text, "on") && control->min == 0)
        drop_labels(control);
    if (control->min == 0 && control->max == 1 && control->label_count == 0)
        control->type = WFX_CONTROL_SWITCH;
    return true;
}

/* Whether its numbers are shown as they are, in one unit. */
static bool find_literal_unit(const wfx_display *display, wfx_plugin_control *control)
{
    const double numbers[] = {control->min, control->max, control->fallback,
                              round(control->min + (control->max - control->min) / 3),
                              control->min + (control->max - control->min) / 3};
    const size_t count = sizeof numbers / sizeof *numbers - (control->type != WFX_CONTROL_NUMBER);
    wfx_quantity first, each;
    if (!wfx_quantity_read(show(display, numbers[0]).text, &first))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!is_within(control, numbers[i]))
            continue;
        if (!wfx_quantity_read(show(display, numbers[i]).text, &each) ||
            !wfx_quantity_convert(&each, first.unit))
            return false;
        each.precision *= 2; /* some cut off digits, and do not round */
        if (!wfx_quantity_shows(&each, numbers[i]))
            return false;
    }
    for (wfx_unit unit = WFX_UNIT_DB; unit <= WFX_UNIT_HZ; unit++)
        if (!strcasecmp(first.unit, wfx_unit_name(unit)))
            control->unit = unit;
    return true;
}

bool wfx_display_describe(const wfx_display *display, wfx_plugin_control *control)
{
    if (!isfinite(control->min) || !isfinite(control->max) || !*show(display, control->min).text) {
        if (control->type == WFX_CONTROL_INTEGER && control->min == 0 && control->max == 1)
            control->type = WFX_CONTROL_SWITCH;
        return true;
    }
    if (control->type == WFX_CONTROL_INTEGER && !describe_steps(display, control))
        return false;
    if (control->type == WFX_CONTROL_SWITCH || find_literal_unit(display, control))
        return true;
    control->shown_min = strdup(show(display, control->min).text);
    control->shown_max = strdup(show(display, control->max).text);
    control->shown_fallback = strdup(show(display, control->fallback).text);
    return control->shown_min && control->shown_max && control->shown_fallback;
}

typedef struct search {
    const wfx_display *display;
    const wfx_plugin_control *control;
    wfx_quantity wanted;
    bool any_unit; /* the user has asked for the number that is shown, whatever its unit */
} search;

/* What a number is shown as, in the wanted unit; false if that is something else. */
static bool shown_at(const search *self, double number, wfx_quantity *out)
{
    return is_within(self->control, number) &&
           wfx_quantity_read(show(self->display, number).text, out) &&
           (self->any_unit || wfx_quantity_convert(out, self->wanted.unit));
}

static bool is_answer(const search *self, double number)
{
    wfx_quantity shown;
    return shown_at(self, number, &shown) && wfx_quantity_shows(&shown, self->wanted.number);
}

/* The number at which what is shown first reaches the wanted one or, with `past`, passes it. A word
 * such as "Off" is taken to lie at the nearer end. */
static double find_edge(const search *self, double direction, bool past)
{
    const wfx_plugin_control *control = self->control;
    double low = control->min, high = control->max;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        wfx_quantity shown;
        const double excess = shown_at(self, middle, &shown)
                                  ? direction * (shown.number - self->wanted.number)
                                  : middle - (control->min + control->max) / 2;
        *(excess > 0 || (excess == 0 && !past) ? &high : &low) = middle;
    }
    return (low + high) / 2;
}

/* Plugins often ignore the unit when they parse, so an answer counts only if it is shown as what
 * was asked for. The exact candidates come first. NaN if there is none. */
static double find_number(const search *self, const char *text)
{
    const wfx_plugin_control *control = self->control;
    const double wanted = self->wanted.number;
    char bare[32];
    snprintf(bare, sizeof bare, "%.9g", wanted);
    if (is_answer(self, wanted))
        return wanted;
    if (is_answer(self, pow(10, wanted / 20)))
        return pow(10, wanted / 20);
    const char *const spellings[] = {text, bare};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const double number = read_text(self->display, spellings[i]);
        if (is_answer(self, number))
            return number;
    }
    for (int direction = 1; direction >= -1; direction -= 2) {
        double middle = (find_edge(self, direction, false) + find_edge(self, direction, true)) / 2;
        middle = control->type == WFX_CONTROL_NUMBER ? middle : round(middle);
        if (is_answer(self, middle))
            return middle;
    }
    return NAN;
}

static double find_word(const wfx_display *display, const wfx_plugin_control *control,
                        const char *text)
{
    const double candidates[] = {read_text(display, text), control->min, control->max};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (*text && is_within(control, candidates[i]) && shows_text(display, candidates[i], text))
            return candidates[i];
    return NAN;
}

wfx_status wfx_display_parse(const wfx_display *display, const wfx_plugin_control *control,
                             const char *text, double *number, wfx_error *err)
{
    search self = {display, .control = control};
    const bool is_quantity = wfx_quantity_read(text, &self.wanted);
    self.any_unit = !*self.wanted.unit;
    *number = is_quantity ? find_number(&self, text) : find_word(display, control, text);
    if (!isnan(*number))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT, "the plugin shows no such value");
}
