#include "effects/room/images.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/room/subbands.h"

/* The images end when about this many have arrived, or sooner if the sound has fallen this far at 1
 * kHz or in any band but the top one: those that travel along the room meet few walls, and would
 * outlast Eyring's decay. */
enum { WANTED_IMAGES = 3000, MID_HANDOVER_DB = 12, ANY_HANDOVER_DB = 20 };

/* In a corridor or under a low ceiling the images thin out fast. They end sooner still, until they
 * have no more than this many times the tail's energy, so that the decay remains the tail's. */
enum { MOST_EARLY_ENERGY = 6, MOST_HALVINGS = 6 };

/* The tail takes its level from at least this many of the last images, where there are so many. */
enum { MATCHED_IMAGES = 24 };

/* The slowest filter, at 150 Hz or just short of half the rate, falls by 140 dB in this time. */
enum { SETTLE_MS = 70, SETTLE_FRAMES = 512 };

/* Lengths are of whole paths from the source. */
typedef struct image_search {
    const wfx_room_scene *scene;
    room_plan *plan;
    double frames_per_metre;
    double direct_metres, first_metres; /* to the nearer receiver */
    double start_metres, last_metres; /* the farther one's first reflection, and the images' end */
    room_image *images;               /* NULL while they are only counted */
    uint32_t count;
} image_search;

static uint32_t settle_frames(uint32_t rate_hz)
{
    return (uint32_t)wfx_round_up(wfx_max(rate_hz * SETTLE_MS / 1000, SETTLE_FRAMES),
                                  ROOM_TILE_FRAMES);
}

/* The first reflection comes within the length of the shortest side, and one metre covers the
 * receivers' spacing. */
uint64_t wfx_room_decay_frames(const wfx_shoebox *room, uint32_t rate_hz)
{
    double slowest = 0;
    for (size_t band = 0; band < ROOM_BANDS; band++)
        slowest = fmax(slowest, room->decay_seconds[band]);
    return wfx_decay_tail_frames((wfx_decay){.mid_seconds = slowest}, rate_hz);
}

uint64_t wfx_room_frames(const wfx_shoebox *room, uint32_t rate_hz)
{
    const double *size = room->size.at;
    const double gap_metres = fmin(size[0], fmin(size[1], size[2])) + 1;
    return (uint64_t)(gap_metres / WFX_SOUND_METRES_PER_SECOND * rate_hz) + settle_frames(rate_hz) +
           wfx_room_decay_frames(room, rate_hz);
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

static image_search survey_of(const wfx_room_scene *scene, room_plan *plan)
{
    const int home[WFX_ROOM_AXES] = {0};
    const double left = first_reflection_metres(scene, 0);
    const double right = first_reflection_metres(scene, 1);
    return (image_search){
        .scene = scene,
        .plan = plan,
        .frames_per_metre = scene->rate_hz / WFX_SOUND_METRES_PER_SECOND,
        .direct_metres = fmin(path_metres(scene, 0, home), path_metres(scene, 1, home)),
        .first_metres = fmin(left, right),
        .start_metres = fmax(left, right),
    };
}

/* There is one image in each room's worth of space. */
static double longest_span_metres(const image_search *self)
{
    const wfx_shoebox *room = self->scene->room;
    const double space = WANTED_IMAGES * room->size.at[0] * room->size.at[1] * room->size.at[2];
    double seconds = room->decay_seconds[WFX_ROOM_MID_BAND] * MID_HANDOVER_DB / 60;
    for (size_t band = 0; band + 1 < ROOM_BANDS; band++)
        seconds = fmin(seconds, room->decay_seconds[band] * ANY_HANDOVER_DB / 60);
    return fmin(cbrt(pow(self->start_metres, 3) + space * 3 / (4 * M_PI)) - self->start_metres,
                seconds * WFX_SOUND_METRES_PER_SECOND);
}

/* The images sound alone in the first half of their span, and fade out in the second. */
static void place_handover(image_search *self, double span_metres)
{
    room_plan *plan = self->plan;
    const double gap_metres = self->start_metres - self->direct_metres;
    plan->fade_frames = (uint32_t)ceil(span_metres / 2 * self->frames_per_metre);
    plan->fade_start = (uint32_t)ceil(gap_metres * self->frames_per_metre) + plan->fade_frames;
    const uint32_t end = plan->fade_start + plan->fade_frames;
    plan->early_frames = (uint32_t)wfx_min(end + plan->settle_frames, plan->frames);
    self->last_metres = self->direct_metres + end / self->frames_per_metre;
}

static void note_image(image_search *self, const int *cell, double metres)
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

static void find_images(image_search *self, size_t receiver)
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

static void list_images(image_search *self)
{
    self->count = 0;
    for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++) {
        const uint32_t first = self->count;
        find_images(self, receiver);
        qsort(self->images + first, self->count - first, sizeof *self->images, by_arrival);
        self->plan->image_starts[receiver + 1] = self->count;
    }
}

/* The mean over the receivers of all that arrives from a frame on, leaving out first_gain. */
static double energy_from(const image_search *self, size_t band, double frame)
{
    const wfx_shoebox *room = self->scene->room;
    double energy = 0;
    for (const room_image *image = self->images; image < self->images + self->count; image++)
        if (image->frame >= frame)
            energy += image->gain * image->gain *
                      exp(-2 * ((image->walls - 1) * room->wall_loss[band] +
                                image->extra_metres * room->air_loss[band]));
    return energy / ROOM_RECEIVERS;
}

/* From fade_start on, of a tail that has the last images' energy in the time that they take. */
static double tail_energy(const image_search *self, size_t band)
{
    const room_plan *plan = self->plan;
    const uint32_t count = plan->image_starts[1];
    const int late_frame = self->images[count - wfx_min(MATCHED_IMAGES, count)].frame;
    const double from = fmin(late_frame, plan->fade_start), lead = plan->fade_start - from;
    const double loss = 2.0 * plan->subbands.tail_loss[band];
    return energy_from(self, band, from) * exp(-loss * lead) /
           -expm1(-loss * (lead + plan->fade_frames));
}

static bool tail_is_too_faint(const image_search *self)
{
    const size_t band = WFX_ROOM_MID_BAND;
    const double early =
        energy_from(self, band, 0) - energy_from(self, band, self->plan->fade_start);
    return early > MOST_EARLY_ENERGY * tail_energy(self, band);
}

static void match_tail(const image_search *self)
{
    room_subbands *subbands = &self->plan->subbands;
    for (size_t subband = 0; subband < ROOM_SUBBANDS; subband++) {
        const double power =
            tail_energy(self, subband % ROOM_BANDS) * 2 * subbands->tail_loss[subband];
        /* The noise's mean square is a third. */
        subbands->tail_gain[subband] = (float)(subbands->first_gain[subband] * sqrt(3 * power));
    }
}

static void fade_images(const image_search *self)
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
    image_search self = survey_of(scene, plan);
    wfx_room_tune_subbands(scene, self.first_metres, plan);

    const double span_metres = longest_span_metres(&self);
    place_handover(&self, span_metres);
    for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++)
        find_images(&self, receiver);
    self.images = *images = calloc(wfx_max(self.count, 1), sizeof **images);
    if (!self.images)
        return wfx_out_of_memory(err);

    list_images(&self);
    for (int halvings = 1; halvings <= MOST_HALVINGS && tail_is_too_faint(&self); halvings++) {
        place_handover(&self, ldexp(span_metres, -halvings));
        list_images(&self);
    }
    match_tail(&self);
    fade_images(&self);
    return WFX_OK;
}
