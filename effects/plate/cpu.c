/* The plate on the CPU: as a convolution where that is possible and cheaper, or else by its modes.
 */
#include <stdlib.h>

#include "effects/plate/paths.h"

/* The modes stay in the cache, and a convolution does not, so each of its flops takes longer. */
static const double convolution_slowness = 3;

typedef struct chosen_path {
    const wfx_path *path;
    void *state;
} chosen_path;

/* A convolution needs long blocks, so it is not for a caller that has asked for a block size. */
static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_plate *plate = effect;
    wfx_stage convolution = *stage;
    wfx_plate_cpu_modes.plan(plate, request, stage);
    if (request->block_frames || !request->job_frames || !wfx_plate_can_convolve(plate))
        return;
    wfx_plate_cpu_convolution.plan(plate, request, &convolution);
    if (convolution_slowness * convolution.flops_per_frame < stage->flops_per_frame)
        *stage = convolution;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    chosen_path *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->path = setup->stage.partitions ? &wfx_plate_cpu_convolution : &wfx_plate_cpu_modes;
    return self->path->start(effect, setup, &self->state, err);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const chosen_path *self = state;
    return self->path->process(self->state, in, out, frames, err);
}

static void stop(void *state)
{
    chosen_path *self = state;
    if (self->state)
        self->path->stop(self->state);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const chosen_path *self = state;
    return self->path->reset(self->state, err);
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    const chosen_path *self = state;
    self->path->glide(self->state, param, value, frames);
}

const wfx_path wfx_plate_cpu = {plan, start, process, stop, reset, .glide = glide};
