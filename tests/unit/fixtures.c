#include "tests/unit/fixtures.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <sndfile.h>

static char folder[] = P_tmpdir "/warpfx-test-XXXXXX";

int test_enter_scratch_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int test_leave_scratch_folder(void **state)
{
    (void)state;
    return chdir("/") || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void test_write_ir(const char *path, const double *taps, uint32_t channels, size_t frames)
{
    double *interleaved = calloc(channels * frames, sizeof *interleaved);
    assert_non_null(interleaved);
    for (size_t i = 0; i < channels * frames; i++)
        interleaved[i] = taps[i % channels * frames + i / channels];

    SF_INFO info = {.samplerate = TEST_RATE_HZ,
                    .channels = (int)channels,
                    .format = SF_FORMAT_WAV | SF_FORMAT_DOUBLE};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    assert_int_equal(sf_writef_double(file, interleaved, (sf_count_t)frames), frames);
    assert_int_equal(sf_close(file), 0);
    free(interleaved);
}

wfx_graph_spec *test_spec(const wfx_descriptor *const *effects, const char *line)
{
    char text[TEST_LINE_BYTES];
    const char *words[TEST_LINE_BYTES / 2];
    wfx_spec_source source = {.effects = effects, .words = words};
    snprintf(text, sizeof text, "%s", line);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[source.word_count++] = word;

    wfx_error err;
    wfx_graph_spec *spec;
    expect_ok(wfx_spec_create(&source, &spec, &err), &err);
    return spec;
}
