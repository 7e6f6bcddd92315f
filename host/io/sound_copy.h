/* A temporary copy of what a writer was given, interleaved in a nameless file. It is kept until the
 * final gain is known. */
#ifndef WFX_IO_SOUND_COPY_H
#define WFX_IO_SOUND_COPY_H

#include "host/io/sink.h"
#include "kernels/cpu/pcm/pcm.h"

/* Set the first three members and zero the rest. The texts are borrowed. */
typedef struct wfx_sound_copy {
    const char *name;   /* of the output, for messages */
    const char *beside; /* a path in the folder that it goes to; NULL for TMPDIR */
    uint32_t channels;

    wfx_sink *sink; /* NULL while it is empty */
    char *label;    /* for messages about one in TMPDIR */
    wfx_domain domain;
    uint64_t frames;
} wfx_sound_copy;

/* Every chunk has the same domain. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_sound_copy_add(wfx_sound_copy *copy, wfx_samples chunk, wfx_error *err);

/* Fills the chunk's buffer with up to `frames` from `first` on, times `gain`, and sets its domain
 * and count. Errors: WFX_ERR_FILE. */
wfx_status wfx_sound_copy_read(const wfx_sound_copy *copy, uint64_t first, size_t frames,
                               double gain, wfx_samples *chunk, wfx_error *err);

void wfx_sound_copy_release(wfx_sound_copy *copy);

#endif
