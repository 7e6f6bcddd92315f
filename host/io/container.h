/* What each kind of sound file can hold, in libsndfile's terms. */
#ifndef WFX_IO_CONTAINER_H
#define WFX_IO_CONTAINER_H

#include <sndfile.h>
#include <stdbool.h>

#include <warpfx/bus.h>

#include "host/base/listener.h"
#include "host/io/format.h"

typedef struct wfx_encoding {
    const char *name;
    int subtype;
    unsigned bits;  /* of the integers that it decodes to; 0 if it decodes to floating point */
    unsigned bytes; /* of one stored sample; 0 if it is not plain PCM or floating point */
} wfx_encoding;

typedef struct wfx_container {
    const char *name;
    const char *extensions[5]; /* ending in NULL */
    int type;
    int codec; /* the one subtype of a lossy container, or 0 */
    uint32_t max_channels;
    uint32_t max_rate_hz;     /* 0 for no limit of its own */
    const uint32_t *rates_hz; /* NULL, or the only ones that it holds, ending in 0 */
    bool ends_at_4_gib;
} wfx_container;

extern const wfx_container *const wfx_wav, *const wfx_rf64;

/* These take a whole libsndfile format, and never return NULL. */
const wfx_encoding *wfx_encoding_of(int format);
const char *wfx_container_name(int format);

/* float64 only if the encoding has that precision and `wanted` can hold it. */
static inline wfx_domain wfx_encoding_domain(const wfx_encoding *encoding, wfx_domain wanted)
{
    const bool wide =
        encoding->subtype == SF_FORMAT_DOUBLE || (encoding->bits > 24 && wanted == WFX_DOMAIN_F64);
    return wide ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32;
}

/* Whether the file's bytes are samples that the SIMD kernels convert. */
bool wfx_is_raw(int format);

/* Frames to convert at a time, so that they stay in the CPU's L2 cache. */
size_t wfx_chunk_frames(uint32_t channels);

/* Room for one such chunk, or NULL; free() it. */
void *wfx_chunk_allocate(uint32_t channels, size_t sample_bytes);

/* In any letter case. The list ends in NULL. */
bool wfx_has_extension(const char *path, const char *const *extensions);

/* The container that a path's extension names, or NULL. */
const wfx_container *wfx_container_named(const char *path);

/* Whether its extension is that of a format which warpfx reads and cannot write. */
bool wfx_is_read_only_format(const char *path);

/* Whether it is named as Vorbis, and holds FLAC. */
bool wfx_is_ogg_flac(const char *path);

/* By extension. A stream, which cannot seek, is WAV and needs none. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_container_choose(const char *path, bool stream, const wfx_container **out,
                                wfx_error *err);

/* The rate itself or, for a lossy container that lacks it, the next that it has. */
uint32_t wfx_container_rate(const wfx_container *container, uint32_t rate_hz);

/* Errors: WFX_ERR_CONTENT. */
wfx_status wfx_container_check(const char *name, const wfx_container *container, uint32_t channels,
                               uint32_t rate_hz, wfx_error *err);

/* Tells the listener if the input's precision is lost. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_encoding_choose(const char *name, const wfx_container *container,
                               wfx_sample_format wanted, const wfx_encoding *input,
                               wfx_listener listener, const wfx_encoding **out, wfx_error *err);

/* sf_open_virtual() for any thread. On failure it returns NULL, and leaves libsndfile's message in
 * `err`. */
SNDFILE *wfx_sound_open(const SF_VIRTUAL_IO *io, int mode, SF_INFO *format, void *context,
                        wfx_error *err);

/* Reports that a file cannot be opened, with errno as the cause. Always WFX_ERR_FILE. */
wfx_status wfx_cannot_open(const char *name, wfx_error *err);

/* Appends to a list with commas between its items. */
void wfx_list_add(char *list, size_t capacity, const char *prefix, const char *item);

#endif
