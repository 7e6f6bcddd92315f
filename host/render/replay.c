#include "host/render/replay.h"

#include <math.h>

#include <warpfx/counts.h>

#include "host/base/denormals.h"
#include "host/base/library.h"
#include "host/base/memory.h"
#include "host/io/decoder.h"

/* A chunk, over all channels, is small enough to stay in the cache from step to step. */
enum { CHUNK_SAMPLES = 16384, MIN_CHUNK_FRAMES = 256 };

static size_t chunk_frames(const wfx_sound_info *info)
{
    return wfx_round_up(CHUNK_SAMPLES / info->channels, MIN_CHUNK_FRAMES);
}

static wfx_status report(const wfx_replay *replay, double share, wfx_error *err)
{
    return replay->progress(replay->context, share) ? WFX_OK
                                                    : wfx_fail(err, WFX_ERR_CANCELLED, "cancelled");
}

static wfx_status create_limiter(const wfx_replay *replay, wfx_processor **out, wfx_error *err)
{
    const wfx_sound_info *info = &replay->sound.info;
    wfx_config *config;
    wfx_status status = wfx_config_create(&config);
    if (status == WFX_OK)
        status = wfx_config_add_words(config, (const char *const[]){"limiter", NULL});
    wfx_config_use_context(config, replay->shared);
    wfx_config_put(config, &status, "set", "limiter.ceiling=%.6fdB", replay->ceiling_db);
    wfx_config_put(config, &status, "backend", "%s", replay->in_float64 ? "reference" : "cpu");
    wfx_config_put(config, &status, "block", "%zu", chunk_frames(info));
    wfx_config_put(config, &status, "threads", "1");
    wfx_config_put(config, &status, "edits", "off");
    if (status == WFX_OK)
        status =
            wfx_processor_create_offline(config, info->rate_hz, info->channels, info->frames, out);
    wfx_config_destroy(config);
    return wfx_checked(status, err);
}

typedef struct pass {
    const wfx_replay *replay;
    wfx_processor *limiter; /* or NULL */
    uint64_t latency_frames;
    wfx_bus in, limited;
    wfx_level_meter *meter;
} pass;

/* `first` counts the frames that went in, which go on as silence for the limiter's latency. */
static wfx_status run_chunk(const pass *self, uint64_t first, size_t frames, wfx_error *err)
{
    const wfx_replay *replay = self->replay;
    wfx_status status = wfx_writer_read_held(replay->writer, first, pow(10, replay->gain_db / 20),
                                             self->in, frames, err);
    if (status == WFX_OK && self->limiter)
        status = wfx_checked(
            wfx_processor_process_bus(self->limiter, self->in, self->limited, frames), err);
    if (status != WFX_OK)
        return status;
    const size_t early = wfx_min(wfx_max(first, self->latency_frames) - first, frames);
    const wfx_bus out = wfx_bus_skip(self->limiter ? self->limited : self->in, early);

    const uint32_t mode = wfx_flush_denormals();
    wfx_level_meter_add(self->meter, out, frames - early);
    wfx_set_float_mode(mode);
    return replay->writes ? wfx_writer_write(replay->writer, out, frames - early, err) : WFX_OK;
}

static wfx_status run_pass(const pass *self, wfx_error *err)
{
    const wfx_replay *replay = self->replay;
    const uint64_t end = replay->sound.info.frames + self->latency_frames;
    const size_t most = chunk_frames(&replay->sound.info);
    wfx_status status = replay->writes ? wfx_writer_rewind(replay->writer, err) : WFX_OK;
    for (uint64_t done = 0; done < end && status == WFX_OK; done += most) {
        status = run_chunk(self, done, wfx_min(end - done, most), err);
        if (status == WFX_OK)
            status = report(replay, (double)done / (double)end, err);
    }
    return status == WFX_OK && replay->writes ? wfx_writer_complete(replay->writer, err) : status;
}

wfx_status wfx_replay_run(const wfx_replay *replay, wfx_levels *out, wfx_error *err)
{
    const wfx_sound_info *info = &replay->sound.info;
    pass self = {.replay = replay};
    wfx_status status = replay->limits ? create_limiter(replay, &self.limiter, err) : WFX_OK;
    if (status != WFX_OK)
        return status;
    const wfx_plan *plan = wfx_processor_plan(self.limiter);
    const wfx_domain domain = plan ? plan->domain : replay->sound.domain;
    self.latency_frames = plan ? plan->latency_frames : 0;
    self.in = wfx_memory_bus(domain, info->channels, chunk_frames(info));
    self.limited = wfx_memory_bus(domain, info->channels, chunk_frames(info));
    self.meter = wfx_level_meter_create(info);

    status = self.in.f32 && self.limited.f32 && self.meter ? run_pass(&self, err)
                                                           : wfx_out_of_memory(err);
    if (self.meter)
        *out = wfx_level_meter_finish(self.meter);
    wfx_memory_release(self.in.f32);
    wfx_memory_release(self.limited.f32);
    wfx_processor_destroy(self.limiter);
    return status;
}

wfx_status wfx_replay_measure_file(const wfx_replay *replay, wfx_levels *out, wfx_error *err)
{
    wfx_decoder *decoder;
    wfx_status status = wfx_decoder_open_named(wfx_writer_path(replay->writer), replay->sound.name,
                                               true, &decoder, err);
    if (status != WFX_OK)
        return wfx_fail(err, status,
                        "%s: cannot be read back to check its peak (%.900s); write a .wav or .flac",
                        replay->sound.name, err->message);
    const wfx_sound_info *info = &decoder->info;
    const size_t most = chunk_frames(info);
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F32, info->channels, most);
    wfx_level_meter *meter = wfx_level_meter_create(info);
    status = bus.f32 && meter ? WFX_OK : wfx_out_of_memory(err);
    for (size_t got = most; status == WFX_OK && got == most;) {
        status = wfx_decoder_read(decoder, bus, most, &got, err);
        wfx_level_meter_add(meter, bus, got);
        if (status == WFX_OK)
            status = report(replay, 1, err);
    }
    if (meter)
        *out = wfx_level_meter_finish(meter);
    wfx_memory_release(bus.f32);
    wfx_decoder_close(decoder);
    return status;
}
