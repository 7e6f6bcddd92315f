#include "host/card/monitor.h"

#include <warpfx/counts.h>

#include "host/base/memory.h"

/* Only sets the ring's size. The ring is read many times a second, so it is large enough at any
 * rate. */
enum { RING_RATE_HZ = 48000 };

wfx_status wfx_monitor_init(wfx_monitor *monitor, uint32_t inputs, uint32_t outputs, wfx_error *err)
{
    monitor->inputs = (uint32_t)wfx_min(inputs, WFX_MONITOR_CHANNELS);
    monitor->outputs = (uint32_t)wfx_min(outputs, WFX_MONITOR_CHANNELS);
    return wfx_audio_ring_init(&monitor->sound,
                               (wfx_stream){RING_RATE_HZ, monitor->inputs + monitor->outputs}, err);
}

void wfx_monitor_release(wfx_monitor *monitor)
{
    wfx_audio_ring_release(&monitor->sound);
}

void wfx_monitor_hear(wfx_monitor *monitor, wfx_bus in, wfx_bus out, uint32_t frames, bool wait)
{
    if (monitor->is_watched)
        wfx_audio_ring_write(&monitor->sound, wfx_bus_slice(in, 0, monitor->inputs), out, frames);
    if (!monitor->recording)
        return;
    /* The flag is set before the pointer is read, so a thread that removes the recording sees the
     * flag and waits. */
    monitor->is_recording = true;
    wfx_recording *recording = monitor->recording;
    if (recording)
        wfx_recording_push(recording, out, frames, wait);
    monitor->is_recording = false;
}

void wfx_monitor_time(wfx_monitor *monitor, double seconds, uint32_t frames)
{
    if (!monitor->is_watched || frames == 0)
        return;
    monitor->busy_nanoseconds += (uint64_t)(1e9 * seconds);
    monitor->timed_frames += frames;
    if (seconds / frames > monitor->most_seconds_per_frame)
        monitor->most_seconds_per_frame = (float)(seconds / frames);
}

wfx_callback_load wfx_monitor_take_load(wfx_monitor *monitor, uint32_t rate_hz)
{
    const double frames = (double)atomic_exchange(&monitor->timed_frames, 0);
    const double seconds = 1e-9 * (double)atomic_exchange(&monitor->busy_nanoseconds, 0);
    const double most = atomic_exchange(&monitor->most_seconds_per_frame, 0);
    return (wfx_callback_load){frames > 0 ? seconds * rate_hz / frames : 0, most * rate_hz};
}

void wfx_monitor_record(wfx_monitor *monitor, wfx_recording *recording)
{
    monitor->recording = recording;
    while (monitor->is_recording)
        wfx_audio_ring_sleep();
}
