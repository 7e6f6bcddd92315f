#include "host/report/response.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/analysis/decibels.h"
#include "host/report/document.h"

static double gain_db(double gain)
{
    return fmax(20 * log10(gain), -WFX_LIMIT_DB);
}

/* The path that has the most energy, which is drawn in detail. */
static const wfx_path_response *strongest(const wfx_path_response *paths, size_t count)
{
    const wfx_path_response *best = paths;
    double most = 0;
    for (const wfx_path_response *path = paths; path < paths + count; path++) {
        double energy = 0;
        for (size_t i = 0; i < path->frames; i++)
            energy += (double)path->taps[i] * path->taps[i];
        best = energy > most ? path : best;
        most = fmax(most, energy);
    }
    return best;
}

/* A tone is loudest when it is in every input, at the phase that makes them add. Any sound is
 * loudest when each of its samples has the sign of the tap that it meets. */
static bool add_output(const wfx_chain_response *response, size_t output, json_t *plots,
                       json_t *headroom)
{
    const wfx_path_response *paths = response->paths + output * response->inputs;
    const wfx_path_response *detailed = strongest(paths, response->inputs);
    size_t frames = 0;
    for (size_t input = 0; input < response->inputs; input++)
        frames = wfx_max(frames, paths[input].frames);
    const wfx_fine_spectrum spectrum =
        wfx_fine_spectrum_create(response->rate_hz, WFX_FINE_BINS_PER_FRAME * frames);
    const size_t bins = spectrum.size / 2 + 1;
    double *tone_gains = calloc(bins, sizeof *tone_gains), worst_gain = 0;
    json_t *curves = json_array();
    bool fits = json_array_append_new(plots, curves) == 0 && spectrum.bins && tone_gains;

    for (size_t input = 0; input < response->inputs && fits; input++) {
        const wfx_path_response *path = &paths[input];
        if (!path->taps)
            continue;
        json_t *curve = wfx_curves_describe(&spectrum, path, path == detailed);
        fits = json_array_append_new(curves, curve) == 0 &&
               json_object_set_new(curve, "input", json_integer((json_int_t)input + 1)) == 0;
        for (size_t k = 0; k < bins; k++)
            tone_gains[k] += cabs(spectrum.bins[k]);
        for (size_t i = 0; i < path->frames; i++)
            worst_gain += fabsf(path->taps[i]);
    }
    size_t peak = 0;
    for (size_t k = 0; k < bins && fits; k++)
        peak = tone_gains[k] > tone_gains[peak] ? k : peak;
    fits = fits &&
           json_array_append_new(
               headroom, json_pack("{sf sf sf}", "peak_db", gain_db(tone_gains[peak]), "peak_hz",
                                   (double)peak * response->rate_hz / (double)spectrum.size,
                                   "worst_case_db", gain_db(worst_gain))) == 0;
    free(spectrum.bins);
    free(tone_gains);
    return fits;
}

/* Adds the curve of the sum of one input's paths. Paths that are plain gains are not bands, and get
 * none. */
static bool add_sum(const wfx_chain_response *response, size_t input, json_t *sums)
{
    int64_t first = INT64_MAX, end = INT64_MIN;
    for (size_t output = 0; output < response->outputs; output++) {
        const wfx_path_response *path = &response->paths[output * response->inputs + input];
        const int64_t own_end = path->first_frame + (int64_t)path->frames;
        first = path->taps && path->first_frame < first ? path->first_frame : first;
        end = path->taps && own_end > end ? own_end : end;
    }
    if (end <= first || end - first == 1)
        return true;

    const size_t frames = (size_t)(end - first);
    const wfx_path_response sum = {calloc(frames, sizeof(float)), frames, first};
    const wfx_fine_spectrum spectrum =
        wfx_fine_spectrum_create(response->rate_hz, WFX_FINE_BINS_PER_FRAME * frames);
    for (size_t output = 0; output < response->outputs && sum.taps; output++) {
        const wfx_path_response *path = &response->paths[output * response->inputs + input];
        for (size_t i = 0; i < path->frames; i++)
            sum.taps[(size_t)(path->first_frame - first) + i] += path->taps[i];
    }
    json_t *curve = sum.taps && spectrum.bins ? wfx_curves_describe(&spectrum, &sum, false) : NULL;
    free(spectrum.bins);
    free(sum.taps);
    return json_array_append_new(sums, curve) == 0 &&
           json_object_set_new(curve, "input", json_integer((json_int_t)input + 1)) == 0;
}

wfx_status wfx_response_analyse(const wfx_chain_response *response, json_t **plots,
                                json_t **headroom, wfx_error *err)
{
    *headroom = json_array();
    *plots = json_pack("{s[] s[] si sf}", "outputs", "sums", "low_hz", WFX_CURVE_LOW_HZ, "high_hz",
                       response->rate_hz / 2.0);
    bool fits = true;
    for (size_t output = 0; output < response->outputs && fits; output++)
        fits = add_output(response, output, json_object_get(*plots, "outputs"), *headroom);
    for (size_t input = 0; response->has_bands && input < response->inputs && fits; input++)
        fits = add_sum(response, input, json_object_get(*plots, "sums"));
    return fits ? WFX_OK : wfx_out_of_memory(err);
}
