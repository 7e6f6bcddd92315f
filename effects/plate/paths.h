/* The plate's three paths, whose `effect` is a wfx_plate, and what the float32 ones share. */
#ifndef WFX_EFFECTS_PLATE_PATHS_H
#define WFX_EFFECTS_PLATE_PATHS_H

#include "effects/plate/tuning.h"

extern const wfx_descriptor wfx_effect_plate;
extern const wfx_path wfx_plate_reference, wfx_plate_cpu, wfx_plate_gpu;
wfx_largest_buffer wfx_plate_largest_buffer;
extern const wfx_self_test wfx_plate_self_test;

/* wfx_plate_cpu chooses between these. The second has no glide(), and must know the job's length.
 */
extern const wfx_path wfx_plate_cpu_modes, wfx_plate_cpu_convolution;

/* Whether its keys are fixed, and its impulse responses are short enough to hold. */
bool wfx_plate_can_convolve(const wfx_plate *plate);

/* A mode takes 14 flops. They run from registers, faster than most work, so they count as 9. */
static inline double wfx_plate_flops_per_frame(const wfx_plate *plate)
{
    return 9.0 * plate->pairs * (double)plate->mode_count;
}

/* What a float32 path keeps for each tile of modes. */
static inline size_t wfx_plate_tile_bytes(const wfx_plate *plate)
{
    return sizeof(modal_tile) + sizeof(modal_state) +
           (plate->keys.may_glide ? sizeof(modal_glide) : 0);
}

/* Writes `count` tiles, from tile `first` of all the pairs' banks laid end to end. Each bank has
 * `pair_tiles`, and ends in silent modes. `glides` may be NULL. [set-up] */
void wfx_plate_fill_tiles(const wfx_plate *plate, const wfx_host *host, size_t pair_tiles,
                          size_t first, size_t count, modal_tile *tiles, modal_glide *glides);

#endif
