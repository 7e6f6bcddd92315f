#include "tests/effects/instance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/graph/value.h"

enum { MAX_CALL_FRAMES = 1 << 20 };

static bool is_name(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

/* Reads up to a space. Returns the parameter, whose old value is overwritten and not cleared. */
static size_t assign(const wfx_descriptor *effect, const char *assignment, wfx_value *values)
{
    const size_t length = strcspn(assignment, "=");
    size_t param = 0;
    while (param < effect->param_count && !is_name(effect->params[param].name, assignment, length))
        param++;
    assert_true(param < effect->param_count);
    char text[256];
    const char *value = assignment + length + 1;
    snprintf(text, sizeof text, "%.*s", (int)strcspn(value, " "), value);
    wfx_error err;
    values[param] = (wfx_value){0};
    expect_ok(wfx_value_parse(&effect->params[param], text, &values[param], &err), &err);
    return param;
}

instance *instance_start(const char *words, instance_options options)
{
    const wfx_descriptor *const *named = wfx_builtin_effects;
    while (!is_name((*named)->name, words, strcspn(words, " ")))
        named++;
    const wfx_descriptor *effect = *named;
    assert_true(effect->param_count <= INSTANCE_MAX_PARAMS);

    instance *self = calloc(1, sizeof *self);
    wfx_error err;
    for (size_t i = 0; i < effect->param_count; i++)
        expect_ok(
            wfx_value_parse(&effect->params[i], effect->params[i].fallback, &self->values[i], &err),
            &err);
    for (const char *space = strchr(words, ' '); space; space = strchr(space + 1, ' '))
        assign(effect, space + 1, self->values);

    self->services = wfx_services_of(wfx_context_make(), 1, (wfx_listener){0});
    self->services.effect_id = effect->name;
    const wfx_layout unnamed = {0};
    self->opening = (wfx_opening){.effect = effect,
                                  .host = &self->services.host,
                                  .values = self->values,
                                  .input = {INSTANCE_RATE_HZ, options.channels},
                                  .layout = wfx_layout_or_usual(&unnamed, options.channels),
                                  .layout_is_assumed = true,
                                  .may_glide = !options.fixed,
                                  .sidechain_channels = options.sidechain_channels,
                                  .tempo_bpm = 120};
    self->shape.outputs = options.channels;
    expect_ok(effect->open(&self->opening, &self->effect, &self->shape, &err), &err);

    self->domain = options.domain;
    self->path = wfx_path_in(effect, options.domain);
    self->stage.block_frames = 1;
    if (self->path->plan)
        self->path->plan(self->effect, &(wfx_request){0}, &self->stage);
    const wfx_setup setup = {&self->services.host, NULL, self->stage, INSTANCE_RATE_HZ,
                             MAX_CALL_FRAMES};
    expect_ok(self->path->start(self->effect, &setup, &self->state, &err), &err);
    return self;
}

void instance_stop(instance *self)
{
    self->path->stop(self->state);
    self->opening.effect->close(self->effect);
    for (size_t i = 0; i < self->opening.effect->param_count; i++)
        wfx_value_clear(&self->values[i]);
    wfx_context_release(self->services.context);
    free(self);
}

void instance_glide(instance *self, const char *assignment, uint32_t frames)
{
    const size_t param = assign(self->opening.effect, assignment, self->values);
    assert_true(self->opening.effect->params[param].glides);
    self->path->glide(self->state, param, &self->values[param], frames);
}

wfx_status instance_check_glide(const instance *self, const char *assignment,
                                wfx_glide_check *check)
{
    wfx_value values[INSTANCE_MAX_PARAMS];
    memcpy(values, self->values, sizeof values);
    wfx_opening opening = self->opening;
    opening.values = values;
    assign(opening.effect, assignment, values);
    *check = (wfx_glide_check){true, self->shape.tail_frames, self->shape.decay_frames, UINT32_MAX};
    wfx_error err;
    return opening.effect->check_glide(self->effect, &opening, check, &err);
}

void instance_play(instance *self, const double *in, double *out, size_t stride, uint32_t frames)
{
    const uint32_t inputs = self->opening.input.channels + self->opening.sidechain_channels;
    const size_t input_count = (size_t)inputs * frames,
                 output_count = (size_t)self->shape.outputs * frames;
    const size_t sample_bytes = wfx_sample_bytes(self->domain);
    const bool wide = self->domain == WFX_DOMAIN_F64;
    void *input = malloc(input_count * sample_bytes), *output = malloc(output_count * sample_bytes);
    const wfx_bus from = {self->domain, inputs, 0, frames, .f32 = input};
    const wfx_bus to = {self->domain, self->shape.outputs, 0, frames, .f32 = output};
    memset(output, 0xff, output_count * sample_bytes); /* NaN */
    for (size_t i = 0; i < input_count; i++) {
        if (wide)
            from.f64[i] = in[i / frames * stride + i % frames];
        else
            from.f32[i] = (float)in[i / frames * stride + i % frames];
    }
    wfx_error err;
    expect_ok(self->path->process(self->state, from, to, frames, &err), &err);
    for (size_t i = 0; i < output_count; i++)
        out[i / frames * stride + i % frames] = wide ? to.f64[i] : to.f32[i];
    free(input);
    free(output);
}

void instance_reset(instance *self)
{
    wfx_error err;
    expect_ok(self->path->reset(self->state, &err), &err);
}

double *test_tone(double hz, double peak, size_t frames)
{
    double *samples = malloc(frames * sizeof *samples);
    for (size_t i = 0; i < frames; i++)
        samples[i] = (float)(peak * sin(2 * M_PI * hz * (double)i / INSTANCE_RATE_HZ));
    return samples;
}

static double larger(double so_far, double value)
{
    return isnan(value) ? INFINITY : fmax(so_far, fabs(value));
}

double test_peak(const double *samples, size_t count)
{
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = larger(peak, samples[i]);
    return peak;
}

double test_sharpest_corner(const double *samples, size_t count)
{
    double sharpest = 0;
    for (size_t i = 2; i < count; i++)
        sharpest = larger(sharpest, samples[i] - 2 * samples[i - 1] + samples[i - 2]);
    return sharpest;
}
