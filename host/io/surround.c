#include "host/io/surround.h"

#include <string.h>

enum { MAX_CHANNELS = 8 };

static const struct {
    uint32_t mask;
    uint8_t in_ogg[MAX_CHANNELS]; /* the place of each of WAV's channels */
} layouts[MAX_CHANNELS + 1] = {
    [3] = {0x7, {0, 2, 1}},
    [4] = {0x33, {0, 1, 2, 3}},
    [5] = {0x37, {0, 2, 1, 3, 4}},
    [6] = {0x3F, {0, 2, 1, 5, 3, 4}},
    [7] = {0x70F, {0, 2, 1, 6, 5, 3, 4}},
    [8] = {0x63F, {0, 2, 1, 7, 5, 6, 3, 4}},
};

uint32_t wfx_surround_mask(uint32_t channels)
{
    return channels <= MAX_CHANNELS ? layouts[channels].mask : 0;
}

void wfx_surround_reorder(float *samples, size_t count, uint32_t channels, bool to_ogg)
{
    const uint8_t *in_ogg = layouts[channels].in_ogg;
    for (float *frame = samples; frame < samples + count; frame += channels) {
        float before[MAX_CHANNELS];
        memcpy(before, frame, channels * sizeof *frame);
        for (size_t i = 0; i < channels; i++)
            frame[to_ogg ? in_ogg[i] : i] = before[to_ogg ? i : in_ogg[i]];
    }
}
