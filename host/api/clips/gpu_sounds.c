#include "host/api/clips/gpu_sounds.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/convolve/convolve.h"
#include "host/api/clips/gpu_signal.h"
#include "host/api/clips/survey.h"
#include "host/base/memory.h"
#include "host/graph/edit.h"

/* The result's entry is NULL if an edit has changed the id. */
static wfx_edit target_of(const wfx_clip_chain *chain, const wfx_clip_setting *setting)
{
    wfx_edit edit;
    return wfx_spec_find_key(chain->spec, setting->key, &edit, &(wfx_error){0}) == WFX_OK
               ? edit
               : (wfx_edit){0};
}

static size_t count_on_gpu(const wfx_lent_sounds *lent)
{
    size_t count = 0;
    for (size_t i = 0; i < lent->count; i++)
        count += lent->sounds[i].on_gpu;
    return count;
}

/* Whether the entry still uses its IR's taps unchanged with this setting, in every clip. */
static bool keeps_taps(const wfx_clip_setting *setting, wfx_edit edit)
{
    const bool is_harmless = edit.key == WFX_KEY_WET || edit.key == WFX_KEY_DRY ||
                             edit.key == WFX_KEY_BYPASS ||
                             !strcmp(wfx_key_param(edit.entry, edit.key)->name, "predelay");
    return is_harmless || (setting->count == 1 && !setting->lent.count);
}

static bool can_stay(const wfx_clip_chain *chain, const wfx_clip_setting *setting)
{
    const wfx_entry *target = target_of(chain, setting).entry, *entry = chain->spec->first;
    while (entry && entry != target)
        entry = entry->next;
    bool stays = entry && wfx_spec_is_separable(chain->spec) &&
                 count_on_gpu(&setting->lent) == setting->count &&
                 wfx_convolve_keeps_taps(entry->effect, entry->values) &&
                 entry->host[WFX_KEY_ON].word != WFX_NO_WORD;
    for (const wfx_clip_setting *other = chain->settings; other && stays; other = other->next) {
        const wfx_edit edit = target_of(chain, other);
        stays = other == setting || edit.entry != entry || keeps_taps(other, edit);
    }
    return stays;
}

static wfx_status download(wfx_gpu_sounds *self, wfx_lent_sounds *lent, wfx_device *device,
                           wfx_error *err)
{
    wfx_array *sources = calloc(lent->count, sizeof *sources), copy = {0};
    float **copies = reallocarray(self->copies, self->count + 1, sizeof *copies);
    self->copies = copies ? copies : self->copies;
    wfx_gpu_signal signal = {0};
    for (const wfx_array *each = lent->sounds; sources && each < lent->sounds + lent->count;
         each++) {
        if (!each->on_gpu)
            continue;
        sources[signal.clips++] = *each;
        signal.channels = (uint32_t)wfx_max(signal.channels, each->channels);
        signal.frames = wfx_max(signal.frames, each->frames);
    }
    wfx_status status =
        sources && copies ? wfx_gpu_signal_allocate(device, &signal, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_gpu_signal_gather(device, &signal, sources, signal.clips, err);
    if (status == WFX_OK) {
        status = wfx_gpu_signal_download(device, &signal, &copy, err);
        self->copies[self->count++] = copy.data;
    }
    device->gpu.release(&device->gpu, signal.buffer);
    free(sources);

    size_t clip = 0;
    for (wfx_array *each = lent->sounds; status == WFX_OK && each < lent->sounds + lent->count;
         each++)
        if (each->on_gpu)
            *each = (wfx_array){copy.data + wfx_array_place(&copy, clip++, 0),
                                1,
                                each->channels,
                                each->frames,
                                .channel_stride = copy.channel_stride,
                                .frame_stride = 1};
    return status;
}

wfx_status wfx_gpu_sounds_download(wfx_gpu_sounds *sounds, wfx_clip_chain *chain,
                                   wfx_device *device, bool all, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (wfx_clip_setting *each = chain->settings; each && status == WFX_OK; each = each->next) {
        if (count_on_gpu(&each->lent) == 0 || (!all && can_stay(chain, each)))
            continue;
        status = download(sounds, &each->lent, device, err);
        if (status == WFX_OK)
            status = wfx_clip_chain_rename_sounds(chain, each, err);
    }
    return status;
}

const wfx_lent_sounds *wfx_gpu_sounds_of(const wfx_clip_chain *chain, size_t entry)
{
    const wfx_entry *wanted = chain->spec->first;
    for (; entry > 0; entry--)
        wanted = wanted->next;
    for (const wfx_clip_setting *each = chain->settings; each; each = each->next)
        if (count_on_gpu(&each->lent) > 0 && target_of(chain, each).entry == wanted)
            return &each->lent;
    return NULL;
}

void wfx_gpu_sounds_release(wfx_gpu_sounds *sounds)
{
    for (size_t i = 0; i < sounds->count; i++)
        wfx_memory_release(sounds->copies[i]);
    free(sounds->copies);
    *sounds = (wfx_gpu_sounds){0};
}
