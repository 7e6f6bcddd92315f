#include "tests/effects/plate/plate_job.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

static void run_last_first(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t i = count; i > 0; i--)
        task(context, i - 1, 0);
}

static const wfx_host host = {1, wfx_memory_allocate, wfx_memory_release,
                              .parallel = run_last_first};

static void play_reference(plate_job *job)
{
    const uint32_t frames = job->shape.frames;
    const wfx_bus in = {WFX_DOMAIN_F64, job->shape.inputs, .stride = frames, .f64 = job->input};
    const wfx_bus out = {WFX_DOMAIN_F64, job->outputs, .stride = frames, .f64 = job->want};
    const wfx_setup setup = {&host, .max_frames = frames};
    wfx_error err;
    void *state = NULL;
    expect_ok(wfx_plate_reference.start(&job->plate, &setup, &state, &err), &err);
    expect_ok(wfx_plate_reference.process(state, in, out, frames, &err), &err);
    wfx_plate_reference.stop(state);
}

plate_job plate_job_create(plate_case shape)
{
    const wfx_plate_sheet sheet = {1.7, 1, 0.0005, {200e9, 0.3, 7850}};
    plate_job job = {
        .shape = shape,
        .plate = {.sheet = wfx_plate_resize(sheet, shape.modes),
                  /* Half of the modes have a node at the left driver. */
                  .points = {0.5, 0.41, 0.63, 0.27, 0.11, 0.83, 0.79, 0.33},
                  .keys = {.decay = {10, 10, 10},
                           .width = 0.64,
                           .predelay_frames = shape.predelay_frames},
                  .rate_hz = 48000},
        .setup = {&host, .max_frames = shape.max_call_frames},
        .outputs = wfx_reverb_outputs(shape.inputs),
        .random = {shape.modes},
    };
    const wfx_layout layout = wfx_layout_or_usual(&(wfx_layout){0}, shape.inputs);
    job.plate.channels = wfx_pairing_create(&layout, shape.inputs, &job.plate.pairs);
    wfx_error err;
    expect_ok(wfx_plate_list_modes(&job.plate, &err), &err);
    expect_ok(wfx_plate_set_loudness(&job.plate, &err), &err);
    job.input = test_noise(&job.random, shape.inputs * shape.frames);
    job.want = test_malloc(job.outputs * shape.frames * sizeof *job.want);
    play_reference(&job);
    return job;
}

void plate_job_destroy(plate_job *job)
{
    free(job->plate.row_starts);
    free(job->plate.channels);
    free(job->input);
    test_free(job->want);
}

void plate_job_play(plate_job *job, const wfx_path *path, wfx_bus in, wfx_bus out)
{
    enum { FORGOTTEN_FRAMES = 7 };
    wfx_error err;
    void *state = NULL;
    expect_ok(path->start(&job->plate, &job->setup, &state, &err), &err);
    const uint32_t most = job->shape.max_call_frames;
    expect_ok(path->process(state, in, out, (uint32_t)wfx_min(most, FORGOTTEN_FRAMES), &err), &err);
    expect_ok(path->reset(state, &err), &err);

    for (uint32_t done = 0, call = 0; done < job->shape.frames; done += call) {
        /* The first call is the longest allowed. */
        const uint32_t drawn = done ? test_random_between(&job->random, 1, most) : most;
        call = (uint32_t)wfx_min(drawn, job->shape.frames - done);
        expect_ok(path->process(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done), call, &err),
                  &err);
    }
    path->stop(state);
}

void plate_job_check(const plate_job *job, const double *got)
{
    const size_t frames = job->shape.frames;
    for (size_t channel = 0; channel < job->outputs; channel++) {
        const double db =
            test_residual_db(got + channel * frames, job->want + channel * frames, frames);
        if (!(db <= -100))
            fail_msg("%u modes, channel %zu: %.1f dB", job->shape.modes, channel, db);
    }
}
