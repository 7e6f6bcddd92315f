/* The offline rows: from ordinary memory to ordinary memory, beside `cpu` and gpu_peers.py. */
#include "tests/bench/gpu_bench.h"

#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

enum { TIMES_THE_PEER = 2, TIMES_REAL_TIME = 2000 };
enum { CPU, GPU, SIDES };

static const char *const peer_names[] = {"torchaudio", "CuPy"};

/* As gpu_peers.py reads it. */
static FILE *write_job(const bench_chain *ours, bench_size size)
{
    const uint64_t header[] = {size.channels, bench_frames(size.ir_s), ours->frames};
    wfx_noise noise;
    bench_must(wfx_noise_init(&noise, size.channels, false, header[1], &bench_error));
    FILE *file = bench_scratch_file();

    fwrite(header, sizeof header, 1, file);
    for (size_t i = 0; i < size.channels; i++) {
        const wfx_response *response = &noise.filter.responses[i];
        for (size_t tap = 0; tap < response->frames; tap++)
            fwrite(&(float){(float)(response->gain * response->taps[tap])}, sizeof(float), 1, file);
    }
    for (size_t i = 0; i < size.channels; i++)
        fwrite(wfx_bus_f32(ours->in, i), sizeof(float), ours->frames, file);
    for (size_t i = 0; i < size.channels; i++)
        fwrite(bench_chain_output(ours, i), sizeof(float), ours->frames, file);
    if (fflush(file) != 0 || ferror(file))
        bench_fail("cannot write the peers' job; is the disk full?");
    wfx_noise_release(&noise);
    return file;
}

static void judge(bench_row *row, double our_s, FILE *job)
{
    size_t present = 0;
    bool met = true;
    for (size_t i = 0; i < sizeof peer_names / sizeof *peer_names; i++) {
        /* The child shares the descriptor, so the stream cannot know where it stands. */
        lseek(fileno(job), 0, SEEK_SET);
        json_t *report =
            bench_ask((const char *[]){"python3", PEERS_SCRIPT, peer_names[i], NULL}, job);
        const json_t *answer = json_object_get(report, peer_names[i]);
        double seconds, pinned_s;
        if (json_unpack((json_t *)answer, "{sF sF}", "pageable", &seconds, "pinned", &pinned_s) ==
            0) {
            wfx_phrase_add(&row->peer, "; %s: %.4f s, %.2f times ours (pinned: %.4f s, %.2f)",
                           peer_names[i], seconds, seconds / our_s, pinned_s, pinned_s / our_s);
            met = met && seconds >= TIMES_THE_PEER * our_s;
            present++;
        } else {
            wfx_phrase_add(&row->peer, "; %s: %s", peer_names[i],
                           answer ? json_string_value(answer) : "Python did not run it");
        }
        json_decref(report);
    }
    row->verdict = present == 0          ? "peer absent"
                   : present == 1 && met ? "met, with one peer absent"
                                         : bench_verdict(met);
}

/* Opens the job on both sides, and returns the residual between them. */
static double open_sides(bench_chain *sides, const bench_setting *setting, bench_words words,
                         uint32_t channels, double input_s, double limit_db)
{
    for (size_t i = 0; i < SIDES; i++)
        sides[i] = bench_chain_open(words, channels, bench_frames(input_s),
                                    i == CPU ? WFX_BACKEND_CPU : setting->gpu, false);
    bench_chain_run(&sides[CPU]);
    return bench_chain_check(&sides[GPU], &sides[CPU], limit_db);
}

/* Returns the GPU's time. */
static double race_and_close(bench_chain *sides, unsigned runs, bench_row *row)
{
    double seconds[SIDES];
    bench_chain_race(sides, SIDES, runs, seconds);
    for (size_t i = 0; i < SIDES; i++)
        bench_chain_close(&sides[i]);
    wfx_phrase_add(&row->measured, "%.4f s", seconds[GPU]);
    wfx_phrase_add(&row->peer, "`cpu`: %.4f s, %.2f times ours", seconds[CPU],
                   seconds[CPU] / seconds[GPU]);
    return seconds[GPU];
}

/* The peers hold several copies of the whole sound on the GPU. */
void bench_offline(const bench_setting *setting)
{
    const uint64_t peer_share = 16;
    const bench_size size = bench_fit(setting->offline, false, setting->gpu_bytes / peer_share);
    bench_chain sides[SIDES];
    bench_row row = {.residual_db = open_sides(sides, setting, bench_noise_words(size, false),
                                               size.channels, setting->offline_s, CONVOLUTION_DB)};
    wfx_phrase_add(&row.job, "Offline, %g s of %u channels, %g s IRs", setting->offline_s,
                   size.channels, size.ir_s);
    wfx_phrase_add(&row.target, "%d times the faster peer", TIMES_THE_PEER);

    FILE *job = write_job(&sides[GPU], size);
    judge(&row, race_and_close(sides, setting->runs, &row), job);
    fclose(job);
    bench_report(&row);
}

/* The host holds the spectra too, and the sound four times. */
void bench_wide(const bench_setting *setting)
{
    const bench_size size =
        bench_fit(setting->wide, false, wfx_min(setting->gpu_bytes, wfx_memory_limit() / 4));
    bench_chain sides[SIDES];
    bench_row row = {.residual_db = open_sides(sides, setting, bench_noise_words(size, false),
                                               size.channels, setting->flat_out_s, CONVOLUTION_DB)};
    wfx_phrase_add(&row.job, "Offline, %g s of %u channels, %g s IRs", setting->flat_out_s,
                   size.channels, size.ir_s);
    race_and_close(sides, setting->runs, &row);
    bench_report(&row);
}

void bench_reverb(const bench_setting *setting)
{
    const bench_words words = {"reverb", {{"decay=2s"}, {"dry=off"}}};
    const uint32_t counts[] = {2, setting->reverbs};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        bench_chain sides[SIDES];
        bench_row row = {.residual_db = open_sides(sides, setting, words, counts[i],
                                                   setting->flat_out_s, RECURSIVE_DB)};
        wfx_phrase_add(&row.job, "Offline `reverb`, %g s of %u channels", setting->flat_out_s,
                       counts[i]);
        race_and_close(sides, setting->runs, &row);
        bench_report(&row);
    }
}

void bench_reamp(const bench_setting *setting)
{
    const test_amp_shape shapes[] = {TEST_AMP_A2_FULL, TEST_AMP_A1_STANDARD};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        bench_chain sides[SIDES];
        bench_row row = {.residual_db = open_sides(sides, setting, bench_amp_words(shapes[i]), 1,
                                                   setting->reamp_s, RECURSIVE_DB)};
        wfx_phrase_add(&row.job, "Offline `amp`, %g s of mono, %s", setting->reamp_s,
                       test_amp_name(shapes[i]));
        wfx_phrase_add(&row.target, "%d times real time", TIMES_REAL_TIME);
        const double speed = setting->reamp_s / race_and_close(sides, setting->runs, &row);
        wfx_phrase_add(&row.measured, ", %.4g times real time", speed);
        row.verdict = bench_verdict(speed >= TIMES_REAL_TIME);
        bench_report(&row);
    }
}
