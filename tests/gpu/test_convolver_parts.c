/* The convolver's live parts: how a filter is cut into them, and what they share. */
#include "tests/gpu/convolver_job.h"

#include <stdlib.h>

#include "effects/convolver/spectra.h"
#include "effects/convolver/stagger.h"
#include "tests/device/open.h"

static wfx_backend backend;
static wfx_error err;

#define ok(call) expect_ok(call, &err)

/* Of four inputs, only the middle two are heard. */
static job make_job(uint32_t frames)
{
    job self = job_create(frames, JOB_PAIRS, 2, 2);
    job_set_response(&self, 0, 0, frames, 53);
    job_set_response(&self, 1, frames / 3, frames / 2 + 1, 97);
    self.filter.inputs = 4;
    for (uint32_t i = 0; i < self.filter.route_count; i++)
        self.filter.routes[i].input++;
    return self;
}

static wfx_part as_one_part(const wfx_filter *filter, wfx_domain domain, uint32_t block_frames)
{
    const wfx_split_request request = {block_frames, domain, .workers = 4,
                                       .first_block_frames = block_frames, .one_part = true};
    wfx_part *parts = NULL;
    size_t count = 0;
    ok(wfx_convolver_split(filter, &request, &parts, &count, &err));
    assert_int_equal(count, 1);
    const wfx_part part = *parts;
    free(parts);
    assert_true(part.deferred && part.block_frames == block_frames && part.slack_frames == 0);
    assert_true(part.first_input == 0 && part.inputs == filter->inputs);
    assert_true(part.first_output == 0 && part.outputs == filter->outputs);
    return part;
}

static wfx_setup plan(const wfx_path *path, const void *effect, uint32_t block_frames, wfx_gpu *gpu)
{
    wfx_setup setup = {&job_host, gpu, {.block_frames = 1}, .max_frames = block_frames};
    path->plan(effect, &(wfx_request){block_frames, .exact = true}, &setup.stage);
    return setup;
}

/* Runs a started part on noise, and compares that with the whole filter's definition. */
static void expect_exact(job *whole, wfx_device *device, const wfx_part *part, void *state)
{
    const size_t frames = wfx_round_up(whole->filter.frames + 500, part->block_frames);
    double *input = test_noise(&whole->random, part->inputs * frames);
    const wfx_bus in = rig_bus_create(device, part->inputs, frames, input);
    const wfx_bus out = rig_bus_create(device, part->outputs, frames, NULL);
    for (size_t at = 0; at < frames; at += part->block_frames)
        ok(part->gpu->process(state, wfx_bus_skip(in, at), wfx_bus_skip(out, at),
                              part->block_frames, &err));
    double *got = rig_bus_read(device, out);
    job_expect_output(whole, input, got, frames, -127);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    free(got);
    free(input);
}

static void *start_on(wfx_gpu *gpu, const wfx_part *part)
{
    const wfx_setup setup = plan(part->gpu, part->effect, part->block_frames, gpu);
    void *state = NULL;
    ok(part->gpu->start(part->effect, &setup, &state, &err));
    return state;
}

static void one_part_is_the_whole_filter_at_any_block(void **state)
{
    static const struct {
        uint32_t block_frames, frames;
        bool staggered;
    } cases[] = {{64, 1, false},      {64, 1600, false},    {64, 6000, true},
                 {128, 13000, true},  {256, 25000, true},   {512, 30000, true},
                 {1024, 65000, true}, {2048, 170000, true}, {4096, 13000, false}};
    wfx_device *device = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job whole = make_job(cases[i].frames);
        free(as_one_part(&whole.filter, WFX_DOMAIN_F32, cases[i].block_frames).effect);
        const wfx_part part = as_one_part(&whole.filter, WFX_DOMAIN_GPU, cases[i].block_frames);
        assert_ptr_equal(part.gpu, cases[i].staggered ? &wfx_stagger_gpu : &wfx_convolver_gpu);
        void *convolver = start_on(&device->gpu, &part);
        expect_exact(&whole, device, &part, convolver);
        part.gpu->stop(convolver);
        free(part.effect);
        job_destroy(&whole);
    }
}

/* A GPU filter is made by launching transform_taps, and starting launches nothing else. */
static void parts_that_are_cut_apart_share_a_filter_on_each_gpu(void **state)
{
    enum { FIRST, BESIDE, OTHER, COUNT };
    wfx_device *devices[COUNT] = {*state};
    ok(devices[FIRST]->open_beside(devices[FIRST], &devices[BESIDE], &err));
    ok(wfx_device_open(backend, 0, &devices[OTHER], &err));
    for (uint32_t frames = 1000; frames <= 6000; frames += 5000) {
        job whole = make_job(frames);
        wfx_part parts[COUNT];
        rig_meter meters[COUNT];
        void *states[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            parts[i] = as_one_part(&whole.filter, WFX_DOMAIN_GPU, 64);
            meters[i] = rig_meter_on(devices[i]);
            states[i] = start_on(&meters[i].gpu, &parts[i]);
            assert_int_equal(meters[i].launches == 0, i == BESIDE);
        }
        assert_true(meters[BESIDE].bytes + 8 * frames < meters[FIRST].bytes);

        /* The filter outlives its maker, and its last user frees it through its own handle. */
        parts[FIRST].gpu->stop(states[FIRST]);
        assert_true(meters[FIRST].bytes > 0);
        rig_meter_take_over(&meters[BESIDE], &meters[FIRST]);
        for (size_t i = BESIDE; i < COUNT; i++) {
            expect_exact(&whole, devices[i], &parts[i], states[i]);
            parts[i].gpu->stop(states[i]);
            assert_int_equal(meters[i].bytes, 0);
        }
        for (size_t i = 0; i < COUNT; i++)
            free(parts[i].effect);
        job_destroy(&whole);
    }
    wfx_device_close(devices[BESIDE]);
    wfx_device_close(devices[OTHER]);
}

static wfx_filter_spectra *acquire(wfx_response response, uint32_t input, uint32_t block_frames)
{
    const wfx_filter filter = {2, 1, &response, 1, &(wfx_route){.input = input}, 1, 256};
    const wfx_setup setup = plan(&wfx_convolver_cpu, &filter, block_frames, NULL);
    wfx_filter_spectra *spectra = NULL;
    ok(wfx_filter_spectra_acquire(&filter, &setup, &spectra, &err));
    return spectra;
}

static void spectra_are_shared_by_what_they_are_made_from(void **state)
{
    (void)state;
    static const double taps[201] = {1, 2, 3};
    const wfx_response response = {taps, 200, 5, 0.5};
    void *all[] = {
        acquire(response, 0, 64),
        acquire(response, 1, 64),
        acquire(response, 0, 128),
        acquire((wfx_response){taps + 1, 200, 5, 0.5}, 0, 64),
        acquire((wfx_response){taps, 199, 5, 0.5}, 0, 64),
        acquire((wfx_response){taps, 200, 6, 0.5}, 0, 64),
        acquire((wfx_response){taps, 200, 5, 0.25}, 0, 64),
    };
    for (size_t i = 1; i < COUNT_OF(all); i++)
        assert_int_equal(all[i] == all[0], i == 1);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        wfx_filter_spectra_release(all[i], &job_host);
}

static void a_reset_silences_the_parts_in_the_callback(void **state)
{
    (void)state;
    enum { FRAMES = 64, CHANNELS = 4 };
    job whole = make_job(300);
    const wfx_split_request request = {FRAMES, WFX_DOMAIN_F32, 1, .first_block_frames = FRAMES};
    wfx_part *parts = NULL;
    size_t count = 0;
    ok(wfx_convolver_split(&whole.filter, &request, &parts, &count, &err));
    assert_true(count == 2 && parts[0].block_frames == 1 && !parts[1].deferred);

    for (const wfx_part *part = parts; part < parts + count; part++) {
        float input[CHANNELS * FRAMES], silence[CHANNELS * FRAMES] = {0}, output[CHANNELS * FRAMES];
        for (size_t i = 0; i < COUNT_OF(input); i++)
            input[i] = 1;
        const wfx_bus out = {WFX_DOMAIN_F32, part->outputs, .stride = FRAMES, .f32 = output};
        wfx_bus in = {WFX_DOMAIN_F32, part->inputs, .stride = FRAMES};
        const wfx_setup setup = plan(part->cpu, part->effect, FRAMES, NULL);
        void *convolver = NULL;
        ok(part->cpu->start(part->effect, &setup, &convolver, &err));
        for (int resets = 0; resets <= 1; resets++) {
            in.f32 = input;
            ok(part->cpu->process(convolver, in, out, FRAMES, &err));
            if (resets)
                ok(part->cpu->reset(convolver, &err));
            in.f32 = silence;
            ok(part->cpu->process(convolver, in, out, FRAMES, &err));
            assert_int_equal(output[0] == 0, resets);
        }
        part->cpu->stop(convolver);
        free(part->effect);
    }
    free(parts);
    job_destroy(&whole);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_part_is_the_whole_filter_at_any_block),
        cmocka_unit_test(parts_that_are_cut_apart_share_a_filter_on_each_gpu),
        cmocka_unit_test(spectra_are_shared_by_what_they_are_made_from),
        cmocka_unit_test(a_reset_silences_the_parts_in_the_callback),
    };
    backend = test_gpu_backend(argc, argv);
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
