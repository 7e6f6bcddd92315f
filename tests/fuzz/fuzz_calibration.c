/* A microphone's calibration. What is accepted is a curve whose correction is finite, and a refusal
 * names the file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/measure/calibration.h"
#include "tests/fuzz/fuzz.h"

enum { FRAMES = 16 };

static void check_curve(const wfx_calibration *curve)
{
    fuzz_require(curve->count > 0 && curve->points[0].hz > 0);
    for (size_t i = 1; i < curve->count; i++)
        fuzz_require(curve->points[i].hz >= curve->points[i - 1].hz);
    double response[FRAMES] = {1};
    fuzz_require(wfx_calibration_apply(curve, response, FRAMES, WFX_MIN_RATE_HZ,
                                       &(wfx_error){""}) == WFX_OK);
    for (size_t i = 0; i < FRAMES; i++)
        fuzz_require(isfinite(response[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    wfx_calibration curve;
    wfx_error err = {""};
    if (wfx_calibration_read(path, &curve, &err) == WFX_OK)
        check_curve(&curve);
    else
        fuzz_require(strstr(err.message, path) == err.message);
    free(curve.points);
    return 0;
}
