#include "host/batch/batch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/library.h"
#include "host/batch/batch_run.h"
#include "host/batch/collisions.h"
#include "host/batch/records.h"
#include "host/graph/phrase.h"

/* While one job waits for the GPU, the others read and write. More would only fill its memory. */
enum { JOBS_PER_GPU = 4 };

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Sorts files that share IRs next to each other, and among them those that share effects and a
 * plan. The longest go first, so that the workers finish together. */
static int by_chain_then_length(const void *first, const void *second)
{
    const wfx_item *a = first, *b = second;
    const int orders[] = {
        memcmp(&a->variant->print.files, &b->variant->print.files, sizeof(wfx_digest)),
        compare(a->stream.rate_hz, b->stream.rate_hz),
        compare(a->stream.channels, b->stream.channels),
        memcmp(&a->layout, &b->layout, sizeof a->layout),
        compare(a->variant->index, b->variant->index),
        compare(b->frames, a->frames)};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->out, b->out);
}

static int by_output(const void *a, const void *b)
{
    return strcmp(((const wfx_item *)a)->out, ((const wfx_item *)b)->out);
}

static unsigned first_gpu(const wfx_batch_run *run)
{
    return run->options->gpu == WFX_EVERY_GPU ? 0 : (unsigned)run->options->gpu;
}

/* Estimates all `files` as one long job, so that the choice depends neither on the shard nor on
 * what is skipped. NULL if the chain fails: its own files will say why, and others may have a chain
 * that works. */
static wfx_processor *plan_as_one_job(const wfx_batch_run *run, wfx_item typical, size_t files)
{
    wfx_processor *on_cpu, *chosen = NULL;
    wfx_error err;
    if (wfx_run_plan(run, &typical, WFX_BACKEND_CPU, first_gpu(run), run->cores, NULL, &on_cpu,
                     &err) != WFX_OK)
        return NULL;
    const wfx_plan *plan = wfx_processor_plan(on_cpu);
    typical.frames += (files - 1) * wfx_tail_frames(&run->options->sound, typical.stream.rate_hz,
                                                    plan->tail_frames - plan->unknown_tail_frames);
    wfx_run_plan(run, &typical, WFX_BACKEND_AUTO, first_gpu(run), run->cores, NULL, &chosen, &err);
    wfx_processor_destroy(on_cpu);
    return chosen;
}

static void find_backends(const wfx_entry *entry, bool named[WFX_BACKEND_COUNT])
{
    for (; entry; entry = entry->next) {
        if (entry->host[WFX_KEY_BYPASS].number != 0)
            continue;
        named[entry->host[WFX_KEY_BACKEND].word] = true;
        find_backends(entry->members, named);
    }
}

/* If auto chose the back end, a further GPU that cannot run the typical item is skipped. */
static wfx_status add_further_gpus(wfx_batch_run *run, wfx_backend backend, const wfx_item *typical,
                                   size_t most, wfx_error *err)
{
    wfx_status status = WFX_OK;
    wfx_device_info info;
    wfx_error refusal;
    for (unsigned index = 1;
         status == WFX_OK && run->gpus.count < wfx_min(most, WFX_MAX_BATCH_GPUS) &&
         wfx_device_describe(backend, index, &info, &refusal) == WFX_OK;
         index++) {
        wfx_processor *trial = NULL;
        if (wfx_batch_gpus_should_add(&run->gpus, &info) &&
            (!typical->variant ||
             wfx_run_plan(run, typical, backend, index, 1, NULL, &trial, &refusal) == WFX_OK))
            status = wfx_batch_gpus_open(&run->gpus, run->context, backend, index, err);
        wfx_processor_destroy(trial);
    }
    return status;
}

/* A worker passes one GPU index to both GPU back ends, so if both are used, it is the first GPU. */
static wfx_status open_gpus(wfx_batch_run *run, const wfx_item *typical, size_t pending,
                            wfx_error *err)
{
    bool named[WFX_BACKEND_COUNT] = {0};
    named[run->backend] = true;
    for (const wfx_variant *variant = run->list->variants; variant; variant = variant->next)
        if (variant->wanted)
            find_backends(variant->spec->first, named);
    const bool both = named[WFX_BACKEND_CUDA] && named[WFX_BACKEND_OPENCL];
    const wfx_backend backend = named[WFX_BACKEND_CUDA] ? WFX_BACKEND_CUDA : WFX_BACKEND_OPENCL;
    if (!named[backend])
        return WFX_OK;

    const size_t most = wfx_min(pending, run->options->jobs ? run->options->jobs : SIZE_MAX);
    const wfx_status status =
        wfx_batch_gpus_open(&run->gpus, run->context, backend, first_gpu(run), err);
    if (status == WFX_OK && both)
        return wfx_batch_gpus_open(NULL, run->context, WFX_BACKEND_OPENCL, first_gpu(run), err);
    return status == WFX_OK && run->options->gpu == WFX_EVERY_GPU
               ? add_further_gpus(run, backend, typical, most, err)
               : status;
}

static unsigned count_jobs(const wfx_batch_run *run, size_t pending)
{
    const uint64_t gpus = run->gpus.count;
    const uint64_t usual =
        gpus ? gpus * wfx_min(wfx_divide_up(run->cores, gpus), JOBS_PER_GPU) : run->cores;
    return (unsigned)wfx_min(pending, run->options->jobs ? run->options->jobs : usual);
}

static void announce(const wfx_batch_run *run, const char *reason)
{
    wfx_phrase devices = {0};
    for (size_t i = 0; i < run->gpus.count; i++)
        wfx_phrase_add(&devices, ", %s", run->gpus.all[i].info.name);
    wfx_tell(run->options->observer.listener, WFX_NOTE, "back end: %s (%u at once%s)%s%s",
             wfx_backend_names[run->backend], run->jobs, devices.text,
             *reason ? ", chosen by auto: " : "", reason);
}

static wfx_status render_pending(wfx_batch_run *run, const wfx_item *typical, size_t files,
                                 wfx_error *err)
{
    const wfx_list *list = run->list;
    size_t pending = 0;
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        pending += item->outcome == WFX_OUTCOME_PENDING;
        run->total_samples += item->outcome == WFX_OUTCOME_PENDING ? wfx_item_samples(item) : 0;
    }
    if (pending == 0)
        return WFX_OK;
    run->untaken_samples = run->total_samples;
    qsort(list->items, list->count, sizeof *list->items, by_chain_then_length);

    /* This processor keeps the effects open, so that the workers share their files. */
    wfx_processor *estimate = typical->variant ? plan_as_one_job(run, *typical, files) : NULL;
    const wfx_plan *plan = wfx_processor_plan(estimate);
    if (run->backend == WFX_BACKEND_AUTO)
        run->backend = plan ? plan->backend : WFX_BACKEND_CPU;
    wfx_status status = open_gpus(run, typical, pending, err);
    if (status == WFX_OK)
        status = wfx_records_create(list, err);
    if (status == WFX_OK) {
        wfx_records_remove_abandoned(list);
        run->jobs = count_jobs(run, pending);
        announce(run, plan ? plan->reason : "");
        status = wfx_run_spread(run, run->jobs, wfx_worker_run, err);
    }
    wfx_processor_destroy(estimate);
    return status;
}

wfx_status wfx_batch_render(wfx_list *list, const wfx_batch_options *options, wfx_backend *backend,
                            wfx_error *err)
{
    wfx_batch_run run = {
        .list = list,
        .options = options,
        .cores = options->threads ? options->threads : wfx_core_count(),
        .backend = options->sound.backend,
        .gpus = {.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER},
        .hashed = {.lock = PTHREAD_MUTEX_INITIALIZER},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .planned = PTHREAD_COND_INITIALIZER};
    wfx_status status = wfx_collisions_check(list, err);
    if (status != WFX_OK)
        return status;

    const size_t files = list->count;
    const wfx_item typical = run.backend == WFX_BACKEND_AUTO
                                 ? wfx_prescan_typical(list, options->sound.rate_hz)
                                 : (wfx_item){0};
    wfx_list_shard(list, options->shard, options->shard_count);
    status = wfx_checked(wfx_context_create(&run.context), err);
    if (status == WFX_OK)
        status = wfx_prescan_items(&run, err);
    if (status == WFX_OK)
        status = render_pending(&run, &typical, files, err);
    qsort(list->items, list->count, sizeof *list->items, by_output);

    *backend = run.backend;
    wfx_context_destroy(run.context);
    wfx_hashed_files_release(&run.hashed);
    tdestroy(run.told, free);
    return status;
}
