#include "effects/binaural/paths.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/common/reverberation.h"
#include "effects/common/self_test.h"
#include "kernels/gpu/programs.h"

enum { LEAST_STEP_FRAMES = 64, MOST_STEPS_PER_SECOND = 250 };

typedef struct player {
    const wfx_binaural *effect;
    const wfx_path *convolver;
    const wfx_turn_filter *turn_filter; /* NULL if the head cannot turn */
    void *convolver_state, *turner_state;
    wfx_ramp yaw; /* as at the end of the present step */
    wfx_turn_piece piece;
    bool has_played;
} player;

static uint32_t step_frames(const wfx_binaural *effect)
{
    uint32_t frames = LEAST_STEP_FRAMES;
    while (frames * MOST_STEPS_PER_SECOND < effect->rings.rate_hz)
        frames *= 2;
    return frames;
}

/* The host passes on a change only between blocks, so a block may not be longer than a step. */
static void plan(const wfx_binaural *effect, const wfx_path *convolver, const wfx_request *request,
                 wfx_stage *stage)
{
    const wfx_filter *filter = &effect->base.filter;
    convolver->plan(filter, request, stage);
    if (!effect->rings.taps)
        return;
    if (!request->exact && stage->block_frames > step_frames(effect)) {
        convolver->plan(filter, &(wfx_request){step_frames(effect), .exact = true}, stage);
        stage->block_frames = step_frames(effect);
        stage->partitions = (uint32_t)wfx_divide_up(filter->frames, stage->block_frames);
        stage->streamed_bytes_per_frame = 0;
    }
    const size_t past_frames = effect->rings.first_frame + effect->rings.frames;
    stage->flops_per_frame += 2.0 * filter->route_count * (double)effect->rings.frames;
    stage->fixed_bytes += sizeof(float) * 2 * (filter->inputs + filter->route_count) * past_frames;
}

static void plan_reference(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    plan(effect, &wfx_convolver_reference, request, stage);
}

static void plan_cpu(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    plan(effect, ((const wfx_binaural *)effect)->cpu, request, stage);
}

static void plan_gpu(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_binaural *self = effect;
    plan(self, self->gpu, request, stage);
    if (self->rings.taps) {
        stage->fixed_bytes += wfx_rings_tap_count(&self->rings) * sizeof(float);
        stage->bytes_per_frame += sizeof(float) * 2 * self->base.filter.inputs;
    }
}

uint64_t wfx_binaural_largest_buffer(const void *effect, const wfx_stage *stage,
                                     uint32_t max_frames)
{
    const wfx_binaural *self = effect;
    return wfx_max(self->largest_buffer(effect, stage, max_frames),
                   wfx_rings_tap_count(&self->rings) * sizeof(float));
}

static wfx_status start(const wfx_binaural *effect, const wfx_path *convolver,
                        const wfx_turn_filter *turn_filter, const wfx_setup *setup, void **state,
                        wfx_error *err)
{
    player *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (player){effect, convolver, effect->rings.taps ? turn_filter : NULL,
                     .yaw = {.end = effect->yaw},
                     .piece = {.to_yaw = effect->yaw, .step_frames = step_frames(effect)}};
    const wfx_status status = convolver->start(effect, setup, &self->convolver_state, err);
    return status == WFX_OK && self->turn_filter
               ? turn_filter->start(effect, setup, &self->turner_state, err)
               : status;
}

static wfx_status start_reference(const void *effect, const wfx_setup *setup, void **state,
                                  wfx_error *err)
{
    return start(effect, &wfx_convolver_reference, &wfx_turn_reference, setup, state, err);
}

static wfx_status start_cpu(const void *effect, const wfx_setup *setup, void **state,
                            wfx_error *err)
{
    return start(effect, ((const wfx_binaural *)effect)->cpu, &wfx_turn_cpu, setup, state, err);
}

static wfx_status start_gpu(const void *effect, const wfx_setup *setup, void **state,
                            wfx_error *err)
{
    return start(effect, ((const wfx_binaural *)effect)->gpu, &wfx_turn_gpu, setup, state, err);
}

static void begin_piece(player *self, uint32_t most_frames)
{
    wfx_turn_piece *piece = &self->piece;
    if (piece->done_frames == 0) {
        piece->from_yaw = piece->to_yaw;
        piece->to_yaw = wfx_yaw_wrapped(wfx_ramp_at(&self->yaw, piece->step_frames - 1));
        wfx_ramp_advance(&self->yaw, piece->step_frames);
    }
    const bool rests = !self->yaw.frames_left && piece->from_yaw == piece->to_yaw &&
                       piece->to_yaw == wfx_yaw_wrapped(self->yaw.end);
    piece->frames = rests ? most_frames
                          : (uint32_t)wfx_min(most_frames, piece->step_frames - piece->done_frames);
    piece->is_turned = piece->from_yaw != self->effect->yaw || piece->to_yaw != self->effect->yaw;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    player *self = state;
    wfx_turn_piece *piece = &self->piece;
    wfx_status status = self->convolver->process(self->convolver_state, in, out, frames, err);
    for (uint32_t done = 0; self->turn_filter && done < frames && status == WFX_OK;
         done += piece->frames) {
        begin_piece(self, frames - done);
        piece->in = wfx_bus_skip(in, done);
        piece->out = wfx_bus_skip(out, done);
        status = self->turn_filter->add(self->turner_state, piece, err);
        piece->done_frames = (piece->done_frames + piece->frames) % piece->step_frames;
    }
    self->has_played = true;
    return status;
}

/* It goes the shorter way round. Once there is sound, even a jump is faded over a step. */
static void glide(void *state, size_t param, const wfx_value *yaw, uint32_t frames)
{
    (void)param;
    player *self = state;
    const double now = self->yaw.end - self->yaw.step * self->yaw.frames_left;
    self->yaw = (wfx_ramp){.end = yaw->number - remainder(yaw->number - now, WFX_DEGREES)};
    wfx_ramp_aim(&self->yaw, yaw->number, frames);
    if (!self->has_played && frames == 0)
        self->piece.to_yaw = wfx_yaw_wrapped(yaw->number);
}

static wfx_status reset(void *state, wfx_error *err)
{
    player *self = state;
    self->has_played = false;
    self->piece.done_frames = 0;
    self->yaw.frames_left = 0;
    self->piece.to_yaw = wfx_yaw_wrapped(self->yaw.end);
    const wfx_status status = self->convolver->reset(self->convolver_state, err);
    return status == WFX_OK && self->turn_filter ? self->turn_filter->reset(self->turner_state, err)
                                                 : status;
}

static void stop(void *state)
{
    player *self = state;
    if (self->turner_state)
        self->turn_filter->stop(self->turner_state);
    if (self->convolver_state)
        self->convolver->stop(self->convolver_state);
    free(self);
}

const wfx_path wfx_binaural_reference = {plan_reference, start_reference, process, stop,
                                         .glide = glide};
const wfx_path wfx_binaural_cpu = {plan_cpu, start_cpu, process, stop, reset, .glide = glide};
const wfx_path wfx_binaural_gpu = {plan_gpu, start_gpu, process, stop, reset, .glide = glide};

/* The host frees a part's effect in one call, so the filter's arrays follow the structure. */
static bool make_part_turn(const wfx_binaural *whole, wfx_part *part)
{
    wfx_filter *cut = part->effect;
    const size_t response_bytes = cut->response_count * sizeof *cut->responses;
    const size_t route_bytes = cut->route_count * sizeof *cut->routes;
    wfx_binaural *own = malloc(sizeof *own + response_bytes + route_bytes);
    if (!own)
        return false;
    *own = *whole;
    own->base = (wfx_impulse_effect){.filter = *cut};
    wfx_filter *filter = &own->base.filter;
    filter->responses = memcpy(own + 1, cut->responses, response_bytes);
    filter->routes = memcpy(filter->responses + cut->response_count, cut->routes, route_bytes);
    own->cpu = part->cpu;
    own->gpu = part->gpu;
    own->largest_buffer = part->largest_buffer;
    own->first_ear = part->first_output;
    free(cut);

    part->effect = own;
    part->cpu = &wfx_binaural_cpu;
    part->gpu = &wfx_binaural_gpu;
    part->largest_buffer = wfx_binaural_largest_buffer;
    return true;
}

wfx_status wfx_binaural_split(const void *effect, const wfx_split_request *request,
                              wfx_part **parts, size_t *count, wfx_error *err)
{
    const wfx_binaural *self = effect;
    const wfx_status status = wfx_convolver_split(effect, request, parts, count, err);
    for (size_t i = 0; status == WFX_OK && self->rings.taps && i < *count; i++)
        if ((*parts)[i].slack_frames == 0 && !make_part_turn(self, &(*parts)[i]))
            return wfx_out_of_memory(err);
    return status;
}

/* The head turns through 0 degrees and comes to rest, with more taps than one tile holds. */
static wfx_status run_self_test(const wfx_host *host, wfx_gpu *gpu, double *residual_db,
                                wfx_error *err)
{
    enum { BLOCK_FRAMES = 64, CALL_FRAMES = 5 * BLOCK_FRAMES };
    wfx_response silence = {&(double){0}, 1, .gain = 1};
    wfx_route routes[] = {{0, 0, 0}, {1, 1, 0}};
    const wfx_rings rings = {2, 8000, .first_frame = 3, .frames = TURN_THREADS + 5};
    wfx_binaural effect = {.base.filter = {2, WFX_EARS, &silence, 1, routes, 2, 1},
                           .rings = rings,
                           .sources = {{0, 30}, {1, 250}},
                           .yaw = 10.25,
                           .gpu = &wfx_convolver_gpu};
    effect.rings.taps = malloc(wfx_rings_tap_count(&rings) * sizeof(double));
    if (!effect.rings.taps)
        return wfx_out_of_memory(err);
    uint64_t seed = 1;
    for (size_t i = 0; i < wfx_rings_tap_count(&rings); i++)
        effect.rings.taps[i] = wfx_random_next(&seed) - 0.5;

    const wfx_path_test test = {.effect = &effect,
                                .gpu_path = &wfx_binaural_gpu,
                                .reference_path = &wfx_binaural_reference,
                                .channels = WFX_EARS,
                                .block_frames = BLOCK_FRAMES,
                                .call_frames = CALL_FRAMES,
                                .calls = 2,
                                .glides = &(wfx_test_glide){.number = -40.5, .frames = CALL_FRAMES},
                                .glide_count = 1};
    const wfx_status status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    free(effect.rings.taps);
    return status;
}

const wfx_self_test wfx_turn_self_test = {&wfx_gpu_turn, -110, run_self_test};
