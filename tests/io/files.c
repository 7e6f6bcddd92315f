#include "tests/io/files.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/base/memory.h"

char heard[4096];
wfx_error err;

static void hear(void *context, wfx_severity severity, const char *line)
{
    (void)context;
    const size_t used = strlen(heard);
    snprintf(heard + used, sizeof heard - used, "%s: %s\n",
             severity == WFX_NOTE ? "note" : "warning", line);
}

const wfx_listener listener = {.hear = hear};

int enter_folder(void **state)
{
    heard[0] = '\0';
    *state = strdup("io-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state)
{
    const int failed = chdir("..") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

SNDFILE *begin_sound(const char *path, int format, int channels)
{
    SF_INFO info = {.samplerate = 48000, .channels = channels, .format = format};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    assert_non_null(file);
    return file;
}

void finish_sound(SNDFILE *file, const double *samples, size_t count)
{
    assert_int_equal(sf_write_double(file, samples, (sf_count_t)count), count);
    sf_close(file);
}

void make_noise(const char *path, int format, int channels, size_t frames)
{
    test_random random = {7};
    const size_t count = frames * (size_t)channels;
    double *noise = test_noise(&random, count + 1);
    /* Fills the low bits of the wider formats too. */
    for (size_t i = 0; i < count; i++)
        noise[i] *= 0.999;
    finish_sound(begin_sound(path, format, channels), noise, count);
    free(noise);
}

double *load_sound(const char *path, SF_INFO *info)
{
    *info = (SF_INFO){0};
    SNDFILE *file = sf_open(path, SFM_READ, info);
    if (!file)
        fail_msg("%s: %s", path, sf_strerror(NULL));
    double *samples = calloc((size_t)(info->frames * info->channels) + 1, sizeof *samples);
    assert_int_equal(sf_readf_double(file, samples, info->frames), info->frames);
    sf_close(file);
    return samples;
}

void expect_same_samples(const char *a, const char *b)
{
    SF_INFO a_info, b_info;
    double *a_samples = load_sound(a, &a_info), *b_samples = load_sound(b, &b_info);
    assert_int_equal(a_info.frames, b_info.frames);
    assert_int_equal(a_info.channels, b_info.channels);
    if (memcmp(a_samples, b_samples, (size_t)(a_info.frames * a_info.channels) * sizeof(double)) !=
        0)
        fail_msg("%s and %s differ", a, b);
    free(a_samples);
    free(b_samples);
}

copy_job plain_copy(const char *from, const char *to)
{
    return (copy_job){from, to, WFX_DOMAIN_F32, .block_frames = 50001,
                      .options.choices.format = WFX_FORMAT_OF_INPUT};
}

wfx_status run_copy(copy_job *job)
{
    wfx_reader *reader;
    wfx_status status = wfx_reader_open(job->from, job->rate_hz, &reader, &err);
    if (status != WFX_OK)
        return status;
    wfx_writer_options options = job->options;
    options.channels = wfx_reader_info(reader)->channels;
    options.frames = options.frames ? options.frames : wfx_reader_info(reader)->frames;
    const wfx_bus bus = wfx_memory_bus(job->domain, options.channels, job->block_frames);

    wfx_writer *writer;
    status = wfx_writer_open(job->to, reader, &options, listener, &writer, &err);
    for (size_t got = job->block_frames; status == WFX_OK && got == job->block_frames;) {
        status = wfx_reader_read(reader, bus, job->block_frames, &got, &err);
        if (status == WFX_OK)
            status = wfx_writer_write(writer, bus, got, &err);
    }
    wfx_reader_report(reader, listener);
    if (status == WFX_OK)
        status = wfx_writer_commit(writer, &job->totals, &err);
    wfx_writer_close(writer);
    wfx_reader_close(reader);
    wfx_memory_release(bus.f32);
    return status;
}

wfx_status copy_sound(const char *from, const char *to)
{
    copy_job job = plain_copy(from, to);
    return run_copy(&job);
}
