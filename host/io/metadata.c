#include "host/io/metadata.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/io/resampler.h"

enum {
    MAX_CUES = 2500,             /* libsndfile reads no more */
    MAX_HISTORY_BYTES = 16000,   /* just under its limit */
    LOUDNESS_NOT_GIVEN = 0x7FFF, /* as bext defines it */
};

typedef struct transfer {
    SNDFILE *from, *to;
    const wfx_container *container;
    const wfx_writer_options *options;
    uint32_t from_channels, from_hz, to_hz;
    char dropped[512];
} transfer;

static void drop(transfer *copy, const char *what)
{
    wfx_list_add(copy->dropped, sizeof copy->dropped, "", what);
}

static bool is_b_format(SNDFILE *file)
{
    return sf_command(file, SFC_WAVEX_GET_AMBISONIC, NULL, 0) == SF_AMBISONIC_B_FORMAT;
}

static bool get_map(SNDFILE *file, uint32_t channels, int *map)
{
    return sf_command(file, SFC_GET_CHANNEL_MAP_INFO, map, (int)(channels * sizeof *map));
}

bool wfx_metadata_has_layout(const wfx_reader *source)
{
    const wfx_decoder *decoder = wfx_reader_decoder(source);
    int map[WFX_MAX_FILE_CHANNELS];
    return is_b_format(decoder->file) || get_map(decoder->file, decoder->info.channels, map);
}

static void copy_layout(transfer *copy)
{
    const uint32_t channels = copy->from_channels;
    const bool fits =
        copy->options->channels == channels && copy->container->keeps & WFX_KEEPS_CHANNEL_MAP;
    if (is_b_format(copy->from)) {
        if (fits)
            sf_command(copy->to, SFC_WAVEX_SET_AMBISONIC, NULL, SF_AMBISONIC_B_FORMAT);
        if (!is_b_format(copy->to))
            drop(copy, "B-format flag");
        return;
    }

    int map[WFX_MAX_FILE_CHANNELS];
    if (!get_map(copy->from, channels, map))
        return;
    if (fits && sf_command(copy->to, SFC_SET_CHANNEL_MAP_INFO, map, (int)(channels * sizeof *map)))
        return;
    /* Plain mono and stereo go without saying. */
    const bool mono = channels == 1 && map[0] <= SF_CHANNEL_MAP_CENTER;
    const bool stereo =
        channels == 2 && map[0] == SF_CHANNEL_MAP_LEFT && map[1] == SF_CHANNEL_MAP_RIGHT;
    if (!mono && !stereo)
        drop(copy, "channel mask");
}

static void copy_tags(transfer *copy)
{
    static const char *const names[SF_STR_LAST + 1] = {
        [SF_STR_TITLE] = "title",
        [SF_STR_COPYRIGHT] = "copyright",
        [SF_STR_SOFTWARE] = "software tag",
        [SF_STR_ARTIST] = "artist",
        [SF_STR_COMMENT] = "comment",
        [SF_STR_DATE] = "date",
        [SF_STR_ALBUM] = "album",
        [SF_STR_LICENSE] = "licence",
        [SF_STR_TRACKNUMBER] = "track number",
        [SF_STR_GENRE] = "genre",
    };
    for (int tag = SF_STR_FIRST; tag <= SF_STR_LAST; tag++) {
        const char *text = names[tag] ? sf_get_string(copy->from, tag) : NULL;
        if (text && *text &&
            (!(copy->container->tags >> tag & 1) || sf_set_string(copy->to, tag, text) != 0))
            drop(copy, names[tag]);
    }
}

static void copy_bext(transfer *copy)
{
    SF_BROADCAST_INFO_VAR(MAX_HISTORY_BYTES) bext = {0};
    if (!sf_command(copy->from, SFC_GET_BROADCAST_INFO, &bext, sizeof bext))
        return;
    if (!(copy->container->keeps & WFX_KEEPS_BEXT)) {
        drop(copy, "bext");
        return;
    }

    const uint64_t start =
        wfx_resampled_frames((uint64_t)bext.time_reference_high << 32 | bext.time_reference_low,
                             copy->from_hz, copy->to_hz);
    bext.time_reference_high = (uint32_t)(start >> 32);
    bext.time_reference_low = (uint32_t)start;

    /* libsndfile writes version 2, where an older version's zeros would mean 0 LUFS. */
    if (bext.version < 2 || copy->options->altered) {
        if (bext.version >= 2 && bext.loudness_value && bext.loudness_value != LOUDNESS_NOT_GIVEN)
            drop(copy, "bext loudness (no longer true)");
        bext.loudness_value = bext.loudness_range = bext.max_true_peak_level =
            bext.max_momentary_loudness = bext.max_shortterm_loudness = LOUDNESS_NOT_GIVEN;
    }
    if (!sf_command(copy->to, SFC_SET_BROADCAST_INFO, &bext, sizeof bext))
        drop(copy, "bext");
}

static void copy_cues(transfer *copy)
{
    uint32_t count = 0;
    if (!sf_command(copy->from, SFC_GET_CUE_COUNT, &count, sizeof count) || count == 0)
        return;
    SF_CUES_VAR(MAX_CUES) *cues = calloc(1, sizeof *cues);
    const bool kept = cues && count <= MAX_CUES && copy->container->keeps & WFX_KEEPS_CUES &&
                      sf_command(copy->from, SFC_GET_CUE, cues, sizeof *cues);
    bool named = false;
    for (uint32_t i = 0; kept && i < count; i++) {
        SF_CUE_POINT *cue = &cues->cue_points[i];
        cue->position = (uint32_t)wfx_resampled_frames(cue->position, copy->from_hz, copy->to_hz);
        cue->sample_offset =
            (uint32_t)wfx_resampled_frames(cue->sample_offset, copy->from_hz, copy->to_hz);
        named = named || cue->name[0];
    }
    if (!kept || !sf_command(copy->to, SFC_SET_CUE, cues, sizeof *cues))
        drop(copy, "cues");
    else if (named)
        drop(copy, "cue names");
    free(cues);
}

void wfx_metadata_copy(const char *name, SNDFILE *to, const wfx_container *container,
                       const wfx_reader *source, const wfx_writer_options *options,
                       wfx_listener listener)
{
    const wfx_decoder *decoder = wfx_reader_decoder(source);
    transfer copy = {.from = decoder->file,
                     .to = to,
                     .container = container,
                     .options = options,
                     .from_channels = decoder->info.channels,
                     .from_hz = decoder->info.rate_hz,
                     .to_hz = wfx_reader_info(source)->rate_hz};
    copy_layout(&copy);
    copy_tags(&copy);
    copy_bext(&copy);
    copy_cues(&copy);

    static const char *const chunks[] = {"iXML", "axml", "chna", "cart", "smpl", "inst",
                                         "INST", "acid", "id3 ", "ID3 ", "_PMX"};
    for (size_t i = 0; i < sizeof chunks / sizeof *chunks; i++) {
        char label[16];
        snprintf(label, sizeof label, "%.*s chunk", (int)strcspn(chunks[i], " "), chunks[i]);
        if (wfx_header_chunk_bytes(copy.from, chunks[i]) > 0)
            drop(&copy, label);
    }
    if (copy.dropped[0])
        wfx_tell(listener, WFX_WARNING, "%s: metadata not carried over from the input: %s", name,
                 copy.dropped);
}
