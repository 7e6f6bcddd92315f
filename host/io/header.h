/* How a file's samples are stored, and what its header says that libsndfile reads past. */
#ifndef WFX_IO_HEADER_H
#define WFX_IO_HEADER_H

#include "host/io/chunks.h"

typedef struct wfx_header {
    wfx_chunks chunks;
    bool cut_short;        /* it promises more than the file holds */
    uint32_t padding_mask; /* bits of each 32-bit sample that it declares to be zero */
    uint32_t channel_mask; /* WAV's speaker positions, or 0 */
    bool b_format;
    bool ogg_order;           /* its channels need wfx_surround_reorder() */
    uint64_t promised_frames; /* or 0, where it makes no promise */
} wfx_header;

/* Reads the header, and opens the samples. *out is the caller's to close, even on failure.
 * Errors: WFX_ERR_FILE; WFX_ERR_CONTENT, also for a file beyond the limits, or one that would be
 * misread. */
wfx_status wfx_header_read(const char *name, wfx_source *source, wfx_header *header,
                           SF_INFO *format, SNDFILE **out, wfx_error *err);

#endif
