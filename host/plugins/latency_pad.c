#include "host/plugins/latency_pad.h"

#include <string.h>

#include "host/base/memory.h"

bool wfx_latency_pad_init(wfx_latency_pad *self, uint32_t channels, uint32_t total_frames,
                          uint32_t block_frames)
{
    *self = (wfx_latency_pad){
        .ring_frames = block_frames, .channels = channels, .total_frames = total_frames};
    while (self->ring_frames < (size_t)total_frames + block_frames)
        self->ring_frames *= 2;
    const size_t bytes = channels * self->ring_frames * sizeof *self->rings;
    self->rings = wfx_memory_allocate(bytes);
    /* Touched now, so that the audio thread takes no page fault. */
    if (self->rings)
        memset(self->rings, 0, bytes);
    return self->rings != NULL;
}

/* Each sample is written at the position where it is due. So samples that a longer latency repeats
 * are played once, and those that a shorter one skips are silent. */
void wfx_latency_pad_process(wfx_latency_pad *self, float *const *channels, uint32_t frames,
                             uint32_t own_frames)
{
    const size_t mask = self->ring_frames - 1;
    const size_t lead = own_frames < self->total_frames ? self->total_frames - own_frames : 0;
    for (size_t channel = 0; channel < self->channels; channel++) {
        float *ring = self->rings + channel * self->ring_frames, *samples = channels[channel];
        for (size_t i = 0, now = self->position; i < frames; i++, now++) {
            ring[(now + lead) & mask] = samples[i];
            samples[i] = ring[now & mask];
            ring[now & mask] = 0;
        }
    }
    self->position += frames;
}
