/* Uniformly partitioned overlap-save in float32, several blocks at a time on all threads. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/convolver/history.h"
#include "effects/convolver/partition.h"

enum {
    /* A larger transform is far beyond the L2 cache, and costs more than it saves. */
    MAX_PARTITION_FRAMES = 65536,
    /* Every call reads all the spectra from memory once, so it should use each several times. But
     * the caller's buses grow with it. */
    BATCH_BLOCKS = 8,
    MAX_BATCH_FRAMES = 1 << 18,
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
    wfx_filter_spectra *spectra;
    wfx_history history;
    size_t block_frames;
    bool looks_ahead;
    bool by_channel;      /* whether each thread takes whole channels */
    size_t group_outputs; /* outputs that are processed together */
    size_t *first_route;  /* of each output, and one past the last */
    float *sums;          /* by output (of the group, unless it looks ahead), then block */
    float *last_blocks;   /* by input */
    size_t calls;
} convolver;

/* One call's work on one group of outputs, and the inputs that it is the first to need. */
typedef struct batch {
    const convolver *self;
    wfx_bus in, out;
    float *sums;
    size_t blocks;
    size_t first_input, inputs;
    size_t first_output, outputs;
    size_t task_blocks; /* transforms per task */
    size_t task_bins;   /* bins multiplied per task */
} batch;

static bool looks_ahead(wfx_stage stage, uint32_t max_frames)
{
    return max_frames == stage.block_frames && stage.block_frames >= WFX_LONG_SPECTRUM_FRAMES &&
           stage.partitions >= 2 * AHEAD_BLOCKS;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_filter *filter = effect;
    wfx_partition_plan(filter, request, WFX_FFT_MIN_FRAMES, MAX_PARTITION_FRAMES, stage);
    stage->batch_frames = (uint32_t)wfx_min(BATCH_BLOCKS * stage->block_frames, MAX_BATCH_FRAMES);

    const uint64_t spectrum_bytes = wfx_spectrum_stride(stage->block_frames) * sizeof(float);
    const uint64_t spectra =
        (uint64_t)(filter->response_count + filter->inputs) * stage->partitions +
        (looks_ahead(*stage, request->block_frames) ? filter->outputs * AHEAD_BLOCKS : 0);
    stage->fixed_bytes = spectra * spectrum_bytes;
    stage->bytes_per_frame =
        (filter->inputs + 1) * wfx_divide_up(spectrum_bytes, stage->block_frames);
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
        wfx_history_store(&self->history, input, block, block ? newer - frames : last, newer);
        /* Only the first block's task touches it, so there is no race. */
        if (block == 0)
            memcpy(last, newer + (work->blocks - 1) * frames, frames * sizeof *last);
    }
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
    return work->sums + (first + block) * self->spectra->stride;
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

    for (size_t block = 0; block < blocks; block += WFX_PASS_BLOCKS) {
        wfx_products products = {
            .sums = sums_of(work, output, block),
            .blocks = wfx_min(blocks - block, WFX_PASS_BLOCKS),
            .first_bin = task % slices * work->task_bins,
            .bins = work->task_bins,
            .add = turn > 0,
        };
        wfx_terms terms = {.first_block = block,
                           .stored_blocks = work->blocks,
                           .partitions = turn ? turn : SIZE_MAX};
        for (size_t route = routes[0]; route < routes[1]; route++) {
            terms.route = &self->filter->routes[route];
            wfx_history_multiply(&self->history, terms, &products);
        }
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

typedef void task_loop(const wfx_host *host, size_t count, wfx_task *task, void *context);

/* Going group by group keeps the fresh spectra and their sums in cache between the three steps. */
static void run_group(batch *work, task_loop *loop)
{
    const convolver *self = work->self;
    loop(self->host, wfx_divide_up(work->inputs * work->blocks, work->task_blocks),
         transform_inputs, work);
    loop(self->host, work->outputs * (self->block_frames / work->task_bins), multiply_slice, work);
    loop(self->host, wfx_divide_up(work->outputs * work->blocks, work->task_blocks),
         transform_outputs, work);
}

static void loop_alone(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t index = 0; index < count; index++)
        task(context, index, 0);
}

static void run_channel(void *context, size_t channel, unsigned thread)
{
    batch own = *(const batch *)context;
    own.first_input = own.first_output = channel;
    own.inputs = own.outputs = 1;
    own.sums += thread * own.blocks * own.self->spectra->stride;
    wfx_history_borrow(&own.self->history, channel, own.blocks, thread);
    run_group(&own, loop_alone);
    wfx_history_give_back(&own.self->history, channel, own.blocks, thread);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    convolver *self = state;
    const wfx_host *host = self->host;
    batch work = {.self = self,
                  .in = in,
                  .out = out,
                  .sums = self->sums,
                  .blocks = frames / self->block_frames,
                  .task_blocks = wfx_divide_up(TASK_FRAMES, self->block_frames),
                  .task_bins = self->block_frames};
    const size_t passes = wfx_divide_up(self->filter->route_count * self->spectra->partitions,
                                        self->filter->outputs * WFX_PASS_PARTITIONS);
    while (work.task_bins > 256 && work.task_bins * work.blocks * passes > TASK_FRAMES)
        work.task_bins /= 2;

    if (self->by_channel)
        host->parallel(host, self->filter->outputs, run_channel, &work);
    else
        for (advance(&work); work.outputs > 0; advance(&work))
            run_group(&work, host->parallel);
    wfx_history_advance(&self->history, work.blocks);
    self->calls++;
    return WFX_OK;
}

/* With enough channels that share no input, each thread can take whole channels. That needs no
 * barrier between the three steps, and no spectrum moves between cores. A call of one block may be
 * live, where tasks must stay short. */
static bool goes_by_channel(const wfx_filter *filter, const wfx_setup *setup)
{
    bool apart = filter->route_count == filter->outputs;
    for (size_t i = 0; apart && i < filter->route_count; i++)
        apart = filter->routes[i].input == i;
    return apart && filter->outputs >= TASKS_PER_THREAD * setup->host->threads &&
           setup->max_frames > setup->stage.block_frames;
}

static size_t count_group_outputs(const convolver *self, size_t max_blocks)
{
    if (self->by_channel)
        return self->host->threads;
    const size_t busy_blocks =
        self->host->threads * TASKS_PER_THREAD * wfx_divide_up(TASK_FRAMES, self->block_frames);
    return wfx_min(self->filter->outputs, wfx_divide_up(busy_blocks, max_blocks));
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const wfx_host *host = setup->host;
    const size_t frames = setup->stage.block_frames;
    convolver *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    const size_t max_blocks = setup->max_frames / frames;
    *self = (convolver){.host = host,
                        .filter = filter,
                        .block_frames = frames,
                        .looks_ahead = looks_ahead(setup->stage, setup->max_frames),
                        .by_channel = goes_by_channel(filter, setup)};
    self->group_outputs = count_group_outputs(self, max_blocks);
    const wfx_status status = wfx_filter_spectra_acquire(filter, setup, &self->spectra, err);
    if (status != WFX_OK)
        return status;
    if (!wfx_history_init(&self->history, filter, self->spectra, setup, self->by_channel))
        return wfx_out_of_memory(err);

    const size_t sum_count =
        self->looks_ahead ? filter->outputs * AHEAD_BLOCKS : self->group_outputs * max_blocks;
    self->first_route = calloc(filter->outputs + 1, sizeof *self->first_route);
    self->sums = host->allocate(sum_count * self->spectra->stride * sizeof(float));
    self->last_blocks = host->allocate(filter->inputs * frames * sizeof(float));
    if (!self->first_route || !self->sums || !self->last_blocks)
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
    wfx_history_release(&self->history, self->host);
    wfx_filter_spectra_release(self->spectra, self->host);
    free(self->first_route);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    convolver *self = state;
    self->calls = 0;
    if (self->looks_ahead)
        memset(self->sums, 0,
               self->filter->outputs * AHEAD_BLOCKS * self->spectra->stride * sizeof(float));
    wfx_history_clear(&self->history);
    memset(self->last_blocks, 0, self->filter->inputs * self->block_frames * sizeof(float));
    return WFX_OK;
}

const wfx_path wfx_convolver_cpu = {plan, start, process, stop, .reset = reset};
