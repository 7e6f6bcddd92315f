#include "packaging/lv2/ports.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A slider that reached an hour, or -200 dB, would leave no room for the values that people use. */
static const struct {
    const char *name;
    double least, most;
} units[] = {
    [WFX_UNIT_NONE] = {"", -INFINITY, INFINITY},
    [WFX_UNIT_DB] = {"dB", -90, 40},
    [WFX_UNIT_MS] = {"ms", 0, 2000},
    [WFX_UNIT_SECONDS] = {"s", 0, 60},
    [WFX_UNIT_HZ] = {"Hz", 0, INFINITY},
};

static bool has_port(const wfx_param *param)
{
    /* The host has a bypass of its own. */
    return param->type <= WFX_PARAM_SWITCH && strcmp(param->name, "bypass") != 0 &&
           !strchr(param->name, '.');
}

static void add_point(daw_control *control, const char *word, double value)
{
    if (control->point_count == DAW_MAX_POINTS)
        errx(EXIT_FAILURE, "%s has too many words; raise DAW_MAX_POINTS", control->key);
    control->points[control->point_count++] = (daw_point){word, (float)value};
}

/* A word that is a number, as for `lines`, has that value. */
static void add_choices(port *self, const char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        char *end;
        const double number = strtod(words[i], &end);
        if (strcmp(words[i], "reference") != 0) /* it cannot play in real time */
            add_point(&self->control, words[i], *end ? (double)i : number);
    }
    self->least = self->control.points[0].value;
    self->most = self->control.points[self->control.point_count - 1].value;
}

/* A word such as auto is the bottom of the slider. */
static void add_range(port *self)
{
    const wfx_param *param = self->param;
    const double least = fmax(param->min, units[param->unit].least);
    self->is_logarithmic =
        wfx_param_is_logarithmic(param) && param->type == WFX_PARAM_NUMBER && least > 0;
    self->least = (float)least;
    self->most = (float)fmin(param->max, units[param->unit].most);
    if (!param->words)
        return;
    if (param->words[1])
        errx(EXIT_FAILURE, "%s has several words, and a slider has room for one", param->name);
    if (least == param->min)
        self->least = (float)(self->is_logarithmic ? least / 2 : least > 0 ? 0 : least - 1);
    add_point(&self->control, param->words[0], self->least);
}

float port_value(const port *self, const wfx_value *value)
{
    return value->word == WFX_NO_WORD || self->param->type == WFX_PARAM_SWITCH
               ? (float)value->number
               : self->control.points[value->word].value;
}

static port port_of(const wfx_parameter_info *key)
{
    const wfx_param *param = key->param;
    port self = {.control = {param->name, units[param->unit].name, param->type, param->glides,
                             param->min, .max = param->max},
                 .param = param};
    if (param->type == WFX_PARAM_SWITCH)
        add_choices(&self, (const char *const[]){"off", "on", NULL});
    else if (param->type == WFX_PARAM_CHOICE)
        add_choices(&self, param->words);
    else
        add_range(&self);
    self.control.fallback = port_value(&self, key->value);
    return self;
}

void add_ports(plugin *self, wfx_processor *processor)
{
    wfx_parameter_info key;
    for (size_t i = 0; wfx_processor_parameter(processor, i, &key) == WFX_OK; i++) {
        if (!has_port(key.param))
            continue;
        if (self->port_count == DAW_MAX_CONTROLS)
            errx(EXIT_FAILURE, "%s has too many keys; raise DAW_MAX_CONTROLS", self->name);
        self->ports[self->port_count++] = port_of(&key);
    }
}
