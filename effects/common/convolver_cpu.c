/* Uniformly partitioned overlap-save in float32, several blocks at a time on all threads. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/common/partition.h"
#include "effects/common/spectra.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/simd.h"

enum {
    /* A larger transform falls out of the L2 cache, and costs more than the partitions it saves. */
    MAX_PARTITION_FRAMES = 32768,
    /* Every call reads all the spectra from memory once, so it should use each several times. */
    BATCH_BLOCKS = 8,
    /* Partitions summed in one pass: few enough for the L1 cache, and for float32's rounding. */
    PASS_PARTITIONS = 32,
    PASS_BLOCKS = 16,
    /* Hardware prefetchers follow only a few spectra at once, and long ones come from memory at
     * half speed without them. But each pass rounds the sums, so an output gets only so many. */
    STREAM_PARTITIONS = 4,
    STREAM_FRAMES = 512,
    STREAM_PASSES = 32,
    /* A call of one block would use each spectrum once. So an output looks ahead: one call sums all
     * that is known of this many blocks, and the next calls add only what has come since. */
    AHEAD_BLOCKS = 4,
    /* Less work than this is not worth handing to another thread. */
    TASK_FRAMES = 16384,
    TASKS_PER_THREAD = 4,
};

typedef struct convolver {
    const wfx_host *host;
    const wfx_filter *filter;
    wfx_spectra *spectra;
    const wfx_multiply_kernels *multiply;
    size_t block_frames, partitions, max_blocks;
    size_t pass_partitions;
    bool looks_ahead;
    size_t stride;        /* floats from one spectrum to the next */
    size_t slots;         /* in each input's ring of spectra */
    size_t group_outputs; /* outputs worked on together */
    size_t *first_route;  /* of each output, and one past the last */

    float *input_spectra; /* by input, then slot */
    bool *sounding;       /* likewise; the spectrum of silence is neither computed nor stored */
    float *sums;          /* by output (of the group, unless it looks ahead), then block */
    float *last_blocks;   /* by input */
    size_t next_slot;
    size_t calls;
} convolver;

/* One call's work on one group of outputs, and the inputs that it is the first to need. */
typedef struct batch {
    const convolver *self;
    wfx_bus in, out;
    size_t blocks;
    size_t first_input, inputs;
    size_t first_output, outputs;
    size_t task_blocks; /* transforms per task */
    size_t task_bins;   /* bins multiplied per task */
} batch;

static bool looks_ahead(wfx_stage stage, uint32_t max_frames)
{
    return max_frames == stage.block_frames && stage.block_frames >= STREAM_FRAMES &&
           stage.partitions >= 2 * AHEAD_BLOCKS;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_filter *filter = effect;
    wfx_partition_plan(filter, request, WFX_FFT_MIN_FRAMES, MAX_PARTITION_FRAMES, stage);
    stage->batch_frames = BATCH_BLOCKS * stage->block_frames;

    const uint64_t frame_bytes =
        sizeof(float) *
        wfx_divide_up(2 * stage->block_frames + WFX_SPECTRUM_PADDING, stage->block_frames);
    const uint64_t spectra =
        (uint64_t)(filter->response_count + filter->inputs) * stage->partitions +
        (looks_ahead(*stage, request->block_frames) ? filter->outputs * AHEAD_BLOCKS : 0);
    stage->fixed_bytes = spectra * (2 * stage->block_frames + WFX_SPECTRUM_PADDING) * sizeof(float);
    stage->bytes_per_frame = (filter->inputs + 1) * frame_bytes;
}

static const float *input_spectrum(const convolver *self, size_t input, size_t slot)
{
    const size_t index = input * self->slots + slot;
    return self->sounding[index] ? self->input_spectra + index * self->stride
                                 : self->spectra->silence;
}

static bool sounds(const convolver *self, const float *block)
{
    const void *bytes = block;
    return memcmp(bytes, self->spectra->silence, self->block_frames * sizeof *block) != 0;
}

/* The blocks of a task, as a range of (channel * blocks + block). */
static size_t task_end(const batch *work, size_t task, size_t channels)
{
    return wfx_min((task + 1) * work->task_blocks, channels * work->blocks);
}

static void transform_inputs(void *context, size_t task, unsigned thread)
{
    (void)thread;
    const batch *work = context;
    const convolver *self = work->self;
    const size_t frames = self->block_frames;

    for (size_t i = task * work->task_blocks; i < task_end(work, task, work->inputs); i++) {
        const size_t input = work->first_input + i / work->blocks;
        const size_t block = i % work->blocks;
        const float *newer = wfx_bus_f32(work->in, input) + block * frames;
        float *last = self->last_blocks + input * frames;
        const float *older = block ? newer - frames : last;
        const size_t index = input * self->slots + (self->next_slot + block) % self->slots;
        self->sounding[index] = sounds(self, newer) || sounds(self, older);
        if (self->sounding[index])
            self->spectra->fft->forward(self->spectra->twiddles, frames,
                                        self->input_spectra + index * self->stride, older, newer);
        /* Only the first block's task touches it, so there is no race. */
        if (block == 0)
            memcpy(last, newer + (work->blocks - 1) * frames, frames * sizeof *last);
    }
}

/* Leaves out the partitions at either end that meet only silence: for a short sound, most do. */
static void trim(const convolver *self, wfx_products *products)
{
    size_t first = 0, end = products->blocks + products->partitions - 1;
    while (first < end && products->inputs[first] == self->spectra->silence)
        first++;
    while (first < end && products->inputs[end - 1] == self->spectra->silence)
        end--;

    const size_t overlap = products->blocks - 1;
    const size_t oldest = wfx_min(first > overlap ? first - overlap : 0, products->partitions - 1);
    const size_t newest = wfx_min(end, products->partitions);
    products->inputs += oldest;
    products->filter += (products->partitions - newest) * self->stride;
    products->partitions = newest - oldest;
}

/* Adds a route's partitions below `limit` to `products`, whose sums start at `block` of the call.
 */
static void multiply_route(const batch *work, const wfx_route *route, size_t block, size_t limit,
                           wfx_products *products)
{
    const convolver *self = work->self;
    const wfx_response *response = &self->filter->responses[route->response];
    const size_t first = response->delay_frames / self->block_frames;
    size_t end = wfx_divide_up(response->delay_frames + response->frames, self->block_frames);
    const float *inputs[PASS_BLOCKS + PASS_PARTITIONS];

    for (end = wfx_min(end, limit); end > first; products->add = true) {
        products->inputs = inputs;
        products->partitions = wfx_min(end - first, self->pass_partitions);
        size_t slot = (self->next_slot + block + self->slots + 1 - end) % self->slots;
        for (size_t i = 0; i < products->blocks + products->partitions - 1; i++) {
            const bool to_come = block + i + 1 >= end + work->blocks;
            inputs[i] = to_come ? self->spectra->silence : input_spectrum(self, route->input, slot);
            slot = slot + 1 < self->slots ? slot + 1 : 0;
        }
        end -= products->partitions;
        products->filter =
            self->spectra->responses + (route->response * self->partitions + end) * self->stride;
        trim(self, products);
        self->multiply->sum_products(products);
    }
    products->inputs = NULL;
}

/* Calls since the output last looked ahead. Outputs take turns, which evens out the load. */
static size_t turn_of(const batch *work, size_t output)
{
    const convolver *self = work->self;
    return self->looks_ahead ? (self->calls + work->first_output + output) % AHEAD_BLOCKS : 0;
}

/* `output` counts within the group. */
static float *sums_of(const batch *work, size_t output, size_t block)
{
    const convolver *self = work->self;
    const size_t first = self->looks_ahead
                             ? (work->first_output + output) * AHEAD_BLOCKS + turn_of(work, output)
                             : output * work->blocks;
    return self->sums + (first + block) * self->stride;
}

static void multiply_slice(void *context, size_t task, unsigned thread)
{
    (void)thread;
    const batch *work = context;
    const convolver *self = work->self;
    const size_t slices = self->block_frames / work->task_bins;
    const size_t output = task / slices, turn = turn_of(work, output);
    const size_t *routes = self->first_route + work->first_output + output;
    const size_t blocks = self->looks_ahead && turn == 0 ? AHEAD_BLOCKS : work->blocks;

    for (size_t block = 0; block < blocks; block += PASS_BLOCKS) {
        wfx_products products = {
            .sums = sums_of(work, output, block),
            .stride = self->stride,
            .blocks = wfx_min(blocks - block, PASS_BLOCKS),
            .first_bin = task % slices * work->task_bins,
            .bins = work->task_bins,
            .add = turn > 0,
        };
        for (size_t route = routes[0]; route < routes[1]; route++)
            multiply_route(work, &self->filter->routes[route], block, turn ? turn : SIZE_MAX,
                           &products);
    }
}

static void transform_outputs(void *context, size_t task, unsigned thread)
{
    (void)thread;
    const batch *work = context;
    const convolver *self = work->self;

    for (size_t i = task * work->task_blocks; i < task_end(work, task, work->outputs); i++) {
        float *out = wfx_bus_f32(work->out, work->first_output + i / work->blocks);
        self->spectra->fft->inverse(self->spectra->twiddles, self->block_frames,
                                    out + i % work->blocks * self->block_frames,
                                    sums_of(work, i / work->blocks, i % work->blocks));
    }
}

/* Moves on to the next group of outputs. Inputs are transformed in order, as late as possible. */
static void advance(batch *work)
{
    const convolver *self = work->self;
    work->first_input += work->inputs;
    work->first_output += work->outputs;
    work->outputs = wfx_min(self->group_outputs, self->filter->outputs - work->first_output);

    size_t end = work->first_input;
    const size_t *routes = self->first_route + work->first_output;
    for (size_t route = routes[0]; route < routes[work->outputs]; route++)
        if (self->filter->routes[route].input >= end)
            end = self->filter->routes[route].input + 1;
    work->inputs = end - work->first_input;
}

/* Going group by group keeps the fresh spectra and their sums in cache between the three steps. */
static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    convolver *self = state;
    const wfx_host *host = self->host;
    batch work = {.self = self,
                  .in = in,
                  .out = out,
                  .blocks = frames / self->block_frames,
                  .task_blocks = wfx_divide_up(TASK_FRAMES, self->block_frames),
                  .task_bins = self->block_frames};
    const size_t passes = wfx_divide_up(self->filter->route_count * self->partitions,
                                        self->filter->outputs * PASS_PARTITIONS);
    while (work.task_bins > 256 && work.task_bins * work.blocks * passes > TASK_FRAMES)
        work.task_bins /= 2;

    for (advance(&work); work.outputs > 0; advance(&work)) {
        host->parallel(host, wfx_divide_up(work.inputs * work.blocks, work.task_blocks),
                       transform_inputs, &work);
        host->parallel(host, work.outputs * (self->block_frames / work.task_bins), multiply_slice,
                       &work);
        host->parallel(host, wfx_divide_up(work.outputs * work.blocks, work.task_blocks),
                       transform_outputs, &work);
    }
    self->next_slot = (self->next_slot + work.blocks) % self->slots;
    self->calls++;
    return WFX_OK;
}

static size_t size_passes(const wfx_filter *filter, wfx_stage stage)
{
    if (stage.block_frames < STREAM_FRAMES)
        return PASS_PARTITIONS;
    const size_t passes =
        wfx_max(1, (stage.partitions + STREAM_PARTITIONS / 2) / STREAM_PARTITIONS);
    const size_t terms = wfx_divide_up(filter->route_count * stage.partitions, filter->outputs);
    return wfx_min(PASS_PARTITIONS, wfx_max(wfx_divide_up(stage.partitions, passes),
                                            wfx_divide_up(terms, STREAM_PASSES)));
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const wfx_host *host = setup->host;
    const size_t frames = setup->stage.block_frames;
    convolver *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    *self = (convolver){.host = host,
                        .filter = filter,
                        .spectra = wfx_spectra_acquire(filter, setup),
                        .multiply = WFX_SIMD_PICK(wfx_multiply),
                        .block_frames = frames,
                        .partitions = setup->stage.partitions,
                        .pass_partitions = size_passes(filter, setup->stage),
                        .looks_ahead = looks_ahead(setup->stage, setup->max_frames),
                        .max_blocks = setup->max_frames / frames,
                        .stride = 2 * frames + WFX_SPECTRUM_PADDING};
    self->slots = self->partitions - 1 + self->max_blocks;
    const size_t busy_frames =
        host->threads * TASKS_PER_THREAD * wfx_divide_up(TASK_FRAMES, frames);
    self->group_outputs = wfx_min(filter->outputs, wfx_divide_up(busy_frames, self->max_blocks));

    const size_t sum_count =
        self->looks_ahead ? filter->outputs * AHEAD_BLOCKS : self->group_outputs * self->max_blocks;
    const size_t spectrum_bytes = self->stride * sizeof(float);
    self->first_route = calloc(filter->outputs + 1, sizeof *self->first_route);
    self->sounding = calloc(filter->inputs * self->slots, sizeof *self->sounding);
    self->input_spectra = host->allocate(filter->inputs * self->slots * spectrum_bytes);
    self->sums = host->allocate(sum_count * spectrum_bytes);
    self->last_blocks = host->allocate(filter->inputs * frames * sizeof(float));
    if (!self->first_route || !self->spectra || !self->sounding || !self->input_spectra ||
        !self->sums || !self->last_blocks)
        return wfx_out_of_memory(err);

    for (size_t route = 0; route < filter->route_count; route++)
        self->first_route[filter->routes[route].output + 1] = route + 1;
    return WFX_OK;
}

static void stop(void *state)
{
    convolver *self = state;
    self->host->release(self->last_blocks);
    self->host->release(self->sums);
    self->host->release(self->input_spectra);
    wfx_spectra_release(self->spectra, self->host);
    free(self->sounding);
    free(self->first_route);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    convolver *self = state;
    self->calls = 0;
    if (self->looks_ahead)
        memset(self->sums, 0, self->filter->outputs * AHEAD_BLOCKS * self->stride * sizeof(float));
    const size_t inputs = self->filter->inputs;
    memset(self->sounding, 0, inputs * self->slots * sizeof *self->sounding);
    memset(self->last_blocks, 0, inputs * self->block_frames * sizeof(float));
    return WFX_OK;
}

const wfx_path wfx_convolver_cpu = {plan, start, process, stop, .reset = reset};
