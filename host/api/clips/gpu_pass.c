/* Between stages a clip keeps its latency, and has room for the whole chain's tail. So each effect
 * gets the same input as it would in one processor. */
#include "host/api/clips/gpu_pass.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/api/clips/gpu_finite.h"
#include "host/api/clips/gpu_sounds.h"
#include "host/api/clips/gpu_stages.h"
#include "host/api/clips/host_pass.h"
#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/context/self_tests.h"
#include "host/run/mixer.h"

/* A step does some of the work, and sets `next` when it has finished. */
typedef wfx_status step(wfx_gpu_pass *self, double deadline, wfx_error *err);

struct wfx_gpu_pass {
    wfx_clip_chain *chain;
    wfx_section whole;
    wfx_array in;
    step *next; /* NULL once it is done */
    wfx_gpu_event *callers_work;
    wfx_gpu_sounds sounds;
    wfx_clip_survey survey;

    /* By clip. Both are NULL if the whole chain runs on the host. */
    wfx_clip_window *windows; /* whose `first` is the latency so far */
    wfx_clip_extent *extents;

    /* The current stage. `work.in` is the sound so far. */
    wfx_clip_stage stage;
    wfx_gpu_stage work;
    wfx_clip_request request;
    wfx_clip_processor in_turn;
    wfx_array on_host;
    wfx_host_pass *host_pass;
};

static step begin_stage;

static void release_signal(const wfx_gpu_pass *self, wfx_gpu_signal *signal)
{
    wfx_gpu *gpu = &self->work.gpu.device->gpu;
    gpu->release(gpu, signal->buffer);
    signal->buffer = NULL;
}

static void release_stage(wfx_gpu_pass *self)
{
    wfx_processor_destroy(self->in_turn.processor);
    wfx_host_pass_destroy(self->host_pass);
    wfx_memory_release(self->on_host.data);
    self->in_turn.processor = NULL;
    self->host_pass = NULL;
    self->on_host.data = NULL;
    release_signal(self, &self->work.in);
}

static void end_stage(wfx_gpu_pass *self)
{
    release_stage(self);
    self->work.in = self->work.out;
    self->work.out.buffer = NULL;
    self->next = self->windows ? begin_stage : NULL;
}

static wfx_status run_together(wfx_gpu_pass *self, double deadline, wfx_error *err)
{
    (void)deadline;
    const size_t entry = self->stage.first;
    for (size_t clip = 0; clip < self->chain->clips; clip++)
        self->windows[clip].first += self->extents[clip].latency_frames;
    const wfx_status status =
        wfx_gpu_stage_run_together(&self->work, entry, wfx_gpu_sounds_of(self->chain, entry), err);
    end_stage(self);
    return status;
}

static wfx_status run_in_turn(wfx_gpu_pass *self, double deadline, wfx_error *err)
{
    (void)deadline;
    const size_t clip = self->request.clip;
    self->request.frames = self->extents[clip].frames;
    const wfx_status status =
        wfx_gpu_stage_run_clip(&self->work, &self->in_turn, self->request, err);
    if (status != WFX_OK)
        return wfx_clip_chain_prefix_error(self->chain, clip, status, err);
    const uint64_t latency_frames = self->in_turn.processor->plan.latency_frames;
    if (latency_frames > self->extents[clip].latency_frames)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the chain has more latency on the GPU than on the CPU; use option "
                        "'backend=cpu'");
    self->windows[clip].first += latency_frames;
    if (++self->request.clip == self->chain->clips)
        end_stage(self);
    return WFX_OK;
}

static wfx_status run_on_host(wfx_gpu_pass *self, double deadline, wfx_error *err)
{
    wfx_array result = {0};
    wfx_status status = wfx_host_pass_run(self->host_pass, deadline, &result, err);
    if (!result.data)
        return status;
    for (size_t clip = 0; self->windows && clip < self->chain->clips; clip++)
        self->windows[clip].first += self->extents[clip].latency_frames;
    status = wfx_gpu_signal_upload(self->work.gpu.device, &result, &self->work.out, err);
    wfx_memory_release(result.data);
    end_stage(self);
    return status;
}

static wfx_status begin_on_host(wfx_gpu_pass *self, wfx_error *err)
{
    const wfx_status status =
        wfx_gpu_signal_download(self->work.gpu.device, &self->work.in, &self->on_host, err);
    self->next = run_on_host;
    const wfx_host_job job = {self->chain, self->on_host, self->request, self->extents};
    return status == WFX_OK ? wfx_host_pass_create(job, &self->host_pass, err) : status;
}

/* A section's speaker layout is the one that the entries before it produce. */
static wfx_status find_section(wfx_gpu_pass *self, wfx_section *out, wfx_error *err)
{
    *out = (wfx_section){self->stage.first, self->stage.end, self->whole.input};
    if (out->first == 0)
        return WFX_OK;
    wfx_clip_request request = self->survey.request;
    request.section.end = out->first;
    request.was_surveyed = true;
    wfx_clip_processor before = {0};
    const wfx_status status = wfx_clip_processor_open(&before, self->chain, request, err);
    if (status == WFX_OK)
        out->input =
            (wfx_signal_format){before.processor->plan.outputs, before.processor->plan.layout};
    wfx_processor_destroy(before.processor);
    return status;
}

static wfx_status begin_stage(wfx_gpu_pass *self, double deadline, wfx_error *err)
{
    (void)deadline;
    const wfx_clip_stage stage = self->stage =
        wfx_clip_survey_stage(&self->survey, self->stage.end);
    if (stage.kind == WFX_STAGE_NONE) {
        self->next = NULL;
        return WFX_OK;
    }
    for (size_t clip = 0; clip < self->chain->clips; clip++)
        self->extents[clip].latency_frames = wfx_clip_survey_latency(&self->survey, clip, stage);
    self->request = (wfx_clip_request){.includes_tail = true,
                                       .threads = self->chain->threads,
                                       .was_surveyed = true,
                                       .backend = WFX_BACKEND_CPU};
    const wfx_status status =
        stage.kind == WFX_STAGE_TOGETHER ? WFX_OK : find_section(self, &self->request.section, err);
    if (status != WFX_OK)
        return status;
    if (stage.kind == WFX_STAGE_ON_HOST)
        return begin_on_host(self, err);

    const wfx_instance *after = wfx_clip_survey_instance(&self->survey, 0, stage.end);
    self->work.out = (wfx_gpu_signal){self->chain->clips,
                                      after ? after->inputs
                                            : self->survey.clips->own.processor->plan.all_outputs,
                                      .frames = self->work.in.frames};
    self->next = stage.kind == WFX_STAGE_TOGETHER ? run_together : run_in_turn;
    return wfx_gpu_signal_allocate(self->work.gpu.device, &self->work.out, err);
}

static wfx_status take_input(wfx_gpu_pass *self, size_t frames, wfx_error *err)
{
    wfx_device *device = self->work.gpu.device;
    self->work.in = (wfx_gpu_signal){self->in.clips, (uint32_t)self->in.channels, .frames = frames};
    const wfx_status status = wfx_gpu_signal_allocate(device, &self->work.in, err);
    return status == WFX_OK ? wfx_gpu_signal_gather(device, &self->work.in, &self->in, 1, err)
                            : status;
}

static wfx_status run_whole_on_host(wfx_gpu_pass *self, wfx_error *err)
{
    self->request = (wfx_clip_request){.section = self->whole, .was_surveyed = self->survey.count};
    wfx_status status =
        wfx_gpu_sounds_download(&self->sounds, self->chain, self->work.gpu.device, true, err);
    if (status == WFX_OK)
        status = take_input(self, self->in.frames, err);
    return status == WFX_OK ? begin_on_host(self, err) : status;
}

/* The end of a plugin's tail is found by looking for silence, which only the host path does. */
static bool needs_host_throughout(const wfx_gpu_pass *self)
{
    for (size_t clip = 0; clip < self->chain->clips; clip++)
        if (self->survey.clips[clip].planned->processor->plan.tail_is_cap &&
            wfx_clip_chain_has_full_tail(self->chain))
            return true;
    const wfx_clip_stage first = wfx_clip_survey_stage(&self->survey, 0);
    return first.kind == WFX_STAGE_ON_HOST &&
           !wfx_clip_survey_instance(&self->survey, 0, first.end);
}

static bool has_stage_in_turn(const wfx_clip_survey *survey)
{
    wfx_clip_stage stage = {0};
    do
        stage = wfx_clip_survey_stage(survey, stage.end);
    while (stage.kind != WFX_STAGE_NONE && stage.kind != WFX_STAGE_IN_TURN);
    return stage.kind == WFX_STAGE_IN_TURN;
}

static wfx_status survey(wfx_gpu_pass *self, double deadline, wfx_error *err)
{
    const size_t clips = self->chain->clips;
    const wfx_status status = wfx_clip_survey_advance(&self->survey, deadline, err);
    if (status != WFX_OK || self->survey.count < clips)
        return status;
    if (needs_host_throughout(self))
        return run_whole_on_host(self, err);

    self->windows = calloc(clips, sizeof *self->windows);
    self->extents = calloc(clips, sizeof *self->extents);
    if (!self->windows || !self->extents)
        return wfx_out_of_memory(err);
    uint64_t longest = 0;
    for (size_t clip = 0; clip < clips; clip++) {
        const wfx_clip_processor *planned = self->survey.clips[clip].planned;
        self->windows[clip].frames = self->in.frames + wfx_clip_processor_tail(planned);
        self->extents[clip].frames =
            self->windows[clip].frames + planned->processor->plan.latency_frames;
        longest = wfx_max(longest, self->extents[clip].frames);
    }
    self->next = begin_stage;
    return take_input(self, wfx_gpu_stage_frames(longest, has_stage_in_turn(&self->survey)), err);
}

/* The caller's own work may take longer than our time-out, so it is waited for separately. */
static wfx_status await_caller(wfx_gpu_pass *self, double deadline, wfx_error *err)
{
    wfx_device *device = self->work.gpu.device;
    bool is_over;
    wfx_status status = device->wait_until(device, self->callers_work, deadline, &is_over, err);
    if (status != WFX_OK || !is_over)
        return status;
    status = wfx_run_self_test(self->chain->context, self->work.gpu, &wfx_mix_self_test, err);
    if (status == WFX_OK)
        status = wfx_gpu_check_finite(self->chain, device, &self->in, err);
    if (status != WFX_OK)
        return status;
    const int backend = self->chain->config->values[WFX_OPTION_BACKEND].word;
    if (backend != WFX_BACKEND_AUTO && backend != WFX_BACKEND_CUDA)
        return run_whole_on_host(self, err);
    self->next = survey;
    return wfx_gpu_sounds_download(&self->sounds, self->chain, device, false, err);
}

wfx_status wfx_gpu_pass_create(wfx_clip_chain *chain, wfx_section whole, wfx_array in,
                               void *cuda_stream, wfx_gpu_pass **out, wfx_error *err)
{
    wfx_gpu_pass *self = *out = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    const wfx_clip_request plans = {.section = whole,
                                    .frames = in.frames,
                                    .threads = (unsigned)wfx_max(1, chain->threads / chain->clips),
                                    .only_plans = true,
                                    .backend = WFX_BACKEND_CPU};
    *self = (wfx_gpu_pass){chain,
                           whole,
                           in,
                           await_caller,
                           .survey = {chain, .request = plans},
                           .work = {&self->survey, .cuda_stream = cuda_stream}};
    const unsigned index = (unsigned)chain->config->values[WFX_OPTION_GPU].number;
    wfx_status status =
        wfx_context_open_gpu(chain->context, WFX_BACKEND_CUDA, index, NULL, &self->work.gpu, err);
    if (status != WFX_OK)
        return status;
    wfx_device *device = self->work.gpu.device;
    device->use_stream(device, cuda_stream);
    status = device->create_event(device, &self->callers_work, err);
    return status == WFX_OK ? device->record(device, WFX_QUEUE_COMPUTE, self->callers_work, err)
                            : status;
}

wfx_status wfx_gpu_pass_run(wfx_gpu_pass *pass, double deadline, wfx_array *result, wfx_error *err)
{
    wfx_status status;
    do
        status = pass->next(pass, deadline, err);
    while (status == WFX_OK && pass->next && wfx_seconds() < deadline);
    if (status != WFX_OK || pass->next)
        return status;

    const wfx_gpu_signal *sound = &pass->work.in;
    *result = (wfx_array){NULL, sound->clips, sound->channels, pass->windows ? 0 : sound->frames,
                          .on_gpu = true};
    for (size_t clip = 0; pass->windows && clip < sound->clips; clip++)
        result->frames = wfx_max(result->frames, pass->windows[clip].frames);
    wfx_clip_survey_release(&pass->survey, 1);
    return WFX_OK;
}

static void leave_gpu(wfx_gpu_pass *self)
{
    wfx_device *device = self->work.gpu.device;
    if (!device)
        return;
    release_stage(self);
    release_signal(self, &self->work.out);
    device->destroy_event(device, self->callers_work);
    wfx_device_close(device);
    self->work.gpu.device = NULL;
    wfx_gpu_sounds_release(&self->sounds);
}

wfx_status wfx_gpu_pass_deliver(wfx_gpu_pass *pass, const wfx_array *to, wfx_error *err)
{
    wfx_device *device = pass->work.gpu.device;
    wfx_status status = wfx_gpu_signal_scatter(device, &pass->work.in, pass->windows, to, err);
    if (status == WFX_OK)
        status = device->finish(device, err);
    leave_gpu(pass);
    return status;
}

void wfx_gpu_pass_destroy(wfx_gpu_pass *pass)
{
    if (!pass)
        return;
    leave_gpu(pass);
    wfx_clip_survey_release(&pass->survey, 0);
    free(pass->windows);
    free(pass->extents);
    free(pass);
}
