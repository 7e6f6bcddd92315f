#include "tests/bench/gpu_bench.h"

#include <unistd.h>

#include <warpfx/counts.h>

#include "effects/builtin.h"
#include "host/base/memory.h"

bench_words bench_noise_words(bench_size size, bool matrix)
{
    bench_words words = {.effect = wfx_effect_noise.name};
    wfx_phrase_add(&words.keys[0], "length=%.9g", size.ir_s);
    wfx_phrase_add(&words.keys[1], "matrix=%s", matrix ? "on" : "off");
    return words;
}

/* The file has no name of its own, so that nothing is left behind after a failure. */
bench_words bench_amp_words(test_amp_shape shape)
{
    static FILE *file;
    file = file ? file : bench_scratch_file();
    wfx_phrase path = {0};
    wfx_phrase_add(&path, "/proc/%d/fd/%d", getpid(), fileno(file));
    if (!test_amp_write(shape, 1, path.text))
        bench_fail("cannot write the model; is the disk full?");
    bench_words words = {"amp", {[1] = {"raw=off"}}};
    wfx_phrase_add(&words.keys[0], "model=%s", path.text);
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

/* Such as that the GPU was lost, when the CPU would be measured in its place. */
static void refuse_warnings(void *context, wfx_message_kind kind, const char *line)
{
    (void)context;
    if (kind == WFX_MESSAGE_WARNING)
        bench_fail("%s", line);
}

wfx_config *bench_config(const wfx_graph_spec *spec, wfx_backend backend, bool live)
{
    wfx_config *config;
    bench_call(wfx_config_create(&config));
    bench_call(wfx_config_use_spec(config, spec));
    bench_call(wfx_config_listen(config, refuse_warnings, NULL));
    bench_call(wfx_config_set(config, "backend", wfx_backend_names[backend]));
    bench_call(wfx_config_set(config, "steady", "on"));
    bench_call(live ? wfx_config_set(config, "latency-budget", "1.34ms")
                    : wfx_config_set(config, "edits", "off"));
    return config;
}

bench_chain bench_chain_open(bench_words words, uint32_t channels, size_t frames,
                             wfx_backend backend, bool live)
{
    wfx_graph_spec *spec = bench_spec(&words);
    wfx_config *config = bench_config(spec, backend, live);
    bench_chain self = {.frames = frames};
    bench_call(wfx_config_set(config, "sync", live ? "on" : "off"));
    bench_call(
        live ? wfx_processor_create_realtime(config, RATE_HZ, channels, BLOCK_FRAMES,
                                             &self.processor)
             : wfx_processor_create_offline(config, RATE_HZ, channels, frames, &self.processor));
    wfx_config_destroy(config);
    wfx_spec_destroy(spec);
    self.plan = wfx_processor_plan(self.processor);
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
    bench_call(wfx_processor_poll(self->processor));
    wfx_processor_destroy(self->processor);
    wfx_memory_release(self->in.f32);
    wfx_memory_release(self->out.f32);
}

double bench_chain_run(const bench_chain *self)
{
    const size_t block = self->plan->block_frames;
    const double start_s = wfx_seconds();
    for (size_t done = 0; done < self->fed_frames; done += block)
        bench_call(wfx_processor_process_bus(self->processor, wfx_bus_skip(self->in, done),
                                             wfx_bus_skip(self->out, done),
                                             wfx_min(self->fed_frames - done, block)));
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
