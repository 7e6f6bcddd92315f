#include "effects/common/pairing.h"

#include <stdlib.h>
#include <string.h>

/* A bit for each LFE channel. A sound that has nothing else is no surround sound. */
static uint32_t find_lfes(const wfx_layout *layout, uint32_t inputs)
{
    uint32_t bits = 0, count = 0;
    for (uint32_t channel = 0; channel < WFX_MAX_LAYOUT_CHANNELS; channel++)
        if (layout->speakers[channel] == WFX_SPEAKER_LFE) {
            bits |= 1u << channel;
            count++;
        }
    return count < inputs ? bits : 0;
}

/* The first later channel that is free to go with this one, or else this one. */
static uint32_t find_partner(const wfx_layout *layout, uint32_t inputs, uint32_t channel,
                             const bool *taken)
{
    const wfx_speaker own = wfx_layout_speaker(layout, channel);
    const wfx_speaker wanted = wfx_speaker_opposite(own);
    if (layout->b_format || (own != WFX_SPEAKER_NONE && wanted == WFX_SPEAKER_NONE))
        return channel;
    for (uint32_t other = channel + 1; other < inputs; other++)
        if (!taken[other] && wfx_layout_speaker(layout, other) == wanted)
            return other;
    return channel;
}

channel_pair *wfx_pairing_create(const wfx_layout *layout, uint32_t inputs, uint32_t *count)
{
    const uint32_t lfes = find_lfes(layout, inputs);
    const wfx_layout unnamed = {0};
    /* Two channels are stereo, even under a mask that is too short. */
    if (inputs == 2 && !lfes && !layout->b_format && layout->speakers[1] == WFX_SPEAKER_NONE)
        layout = &unnamed;

    channel_pair *pairs = calloc(inputs, sizeof *pairs);
    bool *taken = calloc(inputs, sizeof *taken);
    *count = 0;
    for (uint32_t channel = 0; pairs && taken && channel < inputs; channel++) {
        const wfx_speaker own = wfx_layout_speaker(layout, channel);
        if (taken[channel] || (lfes && own == WFX_SPEAKER_LFE))
            continue;
        const uint32_t partner = find_partner(layout, inputs, channel, taken);
        taken[partner] = true;
        const bool swapped = wfx_speaker_is_left(wfx_speaker_opposite(own));
        const uint32_t left = swapped ? partner : channel, right = swapped ? channel : partner;
        pairs[*count] =
            (channel_pair){{left, right}, {left, right}, left == right ? 1 : 2, *count ? 0 : lfes};
        ++*count;
    }
    free(taken);
    if (*count == 0) {
        free(pairs);
        return NULL;
    }
    if (inputs == 1)
        pairs[0] = (channel_pair){{0, 0}, {0, 1}, 2, 0};
    return pairs;
}

channel_pair *wfx_pairing_open(const wfx_opening *opening, uint32_t *count)
{
    const uint32_t inputs = opening->input.channels;
    channel_pair *pairs = wfx_pairing_create(&opening->layout, inputs, count);
    if (pairs && pairs->silenced && opening->layout_is_assumed)
        opening->host->tell(
            opening->host, WFX_NOTE,
            "%u channels are taken for %u.1, whose LFE, channel %d, gets no reverb; "
            "for separate tracks, repeat the effect with on=1,2 and on=3,4 and so on",
            inputs, inputs - 1, __builtin_ctz(pairs->silenced) + 1);
    return pairs;
}

void wfx_pairing_silence(const channel_pair *pair, wfx_bus out, size_t frames)
{
    for (uint32_t channel = 0; pair->silenced >> channel; channel++) {
        if (!(pair->silenced >> channel & 1))
            continue;
        if (out.domain == WFX_DOMAIN_F64)
            memset(wfx_bus_f64(out, channel), 0, frames * sizeof(double));
        else
            memset(wfx_bus_f32(out, channel), 0, frames * sizeof(float));
    }
}
