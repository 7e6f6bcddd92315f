/* Sounds in the caller's memory, which effects read by name as they would a file. Unlike an asset,
 * one costs no copy and no file descriptor, so a batch can have one for each clip. [any thread] */
#ifndef WFX_CONTEXT_LENT_SOUNDS_H
#define WFX_CONTEXT_LENT_SOUNDS_H

#include "host/context/context.h"

typedef struct wfx_lent_sounds wfx_lent_sounds;
struct wfx_lent_sounds {
    wfx_array *sounds; /* of one clip each */
    size_t count;
    uint32_t rate_hz;

    /* lent_sounds.c's own. */
    uint64_t serial;
    wfx_lent_sounds *next;
};

typedef struct wfx_lent_sound {
    wfx_array array;
    uint32_t rate_hz;
} wfx_lent_sound;

typedef struct wfx_sound_name {
    char text[64];
} wfx_sound_name;

/* They are borrowed until they are withdrawn, and get names that no others have had. */
void wfx_lent_sounds_offer(wfx_context *context, wfx_lent_sounds *sounds);

/* Accepts sounds that are not on offer. */
void wfx_lent_sounds_withdraw(wfx_context *context, wfx_lent_sounds *sounds);

wfx_sound_name wfx_lent_sound_name(const wfx_lent_sounds *sounds, size_t index);

/* False if it is no such name. */
bool wfx_lent_sound_find(wfx_context *context, const char *name, wfx_lent_sound *out);

/* As the host's read_clip(). A sound on a GPU reads as a unit impulse of its shape, so lend one
 * only to an effect whose taps will be taken from there. */
wfx_status wfx_lent_sound_read(const wfx_lent_sound *sound, const char *name, wfx_clip *out,
                               wfx_error *err);

/* Where a channel of a clip begins, in samples from the array's `data`. */
static inline ptrdiff_t wfx_array_place(const wfx_array *array, size_t clip, size_t channel)
{
    return (ptrdiff_t)clip * array->clip_stride + (ptrdiff_t)channel * array->channel_stride;
}

#endif
