#include "host/plugins/settle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/denormals.h"

enum {
    /* Lengths are whole periods, so that an LFO starts at the same phase under every block size. */
    PERIOD_FRAMES = 4096,
    /* Many plugins smooth with a fixed coefficient per frame, so a low rate gets no fewer
     * frames. */
    LEAST_RATE_HZ = 48000,
    LONGEST_DRIFT_SECONDS = 6,
    /* Loading a file alternates between run() and other threads, a block or two for each step. */
    STEP_BLOCKS = 6,
    LEAST_BLOCKS = 4 * STEP_BLOCKS,
};

/* Every CLAP plugin of LSP's has a thread that polls every 50 ms, and most never use it. */
enum { TRIAL_POLLS = 2 };
static const double slow_polls_seconds = 0.06;

static const float noise_peak = 0.1f;
static const double steady_ratio = 1e-6; /* -120 dB */

__attribute__((noinline)) void wfx_clear_stack(void)
{
    char stack[4096];
    explicit_bzero(stack, sizeof stack);
}

static size_t second_frames(const wfx_settling *self)
{
    return wfx_max(self->setup->rate_hz, LEAST_RATE_HZ);
}

static size_t period_frames(const wfx_settling *self)
{
    return wfx_max(self->setup->block_frames, PERIOD_FRAMES);
}

/* Every main input gets `samples`, or silence for NULL. The plugin's threads are idle before and
 * after, so that each block finds the same state in every run. If `watchful`, it also looks for new
 * threads and waits for polls. Returns whether any did work. */
static bool run_block(wfx_settling *self, const float *samples, bool watchful)
{
    const wfx_plugin_info *info = self->info;
    const uint32_t frames = self->setup->block_frames;
    wfx_plugin_block block; /* too large to clear for each run */
    block.frames = frames;
    block.event_count = 0;
    block.transport = (wfx_transport){.tempo_bpm = self->setup->tempo_bpm};
    const uint32_t float_mode = wfx_flush_denormals();
    for (size_t instance = 0; instance < self->instance_count; instance++) {
        for (size_t i = 0; i < (size_t)wfx_plugin_all_inputs(info) + info->outputs; i++) {
            if (samples && i < info->inputs)
                memcpy(self->ports[i], samples, frames * sizeof(float));
            else
                memset(self->ports[i], 0, frames * sizeof(float));
        }
        wfx_clear_stack();
        info->format->run(self->instances[instance], self->ports,
                          self->ports + wfx_plugin_all_inputs(info), &block);
    }
    wfx_set_float_mode(float_mode);
    if (watchful)
        wfx_thread_watch_collect(self->watch, self->threads);
    return wfx_own_threads_wait(self->threads, watchful && !self->skips_polls,
                                &self->budget_seconds);
}

static wfx_status serve(const wfx_settling *self, bool *asked, wfx_error *err)
{
    const wfx_format *format = self->info->format;
    wfx_status status = WFX_OK;
    for (size_t i = 0; format->serve && i < self->instance_count && status == WFX_OK; i++)
        status = format->serve(self->instances[i], true, asked, err);
    return status;
}

wfx_status wfx_settle(wfx_settling *self, uint32_t extra_frames, wfx_error *err)
{
    const uint32_t block_frames = self->setup->block_frames;
    const size_t period_blocks = period_frames(self) / block_frames;
    const size_t quiet_blocks =
        wfx_max(wfx_divide_up(second_frames(self) / 2, block_frames), LEAST_BLOCKS);
    size_t end = wfx_round_up(quiet_blocks, period_blocks);
    /* Each wait for a poll takes real time, so they stop once nothing has happened for a step. */
    size_t polling_end = STEP_BLOCKS;

    wfx_thread_watch_collect(self->watch, self->threads);
    wfx_own_threads_wait(self->threads, false, &self->budget_seconds);
    bool has_work = wfx_setup_loads(self->setup);
    const double budget_seconds = self->budget_seconds;
    wfx_status status = WFX_OK;
    for (size_t block = 0; block < end + extra_frames / block_frames && status == WFX_OK; block++) {
        const bool worked = run_block(self, NULL, block < polling_end);
        has_work = has_work || worked;
        if (block + 1 == TRIAL_POLLS && !has_work &&
            budget_seconds - self->budget_seconds > slow_polls_seconds)
            self->skips_polls = true;

        /* Some plugins never stop asking, so their later requests are left, as while playing. */
        bool asked = false;
        if (block < quiet_blocks)
            status = serve(self, &asked, err);
        if (asked)
            end = wfx_round_up(block + 1 + quiet_blocks, period_blocks);
        if ((asked || worked) && block < LEAST_BLOCKS)
            polling_end = block + 1 + STEP_BLOCKS;
    }
    return status;
}

static void make_noise(float *samples, size_t frames)
{
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < frames; i++)
        samples[i] = noise_peak * (float)(2 * erand48(seed) - 1);
}

/* Plays one period, and replaces `heard` with its output. Returns the norm of the difference. */
static double play_period(wfx_settling *self, const float *noise, float *heard, double *norm)
{
    const wfx_plugin_info *info = self->info;
    const uint32_t frames = self->setup->block_frames;
    double energy = 0, change = 0;
    for (size_t done = 0; done < period_frames(self); done += frames) {
        run_block(self, noise + done, false);
        for (size_t output = 0; output < info->outputs; output++) {
            for (size_t i = 0; i < frames; i++, heard++) {
                const double sample = self->ports[wfx_plugin_all_inputs(info) + output][i];
                energy += sample * sample;
                change += (sample - *heard) * (sample - *heard);
                *heard = (float)sample;
            }
        }
    }
    *norm = sqrt(energy);
    return sqrt(change);
}

/* For a plugin that never repeats, as with an LFO or noise: the last period that changed clearly
 * more than the final ones do. */
static size_t last_large_change(const double *changes, size_t count)
{
    size_t period = count - count / 4;
    double usual = 0;
    for (size_t i = period; i < count; i++)
        usual = fmax(usual, changes[i]);
    while (period > 0 && !(changes[period] > 2 * usual))
        period--;
    return period;
}

wfx_status wfx_settle_measure(wfx_settling *self, wfx_drift *drift, wfx_error *err)
{
    const size_t frames = period_frames(self);
    const size_t most = wfx_divide_up(LONGEST_DRIFT_SECONDS * second_frames(self), frames);
    float *noise = calloc(frames * (1 + (size_t)self->info->outputs), sizeof *noise);
    double *changes = calloc(most + 1, sizeof *changes);
    const wfx_status status = noise && changes ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK) {
        make_noise(noise, frames);
        drift->silent = true;
        size_t period = 0;
        for (double norm; period < most; period++) {
            changes[period] = play_period(self, noise, noise + frames, &norm);
            drift->silent = drift->silent && norm == 0;
            if (changes[period] < steady_ratio * norm)
                break;
        }
        period = period < most ? period - 1 : last_large_change(changes, most);
        drift->frames = (uint32_t)(period * frames);
    }
    free(changes);
    free(noise);
    return status;
}
