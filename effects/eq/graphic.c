/* A shelf joins the levels at the two ends, and a row of peaks makes up the rest. Their gains come
 * from Gauss-Newton steps on the error in dB.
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
    LOWEST_HZ = 10,
    MAX_STEPS = 24,
    MAX_STEP_DB = 6,
};

#define HIGHEST_CYCLES_PER_FRAME 0.49
/* Wide enough for a row of equal peaks to be flat, and narrow enough to tell neighbours apart. */
#define PEAK_Q 7.0
/* A slight price on gain keeps neighbours from cancelling each other at a corner. */
#define RIDGE 1e-3
#define SETTLED_DB 0.01

typedef struct probe {
    double warped, wanted_db; /* from the peaks alone */
} probe;

typedef struct fit {
    wfx_curve curve;
    uint32_t rate_hz;
    double shelf_warped, shelf_db;
    size_t peaks, probe_count;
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
    const wfx_curve_point *above = curve.points, *last = curve.points + curve.count - 1;
    while (above < last && above->hz <= hz)
        above++;
    if (above == curve.points || hz >= above->hz)
        return above->db;
    const wfx_curve_point *below = above - 1;
    return below->db + (above->db - below->db) * log(hz / below->hz) / log(above->hz / below->hz);
}

/* The first point's level, and a high shelf with a Q of 1/2. */
static double base_db(const fit *self, double warped)
{
    const double a = pow(10, self->shelf_db / 40), x = pow(warped / self->shelf_warped, 2);
    return self->curve.points[0].db + 20 * log10(a * (1 + a * x) / (a + x));
}

/* The level of all the peaks together. Also sets how much of a change in each would show here. */
static double peaks_db(const fit *self, double warped)
{
    double power = 1;
    for (size_t i = 0; i < self->peaks; i++) {
        const double detuning = PEAK_Q * (warped / self->warped[i] - self->warped[i] / warped);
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

/* False if memory runs out. Free `probes` and `normal` either way. */
static bool lay_out(fit *self)
{
    const wfx_curve_point *first = self->curve.points, *last = first + self->curve.count - 1;
    const double top_hz = HIGHEST_CYCLES_PER_FRAME * self->rate_hz;
    const double low = warp(self, fmin(fmax(first->hz, LOWEST_HZ), top_hz));
    const double high = warp(self, fmin(fmax(last->hz, LOWEST_HZ), top_hz));
    self->shelf_warped = sqrt(low * high);
    self->shelf_db = curve_db(self->curve, self->rate_hz / 2.0) - first->db;

    const size_t n = (size_t)ceil(log2(high / low) * PEAKS_PER_OCTAVE) + 1 + 2 * SPARE_PEAKS;
    self->peaks = n;
    self->probe_count = n * PROBES_PER_PEAK + 2 * SPARE_PROBES;
    self->probes = calloc(self->probe_count, sizeof *self->probes);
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
        const double warped = self->warped[0] * exp2(octaves);
        self->probes[i] =
            (probe){warped, curve_db(self->curve, unwarp(self, warped)) - base_db(self, warped)};
    }
    return true;
}

static void note_miss(const fit *self, probe at, wfx_curve_point *miss)
{
    const double db = fabs(at.wanted_db - peaks_db(self, at.warped));
    if (db > miss->db)
        *miss = (wfx_curve_point){unwarp(self, at.warped), db};
}

/* At the curve's own points too, since a narrow spike could hide between the probes. */
static wfx_curve_point worst_miss(const fit *self)
{
    wfx_curve_point miss = {0};
    for (size_t i = 0; i < self->probe_count; i++)
        note_miss(self, self->probes[i], &miss);
    for (size_t i = 0; i < self->curve.count && 2 * self->curve.points[i].hz < self->rate_hz; i++) {
        const double warped = warp(self, self->curve.points[i].hz);
        note_miss(self, (probe){warped, self->curve.points[i].db - base_db(self, warped)}, &miss);
    }
    return miss;
}

static wfx_status add_bands(const fit *self, wfx_cascade *cascade, wfx_error *err)
{
    cascade->gain_db += self->curve.points[0].db;
    const wfx_band shelf = {WFX_BAND_HIGHSHELF, unwarp(self, self->shelf_warped), self->shelf_db,
                            .q = 0.5};
    wfx_status status = wfx_cascade_add(cascade, shelf, err);
    for (size_t i = 0; i < self->peaks && status == WFX_OK; i++) {
        const wfx_band peak = {WFX_BAND_PEAK, unwarp(self, self->warped[i]), self->gains_db[i],
                               .q = PEAK_Q};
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
        for (int step = 0; step < MAX_STEPS; step++)
            if (improve(&self) < SETTLED_DB)
                break;
        *miss = worst_miss(&self);
        status = add_bands(&self, cascade, err);
    }
    free(self.probes);
    free(self.normal);
    return status;
}
