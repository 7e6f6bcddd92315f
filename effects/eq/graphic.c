/* Shelves follow the curve's steep slopes and join the levels at its two ends. A row of peaks makes
 * up the rest, with narrower ones at sharp corners. Their gains come from Gauss-Newton steps on the
 * error in dB.
 *
 * Frequencies here are warped, tan(pi hz / rate), over which a band has exactly its analogue shape.
 * Peaks that are evenly spaced in warped octaves therefore overlap alike right up to half the rate.
 */
#include "effects/eq/graphic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PEAKS_PER_OCTAVE = 12,
    PROBES_PER_PEAK = 4,
    /* Beyond each end of the curve, peaks go on for half an octave and probes for two. */
    SPARE_PEAKS = PEAKS_PER_OCTAVE / 2,
    SPARE_PROBES = 3 * SPARE_PEAKS * PROBES_PER_PEAK,
    LOWEST_PEAK_HZ = 10,
    /* An error below this frequency, or this far under the curve's top, is not heard. */
    LOWEST_HEARD_HZ = 20,
    HEARD_RANGE_DB = 60,
    /* A rise or fall of over this much gets shelves of its own. */
    STEEP_DB = 24,
    DB_PER_SHELF_OCTAVE = 12,
    MAX_SHELVES_PER_SLOPE = 32,
    GENTLE_SHELF_OCTAVES = 8,
    MAX_SHELVES = 256,
    MAX_CORNERS = 64,
    PROBES_PER_CORNER = 9,
    MAX_STEPS = 24,
    MAX_STEP_DB = 6,
};

#define HIGHEST_CYCLES_PER_FRAME 0.49
/* Wide enough for a row of equal peaks to be flat, and narrow enough to tell neighbours apart. */
#define PEAK_Q 7.0
/* A small penalty on gain (ridge regression) keeps neighbours from cancelling each other at a
 * corner. */
#define RIDGE 1e-3
#define SETTLED_DB 0.01
#define CORNER_Q 30.0
#define CORNER_MISS_DB 0.2

typedef struct probe {
    double warped, wanted_db; /* from the peaks alone */
} probe;

/* A high shelf. */
typedef struct shelf {
    double warped, gain_db, q;
} shelf;

typedef struct fit {
    wfx_curve curve;
    uint32_t rate_hz;
    double first_db, floor_db;
    shelf shelves[MAX_SHELVES];
    size_t shelf_count;
    size_t peaks, row_peaks, probe_count; /* the peaks at corners follow those of the row */
    probe *probes;
    /* One for each peak. A factor is the gain as an amplitude. */
    double *warped, *gains_db, *factors, *slopes, *steps_db;
    double *normal; /* peaks by peaks; only the upper triangle is used */
} fit;

static double warp(const fit *self, double hz)
{
    return tan(M_PI * hz / self->rate_hz);
}

static double unwarp(const fit *self, double warped)
{
    return atan(warped) * self->rate_hz / M_PI;
}

static double curve_db(wfx_curve curve, double hz)
{
    hz = fmax(hz, WFX_EQ_MIN_HZ);
    const wfx_curve_point *above = curve.points, *last = curve.points + curve.count - 1;
    while (above < last && above->hz <= hz)
        above++;
    if (above == curve.points || hz >= above->hz)
        return above->db;
    const wfx_curve_point *below = above - 1;
    return below->db + (above->db - below->db) * log(hz / below->hz) / log(above->hz / below->hz);
}

static double base_db(const fit *self, double warped)
{
    double db = self->first_db;
    for (const shelf *s = self->shelves; s < self->shelves + self->shelf_count; s++) {
        const double a = pow(10, s->gain_db / 40), x = pow(warped / s->warped, 2);
        const double damping = a * x / (s->q * s->q);
        db += 10 * log10(a * a * (pow(1 - a * x, 2) + damping) / (pow(a - x, 2) + damping));
    }
    return db;
}

static probe probe_at(const fit *self, double warped)
{
    return (probe){warped, curve_db(self->curve, unwarp(self, warped)) - base_db(self, warped)};
}

static double q_of_peak(const fit *self, size_t peak)
{
    return peak < self->row_peaks ? PEAK_Q : CORNER_Q;
}

/* The level of all the peaks together. Also sets how much of a change in each would show here. */
static double peaks_db(const fit *self, double warped)
{
    double power = 1;
    for (size_t i = 0; i < self->peaks; i++) {
        const double detuning =
            q_of_peak(self, i) * (warped / self->warped[i] - self->warped[i] / warped);
        const double up = self->factors[i], down = 1 / up;
        const double zeros = detuning * detuning + up, poles = detuning * detuning + down;
        power *= zeros / poles;
        self->slopes[i] = (up / zeros + down / poles) / 2;
    }
    return 10 * log10(power);
}

static void form_normal_equations(const fit *self)
{
    const size_t n = self->peaks;
    memset(self->normal, 0, n * n * sizeof *self->normal);
    for (size_t i = 0; i < n; i++) {
        self->normal[i * n + i] = RIDGE;
        self->steps_db[i] = -RIDGE * self->gains_db[i];
    }
    for (const probe *p = self->probes; p < self->probes + self->probe_count; p++) {
        const double error_db = p->wanted_db - peaks_db(self, p->warped);
        for (size_t i = 0; i < n; i++) {
            const double slope = self->slopes[i];
            self->steps_db[i] += slope * error_db;
            for (size_t j = i; j < n; j++)
                self->normal[i * n + j] += slope * self->slopes[j];
        }
    }
}

/* Gaussian elimination, which needs no pivoting on a positive definite matrix. */
static void solve(double *matrix, double *x, size_t n)
{
    for (size_t pivot = 0; pivot < n; pivot++) {
        for (size_t i = pivot + 1; i < n; i++) {
            const double ratio = matrix[pivot * n + i] / matrix[pivot * n + pivot];
            for (size_t j = i; j < n; j++)
                matrix[i * n + j] -= ratio * matrix[pivot * n + j];
            x[i] -= ratio * x[pivot];
        }
    }
    for (size_t i = n; i-- > 0;) {
        for (size_t j = i + 1; j < n; j++)
            x[i] -= matrix[i * n + j] * x[j];
        x[i] /= matrix[i * n + i];
    }
}

/* Returns the largest change that was called for, in dB. */
static double improve(const fit *self)
{
    form_normal_equations(self);
    solve(self->normal, self->steps_db, self->peaks);
    double largest_db = 0;
    for (size_t i = 0; i < self->peaks; i++)
        largest_db = fmax(largest_db, fabs(self->steps_db[i]));
    for (size_t i = 0; i < self->peaks; i++) {
        self->gains_db[i] += self->steps_db[i] * MAX_STEP_DB / fmax(MAX_STEP_DB, largest_db);
        self->factors[i] = pow(10, self->gains_db[i] / 20);
    }
    return largest_db;
}

static void settle(const fit *self)
{
    for (int step = 0; step < MAX_STEPS; step++)
        if (improve(self) < SETTLED_DB)
            break;
}

static double within_reach(const fit *self, double hz, double lowest_hz)
{
    return fmin(fmax(hz, lowest_hz), HIGHEST_CYCLES_PER_FRAME * self->rate_hz);
}

/* Shelves with Butterworth's Qs make a straight slope between two levels. There must be room for
 * MAX_SHELVES_PER_SLOPE. */
static void add_slope(fit *self, double low_warped, double high_warped, double db)
{
    const double octaves = fabs(log2(high_warped / low_warped));
    const double wanted = ceil(fabs(db) / octaves / DB_PER_SHELF_OCTAVE);
    const size_t count = (size_t)fmin(fmax(wanted, 2), MAX_SHELVES_PER_SLOPE);
    for (size_t i = 0; i < count; i++)
        self->shelves[self->shelf_count++] =
            (shelf){sqrt(low_warped * high_warped), db / (double)count,
                    0.5 / sin(M_PI * (double)(2 * i + 1) / (double)(4 * count))};
}

/* Returns the gain of the shelves that it adds, if any. */
static double follow_slope(fit *self, double from_hz, double to_hz)
{
    /* Just below the first point, as two points may share a frequency. */
    from_hz = within_reach(self, nextafter(from_hz, 0), WFX_EQ_MIN_HZ);
    to_hz = within_reach(self, to_hz, WFX_EQ_MIN_HZ);
    const double db = curve_db(self->curve, to_hz) - curve_db(self->curve, from_hz);
    if (fabs(db) <= STEEP_DB || self->shelf_count + 2 * (size_t)MAX_SHELVES_PER_SLOPE > MAX_SHELVES)
        return 0;
    add_slope(self, warp(self, from_hz), warp(self, to_hz), db);
    return db;
}

/* 1 if the curve rises steeply from this point to the next, -1 if it falls so, and otherwise 0. */
static int direction(const wfx_curve_point *point)
{
    const double db = point[1].db - point->db;
    const double gentle_db = DB_PER_SHELF_OCTAVE * log2(point[1].hz / point->hz);
    return (db > gentle_db) - (db < -gentle_db);
}

static void lay_out_shelves(fit *self, double low_warped, double high_warped)
{
    const wfx_curve_point *point = self->curve.points, *last = point + self->curve.count - 1;
    self->first_db = curve_db(self->curve, 0);
    double left_db = curve_db(self->curve, self->rate_hz / 2.0) - self->first_db;
    while (point < last) {
        const wfx_curve_point *from = point++;
        while (point < last && direction(point) == direction(from))
            point++;
        if (direction(from))
            left_db -= follow_slope(self, from->hz, point->hz);
    }
    /* A gentle shelf leaves the least work for the peaks, but on a narrow curve it would extend
     * beyond them. */
    if (log2(high_warped / low_warped) >= GENTLE_SHELF_OCTAVES)
        self->shelves[self->shelf_count++] = (shelf){sqrt(low_warped * high_warped), left_db, 0.5};
    else
        add_slope(self, low_warped, high_warped, left_db);
}

/* False if memory runs out. Free `probes` and `normal` either way. */
static bool lay_out(fit *self)
{
    const wfx_curve_point *first = self->curve.points, *last = first + self->curve.count - 1;
    const double low = warp(self, within_reach(self, first->hz, LOWEST_PEAK_HZ));
    const double high = warp(self, within_reach(self, last->hz, LOWEST_PEAK_HZ));
    lay_out_shelves(self, low, high);
    self->floor_db = -INFINITY;
    for (const wfx_curve_point *point = first; point <= last; point++)
        self->floor_db = fmax(self->floor_db, point->db - HEARD_RANGE_DB);

    self->peaks = (size_t)ceil(log2(high / low) * PEAKS_PER_OCTAVE) + 1 + 2 * SPARE_PEAKS;
    self->row_peaks = self->peaks;
    self->probe_count = self->peaks * PROBES_PER_PEAK + 2 * SPARE_PROBES;
    const size_t n = self->peaks + MAX_CORNERS;
    self->probes =
        calloc(self->probe_count + MAX_CORNERS * PROBES_PER_CORNER, sizeof *self->probes);
    self->normal = calloc(n * (n + 5), sizeof *self->normal);
    if (!self->probes || !self->normal)
        return false;
    self->warped = self->normal + n * n;
    self->gains_db = self->warped + n;
    self->factors = self->gains_db + n;
    self->slopes = self->factors + n;
    self->steps_db = self->slopes + n;

    for (size_t i = 0; i < n; i++) {
        self->warped[i] = low * exp2(((double)i - SPARE_PEAKS) / PEAKS_PER_OCTAVE);
        self->factors[i] = 1;
    }
    for (size_t i = 0; i < self->probe_count; i++) {
        const double octaves = ((double)i - SPARE_PROBES) / (PEAKS_PER_OCTAVE * PROBES_PER_PEAK);
        self->probes[i] = probe_at(self, self->warped[0] * exp2(octaves));
    }
    return true;
}

static double heard_miss_db(const fit *self, probe at)
{
    const double hz = unwarp(self, at.warped), wanted_db = curve_db(self->curve, hz);
    const double got_db = wanted_db - at.wanted_db + peaks_db(self, at.warped);
    return round(hz) < LOWEST_HEARD_HZ
               ? 0
               : fabs(fmax(got_db, self->floor_db) - fmax(wanted_db, self->floor_db));
}

/* Gives a narrow peak, and probes around it, to each point that is missed. False if none is. */
static bool add_corners(fit *self)
{
    const wfx_curve_point *point = self->curve.points, *end = point + self->curve.count;
    const double top_hz = HIGHEST_CYCLES_PER_FRAME * self->rate_hz;
    for (; point < end && point->hz < top_hz && self->peaks < self->row_peaks + MAX_CORNERS;
         point++) {
        const double warped = warp(self, point->hz);
        if (heard_miss_db(self, probe_at(self, warped)) < CORNER_MISS_DB)
            continue;
        self->warped[self->peaks++] = warped;
        for (int i = -PROBES_PER_CORNER / 2; i <= PROBES_PER_CORNER / 2; i++)
            self->probes[self->probe_count++] =
                probe_at(self, warped * exp(i / (PROBES_PER_CORNER * CORNER_Q)));
    }
    return self->peaks > self->row_peaks;
}

static void note_miss(const fit *self, probe at, wfx_curve_point *miss)
{
    const double db = heard_miss_db(self, at);
    if (db > miss->db)
        *miss = (wfx_curve_point){unwarp(self, at.warped), db};
}

/* At the curve's own points too, since a narrow spike could hide between the probes. */
static wfx_curve_point worst_miss(const fit *self)
{
    wfx_curve_point miss = {0};
    for (size_t i = 0; i < self->probe_count; i++)
        note_miss(self, self->probes[i], &miss);
    for (size_t i = 0; i < self->curve.count && 2 * self->curve.points[i].hz < self->rate_hz; i++)
        note_miss(self, probe_at(self, warp(self, self->curve.points[i].hz)), &miss);
    return miss;
}

static wfx_status add_bands(const fit *self, wfx_cascade *cascade, wfx_error *err)
{
    cascade->gain_db += self->first_db;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < self->shelf_count && status == WFX_OK; i++) {
        const shelf *s = &self->shelves[i];
        const wfx_band band = {WFX_BAND_HIGHSHELF, unwarp(self, s->warped), s->gain_db, .q = s->q};
        status = wfx_cascade_add(cascade, band, err);
    }
    for (size_t i = 0; i < self->peaks && status == WFX_OK; i++) {
        const wfx_band peak = {WFX_BAND_PEAK, unwarp(self, self->warped[i]), self->gains_db[i],
                               .q = q_of_peak(self, i)};
        status = wfx_cascade_add(cascade, peak, err);
    }
    return status;
}

wfx_status wfx_graphic_fit(wfx_curve curve, wfx_cascade *cascade, wfx_curve_point *miss,
                           wfx_error *err)
{
    fit self = {.curve = curve, .rate_hz = cascade->stream.rate_hz};
    wfx_status status = lay_out(&self) ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK) {
        settle(&self);
        if (add_corners(&self))
            settle(&self);
        *miss = worst_miss(&self);
        status = add_bands(&self, cascade, err);
    }
    free(self.probes);
    free(self.normal);
    return status;
}
