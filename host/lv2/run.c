#include "host/lv2/run.h"

#include <warpfx/counts.h>
#include <warpfx/ramp.h>

#include "host/base/clock.h"
#include "host/lv2/chain.h"
#include "host/lv2/control_thread.h"
#include "host/lv2/controls.h"
#include "host/lv2/messages.h"

bool daw_read_controls(daw_instance *instance)
{
    bool must_load = false;
    for (size_t i = 0; i < instance->description->control_count; i++) {
        const daw_control *control = &instance->description->controls[i];
        const float *port = instance->controls[i];
        const float value = port && !isnan(*port) ? *port : control->fallback;
        if (value == instance->values[i])
            continue;
        instance->values[i] = value;
        must_load = must_load || daw_must_load(instance, control);
    }
    return must_load;
}

/* A load uses the values from when it began, so all the values are sent again afterwards. */
static void send_controls(daw_instance *self, uint32_t frames)
{
    const unsigned loads = self->loads;
    const bool has_played = self->has_played, sends_all = !has_played || loads != self->seen_loads;
    const uint32_t glide_frames =
        has_played ? (uint32_t)wfx_max(frames, self->rate_hz * WFX_GLIDE_MS / 1000) : 0;
    self->seen_loads = loads;
    for (size_t i = 0; i < self->description->control_count; i++) {
        const float value = self->values[i];
        const uint64_t handle = self->handles[i];
        if (!handle || (value == self->sent[i] && !sends_all))
            continue;
        const double number = daw_control_number(&self->description->controls[i], value);
        const wfx_status status =
            wfx_processor_send(self->processor, handle, number, 0, glide_frames);
        self->sent[i] = status == WFX_OK ? value : NAN;
    }
}

/* The samples are copied through the instance's own buses, since a host may give any two ports one
 * buffer. The processor sees each call whole, and so plans again if they grow longer. */
static void process(daw_instance *self, uint32_t frames)
{
    for (size_t done = 0, count; done < frames; done += count) {
        count = wfx_min(frames - done, DAW_MAX_BLOCK_FRAMES);
        const wfx_bus in = {WFX_DOMAIN_F32, DAW_CHANNELS, 0, count, .f32 = self->samples};
        const wfx_bus out = wfx_bus_skip(in, DAW_CHANNELS * count);
        for (size_t i = 0; i < DAW_CHANNELS; i++)
            memcpy(wfx_bus_f32(in, i), self->audio[i] + done, count * sizeof(float));
        if (!self->processor ||
            wfx_processor_process_bus(self->processor, in, out, count) != WFX_OK)
            memset(wfx_bus_f32(out, 0), 0, DAW_CHANNELS * count * sizeof(float));
        for (size_t i = 0; i < DAW_CHANNELS; i++)
            memcpy(self->audio[DAW_CHANNELS + i] + done, wfx_bus_f32(out, i),
                   count * sizeof(float));
    }
}

static void report(const daw_instance *self, daw_port port, uint32_t value)
{
    if (self->ports[port])
        *(float *)self->ports[port] = (float)value;
}

/* Offline, it waits for each change, which then lands on the frame at which it was asked for. */
static void ask_for_changes(daw_instance *self, bool is_offline)
{
    const bool has_message = daw_messages_read(self);
    if (daw_read_controls(self) || has_message || (is_offline && self->is_change_waiting))
        daw_control_thread_ask(self);
    if (is_offline)
        daw_control_thread_await(self);
}

void daw_run(LV2_Handle handle, uint32_t frames)
{
    daw_instance *self = handle;
    const float *freewheel = self->ports[DAW_PORT_FREEWHEEL];
    const bool is_freewheeling = freewheel && *freewheel > 0;
    const daw_speed speed = daw_pace_advance(&self->pace, frames, self->rate_hz, wfx_seconds());
    /* When the host signals a bounce, the lead is cleared, so that it does not affect the playback
     * that follows. */
    if (is_freewheeling)
        self->pace.lead_frames = 0;
    /* The clock cannot tell whether the first call is offline. But a host that makes it on the
     * thread that made the instance, as ffmpeg does, has no audio thread. */
    const bool starts_offline = !self->has_played && pthread_equal(pthread_self(), self->creator);
    ask_for_changes(self, is_freewheeling || starts_offline || speed == DAW_OFFLINE);

    /* Read first, so that the sound is never older than the status says. */
    const daw_status status =
        self->processor && self->requests != self->served ? DAW_LOADING : self->status;
    if (self->processor && frames > 0) {
        wfx_processor_set_sync(self->processor, is_freewheeling || speed != DAW_REAL_TIME);
        send_controls(self, frames);
        atomic_store_explicit(&self->has_played, true, memory_order_relaxed);
    }
    process(self, frames);
    daw_messages_write(self);
    report(self, DAW_PORT_LATENCY, self->latency_frames);
    report(self, DAW_PORT_STATUS, status);
}
