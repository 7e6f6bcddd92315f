/* Gives the modes of modal.cl a new decay, or new drivers and pickups, while they ring. */
#ifndef WFX_KERNELS_GPU_MODAL_RETUNE_H
#define WFX_KERNELS_GPU_MODAL_RETUNE_H

#include "kernels/gpu/dialect.h"
#include "kernels/gpu/modal_layout.h"

/* The pole is the turn plus a small step, so what rounding takes from it is known. */
DEVFN void change_decay(GLOBAL modal_tile *tile, GLOBAL const modal_glide *glide, u32 lane,
                        modal_decay decay)
{
    const float band = glide->band[lane];
    const float loss =
        expm1(-decay.damping * exp(band * (band < 0 ? -decay.low_log : decay.high_log)));
    const float2 turn = F2(glide->turn_re[lane], glide->turn_im[lane]);
    const float2 step =
        F2(glide->turn_error_re[lane] + loss * turn.x, glide->turn_error_im[lane] + loss * turn.y);
    const float2 pole = F2(turn.x + step.x, turn.y + step.y);
    const float2 error = F2((turn.x - pole.x) + step.x, (turn.y - pole.y) + step.y);
    tile->pole_re[lane] = pole.x;
    tile->pole_im[lane] = pole.y;
    tile->drift_re[lane] = MODAL_RUN_FRAMES * (error.x * turn.x + error.y * turn.y);
    tile->drift_im[lane] = MODAL_RUN_FRAMES * (error.y * turn.x - error.x * turn.y);
}

/* Of a phase in 2^-32 turns, which is first mirrored to within a quarter turn of 0. */
DEVFN float sine_of(u32 phase)
{
    const u32 mirrored = (phase ^ phase << 1) >> 31 ? 0x80000000u - phase : phase;
    return sin((float)(int)mirrored * (3.14159265f * 0x1p-31f));
}

/* How far a mode moves at a left and a right point, as in effects/plate/model.c. */
DEVFN float2 motion_at(u32 m, u32 n, u32 left_x, u32 left_y, u32 right_x, u32 right_y)
{
    const float left = sine_of(m * left_x) * sine_of(n * left_y);
    const float right = sine_of(m * right_x) * sine_of(n * right_y);
    const float strength = sqrt(left * left + right * right + MODAL_FAINT * MODAL_FAINT);
    return F2(left / strength, right / strength);
}

DEVFN void replace(GLOBAL float *value, GLOBAL float *gap, float old_scale, float next)
{
    *gap = old_scale * *value - next;
    *value = next;
}

DEVFN void change_points(GLOBAL modal_tile *tile, GLOBAL modal_state *state,
                         GLOBAL modal_glide *glide, u32 lane, float2 driven, float2 heard)
{
    const float drive = fabs(driven.x) < MODAL_LEAST_DRIVE ? MODAL_LEAST_DRIVE : driven.x;
    const float ratio = glide->left_drive[lane] / drive, level = drive * glide->level[lane];
    glide->left_drive[lane] = drive;
    glide->left_drive_gap[lane] = ratio - 1;
    replace(tile->drive + lane, glide->right_drive_gap + lane, ratio, driven.y / drive);
    replace(tile->left + lane, glide->left_gap + lane, 1 / ratio, level * heard.x);
    replace(tile->right + lane, glide->right_gap + lane, 1 / ratio, level * heard.y);
    state->re[lane] *= ratio;
    state->im[lane] *= ratio;
}

/* A thread for each mode of all the pairs. It takes a modal_change, between two runs. */
KERNEL_OF(MODAL_RING_THREADS)
void retune_modes(GLOBAL modal_tile *RESTRICT tiles, GLOBAL modal_state *RESTRICT states,
                  GLOBAL modal_glide *RESTRICT glides, u32 has_decay, float damping, float low_log,
                  float high_log, u32 has_points, u32 left_driver_x, u32 left_driver_y,
                  u32 right_driver_x, u32 right_driver_y, u32 left_pickup_x, u32 left_pickup_y,
                  u32 right_pickup_x, u32 right_pickup_y)
{
    const size_t tile = ((size_t)GROUP_X * MODAL_RING_THREADS + THREAD_ID) / MODAL_TILE_MODES;
    const u32 lane = THREAD_ID % MODAL_TILE_MODES;
    const modal_decay decay = {damping, low_log, high_log};
    if (has_decay)
        change_decay(tiles + tile, glides + tile, lane, decay);
    if (has_points) {
        const u32 m = glides[tile].m[lane], n = glides[tile].n[lane];
        change_points(
            tiles + tile, states + tile, glides + tile, lane,
            motion_at(m, n, left_driver_x, left_driver_y, right_driver_x, right_driver_y),
            motion_at(m, n, left_pickup_x, left_pickup_y, right_pickup_x, right_pickup_y));
    }
}

#endif
