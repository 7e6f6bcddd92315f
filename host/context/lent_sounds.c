#include "host/context/lent_sounds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/memory.h"

#define PREFIX "<array "

void wfx_lent_sounds_offer(wfx_context *context, wfx_lent_sounds *sounds)
{
    static _Atomic uint64_t serials;
    sounds->serial = ++serials;
    pthread_mutex_lock(&context->cache.lock);
    sounds->next = context->lent_sounds;
    context->lent_sounds = sounds;
    pthread_mutex_unlock(&context->cache.lock);
}

void wfx_lent_sounds_withdraw(wfx_context *context, wfx_lent_sounds *sounds)
{
    pthread_mutex_lock(&context->cache.lock);
    wfx_lent_sounds **link = &context->lent_sounds;
    while (*link && *link != sounds)
        link = &(*link)->next;
    if (*link)
        *link = sounds->next;
    pthread_mutex_unlock(&context->cache.lock);
}

wfx_sound_name wfx_lent_sound_name(const wfx_lent_sounds *sounds, size_t index)
{
    wfx_sound_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%" PRIu64 ">[%zu]", sounds->serial, index);
    return name;
}

bool wfx_lent_sound_find(wfx_context *context, const char *name, wfx_lent_sound *out)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return false;
    char *rest;
    const uint64_t serial = strtoull(name + strlen(PREFIX), &rest, 10);
    const size_t index = strncmp(rest, ">[", 2) == 0 ? strtoull(rest + 2, NULL, 10) : SIZE_MAX;

    pthread_mutex_lock(&context->cache.lock);
    const wfx_lent_sounds *each = context->lent_sounds;
    while (each && each->serial != serial)
        each = each->next;
    const bool found = each && index < each->count;
    if (found)
        *out = (wfx_lent_sound){each->sounds[index], each->rate_hz};
    pthread_mutex_unlock(&context->cache.lock);
    return found;
}

/* False if a sample is not finite. That is read from the exponent, as such a loop vectorizes. */
static inline bool widen(double *restrict to, const float *restrict from, ptrdiff_t step,
                         size_t frames)
{
    uint32_t overflow = 0;
    for (size_t i = 0; i < frames; i++) {
        uint32_t bits;
        memcpy(&bits, from + (ptrdiff_t)i * step, sizeof bits);
        overflow |= (bits & 0x7f800000) + 0x00800000;
        to[i] = from[(ptrdiff_t)i * step];
    }
    return overflow >> 31 == 0;
}

wfx_status wfx_lent_sound_read(const wfx_lent_sound *sound, const char *name, wfx_clip *out,
                               wfx_error *err)
{
    const wfx_array *array = &sound->array;
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F64, (uint32_t)array->channels, array->frames);
    *out = (wfx_clip){0};
    if (!bus.f64)
        return wfx_out_of_memory(err);

    bool finite = true;
    for (size_t channel = 0; channel < array->channels && finite; channel++) {
        double *to = wfx_bus_f64(bus, channel);
        const float *from = array->data + wfx_array_place(array, 0, channel);
        if (array->on_gpu)
            to[0] = 1;
        else
            finite = array->frame_stride == 1 ? widen(to, from, 1, array->frames)
                                              : widen(to, from, array->frame_stride, array->frames);
    }
    if (!finite) {
        wfx_memory_release(bus.f64);
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has samples that are not finite (NaN or infinity); replace them",
                        name);
    }
    *out = (wfx_clip){bus.f64, bus, array->frames, sound->rate_hz};
    return WFX_OK;
}
