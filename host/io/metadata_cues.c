/* Cues, regions and loops follow the sound to another rate, and into a range of it. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"
#include "host/io/metadata_copy.h"
#include "host/io/wave.h"

enum { CUE_BYTES = 24, CUE_ORDER_AT = 4, CUE_FRAME_AT = 20 };
enum { LABEL_CUE_AT = 8, REGION_FRAMES_AT = 12 };
enum { SMPL_PERIOD_AT = 8, SMPL_COUNT_AT = 28, SMPL_LOOPS_AT = 36 };
enum { LOOP_BYTES = 24, LOOP_FIRST_AT = 8, LOOP_LAST_AT = 12 };
enum { MAX_MARKERS = 2500 }; /* libsndfile reads no more */

/* In a range, each cue is looked up among the labels, and each label among the cues. */
enum { MAX_TRIMMED_CUES = 10000, MAX_TRIMMED_LABELS = 3 * MAX_TRIMMED_CUES };

/* A cue's range. A plain marker has 0 frames. */
typedef struct region {
    uint64_t first, frames;
} region;

/* Cuts a region of the input down to the range, and returns whether anything is left. */
static bool trim(const wfx_metadata_copy *copy, region *part)
{
    const uint64_t first = copy->from->first_frame, end = copy->from->end_frame;
    const uint64_t own_end = wfx_min(part->first + part->frames, end);
    if (part->first >= end || (part->first < first && own_end <= first))
        return false;
    part->frames = own_end - wfx_max(part->first, first);
    return true;
}

/* Where a frame of the input is in the output, or 0 for one before it. */
static uint64_t position_of(const wfx_metadata_copy *copy, uint64_t frame)
{
    return wfx_metadata_frame(copy, frame - wfx_min(frame, copy->from->first_frame));
}

static bool store_frames(unsigned char *at, uint64_t frames)
{
    wfx_store_le(at, 4, frames);
    return frames <= UINT32_MAX;
}

static bool move_position(const wfx_metadata_copy *copy, unsigned char *at)
{
    return store_frames(at, position_of(copy, wfx_load_le(at, 4)));
}

static void remove_bytes(wfx_contents *chunk, size_t at, size_t bytes)
{
    memmove(chunk->at + at, chunk->at + at + bytes, chunk->bytes - at - bytes);
    chunk->bytes -= bytes;
}

/* Of the entry of an adtl list that starts there. */
static size_t label_bytes(wfx_contents list, size_t at)
{
    const size_t bytes = wfx_load_le(list.at + at + 4, 4);
    return wfx_min(8 + bytes + bytes % 2, list.bytes - at);
}

/* An ltxt makes its cue a region. */
static bool is_region(wfx_contents list, size_t at)
{
    return wfx_id_is(list.at + at, "ltxt") && label_bytes(list, at) >= REGION_FRAMES_AT + 4;
}

/* The input's cues and labels, which a range needs together. Either may be empty. */
typedef struct cue_list {
    wfx_contents cues, labels;
} cue_list;

/* False if there are too many. Release it with free_cue_list() even then. */
static bool load_cue_list(const wfx_metadata_copy *copy, cue_list *out)
{
    *out = (cue_list){0};
    wfx_decoder *from = copy->from;
    for (size_t i = 0; copy->trimmed && i < from->chunks.count; i++) {
        const wfx_chunk *chunk = &from->chunks.others[i];
        char kind[4] = "";
        if (wfx_id_is(chunk->id, "LIST"))
            wfx_source_read(&from->source, chunk->at, kind, sizeof kind);
        wfx_contents *own = wfx_id_is(chunk->id, "cue ") ? &out->cues
                            : wfx_id_is(kind, "adtl")    ? &out->labels
                                                         : NULL;
        if (own && !own->at && (own->at = wfx_chunk_load(&from->source, chunk)))
            own->bytes = (size_t)chunk->bytes;
    }
    size_t labels = 0;
    for (size_t at = 4; at + 8 <= out->labels.bytes; at += label_bytes(out->labels, at))
        labels++;
    return out->cues.bytes / CUE_BYTES <= MAX_TRIMMED_CUES && labels <= MAX_TRIMMED_LABELS;
}

static void free_cue_list(const cue_list *list)
{
    free(list->cues.at);
    free(list->labels.at);
}

/* Whether the cue with this id reaches into the range. If so, *out is what is left of it. */
static bool find_in_range(const wfx_metadata_copy *copy, const cue_list *list,
                          const unsigned char *id, region *out)
{
    const wfx_contents cues = list->cues, labels = list->labels;
    *out = (region){0};
    for (size_t at = 4; at + CUE_BYTES <= cues.bytes; at += CUE_BYTES)
        if (!memcmp(cues.at + at, id, 4))
            out->first = wfx_load_le(cues.at + at + CUE_FRAME_AT, 4);
    for (size_t at = 4; at + 8 <= labels.bytes; at += label_bytes(labels, at))
        if (is_region(labels, at) && !memcmp(labels.at + at + LABEL_CUE_AT, id, 4))
            out->frames = wfx_load_le(labels.at + at + REGION_FRAMES_AT, 4);
    return trim(copy, out);
}

bool wfx_metadata_move_cues(const wfx_metadata_copy *copy, wfx_contents *cues)
{
    cue_list list;
    bool moved = load_cue_list(copy, &list);
    for (size_t at = 4; at + CUE_BYTES <= cues->bytes && moved;) {
        unsigned char *cue = cues->at + at;
        if (copy->trimmed && !find_in_range(copy, &list, cue, &(region){0})) {
            remove_bytes(cues, at, CUE_BYTES);
            wfx_store_le(cues->at, 4, (cues->bytes - 4) / CUE_BYTES);
        } else {
            moved =
                move_position(copy, cue + CUE_ORDER_AT) && move_position(copy, cue + CUE_FRAME_AT);
            at += CUE_BYTES;
        }
    }
    free_cue_list(&list);
    return moved;
}

bool wfx_metadata_move_labels(const wfx_metadata_copy *copy, wfx_contents *labels)
{
    cue_list list;
    bool moved = load_cue_list(copy, &list);
    for (size_t at = 4; at + LABEL_CUE_AT + 4 <= labels->bytes && moved;) {
        unsigned char *label = labels->at + at;
        region part = {.frames =
                           is_region(*labels, at) ? wfx_load_le(label + REGION_FRAMES_AT, 4) : 0};
        if (copy->trimmed && !find_in_range(copy, &list, label + LABEL_CUE_AT, &part)) {
            remove_bytes(labels, at, label_bytes(*labels, at));
            continue;
        }
        if (is_region(*labels, at))
            moved = store_frames(label + REGION_FRAMES_AT, wfx_metadata_frame(copy, part.frames));
        at += label_bytes(*labels, at);
    }
    free_cue_list(&list);
    return moved;
}

bool wfx_metadata_move_loops(wfx_metadata_copy *copy, wfx_contents *smpl)
{
    if (smpl->bytes < SMPL_LOOPS_AT || smpl->bytes / LOOP_BYTES > MAX_TRIMMED_CUES)
        return false;
    wfx_store_le(smpl->at + SMPL_PERIOD_AT, 4, (1000000000 + copy->rate_hz / 2) / copy->rate_hz);
    uint64_t left = wfx_load_le(smpl->at + SMPL_COUNT_AT, 4), kept = 0;
    for (size_t at = SMPL_LOOPS_AT; left-- && at + LOOP_BYTES <= smpl->bytes;) {
        unsigned char *loop = smpl->at + at;
        /* A loop includes its last frame, and is no use unless it is whole. */
        const uint64_t end = wfx_load_le(loop + LOOP_LAST_AT, 4) + 1;
        if (wfx_load_le(loop + LOOP_FIRST_AT, 4) < copy->from->first_frame ||
            end > copy->from->end_frame) {
            wfx_losses_add(&copy->losses, "loops outside the rendered range");
            remove_bytes(smpl, at, LOOP_BYTES);
            continue;
        }
        if (!move_position(copy, loop + LOOP_FIRST_AT) ||
            !store_frames(loop + LOOP_LAST_AT, position_of(copy, end) - 1))
            return false;
        at += LOOP_BYTES;
        kept++;
    }
    wfx_store_le(smpl->at + SMPL_COUNT_AT, 4, kept);
    return true;
}

static void put_marker_names(FILE *to, const SF_CUE_POINT *markers, size_t count)
{
    size_t bytes = 4;
    for (size_t i = 0; i < count; i++)
        bytes += 12 + (strnlen(markers[i].name, sizeof markers->name - 1) + 2) / 2 * 2;
    fputs("LIST", to);
    wfx_put_le(to, 4, bytes);
    fputs("adtl", to);
    for (size_t i = 0; i < count; i++) {
        unsigned char label[4 + sizeof markers->name] = {0};
        const size_t length = strnlen(markers[i].name, sizeof markers->name - 1);
        wfx_store_le(label, 4, i + 1);
        memcpy(label + 4, markers[i].name, length);
        wfx_wave_put_chunk(to, "labl", label, 4 + length + 1);
    }
}

bool wfx_metadata_convert_markers(const wfx_metadata_copy *copy)
{
    SF_CUES_VAR(MAX_MARKERS) *markers = calloc(1, sizeof *markers);
    SNDFILE *file = wfx_codec_sndfile_of(copy->from);
    bool kept = markers && file && sf_command(file, SFC_GET_CUE, markers, sizeof *markers) &&
                markers->cue_count > 0;
    size_t count = 0;
    for (size_t i = 0; kept && i < markers->cue_count; i++) {
        const uint64_t frame = markers->cue_points[i].sample_offset;
        if (trim(copy, &(region){.first = frame}))
            markers->cue_points[count++] = markers->cue_points[i];
        kept = position_of(copy, frame) <= UINT32_MAX;
    }
    if (kept && count) {
        fputs("cue ", copy->chunks);
        wfx_put_le(copy->chunks, 4, 4 + CUE_BYTES * count);
        wfx_put_le(copy->chunks, 4, count);
        for (size_t i = 0; i < count; i++) {
            const uint64_t frame = position_of(copy, markers->cue_points[i].sample_offset);
            unsigned char cue[CUE_BYTES] = {[8] = 'd', 'a', 't', 'a'};
            wfx_store_le(cue, 4, i + 1);
            wfx_store_le(cue + CUE_ORDER_AT, 4, frame);
            wfx_store_le(cue + CUE_FRAME_AT, 4, frame);
            fwrite(cue, 1, sizeof cue, copy->chunks);
        }
        put_marker_names(copy->chunks, markers->cue_points, count);
    }
    free(markers);
    return kept;
}
