#include "host/io/vorbis.h"

#include <stdlib.h>
#include <sys/random.h>
#include <vorbis/vorbisenc.h>

#include <warpfx/counts.h>

/* libvorbis takes stack in proportion to what it is given at once. */
enum { PIECE_FRAMES = 4096 };

/* It states no bit rate for higher sample rates. */
enum { MAX_NOMINAL_RATE_HZ = 48000 };

struct wfx_vorbis {
    wfx_sink *sink;
    vorbis_info info;
    vorbis_dsp_state dsp;
    vorbis_block block;
    ogg_stream_state stream;
};

/* The lowest quality whose nominal rate reaches the setup's, in steps of 0.01. */
static float quality_for(const wfx_encoder_setup *setup)
{
    const long rate_hz = (long)wfx_min(setup->rate_hz, MAX_NOMINAL_RATE_HZ);
    int low = -10, high = 100;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        vorbis_info trial;
        vorbis_info_init(&trial);
        if (vorbis_encode_init_vbr(&trial, setup->channels, rate_hz, (float)middle / 100) == 0 &&
            trial.bitrate_nominal >= setup->bitrate)
            high = middle;
        else
            low = middle + 1;
        vorbis_info_clear(&trial);
    }
    return (float)low / 100;
}

static void write_pages(wfx_vorbis *self, int (*next)(ogg_stream_state *, ogg_page *))
{
    for (ogg_page page; next(&self->stream, &page);) {
        wfx_sink_write(self->sink, page.header, (size_t)page.header_len);
        wfx_sink_write(self->sink, page.body, (size_t)page.body_len);
    }
}

wfx_status wfx_vorbis_open(const wfx_encoder_setup *setup, wfx_sink *sink, wfx_vorbis **out,
                           wfx_error *err)
{
    wfx_vorbis *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->sink = sink;
    vorbis_info_init(&self->info);
    if (vorbis_encode_init_vbr(&self->info, setup->channels, setup->rate_hz, quality_for(setup)))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "%s: Vorbis cannot hold this sound at %u Hz; use option 'rate', or write a .wav",
            setup->name, setup->rate_hz);

    /* Files that are joined need different serial numbers. */
    int serial = 0;
    (void)!getentropy(&serial, sizeof serial);
    vorbis_comment none = {0};
    ogg_packet headers[3];
    if (vorbis_analysis_init(&self->dsp, &self->info) ||
        vorbis_block_init(&self->dsp, &self->block) || ogg_stream_init(&self->stream, serial) ||
        vorbis_analysis_headerout(&self->dsp, &none, &headers[0], &headers[1], &headers[2]))
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < 3; i++)
        ogg_stream_packetin(&self->stream, &headers[i]);
    wfx_vorbis_flush(self);
    return WFX_OK;
}

/* A call with 0 frames marks the end. */
static void encode(wfx_vorbis *self, size_t frames)
{
    vorbis_analysis_wrote(&self->dsp, (int)frames);
    while (vorbis_analysis_blockout(&self->dsp, &self->block) == 1) {
        vorbis_analysis(&self->block, NULL);
        vorbis_bitrate_addblock(&self->block);
        for (ogg_packet packet; vorbis_bitrate_flushpacket(&self->dsp, &packet);)
            ogg_stream_packetin(&self->stream, &packet);
        write_pages(self, ogg_stream_pageout);
    }
}

void wfx_vorbis_write(wfx_vorbis *vorbis, wfx_samples samples)
{
    const size_t channels = (size_t)vorbis->info.channels, total = samples.count / channels;
    for (size_t done = 0; done < total; done += PIECE_FRAMES) {
        const size_t frames = wfx_min(total - done, PIECE_FRAMES);
        float **planes = vorbis_analysis_buffer(&vorbis->dsp, (int)frames);
        for (size_t frame = 0, at = done * channels; frame < frames; frame++)
            for (size_t channel = 0; channel < channels; channel++, at++)
                planes[channel][frame] =
                    samples.domain == WFX_DOMAIN_F64 ? (float)samples.f64[at] : samples.f32[at];
        encode(vorbis, frames);
    }
}

void wfx_vorbis_flush(wfx_vorbis *vorbis)
{
    write_pages(vorbis, ogg_stream_flush);
}

void wfx_vorbis_finish(wfx_vorbis *vorbis)
{
    encode(vorbis, 0);
    wfx_vorbis_flush(vorbis);
}

void wfx_vorbis_close(wfx_vorbis *vorbis)
{
    if (!vorbis)
        return;
    ogg_stream_clear(&vorbis->stream);
    vorbis_block_clear(&vorbis->block);
    vorbis_dsp_clear(&vorbis->dsp);
    vorbis_info_clear(&vorbis->info);
    free(vorbis);
}
