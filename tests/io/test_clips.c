/* Whole clips, and resampling against sines. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"
#include "host/io/clip.h"
#include "tests/io/files.h"

static size_t tasks_run;

/* Last first, as threads might. */
static void run_in_turn(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (; count > 0; tasks_run++)
        task(context, --count, 0);
}

static const wfx_host three_threads = {.threads = 3, .parallel = run_in_turn};

static void expect_clip(const char *path, const char *original, size_t channels, size_t frames)
{
    double *want = load_sound(original, &(SF_INFO){0});
    wfx_clip clip;
    expect_ok(wfx_clip_read(&three_threads, path, listener, &clip, &(wfx_layout){0}, &err), &err);
    assert_true(clip.frames == frames && clip.bus.channels == channels);
    for (size_t i = 0; i < channels * frames; i++)
        assert_true(wfx_bus_f64(clip.bus, i % channels)[i / channels] == want[i]);
    wfx_memory_release(clip.memory);
    free(want);
}

static void a_clip_holds_the_file_whether_or_not_its_length_is_known(void **state)
{
    (void)state;
    /* Chunks of so many channels are short enough for several to fit in a pipe's buffer. */
    enum { CHANNELS = 129, FRAMES = 400 };
    static char bytes[44 + CHANNELS * FRAMES];
    char piped[32];
    int ends[2] = {-1, -1};
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_U8, CHANNELS, FRAMES);
    FILE *file = fopen("in.wav", "rb");
    assert_true(fread(bytes, sizeof bytes, 1, file) == 1 && fclose(file) == 0 && pipe(ends) == 0);
    assert_true(write(ends[1], bytes, sizeof bytes) == sizeof bytes && close(ends[1]) == 0);
    snprintf(piped, sizeof piped, "/dev/fd/%d", ends[0]);

    expect_clip("in.wav", "in.wav", CHANNELS, FRAMES);
    expect_clip(piped, "in.wav", CHANNELS, FRAMES);
    close(ends[0]);
}

/* Three shares leave two frames over. */
enum { LONG_CHANNELS = 5, LONG_FRAMES = 3 * 14000 + 2 };

static void threads_share_a_long_clip_if_it_is_plain(void **state)
{
    (void)state;
    static const int cases[][2] = {
        {SF_FORMAT_WAV | SF_FORMAT_PCM_16, 3},  {SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, 3},
        {SF_FORMAT_RF64 | SF_FORMAT_PCM_32, 3}, {SF_FORMAT_WAV | SF_FORMAT_FLOAT, 3},
        {SF_FORMAT_W64 | SF_FORMAT_DOUBLE, 3},  {SF_FORMAT_AIFF | SF_FORMAT_PCM_16, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        make_noise("in", cases[i][0], LONG_CHANNELS, LONG_FRAMES);
        tasks_run = 0;
        expect_clip("in", "in", LONG_CHANNELS, LONG_FRAMES);
        assert_int_equal(tasks_run, cases[i][1]);
    }
    assert_string_equal(heard, "");
}

static void the_faults_of_a_shared_clip_are_still_found(void **state)
{
    (void)state;
    static double samples[LONG_CHANNELS * LONG_FRAMES];
    samples[0] = samples[COUNT_OF(samples) / 2] = samples[COUNT_OF(samples) - 1] = NAN;
    finish_sound(begin_sound("nan.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, LONG_CHANNELS), samples,
                 COUNT_OF(samples));
    wfx_clip clip;
    assert_int_equal(
        wfx_clip_read(&three_threads, "nan.wav", listener, &clip, &(wfx_layout){0}, &err),
        WFX_ERR_CONTENT);
    expect_text(err.message, "3 in all");

    enum { HEADER_BYTES = 44, KEPT_FRAMES = 40000 };
    make_noise("cut.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, LONG_CHANNELS, LONG_FRAMES);
    assert_int_equal(truncate("cut.wav", HEADER_BYTES + KEPT_FRAMES * LONG_CHANNELS * 2 + 3), 0);
    expect_clip("cut.wav", "cut.wav", LONG_CHANNELS, KEPT_FRAMES);
    expect_text(heard, "cut short, ending after 40000 frames");
}

static void unusable_clips_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"absent.wav", "No such file"},   {".", "is a folder"},      {"blank.wav", "is empty"},
        {"text.wav", "not a sound file"}, {"nan.wav", "not finite"}, {"none.wav", "no samples"},
        {"long.wav", "limit of 16777216"}};
    fclose(fopen("blank.wav", "w"));
    FILE *text = fopen("text.wav", "w");
    fputs("These are words, and not samples.\n", text);
    fclose(text);
    finish_sound(begin_sound("nan.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1), (double[]){1, NAN}, 2);
    make_noise("none.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, 0);
    SNDFILE *sparse = begin_sound("long.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1);
    sf_seek(sparse, WFX_MAX_IR_FRAMES, SEEK_SET);
    finish_sound(sparse, (double[]){0.5}, 1);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wfx_clip clip;
        assert_int_not_equal(
            wfx_clip_read(&three_threads, cases[i][0], listener, &clip, &(wfx_layout){0}, &err),
            WFX_OK);
        assert_null(clip.memory);
        expect_text(err.message, cases[i][0]);
        expect_text(err.message, cases[i][1]);
    }
}

/* Impulses at the first and last frames keep their gain and phase only if all ringing is kept. */
static void a_resampled_clip_keeps_its_response(void **state)
{
    (void)state;
    static const uint32_t rates[][2] = {{48000, 96000}, {44100, 48000}, {96000, 44100},
                                        {44101, 48000}, {1000, 768000}, {768000, 1000},
                                        {48000, 48000}};
    enum { FRAMES = 1500 };
    static double taps[2 * FRAMES] = {[0] = 1, [2 * FRAMES - 1] = 1};
    for (size_t r = 0; r < COUNT_OF(rates); r++) {
        const wfx_clip clip = {NULL, {WFX_DOMAIN_F64, 2, 0, FRAMES, {taps}}, FRAMES, rates[r][0]};
        const double from_hz = rates[r][0], to_hz = rates[r][1], lower_hz = fmin(from_hz, to_hz);
        const double radians_per_second = 2 * M_PI * lower_hz / 5;
        wfx_clip out;
        size_t lead;
        expect_ok(wfx_clip_resample(&three_threads, &clip, rates[r][1], &out, &lead, &err), &err);
        assert_true((double)lead * lower_hz / to_hz < 200);
        for (size_t channel = 0; channel < 2; channel++) {
            double complex got = 0;
            for (size_t i = 0; i < out.frames; i++)
                got += wfx_bus_f64(out.bus, channel)[i] * from_hz / to_hz *
                       cexp(I * radians_per_second * ((double)i - (double)lead) / to_hz);
            const double seconds = (double)channel * (FRAMES - 1) / from_hz;
            const double error = cabs(got - cexp(I * radians_per_second * seconds));
            if (!(error < 1e-7))
                fail_msg("%g to %g Hz is out by %g", from_hz, to_hz, error);
        }
        wfx_memory_release(out.memory);
    }
}

static void a_resampled_stream_is_the_same_sine(void **state)
{
    (void)state;
    enum { FRAMES = 40003, EDGE = 2000 };
    static const uint32_t rates[] = {44100, 96000, 8000};
    static double sine[4 * FRAMES];
    for (size_t r = 0; r < 2 * COUNT_OF(rates); r++) {
        for (size_t i = 0; i < 2 * (size_t)FRAMES; i++)
            sine[i] = sin(2 * M_PI * 997 * floor((double)i / 2) / 48000 + (double)(i % 2));
        finish_sound(begin_sound("in.wav", SF_FORMAT_WAV | SF_FORMAT_DOUBLE, 2), sine,
                     2 * (size_t)FRAMES);
        copy_job job = plain_copy("in.wav", "out.wav");
        job.rate_hz = rates[r / 2];
        job.domain = r % 2 ? WFX_DOMAIN_F32 : WFX_DOMAIN_F64;
        job.block_frames = r % 2 ? 441 : 100000;
        expect_ok(run_copy(&job), &err);

        SF_INFO info;
        double *got = load_sound("out.wav", &info);
        const size_t count = 2 * (size_t)info.frames;
        assert_int_equal(info.frames, llround((double)FRAMES * job.rate_hz / 48000));
        for (size_t i = 0; i < count; i++)
            sine[i] = sin(2 * M_PI * 997 * floor((double)i / 2) / job.rate_hz + (double)(i % 2));
        assert_true(test_residual_db(got + EDGE, sine + EDGE, count - 2 * (size_t)EDGE) < -140);
        free(got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(a_clip_holds_the_file_whether_or_not_its_length_is_known),
        folder_test(threads_share_a_long_clip_if_it_is_plain),
        folder_test(the_faults_of_a_shared_clip_are_still_found),
        folder_test(unusable_clips_are_refused_with_the_cause),
        cmocka_unit_test(a_resampled_clip_keeps_its_response),
        folder_test(a_resampled_stream_is_the_same_sine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
