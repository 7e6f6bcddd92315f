#include "host/run/runner.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/base/clock.h"
#include "host/base/denormals.h"
#include "host/base/memory.h"
#include "host/run/async.h"
#include "host/run/mixer.h"
#include "host/run/nan_guard.h"
#include "kernels/cpu/simd.h"

/* A miss of up to this length never makes a stage restart: async.c queues 250 ms of input. */
enum { SHORT_MISS_MS = 200 };

/* While more fades than this are queued, a new program is not taken. A later edit replaces it. */
enum { MOST_FADES_AHEAD = 6 };

/* The share of a callback's period after which no sandboxed plugin is waited for. */
static const double sandbox_share = 0.85;

wfx_status wfx_runner_start(wfx_runner *runner, uint32_t inputs, uint32_t outputs, wfx_error *err)
{
    runner->clean = wfx_memory_bus(WFX_DOMAIN_F32, inputs, runner->piece_frames);
    runner->unmuted = wfx_memory_bus(WFX_DOMAIN_F32, outputs, runner->piece_frames);
    const bool has_mute =
        wfx_concealer_init(&runner->mute, outputs, runner->runtime.rate_hz, false);
    return runner->clean.f32 && runner->unmuted.f32 && has_mute ? WFX_OK : wfx_out_of_memory(err);
}

void wfx_runner_stop(wfx_runner *runner)
{
    wfx_memory_release(runner->clean.f32);
    wfx_memory_release(runner->unmuted.f32);
    free(runner->mute.channels);
}

/* The new program lacks the values that the audio thread was sent while it was being planned. */
static void carry_sent_values(const wfx_parameters *old, wfx_parameters *parameters)
{
    for (const wfx_parameter *sent = old->all; sent < old->all + old->count; sent++) {
        wfx_parameter *same = sent->was_sent ? wfx_parameters_find(parameters, sent->handle) : NULL;
        if (!same || same->is_guarded || !same->node->queues)
            continue;
        wfx_parameter_set(parameters, same, &(wfx_value){sent->word, .number = sent->number});
        same->was_set = same->is_new;
        same->was_sent = true;
    }
}

wfx_program *wfx_runner_swap(wfx_runner *runner)
{
    wfx_program *old = runner->running;
    const int64_t clock = runner->clock;
    if (!runner->posted ||
        runner->fades_end - clock > MOST_FADES_AHEAD * (int64_t)runner->runtime.fade_frames)
        return old;
    /* The gains of a cross-fade add up to 1 only if it begins after the last has ended. The time is
     * stored first, so that it is there when the control thread finds the program gone. */
    const int64_t swap_clock = clock > runner->fades_end ? clock : runner->fades_end;
    runner->swap_clock = swap_clock;
    wfx_program *program = atomic_exchange(&runner->posted, NULL);
    if (!program)
        return old;

    wfx_schedule *schedule = program->schedule;
    schedule->swap_clock = swap_clock;
    runner->fades_end = swap_clock + program->fade_frames;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        if (step->inner && !wfx_step_is_retired(step)) {
            step->inner->swap_clock = swap_clock;
            wfx_async_set_work(wfx_async_within(step->node), &step->inner->node);
        }
    }
    if (old)
        carry_sent_values(&old->parameters, &program->parameters);
    /* The keys first glide to where their automation begins. */
    if (program->restarts_automation)
        runner->automation_origin = clock + runner->runtime.rate_hz * WFX_GLIDE_MS / 1000;
    wfx_parameters_begin(&program->parameters, runner->automation_origin, clock);
    const double beats = old ? wfx_beats_at(runner->beat_clock, clock, runner->runtime.rate_hz) : 0;
    runner->beat_clock = (wfx_beat_clock){clock, beats, program->tempo_bpm};
    wfx_parameters_locate(&program->parameters, clock, beats);
    runner->running = program;
    return program;
}

void wfx_runner_silence_non_finite(wfx_runner *runner, wfx_bus bus, size_t frames)
{
    const uint64_t count = wfx_bus_silence_non_finite(bus, frames);
    runner->not_finite += count;
    runner->runtime.has_seen_not_finite |= count > 0;
}

/* One NaN would otherwise restart the first effect. */
static wfx_bus clean_input(wfx_runner *runner, wfx_bus in, uint32_t frames)
{
    if (wfx_bus_is_finite(WFX_SIMD_PICK(wfx_mix), in, frames))
        return in;
    wfx_bus_copy(&runner->runtime.services.host, runner->clean, in, frames);
    runner->not_finite += wfx_bus_silence_non_finite(runner->clean, frames);
    return runner->clean;
}

/* Overwrites `out` with a crossover's sound, muted while part of a filter is missing. */
static void mute_while_incomplete(wfx_runner *runner, const wfx_program *program, wfx_bus out,
                                  uint32_t frames)
{
    const wfx_runtime *runtime = &runner->runtime;
    const bool lost = runtime->muted || runtime->restarted || program->lacks_gpu;
    runner->late_frames = runtime->late ? runner->late_frames + frames : 0;
    if (runtime->late || lost) {
        const bool restarts = lost || runner->late_frames > runtime->rate_hz * SHORT_MISS_MS / 1000;
        const uint64_t wrong_frames =
            restarts ? program->recovery.restart_frames : program->recovery.late_frames;
        /* The stage fades in for as long as the mute does. */
        runner->mute_frames =
            wfx_max(runner->mute_frames, frames + wrong_frames + runner->mute.fade_frames);
    }
    if (runner->mute_frames)
        wfx_concealer_miss(&runner->mute, out, frames);
    else
        wfx_concealer_play(&runner->mute, out, runner->unmuted, frames);
    runner->mute_frames -= wfx_min(runner->mute_frames, frames);
}

/* Returns whether a stage was late, or has lost a GPU that the plan still counts on. */
static bool play_piece(wfx_runner *runner, const wfx_program *program, wfx_call call)
{
    const wfx_bus out = call.out;
    const bool may_mute = program->recovery.mutes || runner->mute_frames > 0 || runner->mute.absent;
    runner->runtime.late = runner->runtime.muted = runner->runtime.restarted = false;
    call.in = clean_input(runner, call.in, call.frames);
    call.out = may_mute ? runner->unmuted : out;
    wfx_node_process(&program->schedule->node, &call);
    if (may_mute)
        mute_while_incomplete(runner, program, out, call.frames);
    if (may_mute || !program->schedule->node.is_finite)
        wfx_runner_silence_non_finite(runner, out, call.frames);
    return runner->runtime.late || (runner->runtime.muted && !program->lacks_gpu);
}

static void count_callback(wfx_runner *runner, size_t frames, bool late)
{
    if (frames > runner->longest_callback)
        runner->longest_callback = (uint32_t)wfx_min(frames, WFX_MAX_BLOCK_FRAMES);
    if (frames > 0 && runner->piece_frames % frames != 0)
        runner->uneven = true;
    if (late) {
        runner->late_blocks++;
        runner->misses += !runner->was_late;
    }
    atomic_store_explicit(&runner->was_late, late, memory_order_relaxed);
}

/* Callbacks of uneven length come in bursts, so each may take as long as the longest. */
static double deadline_of(const wfx_runner *runner, size_t frames)
{
    const double period_seconds =
        (double)wfx_max(frames, runner->longest_callback) / runner->runtime.rate_hz;
    return runner->runtime.sync ? INFINITY : wfx_seconds() + sandbox_share * period_seconds;
}

wfx_status wfx_runner_process(wfx_runner *runner, wfx_bus in, wfx_bus out, size_t frames,
                              wfx_error *err)
{
    wfx_program *program = wfx_runner_swap(runner);
    const bool live = runner->runtime.live, had_deadline = wfx_has_deadline;
    /* A chain that does nothing leaves even denormals as they are. */
    const uint32_t float_mode = live || program->alters ? wfx_flush_denormals() : wfx_float_mode();
    wfx_has_deadline = had_deadline || live;
    if (live)
        runner->runtime.deadline_seconds = deadline_of(runner, frames);

    wfx_status status = WFX_OK;
    bool late = false;
    for (size_t done = 0; done < frames && status == WFX_OK; done += runner->piece_frames) {
        const wfx_call call = {.in = wfx_bus_skip(in, done),
                               .out = wfx_bus_skip(out, done),
                               .frames = (uint32_t)wfx_min(frames - done, runner->piece_frames),
                               .clock = runner->clock,
                               .device = wfx_node_device(&program->schedule->node),
                               .err = err};
        wfx_parameters_advance(&program->parameters, call.clock, call.clock + call.frames);
        if (live)
            late |= play_piece(runner, program, call);
        else
            status = wfx_node_process(&program->schedule->node, &call);
        atomic_store_explicit(&runner->clock, call.clock + call.frames, memory_order_release);
    }
    if (live)
        count_callback(runner, frames, late);
    wfx_has_deadline = had_deadline;
    wfx_set_float_mode(float_mode);
    return status;
}

void wfx_runner_rewind(wfx_runner *runner)
{
    runner->posted = runner->running = NULL;
    runner->clock = 0;
    runner->fades_end = 0;
    runner->automation_origin = 0;
    runner->late_blocks = runner->misses = runner->not_finite = 0;
    runner->late_frames = runner->mute_frames = 0;
    runner->runtime.has_seen_not_finite = false;
}

bool wfx_program_is_idle(const wfx_program *program)
{
    const wfx_schedule *schedule = program->schedule;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++)
        if ((step->node->users == 1 && wfx_async_backlog(step->node) > 0) ||
            (step->inner && step->inner->node.users == 1 && step->node->users > 1 &&
             wfx_async_uses(wfx_async_within(step->node), &step->inner->node)))
            return false;
    return true;
}

void wfx_program_destroy(wfx_program *program)
{
    if (!program)
        return;
    wfx_node_release(program->schedule ? &program->schedule->node : NULL);
    wfx_parameters_release(&program->parameters);
    free(program);
}
