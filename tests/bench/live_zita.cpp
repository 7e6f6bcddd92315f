/* zita-convolver under the live benchmark. It is GPL, so no part of warpfx is linked with it.
 * Settings: the longest partition, then any of OPT_VECTOR_MODE and OPT_FFTW_MEASURE. */
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <err.h>
#include <fftw3.h>
#include <string>
#include <zita-convolver.h>

#include "tests/bench/live_harness.h"

static Convproc *zita;
static const live_job *the_job;
static uint64_t late_blocks;

static uint32_t read_options(char **words)
{
    uint32_t options = Convproc::OPT_LATE_CONTIN; // or it would give up after five late blocks
    for (; *words; words++) {
        if (std::strcmp(*words, "OPT_VECTOR_MODE") == 0)
            options |= Convproc::OPT_VECTOR_MODE;
        else if (std::strcmp(*words, "OPT_FFTW_MEASURE") == 0)
            options |= Convproc::OPT_FFTW_MEASURE;
        else
            errx(2, "there is no setting %s", *words);
    }
    return options;
}

void convolver_start(const live_job *job)
{
    if (!job->settings[0])
        errx(2, "give the longest partition as the first setting");
    const auto longest = static_cast<uint32_t>(std::strtoul(job->settings[0], nullptr, 10));
    const float density = 1.0F / static_cast<float>(job->channels);
    the_job = job;
    zita = new Convproc;
    const uint32_t options = read_options(job->settings + 1);
    zita->set_options(options);
    // Measuring takes FFTW seconds, so its plans are kept beside the IR for the next run.
    const std::string wisdom = std::string(job->ir_path) + ".wisdom";
    if (options & Convproc::OPT_FFTW_MEASURE)
        fftwf_import_wisdom_from_filename(wisdom.c_str());
    int result = zita->configure(job->channels, job->channels, job->ir_frames, BLOCK_FRAMES,
                                 BLOCK_FRAMES, longest, density);
    if (options & Convproc::OPT_FFTW_MEASURE)
        fftwf_export_wisdom_to_filename(wisdom.c_str());
    for (uint32_t c = 0; c < job->channels && result == 0; c++)
        result = zita->impdata_create(c, c, static_cast<int32_t>(job->channels), job->ir + c, 0,
                                      static_cast<int32_t>(job->ir_frames));
    if (result == 0)
        result = zita->start_process(job->priority, job->priority ? SCHED_FIFO : SCHED_OTHER);
    if (result != 0)
        errx(EXIT_FAILURE, "zita-convolver refuses the job or the settings (error %d)", result);
}

void convolver_process(float *in, float *out)
{
    for (uint32_t c = 0; c < the_job->channels; c++)
        std::copy_n(in + c * BLOCK_FRAMES, BLOCK_FRAMES, zita->inpdata(c));
    if (zita->process(!the_job->paced) & Convproc::FL_LATE)
        late_blocks++;
    for (uint32_t c = 0; c < the_job->channels; c++)
        std::copy_n(zita->outdata(c), BLOCK_FRAMES, out + c * BLOCK_FRAMES);
}

uint64_t convolver_late_blocks()
{
    return late_blocks;
}

void convolver_stop()
{
    delete zita;
}
