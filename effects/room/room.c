/* A rectangular room: from the parameters to a filter for the convolver.
 *
 * 1. Up to a few thousand image sources are listed for each receiver.
 * 2. Each gets its wall and air losses in eight octaves, and is placed between frames with a
 *    windowed sinc.
 * 3. Images behind one or two walls stay clean impulses. The rest get a random sign in each octave,
 *    which avoids the sweeping echoes of a perfect box.
 * 4. Noise with the same energy fades in as the images fade out, and decays at each octave's rate.
 * 5. A 16 Hz high-pass removes rumble, and one measured gain sets the loudness.
 */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "effects/convolver/convolver.h"
#include "effects/room/images.h"
#include "effects/room/loudness.h"
#include "effects/room/render.h"

enum {
    WALLS = WFX_REVERB_PARAM_COUNT,
    SIZE,
    SOURCE = SIZE + WFX_ROOM_AXES,
    LISTENER = SOURCE + WFX_ROOM_AXES,
    PARAM_COUNT = LISTENER + WFX_ROOM_AXES,
};
enum { ACROSS = 1, MAX_TAPS = 1 << 28 };

/* The middle bands leak into an outer one that is faster than them by more than this. */
enum { MAX_DECAY_RATIO = 100 };

#define CLEARANCE_METRES 0.1
#define RECEIVER_SPACING_METRES 0.4
#define SOURCE_SPACING_METRES 2.0

/* clang-format off */
#define SIDE(key, own_fallback)                                                                \
    {.name = (key), .help = "of the room, in metres", .type = WFX_PARAM_NUMBER, .min = 1,      \
     .max = 200, .fallback = (own_fallback)}
#define PLACE(key, text, own_fallback)                                                         \
    {.name = (key), .help = (text), .type = WFX_PARAM_NUMBER, .max = 1, .fallback = (own_fallback)}
/* clang-format on */

static const wfx_param params[PARAM_COUNT] = {
    WFX_REVERB_PARAMS(wfx_auto_words, "auto", false),
    {.name = "walls",
     .help = "what lines the room, which sets every decay that is auto",
     .type = WFX_PARAM_CHOICE,
     .words = wfx_wall_names,
     .fallback = "furnished"},
    SIDE("length", "12"),
    SIDE("breadth", "8.5"),
    SIDE("height", "4.5"),
    PLACE("source_x", "from 0 at the front wall to 1 at the back", "0.25"),
    PLACE("source_y", "from 0 at the left wall to 1 at the right", "0.46"),
    PLACE("source_z", "from 0 at the floor to 1 at the ceiling", "0.33"),
    PLACE("listener_x", "as source_x", "0.65"),
    PLACE("listener_y", "as source_y", "0.52"),
    PLACE("listener_z", "as source_z", "0.38"),
};

/* Each input is a source, and has a response for each receiver. */
typedef struct room {
    wfx_filter filter;      /* first, for the convolver's paths */
    channel_pair *channels; /* by pair, each of which has a room of its own */
    uint32_t pairs;
    double *taps;
    size_t frames; /* of each response */
    wfx_shoebox shoebox;
    wfx_room_point source, listener;
    wfx_width width;
    uint64_t seed;
    uint32_t rate_hz;
} room;

static wfx_room_point point_of(const wfx_value *values, wfx_room_point scale)
{
    for (size_t axis = 0; axis < WFX_ROOM_AXES; axis++)
        scale.at[axis] *= values[axis].number;
    return scale;
}

/* The left or right one of a pair, kept clear of the walls. */
static wfx_room_point beside(const room *self, wfx_room_point centre, double spacing_metres,
                             size_t side)
{
    centre.at[ACROSS] += side ? spacing_metres / 2 : -spacing_metres / 2;
    for (size_t axis = 0; axis < WFX_ROOM_AXES; axis++)
        centre.at[axis] = fmin(fmax(centre.at[axis], CLEARANCE_METRES),
                               self->shoebox.size.at[axis] - CLEARANCE_METRES);
    return centre;
}

static uint32_t sources_of(const channel_pair *pair)
{
    return pair->inputs[0] == pair->inputs[1] ? 1 : 2;
}

/* A pair's sources lie together, each with a response for each receiver. */
static double *taps_of(const room *self, uint32_t pair, uint32_t source)
{
    size_t before = source;
    for (uint32_t i = 0; i < pair; i++)
        before += sources_of(&self->channels[i]);
    return self->taps + before * ROOM_RECEIVERS * self->frames;
}

static void add_route(wfx_filter *filter, uint32_t input, uint32_t output, wfx_response response)
{
    filter->routes[filter->route_count++] = (wfx_route){input, output, filter->response_count};
    filter->responses[filter->response_count++] = response;
}

static int by_output(const void *a, const void *b)
{
    const wfx_route *one = a, *other = b;
    const bool tie = one->output == other->output;
    const uint32_t x = tie ? one->input : one->output, y = tie ? other->input : other->output;
    return (x > y) - (x < y);
}

static wfx_status make_filter(room *self, uint32_t inputs, size_t predelay_frames, wfx_error *err)
{
    const uint32_t outputs = wfx_reverb_outputs(inputs);
    wfx_filter *filter = &self->filter;
    *filter = (wfx_filter){.inputs = inputs,
                           .outputs = outputs,
                           .responses = calloc(outputs, 2 * sizeof *filter->responses),
                           .routes = calloc(outputs, 2 * sizeof *filter->routes),
                           .frames = predelay_frames + self->frames};
    self->taps = calloc(inputs, ROOM_RECEIVERS * self->frames * sizeof *self->taps);
    if (!filter->responses || !filter->routes || !self->taps)
        return wfx_out_of_memory(err);

    for (uint32_t i = 0; i < self->pairs; i++) {
        const channel_pair *pair = &self->channels[i];
        for (uint32_t side = 0; side < pair->output_count; side++)
            for (uint32_t source = 0; source < sources_of(pair); source++)
                add_route(filter, pair->inputs[source], pair->outputs[side],
                          (wfx_response){taps_of(self, i, source) + side * self->frames,
                                         self->frames, predelay_frames, 1});
    }
    /* The convolver wants a route to every output. */
    static const double silence = 0;
    for (uint32_t channel = 0; self->channels->silenced >> channel; channel++)
        if (self->channels->silenced >> channel & 1)
            add_route(filter, channel, channel, (wfx_response){&silence, 1, 0, 1});
    qsort(filter->routes, filter->route_count, sizeof *filter->routes, by_output);
    return WFX_OK;
}

static wfx_status open_room(const wfx_opening *opening, void **effect, wfx_shape *shape,
                            wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    room *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    const wfx_room_point size = point_of(&values[SIZE], (wfx_room_point){{1, 1, 1}});
    self->shoebox = wfx_shoebox_of(size, values[WALLS].word, values);
    const wfx_status status = wfx_decay_check(
        opening, self->shoebox.decay_seconds[WFX_ROOM_MID_BAND], MAX_DECAY_RATIO, INFINITY, err);
    if (status != WFX_OK)
        return status;
    self->source = point_of(&values[SOURCE], size);
    self->listener = point_of(&values[LISTENER], size);
    self->width = wfx_width_of(values[WFX_REVERB_WIDTH].number);
    self->seed = (uint64_t)values[WFX_REVERB_SEED].number;
    self->rate_hz = input.rate_hz;
    self->frames = wfx_room_frames(&self->shoebox, input.rate_hz);

    const size_t predelay_frames =
        (size_t)round(values[WFX_REVERB_PREDELAY].number / 1000 * input.rate_hz);
    const size_t frames = predelay_frames + self->frames;
    const size_t limit = wfx_min(WFX_MAX_IR_FRAMES, MAX_TAPS / ROOM_RECEIVERS / input.channels);
    if (frames > limit)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its response lasts %.3g s, and the limit at this rate and channel count "
                        "is %.3g s; shorten decay, low_decay or high_decay",
                        (double)frames / input.rate_hz, (double)limit / input.rate_hz);
    shape->outputs = wfx_reverb_outputs(input.channels);
    shape->tail_frames = frames - 1;
    shape->decay_frames = wfx_room_decay_frames(&self->shoebox, input.rate_hz);
    shape->held_bytes = (uint64_t)input.channels * ROOM_RECEIVERS * frames * sizeof(double);
    self->channels = wfx_pairing_open(opening, &self->pairs);
    if (!self->channels)
        return wfx_out_of_memory(err);
    return make_filter(self, input.channels, predelay_frames, err);
}

static wfx_status render_source(const room *self, uint32_t pair, uint32_t source, wfx_domain domain,
                                wfx_gpu *gpu, wfx_error *err)
{
    const double spacing_metres =
        sources_of(&self->channels[pair]) == 1
            ? 0
            : fmin(SOURCE_SPACING_METRES, self->shoebox.size.at[ACROSS] / 2);
    const wfx_room_scene scene = {
        .room = &self->shoebox,
        .source = beside(self, self->source, spacing_metres, source),
        .receivers = {beside(self, self->listener, RECEIVER_SPACING_METRES, 0),
                      beside(self, self->listener, RECEIVER_SPACING_METRES, 1)},
        .rate_hz = self->rate_hz,
        .wall_seed = self->seed + pair,
        .noise_seed = 2 * (self->seed + pair) + source,
    };
    room_plan plan;
    room_image *images = NULL;
    double *taps = taps_of(self, pair, source);
    wfx_status status = wfx_room_plan(&scene, &plan, &images, err);
    if (status == WFX_OK)
        status = domain == WFX_DOMAIN_GPU   ? wfx_room_render_gpu(gpu, &plan, images, taps, err)
                 : domain == WFX_DOMAIN_F32 ? wfx_room_render_cpu(&plan, images, taps, err)
                                            : wfx_room_render_reference(&plan, images, taps, err);
    free(images);
    return status;
}

static void narrow(double *left, double *right, size_t frames, wfx_width width)
{
    for (size_t i = 0; i < frames; i++) {
        const double mixed = width.own * left[i] + width.other * right[i];
        right[i] = width.own * right[i] + width.other * left[i];
        left[i] = mixed;
    }
}

/* All reflections have the same polarity, so below 20 Hz they add up to 10 dB or more. */
static void cut_subsonics(double *taps, size_t frames, uint32_t rate_hz)
{
    const double corner_hz = 16;
    const double step = 1 - exp(-2 * M_PI * corner_hz / rate_hz);
    for (int order = 0; order < 2; order++) {
        double slow = 0;
        for (size_t i = 0; i < frames; i++) {
            slow += step * (taps[i] - slow);
            taps[i] -= slow;
        }
    }
}

/* The level is measured, since strong early reflections add up in ways that no formula predicts.
 * One gain serves the whole room, and keeps the reflections in their proportions. */
static void set_loudness(const room *self, uint32_t pair)
{
    const uint32_t sources = sources_of(&self->channels[pair]);
    const size_t stride = ROOM_RECEIVERS * self->frames;
    double *taps = taps_of(self, pair, 0);
    double power = 0;
    for (size_t receiver = 0; receiver < ROOM_RECEIVERS; receiver++)
        power += wfx_pink_power(taps + receiver * self->frames, self->frames, sources, stride,
                                self->rate_hz);
    const double gain = sqrt(ROOM_RECEIVERS / power);
    for (size_t i = 0; i < sources * stride; i++)
        taps[i] *= gain;
}

static wfx_status prepare_room(void *effect, const wfx_host *host, wfx_domain domain, wfx_gpu *gpu,
                               wfx_error *err)
{
    (void)host;
    const room *self = effect;
    for (uint32_t pair = 0; pair < self->pairs; pair++) {
        for (uint32_t source = 0; source < sources_of(&self->channels[pair]); source++) {
            const wfx_status status = render_source(self, pair, source, domain, gpu, err);
            if (status != WFX_OK)
                return status;
            double *left = taps_of(self, pair, source);
            double *right = left + self->frames;
            cut_subsonics(left, self->frames, self->rate_hz);
            cut_subsonics(right, self->frames, self->rate_hz);
            narrow(left, right, self->frames, self->width);
        }
        set_loudness(self, pair);
    }
    return WFX_OK;
}

static void close_room(void *effect)
{
    room *self = effect;
    free(self->channels);
    free(self->taps);
    free(self->filter.routes);
    free(self->filter.responses);
    free(self);
}

const wfx_descriptor wfx_effect_room = {
    .name = "room",
    .summary = "A room, from its size and walls and the places of source and listener",
    .params = params,
    .param_count = PARAM_COUNT,
    .wet = "-12dB",
    .dry = "0dB",
    .open = open_room,
    .close = close_room,
    .prepare = prepare_room,
    .reference = &wfx_convolver_reference,
    .cpu = &wfx_convolver_cpu,
    .gpu = &wfx_convolver_gpu,
    .largest_buffer = wfx_convolver_largest_buffer,
    .self_tests = {&wfx_convolver_self_test, &wfx_room_self_test},
    .split = wfx_convolver_split,
};
