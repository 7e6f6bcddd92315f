/* Each effect is tested alone, so that plugins and built-in effects get the same test. If it is
 * linear and time-invariant, then delaying, attenuating and inverting the input noise does the same
 * to the output. */
#include "host/cli/check/linearity.h"

#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/base/memory.h"
#include "host/cli/check/probe.h"
#include "host/cli/print.h"
#include "host/graph/entry.h"

enum { NOISE_MS = 250, LATER_MS = 37, MOST_TAIL_SECONDS = 2 };

/* +24 dBFS, over any ceiling. */
static const float loud_level = 16, weaker = -1.0f / 64;

/* -60 dB, which moves a curve by 0.01 dB. */
static const double error_share = 1e-6;

/* These are linear whatever their keys say, and some cannot run outside their chain. */
static bool needs_no_trial(const wfx_placement *place)
{
    static const char *const names[] = {
        "binaural", "channels", "convolve", "copy",  "crossover", "delay", "eq",  "gain",
        "group",    "matrix",   "mix",      "plate", "room",      "take",  "tap", NULL};
    return !place->entry->plugin && wfx_word_find(names, place->effect) != WFX_NO_WORD;
}

typedef struct trial {
    wfx_processor *processor;
    size_t noise_frames, later_frames;
    wfx_bus in, first, second;
} trial;

static wfx_status play_noise(const trial *self, float level, size_t start_frame, wfx_bus out,
                             wfx_error *err)
{
    uint64_t seed = 1;
    memset(self->in.f32, 0, wfx_bus_bytes(self->in));
    for (size_t channel = 0; channel < self->in.channels; channel++)
        for (size_t i = 0; i < self->noise_frames; i++)
            wfx_bus_f32(self->in, channel)[start_frame + i] = level * (float)wfx_noise_next(&seed);
    return cli_probe(self->processor, self->in, 0, out, err);
}

typedef enum verdict { NOT_LINEAR, SILENT, LINEAR } verdict;

/* Both signals begin with silence, in which a plugin's controls can settle. */
static wfx_status try_level(const trial *self, float level, verdict *out, wfx_error *err)
{
    wfx_status status = play_noise(self, level, self->noise_frames, self->first, err);
    if (status == WFX_OK)
        status = play_noise(self, weaker * level, self->noise_frames + self->later_frames,
                            self->second, err);
    double error = 0, energy = 0;
    for (size_t channel = 0; channel < self->first.channels; channel++) {
        for (size_t i = 0; i + self->later_frames < self->first.stride; i++) {
            const double want = weaker * wfx_bus_f32(self->first, channel)[i];
            const double slip = wfx_bus_f32(self->second, channel)[i + self->later_frames] - want;
            error += slip * slip;
            energy += want * want;
        }
    }
    *out = error > error_share * energy ? NOT_LINEAR : energy > 0 ? LINEAR : SILENT;
    return status;
}

static wfx_status try_alone(const cli_line *line, const wfx_placement *place, uint32_t rate_hz,
                            verdict *loud, verdict *quiet, wfx_error *err)
{
    wfx_entry alone = *place->entry;
    alone.next = NULL;
    alone.host[WFX_KEY_SIDECHAIN] = (wfx_value){0};
    const wfx_graph_spec spec = {.first = &alone};
    const cli_processor_request request =
        cli_request_for(line, &spec, (wfx_stream){rate_hz, place->inputs});
    trial self = {.noise_frames = (size_t)rate_hz * NOISE_MS / 1000,
                  .later_frames = (size_t)rate_hz * LATER_MS / 1000};
    wfx_status status = cli_processor_create(line, &request, &self.processor, err);
    if (status != WFX_OK)
        return status;

    const wfx_plan *plan = wfx_processor_plan(self.processor);
    const size_t in_frames = 2 * self.noise_frames + self.later_frames;
    const size_t out_frames = in_frames + plan->latency_frames +
                              wfx_min(plan->tail_frames, (size_t)MOST_TAIL_SECONDS * rate_hz);
    self.in = wfx_memory_bus(WFX_DOMAIN_F32, place->inputs, in_frames);
    self.first = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, out_frames);
    self.second = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, out_frames);
    status = self.in.f32 && self.first.f32 && self.second.f32
                 ? try_level(&self, loud_level, loud, err)
                 : wfx_out_of_memory(err);
    if (status == WFX_OK && *loud == NOT_LINEAR)
        status = try_level(&self, CLI_QUIET_LEVEL, quiet, err);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.first.f32);
    wfx_memory_release(self.second.f32);
    wfx_processor_destroy(self.processor);
    return status;
}

static wfx_status refuse(const wfx_placement *place, wfx_error *err)
{
    const bool is_modulated = !place->entry->plugin && !strcmp(place->effect, "reverb");
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is not linear, or changes with time, so the chain has no response to "
                    "draw; add --set %s.%s",
                    place->id, place->id,
                    is_modulated           ? "modulation=0"
                    : place->entry->plugin ? "host.bypass=on"
                                           : "bypass=on");
}

wfx_status cli_check_linearity(const cli_line *line, const wfx_plan *plan, uint32_t rate_hz,
                               json_t *quiet_only, wfx_error *err)
{
    for (size_t i = 0; i < plan->placement_count; i++) {
        const wfx_placement *place = &plan->placements[i];
        if (!place->bypassed && place->entry->automation)
            return wfx_fail(
                err, WFX_ERR_CONTENT,
                "%s: is automated, so the chain has no fixed response to draw; give its "
                "keys fixed values with --set",
                place->id);
        if (place->bypassed || needs_no_trial(place))
            continue;
        verdict loud = LINEAR, quiet = LINEAR;
        const wfx_status status = try_alone(line, place, rate_hz, &loud, &quiet, err);
        if (status != WFX_OK)
            return status;
        if (quiet != LINEAR)
            return refuse(place, err);
        if (loud == NOT_LINEAR)
            json_array_append_new(quiet_only, cli_json_text(place->id));
    }
    return WFX_OK;
}
