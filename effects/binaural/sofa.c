/* A file is judged by its arrays alone, since writers differ in the text that they add. */
#include "effects/binaural/sofa.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/limits.h>

#include "effects/binaural/netcdf_file.h"

enum { TAPS, RATE, DELAYS, SOURCES, RECEIVERS, VIEWS, ARRAY_COUNT };
enum { AXES = 3, MAX_FRAMES = 1 << 18, MAX_MEASUREMENTS = 1 << 20 };

static bool all_between(const wfx_netcdf_array *array, float low, float high)
{
    for (size_t i = 0; i < array->count; i++)
        if (!(array->values[i] >= low && array->values[i] <= high))
            return false;
    return true;
}

static bool is_spherical(const wfx_netcdf_array *array)
{
    return strcasecmp(array->type, "spherical") == 0;
}

/* Its coordinates are `step` values apart. The origin has no direction, and gives NaN. */
static wfx_position position_in(const wfx_netcdf_array *array, size_t first, size_t step)
{
    const float *at = array->values + first;
    const double a = at[0], b = at[step], c = at[2 * step];
    if (is_spherical(array))
        return wfx_position_at((wfx_head_direction){a, b}, c);
    const double distance = sqrt(a * a + b * b + c * c);
    return (wfx_position){a / distance, b / distance, c / distance, distance};
}

/* Each of these returns NULL if there is none. */
static const char *find_fault_of_size(const wfx_netcdf_array *arrays)
{
    const size_t *sizes = arrays[TAPS].sizes, delays = arrays[DELAYS].count;
    if (arrays[TAPS].rank != 3 || sizes[1] != WFX_EARS)
        return "does not hold the impulse responses of two ears";
    if (sizes[0] > MAX_MEASUREMENTS || sizes[2] > MAX_FRAMES)
        return "has more than 1048576 directions, or responses of more than 262144 frames";
    if (arrays[SOURCES].count != sizes[0] * AXES || arrays[SOURCES].sizes[1] != AXES ||
        arrays[RATE].count != 1 || arrays[VIEWS].count % AXES ||
        arrays[RECEIVERS].count % ((size_t)WFX_EARS * AXES) ||
        (delays != 0 && delays != WFX_EARS && delays != sizes[0] * WFX_EARS))
        return "has arrays whose sizes do not agree";
    return NULL;
}

static const char *find_fault_of_value(const wfx_netcdf_array *arrays)
{
    if (!all_between(&arrays[RATE], WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ))
        return "has a sample rate outside 1 to 768 kHz";
    if (!all_between(&arrays[DELAYS], 0, arrays[RATE].values[0]))
        return "has a delay that is negative or longer than a second";
    if (!all_between(&arrays[TAPS], -1e30f, 1e30f) || !all_between(&arrays[SOURCES], -1e9f, 1e9f))
        return "has samples or positions that are missing or not finite";
    if (!is_spherical(&arrays[SOURCES]) && strcasecmp(arrays[SOURCES].type, "cartesian") != 0)
        return "does not say whether its positions are spherical or cartesian";
    for (size_t i = 0; i < arrays[SOURCES].count; i += AXES)
        if (isnan(position_in(&arrays[SOURCES], i, 1).ahead))
            return "has a source in the centre of the head";
    for (size_t i = 0; i < arrays[VIEWS].count; i += AXES)
        if (position_in(&arrays[VIEWS], i, 1).ahead < 0.9999)
            return "has a listener who does not face straight ahead";
    return NULL;
}

/* Many files list the right ear first and yet store the left first, so the order is found from the
 * responses' levels. */
static bool right_ear_is_first(const wfx_head *head, const wfx_netcdf_array *receivers)
{
    if (!receivers->values ||
        !(position_in(receivers, 0, receivers->count / WFX_EARS / AXES).left < 0))
        return false;
    double left_bias = 0; /* of the first ear */
    for (size_t i = 0; i < head->measurements; i++) {
        const float *first = wfx_head_taps(head, i, 0), *second = wfx_head_taps(head, i, 1);
        for (size_t k = 0; k < head->frames; k++)
            left_bias += head->sources[i].left *
                         ((double)first[k] * first[k] - (double)second[k] * second[k]);
    }
    return left_bias < 0;
}

/* The array holds pairs of runs, each of `run` values. */
static void swap_pairs(float *values, size_t count, size_t run)
{
    for (size_t pair = 0; pair < count; pair += 2 * run) {
        for (size_t i = pair; i < pair + run; i++) {
            const float first = values[i];
            values[i] = values[i + run];
            values[i + run] = first;
        }
    }
}

/* Takes over the taps and the delays. */
static wfx_status make_head(const char *path, wfx_netcdf_array *arrays, wfx_head *head,
                            wfx_error *err)
{
    const char *fault = find_fault_of_size(arrays);
    if (!fault)
        fault = find_fault_of_value(arrays);
    if (fault)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: %s", path, fault);

    *head = (wfx_head){.rate_hz = (uint32_t)lroundf(arrays[RATE].values[0]),
                       .measurements = arrays[TAPS].sizes[0],
                       .frames = arrays[TAPS].sizes[2],
                       .sources = calloc(arrays[TAPS].sizes[0], sizeof *head->sources),
                       .taps = arrays[TAPS].values,
                       .delays = arrays[DELAYS].values,
                       .delay_count = arrays[DELAYS].count};
    arrays[TAPS].values = arrays[DELAYS].values = NULL;
    if (!head->sources)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < head->measurements; i++)
        head->sources[i] = position_in(&arrays[SOURCES], i * AXES, 1);
    if (right_ear_is_first(head, &arrays[RECEIVERS])) {
        swap_pairs(head->taps, arrays[TAPS].count, head->frames);
        swap_pairs(head->delays, head->delay_count, 1);
    }
    return WFX_OK;
}

wfx_status wfx_sofa_read(const char *path, wfx_head *out, wfx_error *err)
{
    *out = (wfx_head){0};
    if (access(path, R_OK) != 0)
        return wfx_fail(
            err, WFX_ERR_FILE, "%s: cannot be read: %s; %sgive sofa= the path of a SOFA file", path,
            strerror(errno),
            strcmp(path, WFX_DEFAULT_SOFA) ? "" : "install the package libmysofa1, or ");

    wfx_netcdf_array arrays[ARRAY_COUNT] = {[TAPS] = {.name = "Data.IR"},
                                            [RATE] = {.name = "Data.SamplingRate"},
                                            [DELAYS] = {.name = "Data.Delay"},
                                            [SOURCES] = {.name = "SourcePosition"},
                                            [RECEIVERS] = {.name = "ReceiverPosition"},
                                            [VIEWS] = {.name = "ListenerView"}};
    wfx_status status = wfx_netcdf_read(path, arrays, ARRAY_COUNT, err);
    if (status == WFX_OK)
        status = make_head(path, arrays, out, err);
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        free(arrays[i].values);
    if (status == WFX_ERR_CONTENT)
        wfx_error_set(err, "%s; give sofa= another file, of the SimpleFreeFieldHRIR convention",
                      err->message);
    return status;
}

void wfx_sofa_release(wfx_head *head)
{
    free(head->sources);
    free(head->taps);
    free(head->delays);
}
