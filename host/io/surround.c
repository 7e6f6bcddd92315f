#include "host/io/surround.h"

#include <math.h>
#include <sndfile.h>
#include <string.h>

enum {
    L = WFX_SPEAKER_LEFT,
    R = WFX_SPEAKER_RIGHT,
    C = WFX_SPEAKER_CENTRE,
    LFE = WFX_SPEAKER_LFE,
    BL = WFX_SPEAKER_BACK_LEFT,
    BR = WFX_SPEAKER_BACK_RIGHT,
    BC = WFX_SPEAKER_BACK_CENTRE,
    SL = WFX_SPEAKER_SIDE_LEFT,
    SR = WFX_SPEAKER_SIDE_RIGHT,
};

static const int map_names[] = {
    [L] = SF_CHANNEL_MAP_LEFT,
    [R] = SF_CHANNEL_MAP_RIGHT,
    [C] = SF_CHANNEL_MAP_CENTER,
    [LFE] = SF_CHANNEL_MAP_LFE,
    [BL] = SF_CHANNEL_MAP_REAR_LEFT,
    [BR] = SF_CHANNEL_MAP_REAR_RIGHT,
    [WFX_SPEAKER_LEFT_OF_CENTRE] = SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
    [WFX_SPEAKER_RIGHT_OF_CENTRE] = SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
    [BC] = SF_CHANNEL_MAP_REAR_CENTER,
    [SL] = SF_CHANNEL_MAP_SIDE_LEFT,
    [SR] = SF_CHANNEL_MAP_SIDE_RIGHT,
};

wfx_layout wfx_surround_of_ogg(uint32_t channels)
{
    static const wfx_layout layouts[] = {
        [3].speakers = {L, C, R},
        [4].speakers = {L, R, BL, BR},
        [5].speakers = {L, C, R, BL, BR},
        [6].speakers = {L, C, R, BL, BR, LFE},
        [7].speakers = {L, C, R, SL, SR, BC, LFE},
        [8].speakers = {L, C, R, SL, SR, BL, BR, LFE},
    };
    return layouts[channels < sizeof layouts / sizeof *layouts ? channels : 0];
}

wfx_channel_order wfx_surround_sort(wfx_layout *layout, uint32_t channels)
{
    wfx_channel_order order = {0};
    wfx_layout sorted = {0};
    for (unsigned speaker = 1; speaker <= WFX_MASK_BITS; speaker++) {
        const uint8_t *found = memchr(layout->speakers, (int)speaker, sizeof layout->speakers);
        if (found) {
            sorted.speakers[order.channels] = *found;
            order.places[order.channels++] = (uint8_t)(found - layout->speakers);
        }
    }
    if (order.channels != channels || wfx_layout_mask(layout))
        return (wfx_channel_order){0};
    *layout = sorted;
    return order;
}

void wfx_surround_reorder(wfx_samples samples, const wfx_channel_order *order, bool to_file)
{
    const size_t bytes = wfx_sample_bytes(samples.domain), channels = order->channels;
    for (size_t first = 0; channels && first < samples.count; first += channels) {
        char *frame = (char *)samples.f32 + first * bytes;
        char before[WFX_MAX_LAYOUT_CHANNELS * sizeof(double)];
        memcpy(before, frame, channels * bytes);
        for (size_t i = 0; i < channels; i++) {
            const size_t place = order->places[i];
            memcpy(frame + (to_file ? place : i) * bytes, before + (to_file ? i : place) * bytes,
                   bytes);
        }
    }
}

void wfx_lfe_check_add(wfx_lfe_check *check, wfx_samples samples)
{
    for (size_t i = WFX_USUAL_LFE; check->channels && i < samples.count; i += check->channels) {
        const double sample = samples.domain == WFX_DOMAIN_F64 ? samples.f64[i] : samples.f32[i];
        check->energy += sample * sample;
        check->slope_energy += (sample - check->last) * (sample - check->last);
        check->last = sample;
        check->frames++;
    }
}

/* By its mean frequency, unless its slopes are no more than those of dither. */
bool wfx_lfe_check_fails(const wfx_lfe_check *check, uint32_t rate_hz)
{
    const double most_radians = 2 * M_PI * 250 / rate_hz, dither_energy = 1e-8;
    return check->slope_energy >
           most_radians * most_radians * check->energy + dither_energy * check->frames;
}

wfx_layout wfx_surround_of_map(const int *map, uint32_t channels)
{
    wfx_layout layout = {.b_format = map[0] == SF_CHANNEL_MAP_AMBISONIC_B_W};
    for (uint32_t channel = 0; channel < channels && channel < WFX_MAX_LAYOUT_CHANNELS; channel++)
        for (unsigned speaker = L; speaker <= SR; speaker++)
            if (map[channel] == map_names[speaker])
                layout.speakers[channel] = (uint8_t)speaker;
    return layout;
}

bool wfx_surround_to_map(const wfx_layout *layout, uint32_t channels, int *map)
{
    for (uint32_t channel = 0; channel < channels; channel++) {
        const unsigned speaker = wfx_layout_speaker(layout, channel);
        if (speaker < L || speaker > SR)
            return false;
        map[channel] = map_names[speaker];
    }
    return true;
}
