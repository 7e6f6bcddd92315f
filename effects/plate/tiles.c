/* Rounds a plate's modes to float32. */
#include <complex.h>
#include <math.h>

#include "effects/plate/paths.h"

typedef struct fill_job {
    const wfx_plate *plate;
    size_t pair_tiles, first;
    modal_tile *tiles;
    modal_glide *glides;
} fill_job;

static void set_mode(modal_tile *tile, size_t lane, wfx_plate_mode mode,
                     wfx_plate_coupling coupling)
{
    const double complex pole = cexp(I * mode.radians - mode.damping);
    tile->pole_re[lane] = (float)creal(pole);
    tile->pole_im[lane] = (float)cimag(pole);
    tile->drive[lane] = (float)(coupling.right_drive / coupling.left_drive);
    tile->left[lane] = (float)(coupling.left * coupling.left_drive);
    tile->right[lane] = (float)(coupling.right * coupling.left_drive);

    /* (1 + error)^frames - 1, whose next term is too small to matter. */
    const double complex error = pole / (tile->pole_re[lane] + I * tile->pole_im[lane]) - 1;
    tile->drift_re[lane] = (float)(MODAL_RUN_FRAMES * creal(error));
    tile->drift_im[lane] = (float)(MODAL_RUN_FRAMES * cimag(error));
}

static void set_glide(modal_glide *glide, size_t lane, wfx_plate_mode mode,
                      wfx_plate_coupling coupling)
{
    const double complex turn = cexp(I * mode.radians);
    glide->turn_re[lane] = (float)creal(turn);
    glide->turn_im[lane] = (float)cimag(turn);
    glide->turn_error_re[lane] = (float)(creal(turn) - glide->turn_re[lane]);
    glide->turn_error_im[lane] = (float)(cimag(turn) - glide->turn_im[lane]);
    glide->band[lane] = (float)mode.band;
    glide->m[lane] = mode.m;
    glide->n[lane] = mode.n;
    glide->level[lane] = (float)mode.level;
    glide->left_drive[lane] = (float)coupling.left_drive;
}

static void fill_tile(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const fill_job *job = context;
    const size_t pair = (job->first + index) / job->pair_tiles;
    const size_t first_mode = (job->first + index) % job->pair_tiles * MODAL_TILE_MODES;
    modal_tile *tile = &job->tiles[index];
    modal_glide *glide = job->glides ? &job->glides[index] : NULL;
    *tile = (modal_tile){0};
    if (glide)
        *glide = (modal_glide){0};
    for (size_t i = 0; i < MODAL_TILE_MODES; i++) {
        if (first_mode + i < job->plate->mode_count) {
            const wfx_plate_mode mode = wfx_plate_mode_at(job->plate, pair, first_mode + i);
            const wfx_plate_coupling coupling = wfx_plate_couple(mode, job->plate->points);
            set_mode(tile, i, mode, coupling);
            if (glide)
                set_glide(glide, i, mode, coupling);
        } else if (glide) {
            glide->left_drive[i] = 1;
        }
    }
}

void wfx_plate_fill_tiles(const wfx_plate *plate, const wfx_host *host, size_t pair_tiles,
                          size_t first, size_t count, modal_tile *tiles, modal_glide *glides)
{
    host->parallel(host, count, fill_tile, &(fill_job){plate, pair_tiles, first, tiles, glides});
}
