/* Metadata on its way from an input to an output: what the parts of that work share. */
#ifndef WFX_IO_TRANSFER_H
#define WFX_IO_TRANSFER_H

#include "host/io/decoder.h"
#include "host/io/resampler.h"

/* Names what is left behind, each thing once. */
typedef struct wfx_losses {
    char list[1024];
    size_t unlisted;
} wfx_losses;

WFX_PRINTF(2, 3) void wfx_losses_add(wfx_losses *losses, const char *format, ...);
void wfx_losses_add_chunk(wfx_losses *losses, const wfx_chunk *chunk, const char *reason);

/* Warns, if anything was lost. */
void wfx_losses_tell(const wfx_losses *losses, const char *name, const char *heading,
                     wfx_listener listener);

#define WFX_NO_LONGER_TRUE " (no longer true)"

typedef struct wfx_transfer {
    wfx_decoder *from;
    const wfx_container *container;
    SNDFILE *coded; /* the output, if libsndfile writes its header */
    FILE *chunks;   /* or else where its chunks go */
    uint32_t rate_hz, bits;
    bool resampled, remixed, altered; /* another rate, another channel count, another sound */
    bool identical;                   /* every sample is stored as it was */
    wfx_losses losses;
} wfx_transfer;

/* Where a frame of the input is in the output. */
static inline uint64_t wfx_transfer_frame(const wfx_transfer *copy, uint64_t frame)
{
    return wfx_resampled_frames(frame, copy->from->info.rate_hz, copy->rate_hz);
}

/* Each carries what it can, and adds the rest to the losses. */
void wfx_transfer_chunks(wfx_transfer *copy);
void wfx_transfer_tags(wfx_transfer *copy);

/* Makes iXML true of the output; free() the result. NULL if there is no memory. */
char *wfx_transfer_ixml(wfx_transfer *copy, const char *text, size_t *bytes);

#endif
