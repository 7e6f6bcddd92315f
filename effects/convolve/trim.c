#include "effects/convolve/trim.h"

#include <math.h>
#include <stdlib.h>

#include "effects/convolve/bands.h"
#include "effects/convolve/onset.h"

enum { LATE_MS = 250 };

/* start=onset may change the frequency response by NEGLIGIBLE_CHANGE_DB. Any trim that changes it
 * by the larger figure gets a warning. */
#define NEGLIGIBLE_CHANGE_DB 0.1
#define HEARD_CHANGE_DB 0.5

/* `start_seconds` is before the end. */
static void keep_part(wfx_impulse *impulse, double start_seconds, double length_seconds)
{
    for (size_t i = 0; i < impulse->file_count; i++) {
        wfx_clip *clip = &impulse->files[i].clip;
        const size_t start = wfx_frames_in(start_seconds, clip->rate_hz);
        if (start < clip->frames) {
            const double length = fmax(1, round(length_seconds * clip->rate_hz));
            clip->bus = wfx_bus_skip(clip->bus, start);
            clip->frames = (size_t)fmin(length, (double)(clip->frames - start));
        } else {
            /* A file that ends before the others' start leaves silent channels. */
            clip->frames = 1;
            for (size_t channel = 0; channel < clip->bus.channels; channel++)
                *wfx_bus_f64(clip->bus, channel) = 0;
        }
    }
}

/* With half a cosine. */
static void fade_out(wfx_impulse *impulse, double seconds)
{
    const double end_seconds = wfx_impulse_seconds(impulse);
    for (size_t i = 0; i < impulse->file_count; i++) {
        const wfx_clip *clip = &impulse->files[i].clip;
        const double frames = round(seconds * clip->rate_hz);
        const size_t first = (size_t)fmax(0, round(end_seconds * clip->rate_hz) - frames);
        for (size_t frame = first; frame < clip->frames; frame++) {
            const double gain = 0.5 + 0.5 * cos(M_PI * (double)(frame - first + 1) / frames);
            for (size_t channel = 0; channel < clip->bus.channels; channel++)
                wfx_bus_f64(clip->bus, channel)[frame] *= gain;
        }
    }
}

/* Frees `before` and `after`. */
static wfx_status compare(const wfx_impulse *impulse, double *before, double *after,
                          wfx_band_change *change, wfx_error *err)
{
    const bool measured = before && after;
    *change = measured ? wfx_bands_compare(before, after, impulse->channels) : (wfx_band_change){0};
    free(before);
    free(after);
    return measured ? WFX_OK : wfx_out_of_memory(err);
}

/* Starts at the arrival, unless the response needs its lead-in. */
static wfx_status start_at_onset(const wfx_impulse *impulse, double arrival_seconds,
                                 wfx_onset onset, double *start_ms, wfx_error *err)
{
    const wfx_host *host = impulse->host;
    wfx_band_change change = {0};
    wfx_status status = WFX_OK;
    if (!onset.linear_phase && onset.seconds < arrival_seconds)
        status = compare(impulse, wfx_bands_measure(impulse, onset.seconds, 0),
                         wfx_bands_measure(impulse, arrival_seconds, 0), &change, err);
    const bool needed = onset.linear_phase || fabs(change.db) > NEGLIGIBLE_CHANGE_DB;
    *start_ms = 1000 * (needed ? onset.seconds : arrival_seconds);
    if (needed)
        host->tell(host, WFX_NOTE,
                   "start=onset drops %.1f ms, and keeps %.1f ms of lead-in that is part of the "
                   "response",
                   *start_ms, 1000 * arrival_seconds - *start_ms);
    else
        host->tell(host, WFX_NOTE, "start=onset drops %.1f ms", *start_ms);
    return status;
}

/* What comes before `onset_seconds` is no part of the response, so its loss is no change. */
static wfx_status cut(wfx_impulse *impulse, wfx_trim trim, double onset_seconds, bool cuts_end,
                      wfx_error *err)
{
    const double start_seconds = trim.start_ms / 1000;
    const bool cuts_start = !trim.from_onset && start_seconds > onset_seconds;
    double *before = cuts_start || cuts_end
                         ? wfx_bands_measure(impulse, cuts_start ? onset_seconds : start_seconds, 0)
                         : NULL;
    keep_part(impulse, start_seconds, trim.length_seconds);
    fade_out(impulse, trim.fade_ms / 1000);
    if (!cuts_start && !cuts_end)
        return WFX_OK;

    wfx_band_change change;
    const wfx_status status =
        compare(impulse, before, wfx_bands_measure(impulse, 0, start_seconds), &change, err);
    if (fabs(change.db) > HEARD_CHANGE_DB)
        impulse->host->tell(
            impulse->host, WFX_WARNING,
            "%s: trimming changes the response, by %+.1f dB around %.0f Hz; to keep it, %s%s%s",
            impulse->files[impulse->sources[change.channel].file].path, change.db, change.hz,
            cuts_start ? "leave out start" : "", cuts_start && cuts_end ? " and " : "",
            cuts_end ? "leave out length and fade" : "");
    return status;
}

wfx_status wfx_trim_apply(wfx_impulse *impulse, wfx_trim trim, wfx_error *err)
{
    const char *path = impulse->files[0].path;
    const double arrival_seconds = wfx_arrival_seconds(impulse);
    wfx_onset onset = {0};
    if (trim.from_onset || trim.start_ms > 0 || 1000 * arrival_seconds > LATE_MS)
        onset = wfx_onset_of(impulse, arrival_seconds);
    const wfx_status status =
        trim.from_onset ? start_at_onset(impulse, arrival_seconds, onset, &trim.start_ms, err)
                        : WFX_OK;
    if (status != WFX_OK)
        return status;

    const double whole_ms = wfx_impulse_seconds(impulse) * 1000;
    const double left_ms = whole_ms - trim.start_ms;
    const double kept_ms = fmin(left_ms, trim.length_seconds * 1000);
    if (left_ms <= 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: lasts %g ms, so start=%.10gms leaves nothing; start earlier", path,
                        whole_ms, trim.start_ms);
    if (trim.fade_ms > ceil(kept_ms))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: fade=%.10gms is longer than the %g ms that are kept; shorten the fade",
                        path, trim.fade_ms, kept_ms);
    if (1000 * onset.seconds - trim.start_ms > LATE_MS)
        impulse->host->tell(
            impulse->host, WFX_WARNING,
            "%s: its sound comes %.3g s late; start=onset drops the leading silence", path,
            onset.seconds - trim.start_ms / 1000);
    return cut(impulse, trim, onset.seconds, kept_ms < left_ms || trim.fade_ms > 0, err);
}
