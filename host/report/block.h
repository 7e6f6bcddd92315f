/* A block of the three sounds that a report shows. */
#ifndef WFX_REPORT_BLOCK_H
#define WFX_REPORT_BLOCK_H

#include <warpfx/bus.h>

enum { WFX_REPORT_A, WFX_REPORT_B, WFX_REPORT_DIFFERENCE, WFX_REPORT_SOUNDS };
enum { WFX_REPORT_BLOCK_FRAMES = 512 };

/* All are float64. B is aligned with A but keeps its level, and the difference is B over the
 * match's gain, less A. Each block follows the one before, from frame 0. */
typedef struct wfx_report_block {
    uint64_t first_frame;
    size_t frames;
    wfx_bus sounds[WFX_REPORT_SOUNDS];
} wfx_report_block;

#endif
