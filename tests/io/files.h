/* Sound files for tests, made and read back by libsndfile alone, in a folder of their own. */
#ifndef WFX_TESTS_FILES_H
#define WFX_TESTS_FILES_H

#include <sndfile.h>
#include <string.h>

#include "host/io/writer.h"
#include "tests/support/signals.h"

/* Holds the lines told since the test began, and the last error. */
extern char heard[4096];
extern const wfx_listener listener;
extern wfx_error err;

/* Runs a test in an empty working folder. */
int enter_folder(void **state);
int leave_folder(void **state);
#define folder_test(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

#define expect_text(text, part)                            \
    do {                                                   \
        if (!strstr(text, part))                           \
            fail_msg("\"%s\" lacks \"%s\"", text, (part)); \
    } while (0)

/* At 48 kHz. Close it with sf_close(), which finish_sound() does after writing the samples. */
SNDFILE *begin_sound(const char *path, int format, int channels);
void finish_sound(SNDFILE *file, const double *samples, size_t count);

/* Seeded noise. */
void make_noise(const char *path, int format, int channels, size_t frames);

/* Interleaved; free() it. */
double *load_sound(const char *path, SF_INFO *info);
void expect_same_samples(const char *a, const char *b);

typedef struct copy_job {
    const char *from, *to;
    wfx_domain domain;
    uint32_t rate_hz;
    size_t block_frames;
    wfx_writer_options options;
    wfx_writer_totals totals;
} copy_job;

/* Through a float32 bus, in the input's format and rate. */
copy_job plain_copy(const char *from, const char *to);

/* Reads, writes and commits, as a render does. */
wfx_status run_copy(copy_job *job);
wfx_status copy_sound(const char *from, const char *to);

#endif
