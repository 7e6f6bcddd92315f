#include "tests/effects/reverb/glide_job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/graph/value.h"

static void run_in_turn(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t i = 0; i < count; i++)
        task(context, i, 0);
}

static void say_nothing(const wfx_host *host, wfx_severity severity, const char *format, ...)
{
    (void)host, (void)severity, (void)format;
}

static const wfx_host host = {1, wfx_memory_allocate, wfx_memory_release, run_in_turn,
                              .tell = say_nothing};

/* Reads one key=value, and returns false if there is none left. */
static bool next_word(const wfx_descriptor *effect, const char **words, glide_event *out)
{
    char key[32], text[32];
    int length = 0;
    if (sscanf(*words, " %31[a-z_]=%31s%n", key, text, &length) != 2)
        return false;
    *words += length;
    for (out->param = 0; strcmp(effect->params[out->param].name, key) != 0; out->param++)
        assert_true(out->param + 1 < effect->param_count);
    wfx_error err;
    expect_ok(wfx_value_parse(&effect->params[out->param], text, &out->value, &err), &err);
    return true;
}

void glide_job_set(glide_job *job, const char *words)
{
    for (glide_event word = {0}; next_word(job->opening.effect, &words, &word);)
        job->values[word.param] = word.value;
}

glide_job *glide_job_open(const char *line, wfx_stream input)
{
    const size_t name_length = strcspn(line, " ");
    const wfx_descriptor *effect = strncmp(line, "reverb", name_length) == 0  ? &wfx_effect_reverb
                                   : strncmp(line, "plate", name_length) == 0 ? &wfx_effect_plate
                                                                              : &wfx_effect_room;
    glide_job *job = test_calloc(1, sizeof *job);
    job->opening = (wfx_opening){effect, &host, job->values, input, .may_glide = true};
    job->opening.layout = wfx_layout_or_usual(&(wfx_layout){0}, input.channels);
    job->max_call_frames = 1500;

    wfx_error err;
    for (size_t i = 0; i < effect->param_count; i++) {
        const wfx_param *param = &effect->params[i];
        expect_ok(wfx_value_parse(param, param->fallback, &job->values[i], &err), &err);
    }
    glide_job_set(job, line + name_length);
    expect_ok(effect->open(&job->opening, &job->effect, &job->shape, &err), &err);
    return job;
}

void glide_job_close(glide_job *job)
{
    job->opening.effect->close(job->effect);
    test_free(job);
}

static void add_event(glide_job *job, glide_event event)
{
    assert_true(job->event_count < GLIDE_MAX_EVENTS);
    assert_true(job->opening.effect->params[event.param].glides);
    job->events[job->event_count++] = event;
}

void glide_job_add(glide_job *job, uint32_t at, uint32_t frames, const char *words)
{
    for (glide_event event = {.at = at, .frames = frames};
         next_word(job->opening.effect, &words, &event);)
        add_event(job, event);
}

void glide_job_add_random(glide_job *job, uint64_t seed, uint32_t frames, uint32_t gap_frames)
{
    const wfx_descriptor *effect = job->opening.effect;
    test_random random = {seed};
    for (uint32_t at = 0; at < frames;) {
        const size_t index = test_random_between(&random, 0, (uint32_t)effect->param_count - 1);
        const wfx_param *param = &effect->params[index];
        if (!param->glides)
            continue;
        /* Times lean to the short side, where they matter within a short test. */
        const bool is_time = param->unit == WFX_UNIT_SECONDS || param->unit == WFX_UNIT_MS;
        const double place = pow(fabs(test_random_sample(&random)), is_time ? 6 : 1);
        const bool is_word = param->words && test_random_between(&random, 0, 3) == 0;
        const wfx_value value = {.word = is_word ? 0 : WFX_NO_WORD,
                                 .number = param->min + place * (param->max - param->min)};
        const uint32_t length = (1u << test_random_between(&random, 0, 11)) - 1;
        add_event(job, (glide_event){at, length, index, value});
        at += test_random_between(&random, 0, 2 * gap_frames);
    }
}

/* Nothing on a GPU is allocated once the path has started. */
static void play(glide_job *job, rig_meter *meter, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const wfx_part *part = job->part;
    const wfx_path *path = !part   ? wfx_path_in(job->opening.effect, in.domain)
                           : meter ? part->gpu
                                   : part->cpu;
    const void *effect = part ? part->effect : job->effect;
    wfx_setup setup = {&host,
                       meter ? &meter->gpu : NULL,
                       {.block_frames = 1},
                       job->opening.input.rate_hz,
                       job->max_call_frames};
    path->plan(effect, &(wfx_request){64, .exact = true}, &setup.stage);
    assert_int_equal(setup.stage.block_frames, 1);
    wfx_error err;
    void *state = NULL;
    expect_ok(path->start(effect, &setup, &state, &err), &err);
    if (meter) {
        assert_in_range(meter->peak_bytes, 1, setup.stage.fixed_bytes);
        meter->failing_allocation = meter->allocations + 1;
    }

    test_random random = {job->max_call_frames};
    const glide_event *event = job->events, *end = job->events + job->event_count;
    job->calls = 0;
    for (uint32_t done = 0, call = 0; done < frames; done += call, job->calls++) {
        if (done > 0 && done == job->reset_at)
            expect_ok(path->reset(state, &err), &err);
        for (; event < end && event->at == done; event++)
            path->glide(state, event->param, &event->value, event->frames);
        uint64_t until = wfx_min(frames, event < end ? event->at : frames);
        if (done < job->reset_at)
            until = wfx_min(until, job->reset_at);
        call =
            (uint32_t)wfx_min(test_random_between(&random, 1, job->max_call_frames), until - done);
        expect_ok(path->process(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), call, &err),
                  &err);
    }
    path->stop(state);
}

static double *play_on_gpu(glide_job *job, wfx_device *device, const double *input, uint32_t frames)
{
    const wfx_bus in = rig_bus_create(device, job->opening.input.channels, frames, input);
    const wfx_bus out = rig_bus_create(device, job->shape.outputs, frames, NULL);
    rig_meter meter = rig_meter_on(device);
    play(job, &meter, in, out, frames);
    assert_int_equal(meter.bytes, 0);
    job->launches = meter.launches;
    double *output = rig_bus_read(device, out);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    return output;
}

double *glide_job_play(glide_job *job, wfx_domain domain, wfx_device *device, const double *input,
                       uint32_t frames)
{
    if (domain == WFX_DOMAIN_GPU)
        return play_on_gpu(job, device, input, frames);
    const uint32_t inputs = job->opening.input.channels, outputs = job->shape.outputs;
    const size_t in_count = (size_t)inputs * frames, out_count = (size_t)outputs * frames;
    double *output = calloc(out_count, sizeof *output);
    float *narrow = calloc(in_count + out_count, sizeof *narrow);
    if (!output || !narrow)
        abort();
    if (domain == WFX_DOMAIN_F64) {
        play(job, NULL, (wfx_bus){domain, inputs, 0, frames, .f64 = (double *)input},
             (wfx_bus){domain, outputs, 0, frames, .f64 = output}, frames);
    } else {
        for (size_t i = 0; i < in_count; i++)
            narrow[i] = (float)input[i];
        play(job, NULL, (wfx_bus){domain, inputs, 0, frames, .f32 = narrow},
             (wfx_bus){domain, outputs, in_count, frames, .f32 = narrow}, frames);
        for (size_t i = 0; i < out_count; i++)
            output[i] = narrow[in_count + i];
    }
    free(narrow);
    return output;
}

void glide_job_compare(const glide_job *job, const double *got, const double *want, size_t frames)
{
    for (size_t channel = 0; channel < job->shape.outputs; channel++) {
        const double db = test_residual_db(got + channel * frames, want + channel * frames, frames);
        if (db > -100)
            fail_msg("%s, channel %zu: %.1f dB", job->opening.effect->name, channel, db);
    }
}

static void check_part(const char *line, wfx_domain domain, wfx_device *device)
{
    enum { FRAMES = 3000, SLACK = 128 };
    const wfx_split_request request = {64, WFX_DOMAIN_GPU, 1, 64, .first_slack_frames = SLACK};
    glide_job *job = glide_job_open(line, (wfx_stream){16000, 1});
    wfx_part *parts;
    size_t count;
    wfx_error err;
    expect_ok(job->opening.effect->split(job->effect, &request, &parts, &count, &err), &err);
    assert_int_equal(count, 1);
    assert_true(parts->deferred && parts->block_frames == 64 && parts->slack_frames == SLACK);
    assert_true(parts->inputs == 1 && parts->outputs == 2);

    double *input = test_noise(&(test_random){1}, FRAMES);
    glide_job_add(job, 700, 320, "decay=0.5s predelay=30ms width=0.3");
    glide_job_add(job, 1900, 320, "predelay=8ms");
    job->part = parts;
    double *got = glide_job_play(job, domain, device, input, FRAMES);
    for (double *channel = got; channel < got + 2 * (size_t)FRAMES; channel += FRAMES) {
        memmove(channel + SLACK, channel, (FRAMES - SLACK) * sizeof *channel);
        memset(channel, 0, SLACK * sizeof *channel);
    }

    job->part = NULL;
    for (size_t i = 0; i < job->event_count; i++)
        job->events[i].at += SLACK;
    double *want = glide_job_play(job, WFX_DOMAIN_F64, NULL, input, FRAMES);
    glide_job_compare(job, got, want, FRAMES);
    free(want);
    free(got);
    free(input);
    free(parts->effect);
    free(parts);
    glide_job_close(job);
}

void glide_job_check_parts(wfx_domain domain, wfx_device *device)
{
    check_part("reverb size=9 lines=16 predelay=8ms", domain, device);
    check_part("plate modes=300 predelay=11ms", domain, device);
}
