/* The header of a WAV or RF64 file. libsndfile's has no room for others' chunks, invents speaker
 * positions, and loses cues where a file may pass 4 GiB. */
#ifndef WFX_IO_WAVE_H
#define WFX_IO_WAVE_H

#include "host/io/container.h"

enum {
    WFX_WAVE_PCM = 1,
    WFX_WAVE_FLOAT = 3,
    WFX_WAVE_ALAW = 6,
    WFX_WAVE_ULAW = 7,
    WFX_WAVE_EXTENSIBLE = 0xFFFE,
};
enum { WFX_WAVE_EXTENSIBLE_BYTES = 40, WFX_WAVE_GUID_BYTES = 12 };

/* What follows the format's tag in the extensible header. */
#define WFX_WAVE_PLAIN_GUID "\x00\x00\x10\x00\x80\x00\x00\xAA\x00\x38\x9B\x71"
#define WFX_WAVE_B_FORMAT_GUID "\x21\x07\xD3\x11\x86\x44\xC8\xC1\xCA\x00\x00\x00"

typedef struct wfx_wave {
    const wfx_encoding *encoding;
    uint32_t channels, rate_hz;
    uint32_t channel_mask; /* or 0 */
    bool b_format;
    bool rf64;     /* whatever its length */
    bool may_grow; /* it keeps the room that it needs to become RF64 */
    char *chunks;  /* further ones, whole, to go before the samples */
    size_t chunks_bytes;
    size_t trailer_bytes; /* of those that follow the samples */
} wfx_wave;

/* The header for so many frames, or WFX_UNKNOWN_FRAMES; free() it. Its size does not depend on the
 * frames. NULL if there is no memory. */
char *wfx_wave_header(const wfx_wave *wave, uint64_t frames, size_t *bytes);

void wfx_wave_put_chunk(FILE *to, const char *id, const void *contents, size_t bytes);

#endif
