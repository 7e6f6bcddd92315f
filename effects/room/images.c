#include "effects/room/images.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

/* The images end when about this many have arrived, or sooner if the sound has fallen this far:
 * those that travel along the room meet few walls, and would outlast Eyring's decay. */
enum { WANTED_IMAGES = 3000, HANDOVER_DB = 12 };

/* The tail takes its level from at least this many of the last images, where there are so many. */
enum { MATCHED_IMAGES = 24 };

/* The slowest filter, at 177 Hz or just short of half the rate, falls by 140 dB in this time. */
enum { SETTLE_MS = 40, SETTLE_FRAMES = 512 };
#define HIGHEST_EDGE 0.48

/* Lengths are of whole paths from the source. */
typedef struct survey {
    const wfx_room_scene *scene;
    room_plan *plan;
    double frames_per_metre;
    double direct_metres, first_metres, last_metres;
    room_image *images; /* NULL while they are only counted */
    uint32_t count;
} survey;

static uint32_t settle_frames(uint32_t rate_hz)
{
    return (uint32_t)wfx_round_up(wfx_max(rate_hz * SETTLE_MS / 1000, SETTLE_FRAMES),
                                  ROOM_TILE_FRAMES);
}

/* The nearest wall answers within the shortest side, and a metre covers the receivers' spacing. */
uint64_t wfx_room_frames(const wfx_shoebox *room, uint32_t rate_hz)
{
    const double *size = room->size.at;
    const double gap_metres = fmin(size[0], fmin(size[1], size[2])) + 1;
    double slowest = 0;
    for (size_t band = 0; band < ROOM_BANDS; band++)
        slowest = fmax(slowest, room->decay_seconds[band]);
    return (uint64_t)((gap_metres / WFX_SOUND_METRES_PER_SECOND + SETTLE_MS / 1000.0) * rate_hz) +
           wfx_decay_tail_frames((wfx_decay){.mid_seconds = slowest}, rate_hz);
}

/* From a receiver to the source's image in the room that lies `cell` rooms away. */
static double path_metres(const wfx_room_scene *scene, size_t receiver, const int *cell)
{
    double square = 0;
    for (size_t axis = 0; axis < WFX_ROOM_AXES; axis++) {
        const double side = scene->room->size.at[axis], source = scene->source.at[axis];
        const double image = cell[axis] * side + (cell[axis] % 2 ? side - source : source);
        const double offset = image - scene->receivers[receiver].at[axis];
        square += offset * offset;
    }
    return sqrt(square);
}

static double first_reflection_metres(const wfx_room_scene *scene, size_t receiver)
{
    double shortest = INFINITY;
    for (int wall = 0; wall < 2 * WFX_ROOM_AXES; wall++) {
        int cell[WFX_ROOM_AXES] = {0};
        cell[wall / 2] = wall % 2 ? 1 : -1;
        shortest = fmin(shortest, path_metres(scene, receiver, cell));
    }
    return shortest;
}

/* The images have the first half of their time to themselves, and fade out in the second. */
static void place_handover(survey *self)
{
    const wfx_room_scene *scene = self->scene;
    const double *size = scene->room->size.at;
    const int home[WFX_ROOM_AXES] = {0};
    const double left = first_reflection_metres(scene, 0),
                 right = first_reflection_metres(scene, 1);
    self->direct_metres = fmin(path_metres(scene, 0, home), path_metres(scene, 1, home));
    self->first_metres = fmin(left, right);

    /* There is one image in each room's worth of space. */
    const double start = fmax(left, right);
    const double space = WANTED_IMAGES * size[0] * size[1] * size[2];
    const double span = fmin(cbrt(pow(start, 3) + space * 3 / (4 * M_PI)) - start,
                             scene->room->decay_seconds[WFX_ROOM_MID_BAND] * HANDOVER_DB / 60 *
                                 WFX_SOUND_METRES_PER_SECOND);

    room_plan *plan = self->plan;
    plan->fade_frames = (uint32_t)ceil(span / 2 * self->frames_per_metre);
    plan->fade_start =
        (uint32_t)ceil((start - self->direct_metres) * self->frames_per_metre) + plan->fade_frames;
    const uint32_t end = plan->fade_start + plan->fade_frames;
    plan->early_frames = (uint32_t)wfx_min(end + plan->settle_frames, plan->frames);
    self->last_metres = self->direct_metres + end / self->frames_per_metre;
}

static void note_image(survey *self, const int *cell, double metres)
{
    uint64_t seed = self->scene->wall_seed;
    unsigned walls = 0;
    for (size_t axis = 0; axis < WFX_ROOM_AXES; axis++) {
        seed = seed << 12 | ((unsigned)cell[axis] & 0xFFF);
        walls += (unsigned)abs(cell[axis]);
    }
    if (walls == 0)
        return;
    const double frames = (metres - self->direct_metres) * self->frames_per_metre;
    if (self->images)
        self->images[self->count] = (room_image){
            .frame = (int)round(frames),
            .fraction = (float)(frames - round(frames)),
            .gain = (float)(self->first_metres / metres),
            .extra_metres = (float)(metres - self->first_metres),
            .walls = walls,
            .signs = (unsigned)(wfx_random_next(&seed) * (1 << ROOM_BANDS)),
        };
    self->count++;
}

static void find_images(survey *self, size_t receiver)
{
    int reach[WFX_ROOM_AXES], cell[WFX_ROOM_AXES];
    for (size_t axis = 0; axis < WFX_ROOM_AXES; axis++)
        reach[axis] = (int)ceil(self->last_metres / self->scene->room->size.at[axis]);
    for (cell[0] = -reach[0]; cell[0] <= reach[0]; cell[0]++)
        for (cell[1] = -reach[1]; cell[1] <= reach[1]; cell[1]++)
            for (cell[2] = -reach[2]; cell[2] <= reach[2]; cell[2]++) {
                const double metres = path_metres(self->scene, receiver, cell);
                if (metres < self->last_metres)
                    note_image(self, cell, metres);
            }
}

static int by_arrival(const void *a, const void *b)
{
    const room_image *one = a, *other = b;
    return (one->frame > other->frame) - (one->frame < other->frame);
}

static double edge_at(double hz, uint32_t rate_hz)
{
    return tan(M_PI * fmin(hz / rate_hz, HIGHEST_EDGE));
}

static void tune_voices(const survey *self)
{
    const wfx_shoebox *room = self->scene->room;
    const uint32_t rate_hz = self->scene->rate_hz;
    room_voices *voices = &self->plan->voices;

    /* Only the differences matter, and a vast dead room's own losses would underflow. */
    double first_loss[ROOM_BANDS], least = INFINITY;
    for (size_t band = 0; band < ROOM_BANDS; band++) {
        first_loss[band] = room->wall_loss[band] + room->air_loss[band] * self->first_metres;
        least = fmin(least, first_loss[band]);
    }

    uint64_t seed = self->scene->noise_seed;
    for (size_t voice = 0; voice < ROOM_VOICES; voice++) {
        const size_t band = voice % ROOM_BANDS;
        const double hz = wfx_room_band_hz(band), upper = edge_at(hz * M_SQRT2, rate_hz);
        const bool is_top = band + 1 == ROOM_BANDS || hz * M_SQRT2 >= HIGHEST_EDGE * rate_hz;
        voices->first_gain[voice] = (float)exp(least - first_loss[band]);
        voices->wall_loss[voice] = (float)room->wall_loss[band];
        voices->air_loss[voice] = (float)room->air_loss[band];
        voices->tail_loss[voice] = (float)(3 * M_LN10 / (room->decay_seconds[band] * rate_hz));
        voices->noise_key[voice] = (uint32_t)(wfx_random_next(&seed) * 0x1p32);
        voices->lower_edge[voice] = band ? (float)edge_at(hz / M_SQRT2, rate_hz) : 0;
        voices->upper_edge[voice] = (float)upper;
        voices->smoothing[voice] = is_top ? 1 : (float)(upper / (1 + upper));
    }
}

/* Gives the tail the energy that the last images, of both receivers, have in the same time. */
static void match_tail(const survey *self)
{
    room_plan *plan = self->plan;
    room_voices *voices = &plan->voices;
    const room_image *left_end = self->images + plan->image_starts[1];
    const int late_frame = (left_end - wfx_min(MATCHED_IMAGES, plan->image_starts[1]))->frame;
    const double from = fmin(late_frame, plan->fade_start), lead = plan->fade_start - from;

    for (size_t voice = 0; voice < ROOM_VOICES; voice++) {
        double energy = 0;
        for (const room_image *image = self->images; image < self->images + self->count; image++)
            if (image->frame >= from)
                energy += image->gain * image->gain *
                          exp(-2.0 * (image->walls - 1) * voices->wall_loss[voice] -
                              2.0 * image->extra_metres * voices->air_loss[voice]);
        const double loss = 2.0 * voices->tail_loss[voice];
        const double power = energy / ROOM_RECEIVERS * loss * exp(-loss * lead) /
                             -expm1(-loss * (lead + plan->fade_frames));
        /* The noise's mean square is a third. */
        voices->tail_gain[voice] = (float)(voices->first_gain[voice] * sqrt(3 * power));
    }
}

static void fade_images(const survey *self)
{
    const room_plan *plan = self->plan;
    for (room_image *image = self->images; image < self->images + self->count; image++) {
        const double gone = ((double)image->frame - plan->fade_start) / plan->fade_frames;
        image->gain *= (float)sqrt(1 - fmin(fmax(gone, 0), 1));
    }
}

wfx_status wfx_room_plan(const wfx_room_scene *scene, room_plan *plan, room_image **images,
                         wfx_error *err)
{
    *plan = (room_plan){.settle_frames = settle_frames(scene->rate_hz),
                        .frames = (uint32_t)wfx_room_frames(scene->room, scene->rate_hz)};
    survey self = {scene, plan, .frames_per_metre = scene->rate_hz / WFX_SOUND_METRES_PER_SECOND};
    place_handover(&self);
    for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++)
        find_images(&self, receiver);
    self.images = *images = calloc(wfx_max(self.count, 1), sizeof **images);
    if (!self.images)
        return wfx_out_of_memory(err);

    self.count = 0;
    for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++) {
        const uint32_t first = self.count;
        find_images(&self, receiver);
        qsort(self.images + first, self.count - first, sizeof **images, by_arrival);
        plan->image_starts[receiver + 1] = self.count;
    }
    tune_voices(&self);
    match_tail(&self);
    fade_images(&self);
    return WFX_OK;
}
