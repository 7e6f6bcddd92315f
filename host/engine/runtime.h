/* What the nodes of one chain share once it has started. */
#ifndef WFX_ENGINE_RUNTIME_H
#define WFX_ENGINE_RUNTIME_H

#include <warpfx/host.h>
#include <warpfx/limits.h>

#include "host/device/device.h"
#include "host/engine/conduct.h"
#include "host/engine/crew.h"

typedef enum wfx_loss {
    WFX_LOSS_NONE,
    WFX_LOSS_COVERED, /* a device failed, and the CPU took its work */
    WFX_LOSS_MUTED,   /* a device failed, and its work is left undone */
} wfx_loss;

/* How a live chain is faring. */
typedef struct wfx_health {
    bool late;             /* a stage missed the present callback; the audio thread's own */
    _Atomic wfx_loss loss; /* once it is set, `cause` may be read */
    wfx_error cause;
    atomic_bool cause_taken;
    wfx_conduct conduct[WFX_MAX_EFFECTS]; /* of each slot's plugin, offline too */
} wfx_health;

/* The time that a device has spent on each queue, from a block's submission to its completion. */
typedef struct wfx_queue_clock {
    double seconds[WFX_QUEUE_COUNT];
} wfx_queue_clock;

typedef struct wfx_runtime {
    const wfx_host *host;
    uint32_t rate_hz;
    wfx_device *devices[WFX_BACKEND_COUNT];
    wfx_queue_clock *queue_clock; /* NULL unless the queues are being timed */

    /* Live only. */
    wfx_crew *crews[WFX_BACKEND_COUNT];
    bool sync;
    bool cpu_can_cover;                   /* the work of a device that fails */
    bool devices_lost[WFX_BACKEND_COUNT]; /* each its own crew's */
    wfx_health health;
} wfx_runtime;

#endif
