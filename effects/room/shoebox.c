#include "effects/room/shoebox.h"

#include <math.h>

enum { LOW_BAND = 0, HIGH_BAND = 6, TOP_BAND = 7, LONGEST_SECONDS = 60 };

const char *const wfx_wall_names[] = {"concrete", "plaster",   "wood", "furnished",
                                      "curtains", "absorbent", NULL};

/* The share of energy that a reflection loses: typical means over all six sides of such a room. */
static const double absorption[][ROOM_BANDS] = {
    {0.02, 0.02, 0.03, 0.03, 0.04, 0.05, 0.05, 0.06},
    {0.10, 0.08, 0.06, 0.05, 0.05, 0.06, 0.06, 0.07},
    {0.15, 0.12, 0.10, 0.09, 0.09, 0.10, 0.10, 0.11},
    {0.16, 0.18, 0.19, 0.20, 0.21, 0.22, 0.23, 0.24},
    {0.18, 0.26, 0.34, 0.40, 0.44, 0.46, 0.48, 0.50},
    {0.40, 0.50, 0.56, 0.60, 0.62, 0.64, 0.65, 0.66},
};

/* At 20 degrees Celsius and 50% humidity. */
static const double air_db_per_km[ROOM_BANDS] = {0.44, 1.3, 2.7, 4.7, 9.9, 30, 105, 365};

/* Eyring's formula: sound meets a wall once in every mean free path. */
static double eyring_seconds(const wfx_shoebox *room, size_t band)
{
    const double *size = room->size.at;
    const double walls_per_metre = (1 / size[0] + 1 / size[1] + 1 / size[2]) / 2;
    const double loss_per_metre = room->wall_loss[band] * walls_per_metre + room->air_loss[band];
    return 3 * M_LN10 / (loss_per_metre * WFX_SOUND_METRES_PER_SECOND);
}

/* Where a time is given, the others keep the proportions that the walls and the air gave them. */
static void follow_given_times(wfx_shoebox *room, const wfx_value *values)
{
    double *seconds = room->decay_seconds;
    const wfx_value *mid = &values[WFX_REVERB_DECAY], *low = &values[WFX_REVERB_LOW_DECAY],
                    *high = &values[WFX_REVERB_HIGH_DECAY];
    room->has_given_times =
        mid->word == WFX_NO_WORD || low->word == WFX_NO_WORD || high->word == WFX_NO_WORD;
    if (!room->has_given_times)
        return;

    const double stretch = mid->word == WFX_NO_WORD ? mid->number / seconds[WFX_ROOM_MID_BAND] : 1;
    const wfx_decay decay = {
        .low_seconds = low->word == WFX_NO_WORD ? low->number : stretch * seconds[LOW_BAND],
        .mid_seconds = stretch * seconds[WFX_ROOM_MID_BAND],
        .high_seconds = high->word == WFX_NO_WORD ? high->number : stretch * seconds[HIGH_BAND],
    };
    seconds[TOP_BAND] *= decay.high_seconds / seconds[HIGH_BAND];
    for (size_t band = 0; band < TOP_BAND; band++)
        seconds[band] = wfx_decay_seconds_at(decay, wfx_room_band_hz(band));
}

wfx_shoebox wfx_shoebox_of(wfx_room_point size, int walls, const wfx_value *values)
{
    wfx_shoebox room = {.size = size};
    for (size_t band = 0; band < ROOM_BANDS; band++) {
        room.wall_loss[band] = -log1p(-absorption[walls][band]) / 2;
        room.air_loss[band] = air_db_per_km[band] / 1000 * M_LN10 / 20;
        room.decay_seconds[band] = eyring_seconds(&room, band);
    }
    follow_given_times(&room, values);
    for (size_t band = 0; band < ROOM_BANDS; band++) {
        room.decay_seconds[band] = fmin(room.decay_seconds[band], LONGEST_SECONDS);
        const double factor = eyring_seconds(&room, band) / room.decay_seconds[band];
        room.wall_loss[band] *= factor;
        room.air_loss[band] *= factor;
    }
    return room;
}
