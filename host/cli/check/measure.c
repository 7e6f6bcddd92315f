#include "host/cli/check/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/cli/check/probe.h"
#include "host/graph/entry.h"

enum {
    /* These two keep the page under 25 MB. */
    MAX_CHANNELS = 256,
    MAX_PATHS = 4096,
    /* And these the memory under 2 GiB. */
    MAX_FRAMES = 1 << 21,
    MAX_TAPS = 1 << 27,
    /* A tail that is cut off must have died away by so many frames before. */
    END_FRAMES = MAX_FRAMES / 8,
    /* Of silence before the impulse, in which a plugin's controls can settle. */
    SETTLING_MS = 250,
};

/* Relative to a path's peak: samples under -180 dB are dropped, and a tail under -100 dB may be cut
 * off. */
static const float kept_share = 1e-9f, ended_share = 1e-5f;

typedef struct measurement {
    wfx_chain_response *response;
    float level;
    size_t start_frame, latency_frames;
    bool is_cut;
    size_t paths, taps;
} measurement;

static wfx_status keep_path(measurement *self, const float *samples, size_t frames,
                            wfx_path_response *out, wfx_error *err)
{
    float peak = 0, last_peak = 0;
    for (size_t i = 0; i < frames; i++) {
        peak = fmaxf(peak, fabsf(samples[i]));
        last_peak = i + END_FRAMES < frames ? 0 : fmaxf(last_peak, fabsf(samples[i]));
    }
    if (!isnormal(kept_share * peak))
        return WFX_OK;
    if (self->is_cut && last_peak > ended_share * peak)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the response lasts over %.0f s, which is too long to draw; shorten the "
                        "chain's tail",
                        floor((double)(MAX_FRAMES - END_FRAMES) / self->response->rate_hz));
    size_t first = 0;
    while (first + 1 < frames && fabsf(samples[first]) < kept_share * peak)
        first++;
    while (first + 1 < frames && fabsf(samples[frames - 1]) < kept_share * peak)
        frames--;
    frames -= first;
    self->taps += frames;
    if (++self->paths > MAX_PATHS || self->taps > MAX_TAPS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "a report holds %d paths from an input to an output, of %d frames in all; "
                        "end the chain with 'channels pick=' to draw some of the outputs",
                        MAX_PATHS, MAX_TAPS);

    *out = (wfx_path_response){calloc(frames + 1, sizeof(float)), frames,
                               (int64_t)first - (int64_t)self->latency_frames};
    for (size_t i = 0; out->taps && i < frames; i++)
        out->taps[i] = samples[first + i] / self->level;
    return out->taps ? WFX_OK : wfx_out_of_memory(err);
}

static bool has_bands(const wfx_plan *plan, uint32_t inputs)
{
    bool found = plan->is_crossover && plan->outputs > inputs;
    for (size_t i = 0; i < plan->placement_count; i++)
        found |= !plan->placements[i].bypassed && !strcmp(plan->placements[i].effect, "crossover");
    return found;
}

static bool has_plugin(const wfx_plan *plan)
{
    bool found = false;
    for (size_t i = 0; i < plan->placement_count; i++)
        found |= plan->placements[i].entry->plugin != NULL;
    return found;
}

wfx_status cli_measure_response(wfx_processor *processor, wfx_stream input, float level,
                                wfx_chain_response *out, wfx_error *err)
{
    const wfx_plan *plan = wfx_processor_plan(processor);
    const uint32_t inputs = plan->all_inputs, outputs = plan->outputs;
    *out = (wfx_chain_response){input.rate_hz, inputs, outputs,
                                .has_bands = has_bands(plan, input.channels)};
    if (inputs > MAX_CHANNELS || outputs > MAX_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "a report holds %d inputs and %d outputs, not %u and %u; check a part of "
                        "the chain",
                        MAX_CHANNELS, MAX_CHANNELS, inputs, outputs);

    measurement self = {out, level, has_plugin(plan) ? input.rate_hz * SETTLING_MS / 1000 : 0,
                        plan->latency_frames, .is_cut = plan->tail_frames >= MAX_FRAMES};
    const size_t frames = self.latency_frames + wfx_min(plan->tail_frames + 1, MAX_FRAMES);
    const wfx_bus impulse = wfx_memory_bus(WFX_DOMAIN_F32, 1, self.start_frame + 1);
    const wfx_bus heard = wfx_memory_bus(WFX_DOMAIN_F32, outputs, self.start_frame + frames);
    out->paths = calloc((size_t)inputs * outputs, sizeof *out->paths);
    wfx_status status = impulse.f32 && heard.f32 && out->paths ? WFX_OK : wfx_out_of_memory(err);
    for (uint32_t from = 0; from < inputs && status == WFX_OK; from++) {
        impulse.f32[self.start_frame] = level;
        status = cli_probe(processor, impulse, from, heard, err);
        for (size_t to = 0; to < outputs && status == WFX_OK; to++)
            status = keep_path(&self, wfx_bus_f32(heard, to) + self.start_frame, frames,
                               &out->paths[to * inputs + from], err);
    }
    wfx_memory_release(impulse.f32);
    wfx_memory_release(heard.f32);
    return status;
}

void cli_response_release(wfx_chain_response *response)
{
    for (size_t i = 0; response->paths && i < (size_t)response->inputs * response->outputs; i++)
        free(response->paths[i].taps);
    free(response->paths);
}
