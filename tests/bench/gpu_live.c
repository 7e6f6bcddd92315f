/* The live rows. Their paced runs are those of `warpfx bench`, as a user would make them. */
#include "tests/bench/gpu_bench.h"

enum { RECURSIVE_DB = -100, TIMES_THE_CPU = 10, MAX_WORDS = 24 };
enum { FIRST_CPU_MATRIX = 32 };

static const double period_us = 1e6 * BLOCK_FRAMES / RATE_HZ;

typedef struct paced_run {
    int channels;
    double p999_us;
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
    if (json_unpack(report, "{si s{sF} sI sI sI sI}", "channels", &run.channels, "block_us", "p999",
                    &run.p999_us, "blocks", &run.blocks, "late_blocks", &run.late_blocks, "xruns",
                    &run.xruns, "added_latency_frames", &latency_frames) != 0)
        bench_fail("warpfx bench failed on %s", wfx_backend_names[backend]);
    if (wfx_backend_is_gpu(backend) && latency_frames != BLOCK_FRAMES)
        bench_fail("the chain adds %lld frames, which is not one block", latency_frames);
    json_decref(report);
    return run;
}

static paced_run run_empty(uint32_t channels, double seconds)
{
    return run_paced(WFX_BACKEND_CPU, channels, seconds, (const char *[]){NULL});
}

/* `flags` may end early in NULL. */
static paced_run run_noise(wfx_backend backend, bench_size size, double seconds,
                           const char *const flags[2])
{
    wfx_phrase length = {0};
    wfx_phrase_add(&length, "--ir-length=%gs", size.ir_s);
    return run_paced(backend, size.channels, seconds,
                     (const char *[]){length.text, flags[0], flags[1], NULL});
}

/* The callback never waits for the GPU, so its time alone would prove little: a block that the GPU
 * is late for, or that could not start, counts as over the period too. */
static bool keeps_up(paced_run run)
{
    return run.p999_us < period_us && 1000 * (run.late_blocks + run.xruns) <= run.blocks;
}

static void describe(wfx_phrase *phrase, const char *before, paced_run run)
{
    wfx_phrase_add(phrase, "%sp99.9 %.0f us, %lld of %lld late, %lld xruns", before, run.p999_us,
                   run.late_blocks, run.blocks, run.xruns);
}

static void play_block(void *context, wfx_bus in, wfx_bus out)
{
    bench_must(wfx_chain_process(context, in, out, BLOCK_FRAMES, &bench_error));
}

static double check_noise(wfx_backend gpu, bench_size size, bool matrix)
{
    bench_chain live =
        bench_chain_open(bench_noise_words(size, matrix), size.channels, 0, gpu, true);
    const double db =
        bench_check_responses(size, matrix, live.plan->latency_frames, play_block, live.chain);
    bench_chain_close(&live);
    return db;
}

void bench_channels(const bench_setting *setting, bench_row *row)
{
    const bench_size size = setting->wide;
    wfx_phrase_add(&row->job, "Live, %u channels, %g s IRs", size.channels, size.ir_s);
    wfx_phrase_add(&row->target, "99.9%% of blocks within %.0f us for %g s", period_us,
                   setting->paced_s);
    row->residual_db = check_noise(setting->gpu, size, false);

    const paced_run run =
        run_noise(setting->gpu, size, setting->paced_s, (const char *[]){NULL, NULL});
    describe(&row->measured, "", run);
    describe(&row->peer, "empty chain: ", run_empty(size.channels, setting->paced_s));
    row->verdict = bench_verdict(keeps_up(run));
}

void bench_matrix(const bench_setting *setting, bench_row *row)
{
    const bench_size size = setting->matrix;
    const char *const matrix[] = {"--matrix", NULL};
    wfx_phrase_add(&row->job, "Live, %u x %u, %g s IRs", size.channels, size.channels, size.ir_s);
    wfx_phrase_add(&row->target, "the same, and %d times the paths of `cpu`", TIMES_THE_CPU);
    row->residual_db = check_noise(setting->gpu, size, true);
    const paced_run run = run_noise(setting->gpu, size, setting->paced_s, matrix);
    describe(&row->measured, "", run);

    const bool searches = setting->trial_s > 0;
    const paced_run cpu =
        run_noise(WFX_BACKEND_CPU, (bench_size){searches ? FIRST_CPU_MATRIX : 2, size.ir_s},
                  searches ? setting->trial_s : setting->brief_s,
                  (const char *[]){"--matrix", searches ? "--most-channels" : NULL});
    wfx_phrase_add(&row->peer, "`cpu`: %d x %d", cpu.channels, cpu.channels);
    describe(&row->peer, "; empty chain: ", run_empty(size.channels, setting->brief_s));

    const bench_size tenfold = {(uint32_t)ceil(sqrt(TIMES_THE_CPU) * cpu.channels), size.ir_s};
    paced_run larger = run;
    if (tenfold.channels > size.channels) {
        row->residual_db = fmax(row->residual_db, check_noise(setting->gpu, tenfold, true));
        larger = run_noise(setting->gpu, tenfold, setting->brief_s, matrix);
        wfx_phrase_add(&row->measured, "; %u x %u", tenfold.channels, tenfold.channels);
        describe(&row->measured, ": ", larger);
    }
    row->verdict = bench_verdict(keeps_up(run) && keeps_up(larger));
}

/* Live, `cpu` gives a plate one core. So the two race offline, where it has them all. */
void bench_plate(const bench_setting *setting, bench_row *row)
{
    enum { CPU, GPU, LIVE, SIDES };
    bench_words words = {.effect = "plate"};
    wfx_phrase_add(&words.keys[0], "modes=%u", setting->modes);
    wfx_phrase_add(&words.keys[1], "dry=off");
    wfx_phrase_add(&row->job, "Live `plate`, %u modes", setting->modes);
    wfx_phrase_add(&row->target, "keeps up; flat out, %d times `cpu`", TIMES_THE_CPU);

    const size_t frames = bench_frames(setting->plate_s);
    bench_chain sides[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        sides[i] = bench_chain_open(words, 2, frames, i == CPU ? WFX_BACKEND_CPU : setting->gpu,
                                    i == LIVE);
    bench_chain_run(&sides[CPU]);
    row->residual_db = fmax(bench_chain_check(&sides[GPU], &sides[CPU], RECURSIVE_DB),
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
    describe(&row->measured, "", run);
    wfx_phrase_add(&row->measured,
                   "; flat out %.4g G mode-samples/s, %.1f times `cpu` (%.4g in blocks of %d)",
                   rates[GPU], rates[GPU] / rates[CPU], rates[LIVE], BLOCK_FRAMES);
    wfx_phrase_add(&row->peer, "`cpu`: %.4g G mode-samples/s", rates[CPU]);
    row->verdict = bench_verdict(keeps_up(run) && rates[GPU] >= TIMES_THE_CPU * rates[CPU]);
}
