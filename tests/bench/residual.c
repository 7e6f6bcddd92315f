/* Compares two sound files where there is no scipy, and fails if they differ beyond rounding. */
#include <sndfile.h>
#include <stdlib.h>

#include "tests/support/signals.h"

/* NULL, with a message, on failure; free() the samples. */
static double *read_samples(const char *path, SF_INFO *info)
{
    SNDFILE *file = sf_open(path, SFM_READ, info);
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, sf_strerror(NULL));
        return NULL;
    }
    double *samples = calloc((size_t)info->frames, (size_t)info->channels * sizeof *samples);
    if (!samples || sf_readf_double(file, samples, info->frames) != info->frames) {
        fprintf(stderr, "%s: cannot read it whole\n", path);
        free(samples);
        samples = NULL;
    }
    sf_close(file);
    return samples;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fputs("usage: residual WANT GOT [LIMIT_DB]\n", stderr);
        return 2;
    }
    const double limit_db = argc == 4 ? strtod(argv[3], NULL) : -120;
    SF_INFO want_info = {0};
    SF_INFO got_info = {0};
    double *want = read_samples(argv[1], &want_info);
    double *got = read_samples(argv[2], &got_info);
    int status = 1;
    if (want && got) {
        if (got_info.frames == want_info.frames && got_info.channels == want_info.channels) {
            const double residual_db =
                test_residual_db(got, want, (size_t)(want_info.frames * want_info.channels));
            printf("residual %.1f dB; the limit is %g dB\n", residual_db, limit_db);
            status = !(residual_db <= limit_db);
        } else {
            fputs("the files differ in length or channels\n", stderr);
        }
    }
    free(want);
    free(got);
    return status;
}
