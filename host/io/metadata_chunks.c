/* Chunks are copied unchanged, except for positions and facts that differ in the output. */
#include <stdlib.h>

#include "host/io/bytes.h"
#include "host/io/metadata_copy.h"

enum { BEXT_TIME_AT = 338, BEXT_VERSION_AT = 346, BEXT_LOUDNESS_AT = 412, BEXT_LOUDNESS_END = 422 };
enum { LOUDNESS_NOT_GIVEN = 0x7FFF };

/* False if the chunk cannot be updated to describe the output. */
static bool update_bext(wfx_metadata_copy *copy, wfx_contents bext)
{
    if (bext.bytes < BEXT_LOUDNESS_END)
        return copy->identical;
    unsigned char *time = bext.at + BEXT_TIME_AT;
    wfx_store_le(time, 8, wfx_metadata_time_stamp(copy, wfx_load_le(time, 8)));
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

static bool keeps_positions(const wfx_metadata_copy *copy)
{
    return !copy->resampled && !copy->trimmed;
}

/* AIFF's and CAF's markers and loops stay valid only if no frame moves. */
static bool is_still_true(const wfx_metadata_copy *copy, const char *id)
{
    return copy->identical ||
           wfx_id_is(id, "NAME|AUTH|(c) |ANNO|COMT|ID3 |id3 |info|strg|umid|edct") ||
           (wfx_id_is(id, "MIDI|midi|basc") && !copy->trimmed) ||
           (wfx_id_is(id, "MARK|INST|mark|regn|inst") && keeps_positions(copy));
}

static bool update_chunk(wfx_metadata_copy *copy, const char *id, wfx_contents *chunk)
{
    if (copy->family != WFX_FAMILY_RIFF)
        return is_still_true(copy, id);
    if (wfx_id_is(id, "bext"))
        return update_bext(copy, *chunk);
    if (copy->identical || wfx_id_is(id, "inst|id3 |ID3 |DISP|CSET"))
        return true;
    if (wfx_id_is(id, "acid|_PMX")) /* a count of beats, and markers in time */
        return !copy->trimmed;
    if (wfx_id_is(id, "iXML")) {
        char *updated = wfx_metadata_update_ixml(copy, (char *)chunk->at, &chunk->bytes);
        free(chunk->at);
        chunk->at = (unsigned char *)updated;
        return updated != NULL;
    }
    if (wfx_id_is(id, "cue "))
        return wfx_metadata_move_cues(copy, chunk);
    if (wfx_id_is(id, "LIST") && chunk->bytes >= 4 && wfx_id_is(chunk->at, "adtl|INFO"))
        return wfx_id_is(chunk->at, "INFO") || wfx_metadata_move_labels(copy, chunk);
    if (wfx_id_is(id, "smpl"))
        return keeps_positions(copy) || wfx_metadata_move_loops(copy, chunk);
    if (wfx_id_is(id, "cart|plst"))
        return keeps_positions(copy);
    /* The rest may hold peaks, checksums or positions. */
    return wfx_id_is(id, "chna|axml|bxml|dbmd") && keeps_positions(copy) && !copy->remixed;
}

static void copy_to_output(wfx_metadata_copy *copy, const wfx_chunk *chunk)
{
    wfx_contents body = {wfx_chunk_load(&copy->from->source, chunk), (size_t)chunk->bytes};
    const bool fits = body.at && ftell(copy->chunks) + chunk->bytes <= WFX_MAX_CHUNK_BYTES;
    if (!fits)
        wfx_losses_add_chunk(&copy->losses, chunk, " (too large)");
    else if (update_chunk(copy, chunk->id, &body))
        wfx_metadata_put_chunk(copy, chunk->id, body.at, body.bytes);
    else
        wfx_losses_add_chunk(&copy->losses, chunk, " (may no longer be true)");
    free(body.at);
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
               wfx_metadata_convert_markers(copy)))
        wfx_losses_add_chunk(&copy->losses, chunk, "");
}
