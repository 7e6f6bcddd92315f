#include "host/batch/batch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/batch/collisions.h"
#include "host/batch/records.h"
#include "host/batch/shift.h"
#include "host/engine/choice.h"
#include "host/graph/phrase.h"

/* While one job waits for the GPU, the others read and write. More would only fill its memory. */
enum { JOBS_PER_GPU = 4 };

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Files that share IRs follow each other, and so do those that share a kit, and a plan. The longest
 * go first, so that the workers end together. */
static int by_kit_then_length(const void *first, const void *second)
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

/* Estimates all `files` as one long job, so that the choice depends neither on the shard nor on
 * what is skipped. */
static wfx_status choose_backend(wfx_shift *shift, const wfx_item *typical, size_t files,
                                 wfx_plan *plan, wfx_error *err)
{
    const wfx_batch_options *options = shift->options;
    wfx_kit *kit = shift->typical_kit =
        wfx_kit_create(typical, wfx_shift_chain_listener(shift, true), NULL);
    if (!kit)
        return wfx_out_of_memory(err);
    /* The error is reported for the files that use this chain. Other files may have a chain that
     * works. */
    if (wfx_kit_open(kit, shift->cores, err) != WFX_OK)
        return WFX_OK;

    const uint64_t tail_frames =
        wfx_tail_frames(&options->sound, kit->stream.rate_hz,
                        kit->rack.shape.tail_frames - kit->rack.unknown_tail_frames);
    const wfx_request request = {.block_frames = options->sound.block_frames,
                                 .job_frames = typical->frames + files * tail_frames};
    const unsigned gpu = options->gpu == WFX_EVERY_GPU ? 0 : (unsigned)options->gpu;
    wfx_device *devices[WFX_BACKEND_COUNT] = {0};
    plan->threads = shift->cores;
    plan->placements = calloc(kit->rack.count + 1, sizeof *plan->placements);
    const wfx_status status = plan->placements
                                  ? wfx_choose_backend(&kit->rack, request, gpu, plan, devices, err)
                                  : wfx_out_of_memory(err);
    free(plan->placements);
    wfx_fleet_adopt(&shift->fleet, plan->backend, devices[plan->backend]);
    return status;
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

static wfx_status open_devices(wfx_shift *shift, size_t pending, wfx_error *err)
{
    bool named[WFX_BACKEND_COUNT] = {0};
    named[shift->backend] = true;
    for (const wfx_variant *variant = shift->list->variants; variant; variant = variant->next)
        if (variant->wanted)
            find_backends(variant->spec->first, named);

    const size_t most = wfx_min(pending, shift->options->jobs ? shift->options->jobs : SIZE_MAX);
    const wfx_rack *auto_rack = shift->typical_kit ? &shift->typical_kit->rack : NULL;
    wfx_status status = WFX_OK;
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT && status == WFX_OK; backend++)
        if (named[backend])
            status = wfx_fleet_open(&shift->fleet, backend, shift->options->gpu, most,
                                    backend == shift->backend ? auto_rack : NULL, err);
    return status;
}

static unsigned count_jobs(const wfx_shift *shift, size_t pending)
{
    const uint64_t gpus = wfx_fleet_width(&shift->fleet);
    const uint64_t usual =
        gpus ? gpus * wfx_min(wfx_divide_up(shift->cores, gpus), JOBS_PER_GPU) : shift->cores;
    return (unsigned)wfx_min(pending, shift->options->jobs ? shift->options->jobs : usual);
}

static void announce(const wfx_shift *shift, const char *reason)
{
    wfx_phrase devices = {0};
    for (size_t backend = 0; backend < WFX_BACKEND_COUNT; backend++)
        for (size_t i = 0; i < shift->fleet.counts[backend]; i++)
            wfx_phrase_add(&devices, ", %s", shift->fleet.berths[backend][i].device->info.name);
    wfx_tell(shift->options->observer.listener, WFX_NOTE, "back end: %s (%u at once%s)%s%s",
             wfx_backend_names[shift->backend], shift->jobs, devices.text,
             *reason ? ", chosen by auto: " : "", reason);
}

static wfx_status render_pending(wfx_shift *shift, const wfx_item *typical, size_t files,
                                 wfx_error *err)
{
    const wfx_list *list = shift->list;
    size_t pending = 0;
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        pending += item->outcome == WFX_OUTCOME_PENDING;
        shift->total_samples += item->outcome == WFX_OUTCOME_PENDING ? wfx_item_samples(item) : 0;
    }
    if (pending == 0)
        return WFX_OK;
    shift->untaken_samples = shift->total_samples;
    qsort(list->items, list->count, sizeof *list->items, by_kit_then_length);

    wfx_plan plan = {.backend = WFX_BACKEND_CPU};
    wfx_status status =
        typical->variant ? choose_backend(shift, typical, files, &plan, err) : WFX_OK;
    if (shift->backend == WFX_BACKEND_AUTO)
        shift->backend = plan.backend;
    if (status == WFX_OK)
        status = open_devices(shift, pending, err);
    if (status == WFX_OK)
        status = wfx_records_create(list, err);
    if (status != WFX_OK)
        return status;

    wfx_records_remove_abandoned(list);
    shift->jobs = count_jobs(shift, pending);
    announce(shift, plan.reason);
    return wfx_shift_spread(shift, shift->jobs, wfx_worker_run, err);
}

wfx_status wfx_batch_run(wfx_list *list, const wfx_batch_options *options, wfx_backend *backend,
                         wfx_error *err)
{
    wfx_shift shift = {.list = list,
                       .options = options,
                       .cores = options->threads ? options->threads : wfx_core_count(),
                       .backend = options->sound.backend,
                       .hashed = {.lock = PTHREAD_MUTEX_INITIALIZER},
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    wfx_status status = wfx_collisions_check(list, err);
    if (status != WFX_OK)
        return status;

    const size_t files = list->count;
    const wfx_item typical = shift.backend == WFX_BACKEND_AUTO
                                 ? wfx_prescan_typical(list, options->sound.rate_hz)
                                 : (wfx_item){0};
    wfx_list_shard(list, options->shard, options->shard_count);
    wfx_fleet_init(&shift.fleet);
    status = wfx_prescan_items(&shift, err);
    if (status == WFX_OK)
        status = render_pending(&shift, &typical, files, err);
    qsort(list->items, list->count, sizeof *list->items, by_output);

    *backend = shift.backend;
    wfx_kit_release(shift.kit);
    wfx_kit_release(shift.typical_kit);
    wfx_fleet_release(&shift.fleet);
    wfx_hashed_files_release(&shift.hashed);
    tdestroy(shift.told, free);
    return status;
}
