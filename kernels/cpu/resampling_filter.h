/* The low-pass filter for resampling with little delay: a sinc under a Kaiser window.
 *
 *   Lower rate    Length     Pass band      Stop band                     Rejection
 *   to 44.1 kHz   65 frames  0.4535 of it   from 0.5465 (24.1 kHz)        94 dB
 *   48 kHz        71         20 kHz         from 25.5 kHz                 120 dB
 *   from 88.2 kHz 128        0.436 of it    from half the rate            120 dB
 *
 * So nothing aliases into the pass band, which at 44.1 kHz ends at 20 kHz. */
#ifndef WFX_KERNELS_RESAMPLING_FILTER_H
#define WFX_KERNELS_RESAMPLING_FILTER_H

#include <stdbool.h>

#include <warpfx/bus.h>

#include "kernels/cpu/polyphase.h"

/* In frames of the lower rate. The phase is linear, so the delay is half of this. */
uint32_t wfx_resampling_filter_frames(uint32_t lower_hz);

/* Fills in a filter with rows of the domain's precision, at most 2 MB of them. free() the rows.
 * False if there is no memory. */
bool wfx_resampling_filter_design(uint32_t in_hz, uint32_t out_hz, wfx_domain domain,
                                  wfx_polyphase *out);

/* The same in float32, with ticks so fine that the caller can trim the ratio by changing
 * `out_ticks` between calls. */
bool wfx_resampling_filter_design_variable(uint32_t in_hz, uint32_t out_hz, wfx_polyphase *out);

#endif
