/* A Linkwitz-Riley crossover, as one of eq's cascades for each band.
 *
 * At each point, a low-pass and a high-pass add up to an all-pass. A band takes the high-pass of
 * every point below it and the low-pass of the next. It then takes the all-pass of every higher
 * point, which is what the bands above it add up to, so the sum of all is an all-pass too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "effects/eq/series.h"

enum { AT, ORDER, PARAM_COUNT };
enum { MAX_BANDS = 8 };

/* The highest crossover frequency, as a fraction of the rate. It limits glides that check_glide()
 * has not seen. */
#define HIGHEST_SHARE 0.499

static const wfx_param params[PARAM_COUNT] = {
    [AT] = {.name = "at",
            .help = "where two bands meet; repeat it for more bands",
            .type = WFX_PARAM_NUMBER,
            .unit = WFX_UNIT_HZ,
            .glides = true,
            .repeats = true,
            .min = WFX_EQ_MIN_HZ,
            .max = WFX_MAX_RATE_HZ / 2.0},
    [ORDER] = {.name = "order",
               .help = "each order is 6 dB per octave; 2 inverts every second band",
               .type = WFX_PARAM_CHOICE,
               .words = (const char *const[]){"2", "4", "8", NULL},
               .fallback = "4"},
};

typedef struct crossover {
    wfx_stream input;
    size_t band_count;
    wfx_cascade bands[];
} crossover;

static unsigned order_of(const wfx_value *values)
{
    return 2u << values[ORDER].word;
}

/* The filter that one crossover point applies to one band. With order 2, the two sides are in
 * opposite phase. */
static wfx_series filter_of(size_t band, size_t point, double hz, unsigned order)
{
    if (point > band)
        return (wfx_series){{WFX_BAND_ALLPASS, hz, .q = M_SQRT1_2}, .order = order / 2};
    return (wfx_series){{point < band ? WFX_BAND_HIGHPASS : WFX_BAND_LOWPASS, .hz = hz},
                        order,
                        .linkwitz_riley = true,
                        .inverts = point < band && order == 2};
}

static wfx_status check_point(double hz, uint32_t rate_hz, wfx_error *err)
{
    if (hz <= HIGHEST_SHARE * rate_hz)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "at=%gHz leaves no band above it, as the sound ends at half its rate, %g Hz; "
                    "keep it to %g Hz",
                    hz, rate_hz / 2.0, HIGHEST_SHARE * rate_hz);
}

static int compare_hz(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* In rising order. */
static wfx_status read_points(const wfx_opening *opening, double *points_hz, size_t *count,
                              wfx_error *err)
{
    const wfx_value *at = &opening->values[AT];
    *count = at->count ? at->count : 1;
    if (*count >= MAX_BANDS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "at is given %zu times, and the limit is %d; use fewer", *count,
                        MAX_BANDS - 1);
    memcpy(points_hz, at->count ? at->numbers : &at->number, *count * sizeof *points_hz);
    qsort(points_hz, *count, sizeof *points_hz, compare_hz);
    for (size_t i = 1; i < *count; i++)
        if (points_hz[i] == points_hz[i - 1])
            return wfx_fail(err, WFX_ERR_CONTENT, "at=%gHz is given twice; keep one", points_hz[i]);
    return check_point(points_hz[*count - 1], opening->input.rate_hz, err);
}

static wfx_status open_crossover(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                 wfx_error *err)
{
    double points_hz[MAX_BANDS - 1];
    size_t points;
    wfx_status status = read_points(opening, points_hz, &points, err);
    if (status != WFX_OK)
        return status;
    shape->held_bytes = sizeof(crossover) + (points + 1) * sizeof(wfx_cascade);
    crossover *self = *effect = calloc(1, shape->held_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    self->input = opening->input;
    self->band_count = points + 1;

    double ring_frames = 0;
    for (size_t band = 0; band < self->band_count; band++) {
        wfx_cascade *cascade = &self->bands[band];
        cascade->stream = self->input;
        cascade->glides = opening->may_glide && points == 1;
        for (size_t point = 0; point < points && status == WFX_OK; point++) {
            cascade->keys = filter_of(band, point, points_hz[point], order_of(opening->values));
            status = wfx_cascade_add_series(cascade, &cascade->keys, err);
        }
        ring_frames = fmax(ring_frames, wfx_bands_ring_frames(cascade->bands, cascade->count,
                                                              self->input.rate_hz));
    }
    shape->outputs = (uint32_t)self->band_count * self->input.channels;
    shape->tail_frames = (uint64_t)ring_frames;
    shape->routes = true;
    return status;
}

/* An event carries one number, so only a lone point glides. */
static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    const crossover *self = effect;
    const wfx_value *at = &opening->values[AT];
    check->possible = self->band_count == 2 && at->count == 0;
    if (!check->possible)
        return WFX_OK;
    const wfx_status status = check_point(at->number, self->input.rate_hz, err);
    const wfx_series high = filter_of(1, 0, at->number, order_of(opening->values));
    if (status == WFX_OK)
        check->tail_frames = (uint64_t)wfx_series_ring_frames(&high, self->input.rate_hz);
    return status;
}

/* Both paths only hand each band to the cascade's path of their own kind. */
typedef struct running {
    const crossover *effect;
    const wfx_path *path;
    void *bands[MAX_BANDS];
} running;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const crossover *self = effect;
    for (size_t band = 0; band < self->band_count; band++) {
        wfx_stage own = {0};
        wfx_cascade_cpu.plan(&self->bands[band], request, &own);
        stage->flops_per_frame += own.flops_per_frame;
        stage->fixed_bytes += own.fixed_bytes;
    }
}

static wfx_status start(const wfx_path *path, const crossover *effect, const wfx_setup *setup,
                        void **state, wfx_error *err)
{
    running *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (running){effect, .path = path};
    wfx_status status = WFX_OK;
    for (size_t band = 0; band < effect->band_count && status == WFX_OK; band++)
        status = path->start(&effect->bands[band], setup, &self->bands[band], err);
    return status;
}

static wfx_status start_reference(const void *effect, const wfx_setup *setup, void **state,
                                  wfx_error *err)
{
    return start(&wfx_cascade_reference, effect, setup, state, err);
}

static wfx_status start_cpu(const void *effect, const wfx_setup *setup, void **state,
                            wfx_error *err)
{
    return start(&wfx_cascade_cpu, effect, setup, state, err);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const running *self = state;
    wfx_status status = WFX_OK;
    out.channels = in.channels;
    for (size_t band = 0; band < self->effect->band_count && status == WFX_OK; band++) {
        status = self->path->process(self->bands[band], in, out, frames, err);
        out.offset += out.channels * out.stride;
    }
    return status;
}

static void stop(void *state)
{
    running *self = state;
    for (size_t band = 0; band < MAX_BANDS && self->bands[band]; band++)
        self->path->stop(self->bands[band]);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const running *self = state;
    wfx_status status = WFX_OK;
    for (size_t band = 0; band < self->effect->band_count && status == WFX_OK; band++)
        status = self->path->reset(self->bands[band], err);
    return status;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)param;
    const running *self = state;
    const wfx_value hz = {
        WFX_NO_WORD, .number = fmin(value->number, HIGHEST_SHARE * self->effect->input.rate_hz)};
    for (size_t band = 0; band < self->effect->band_count; band++)
        self->path->glide(self->bands[band], WFX_EQ_FREQ, &hz, frames);
}

static const wfx_path reference = {NULL, start_reference, process, stop, reset, .glide = glide};
static const wfx_path cpu = {plan, start_cpu, process, stop, reset, .glide = glide};

const wfx_descriptor wfx_effect_crossover = {
    .name = "crossover",
    .summary = "Splits the sound into bands for a speaker's drivers",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_crossover,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
    .check_glide = check_glide,
    .splits_bands = true,
};
