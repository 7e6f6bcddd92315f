/* Output that appears whole or not at all, and pipes. */
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/io/wave.h"
#include "tests/io/files.h"

static size_t count_files(void)
{
    glob_t found;
    assert_int_equal(glob("*", GLOB_PERIOD, NULL, &found), 0);
    const size_t count = found.gl_pathc - 2;
    globfree(&found);
    return count;
}

static void a_failed_write_leaves_even_the_input_intact(void **state)
{
    (void)state;
    static const char *const names[] = {"./in.wav", "new.wav", "new.flac", "new.ogg"};
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 50000);
    make_noise("twin.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 50000);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, limit.rlim_max});
        const wfx_status status = copy_sound("in.wav", names[n]);
        setrlimit(RLIMIT_FSIZE, &limit);
        assert_int_equal(status, WFX_ERR_FILE);
        expect_text(err.message, "File too large");
    }
    expect_same_samples("in.wav", "twin.wav");
    assert_int_equal(count_files(), 2);
}

static void a_result_that_is_not_finite_is_refused(void **state)
{
    (void)state;
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, 10);
    wfx_reader *reader;
    wfx_writer *writer;
    const wfx_writer_options options = {1, 2, .choices.format = WFX_FORMAT_PCM16};
    const wfx_bus bus = {WFX_DOMAIN_F32, 1, .f32 = (float[]){0, NAN}};
    expect_ok(wfx_reader_open("in.wav", 0, &reader, &err), &err);
    expect_ok(wfx_writer_open("out.wav", reader, &options, listener, &writer, &err), &err);
    assert_int_equal(wfx_writer_write(writer, bus, 2, &err), WFX_ERR_CONTENT);
    wfx_writer_close(writer);
    wfx_reader_close(reader);
    assert_int_equal(count_files(), 1);
}

static void links_and_permissions_survive(void **state)
{
    (void)state;
    struct stat file;
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, 10);
    umask(027);
    assert_false(mkdir("folder.wav", 0700) || symlink("../real.wav", "folder.wav/link.wav"));
    expect_ok(copy_sound("in.wav", "folder.wav/link.wav"), &err);
    assert_true(stat("real.wav", &file) == 0 && (file.st_mode & 0777) == 0640);
    chmod("real.wav", 0604);
    expect_ok(copy_sound("real.wav", "folder.wav/link.wav"), &err);
    assert_true(stat("real.wav", &file) == 0 && (file.st_mode & 0777) == 0604);
    assert_true(lstat("folder.wav/link.wav", &file) == 0 && S_ISLNK(file.st_mode));
    expect_same_samples("in.wav", "real.wav");

    assert_int_equal(copy_sound("in.wav", "folder.wav"), WFX_ERR_FILE);
    expect_text(err.message, "Is a directory");
    assert_int_equal(copy_sound("in.wav", "absent/a.wav"), WFX_ERR_FILE);
    expect_text(err.message, "create its folder");
}

/* Copies with `fd` standing in for standard input or output, and closes it. */
static wfx_status copy_through(int fd, int standard, const char *from, const char *to)
{
    fflush(stdout);
    const int saved = dup(standard);
    dup2(fd, standard);
    close(fd);
    const wfx_status status = copy_sound(from, to);
    dup2(saved, standard);
    close(saved);
    return status;
}

static void a_fifo_is_written_to_and_not_replaced(void **state)
{
    (void)state;
    static const int subtypes[] = {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_24, SF_FORMAT_FLOAT};
    assert_int_equal(mkfifo("fifo", 0600), 0);
    for (size_t s = 0; s < COUNT_OF(subtypes); s++) {
        make_noise("in.wav", SF_FORMAT_WAVEX | subtypes[s], 1, 101);
        const int fifo = open("fifo", O_RDONLY | O_NONBLOCK);
        expect_ok(copy_sound("in.wav", "fifo"), &err);
        expect_ok(copy_through(fifo, STDIN_FILENO, "-", "out.wav"), &err);
        expect_same_samples("in.wav", "out.wav");
    }
    assert_string_equal(heard, "");
}

static void placeholder_lengths_are_not_believed(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {0, 0xFFFFFFFF, 0x7FFFF000};
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 100);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char bytes[44 + 400];
        int ends[2];
        const int saved = open("saved.wav", O_CREAT | O_TRUNC | O_RDWR, 0600);
        expect_ok(copy_through(dup(saved), STDOUT_FILENO, "in.wav", "-"), &err);
        assert_true(pwrite(saved, &sizes[i], 4, 4) == 4 && pwrite(saved, &sizes[i], 4, 40) == 4);
        assert_int_equal(pread(saved, bytes, sizeof bytes, 0), sizeof bytes);
        close(saved);
        expect_ok(copy_sound("saved.wav", "out.wav"), &err);
        expect_same_samples("in.wav", "out.wav");

        assert_true(pipe(ends) == 0 && write(ends[1], bytes, sizeof bytes) == sizeof bytes);
        close(ends[1]);
        expect_ok(copy_through(ends[0], STDIN_FILENO, "-", "out.wav"), &err);
        expect_same_samples("in.wav", "out.wav");
    }
    assert_string_equal(heard, "");
}

/* The writer's own header for a stream of unknown length, over samples that are a hole on disk. */
static void a_wav_becomes_rf64_in_place_past_4_gib(void **state)
{
    (void)state;
    static const uint64_t lengths[] = {536870000, 536870912, 540000000};
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2, 0);
    copy_job job = plain_copy("in.wav", "out.wav");
    job.options.frames = WFX_UNKNOWN_FRAMES;
    expect_ok(run_copy(&job), &err);
    const int fd = open("out.wav", O_RDWR);
    const off_t room = lseek(fd, 0, SEEK_END);

    const wfx_wave wave = {wfx_encoding_of(SF_FORMAT_FLOAT), 2, 48000, .may_grow = true};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t bytes;
        char *header = wfx_wave_header(&wave, lengths[i], &bytes);
        const float last[] = {0.5f, -0.25f};
        assert_int_equal(pwrite(fd, header, bytes, 0), room);
        assert_int_equal(pwrite(fd, last, sizeof last, room + (off_t)(lengths[i] - 1) * 8), 8);
        free(header);

        SF_INFO info = {0};
        SNDFILE *file = sf_open("out.wav", SFM_READ, &info);
        float got[2];
        assert_int_equal(info.format, (i ? SF_FORMAT_RF64 : SF_FORMAT_WAV) | SF_FORMAT_FLOAT);
        assert_int_equal(sf_seek(file, -1, SEEK_END), lengths[i] - 1);
        assert_int_equal(sf_readf_float(file, got, 1), 1);
        assert_memory_equal(got, last, sizeof last);
        sf_close(file);

        wfx_reader *reader;
        expect_ok(wfx_reader_open("out.wav", 0, &reader, &err), &err);
        assert_int_equal(wfx_reader_info(reader)->frames, lengths[i]);
        wfx_reader_close(reader);
    }
    close(fd);
}

static void a_closed_pipe_is_reported(void **state)
{
    (void)state;
    int ends[2];
    make_noise("in.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 100);
    assert_false(pipe(ends) || close(ends[0]));
    assert_int_equal(copy_through(ends[1], STDOUT_FILENO, "in.wav", "-"), WFX_ERR_FILE);
    expect_text(err.message, "standard output: cannot write: Broken pipe");
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        folder_test(a_failed_write_leaves_even_the_input_intact),
        folder_test(a_result_that_is_not_finite_is_refused),
        folder_test(links_and_permissions_survive),
        folder_test(a_fifo_is_written_to_and_not_replaced),
        folder_test(placeholder_lengths_are_not_believed),
        folder_test(a_wav_becomes_rf64_in_place_past_4_gib),
        folder_test(a_closed_pipe_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
