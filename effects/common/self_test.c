#include "effects/common/self_test.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/common/reverberation.h"

enum { IN, OUT, SIDES };

void wfx_raise_residual(double *residual_db, const double *got, const double *want, size_t count)
{
    double error = 0, power = 0;
    for (size_t i = 0; i < count; i++) {
        error += (got[i] - want[i]) * (got[i] - want[i]);
        power += want[i] * want[i];
    }
    const double db = 10 * log10(error / power);
    if (isnan(db) || db > *residual_db)
        *residual_db = db;
}

static wfx_setup plan_path(const wfx_path_test *test, const wfx_path *path, const wfx_host *host,
                           wfx_gpu *gpu)
{
    wfx_setup setup = {host, gpu, {.block_frames = 1}, .max_frames = test->call_frames};
    path->plan(test->effect, &(wfx_request){test->block_frames, .exact = true}, &setup.stage);
    return setup;
}

/* Fills the buses in whole calls. */
static wfx_status run_path(const wfx_path_test *test, const wfx_path *path, const wfx_setup *setup,
                           const wfx_bus *buses, wfx_error *err)
{
    void *state = NULL;
    wfx_status status = path->start(test->effect, setup, &state, err);
    for (size_t i = 0; i < test->glide_count && status == WFX_OK; i++) {
        const wfx_test_glide glide = test->glides[i];
        path->glide(state, glide.param, &(wfx_value){WFX_NO_WORD, .number = glide.number},
                    glide.frames);
    }
    for (size_t done = 0; done < buses[IN].stride && status == WFX_OK; done += setup->max_frames)
        status = path->process(state, wfx_bus_skip(buses[IN], done), wfx_bus_skip(buses[OUT], done),
                               setup->max_frames, err);
    if (state)
        path->stop(state);
    return status;
}

/* Replaces the input in `samples` with the output. */
static wfx_status run_on_gpu(const wfx_path_test *test, const wfx_setup *setup, float *samples,
                             size_t frames, wfx_error *err)
{
    wfx_gpu *gpu = setup->gpu;
    const size_t bytes = test->channels * frames * sizeof *samples;
    wfx_bus buses[SIDES];
    buses[IN] = buses[OUT] = (wfx_bus){WFX_DOMAIN_GPU, test->channels, .stride = frames};

    wfx_status status = WFX_OK;
    for (size_t side = IN; side < SIDES && status == WFX_OK; side++)
        status = gpu->allocate(gpu, bytes, &buses[side].gpu, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, buses[IN].gpu, 0, samples, bytes, err);
    if (status == WFX_OK)
        status = run_path(test, test->gpu_path, setup, buses, err);
    if (status == WFX_OK)
        status = gpu->read(gpu, samples, buses[OUT].gpu, 0, bytes, err);
    for (size_t side = IN; side < SIDES; side++)
        gpu->release(gpu, buses[side].gpu);
    return status;
}

wfx_status wfx_path_test_run(const wfx_path_test *test, const wfx_host *host, wfx_gpu *gpu,
                             double *residual_db, wfx_error *err)
{
    const wfx_setup on_gpu = plan_path(test, test->gpu_path, host, gpu);
    wfx_setup reference = plan_path(test, test->reference_path, host, NULL);
    const size_t frames = (size_t)test->calls * test->call_frames;
    reference.max_frames = (uint32_t)wfx_round_up(frames, reference.stage.block_frames);

    /* The reference's channels may be longer, as it has blocks of its own. */
    const size_t stride = reference.max_frames, count = test->channels * stride;
    float *samples = calloc(count, sizeof *samples);
    double *wide = calloc(SIDES * count, sizeof *wide);
    const wfx_bus buses[SIDES] = {
        {WFX_DOMAIN_F64, test->channels, .stride = stride, .f64 = wide},
        {WFX_DOMAIN_F64, test->channels, count, stride, .f64 = wide},
    };
    wfx_status status = samples && wide ? WFX_OK : wfx_out_of_memory(err);

    uint64_t seed = 0;
    for (size_t i = 0; i < test->channels * frames && status == WFX_OK; i++)
        wfx_bus_f64(buses[IN], i / frames)[i % frames] = samples[i] =
            (float)(wfx_random_next(&seed) - 0.5);
    if (status == WFX_OK)
        status = run_path(test, test->reference_path, &reference, buses, err);
    if (status == WFX_OK)
        status = run_on_gpu(test, &on_gpu, samples, frames, err);

    for (size_t channel = 0; channel < test->channels && status == WFX_OK; channel++) {
        double *got = wfx_bus_f64(buses[IN], channel);
        for (size_t i = 0; i < frames; i++)
            got[i] = samples[channel * frames + i];
        wfx_raise_residual(residual_db, got, wfx_bus_f64(buses[OUT], channel), frames);
    }
    free(samples);
    free(wide);
    return status;
}
