#include "host/io/metadata.h"

#include <ctype.h>
#include <stdlib.h>

#include "host/io/bytes.h"

enum { AIFF_SIZE_AT = 4, AIFF_HEAD_BYTES = 8 };

static wfx_family family_of(const wfx_container *container)
{
    switch (container->type) {
    case SF_FORMAT_WAV:
    case SF_FORMAT_RF64:
        return WFX_FAMILY_RIFF;
    case SF_FORMAT_AIFF:
        return WFX_FAMILY_AIFF;
    case SF_FORMAT_CAF:
        return WFX_FAMILY_CAF;
    default:
        return WFX_FAMILY_OTHER;
    }
}

/* ReplayGain and similar tags, which say how loud the sound is. */
static bool names_level(const char *text)
{
    return strcasestr(text, "REPLAYGAIN_") || strcasestr(text, "R128_") ||
           strcasestr(text, "MP3GAIN_") || strcasestr(text, "ITUNNORM");
}

/* Comments that give a time in the sound. */
static bool names_position(const char *key)
{
    return (!strncmp(key, "CHAPTER", strlen("CHAPTER")) && isdigit(key[strlen("CHAPTER")])) ||
           !strcmp(key, "CUESHEET") || !strcmp(key, "LOOPSTART") || !strcmp(key, "LOOPEND") ||
           !strcmp(key, "LOOPLENGTH");
}

static bool is_set(const wfx_metadata_copy *copy, const char *key)
{
    wfx_tag_setting setting;
    for (size_t i = 0; i < copy->settings.count; i++)
        if (wfx_tag_setting_parse(copy->settings.texts[i], &setting, &(wfx_error){0}) == WFX_OK &&
            !strcmp(setting.key, key))
            return true;
    return false;
}

static bool is_still_true(void *context, wfx_tag tag)
{
    wfx_metadata_copy *copy = context;
    /* These describe how the input was stored, unless the mask is already the output's own. */
    if (!strcmp(tag.key, WFX_FLAC_MASK_TAG))
        return copy->container->type == SF_FORMAT_FLAC && copy->has_layout;
    if (!strcmp(tag.key, "LENGTH") || strstr(tag.key, "ITUNSMPB") || is_set(copy, tag.key))
        return false;
    if (copy->trimmed && tag.text && names_position(tag.key)) {
        wfx_losses_add(&copy->losses, "chapter and loop tags" WFX_NO_LONGER_TRUE);
        return false;
    }
    const bool level = names_level(tag.key);
    if (level && copy->altered)
        wfx_losses_add(&copy->losses, "ReplayGain" WFX_NO_LONGER_TRUE);
    return !(level && copy->altered);
}

static void drop_false_tags(wfx_metadata_copy *copy)
{
    if (copy->tags)
        copy->taglib->filter(copy->tags, is_still_true, copy);
}

static wfx_status set_tags(wfx_metadata_copy *copy, wfx_error *err)
{
    wfx_status status = copy->settings.count ? wfx_tags_start(copy, err) : WFX_OK;
    for (size_t i = 0; i < copy->settings.count && status == WFX_OK; i++) {
        wfx_tag_setting setting;
        status = wfx_tag_setting_parse(copy->settings.texts[i], &setting, err);
        if (status == WFX_OK)
            copy->taglib->set(copy->tags, setting.key, setting.value);
    }
    return status;
}

/* Without its zero bytes, a key reads the same in UTF-16. */
static bool may_state_level(wfx_decoder *from, const wfx_chunk *chunk)
{
    char *text = (char *)wfx_chunk_load(&from->source, chunk);
    if (!text)
        return false;
    size_t length = 0;
    for (int64_t i = 0; i < chunk->bytes; i++)
        if (text[i])
            text[length++] = text[i];
    text[length] = '\0';
    const bool found = names_level(text);
    free(text);
    return found;
}

/* Within one family, tags that are still true are chunks like any other. So most WAV jobs need not
 * load TagLib. */
static bool converts_tags(const wfx_metadata_copy *copy, const wfx_chunk *chunk)
{
    if (!wfx_chunk_has_tags(copy->from, chunk))
        return false;
    return copy->from->chunks.family != copy->family || copy->settings.count ||
           (copy->trimmed && wfx_id_is(chunk->id, "id3 |ID3 ")) ||
           (copy->altered && wfx_id_is(chunk->id, "id3 |ID3 |info") &&
            may_state_level(copy->from, chunk));
}

static wfx_status read_tag_chunks(wfx_metadata_copy *copy, size_t first, size_t end, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = first; i < end && status == WFX_OK; i++)
        if (converts_tags(copy, &copy->from->chunks.others[i]))
            status = wfx_tags_read_chunk(copy, &copy->from->chunks.others[i], err);
    return status;
}

static void copy_chunks(wfx_metadata_copy *copy, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (!converts_tags(copy, &copy->from->chunks.others[i]))
            wfx_metadata_copy_chunk(copy, &copy->from->chunks.others[i]);
}

/* Collects these of the input's chunks, and any tags, as the output's; free() them. */
static wfx_status make_chunks(wfx_metadata_copy *copy, size_t first, size_t end, char **out,
                              size_t *bytes, wfx_error *err)
{
    copy->chunks = open_memstream(out, bytes);
    if (!copy->chunks)
        return wfx_out_of_memory(err);
    copy_chunks(copy, first, end);
    if (copy->tags)
        wfx_tags_write_chunks(copy);
    const bool failed = (ferror(copy->chunks) | fclose(copy->chunks)) ||
                        (copy->tags && copy->taglib->summarize(copy->tags).error);
    copy->chunks = NULL;
    wfx_metadata_release(copy);
    return failed ? wfx_out_of_memory(err) : WFX_OK;
}

static wfx_status state_layout(wfx_metadata_copy *copy, const wfx_encoder_setup *setup,
                               wfx_wave *wave, wfx_error *err)
{
    const wfx_layout *layout = &setup->layout;
    const uint32_t mask = wfx_layout_mask(layout);
    if (wave) {
        wave->channel_mask = mask;
        wave->b_format = layout->b_format;
        copy->has_layout = mask || layout->b_format;
    }
    if (copy->has_layout || wfx_layout_is_plain(layout, setup->channels))
        return WFX_OK;
    if (!mask || copy->container->type != SF_FORMAT_FLAC) {
        wfx_losses_add(&copy->losses, layout->b_format ? "B-format flag" : "channel mask");
        return WFX_OK;
    }
    char text[16];
    snprintf(text, sizeof text, "0x%04X", mask);
    const wfx_status status = wfx_tags_start(copy, err);
    if (status == WFX_OK)
        copy->taglib->add(copy->tags, WFX_FLAC_MASK_TAG, text, strlen(text));
    copy->has_layout = true;
    return status;
}

wfx_status wfx_metadata_begin(wfx_metadata_copy *copy, const wfx_encoder_setup *setup,
                              wfx_wave *wave, wfx_error *err)
{
    wfx_decoder *from = setup->source;
    *copy = (wfx_metadata_copy){.name = setup->name,
                                .from = from,
                                .container = setup->container,
                                .family = family_of(setup->container),
                                .rate_hz = setup->rate_hz,
                                .bits = 8 * setup->encoding->bytes,
                                .stream = setup->stream,
                                .has_layout = copy->has_layout,
                                .altered = setup->altered,
                                .settings = setup->tags};
    const int type = setup->container->type;
    if (setup->tags.count && (type == SF_FORMAT_W64 || type == SF_FORMAT_AU))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: %s has no place for tags; leave out option 'tag', or write a .wav",
                        setup->name, setup->container->name);
    if (!from)
        return state_layout(copy, setup, wave, err);

    copy->trimmed = wfx_decoder_is_trimmed(from);
    copy->altered = copy->altered || copy->trimmed;
    copy->resampled = setup->rate_hz != from->info.rate_hz;
    copy->remixed = setup->channels != from->info.channels;
    copy->identical = !copy->resampled && !copy->remixed && !copy->altered && !setup->dither &&
                      (setup->frames == from->info.frames || setup->frames == WFX_UNKNOWN_FRAMES) &&
                      setup->encoding == from->encoding;
    if (wfx_chunks_find(&from->chunks, "chan|CHAN") && from->info.channels > 2 &&
        !wfx_layout_is_named(&from->info.layout))
        wfx_losses_add(&copy->losses, "channel mask");

    const size_t known = from->chunks_before_samples;
    wfx_status status = from->chunks.family == WFX_FAMILY_OTHER
                            ? wfx_tags_read_file(copy, err)
                            : read_tag_chunks(copy, 0, known, err);
    drop_false_tags(copy);
    if (status == WFX_OK)
        status = state_layout(copy, setup, wave, err);
    if (status == WFX_OK && wave)
        status = set_tags(copy, err);
    if (status == WFX_OK && wave)
        status = make_chunks(copy, 0, known, &wave->chunks, &wave->chunks_bytes, err);
    return status;
}

static wfx_status append_chunks(wfx_metadata_copy *copy, size_t first, wfx_sink *sink,
                                wfx_error *err)
{
    char *chunks = NULL;
    size_t bytes = 0;
    const wfx_status status =
        make_chunks(copy, first, copy->from->chunks.count, &chunks, &bytes, err);
    if (status == WFX_OK && bytes)
        wfx_sink_write(sink, chunks, bytes);
    free(chunks);
    if (copy->family == WFX_FAMILY_AIFF) {
        unsigned char size[4];
        wfx_store(size, sizeof size, true, (uint64_t)wfx_sink_length(sink) - AIFF_HEAD_BYTES);
        wfx_sink_seek(sink, AIFF_SIZE_AT);
        wfx_sink_write(sink, size, sizeof size);
    }
    return status;
}

wfx_status wfx_metadata_end(wfx_metadata_copy *copy, wfx_sink *sink, wfx_error *err)
{
    const wfx_decoder *from = copy->from;
    const size_t known = from ? from->chunks_before_samples : 0,
                 all = from ? from->chunks.count : 0;
    const size_t first = copy->family == WFX_FAMILY_RIFF ? known : 0;
    wfx_status status = read_tag_chunks(copy, known, all, err);
    drop_false_tags(copy);
    if (status == WFX_OK && copy->family != WFX_FAMILY_RIFF)
        status = set_tags(copy, err);
    if (status != WFX_OK || (first == all && !copy->tags))
        return status;
    if (from && copy->family != WFX_FAMILY_OTHER && !copy->stream)
        return append_chunks(copy, first, sink, err);

    copy_chunks(copy, first, all);
    if (copy->tags)
        wfx_tags_write_file(copy, sink);
    return WFX_OK;
}

void wfx_metadata_release(wfx_metadata_copy *copy)
{
    if (copy->tags)
        copy->taglib->destroy(copy->tags);
    copy->tags = NULL;
}
