#include "effects/binaural/head.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <mysofa.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

enum { SINC_REACH = 32, FAR_DEGREES = 15 };

static wfx_status refuse(const char *path, const char *cause, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: %s; give sofa= a SOFA file of the SimpleFreeFieldHRIR convention", path,
                    cause);
}

static bool all_between(const struct MYSOFA_ARRAY *array, float low, float high)
{
    for (size_t i = 0; i < array->elements; i++)
        if (!(array->values[i] >= low && array->values[i] <= high))
            return false;
    return true;
}

/* NULL if there is none. libmysofa's own check leaves the sizes and the values out. */
static const char *find_fault(struct MYSOFA_HRTF *head)
{
    if (mysofa_check(head) != MYSOFA_OK)
        return "does not hold the impulse responses of two ears in a form that libmysofa reads";
    const size_t responses = (size_t)head->M * WFX_EARS, delays = head->DataDelay.elements;
    if (head->DataIR.elements == 0 || head->DataIR.elements != responses * head->N ||
        head->SourcePosition.elements != (size_t)head->M * head->C ||
        head->DataSamplingRate.elements != 1 ||
        (delays != 0 && delays != WFX_EARS && delays != responses))
        return "has arrays whose sizes do not agree";
    if (!all_between(&head->DataSamplingRate, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ))
        return "has a sample rate outside 1 to 768 kHz";
    if (!all_between(&head->DataDelay, 0, head->DataSamplingRate.values[0]))
        return "has a delay that is negative or longer than a second";
    if (!all_between(&head->DataIR, -1e30f, 1e30f) ||
        !all_between(&head->SourcePosition, -1e9f, 1e9f))
        return "has samples or positions that are not finite";
    return NULL;
}

wfx_status wfx_head_read(const char *path, struct MYSOFA_HRTF **out, wfx_error *err)
{
    if (access(path, R_OK) != 0)
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s: cannot be read: %s; give sofa= the path of a SOFA file", path,
                        strerror(errno));
    int code;
    struct MYSOFA_HRTF *head = mysofa_load(path, &code);
    const char *fault =
        head && code == MYSOFA_OK ? find_fault(head) : "is not a SOFA file, or is damaged";
    if (fault) {
        mysofa_free(head);
        return refuse(path, fault, err);
    }
    mysofa_tocartesian(head);
    *out = head;
    return WFX_OK;
}

void wfx_head_release(struct MYSOFA_HRTF *head)
{
    mysofa_free(head);
}

/* By angle alone, so that sets at any distance work. Of equal directions it takes the furthest. */
static size_t find_nearest(const struct MYSOFA_HRTF *head, double azimuth, double *miss_degrees)
{
    const double ahead = cos(azimuth * M_PI / 180), left = sin(azimuth * M_PI / 180);
    const double tie = 1e-6;
    double best_cosine = -1, best_distance = 0;
    size_t best = 0;
    for (size_t i = 0; i < head->M; i++) {
        const float *at = head->SourcePosition.values + i * head->C;
        const double distance = hypot(hypot((double)at[0], at[1]), at[2]);
        const double cosine = (at[0] * ahead + at[1] * left) / distance;
        if (cosine > best_cosine + tie ||
            (cosine > best_cosine - tie && distance > best_distance)) {
            best = i;
            best_cosine = cosine;
            best_distance = distance;
        }
    }
    *miss_degrees = acos(fmin(1, best_cosine)) * 180 / M_PI;
    return best;
}

/* A file has no delays, one for each ear, or one for each response. */
static double delay_frames(const struct MYSOFA_HRTF *head, size_t response)
{
    return head->DataDelay.elements ? head->DataDelay.values[response % head->DataDelay.elements]
                                    : 0;
}

/* A fraction of a frame takes a windowed sinc, shortened where it would begin before time zero. */
static size_t sinc_reach(double delay)
{
    return delay == floor(delay) ? 0 : wfx_min(SINC_REACH, (size_t)delay + 1);
}

static void add_taps(double *out, const float *taps, size_t count, double weight)
{
    for (size_t i = 0; i < count; i++)
        out[i] += weight * taps[i];
}

static void add_delayed(double *out, const float *taps, size_t count, double delay)
{
    const size_t whole = (size_t)delay, reach = sinc_reach(delay);
    if (reach == 0) {
        add_taps(out + whole, taps, count, 1);
        return;
    }
    double weights[2 * SINC_REACH], sum = 0;
    const size_t first = whole + 1 - reach;
    for (size_t i = 0; i < 2 * reach; i++) {
        const double angle = M_PI * ((double)(first + i) - delay);
        weights[i] = sin(angle) / angle * (0.5 + 0.5 * cos(angle / (double)reach));
        sum += weights[i];
    }
    for (size_t i = 0; i < 2 * reach; i++)
        add_taps(out + first + i, taps, count, weights[i] / sum);
}

wfx_status wfx_head_listen(const wfx_host *host, const char *path, const struct MYSOFA_HRTF *head,
                           const float *azimuths, uint32_t count, wfx_clip *out, wfx_error *err)
{
    *out = (wfx_clip){0};
    size_t responses[WFX_MAX_DIRECTIONS * WFX_EARS], frames = head->N;
    const uint32_t channels = count * WFX_EARS;
    for (size_t channel = 0; channel < channels; channel++) {
        const double azimuth = azimuths[channel / WFX_EARS];
        double miss_degrees;
        responses[channel] =
            find_nearest(head, azimuth, &miss_degrees) * WFX_EARS + channel % WFX_EARS;
        if (miss_degrees > FAR_DEGREES && channel % WFX_EARS == 0)
            host->tell(host, WFX_WARNING,
                       "%s: its nearest measurement is %.0f degrees from the speaker at %+.0f; use "
                       "a fuller set",
                       path, miss_degrees, azimuth);
        const double delay = delay_frames(head, responses[channel]);
        frames = wfx_max(frames, head->N + (size_t)delay + sinc_reach(delay));
    }

    double *taps = host->allocate(channels * frames * sizeof *taps);
    if (!taps)
        return wfx_out_of_memory(err);
    *out = (wfx_clip){taps,
                      {WFX_DOMAIN_F64, channels, .stride = frames, .f64 = taps},
                      frames,
                      (uint32_t)lroundf(head->DataSamplingRate.values[0])};
    for (size_t channel = 0; channel < channels; channel++)
        add_delayed(wfx_bus_f64(out->bus, channel),
                    head->DataIR.values + responses[channel] * head->N, head->N,
                    delay_frames(head, responses[channel]));
    return WFX_OK;
}
