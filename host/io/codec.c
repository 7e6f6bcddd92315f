#include "host/io/codec.h"

#include <inttypes.h>

#include <warpfx/limits.h>

void wfx_codec_describe(wfx_decoder *decoder, const SF_INFO *format)
{
    wfx_sound_info *info = &decoder->info;
    const bool unknown = decoder->source.piped || format->frames == SF_COUNT_MAX;
    decoder->encoding = wfx_encoding_of(format->format);
    info->rate_hz = (uint32_t)format->samplerate;
    info->channels = (uint32_t)format->channels;
    info->frames = unknown ? WFX_UNKNOWN_FRAMES : (uint64_t)format->frames;
    snprintf(info->container, sizeof info->container, "%s", wfx_container_name(format->format));
    snprintf(info->encoding, sizeof info->encoding, "%s", decoder->encoding->name);
}

wfx_status wfx_codec_read_sndfile(wfx_decoder *decoder, SNDFILE *file, wfx_domain wanted,
                                  size_t frames, wfx_samples *out, wfx_error *err)
{
    *out = (wfx_samples){wfx_encoding_domain(decoder->encoding, wanted), 0, {decoder->samples}};
    const sf_count_t got = out->domain == WFX_DOMAIN_F64
                               ? sf_readf_double(file, out->f64, (sf_count_t)frames)
                               : sf_readf_float(file, out->f32, (sf_count_t)frames);
    out->count = got > 0 ? (size_t)got * decoder->info.channels : 0;
    return sf_error(file) ? wfx_codec_damaged(decoder, sf_strerror(file), err) : WFX_OK;
}

wfx_status wfx_codec_check_limits(const char *name, uint64_t channels, uint64_t rate_hz,
                                  wfx_error *err)
{
    if (channels == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is damaged, as its header counts no channels; export it again", name);
    if (channels > WFX_MAX_FILE_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %" PRIu64 " channels, and the limit is %d; split it", name,
                        channels, WFX_MAX_FILE_CHANNELS);
    if (rate_hz < WFX_MIN_RATE_HZ || rate_hz > WFX_MAX_RATE_HZ)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: its rate of %" PRIu64 " Hz is outside %d to %d Hz; resample it first",
                        name, rate_hz, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ);
    return WFX_OK;
}

wfx_status wfx_codec_damaged(const wfx_decoder *decoder, const char *cause, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is damaged or cut short after frame %" PRIu64
                    " (%.200s); copy or export it again",
                    decoder->name, decoder->frames_read, cause);
}
