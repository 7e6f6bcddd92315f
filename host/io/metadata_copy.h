/* The state of copying metadata from an input to an output, and the steps of that work. */
#ifndef WFX_IO_METADATA_COPY_H
#define WFX_IO_METADATA_COPY_H

#include "host/io/decoder.h"
#include "host/io/resampler.h"
#include "host/io/sink.h"
#include "host/io/tag_settings.h"
#include "host/io/taglib.h"

/* A list of the metadata that was not copied, each item once. */
typedef struct wfx_losses {
    char list[1024];
    size_t unlisted;
} wfx_losses;

WFX_PRINTF(2, 3) void wfx_losses_add(wfx_losses *losses, const char *format, ...);
void wfx_losses_add_chunk(wfx_losses *losses, const wfx_chunk *chunk, const char *reason);

/* Warns, if anything was lost. */
void wfx_losses_tell(const wfx_losses *losses, const char *name, wfx_listener listener);

#define WFX_NO_LONGER_TRUE " (no longer true)"

typedef struct wfx_metadata_copy {
    const char *name;  /* of the output */
    wfx_decoder *from; /* may be NULL */
    const wfx_container *container;
    wfx_family family; /* of the output's chunks */
    FILE *chunks;      /* where they go for the moment; NULL if there is no place */
    uint32_t rate_hz, bits;
    bool stream;
    bool has_layout;                  /* the output's header says which speakers it is for */
    bool resampled, remixed, altered; /* another rate, another channel count, another sound */
    bool trimmed;                     /* only a range of the input is there */
    bool identical;                   /* every sample is stored as it was */
    wfx_tag_settings settings;
    const wfx_taglib *taglib; /* these two are NULL until a tag needs converting */
    wfx_tags *tags;
    wfx_losses losses;
} wfx_metadata_copy;

/* So many frames of the input, at the output's rate. */
static inline uint64_t wfx_metadata_frame(const wfx_metadata_copy *copy, uint64_t frame)
{
    return wfx_resampled_frames(frame, copy->from->info.rate_hz, copy->rate_hz);
}

/* The time of the output's first frame, from that of the input's. */
static inline uint64_t wfx_metadata_time_stamp(const wfx_metadata_copy *copy, uint64_t frame)
{
    return wfx_metadata_frame(copy, frame + copy->from->first_frame);
}

typedef struct wfx_contents {
    unsigned char *at;
    size_t bytes;
} wfx_contents;

/* These update a WAV's cue chunk, adtl list and smpl chunk, which may shrink. They return false if
 * it cannot be made to describe the output. */
bool wfx_metadata_move_cues(const wfx_metadata_copy *copy, wfx_contents *cues);
bool wfx_metadata_move_labels(const wfx_metadata_copy *copy, wfx_contents *labels);
bool wfx_metadata_move_loops(wfx_metadata_copy *copy, wfx_contents *smpl);

/* Puts an AIFF's markers among the output's chunks as cues, and returns whether it could. */
bool wfx_metadata_convert_markers(const wfx_metadata_copy *copy);

/* Carries a chunk over, or adds it to the losses. */
void wfx_metadata_copy_chunk(wfx_metadata_copy *copy, const wfx_chunk *chunk);

void wfx_metadata_put_chunk(const wfx_metadata_copy *copy, const char *id, const void *body,
                            size_t bytes);

/* Updates iXML to describe the output; free() the result. NULL if there is no memory. */
char *wfx_metadata_update_ixml(wfx_metadata_copy *copy, const char *text, size_t *bytes);

/* Loads TagLib and creates the tags, unless that is done. The next two do it as they need.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_tags_start(wfx_metadata_copy *copy, wfx_error *err);

/* Adds those of an input that has no chunks. */
wfx_status wfx_tags_read_file(wfx_metadata_copy *copy, wfx_error *err);

/* Adds those of one chunk of the input, for which the first is true. */
bool wfx_chunk_has_tags(wfx_decoder *from, const wfx_chunk *chunk);
wfx_status wfx_tags_read_chunk(wfx_metadata_copy *copy, const wfx_chunk *chunk, wfx_error *err);

/* These two write the tags, and add to the losses those that have no place. */
void wfx_tags_write_chunks(wfx_metadata_copy *copy);
void wfx_tags_write_file(wfx_metadata_copy *copy, wfx_sink *sink);

/* The key, as TagLib names it, of a tag in WAV's INFO list or among AIFF's chunks, and back. Where
 * there is none, NULL. */
const char *wfx_tag_key_of_id(const char *id);
const char *wfx_tag_info_id(const char *key);

/* TagLib's key for one of ffmpeg's, which CAF uses too, and back. Most differ only in letter case,
 * and are returned as they are. */
const char *wfx_tag_key_of_name(const char *name);
const char *wfx_tag_name(const char *key);

#endif
