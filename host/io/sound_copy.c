#include "host/io/sound_copy.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/staged.h"

static wfx_status open_file(wfx_sound_copy *copy, wfx_error *err)
{
    if (copy->beside)
        return wfx_sink_open(copy->beside, copy->name, &copy->sink, err);
    if (asprintf(&copy->label, "the temporary copy of %s in %s (TMPDIR)", copy->name,
                 wfx_temporary_folder()) < 0) {
        copy->label = NULL;
        return wfx_out_of_memory(err);
    }
    return wfx_sink_open(NULL, copy->label, &copy->sink, err);
}

wfx_status wfx_sound_copy_add(wfx_sound_copy *copy, wfx_samples chunk, wfx_error *err)
{
    const wfx_status status = copy->sink ? WFX_OK : open_file(copy, err);
    if (status != WFX_OK)
        return status;
    copy->domain = chunk.domain;
    copy->frames += chunk.count / copy->channels;
    wfx_sink_write(copy->sink, chunk.f32, chunk.count * wfx_sample_bytes(chunk.domain));
    return wfx_sink_check(copy->sink, err);
}

wfx_status wfx_sound_copy_read(const wfx_sound_copy *copy, uint64_t first, size_t frames,
                               double gain, wfx_samples *chunk, wfx_error *err)
{
    const size_t sample_bytes = wfx_sample_bytes(copy->domain);
    chunk->domain = copy->domain;
    chunk->count = wfx_min(frames, copy->frames - first) * copy->channels;
    wfx_sink_seek(copy->sink, (int64_t)(first * copy->channels * sample_bytes));
    const wfx_status status =
        wfx_sink_read(copy->sink, chunk->f32, chunk->count * sample_bytes, err);
    if (gain != 1)
        wfx_samples_scale(*chunk, gain);
    return status;
}

void wfx_sound_copy_release(wfx_sound_copy *copy)
{
    wfx_sink_close(copy->sink);
    free(copy->label);
}
