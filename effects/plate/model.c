#include "effects/plate/model.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

/* An ideal rectangle has many modes at the very same frequency, and so sounds sparse and rings. */
static const double DETUNING = 0.005;
static const double DETUNED_ABOVE_HZ = 100;

/* Modes below hearing are faded out, and do not count towards the loudness. */
static const double BOTTOM_HZ = 20;

/* On a plate with more modes than this, bass would die away before it reached a pickup. Random
 * signs, as of a sheet with flaws, spread the sound at once. */
static const double MOST_REGULAR_MODES = 26000;

/* The loudness is reckoned from about this many modes at most. */
enum { SAMPLED_MODES = 1 << 16 };

/* The mode of m by n half waves is at this times (m / length)^2 + (n / breadth)^2. */
static double hz_m2(const wfx_plate_sheet *sheet)
{
    const wfx_plate_material stuff = sheet->material;
    const double modulus_pa = stuff.young_pa / (1 - stuff.poisson * stuff.poisson);
    return M_PI_2 * sheet->thickness_m * sqrt(modulus_pa / (12 * stuff.kg_per_m3));
}

static double square(double x)
{
    return x * x;
}

static size_t count_row(const wfx_plate_sheet *sheet, size_t row, double below_hz)
{
    const double room = below_hz / hz_m2(sheet) - square((double)(row + 1) / sheet->breadth_m);
    return (size_t)(sheet->length_m * sqrt(fmax(room, 0)));
}

static size_t count_rows(const wfx_plate_sheet *sheet, double below_hz)
{
    return (size_t)(sheet->breadth_m * sqrt(below_hz / hz_m2(sheet)));
}

size_t wfx_plate_count_modes(const wfx_plate_sheet *sheet, double below_hz)
{
    size_t count = 0;
    for (size_t row = count_rows(sheet, below_hz); row-- > 0;)
        count += count_row(sheet, row, below_hz);
    return count;
}

static wfx_plate_sheet scaled(wfx_plate_sheet sheet, double factor)
{
    sheet.length_m *= factor;
    sheet.breadth_m *= factor;
    return sheet;
}

static bool holds(wfx_plate_sheet sheet, size_t modes)
{
    return wfx_plate_count_modes(&sheet, WFX_PLATE_TOP_HZ) >= modes;
}

wfx_plate_sheet wfx_plate_resize(wfx_plate_sheet sheet, size_t modes)
{
    double too_small = 0;
    double enough = 1;
    while (!holds(scaled(sheet, enough), modes))
        enough *= 2;
    while (enough - too_small > 1e-10 * enough) {
        const double middle = (too_small + enough) / 2;
        *(holds(scaled(sheet, middle), modes) ? &enough : &too_small) = middle;
    }
    return scaled(sheet, enough);
}

static size_t row_of(const wfx_plate *plate, size_t index)
{
    size_t row = 0;
    for (size_t past = plate->row_count; past - row > 1;) {
        const size_t middle = (row + past) / 2;
        *(plate->row_starts[middle] <= index ? &row : &past) = middle;
    }
    return row;
}

static double shape_at(wfx_plate_point point, double m, double n)
{
    return sin(M_PI * m * point.x) * sin(M_PI * n * point.y);
}

wfx_plate_mode wfx_plate_mode_at(const wfx_plate *plate, size_t pair, size_t index)
{
    const wfx_plate_sheet *sheet = &plate->sheet;
    const size_t row = row_of(plate, index);
    const double m = (double)(index - plate->row_starts[row] + 1);
    const double n = (double)(row + 1);
    /* From the mode's own numbers, so that a seed is the same plate at every rate. */
    uint64_t random = (plate->seed + pair) << 40 ^ (uint64_t)m << 20 ^ (uint64_t)n;

    double hz = hz_m2(sheet) * (square(m / sheet->length_m) + square(n / sheet->breadth_m));
    const double detuning = DETUNING * (2 * wfx_random_next(&random) - 1);
    if (hz > DETUNED_ABOVE_HZ)
        hz *= 1 + detuning;
    const double sign = 2 * wfx_random_next(&random) - 1 < plate->regularity ? 1 : -1;

    /* Dividing the state by the left driver's share saves a multiplication in every frame. */
    const double shape = shape_at(plate->drivers[0], m, n);
    const double share = copysign(fmax(fabs(shape), 1e-6), shape);
    const double level = sign * share / hypot(1, square(BOTTOM_HZ / hz));
    const double left = level * shape_at(plate->pickups[0], m, n);
    const double right = level * shape_at(plate->pickups[1], m, n);
    return (wfx_plate_mode){
        .radians = 2 * M_PI * hz / plate->rate_hz,
        .damping = 3 * M_LN10 / (wfx_decay_seconds_at(plate->decay, hz) * plate->rate_hz),
        .drive = shape_at(plate->drivers[1], m, n) / share,
        .left = plate->gains[0] * (plate->width.own * left + plate->width.other * right),
        .right = plate->gains[1] * (plate->width.own * right + plate->width.other * left),
    };
}

/* Gives each output the power of pink noise that is fed to both drivers. */
static void set_gains(wfx_plate *plate)
{
    const size_t step = wfx_divide_up(plate->mode_count, SAMPLED_MODES) | 1;
    const double bottom_radians = 2 * M_PI * BOTTOM_HZ / plate->rate_hz;
    const double span = log(fmin(WFX_PLATE_TOP_HZ, plate->rate_hz / 2.0) / BOTTOM_HZ);
    double powers[2] = {0};
    plate->gains[0] = plate->gains[1] = 1;
    for (size_t i = 0; i < plate->mode_count; i += step) {
        const wfx_plate_mode mode = wfx_plate_mode_at(plate, 0, i);
        const double energy = square(1 + mode.drive) / (4 * mode.damping);
        const double pinkness = M_PI / (span * fmax(mode.radians, bottom_radians));
        powers[0] += (double)step * energy * pinkness * square(mode.left);
        powers[1] += (double)step * energy * pinkness * square(mode.right);
    }
    /* The floor serves a plate whose few modes all have a node at a pickup. */
    for (size_t side = 0; side < 2; side++)
        plate->gains[side] = 1 / sqrt(fmax(powers[side], 1e-6));
}

wfx_status wfx_plate_tune(wfx_plate *plate, wfx_error *err)
{
    const wfx_plate_sheet *sheet = &plate->sheet;
    const double top_hz = fmin(WFX_PLATE_TOP_HZ, plate->rate_hz / (2 * (1 + DETUNING)));
    if (wfx_plate_count_modes(sheet, top_hz) == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plate has no mode below %.0f Hz; make it larger or thinner, or give "
                        "it more modes",
                        top_hz);

    plate->row_count = count_rows(sheet, top_hz);
    plate->row_starts = calloc(plate->row_count + 1, sizeof *plate->row_starts);
    if (!plate->row_starts)
        return wfx_out_of_memory(err);
    for (size_t row = 0; row < plate->row_count; row++)
        plate->row_starts[row + 1] = plate->row_starts[row] + count_row(sheet, row, top_hz);
    plate->mode_count = plate->row_starts[plate->row_count];

    const double audible_modes = (double)wfx_plate_count_modes(sheet, WFX_PLATE_TOP_HZ);
    plate->regularity = fmin(sqrt(MOST_REGULAR_MODES / audible_modes), 1);
    set_gains(plate);
    return WFX_OK;
}
