/* The offline row: from ordinary memory to ordinary memory, beside the peers of gpu_peers.py. */
#include "tests/bench/gpu_bench.h"

#include <unistd.h>

enum { TIMES_THE_PEER = 2 };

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
        const double seconds = json_number_value(answer);
        if (seconds > 0) {
            wfx_phrase_add(&row->peer, "%s: %.4f s, %.2f times ours; ", peer_names[i], seconds,
                           seconds / our_s);
            met = met && seconds >= TIMES_THE_PEER * our_s;
            present++;
        } else {
            wfx_phrase_add(&row->peer, "%s: %s; ", peer_names[i],
                           answer ? json_string_value(answer) : "Python did not run it");
        }
        json_decref(report);
    }
    row->verdict = present == 0          ? "peer absent"
                   : present == 1 && met ? "met, with one peer absent"
                                         : bench_verdict(met);
}

void bench_offline(const bench_setting *setting, bench_row *row)
{
    enum { CPU, GPU, SIDES };
    const bench_size size = setting->offline;
    wfx_phrase_add(&row->job, "Offline, %g s of %u channels, %g s IRs", setting->offline_s,
                   size.channels, size.ir_s);
    wfx_phrase_add(&row->target, "%d times the faster peer", TIMES_THE_PEER);

    bench_chain sides[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        sides[i] = bench_chain_open(bench_noise_words(size, false), size.channels,
                                    bench_frames(setting->offline_s),
                                    i == CPU ? WFX_BACKEND_CPU : setting->gpu, false);
    bench_chain_run(&sides[CPU]);
    row->residual_db = bench_chain_check(&sides[GPU], &sides[CPU], CONVOLUTION_DB);
    FILE *job = write_job(&sides[GPU], size);
    double seconds[SIDES];
    bench_chain_race(sides, SIDES, setting->runs, seconds);
    for (size_t i = 0; i < SIDES; i++)
        bench_chain_close(&sides[i]);

    wfx_phrase_add(&row->measured, "%.4f s", seconds[GPU]);
    judge(row, seconds[GPU], job);
    wfx_phrase_add(&row->peer, "`cpu`: %.4f s", seconds[CPU]);
    fclose(job);
}
