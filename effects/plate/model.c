#include "effects/plate/model.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

/* An ideal rectangle has many modes at the very same frequency, and so sounds sparse and rings. */
static const double DETUNING = 0.005;
static const double DETUNED_ABOVE_HZ = 100;

/* Modes below hearing are faded out, and do not count towards the loudness. */
static const double BOTTOM_HZ = 20;

/* A mode that moves less than this at both points, out of 1 at a crest, is left faint. */
static const double FAINT_MOTION = 0.05;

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

/* How far a mode moves at a left and a right point. */
typedef struct motion {
    double left, right;
} motion;

/* The two keep their signs and their ratio, but nearly every mode gets the same strength: the few
 * with a crest at every driver and pickup would otherwise ring out above the rest. */
static motion motion_at(const wfx_plate_point *points, double m, double n)
{
    const double left = sin(M_PI * m * points[0].x) * sin(M_PI * n * points[0].y);
    const double right = sin(M_PI * m * points[1].x) * sin(M_PI * n * points[1].y);
    const double strength = sqrt(square(left) + square(right) + square(FAINT_MOTION));
    return (motion){left / strength, right / strength};
}

/* The mean of a mode's sign. Bending waves are slow, so on a large or heavily damped plate they
 * would die before they reached a pickup. There the signs turn random, as on a sheet with flaws,
 * which spreads the sound at once. */
static double regularity(const wfx_plate_sheet *sheet, double hz, double nepers_per_second)
{
    const double metres_per_second = 4 * sqrt(hz * hz_m2(sheet));
    const double girth_m = sheet->length_m + sheet->breadth_m;
    return exp(-square(nepers_per_second * girth_m / metres_per_second));
}

wfx_plate_mode wfx_plate_mode_at(const wfx_plate *plate, size_t pair, size_t index)
{
    const wfx_plate_sheet *sheet = &plate->sheet;
    const size_t row = row_of(plate, index);
    const double m = (double)(index - plate->row_starts[row] + 1);
    const double n = (double)(row + 1);
    /* From the mode's own numbers, so that a seed is the same plate at every rate. */
    uint64_t random = (plate->seed + pair) << 42 ^ (uint64_t)m << 21 ^ (uint64_t)n;

    double hz = hz_m2(sheet) * (square(m / sheet->length_m) + square(n / sheet->breadth_m));
    const double detuning = DETUNING * (2 * wfx_random_next(&random) - 1);
    if (hz > DETUNED_ABOVE_HZ)
        hz *= 1 + detuning;
    const double nepers_per_second = 3 * M_LN10 / wfx_decay_seconds_at(plate->decay, hz);
    const bool flipped =
        2 * wfx_random_next(&random) - 1 > regularity(sheet, hz, nepers_per_second);

    /* Dividing the state by the left driver's share saves a multiplication in every frame. */
    const motion driven = motion_at(plate->drivers, m, n);
    const double share = copysign(fmax(fabs(driven.left), 1e-6), driven.left);
    const double level = (flipped ? -share : share) / hypot(1, square(BOTTOM_HZ / hz));
    const motion heard = motion_at(plate->pickups, m, n);
    const wfx_width width = plate->width;
    return (wfx_plate_mode){
        .radians = 2 * M_PI * hz / plate->rate_hz,
        .damping = nepers_per_second / plate->rate_hz,
        .drive = driven.right / share,
        .left = plate->gains[0] * level * (width.own * heard.left + width.other * heard.right),
        .right = plate->gains[1] * level * (width.own * heard.right + width.other * heard.left),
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
    set_gains(plate);
    return WFX_OK;
}
