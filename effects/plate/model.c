#include "effects/plate/model.h"

#include <math.h>
#include <stdlib.h>

/* An ideal rectangle has many modes at the very same frequency, and so sounds sparse and rings. */
static const double DETUNING = 0.005;
static const double DETUNED_ABOVE_HZ = 100;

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
static motion motion_at(const double *points, double m, double n)
{
    const double left = sin(M_PI * m * points[0]) * sin(M_PI * n * points[1]);
    const double right = sin(M_PI * m * points[2]) * sin(M_PI * n * points[3]);
    const double strength = sqrt(square(left) + square(right) + square(MODAL_FAINT));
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
    const double band = wfx_decay_band_at(hz);
    const double damping = wfx_plate_damping(plate, plate->keys.decay, band);
    const bool flipped =
        2 * wfx_random_next(&random) - 1 > regularity(sheet, hz, damping * plate->rate_hz);
    return (wfx_plate_mode){
        .m = (uint32_t)m,
        .n = (uint32_t)n,
        .radians = 2 * M_PI * hz / plate->rate_hz,
        .damping = damping,
        .band = band,
        .level = (flipped ? -1 : 1) / hypot(1, square(WFX_PLATE_BOTTOM_HZ / hz)),
    };
}

wfx_plate_coupling wfx_plate_couple(wfx_plate_mode mode, const double points[MODAL_COORDINATES])
{
    const motion driven = motion_at(points, mode.m, mode.n);
    const motion heard = motion_at(points + MODAL_COORDINATES / 2, mode.m, mode.n);
    return (wfx_plate_coupling){copysign(fmax(fabs(driven.left), MODAL_LEAST_DRIVE), driven.left),
                                driven.right, mode.level * heard.left, mode.level * heard.right};
}

double wfx_plate_damping(const wfx_plate *plate, wfx_decay decay, double band)
{
    return 3 * M_LN10 / (wfx_decay_seconds_in(decay, band) * plate->rate_hz);
}

modal_decay wfx_plate_modal_decay(const wfx_plate *plate, wfx_decay decay)
{
    return (modal_decay){(float)wfx_plate_damping(plate, decay, 0),
                         (float)log(decay.mid_seconds / decay.low_seconds),
                         (float)log(decay.mid_seconds / decay.high_seconds)};
}

wfx_status wfx_plate_list_modes(wfx_plate *plate, wfx_error *err)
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
    return WFX_OK;
}
