#include "effects/room/subbands.h"

#include <math.h>

/* Images are specular up to this many walls, while the one-pole filters can follow their colour. */
enum { MOST_SPECULAR_WALLS = 2, MOST_SPECULAR_TILT_DB = 9 };

/* As a share of the rate. */
#define HIGHEST_EDGE 0.46

/* Between neighbouring bands' decay times, in octaves. */
#define STEEP_STEP 0.62

/* In octaves; positive if the band above is the slower. */
static double step_up(const wfx_shoebox *room, size_t band)
{
    return band + 1 < ROOM_BANDS ? log2(room->decay_seconds[band + 1] / room->decay_seconds[band])
                                 : 0;
}

static double gentle_shift(double step)
{
    return fmin(fmax(step / 2, -0.25), 0.25);
}

/* The slower of two bands soon outweighs the other wherever they overlap, so their border moves
 * into the slower one: by up to a quarter of an octave, and across a steep step further, as long as
 * that band keeps half an octave. A given high_decay keeps its octave from the top band. */
static double upper_hz(const wfx_shoebox *room, size_t band)
{
    const double step = step_up(room, band);
    const double below = band ? -step_up(room, band - 1) : 0, above = step_up(room, band + 1);
    const double past_slower = step > 0 ? above : below, past_faster = step > 0 ? below : above;
    /* A band between two slower ones gets leakage from both. */
    const double excess = fabs(step) + fmax(past_faster, 0) / 2 - STEEP_STEP;
    double shift = gentle_shift(fabs(step));
    if (excess > 0 && !(room->has_given_times && band + 2 == ROOM_BANDS))
        shift = fmin(shift + fmin(excess, shift * 2), 0.5 + gentle_shift(past_slower));
    return wfx_room_band_hz(band) * exp2(0.5 + copysign(shift, step));
}

static double edge_at(double hz, uint32_t rate_hz)
{
    return tan(M_PI * fmin(hz / rate_hz, HIGHEST_EDGE));
}

/* From the loudest band to the faintest, the top one aside, in the earliest image of that order. */
static double tilt_db(const wfx_shoebox *room, double first_metres, unsigned walls)
{
    double least = INFINITY, most = 0;
    for (size_t band = 0; band + 1 < ROOM_BANDS; band++) {
        const double loss = walls * room->wall_loss[band] + first_metres * room->air_loss[band];
        least = fmin(least, loss);
        most = fmax(most, loss);
    }
    return (most - least) * 20 / M_LN10;
}

static void tune_subbands(const wfx_room_scene *scene, double first_metres, room_subbands *subbands)
{
    const wfx_shoebox *room = scene->room;
    const uint32_t rate_hz = scene->rate_hz;

    /* Only the differences matter, and a vast dead room's own losses would underflow. */
    double first_loss[ROOM_BANDS], least = INFINITY;
    for (size_t band = 0; band < ROOM_BANDS; band++) {
        const bool fits = band == 0 || upper_hz(room, band - 1) < HIGHEST_EDGE * rate_hz;
        first_loss[band] =
            fits ? room->wall_loss[band] + room->air_loss[band] * first_metres : INFINITY;
        least = fmin(least, first_loss[band]);
    }

    uint64_t seed = scene->noise_seed;
    for (size_t subband = 0; subband < ROOM_SUBBANDS; subband++) {
        const size_t band = subband % ROOM_BANDS;
        const double hz = upper_hz(room, band), upper = edge_at(hz, rate_hz);
        const bool is_top = band + 1 == ROOM_BANDS || hz >= HIGHEST_EDGE * rate_hz;
        subbands->first_gain[subband] = (float)exp(least - first_loss[band]);
        subbands->wall_loss[subband] = (float)room->wall_loss[band];
        subbands->air_loss[subband] = (float)room->air_loss[band];
        subbands->tail_loss[subband] = (float)(3 * M_LN10 / (room->decay_seconds[band] * rate_hz));
        subbands->noise_key[subband] = (uint32_t)(wfx_random_next(&seed) * 0x1p32);
        subbands->lower_edge[subband] =
            band ? (float)edge_at(upper_hz(room, band - 1), rate_hz) : 0;
        subbands->upper_edge[subband] = (float)upper;
        subbands->smoothing[subband] = is_top ? 1 : (float)(upper / (1 + upper));
    }
}

void wfx_room_tune_subbands(const wfx_room_scene *scene, double first_metres, room_plan *plan)
{
    tune_subbands(scene, first_metres, &plan->subbands);
    plan->specular_walls = 0;
    while (plan->specular_walls < MOST_SPECULAR_WALLS &&
           tilt_db(scene->room, first_metres, plan->specular_walls + 1) <= MOST_SPECULAR_TILT_DB)
        plan->specular_walls++;
}
