/* The libraries and the program that decode sound files, behind one interface. */
#ifndef WFX_IO_CODEC_H
#define WFX_IO_CODEC_H

#include "host/io/decoder_state.h"

struct wfx_codec {
    size_t state_bytes; /* the decoder allocates its state, zeroed */

    /* Sets the decoder's members that describe the sound, with the layout in the file's own order.
     * A codec that leaves the encoding NULL and returns WFX_OK passes the file on to the next.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*open)(wfx_decoder *decoder, wfx_error *err);

    /* Gives up to so many interleaved frames, at most a chunk, and none only at the end. `wanted`
     * is the precision that the caller has a use for. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
    wfx_status (*read)(wfx_decoder *decoder, wfx_domain wanted, size_t frames, wfx_samples *out,
                       wfx_error *err);

    /* Called even if open() failed. */
    void (*close)(void *state);
};

/* In the order in which they are offered a file. Only the first can read a pipe. */
extern const wfx_codec wfx_codec_wave; /* PCM and floating point in WAV, RF64 and W64 */
extern const wfx_codec wfx_codec_flac;
extern const wfx_codec wfx_codec_mpeg;    /* MP3 and MP2, by libmpg123 */
extern const wfx_codec wfx_codec_ogg;     /* Vorbis and Opus, link by link */
extern const wfx_codec wfx_codec_sndfile; /* whatever else libsndfile opens */
extern const wfx_codec wfx_codec_ffmpeg;

/* Before any read: skips to first_frame, if that codec has the file and it is no pipe. */
void wfx_codec_wave_seek(wfx_decoder *decoder);

/* NULL unless that codec has the file. */
SNDFILE *wfx_codec_sndfile_of(const wfx_decoder *decoder);

/* Sets the decoder's info and encoding from libsndfile's. */
void wfx_codec_describe(wfx_decoder *decoder, const SF_INFO *format);

/* A codec's read() by libsndfile's conversions. */
wfx_status wfx_codec_read_sndfile(wfx_decoder *decoder, SNDFILE *file, wfx_domain wanted,
                                  size_t frames, wfx_samples *out, wfx_error *err);

/* Whether a file starts with a frame of MPEG sound, after any tags or WAV header. */
bool wfx_codec_is_mpeg(wfx_decoder *decoder);

/* In bits a second; 0 if it is absurd. */
static inline uint32_t wfx_average_bitrate(double bytes, double seconds)
{
    return 8 * bytes < UINT32_MAX * seconds ? (uint32_t)(8 * bytes / seconds + 0.5) : 0;
}

/* Errors: WFX_ERR_CONTENT. */
wfx_status wfx_codec_check_limits(const char *name, uint64_t channels, uint64_t rate_hz,
                                  wfx_error *err);

/* Always WFX_ERR_CONTENT. */
wfx_status wfx_codec_damaged(const wfx_decoder *decoder, const char *cause, wfx_error *err);

#endif
