/* The chunks that a file is made of. libsndfile skips most of them, and trusts lengths that
 * are only placeholders. */
#ifndef WFX_IO_CHUNKS_H
#define WFX_IO_CHUNKS_H

#include "host/io/source.h"

enum { WFX_MAX_CHUNKS = 256, WFX_MAX_CHUNK_BYTES = 32 << 20 };

typedef enum wfx_family {
    WFX_FAMILY_OTHER,
    WFX_FAMILY_RIFF, /* and RF64 */
    WFX_FAMILY_RIFX,
    WFX_FAMILY_W64,
    WFX_FAMILY_AIFF,
    WFX_FAMILY_CAF,
} wfx_family;

typedef struct wfx_chunk {
    char id[5];
    int64_t at, bytes; /* of its contents, as declared */
} wfx_chunk;

typedef struct wfx_chunks {
    wfx_family family;
    int64_t start;       /* of the container, after any ID3 tag */
    wfx_chunk samples;   /* `at` is 0 if there is no such chunk */
    bool open_ended;     /* its length is a placeholder, so it runs to the end of the file */
    bool overrun;        /* it is open-ended because samples follow the length that it declares */
    int64_t next;        /* where the next chunk would start */
    int64_t stray_bytes; /* at the end, which are not chunks; from a pipe, at least so many */
    size_t count;
    wfx_chunk others[WFX_MAX_CHUNKS];
} wfx_chunks;

/* In a pipe this stops at the samples, and wfx_chunks_continue() lists what follows them. */
void wfx_chunks_list(wfx_source *source, wfx_chunks *out);
void wfx_chunks_continue(wfx_source *source, wfx_chunks *chunks);

/* Whether more samples follow the declared end, as when a recorder stopped before it could update
 * its header. */
bool wfx_chunks_overrun(wfx_source *source, const wfx_chunks *chunks);

/* Makes the source's window show the samples' true length, where they are open-ended. */
void wfx_chunks_close_length(wfx_source *source, const wfx_chunks *chunks);

/* Whether a whole further file follows, as after `cat`. */
bool wfx_chunks_are_joined(const wfx_chunks *chunks);

/* The first with this id, or NULL. */
const wfx_chunk *wfx_chunks_find(const wfx_chunks *chunks, const char *id);

/* Its contents and a NUL; free() them. NULL if it is cut short or too large. */
unsigned char *wfx_chunk_load(wfx_source *source, const wfx_chunk *chunk);

/* Whether it only pads the file, or describes how the samples are stored. */
bool wfx_chunk_is_structure(const wfx_chunk *chunk);

static inline bool wfx_family_is_wave(wfx_family family)
{
    return family >= WFX_FAMILY_RIFF && family <= WFX_FAMILY_W64;
}

#endif
