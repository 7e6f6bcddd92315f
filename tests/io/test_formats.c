/* Samples, containers and metadata through the reader and the writer. */
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/io/files.h"

static void a_copy_is_bit_exact(void **state)
{
    (void)state;
    static const int subtypes[] = {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_FLOAT,  SF_FORMAT_PCM_32, SF_FORMAT_DOUBLE};
    static const char *const names[] = {"a.WAV", "a.rf64", "a.w64", "a.Aiff", "a.caf", "a.flac"};
    for (size_t s = 0; s < COUNT_OF(subtypes); s++) {
        make_noise("in.wav", SF_FORMAT_WAV | subtypes[s], s % 2 ? 2 : 6, 33001);
        for (size_t n = 0; n < COUNT_OF(names) - (s >= 3); n++) {
            for (wfx_domain domain = WFX_DOMAIN_F64; domain <= (s < 4); domain++) {
                copy_job job = plain_copy("in.wav", names[n]);
                job.domain = domain;
                expect_ok(run_copy(&job), &err);
                job.from = names[n];
                job.to = "back.wav";
                expect_ok(run_copy(&job), &err);
                expect_same_samples("in.wav", "back.wav");
            }
        }
    }
    assert_string_equal(heard, "");
}

static void integers_round_and_clamp_while_floats_keep_overs(void **state)
{
    (void)state;
    const double in[] = {1.5, 20000 / 32768.0, 124.96 / 32768, -1, 1, NAN};
    const double want[] = {32767, 20000, 125, -32768, 32767, 0};
    finish_sound(begin_sound("in.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1), in, COUNT_OF(in));
    copy_job job = plain_copy("in.wav", "out.wav");
    expect_ok(run_copy(&job), &err);
    assert_true(job.totals.clipped == 1 && job.totals.floating && job.totals.peak == 1.5);
    expect_text(heard, "1 sample was not finite");

    job.options.choices.format = WFX_FORMAT_PCM16;
    job.options.choices.clip = true;
    expect_ok(run_copy(&job), &err);
    assert_true(job.totals.clipped == 2 && !job.totals.floating && job.totals.peak == 1.5);
    SF_INFO info;
    double *got = load_sound("out.wav", &info);
    for (size_t i = 0; i < COUNT_OF(want); i++)
        assert_true(got[i] * 32768 == want[i]);
    free(got);
}

/* Rounding adds 1/12 of a squared step, and triangular dither 1/6 more. */
static void dither_does_not_depend_on_blocks(void **state)
{
    (void)state;
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2, 40000);
    copy_job job = plain_copy("in.wav", "a.wav");
    job.options.choices = (wfx_output_choices){.format = WFX_FORMAT_PCM16, .dither = true};
    expect_ok(run_copy(&job), &err);
    job.to = "b.wav";
    job.block_frames = 441;
    expect_ok(run_copy(&job), &err);
    expect_same_samples("a.wav", "b.wav");

    SF_INFO info;
    double *in = load_sound("in.wav", &info), *out = load_sound("a.wav", &info);
    const double want_db = 10 * log10(0.25 * 0x1p-30 / (0.999 * 0.999 / 3));
    assert_true(fabs(test_residual_db(out, in, 80000) - want_db) < 0.1);
    free(in);
    free(out);
}

static void no_file_has_a_timestamp(void **state)
{
    (void)state;
    static const char *const names[] = {"a.wav", "a.rf64", "a.w64", "a.aiff", "a.caf"};
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2, 10);
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        expect_ok(copy_sound("in.wav", names[n]), &err);
        expect_same_samples("in.wav", names[n]);
        char bytes[8192];
        FILE *file = fopen(names[n], "rb");
        assert_null(memmem(bytes, fread(bytes, 1, sizeof bytes, file), "PEAK", 4));
        fclose(file);
    }
}

static void containers_say_what_they_cannot_hold(void **state)
{
    (void)state;
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2, 9600);
    assert_int_equal(copy_sound("in.wav", "a.xyz"), WFX_ERR_ARGUMENT);
    expect_text(err.message, ".flac");
    expect_ok(copy_sound("in.wav", "a.flac"), &err);
    expect_text(heard, "note: a.flac: writing pcm24");

    copy_job job = plain_copy("in.wav", "a.flac");
    job.options.choices.format = WFX_FORMAT_FLOAT;
    assert_int_equal(run_copy(&job), WFX_ERR_ARGUMENT);
    expect_text(err.message, "pcm16, pcm24, or");
    job = plain_copy("in.wav", "a.aiff");
    job.options.frames = 540000000;
    assert_int_equal(run_copy(&job), WFX_ERR_FILE);
    expect_text(err.message, "4 GiB");
    job.to = "a.wav";
    expect_ok(run_copy(&job), &err);
    expect_same_samples("in.wav", "a.wav");

    static const char *const lossy[] = {"a.ogg", "a.opus", "a.mp3"};
    for (size_t n = 0; n < COUNT_OF(lossy); n++) {
        expect_ok(copy_sound("in.wav", lossy[n]), &err);
        job = plain_copy(lossy[n], "back.wav");
        expect_ok(run_copy(&job), &err);
        assert_int_equal(job.totals.frames, 9600);
        job = plain_copy("in.wav", lossy[n]);
        job.rate_hz = 384000;
        expect_ok(run_copy(&job), &err);
        assert_int_equal(job.totals.rate_hz, n ? 48000 : 192000);
        assert_int_equal(job.totals.frames, job.totals.rate_hz / 5);
    }
    assert_null(strstr(heard, "warning"));
}

static void a_file_cut_short_is_never_passed_in_silence(void **state)
{
    (void)state;
    static const char *const names[] = {"a.wav",  "a.rf64", "a.w64",  "a.aiff", "a.caf",
                                        "a.flac", "a.ogg",  "a.opus", "a.mp3"};
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 100000);
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        struct stat file;
        expect_ok(copy_sound("in.wav", names[n]), &err);
        assert_false(stat(names[n], &file) || truncate(names[n], file.st_size - 1001));
        heard[0] = '\0';
        const char *said = copy_sound(names[n], "out.wav") == WFX_OK ? heard : err.message;
        if (!strstr(said, "cut short"))
            fail_msg("%s gave \"%s\"", names[n], said);
    }
}

static void metadata_is_moved_or_named(void **state)
{
    (void)state;
    int map[] = {SF_CHANNEL_MAP_LEFT, SF_CHANNEL_MAP_RIGHT,     SF_CHANNEL_MAP_CENTER,
                 SF_CHANNEL_MAP_LFE,  SF_CHANNEL_MAP_SIDE_LEFT, SF_CHANNEL_MAP_SIDE_RIGHT};
    SF_CUES cues = {1, {{.indx = 1, .position = 1000, .sample_offset = 1000}}};
    SF_BROADCAST_INFO bext = {"take 3", .time_reference_low = 3000000000u, .loudness_value = -2300};
    SNDFILE *file = begin_sound("in.wav", SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, 6);
    sf_command(file, SFC_SET_CHANNEL_MAP_INFO, map, sizeof map);
    sf_command(file, SFC_SET_CUE, &cues, sizeof cues);
    sf_command(file, SFC_SET_BROADCAST_INFO, &bext, sizeof bext);
    sf_set_string(file, SF_STR_TITLE, "Étude");
    finish_sound(file, (double[6]){0}, 6);

    copy_job job = plain_copy("in.wav", "out.wav");
    job.rate_hz = 96000;
    job.options.altered = true;
    expect_ok(run_copy(&job), &err);
    expect_text(heard, "input: bext loudness (no longer true)\n");
    int got_map[6];
    file = sf_open("out.wav", SFM_READ, &(SF_INFO){0});
    assert_true(sf_command(file, SFC_GET_CHANNEL_MAP_INFO, got_map, sizeof got_map));
    assert_true(sf_command(file, SFC_GET_CUE, &cues, sizeof cues));
    assert_true(sf_command(file, SFC_GET_BROADCAST_INFO, &bext, sizeof bext));
    assert_memory_equal(got_map, map, sizeof map);
    assert_int_equal(cues.cue_points[0].sample_offset, 2000);
    assert_int_equal((uint64_t)bext.time_reference_high << 32 | bext.time_reference_low,
                     6000000000);
    assert_int_equal(bext.loudness_value, 0x7FFF);
    assert_string_equal(bext.description, "take 3");
    assert_string_equal(sf_get_string(file, SF_STR_TITLE), "Étude");
    sf_close(file);

    expect_ok(copy_sound("in.wav", "out.w64"), &err);
    expect_text(heard, "input: channel mask, bext, cues, TITLE tag\n");
}

static void files_from_other_programs(void **state)
{
    (void)state;
    static const struct {
        const char *name, *said;
    } files[] = {
        {.name = "bwf-sounddevices"},    {.name = "surround51-nuendo"},
        {.name = "cues-izotope-float"},  {"cut-short", "after 236 frames"},
        {.name = "odd-data-size-24bit"}, {.name = "float-over-full-scale"},
        {.name = "float32-bigendian"},   {.name = "float64-extensible"},
        {.name = "rf64-24bit"},          {.name = "u8-stereo"},
    };
    if (access(SHARED_FORMATS, F_OK) != 0) {
        print_message("%s is absent\n", SHARED_FORMATS);
        skip();
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s.wav", SHARED_FORMATS, files[i].name);
        copy_job job = plain_copy(path, "out.wav");
        job.domain = WFX_DOMAIN_F64;
        heard[0] = '\0';
        expect_ok(run_copy(&job), &err);
        expect_same_samples(path, "out.wav");
        if (files[i].said)
            expect_text(heard, files[i].said);
        else
            assert_string_equal(heard, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(a_copy_is_bit_exact),
        folder_test(integers_round_and_clamp_while_floats_keep_overs),
        folder_test(dither_does_not_depend_on_blocks),
        folder_test(no_file_has_a_timestamp),
        folder_test(containers_say_what_they_cannot_hold),
        folder_test(a_file_cut_short_is_never_passed_in_silence),
        folder_test(metadata_is_moved_or_named),
        folder_test(files_from_other_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
