/* The live rows. Their paced runs are those of `warpfx bench`, as a user would make them. */
#include "tests/bench/gpu_bench.h"

enum { TIMES_THE_CPU = 10, MAX_WORDS = 24, MATRIX_STEP = 64 };

static const double period_us = 1e6 * BLOCK_FRAMES / RATE_HZ;

typedef struct paced_run {
    double median_us, p999_us;
    json_int_t blocks, late_blocks, xruns;
} paced_run;

/* `chain` ends in NULL. */
static paced_run run_paced(wfx_backend backend, uint32_t channels, double seconds,
                           const char *const *chain)
{
    wfx_phrase count = {0}, duration = {0};
    wfx_phrase_add(&count, "%u", channels);
    wfx_phrase_add(&duration, "%gs", seconds);
    const char *words[MAX_WORDS] = {WARPFX_PROGRAM,
                                    "bench",
                                    "--json",
                                    "--paced",
                                    "--block=64",
                                    "--rate=48000",
                                    "--latency-budget=1.34ms",
                                    "--backend",
                                    wfx_backend_names[backend],
                                    "--channels",
                                    count.text,
                                    "--duration",
                                    duration.text};
    size_t end = 0;
    while (words[end])
        end++;
    while (*chain)
        words[end++] = *chain++;

    paced_run run;
    json_int_t latency_frames;
    json_t *report = bench_ask(words, NULL);
    if (json_unpack(report, "{s{sF sF} sI sI sI sI}", "block_us", "median", &run.median_us, "p999",
                    &run.p999_us, "blocks", &run.blocks, "late_blocks", &run.late_blocks, "xruns",
                    &run.xruns, "added_latency_frames", &latency_frames) != 0)
        bench_fail("warpfx bench failed on %s", wfx_backend_names[backend]);
    if (wfx_backend_is_gpu(backend) && latency_frames != BLOCK_FRAMES)
        bench_fail("the chain adds %lld frames, which is not one block", latency_frames);
    json_decref(report);
    return run;
}

static paced_run run_noise(wfx_backend backend, bench_size size, bool matrix, double seconds)
{
    wfx_phrase length = {0};
    wfx_phrase_add(&length, "--ir-length=%gs", size.ir_s);
    return run_paced(backend, size.channels, seconds,
                     (const char *[]){length.text, matrix ? "--matrix" : NULL, NULL});
}

/* The callback never waits for the GPU, so its time alone would prove little: a block that the GPU
 * is late for, or that could not start, counts as over the period too. */
static bool keeps_up(paced_run run)
{
    return run.p999_us < period_us && 1000 * (run.late_blocks + run.xruns) <= run.blocks;
}

static void describe(wfx_phrase *phrase, const char *before, paced_run run)
{
    wfx_phrase_add(phrase, "%scallback %.0f us, p99.9 %.0f us; %lld of %lld late, %lld xruns",
                   before, run.median_us, run.p999_us, run.late_blocks, run.blocks, run.xruns);
}

static void play_block(void *context, wfx_bus in, wfx_bus out)
{
    bench_call(wfx_processor_process_bus(context, in, out, BLOCK_FRAMES));
}

double bench_check_live_noise(wfx_backend gpu, bench_size size, bool matrix)
{
    bench_chain live =
        bench_chain_open(bench_noise_words(size, matrix), size.channels, 0, gpu, true);
    const double db =
        bench_check_responses(size, matrix, live.plan->latency_frames, play_block, live.processor);
    bench_chain_close(&live);
    return db;
}

/* Checks a job and plays it. If it is late, an empty chain shows whether the machine is to blame.
 */
static bool play_noise(const bench_setting *setting, bench_size size, bool matrix, double seconds,
                       bench_row *row)
{
    wfx_phrase_add(&row->target, "keeps up for %g s", seconds);
    row->residual_db = bench_check_live_noise(setting->gpu, size, matrix);
    const paced_run run = run_noise(setting->gpu, size, matrix, seconds);
    describe(&row->measured, "", run);
    if (!keeps_up(run))
        describe(
            &row->peer, "empty chain: ",
            run_paced(WFX_BACKEND_CPU, size.channels, setting->brief_s, (const char *[]){NULL}));
    row->verdict = bench_verdict(keeps_up(run));
    return keeps_up(run);
}

/* A GPU that misses is given half the channels as well. */
void bench_channels(const bench_setting *setting)
{
    bench_size size = bench_fit(setting->live, false, setting->gpu_bytes);
    bool kept_up = false;
    for (int tries = 0; tries < 2 && !kept_up && size.channels > 0; tries++, size.channels /= 2) {
        bench_row row = {0};
        wfx_phrase_add(&row.job, "Live, %u channels, %g s IRs", size.channels, size.ir_s);
        kept_up = play_noise(setting, size, false, setting->paced_s, &row);
        bench_report(&row);
    }
}

/* The matrix grows until `cpu` cannot play a tenth of its paths, or the GPU cannot go on. */
void bench_matrix(const bench_setting *setting)
{
    bench_size size = bench_fit(setting->matrix, true, setting->gpu_bytes);
    for (bool is_first = true;; is_first = false) {
        const double seconds = is_first ? setting->paced_s : setting->brief_s;
        bench_row row = {0};
        wfx_phrase_add(&row.job, "Live, %u x %u, %g s IRs", size.channels, size.channels,
                       size.ir_s);
        bool goes_on = play_noise(setting, size, true, seconds, &row);
        if (goes_on) {
            const bench_size tenth = {(uint32_t)(size.channels / sqrt(TIMES_THE_CPU)) + 1,
                                      size.ir_s};
            const paced_run cpu = run_noise(WFX_BACKEND_CPU, tenth, true, setting->brief_s);
            /* A lenient limit, so that a noisy machine does not pass for a slow one. */
            goes_on = 20 * (cpu.late_blocks + cpu.xruns) <= cpu.blocks;
            wfx_phrase_add(&row.peer, "`cpu` %s %u x %u", goes_on ? "plays" : "cannot play",
                           tenth.channels, tenth.channels);
            describe(&row.peer, ": ", cpu);
            wfx_phrase_add(&row.target, "; %d times the paths of `cpu`", TIMES_THE_CPU);
            row.verdict = goes_on ? "keeps up; not yet 10 times" : bench_verdict(true);
        }
        bench_report(&row);
        size.channels += MATRIX_STEP;
        if (!goes_on || size.channels > setting->largest_matrix ||
            !bench_fits(size, true, setting->gpu_bytes))
            return;
    }
}

/* Live, `cpu` gives a plate one core. So the two race offline, where it has them all. */
void bench_plate(const bench_setting *setting)
{
    enum { CPU, GPU, LIVE, SIDES };
    bench_row row = {0};
    bench_words words = {.effect = "plate"};
    wfx_phrase_add(&words.keys[0], "modes=%u", setting->modes);
    wfx_phrase_add(&words.keys[1], "dry=off");
    wfx_phrase_add(&row.job, "Live `plate`, %u modes", setting->modes);
    wfx_phrase_add(&row.target, "keeps up; flat out, %d times `cpu`", TIMES_THE_CPU);

    const size_t frames = bench_frames(setting->plate_s);
    bench_chain sides[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        sides[i] = bench_chain_open(words, 2, frames, i == CPU ? WFX_BACKEND_CPU : setting->gpu,
                                    i == LIVE);
    bench_chain_run(&sides[CPU]);
    row.residual_db = fmax(bench_chain_check(&sides[GPU], &sides[CPU], RECURSIVE_DB),
                           bench_chain_check(&sides[LIVE], &sides[CPU], RECURSIVE_DB));
    double rates[SIDES];
    bench_chain_race(sides, SIDES, setting->runs, rates);
    for (size_t i = 0; i < SIDES; i++) {
        rates[i] = 1e-9 * setting->modes * (double)frames / rates[i];
        bench_chain_close(&sides[i]);
    }

    const paced_run run =
        run_paced(setting->gpu, 2, setting->brief_s,
                  (const char *[]){words.effect, words.keys[0].text, words.keys[1].text, NULL});
    describe(&row.measured, "", run);
    wfx_phrase_add(&row.measured,
                   "; flat out %.4g G mode-samples/s, %.1f times `cpu` (%.4g in blocks of %d)",
                   rates[GPU], rates[GPU] / rates[CPU], rates[LIVE], BLOCK_FRAMES);
    wfx_phrase_add(&row.peer, "`cpu`: %.4g G mode-samples/s", rates[CPU]);
    row.verdict = bench_verdict(keeps_up(run) && rates[GPU] >= TIMES_THE_CPU * rates[CPU]);
    bench_report(&row);
}

/* Flat out, the GPU still takes a block at a time, and `cpu` has long calls on all the cores. */
void bench_amps(const bench_setting *setting)
{
    enum { CPU, LIVE, SIDES };
    const bench_words words = bench_amp_words(TEST_AMP_A2_FULL);
    bench_row row = {0};
    wfx_phrase_add(&row.job, "Live `amp`, %u instances of A2 full", setting->amps);
    wfx_phrase_add(&row.target, "keeps up for %g s", setting->paced_s);

    bench_chain sides[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        sides[i] = bench_chain_open(words, setting->amps, bench_frames(setting->amps_s),
                                    i == CPU ? WFX_BACKEND_CPU : setting->gpu, i == LIVE);
    bench_chain_run(&sides[CPU]);
    row.residual_db = bench_chain_check(&sides[LIVE], &sides[CPU], RECURSIVE_DB);
    double seconds[SIDES], speeds[SIDES];
    bench_chain_race(sides, SIDES, setting->runs, seconds);
    for (size_t i = 0; i < SIDES; i++) {
        speeds[i] = (double)sides[i].fed_frames / RATE_HZ / seconds[i];
        bench_chain_close(&sides[i]);
    }

    const paced_run run = run_paced(setting->gpu, setting->amps, setting->paced_s,
                                    (const char *[]){words.effect, words.keys[0].text, NULL});
    describe(&row.measured, "", run);
    wfx_phrase_add(&row.measured, "; flat out %.3g times real time", speeds[LIVE]);
    wfx_phrase_add(&row.peer, "`cpu`, offline: %.3g times real time", speeds[CPU]);
    row.verdict = bench_verdict(keeps_up(run));
    bench_report(&row);
}
