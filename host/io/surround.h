/* Channel orders. warpfx works in WAV's; Vorbis, Opus, and some CAF and AIFF files have others. */
#ifndef WFX_IO_SURROUND_H
#define WFX_IO_SURROUND_H

#include <warpfx/layout.h>

#include "kernels/cpu/pcm/pcm.h"

#define WFX_FLAC_MASK_TAG "WAVEFORMATEXTENSIBLE_CHANNEL_MASK"

/* For each channel in WAV's order, its place in a file. */
typedef struct wfx_channel_order {
    uint8_t places[WFX_MAX_LAYOUT_CHANNELS];
    uint32_t channels; /* 0 if the file has WAV's order */
} wfx_channel_order;

/* Whether it is ordinary mono or stereo, or not named, so that a file need not state it. */
static inline bool wfx_layout_is_plain(const wfx_layout *layout, uint32_t channels)
{
    const uint32_t mask = wfx_layout_mask(layout);
    return !wfx_layout_is_named(layout) || (channels == 1 && mask == 0x4) ||
           (channels == 2 && mask == 0x3);
}

/* The speakers that Ogg means by so many channels, in its order; none outside 3 to 8. */
wfx_layout wfx_surround_of_ogg(uint32_t channels);

/* Brings a file's layout into WAV's order, if it names every channel. */
wfx_channel_order wfx_surround_sort(wfx_layout *layout, uint32_t channels);

/* Reorders interleaved samples in place. */
void wfx_surround_reorder(wfx_samples samples, const wfx_channel_order *order, bool to_file);

enum { WFX_USUAL_LFE = 3 };

/* Tells an LFE from a full-range track in its place. With no channels, it checks nothing. */
typedef struct wfx_lfe_check {
    uint32_t channels;
    double last, energy, slope_energy, frames;
} wfx_lfe_check;

void wfx_lfe_check_add(wfx_lfe_check *check, wfx_samples samples);
bool wfx_lfe_check_fails(const wfx_lfe_check *check, uint32_t rate_hz);

/* These convert to and from libsndfile's channel maps. Its names for heights are not used. */
wfx_layout wfx_surround_of_map(const int *map, uint32_t channels);
bool wfx_surround_to_map(const wfx_layout *layout, uint32_t channels, int *map);

#endif
