/* Rounds a plate's modes to float32. */
#include <complex.h>
#include <math.h>

#include "effects/plate/paths.h"

typedef struct fill_job {
    const wfx_plate *plate;
    size_t pair_tiles, first;
    modal_tile *tiles;
} fill_job;

static void set_mode(modal_tile *tile, size_t lane, wfx_plate_mode mode)
{
    const double complex pole = cexp(I * mode.radians - mode.damping);
    tile->pole_re[lane] = (float)creal(pole);
    tile->pole_im[lane] = (float)cimag(pole);
    tile->drive[lane] = (float)mode.drive;
    tile->left[lane] = (float)mode.left;
    tile->right[lane] = (float)mode.right;

    /* (1 + error)^frames - 1, whose next term is too small to matter. */
    const double complex error = pole / (tile->pole_re[lane] + I * tile->pole_im[lane]) - 1;
    tile->drift_re[lane] = (float)(MODAL_RUN_FRAMES * creal(error));
    tile->drift_im[lane] = (float)(MODAL_RUN_FRAMES * cimag(error));
}

static void fill_tile(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const fill_job *job = context;
    const size_t pair = (job->first + index) / job->pair_tiles;
    const size_t first_mode = (job->first + index) % job->pair_tiles * MODAL_TILE_MODES;
    modal_tile *tile = &job->tiles[index];
    *tile = (modal_tile){0};
    for (size_t i = 0; i < MODAL_TILE_MODES && first_mode + i < job->plate->mode_count; i++)
        set_mode(tile, i, wfx_plate_mode_at(job->plate, pair, first_mode + i));
}

void wfx_plate_fill_tiles(const wfx_plate *plate, const wfx_host *host, size_t pair_tiles,
                          size_t first, size_t count, modal_tile *tiles)
{
    host->parallel(host, count, fill_tile, &(fill_job){plate, pair_tiles, first, tiles});
}
