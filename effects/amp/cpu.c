/* The gains and the DC filter around a network, and the sharing of its work among threads. */
#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "effects/amp/amp.h"
#include "effects/amp/network_cpu.h"
#include "kernels/cpu/simd.h"

/* A WaveNet depends only on its receptive field (its history), so a channel's call can be cut into
 * pieces for several threads. Each piece but the first begins by running that history again. A
 * piece is at least LEAST_HISTORIES long, and calls are requested to give it AMPLE_HISTORIES. */
enum { LEAST_HISTORIES = 2, AMPLE_HISTORIES = 32 };

/* Enough work to be worth waking threads for. */
enum { BATCH_FRAMES = 4096 };

typedef struct cpu_amp {
    wfx_amp_gains gains; /* first, for wfx_amp_glide() */
    const wfx_amp *amp;
    const wfx_host *host;
    const wfx_cpu_architecture *architecture;
    wfx_cpu_network network;
    size_t most_pieces;
    void **instances; /* several per channel; the first has the channel's own state */
    double *means;
} cpu_amp;

typedef struct call {
    const cpu_amp *self;
    wfx_bus in, out;
    size_t frames, pieces;
} call;

/* How many pieces each channel is cut into, for a call of this many frames. */
static size_t count_pieces(const wfx_amp *amp, size_t frames)
{
    const size_t history = amp->model->wavenet.history_frames;
    const size_t fitting = frames / wfx_max(LEAST_HISTORIES * history, BATCH_FRAMES);
    return amp->model->wavenet.array_count && fitting
               ? wfx_min(wfx_divide_up(amp->threads, amp->channels), fitting)
               : 1;
}

/* With no `out`, it only gives the instance its history. */
static void run_network(const cpu_amp *self, void *instance, const float *in, float *out,
                        size_t first, size_t end)
{
    _Alignas(64) float samples[WFX_NEURAL_FRAMES] = {0};
    const wfx_ramp gain = self->gains.input;
    for (size_t at = first, frames; at < end; at += frames) {
        frames = wfx_min(end - at, WFX_NEURAL_FRAMES);
        if (at < gain.frames_left)
            for (size_t i = 0; i < frames; i++)
                samples[i] = (float)wfx_ramp_at(&gain, (uint32_t)(at + i)) * in[at + i];
        else
            for (size_t i = 0; i < frames; i++)
                samples[i] = (float)gain.end * in[at + i];
        self->architecture->run(&self->network, instance, samples, frames);
        for (size_t i = 0; out && i < frames; i++)
            out[at + i] = samples[i];
    }
}

static void run_piece(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const call *job = context;
    const cpu_amp *self = job->self;
    const size_t channel = index / job->pieces, piece = index % job->pieces;
    void *instance = self->instances[channel * self->most_pieces + piece];
    const float *in = wfx_bus_f32(job->in, channel);
    /* The pieces are sized so that each, including its history, is as much work as the first. */
    const size_t history = job->pieces > 1 ? self->amp->model->wavenet.history_frames : 0;
    const size_t first = piece ? history + (job->frames - history) * piece / job->pieces : 0;
    const size_t end = history + (job->frames - history) * (piece + 1) / job->pieces;
    if (piece)
        run_network(self, instance, in, NULL, first - history, first);
    run_network(self, instance, in, wfx_bus_f32(job->out, channel), first, end);
}

static void finish_channel(void *context, size_t channel, unsigned thread)
{
    (void)thread;
    const call *job = context;
    const cpu_amp *self = job->self;
    const wfx_ramp gain = self->gains.output;
    const double rate = self->amp->dc_rate;
    float *out = wfx_bus_f32(job->out, channel);
    double mean = self->means[channel];
    for (uint32_t i = 0; i < job->frames; i++) {
        const double v = out[i];
        out[i] = (float)(wfx_ramp_at(&gain, i) * (v - mean));
        mean = (1 - rate) * mean + rate * v;
    }
    self->means[channel] = mean;

    void **instances = &self->instances[channel * self->most_pieces];
    void *newest = instances[job->pieces - 1];
    instances[job->pieces - 1] = instances[0];
    instances[0] = newest;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    cpu_amp *self = state;
    call job = {self, in, out, frames, wfx_min(count_pieces(self->amp, frames), self->most_pieces)};
    self->host->parallel(self->host, in.channels * job.pieces, run_piece, &job);
    self->host->parallel(self->host, in.channels, finish_channel, &job);
    wfx_ramp_advance(&self->gains.input, frames);
    wfx_ramp_advance(&self->gains.output, frames);
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    cpu_amp *self = state;
    for (size_t channel = 0; channel < self->amp->channels; channel++) {
        const float resting =
            self->architecture->rest(&self->network, self->instances[channel * self->most_pieces]);
        self->means[channel] = self->amp->dc_rate > 0 ? resting : 0;
    }
    return WFX_OK;
}

static cpu_amp *lay_out(const wfx_amp *amp, size_t most_pieces, wfx_arena *arena)
{
    const size_t count = amp->channels * most_pieces;
    cpu_amp *out = wfx_arena_take(arena, sizeof *out);
    cpu_amp self = {amp->gains, amp, .most_pieces = most_pieces,
                    .architecture =
                        amp->model->wavenet.array_count ? &wfx_wavenet_cpu : &wfx_lstm_cpu,
                    .network = {amp->model, .kernels = WFX_SIMD_PICK(wfx_neural)}};
    self.instances = wfx_arena_take(arena, count * sizeof *self.instances);
    self.means = wfx_arena_take(arena, amp->channels * sizeof *self.means);
    self.network.weights = self.architecture->pack(&self.network, arena);
    for (size_t i = 0; i < count; i++) {
        void *instance = self.architecture->instance(&self.network, arena);
        if (out)
            self.instances[i] = instance;
    }
    if (out)
        *out = self;
    return out;
}

static size_t count_bytes(const wfx_amp *amp, size_t most_pieces)
{
    wfx_arena arena = {0};
    lay_out(amp, most_pieces, &arena);
    return arena.bytes;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_amp *amp = effect;
    const size_t pieces =
        count_pieces(amp, request->block_frames ? request->block_frames : SIZE_MAX);
    const uint64_t ample = (uint64_t)AMPLE_HISTORIES * amp->model->wavenet.history_frames * pieces;
    stage->batch_frames = BATCH_FRAMES;
    while (pieces > 1 && stage->batch_frames < wfx_min(ample, WFX_MAX_BLOCK_FRAMES))
        stage->batch_frames *= 2;
    stage->flops_per_frame = 2.0 * (double)amp->model->multiply_adds * amp->channels;
    stage->fixed_bytes = count_bytes(amp, pieces);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_amp *amp = effect;
    const size_t most_pieces = count_pieces(amp, setup->max_frames);
    wfx_arena arena = {setup->host->allocate(count_bytes(amp, most_pieces)), 0};
    if (!arena.memory)
        return wfx_out_of_memory(err);
    cpu_amp *self = *state = lay_out(amp, most_pieces, &arena);
    self->host = setup->host;
    return reset(self, err);
}

static void stop(void *state)
{
    ((cpu_amp *)state)->host->release(state);
}

const wfx_path wfx_amp_cpu = {plan, start, process, stop, reset, .glide = wfx_amp_glide};
