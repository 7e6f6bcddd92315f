/* The three sounds that a report shows, a stretch at a time. */
#ifndef WFX_REPORT_TRIO_H
#define WFX_REPORT_TRIO_H

#include <warpfx/bus.h>

enum { WFX_TRIO_A, WFX_TRIO_B, WFX_TRIO_DIFFERENCE, WFX_TRIO_SOUNDS };
enum { WFX_TRIO_MAX_FRAMES = 512 };

/* All are float64. B is aligned with A but keeps its level, and the difference is B over the
 * match's gain, less A. Each stretch follows the one before, from frame 0. */
typedef struct wfx_trio {
    uint64_t first_frame;
    size_t frames;
    wfx_bus sounds[WFX_TRIO_SOUNDS];
} wfx_trio;

#endif
