#include "host/plugins/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool wfx_timeline_init(wfx_timeline *self, const wfx_plugin_info *info,
                       const wfx_plugin_setup *setup)
{
    *self = (wfx_timeline){{setup->tempo_bpm, .rolling = true},
                           setup->rate_hz,
                           .fixed_blocks = info->needs_fixed_blocks};
    self->waiting = calloc(WFX_MAX_BLOCK_EVENTS + info->control_count, sizeof *self->waiting);
    return self->waiting != NULL;
}

void wfx_timeline_add(wfx_timeline *self, wfx_plugin_event event)
{
    if (self->count >= WFX_MAX_BLOCK_EVENTS && event.control == WFX_MIDI_EVENT)
        return;
    for (size_t i = WFX_MAX_BLOCK_EVENTS; i < self->count; i++) {
        if (self->waiting[i].event.control == event.control) {
            self->waiting[i].event = event;
            return;
        }
    }
    self->waiting[self->count++] = (wfx_timed_event){self->transport.frame, event};
}

void wfx_timeline_advance(wfx_timeline *self, uint32_t frames, wfx_plugin_block *block)
{
    wfx_transport *transport = &self->transport;
    block->transport = *transport;
    block->transport.beats = fmax(transport->beats, 0);
    /* A latency before the plugin makes it start early, and plugins mistake a negative position. */
    if (transport->frame < 0) {
        block->transport = (wfx_transport){.tempo_bpm = transport->tempo_bpm};
        if (!self->fixed_blocks && frames > -transport->frame)
            frames = (uint32_t)-transport->frame;
    }

    /* An event that is late, or out of order, is placed at the earliest frame that is still
     * possible. */
    uint32_t count = 0;
    for (int64_t offset = 0; count < self->count && count < WFX_MAX_BLOCK_EVENTS; count++) {
        const wfx_timed_event *next = &self->waiting[count];
        if (next->frame - transport->frame > offset)
            offset = next->frame - transport->frame;
        if (offset > 0 && offset < frames && next->event.control != WFX_MIDI_EVENT &&
            !self->fixed_blocks)
            frames = (uint32_t)offset;
        if (offset >= frames)
            break;
        block->events[count] = next->event;
        block->events[count].frame = (uint32_t)offset;
    }
    /* MIDI of the frame at which the block was cut belongs to the next. */
    while (count > 0 && block->events[count - 1].frame >= frames)
        count--;
    block->frames = frames;
    block->event_count = count;
    self->count -= count;
    memmove(self->waiting, self->waiting + count, self->count * sizeof *self->waiting);

    transport->frame += frames;
    transport->beats += frames * transport->tempo_bpm / (60.0 * self->rate_hz);
}
