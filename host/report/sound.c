#include "host/report/sound.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/report/curves.h"
#include "host/report/document.h"
#include "host/report/spectrogram.h"

/* A decay needs shorter windows than music does. */
enum { WINDOWS_PER_SECOND = 12, WINDOWS_PER_RESPONSE = 24 };
enum { VISIBLE_RANGE_DB = 60 };

static json_t *describe_decays(const wfx_acoustics *acoustics)
{
    json_t *decays = json_array();
    for (size_t i = 0; i < acoustics->band_count; i++) {
        const wfx_band_acoustics *band = &acoustics->bands[i];
        json_array_append_new(decays,
                              json_pack("{sI so}", "frames", (json_int_t)band->curve_frames, "db",
                                        wfx_document_floats(band->curve_db, WFX_DECAY_POINTS)));
    }
    return decays;
}

static json_t *describe_channel(const wfx_fine_spectrum *spectrum, const wfx_path_response *path,
                                const wfx_acoustics *acoustics)
{
    if (!acoustics)
        return json_pack("{so}", "impulse", wfx_curves_describe_impulse(path));
    return json_pack("{so so so}", "impulse", wfx_curves_describe_impulse(path), "response",
                     wfx_curves_describe(spectrum, path, false), "decays",
                     describe_decays(acoustics));
}

static json_t *describe_channels(const wfx_clip *sound, const wfx_acoustics *acoustics)
{
    const wfx_fine_spectrum spectrum =
        wfx_fine_spectrum_create(sound->rate_hz, acoustics ? sound->frames : 0);
    const wfx_path_response path = {malloc(sound->frames * sizeof(float)), sound->frames, 0};
    json_t *channels = spectrum.bins && path.taps ? json_array() : NULL;
    for (uint32_t channel = 0; channels && channel < sound->bus.channels; channel++) {
        for (size_t i = 0; i < sound->frames; i++)
            path.taps[i] = (float)wfx_bus_f64(sound->bus, channel)[i];
        json_t *own = describe_channel(&spectrum, &path, acoustics ? &acoustics[channel] : NULL);
        if (json_array_append_new(channels, own) != 0) {
            json_decref(channels);
            channels = NULL;
        }
    }
    free(path.taps);
    free(spectrum.bins);
    return channels;
}

static size_t visible_frames(const wfx_band_acoustics *band)
{
    size_t points = 1;
    while (points < WFX_DECAY_POINTS && band->curve_db[points] > -VISIBLE_RANGE_DB)
        points++;
    return band->curve_frames * points / WFX_DECAY_POINTS;
}

/* An IR is shown up to a little after its last octave has faded or met the noise. */
static size_t shown_frames(const wfx_clip *sound, const wfx_acoustics *acoustics)
{
    size_t end = 0;
    for (size_t channel = 0; acoustics && channel < sound->bus.channels; channel++) {
        const wfx_acoustics *own = &acoustics[channel];
        for (size_t i = 0; i < own->band_count; i++)
            end = wfx_max(end, own->onset_frame + visible_frames(&own->bands[i]) * 3 / 2);
    }
    return end ? wfx_min(end, sound->frames) : sound->frames;
}

json_t *wfx_sound_plots(const wfx_clip *sound, const wfx_acoustics *acoustics)
{
    wfx_clip shown = *sound;
    shown.frames = shown_frames(sound, acoustics);
    const size_t window_frames =
        wfx_min(sound->rate_hz / WINDOWS_PER_SECOND,
                acoustics ? shown.frames / WINDOWS_PER_RESPONSE : SIZE_MAX);
    return json_pack("{si sf so so}", "low_hz", WFX_CURVE_LOW_HZ, "high_hz", sound->rate_hz / 2.0,
                     "channels", describe_channels(sound, acoustics), "spectra",
                     wfx_spectrogram_of(&shown, window_frames));
}
