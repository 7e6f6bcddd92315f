/* Turning the head. The convolver always plays the responses for the yaw that the effect was opened
 * with. At any other yaw, a short filter adds the difference in the direct sound, by the definition
 * of convolution. So a head that does not turn costs nothing extra, and the cost of turning does
 * not grow with the room's length.
 *
 * The yaw is read once in each step of about 5 ms, and the filter is cross-faded over the step. */
#ifndef WFX_BINAURAL_TURN_H
#define WFX_BINAURAL_TURN_H

#include <math.h>

#include "effects/binaural/rings.h"
#include "effects/convolver/impulse.h"
#include "kernels/gpu/turn_layout.h"

/* The whole effect, or one of its live parts. Route ear * inputs + input has the response of that
 * number. */
typedef struct wfx_binaural {
    wfx_impulse_effect base; /* first, for the convolver's paths */
    wfx_rings rings;         /* no taps if the head cannot turn */
    turn_source sources[WFX_MAX_LAYOUT_CHANNELS];
    int measured_azimuths[WFX_MAX_LAYOUT_CHANNELS]; /* of the responses that the file gave */
    double yaw;                                     /* that the convolver plays, from 0 to 360 */

    /* The fields below differ between the parts. */
    const wfx_path *cpu, *gpu;
    wfx_largest_buffer *largest_buffer;
    uint32_t first_ear;
} wfx_binaural;

static inline double wfx_yaw_wrapped(double yaw)
{
    return yaw - WFX_DEGREES * floor(yaw / WFX_DEGREES);
}

/* Adds a multiple of the direct sound that reaches an ear from a source, at any yaw. */
void wfx_turn_add_taps(const wfx_rings *rings, turn_source source, size_t ear, double yaw,
                       double weight, double *taps);

/* Frames that lie within one step, or in which the head is at rest. */
typedef struct wfx_turn_piece {
    wfx_bus in, out;
    uint32_t frames;
    double from_yaw, to_yaw;
    uint32_t done_frames, step_frames; /* frame i is (done_frames + i + 1) / step_frames faded */
    bool is_turned;                    /* if not, there is nothing to add */
} wfx_turn_piece;

/* The short filter, in one domain. Its functions are as those of a wfx_path, except add(), which
 * stores the input and adds to the output. */
typedef struct wfx_turn_filter {
    wfx_status (*start)(const wfx_binaural *effect, const wfx_setup *setup, void **state,
                        wfx_error *err);
    wfx_status (*add)(void *state, const wfx_turn_piece *piece, wfx_error *err);
    wfx_status (*reset)(void *state, wfx_error *err);
    void (*stop)(void *state);
} wfx_turn_filter;

extern const wfx_turn_filter wfx_turn_reference, wfx_turn_cpu, wfx_turn_gpu;

#endif
