#include "host/card/player.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/base/library.h"
#include "host/base/silence.h"
#include "kernels/cpu/bus.h"
#include "kernels/cpu/simd.h"

typedef struct metered_bus {
    wfx_bus bus;
    _Atomic float peaks[WFX_MAX_METERS];
} metered_bus;

struct wfx_player {
    wfx_player_options options;
    uint32_t capacity_frames;
    metered_bus in, out;
    wfx_bus all_outputs; /* those of `out`, and then the buses */
    wfx_bus bus_outputs[WFX_MAX_BUS_OUTPUTS];
    wfx_bus mean;

    /* The audio thread's own. Positions are in frames. */
    uint64_t position, end;
    uint64_t sound_end; /* where a tail of unknown length last sounded, or WFX_ENDLESS */
    uint64_t rings_until;
    wfx_ramp fade_in, fade_out;

    _Atomic uint64_t tail_frames, unknown_tail_frames, gap_frames;
    _Atomic uint64_t frames, xruns, clipped, busy_nanoseconds;
    atomic_bool stopping, ended, rings;
};

static void learn_tail(wfx_player *player)
{
    uint64_t known_frames = 0, whole_frames = 0, gap_frames = 0;
    for (size_t i = 0; wfx_sides_chain(player->options.sides, i); i++) {
        const wfx_plan *plan = wfx_processor_plan(wfx_sides_chain(player->options.sides, i));
        const uint64_t frames = plan->latency_frames + plan->tail_frames;
        known_frames = wfx_max(known_frames, frames - plan->unknown_tail_frames);
        whole_frames = wfx_max(whole_frames, frames);
        gap_frames = wfx_max(gap_frames, plan->gap_frames);
    }
    player->tail_frames = whole_frames;
    player->unknown_tail_frames = whole_frames - known_frames;
    player->gap_frames = gap_frames;
}

wfx_status wfx_player_create(const wfx_player_options *options, wfx_player **out, wfx_error *err)
{
    *out = NULL;
    wfx_player *player = calloc(1, sizeof *player);
    if (!player)
        return wfx_out_of_memory(err);
    const uint32_t capacity =
        (uint32_t)wfx_max(options->callback_frames, WFX_LEAST_CAPACITY_FRAMES);
    player->options = *options;
    player->capacity_frames = capacity;
    player->end = options->duration_frames;
    player->sound_end = WFX_ENDLESS;
    const wfx_processor *processor = wfx_sides_processor(options->sides, 0);
    const wfx_plan *plan = wfx_processor_plan(processor);
    player->in.bus = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_inputs, capacity);
    player->all_outputs = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, capacity);
    player->out.bus = wfx_bus_slice(player->all_outputs, 0,
                                    (uint32_t)wfx_figure_of(processor, WFX_FIGURE_OUTPUTS));
    for (size_t i = 0; i < options->bus_recording_count; i++)
        player->bus_outputs[i] = wfx_bus_slice(
            player->all_outputs, plan->bus_outputs[i].first_channel, plan->bus_outputs[i].channels);
    player->mean = wfx_memory_bus(WFX_DOMAIN_F32, 1, capacity);
    /* The card's input is already sounding, so without a fade it would begin with a click. */
    wfx_ramp_aim(&player->fade_in, 1, options->fade_frames);
    player->fade_out.end = 1;
    if (!player->in.bus.f32 || !player->out.bus.f32 || !player->mean.f32) {
        wfx_player_destroy(player);
        return wfx_out_of_memory(err);
    }
    learn_tail(player);
    *out = player;
    return WFX_OK;
}

static uint32_t meter_count(const metered_bus *metered)
{
    return metered->bus.channels <= WFX_MAX_METERS ? metered->bus.channels : 1;
}

/* Returns the peak of all the channels. */
static float meter(metered_bus *metered, uint32_t frames)
{
    const uint32_t count = meter_count(metered), width = metered->bus.channels / count;
    float most = 0;
    for (uint32_t i = 0; i < count; i++) {
        const float peak =
            WFX_SIMD_PICK(wfx_bus)->peak(wfx_bus_slice(metered->bus, i, width), frames);
        if (peak > metered->peaks[i])
            metered->peaks[i] = peak;
        most = fmaxf(most, peak);
    }
    return most;
}

/* Returns how many samples were beyond full scale. */
static uint64_t clamp(wfx_bus bus, uint32_t frames)
{
    uint64_t clipped = 0;
    for (uint32_t channel = 0; channel < bus.channels; channel++) {
        float *samples = wfx_bus_f32(bus, channel);
        for (uint32_t i = 0; i < frames; i++) {
            const bool clips = fabsf(samples[i]) > 1;
            samples[i] = clips ? copysignf(1, samples[i]) : samples[i];
            clipped += clips;
        }
    }
    return clipped;
}

static void apply_ramp(const wfx_ramp *gain, wfx_bus bus, uint32_t frames)
{
    for (uint32_t channel = 0; (gain->frames_left || gain->end != 1) && channel < bus.channels;
         channel++)
        for (uint32_t i = 0; i < frames; i++)
            wfx_bus_f32(bus, channel)[i] *= (float)wfx_ramp_at(gain, i);
}

static void gather(wfx_player *player, const float *const *in, uint32_t start, uint32_t frames)
{
    const wfx_player_options *options = &player->options;
    uint32_t got = 0; /* of the longest file */
    for (size_t index = 0, first = 0; index <= options->bus_input_count; index++) {
        const wfx_player_input input = index
                                           ? options->bus_inputs[index - 1]
                                           : (wfx_player_input){options->playback, options->inputs};
        const wfx_bus to = wfx_bus_slice(player->in.bus, first, input.channels.count);
        first += to.channels;
        if (input.playback) {
            got = (uint32_t)wfx_max(
                got, wfx_playback_pull(input.playback, input.channels, to, frames, options->sync));
            continue;
        }
        for (uint32_t i = 0; i < to.channels; i++)
            memcpy(wfx_bus_f32(to, i), in[wfx_channel_map_at(input.channels, i)] + start,
                   frames * sizeof(float));
        apply_ramp(&player->fade_in, to, frames);
    }
    wfx_ramp_advance(&player->fade_in, frames);
    if (!options->playback || got == frames || player->end != WFX_ENDLESS)
        return;
    const uint64_t tail_frames = player->tail_frames, unknown = player->unknown_tail_frames;
    player->end = player->position + got + tail_frames;
    if (unknown)
        player->sound_end = player->end - wfx_min(unknown, tail_frames);
}

/* Brings the end forward once a tail of unknown length has fallen silent. */
static void follow_tail(wfx_player *player, uint32_t frames)
{
    const uint64_t now = player->position + frames;
    if (now <= player->sound_end)
        return;
    if (wfx_bus_sounds(player->all_outputs, frames))
        player->sound_end = now;
    if (now - player->sound_end >= player->gap_frames)
        player->end = wfx_min(player->end, now);
}

static void scatter(const wfx_player *player, float *const *out, uint32_t start, uint32_t frames)
{
    const wfx_channel_map map = player->options.outputs;
    const wfx_bus bus = player->out.bus;
    for (uint32_t i = 0; i < map.count; i++)
        memcpy(out[wfx_channel_map_at(map, i)] + start, wfx_bus_f32(bus, i % bus.channels),
               frames * sizeof(float));
}

/* Fades the frames from `first` on, which lie past the end. */
static void fade_past_end(wfx_player *player, uint32_t first, uint32_t frames)
{
    const double fade_frames = player->options.fade_frames;
    for (uint32_t frame = first; frame < frames; frame++) {
        const double past = (double)(player->position + frame - player->end + 1);
        const float gain = (float)fmax(0, 1 - past / fade_frames);
        for (uint32_t channel = 0; channel < player->out.bus.channels; channel++)
            wfx_bus_f32(player->out.bus, channel)[frame] *= gain;
    }
    player->ended = player->position + frames >= player->end + player->options.fade_frames;
}

static void record(wfx_player *player, uint32_t frames)
{
    const wfx_player_options *options = &player->options;
    const wfx_bus out = player->out.bus;
    for (uint32_t i = 0; options->records_mono && i < frames; i++)
        player->mean.f32[i] = (wfx_bus_f32(out, 0)[i] + wfx_bus_f32(out, 1)[i]) / 2;
    if (options->recording)
        wfx_recording_push(options->recording, options->records_mono ? player->mean : out, frames,
                           options->sync);
    if (options->monitor)
        wfx_monitor_hear(options->monitor, player->in.bus, out, frames, options->sync);
    for (size_t i = 0; i < options->bus_recording_count; i++)
        wfx_recording_push(options->bus_recordings[i], player->bus_outputs[i], frames,
                           options->sync);
}

static void process_piece(wfx_player *player, uint32_t frames)
{
    const wfx_player_options *options = &player->options;
    if (meter(&player->in, frames) > 0)
        player->rings_until = player->position + frames + player->tail_frames;
    player->rings = player->position < player->rings_until;
    wfx_sides_process(options->sides, player->in.bus, player->all_outputs, frames);
    apply_ramp(&player->fade_out, player->all_outputs, frames);
    wfx_ramp_advance(&player->fade_out, frames);
    if (meter(&player->out, frames) > 1)
        player->clipped += clamp(player->out.bus, frames);
    follow_tail(player, frames);

    const uint32_t kept =
        (uint32_t)wfx_min(frames, player->end - wfx_min(player->position, player->end));
    record(player, kept);
    player->frames += kept;
    if (kept < frames)
        fade_past_end(player, kept, frames);
    player->position += frames;
}

static void count_time(wfx_player *player, double seconds, uint32_t frames)
{
    const wfx_player_options *options = &player->options;
    player->busy_nanoseconds += (uint64_t)(1e9 * seconds);
    if (options->monitor)
        wfx_monitor_time(options->monitor, seconds, frames);
    if (options->timed && !player->ended)
        options->timed(options->timed_context, seconds);
}

void wfx_player_process(wfx_player *player, const float *const *in, float *const *out,
                        uint32_t frames, bool xrun)
{
    const double started = wfx_seconds();
    if (player->fade_out.end == 0 && player->fade_out.frames_left == 0)
        player->ended = true;
    if (player->stopping && player->fade_out.end != 0)
        wfx_ramp_aim(&player->fade_out, 0, player->options.fade_frames);
    if (xrun && !player->ended)
        player->xruns++;
    uint32_t done = 0;
    while (done < frames && !player->ended) {
        const uint32_t piece = (uint32_t)wfx_min(frames - done, player->capacity_frames);
        gather(player, in, done, piece);
        process_piece(player, piece);
        scatter(player, out, done, piece);
        done += piece;
    }
    const wfx_channel_map map = player->options.outputs;
    for (uint32_t i = 0; i < map.count && done < frames; i++)
        memset(out[wfx_channel_map_at(map, i)] + done, 0, (frames - done) * sizeof(float));
    count_time(player, wfx_seconds() - started, frames);
}

void wfx_player_fade_out(wfx_player *player)
{
    player->stopping = true;
}

static wfx_meters take_meters(metered_bus *metered, float ceiling)
{
    wfx_meters meters = {.count = meter_count(metered)};
    for (uint32_t i = 0; i < meters.count; i++)
        meters.peaks[i] = fminf(atomic_exchange(&metered->peaks[i], 0), ceiling);
    return meters;
}

wfx_player_status wfx_player_poll(wfx_player *player)
{
    learn_tail(player);
    const bool ended = player->ended; /* first, so that the counts that go with it are final */
    return (wfx_player_status){.frames = player->frames,
                               .xruns = player->xruns,
                               .clipped = player->clipped,
                               .busy_seconds = 1e-9 * (double)player->busy_nanoseconds,
                               .ended = ended,
                               .rings = player->rings,
                               .in = take_meters(&player->in, INFINITY),
                               .out = take_meters(&player->out, 1)};
}

void wfx_player_destroy(wfx_player *player)
{
    if (!player)
        return;
    wfx_memory_release(player->in.bus.f32);
    wfx_memory_release(player->out.bus.f32);
    wfx_memory_release(player->mean.f32);
    free(player);
}
