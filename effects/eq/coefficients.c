#include "effects/eq/coefficients.h"

#include <math.h>

enum { MAX_ORDER = 2, MAX_DB = 120 };

static const char *const term_names[WFX_BIQUAD_TERMS] = {"b0", "b1", "b2", "a1", "a2"};

/* The inverse of the bilinear transform, z = (1 + s) / (1 - s). */
static wfx_quadratic analogue_of(const double *terms)
{
    return (wfx_quadratic){terms[0] - terms[1] + terms[2], 2 * (terms[0] - terms[2]),
                           terms[0] + terms[1] + terms[2]};
}

/* The filter is b(1/z) / a(1/z). `advice` is for one that is not stable. */
static wfx_status band_of(const double *b, const double *a, uint32_t rate_hz, const char *advice,
                          wfx_band *band, wfx_error *err)
{
    const wfx_quadratic poles = analogue_of(a);
    if (!(poles.high * poles.band > 0 && poles.low * poles.band > 0))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the filter is unstable, so its sound would grow without end; %s", advice);
    *band = wfx_band_of_ratio(analogue_of(b), poles, rate_hz);
    const wfx_quadratic zeros = band->zeros;
    const double gain = fabs(zeros.high) + fabs(zeros.band) * band->q + fabs(zeros.low);
    if (!(gain < pow(10, MAX_DB / 20.0) && isnormal(band->hz) && isnormal(band->q)))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the filter adds more than %d dB; export it with decimal coefficients",
                        MAX_DB);
    return WFX_OK;
}

wfx_status wfx_iir_scan(wfx_scanner *line, uint32_t rate_hz, wfx_band *band, wfx_error *err)
{
    wfx_scanner start = *line;
    double order;
    if (!wfx_scan_word(line, "Order") || !wfx_scan_number(line, &order) ||
        !wfx_scan_word(line, "Coefficients"))
        return wfx_scan_refuse(&start, "Order 2 Coefficients b0 b1 b2 a0 a1 a2", err);
    if (order != 1 && order != MAX_ORDER)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "Order takes 1 or 2, not %g; export the filter as second-order sections, "
                        "one to a line",
                        order);

    double terms[2][MAX_ORDER + 1] = {{0}};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i <= (size_t)order; i++)
            if (!wfx_scan_number(line, &terms[side][i]))
                return wfx_scan_refuse(line, "another coefficient", err);
    if (!wfx_scan_end(line))
        return wfx_scan_refuse(line, "no more coefficients", err);
    return band_of(terms[0], terms[1], rate_hz, "check that b0 comes first, and the a terms last",
                   band, err);
}

wfx_status wfx_biquad_of_row(const double *row, size_t count, uint32_t rate_hz, wfx_band *band,
                             wfx_error *err)
{
    if (count != WFX_BIQUAD_TERMS && count != WFX_BIQUAD_TERMS + 1)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "it takes 5 or 6 numbers, not %zu; write b0,b1,b2,a1,a2 or b0,b1,b2,a0,a1,a2", count);
    const double a[] = {count == WFX_BIQUAD_TERMS ? 1 : row[3], row[count - 2], row[count - 1]};
    return band_of(row, a, rate_hz,
                   "put the b terms first, and negate a1 and a2 if they came from miniDSP", band,
                   err);
}

static bool scan_heading(wfx_scanner *line)
{
    wfx_scanner ahead = *line;
    if (!wfx_scan_word(&ahead, "biquad") || !wfx_scan_number(&ahead, &(double){0}))
        return false;
    line->at = ahead.at;
    return true;
}

bool wfx_biquad_is_next(wfx_scanner line)
{
    return scan_heading(&line) ||
           ((wfx_scan_word(&line, "a") || wfx_scan_word(&line, "b")) &&
            wfx_scan_number(&line, &(double){0}) && wfx_scan_word(&line, "="));
}

wfx_status wfx_biquad_check_closed(const wfx_biquad_block *block, wfx_error *err)
{
    return block->open ? wfx_fail(err, WFX_ERR_CONTENT,
                                  "the last biquad has no %s; give each b0, b1, b2, a1 and a2",
                                  term_names[block->count])
                       : WFX_OK;
}

static wfx_status scan_term(wfx_scanner *line, wfx_biquad_block *block, wfx_error *err)
{
    wfx_scanner start = *line;
    if (wfx_scan_word(line, "b3"))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "b3 makes this an FIR filter, not a biquad; use it as convolve ir=FILE");
    if (!wfx_scan_word(line, term_names[block->count]) || !wfx_scan_word(line, "=") ||
        !wfx_scan_number(line, &block->terms[block->count]))
        return wfx_scan_refuse(&start, "b0=, b1=, b2=, a1= and a2= in turn, each with a number",
                               err);
    block->count++;
    return WFX_OK;
}

wfx_status wfx_biquad_scan(wfx_scanner *line, wfx_biquad_block *block, uint32_t rate_hz,
                           wfx_band *band, wfx_error *err)
{
    const wfx_status status =
        scan_heading(line) ? wfx_biquad_check_closed(block, err) : scan_term(line, block, err);
    if (!wfx_scan_word(line, ","))
        wfx_scan_word(line, ";");
    block->open = block->count < WFX_BIQUAD_TERMS;
    if (status != WFX_OK || block->open)
        return status;

    block->count = 0;
    const double a[] = {1, -block->terms[3], -block->terms[4]};
    return band_of(block->terms, a, rate_hz,
                   "miniDSP adds the a terms, so negate a1 and a2 if they came from elsewhere",
                   band, err);
}
