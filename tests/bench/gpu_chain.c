#include "tests/bench/gpu_bench.h"

#include <warpfx/counts.h>

#include "effects/builtin.h"
#include "host/base/memory.h"

bench_words bench_noise_words(bench_size size, bool matrix)
{
    bench_words words = {.effect = wfx_effect_noise.name};
    wfx_phrase_add(&words.keys[0], "length=%g", size.ir_s);
    wfx_phrase_add(&words.keys[1], "matrix=%s", matrix ? "on" : "off");
    return words;
}

wfx_graph_spec *bench_spec(const bench_words *words)
{
    const wfx_descriptor *const noise[] = {&wfx_effect_noise, NULL};
    const wfx_spec_source source = {
        .effects = words->effect == wfx_effect_noise.name ? noise : wfx_builtin_effects,
        .words = (const char *[]){words->effect, words->keys[0].text, words->keys[1].text},
        .word_count = 3};
    wfx_graph_spec *spec;
    bench_must(wfx_spec_create(&source, &spec, &bench_error));
    return spec;
}

bench_chain bench_chain_open(bench_words words, uint32_t channels, size_t frames,
                             wfx_backend backend, bool live)
{
    const wfx_timing timing = {BLOCK_FRAMES, .steady = true, .budget_frames = BLOCK_FRAMES,
                               .sync = true};
    const wfx_chain_options options = {.input = {RATE_HZ, channels},
                                       .input_frames = frames,
                                       .backend = backend,
                                       .timing = live ? &timing : NULL};
    bench_chain self = {bench_spec(&words), .frames = frames};
    bench_must(wfx_chain_create(self.spec, &options, &self.chain, &bench_error));
    bench_must(wfx_chain_start(self.chain, &bench_error));
    self.plan = wfx_chain_plan(self.chain);
    if (self.plan->placements[0].backend != backend)
        bench_fail("the job is not on %s", wfx_backend_names[backend]);

    self.fed_frames = wfx_round_up(frames + self.plan->latency_frames, self.plan->quantum_frames);
    self.in = bench_bus(channels, self.fed_frames);
    self.out = bench_bus(self.plan->outputs, self.fed_frames);
    uint64_t seed = 2;
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t frame = 0; frame < frames; frame++)
            wfx_bus_f32(self.in, channel)[frame] = (float)wfx_noise_next(&seed);
    return self;
}

void bench_chain_close(bench_chain *self)
{
    /* Otherwise the CPU might have stood in for the GPU. */
    if (wfx_chain_health(self->chain)->loss != WFX_LOSS_NONE)
        bench_fail("the GPU was lost: %s", wfx_chain_health(self->chain)->cause.message);
    wfx_chain_destroy(self->chain);
    wfx_spec_destroy(self->spec);
    wfx_memory_release(self->in.f32);
    wfx_memory_release(self->out.f32);
}

double bench_chain_run(const bench_chain *self)
{
    const size_t block = self->plan->block_frames;
    const double start_s = wfx_seconds();
    for (size_t done = 0; done < self->fed_frames; done += block)
        bench_must(wfx_chain_process(
            self->chain, wfx_bus_skip(self->in, done), wfx_bus_skip(self->out, done),
            (uint32_t)wfx_min(self->fed_frames - done, block), &bench_error));
    return wfx_seconds() - start_s;
}

const float *bench_chain_output(const bench_chain *self, size_t channel)
{
    return wfx_bus_f32(self->out, channel) + self->plan->latency_frames;
}

double bench_chain_check(const bench_chain *got, const bench_chain *want, double limit_db)
{
    bench_chain_run(got);
    double worst_db = -INFINITY;
    for (size_t channel = 0; channel < want->out.channels; channel++) {
        const float *ours = bench_chain_output(got, channel);
        const float *theirs = bench_chain_output(want, channel);
        bench_tally tally = {0};
        for (size_t frame = 0; frame < want->frames; frame++)
            bench_tally_add(&tally, ours[frame], theirs[frame]);
        worst_db = fmax(worst_db, bench_residual_db(tally, channel, limit_db));
    }
    return worst_db;
}

void bench_chain_race(const bench_chain *chains, size_t count, unsigned runs, double *seconds)
{
    double times[BENCH_MAX_RACERS][BENCH_MAX_RUNS];
    for (size_t run = 0; run < runs; run++)
        for (size_t i = 0; i < count; i++)
            times[i][run] = bench_chain_run(&chains[i]);
    for (size_t i = 0; i < count; i++)
        seconds[i] = bench_median(times[i], runs);
}
