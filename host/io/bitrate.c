#include "host/io/bitrate.h"

#include <warpfx/counts.h>

/* Bits a second for each channel. */
enum { HIGH_MP3 = 160000, HIGH_OGG = 128000, LEAST_OGG = 6000, MOST_OGG = 256000 };

/* LAME's header, which gives the exact length, needs a frame of this size. */
enum { MIN_MP3_FRAME_BYTES = 192 };

typedef struct range {
    uint32_t least, most;
} range;

static bool is_mp3(const wfx_encoder_setup *setup)
{
    return setup->container->type == SF_FORMAT_MPEG;
}

/* The range of bit rates that libsndfile's compression level spans. */
static range range_of(const wfx_encoder_setup *setup)
{
    if (!is_mp3(setup))
        return (range){LEAST_OGG * setup->channels, MOST_OGG * setup->channels};
    return setup->rate_hz >= 32000 ? (range){32000, 320000}
                                   : (range){8000, setup->rate_hz >= 16000 ? 160000 : 64000};
}

/* Rounds up to a bit rate that an MP3 frame can have. A constant rate measures a little off its
 * own. */
static uint32_t next_mp3_bitrate(uint32_t bitrate, uint32_t rate_hz)
{
    static const uint32_t kilobits[] = {8,  16,  24,  32,  40,  48,  56,  64,  80,
                                        96, 112, 128, 144, 160, 192, 224, 256, 320};
    size_t i = 0;
    while (i + 1 < sizeof kilobits / sizeof *kilobits &&
           (kilobits[i] * 1010 < bitrate || (kilobits[i] == 144 && rate_hz >= 32000)))
        i++;
    return kilobits[i] * 1000;
}

/* Rates of different codecs do not compare, so a change of codec gets a high one at least. */
static uint64_t bitrate_for_source(const wfx_encoder_setup *setup)
{
    const wfx_decoder *source = setup->source;
    const uint64_t high = (uint64_t)(is_mp3(setup) ? HIGH_MP3 : HIGH_OGG) * setup->channels;
    if (!source || !source->bitrate)
        return high;
    const uint64_t same = (uint64_t)source->bitrate * setup->channels / source->info.channels;
    return source->encoding == setup->encoding ? same : wfx_max(same, high);
}

wfx_status wfx_bitrate_choose(wfx_encoder_setup *setup, uint32_t wanted, wfx_error *err)
{
    const range held = range_of(setup);
    if (wanted && (wanted < held.least || wanted > held.most))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: %s takes %uk to %uk for this sound, not %gk; change option 'bitrate'",
                        setup->name, setup->container->name, held.least / 1000, held.most / 1000,
                        wanted / 1000.0);
    setup->bitrate =
        wanted ? wanted
               : (uint32_t)wfx_min(wfx_max(bitrate_for_source(setup), held.least), held.most);
    if (is_mp3(setup))
        setup->bitrate = next_mp3_bitrate(setup->bitrate, setup->rate_hz);
    return WFX_OK;
}

void wfx_bitrate_apply(const wfx_encoder_setup *setup, SNDFILE *file)
{
    const range held = range_of(setup);
    double level = (double)(held.most - setup->bitrate) / (held.most - held.least);
    if (is_mp3(setup)) {
        const uint32_t frames = setup->rate_hz >= 32000 ? 1152 : 576;
        const bool header_fits =
            setup->bitrate / 8 * frames / setup->rate_hz >= MIN_MP3_FRAME_BYTES;
        int mode = header_fits ? SF_BITRATE_MODE_CONSTANT : SF_BITRATE_MODE_AVERAGE;
        sf_command(file, SFC_SET_BITRATE_MODE, &mode, sizeof mode);
        level *= 1 - 1e-9; /* libsndfile rounds the rate down */
    }
    sf_command(file, SFC_SET_COMPRESSION_LEVEL, &level, sizeof level);
}

/* LAME's presets turn the sound down a little, against clipping. */
double wfx_bitrate_makeup(const wfx_encoder_setup *setup)
{
    if (!is_mp3(setup) || setup->bitrate >= 256000)
        return 1;
    return 1 / (setup->bitrate == 224000 ? 0.98 : setup->bitrate == 192000 ? 0.97 : 0.95);
}
