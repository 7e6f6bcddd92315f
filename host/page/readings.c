#include "host/page/readings.h"

#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/page/json.h"

/* The weight of each reading in "load", which thus averages about the last second. */
#define LOAD_SHARE 0.05

/* A sink that nothing plays into gets no callbacks, and is silent. */
#define IDLE_SECONDS 0.5

/* Returns the frames. */
static size_t drain(wfx_readings *self)
{
    wfx_monitor *monitor = self->monitor;
    const size_t frames = wfx_audio_ring_frames(&monitor->sound);
    for (size_t done = 0; done < frames;) {
        const wfx_ring_region sound = wfx_audio_ring_readable(&monitor->sound, frames - done);
        wfx_analyser_add(self->in, sound.bus, sound.frames);
        wfx_analyser_add(self->out, wfx_bus_slice(sound.bus, monitor->inputs, monitor->outputs),
                         sound.frames);
        wfx_audio_ring_take(&monitor->sound, sound.frames);
        done += sound.frames;
    }
    return frames;
}

/* What is still in the monitor is from the last time that it was watched. */
static bool start(wfx_readings *self, uint32_t rate_hz)
{
    wfx_monitor *monitor = self->monitor;
    wfx_readings_release(self);
    self->in = wfx_analyser_create((wfx_stream){rate_hz, monitor->inputs});
    self->out = wfx_analyser_create((wfx_stream){rate_hz, monitor->outputs});
    if (!self->in || !self->out)
        return false;
    wfx_audio_ring_take(&monitor->sound, wfx_audio_ring_frames(&monitor->sound));
    wfx_monitor_take_load(monitor, rate_hz);
    self->rate_hz = rate_hz;
    monitor->is_watched = true;
    return true;
}

static json_t *describe_effects(wfx_processor *processor)
{
    const wfx_plan *plan = wfx_processor_plan(processor);
    json_t *effects = json_object();
    wfx_effect_meter *meters = calloc(plan->placement_count + 1, sizeof *meters);
    wfx_processor_meter(processor, meters, plan->placement_count);
    for (size_t i = 0; meters && i < plan->placement_count; i++) {
        if (isnan(meters[i].peak))
            continue;
        json_t *reduction =
            isnan(meters[i].reduction_db) ? NULL : wfx_json_rounded(meters[i].reduction_db, 2);
        json_object_set_new(effects, plan->placements[i].id,
                            json_pack("{so so*}", "out", wfx_json_db(pow(meters[i].peak, 2)),
                                      "reduction", reduction));
    }
    free(meters);
    return effects;
}

json_t *wfx_readings_take(wfx_readings *readings, wfx_processor *processor, uint32_t rate_hz)
{
    if (readings->rate_hz != rate_hz && !start(readings, rate_hz))
        return NULL;
    if (drain(readings) > 0)
        readings->heard_seconds = wfx_seconds();
    if (wfx_seconds() > readings->heard_seconds + IDLE_SECONDS) {
        wfx_analyser_clear(readings->in);
        wfx_analyser_clear(readings->out);
    }
    const wfx_callback_load load = wfx_monitor_take_load(readings->monitor, rate_hz);
    readings->load += (readings->load > 0 ? LOAD_SHARE : 1) * (load.mean - readings->load);
    return json_pack("{ss so so so s{so so} so so so}",             //
                     "type", "meters",                              //
                     "in", wfx_analyser_take_peaks(readings->in),   //
                     "out", wfx_analyser_take_peaks(readings->out), //
                     "effects", describe_effects(processor),        //
                     "spectrum",                                    //
                     "in", wfx_analyser_spectrum(readings->in),     //
                     "out", wfx_analyser_spectrum(readings->out),   //
                     "load", wfx_json_rounded(readings->load, 4),   //
                     "block_max", wfx_json_rounded(load.most, 4),   //
                     "block_mean", wfx_json_rounded(load.mean, 4));
}

void wfx_readings_stop(wfx_readings *readings, const wfx_sides *sides)
{
    readings->monitor->is_watched = false;
    for (size_t i = 0; wfx_sides_chain(sides, i); i++)
        wfx_processor_meter(wfx_sides_chain(sides, i), NULL, 0);
    wfx_readings_release(readings);
}

void wfx_readings_release(wfx_readings *readings)
{
    wfx_analyser_destroy(readings->in);
    wfx_analyser_destroy(readings->out);
    *readings = (wfx_readings){.monitor = readings->monitor};
}
