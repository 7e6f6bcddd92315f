/* Chunks are copied unchanged, except for positions and facts that differ in the output. */
#include <stdlib.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"
#include "host/io/metadata_copy.h"
#include "host/io/wave.h"

enum { BEXT_TIME_AT = 338, BEXT_VERSION_AT = 346, BEXT_LOUDNESS_AT = 412, BEXT_LOUDNESS_END = 422 };
enum { LOUDNESS_NOT_GIVEN = 0x7FFF };
enum { CUE_BYTES = 24, SMPL_LOOPS_AT = 36, LOOP_BYTES = 24 };
enum { MAX_MARKERS = 2500 }; /* libsndfile reads no more */

typedef struct contents {
    unsigned char *at;
    size_t bytes;
} contents;

/* Each of these returns false if the chunk cannot be updated to describe the output. */

static bool move_position(const wfx_metadata_copy *copy, unsigned char *at)
{
    const uint64_t frame = wfx_metadata_frame(copy, wfx_load_le(at, 4));
    wfx_store_le(at, 4, frame);
    return frame <= UINT32_MAX;
}

static bool update_bext(wfx_metadata_copy *copy, contents bext)
{
    if (bext.bytes < BEXT_LOUDNESS_END)
        return copy->identical;
    unsigned char *time = bext.at + BEXT_TIME_AT;
    wfx_store_le(time, 8, wfx_metadata_frame(copy, wfx_load_le(time, 8)));
    if (!copy->altered || wfx_load_le(bext.at + BEXT_VERSION_AT, 2) < 2)
        return true;
    for (size_t at = BEXT_LOUDNESS_AT; at < BEXT_LOUDNESS_END; at += 2) {
        const uint64_t figure = wfx_load_le(bext.at + at, 2);
        if (figure && figure != LOUDNESS_NOT_GIVEN)
            wfx_losses_add(&copy->losses, "bext loudness" WFX_NO_LONGER_TRUE);
        wfx_store_le(bext.at + at, 2, LOUDNESS_NOT_GIVEN);
    }
    return true;
}

static bool move_cues(const wfx_metadata_copy *copy, contents cues)
{
    bool moved = true;
    for (size_t at = 4; at + CUE_BYTES <= cues.bytes && moved; at += CUE_BYTES)
        moved = move_position(copy, cues.at + at + 4) && move_position(copy, cues.at + at + 20);
    return moved;
}

/* A cue becomes a region by an ltxt, which gives its length. */
static bool move_regions(const wfx_metadata_copy *copy, contents list)
{
    bool moved = true;
    for (size_t at = 4; at + 16 <= list.bytes && moved;) {
        const size_t bytes = wfx_load_le(list.at + at + 4, 4);
        if (wfx_id_is(list.at + at, "ltxt") && bytes >= 8)
            moved = move_position(copy, list.at + at + 12);
        at += 8 + bytes + bytes % 2;
    }
    return moved;
}

static bool move_loops(const wfx_metadata_copy *copy, contents smpl)
{
    if (smpl.bytes < SMPL_LOOPS_AT)
        return false;
    wfx_store_le(smpl.at + 8, 4, (1000000000 + copy->rate_hz / 2) / copy->rate_hz);
    uint64_t loops = wfx_load_le(smpl.at + 28, 4);
    for (size_t at = SMPL_LOOPS_AT; loops-- && at + LOOP_BYTES <= smpl.bytes; at += LOOP_BYTES) {
        /* A loop includes its last frame. */
        const uint64_t end = wfx_metadata_frame(copy, wfx_load_le(smpl.at + at + 12, 4) + 1);
        if (!move_position(copy, smpl.at + at + 8) || end - 1 > UINT32_MAX)
            return false;
        wfx_store_le(smpl.at + at + 12, 4, end - 1);
    }
    return true;
}

void wfx_metadata_put_chunk(const wfx_metadata_copy *copy, const char *id, const void *body,
                            size_t bytes)
{
    const bool caf = copy->family == WFX_FAMILY_CAF;
    unsigned char size[8];
    wfx_store(size, caf ? 8 : 4, copy->family != WFX_FAMILY_RIFF, bytes);
    fwrite(id, 1, 4, copy->chunks);
    fwrite(size, 1, caf ? 8 : 4, copy->chunks);
    fwrite(body, 1, bytes, copy->chunks);
    wfx_put_le(copy->chunks, caf ? 0 : bytes % 2, 0);
}

/* AIFF's and CAF's markers and loops hold at their own rate. */
static bool is_still_true(const wfx_metadata_copy *copy, const char *id)
{
    return copy->identical ||
           wfx_id_is(id, "NAME|AUTH|(c) |ANNO|COMT|ID3 |id3 |MIDI|basc|info|strg|midi|umid|edct") ||
           (wfx_id_is(id, "MARK|INST|mark|regn|inst") && !copy->resampled);
}

static bool update_chunk(wfx_metadata_copy *copy, const char *id, contents *chunk)
{
    if (copy->family != WFX_FAMILY_RIFF)
        return is_still_true(copy, id);
    if (wfx_id_is(id, "bext"))
        return update_bext(copy, *chunk);
    if (copy->identical || wfx_id_is(id, "inst|acid|id3 |ID3 |DISP|CSET|_PMX"))
        return true;
    if (wfx_id_is(id, "iXML")) {
        char *updated = wfx_metadata_update_ixml(copy, (char *)chunk->at, &chunk->bytes);
        free(chunk->at);
        chunk->at = (unsigned char *)updated;
        return updated != NULL;
    }
    if (wfx_id_is(id, "cue "))
        return move_cues(copy, *chunk);
    if (wfx_id_is(id, "LIST") && chunk->bytes >= 4 && wfx_id_is(chunk->at, "adtl|INFO"))
        return wfx_id_is(chunk->at, "INFO") || move_regions(copy, *chunk);
    if (wfx_id_is(id, "smpl"))
        return !copy->resampled || move_loops(copy, *chunk);
    if (wfx_id_is(id, "cart|plst"))
        return !copy->resampled;
    /* The rest may hold peaks, checksums or positions. */
    return wfx_id_is(id, "chna|axml|bxml|dbmd") && !copy->resampled && !copy->remixed;
}

static void copy_to_output(wfx_metadata_copy *copy, const wfx_chunk *chunk)
{
    contents body = {wfx_chunk_load(&copy->from->source, chunk), (size_t)chunk->bytes};
    const bool fits = body.at && ftell(copy->chunks) + chunk->bytes <= WFX_MAX_CHUNK_BYTES;
    if (!fits)
        wfx_losses_add_chunk(&copy->losses, chunk, " (too large)");
    else if (update_chunk(copy, chunk->id, &body))
        wfx_metadata_put_chunk(copy, chunk->id, body.at, body.bytes);
    else
        wfx_losses_add_chunk(&copy->losses, chunk, " (may no longer be true)");
    free(body.at);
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

/* AIFF's markers become cues. */
static bool convert_markers(const wfx_metadata_copy *copy)
{
    SF_CUES_VAR(MAX_MARKERS) *markers = calloc(1, sizeof *markers);
    SNDFILE *file = wfx_codec_sndfile_of(copy->from);
    bool kept = markers && file && sf_command(file, SFC_GET_CUE, markers, sizeof *markers) &&
                markers->cue_count > 0;
    for (size_t i = 0; kept && i < markers->cue_count; i++)
        kept = wfx_metadata_frame(copy, markers->cue_points[i].sample_offset) <= UINT32_MAX;
    if (kept) {
        fputs("cue ", copy->chunks);
        wfx_put_le(copy->chunks, 4, 4 + CUE_BYTES * markers->cue_count);
        wfx_put_le(copy->chunks, 4, markers->cue_count);
        for (size_t i = 0; i < markers->cue_count; i++) {
            const uint64_t frame = wfx_metadata_frame(copy, markers->cue_points[i].sample_offset);
            unsigned char cue[CUE_BYTES] = {[8] = 'd', 'a', 't', 'a'};
            wfx_store_le(cue, 4, i + 1);
            wfx_store_le(cue + 4, 4, frame);
            wfx_store_le(cue + 20, 4, frame);
            fwrite(cue, 1, sizeof cue, copy->chunks);
        }
        put_marker_names(copy->chunks, markers->cue_points, markers->cue_count);
    }
    free(markers);
    return kept;
}

void wfx_metadata_copy_chunk(wfx_metadata_copy *copy, const wfx_chunk *chunk)
{
    const wfx_family family = copy->from->chunks.family;
    if (wfx_id_is(chunk->id, "chan|CHAN") || wfx_chunk_is_structure(chunk))
        return;
    char kind[4] = "";
    if (wfx_id_is(chunk->id, "LIST"))
        wfx_source_read(&copy->from->source, chunk->at, kind, sizeof kind);

    const bool to_wave = copy->chunks && copy->family == WFX_FAMILY_RIFF;
    const bool portable = (copy->chunks && family == copy->family) ||
                          (to_wave && family == WFX_FAMILY_W64 && wfx_id_is(chunk->id, "bext"));
    if (portable && !wfx_id_is(chunk->id, "data|SSND"))
        copy_to_output(copy, chunk);
    else if (wfx_id_is(kind, "adtl"))
        wfx_losses_add(&copy->losses, "cue names and regions");
    else if (!(to_wave && family == WFX_FAMILY_AIFF && wfx_id_is(chunk->id, "MARK") &&
               convert_markers(copy)))
        wfx_losses_add_chunk(&copy->losses, chunk, "");
}
