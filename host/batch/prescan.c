#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/batch/batch_run.h"
#include "host/batch/filename.h"
#include "host/batch/records.h"

/* Every shard estimates the whole list, so it opens only a sample of the files. */
enum { TYPICAL_SAMPLES = 16 };

wfx_status wfx_item_open(const wfx_list *list, wfx_item *item, uint32_t rate_hz, wfx_inputs *out,
                         wfx_error *err)
{
    *out = (wfx_inputs){0};
    struct stat file;
    if (stat(item->in, &file) != 0 || access(item->in, R_OK) != 0)
        return wfx_filename_unreadable(item->in, errno, err);
    if (!S_ISREG(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is not an ordinary file; %s", item->in,
                        S_ISDIR(file.st_mode) ? "name the files in it" : "use render for a pipe");
    const wfx_status status = wfx_inputs_open(item->in, NULL, &list->buses, rate_hz, out, err);
    if (status != WFX_OK)
        return status;
    wfx_inputs_select(out, list->range);
    const wfx_sound_info *info = &out->info;
    item->stream = (wfx_stream){info->rate_hz, info->channels};
    item->layout = info->layout;
    item->frames = info->frames == WFX_UNKNOWN_FRAMES ? 0 : info->frames;
    return WFX_OK;
}

static wfx_status measure(const wfx_list *list, wfx_item *item, uint32_t rate_hz, wfx_error *err)
{
    wfx_inputs inputs;
    const wfx_status status = wfx_item_open(list, item, rate_hz, &inputs, err);
    wfx_inputs_close(&inputs);
    return status;
}

static double size_bytes(const wfx_item *item)
{
    struct stat file;
    return stat(item->in, &file) == 0 ? (double)file.st_size : 0;
}

wfx_item wfx_prescan_typical(const wfx_list *list, uint32_t rate_hz)
{
    const size_t step = wfx_divide_up(list->count, TYPICAL_SAMPLES);
    wfx_item typical = {0};
    double all_bytes = 0, measured_bytes = 0, measured_samples = 0;
    for (size_t i = 0; i < list->count; i++) {
        wfx_item item = list->items[i];
        const double bytes = size_bytes(&item);
        wfx_error unread;
        all_bytes += bytes;
        if (i % step != 0 || measure(list, &item, rate_hz, &unread) != WFX_OK)
            continue;
        measured_bytes += bytes;
        measured_samples += (double)wfx_item_samples(&item);
        if (!typical.variant)
            typical = item;
    }
    if (measured_bytes > 0)
        typical.frames =
            (uint64_t)(measured_samples * (all_bytes / measured_bytes) / typical.stream.channels);
    return typical;
}

static void digest_delivery(const wfx_list *list, wfx_tag_settings tags, wfx_digest *digest)
{
    const wfx_loudness_target *target = &list->target;
    const double numbers[] = {target->has_ceiling,       target->ceiling_db,
                              target->has_lufs,          target->lufs,
                              list->range.start_seconds, list->range.length_seconds};
    wfx_digest_add(digest, numbers, sizeof numbers);
    for (size_t i = 0; i < tags.count; i++)
        wfx_digest_add_text(digest, tags.texts[i]);
}

static void digest_variant(wfx_batch_run *run, wfx_variant *variant)
{
    const wfx_batch_sound *sound = &run->options->sound;
    const wfx_output_choices *choices = &sound->choices;
    wfx_error salt, err;
    wfx_error_set(&salt, "%s %s %u %u %d %d %u %d %d %a %a", sound->version,
                  wfx_backend_names[sound->backend], sound->block_frames, sound->rate_hz,
                  (int)choices->format, choices->dither, choices->bitrate, choices->clip,
                  sound->whole_tail, sound->tail_seconds, sound->tempo_bpm);
    variant->digested =
        wfx_fingerprint_spec(variant->spec, salt.message, &run->hashed, &variant->print, &err) ==
            WFX_OK &&
        wfx_fingerprint_add_buses(&run->list->buses, &run->hashed, &variant->print, &err) == WFX_OK;
    digest_delivery(run->list, choices->tags, &variant->print.whole);
    if (!variant->digested)
        variant->error = strdup(err.message);
}

static void digest_variants(wfx_batch_run *run, unsigned worker)
{
    (void)worker;
    while (!run->cancelled) {
        pthread_mutex_lock(&run->lock);
        wfx_variant *variant = run->next_variant;
        run->next_variant = variant ? variant->next : NULL;
        pthread_mutex_unlock(&run->lock);
        if (!variant)
            return;
        if (variant->wanted)
            digest_variant(run, variant);
    }
}

static void examine_items(wfx_batch_run *run, unsigned worker)
{
    (void)worker;
    for (;;) {
        pthread_mutex_lock(&run->lock);
        wfx_item *item = wfx_run_take(run);
        pthread_mutex_unlock(&run->lock);
        if (!item)
            return;

        wfx_error err;
        const wfx_variant *variant = item->variant;
        if (!variant->digested)
            wfx_run_fail(run, item, variant->error ? variant->error : "out of memory");
        else if (!run->options->force && wfx_records_up_to_date(run->list, item))
            item->outcome = WFX_OUTCOME_SKIPPED;
        else if (measure(run->list, item, run->options->sound.rate_hz, &err) != WFX_OK)
            wfx_run_fail(run, item, err.message);
    }
}

wfx_status wfx_prescan_items(wfx_batch_run *run, wfx_error *err)
{
    const wfx_list *list = run->list;
    const unsigned threads = (unsigned)wfx_min(run->cores, list->count);
    for (size_t i = 0; i < list->count; i++)
        list->items[i].variant->wanted = true;
    run->next_variant = list->variants;
    const wfx_status status = wfx_run_spread(run, threads, digest_variants, err);
    return status == WFX_OK ? wfx_run_spread(run, threads, examine_items, err) : status;
}
