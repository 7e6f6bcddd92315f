#include "host/io/metadata.h"

#include <warpfx/limits.h>

#include "host/io/surround.h"
#include "host/io/transfer.h"

enum { MASK_STEREO = 0x3, MASK_CENTRE = 0x4 };

/* libsndfile's name for each bit of a channel mask. */
static const int speakers[] = {
    SF_CHANNEL_MAP_LEFT,
    SF_CHANNEL_MAP_RIGHT,
    SF_CHANNEL_MAP_CENTER,
    SF_CHANNEL_MAP_LFE,
    SF_CHANNEL_MAP_REAR_LEFT,
    SF_CHANNEL_MAP_REAR_RIGHT,
    SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
    SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
    SF_CHANNEL_MAP_REAR_CENTER,
    SF_CHANNEL_MAP_SIDE_LEFT,
    SF_CHANNEL_MAP_SIDE_RIGHT,
};

enum { SPEAKER_COUNT = sizeof speakers / sizeof *speakers };

/* 0 if a mask cannot say it, as where the channels are in another order. */
static uint32_t mask_of(const int *map, uint32_t channels)
{
    uint32_t mask = 0, placed = 0;
    for (uint32_t bit = 0; bit < SPEAKER_COUNT && placed < channels; bit++) {
        if (map[placed] == speakers[bit]) {
            mask |= 1u << bit;
            placed++;
        }
    }
    return placed == channels ? mask : 0;
}

static bool map_of(uint32_t mask, uint32_t channels, int *map)
{
    uint32_t placed = 0;
    for (uint32_t bit = 0; bit < SPEAKER_COUNT && placed < channels; bit++)
        if (mask >> bit & 1)
            map[placed++] = speakers[bit];
    return placed == channels;
}

bool wfx_metadata_speakers(const wfx_decoder *source, int *map)
{
    const uint32_t mask = source->header.channel_mask, channels = source->info.channels;
    return mask ? map_of(mask, channels, map)
                : sf_command(source->file, SFC_GET_CHANNEL_MAP_INFO, map,
                             (int)(channels * sizeof *map));
}

static void copy_layout(wfx_transfer *copy, wfx_wave *wave)
{
    const wfx_decoder *from = copy->from;
    const uint32_t channels = from->info.channels;
    int map[WFX_MAX_FILE_CHANNELS];
    const int map_bytes = (int)(channels * sizeof *map);
    uint32_t mask = from->header.channel_mask;
    const bool mapped = wfx_metadata_speakers(from, map);
    if (mapped && !mask)
        mask = mask_of(map, channels);

    if (!copy->remixed && copy->chunks) {
        wave->channel_mask = mask;
        wave->b_format = from->header.b_format;
    }
    if (from->header.b_format && !wave->b_format)
        wfx_losses_add(&copy->losses, "B-format flag");
    if (wave->channel_mask || (!copy->remixed && mapped && copy->container->maps_channels &&
                               sf_command(copy->coded, SFC_SET_CHANNEL_MAP_INFO, map, map_bytes)))
        return;

    if (!copy->remixed && copy->container->type == SF_FORMAT_OGG && mask &&
        mask == wfx_surround_mask(channels))
        return;

    /* Plain mono and stereo go without saying. */
    const bool declared = wfx_chunks_find(&from->header.chunks, "chan|CHAN");
    const bool plain = mask ? mask == (channels == 1 ? MASK_CENTRE : MASK_STEREO) : channels <= 2;
    if ((mask || declared) && !(plain && channels <= 2))
        wfx_losses_add(&copy->losses, "channel mask");
}

wfx_status wfx_metadata_copy(const char *name, const wfx_reader *source,
                             const wfx_writer_options *options, const wfx_container *container,
                             SNDFILE *coded, wfx_wave *wave, wfx_listener listener, wfx_error *err)
{
    wfx_decoder *from = wfx_reader_decoder(source);
    wfx_transfer copy = {.from = from,
                         .container = container,
                         .coded = coded,
                         .rate_hz = wave->rate_hz,
                         .bits = 8 * wave->encoding->bytes,
                         .resampled = wave->rate_hz != from->info.rate_hz,
                         .remixed = wave->channels != from->info.channels,
                         .altered = options->altered};
    const bool same_length =
        options->frames == from->info.frames || options->frames == WFX_UNKNOWN_FRAMES;
    copy.identical = !copy.resampled && !copy.remixed && !copy.altered && !options->dither &&
                     same_length && wave->encoding == wfx_encoding_of(from->format.format);
    if (!coded && !(copy.chunks = open_memstream(&wave->chunks, &wave->chunks_bytes)))
        return wfx_out_of_memory(err);

    copy_layout(&copy, wave);
    wfx_transfer_tags(&copy);
    wfx_transfer_chunks(&copy);
    if (copy.chunks && (ferror(copy.chunks) | fclose(copy.chunks)))
        return wfx_out_of_memory(err);
    wfx_losses_tell(&copy.losses, name, "metadata not carried over from the input", listener);
    return WFX_OK;
}
