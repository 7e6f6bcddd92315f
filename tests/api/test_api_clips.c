/* Batches of clips, in host memory and on the stand-in driver. */
#include <stdlib.h>
#include <string.h>

#include "tests/api/rig.h"

#ifdef WITH_CUDA
#include <cuda.h>
#endif

enum { RATE_HZ = 48000, CLIPS = 3, FRAMES = 700, TAPS = 90, LONGEST = FRAMES + CLIPS * TAPS - 1 };

/* Clip k has the first (k + 1) * TAPS of its row, so later clips outlast the first. */
typedef struct job {
    float sound[FRAMES][CLIPS];
    float taps[CLIPS][CLIPS * TAPS];
    float result[CLIPS][LONGEST];
} job;

static job *make_job(void)
{
    job *self = calloc(1, sizeof *self);
    const size_t count = offsetof(job, result) / sizeof(float);
    double *noise = test_noise(&(test_random){1}, count);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)self + i * sizeof(float), &(float){0.1f * (float)noise[i]}, sizeof(float));
    free(noise);
    return self;
}

/* `place` is where the batch finds the job. */
static wfx_clip_batch *run(const wfx_config *config, job *place, bool on_gpu, void *stream)
{
    wfx_clip_batch *batch;
    const wfx_array in = {*place->sound, CLIPS, 1, FRAMES, 1, 0, CLIPS, on_gpu};
    expect_done(wfx_clip_batch_create(config, RATE_HZ, &in, stream, &batch));
    wfx_array irs[CLIPS];
    for (size_t clip = 0; clip < CLIPS; clip++)
        irs[clip] = (wfx_array){place->taps[clip], 1, 1, (clip + 1) * TAPS, 0, 0, 1, on_gpu};
    expect_done(wfx_clip_batch_set_sounds(batch, "convolve.ir", irs, CLIPS));
    expect_done(
        wfx_clip_batch_set(batch, "gain.level", (const char *[]){"0dB", "-20dB", "-40dB"}, CLIPS));
    /* With no time, each call does the least that it can. */
    size_t calls = 0;
    for (bool done = false; !done; calls++)
        expect_done(wfx_clip_batch_run(batch, 0, &done));
    assert_true(calls > 2);
    return batch;
}

static void expect_convolutions(const job *self, const float *got)
{
    for (size_t clip = 0; clip < CLIPS; clip++) {
        for (size_t frame = 0; frame < LONGEST; frame++) {
            double want = 0;
            for (size_t tap = 0; tap < (clip + 1) * TAPS && tap <= frame; tap++)
                if (frame - tap < FRAMES)
                    want += (double)self->taps[clip][tap] * self->sound[frame - tap][clip];
            expect_near(got[clip * LONGEST + frame], want * pow(0.1, (double)clip), 1e-6);
        }
    }
}

static void each_clip_has_its_own_ir_and_level(void **state)
{
    (void)state;
    job *self = make_job();
    wfx_config *config = test_config("--threads=2 convolve gain");
    wfx_clip_batch *batch = run(config, self, false, NULL);
    wfx_config_destroy(config);

    wfx_array out, again;
    expect_done(wfx_clip_batch_take(batch, &out));
    test_expect_failure(wfx_clip_batch_take(batch, &again), WFX_ERR_ARGUMENT, "take that once");
    test_expect_failure(wfx_clip_batch_copy(batch, &out), WFX_ERR_ARGUMENT, "no result on a GPU");
    test_expect_failure(wfx_clip_batch_set(batch, "gain.level", (const char *[]){"0dB"}, 1),
                        WFX_ERR_ARGUMENT, "has begun");
    wfx_clip_batch_destroy(batch);
    assert_int_equal(out.frames, LONGEST);
    assert_int_equal(out.clip_stride, LONGEST);
    expect_convolutions(self, out.data);
    wfx_array_release(out.data);
    free(self);
}

static void a_failure_names_its_clip_and_is_repeated(void **state)
{
    (void)state;
    float sound[CLIPS] = {NAN, 0, 0};
    wfx_config *config = test_config("--threads=1 reverb decay=0.1s reverb decay=0.1s");
    wfx_log *log;
    expect_done(wfx_log_create(&log));
    expect_done(wfx_config_listen(config, wfx_log_keep, log));
    wfx_clip_batch *batch;
    expect_done(wfx_clip_batch_create(
        config, 8000, &(wfx_array){sound, CLIPS, 1, 1, .clip_stride = 1}, NULL, &batch));
    const char *const decays[] = {"0.1s", "0.2s", "long"};
    test_expect_failure(wfx_clip_batch_set(batch, "reverb.decay", decays, 2), WFX_ERR_ARGUMENT,
                        "2 values for 3 clips");
    expect_done(wfx_clip_batch_set(batch, "reverb.decay", decays, CLIPS));
    bool done;
    for (int call = 0; call < 2; call++)
        test_expect_failure(wfx_clip_batch_run(batch, INFINITY, &done), WFX_ERR_ARGUMENT,
                            "clip 2: reverb.decay=long");
    assert_non_null(strstr(wfx_log_take(log), "clip 0: the input has samples that are not finite"));
    assert_null(wfx_log_take(log));
    wfx_clip_batch_destroy(batch);
    wfx_config_destroy(config);
    wfx_log_destroy(log);
}

static void a_chain_is_checked_before_it_has_all_its_keys(void **state)
{
    (void)state;
    wfx_config *config = test_config("convolve");
    const wfx_param *param;
    expect_done(wfx_config_check(config, "convolve.predelay", &param));
    assert_int_equal(param->unit, WFX_UNIT_MS);
    test_expect_failure(wfx_config_check(config, "convolve.delay", &param), WFX_ERR_ARGUMENT,
                        "unknown key");
    wfx_config_destroy(config);
}

#ifdef WITH_CUDA
/* Together; then in turn, with the IRs read and a visit to the host; then with a stage there. */
static void clips_on_a_gpu_give_the_same(void **state)
{
    (void)state;
    static const char *const chains[] = {"convolve gain", "group convolve channels end gain",
                                         "convolve channels gain"};
    CUcontext context;
    CUstream stream;
    CUdeviceptr address;
    job *self = make_job();
    assert_false(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    assert_false(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_false(cuMemAlloc(&address, sizeof *self));
    job *on_gpu;
    memcpy(&on_gpu, &address, sizeof address);

    for (size_t i = 0; i < sizeof chains / sizeof *chains; i++) {
        memset(self->result, 0xff, sizeof self->result);
        assert_false(cuMemcpyHtoD(address, self, sizeof *self) || cuCtxSynchronize());
        wfx_config *config = test_config(chains[i]);
        wfx_clip_batch *batch = run(config, on_gpu, true, stream);
        wfx_array out;
        expect_done(wfx_clip_batch_take(batch, &out));
        assert_int_equal(out.frames, LONGEST);
        out = (wfx_array){*on_gpu->result, CLIPS, 1, LONGEST - 1, LONGEST, 0, 1, true};
        test_expect_failure(wfx_clip_batch_copy(batch, &out), WFX_ERR_ARGUMENT, "of that shape");
        out.frames++;
        expect_done(wfx_clip_batch_copy(batch, &out));
        wfx_clip_batch_destroy(batch);
        wfx_config_destroy(config);
        assert_false(cuMemcpyDtoH(self, address, sizeof *self));
        expect_convolutions(self, *self->result);
    }
    assert_false(cuMemFree(address) || cuStreamDestroy(stream) || cuDevicePrimaryCtxRelease(0));
    free(self);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_clip_has_its_own_ir_and_level),
        cmocka_unit_test(a_failure_names_its_clip_and_is_repeated),
        cmocka_unit_test(a_chain_is_checked_before_it_has_all_its_keys),
#ifdef WITH_CUDA
        cmocka_unit_test(clips_on_a_gpu_give_the_same),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
