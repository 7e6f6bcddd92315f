/* Which speaker each channel of a sound is meant for. */
#ifndef WARPFX_LAYOUT_H
#define WARPFX_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* Speaker n is bit n - 1 of a WAV file's channel mask. */
typedef enum wfx_speaker {
    WFX_SPEAKER_NONE,
    WFX_SPEAKER_LEFT,
    WFX_SPEAKER_RIGHT,
    WFX_SPEAKER_CENTRE,
    WFX_SPEAKER_LFE,
    WFX_SPEAKER_BACK_LEFT,
    WFX_SPEAKER_BACK_RIGHT,
    WFX_SPEAKER_LEFT_OF_CENTRE,
    WFX_SPEAKER_RIGHT_OF_CENTRE,
    WFX_SPEAKER_BACK_CENTRE,
    WFX_SPEAKER_SIDE_LEFT,
    WFX_SPEAKER_SIDE_RIGHT,
    WFX_SPEAKER_TOP_CENTRE,
    WFX_SPEAKER_TOP_FRONT_LEFT,
    WFX_SPEAKER_TOP_FRONT_CENTRE,
    WFX_SPEAKER_TOP_FRONT_RIGHT,
    WFX_SPEAKER_TOP_BACK_LEFT,
    WFX_SPEAKER_TOP_BACK_CENTRE,
    WFX_SPEAKER_TOP_BACK_RIGHT,
} wfx_speaker;

enum { WFX_MASK_BITS = 18, WFX_MAX_LAYOUT_CHANNELS = 31 };

/* All zero where nothing names the speakers. It has no padding, so memcmp() compares two. */
typedef struct wfx_layout {
    uint8_t speakers[WFX_MAX_LAYOUT_CHANNELS]; /* a wfx_speaker for each channel */
    bool b_format;                             /* ambisonic components, which are no speakers */
} wfx_layout;

static inline wfx_speaker wfx_layout_speaker(const wfx_layout *layout, uint32_t channel)
{
    return channel < WFX_MAX_LAYOUT_CHANNELS ? (wfx_speaker)layout->speakers[channel]
                                             : WFX_SPEAKER_NONE;
}

static inline bool wfx_layout_is_named(const wfx_layout *layout)
{
    bool named = layout->b_format;
    for (uint32_t channel = 0; channel < WFX_MAX_LAYOUT_CHANNELS; channel++)
        named = named || layout->speakers[channel] != WFX_SPEAKER_NONE;
    return named;
}

/* Channels beyond the mask's last bit have no speaker. */
static inline wfx_layout wfx_layout_of_mask(uint32_t mask, uint32_t channels)
{
    wfx_layout layout = {{0}, false};
    for (uint32_t bit = 0, placed = 0; bit < WFX_MASK_BITS && placed < channels; bit++)
        if (mask >> bit & 1)
            layout.speakers[placed++] = (uint8_t)(bit + 1);
    return layout;
}

/* 0 if a mask cannot say it, as where the channels are in another order. */
static inline uint32_t wfx_layout_mask(const wfx_layout *layout)
{
    uint32_t mask = 0;
    for (uint32_t channel = 0; channel < WFX_MAX_LAYOUT_CHANNELS; channel++) {
        const uint32_t speaker = layout->speakers[channel];
        if (speaker == WFX_SPEAKER_NONE)
            continue;
        if (mask >> (speaker - 1) || (channel && !layout->speakers[channel - 1]))
            return 0;
        mask |= 1u << (speaker - 1);
    }
    return mask;
}

/* The speaker in the same place on the other side; WFX_SPEAKER_NONE for one in the middle. */
static inline wfx_speaker wfx_speaker_opposite(wfx_speaker speaker)
{
    static const wfx_speaker pairs[][2] = {
        {WFX_SPEAKER_LEFT, WFX_SPEAKER_RIGHT},
        {WFX_SPEAKER_BACK_LEFT, WFX_SPEAKER_BACK_RIGHT},
        {WFX_SPEAKER_LEFT_OF_CENTRE, WFX_SPEAKER_RIGHT_OF_CENTRE},
        {WFX_SPEAKER_SIDE_LEFT, WFX_SPEAKER_SIDE_RIGHT},
        {WFX_SPEAKER_TOP_FRONT_LEFT, WFX_SPEAKER_TOP_FRONT_RIGHT},
        {WFX_SPEAKER_TOP_BACK_LEFT, WFX_SPEAKER_TOP_BACK_RIGHT},
    };
    for (uint32_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (speaker == pairs[i][0] || speaker == pairs[i][1])
            return pairs[i][speaker == pairs[i][0]];
    return WFX_SPEAKER_NONE;
}

static inline bool wfx_speaker_is_left(wfx_speaker speaker)
{
    return speaker < wfx_speaker_opposite(speaker);
}

/* The layout of `count` channels that are taken out of a sound, in that order. One or two are plain
 * mono or stereo, whatever their speakers were. B-format survives only as its first channels. */
static inline wfx_layout wfx_layout_pick(const wfx_layout *layout, const uint32_t *channels,
                                         uint32_t count)
{
    wfx_layout picked = {{0}, count > 2 && layout->b_format};
    for (uint32_t i = 0; count > 2 && i < count && i < WFX_MAX_LAYOUT_CHANNELS; i++) {
        picked.speakers[i] = (uint8_t)wfx_layout_speaker(layout, channels[i]);
        picked.b_format = picked.b_format && channels[i] == i;
    }
    return picked;
}

/* The layout itself if it is named, or else the usual one for the count: mono, stereo, 3.0, quad,
 * 5.0, 5.1, 6.1 or 7.1, as FLAC and Vorbis define them. More channels have no speakers. */
static inline wfx_layout wfx_layout_or_usual(const wfx_layout *layout, uint32_t channels)
{
    static const uint32_t usual[] = {0, 0x4, 0x3, 0x7, 0x33, 0x37, 0x3F, 0x70F, 0x63F};
    if (wfx_layout_is_named(layout) || channels >= sizeof usual / sizeof *usual)
        return *layout;
    return wfx_layout_of_mask(usual[channels], channels);
}

#endif
