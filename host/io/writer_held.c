/* A writer that keeps its sound in a temporary file, so that the caller can try several levels. */
#include <math.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/io/writer.h"
#include "host/io/writer_state.h"

wfx_status wfx_writer_end_held(wfx_writer *writer, wfx_held_sound *out, wfx_error *err)
{
    const wfx_status status = wfx_writer_drain_resampler(writer, err);
    soxr_delete(writer->resampler);
    writer->resampler = NULL;
    writer->rule = WFX_OVERS_PASS;

    wfx_encoder_setup *setup = &writer->setup;
    setup->frames = writer->copy.frames;
    *out = (wfx_held_sound){
        .name = setup->name,
        .info = {setup->rate_hz, setup->channels, setup->frames, .layout = setup->layout},
        .domain = writer->copy.domain,
        .lossy = setup->container->codec,
        .stream = setup->stream,
        .step = setup->encoding->bits ? ldexp(1, 1 - (int)setup->encoding->bits) : 0};
    return status;
}

wfx_status wfx_writer_read_held(wfx_writer *writer, uint64_t first, double gain, wfx_bus to,
                                size_t frames, wfx_error *err)
{
    const size_t most = wfx_chunk_frames(to.channels);
    size_t done = 0;
    while (done < frames && first + done < writer->copy.frames) {
        wfx_samples chunk = {.f64 = writer->samples};
        const wfx_status status = wfx_sound_copy_read(
            &writer->copy, first + done, wfx_min(frames - done, most), gain, &chunk, err);
        if (status != WFX_OK)
            return status;
        wfx_pcm()->deinterleave(wfx_bus_skip(to, done), chunk);
        done += chunk.count / to.channels;
    }
    wfx_bus_clear(wfx_bus_skip(to, done), frames - done);
    return WFX_OK;
}

wfx_status wfx_writer_rewind(wfx_writer *writer, wfx_error *err)
{
    writer->totals.frames = writer->totals.clipped = 0;
    writer->totals.peak = 0;
    writer->finished = false;
    if (writer->setup.stream)
        return WFX_OK;
    wfx_writer_discard_encoded(writer);
    return wfx_encoder_open(&writer->setup, writer->sink, &writer->encoder, err);
}
