/* What a file's header says that libsndfile reads past without a word. */
#ifndef WFX_IO_HEADER_H
#define WFX_IO_HEADER_H

#include <sndfile.h>
#include <stdbool.h>

#include <warpfx/status.h>

typedef struct wfx_header {
    bool open_ended;       /* its length is a placeholder, so samples run to the end of the file */
    bool cut_short;        /* it promises more than the file holds */
    uint32_t padding_mask; /* bits of each 32-bit sample that it declares to be zero */
} wfx_header;

/* Errors: WFX_ERR_CONTENT, for a file beyond the limits or one that would be misread. */
wfx_status wfx_header_inspect(const char *name, SNDFILE *file, const SF_INFO *info, wfx_header *out,
                              wfx_error *err);

/* Says why libsndfile has just failed to open a file. Always WFX_ERR_CONTENT. */
wfx_status wfx_header_refusal(const char *name, wfx_error *err);

/* The size that the file declares for a chunk, or -1 if it has none. */
int64_t wfx_header_chunk_bytes(SNDFILE *file, const char *id);

#endif
