#include "tests/effects/reverb/reverb_job.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/context/services.h"

const reverb_job reverb_jobs[] = {
    {.lines = 16, .size_frames = 1500, .inputs = 1, .frames = 20000, .max_call_frames = 20000},
    {.lines = 32, .size_frames = 3, .inputs = 2, .frames = 300, .max_call_frames = 20},
    {.lines = 64, .size_frames = 512, .inputs = 3, .frames = 4000, .max_call_frames = 200},
    {.lines = 128, .size_frames = 90, .inputs = 2, .frames = 1000, .max_call_frames = 70},
    {.lines = 256, .size_frames = 300, .inputs = 2, .frames = 1500, .max_call_frames = 700},
};

void reverb_job_prepare(reverb_job *job)
{
    job->reverb = (wfx_reverb){
        .rate_hz = 96000,
        .lines = job->lines,
        .size_frames = job->size_frames,
        .keys = {.decay = {12, 10, 1}, .width = 0.64, .predelay_frames = 11},
        .depth = 1,
        .early_db = -30,
    };
    const wfx_layout layout = wfx_layout_or_usual(&(wfx_layout){0}, job->inputs);
    job->reverb.channels = wfx_pairing_create(&layout, job->inputs, &job->reverb.pairs);
    job->outputs = wfx_reverb_outputs(job->inputs);
    job->input = test_noise(&(test_random){1}, (size_t)job->inputs * job->frames);
    job->want = calloc((size_t)job->outputs * job->frames, sizeof(double));

    const wfx_bus in = {WFX_DOMAIN_F64, job->inputs, 0, job->frames, .f64 = job->input};
    const wfx_bus out = {WFX_DOMAIN_F64, job->outputs, 0, job->frames, .f64 = job->want};
    void *state = NULL;
    wfx_error err;
    expect_ok(wfx_reverb_reference.start(&job->reverb, &(wfx_setup){0}, &state, &err), &err);
    expect_ok(wfx_reverb_reference.process(state, in, out, job->frames, &err), &err);
    wfx_reverb_reference.stop(state);
}

void reverb_job_release(reverb_job *job)
{
    free(job->reverb.channels);
    free(job->input);
    free(job->want);
}

void reverb_job_play(const reverb_job *job, wfx_gpu *gpu, wfx_bus in, wfx_bus out)
{
    const wfx_path *path = gpu ? &wfx_reverb_gpu : &wfx_reverb_cpu;
    wfx_error err;
    const wfx_services services = wfx_services_of(wfx_context_make(), 2, (wfx_listener){0});
    const wfx_setup setup = {&services.host, gpu, .max_frames = job->max_call_frames};
    void *state = NULL;
    expect_ok(path->start(&job->reverb, &setup, &state, &err), &err);
    expect_ok(path->process(state, in, out, job->max_call_frames, &err), &err);
    expect_ok(path->reset(state, &err), &err);

    test_random random = {2};
    for (uint32_t done = 0, frames = job->max_call_frames - 1; done < job->frames;) {
        frames = (uint32_t)wfx_min(frames, job->frames - done);
        expect_ok(
            path->process(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), frames, &err),
            &err);
        done += frames;
        frames = test_random_between(&random, 1, job->max_call_frames);
    }
    path->stop(state);
    wfx_context_release(services.context);
}

void reverb_job_check(const reverb_job *job, const double *got)
{
    for (size_t channel = 0; channel < job->outputs; channel++) {
        const size_t first = channel * job->frames;
        const double residual_db = test_residual_db(got + first, job->want + first, job->frames);
        if (residual_db > -100)
            fail_msg("%u lines, channel %zu: %.1f dB", job->lines, channel, residual_db);
    }
}
