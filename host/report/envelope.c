#include "host/report/envelope.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/report/document.h"

typedef struct slot {
    float low, high, power;
} slot;

enum { FLOATS_PER_SLOT = sizeof(slot) / sizeof(float) };

struct wfx_envelope {
    uint64_t first_frame, slot_frames;
    size_t slot_count;
    slot slots[]; /* by sound, then by time */
};

wfx_envelope *wfx_envelope_create(uint64_t first_frame, uint64_t frames, size_t max_slots)
{
    const uint64_t slot_frames = wfx_divide_up(frames, max_slots);
    const size_t slot_count = wfx_divide_up(frames, slot_frames);
    wfx_envelope *envelope =
        calloc(1, sizeof *envelope + WFX_REPORT_SOUNDS * slot_count * sizeof(slot));
    if (envelope)
        *envelope = (wfx_envelope){first_frame, slot_frames, slot_count};
    return envelope;
}

static void widen(slot *into, wfx_bus sound, size_t frames, uint64_t slot_frames)
{
    double low = into->low, high = into->high, energy = 0;
    for (uint32_t channel = 0; channel < sound.channels; channel++) {
        const double *x = wfx_bus_f64(sound, channel);
        for (size_t i = 0; i < frames; i++) {
            low = x[i] < low ? x[i] : low;
            high = x[i] > high ? x[i] : high;
            energy += x[i] * x[i];
        }
    }
    const double power = into->power + energy / (double)(slot_frames * sound.channels);
    *into = (slot){(float)low, (float)high, (float)power};
}

void wfx_envelope_add(wfx_envelope *envelope, const wfx_report_block *block)
{
    const uint64_t end = block->first_frame + block->frames, slot_frames = envelope->slot_frames;
    for (uint64_t at = wfx_max(block->first_frame, envelope->first_frame); at < end;) {
        const uint64_t within = at - envelope->first_frame;
        const size_t frames = wfx_min(end - at, slot_frames - within % slot_frames);
        for (size_t sound = 0; sound < WFX_REPORT_SOUNDS; sound++)
            widen(&envelope->slots[sound * envelope->slot_count + within / slot_frames],
                  wfx_bus_skip(block->sounds[sound], at - block->first_frame), frames, slot_frames);
        at += frames;
    }
}

json_t *wfx_envelope_describe(const wfx_envelope *envelope)
{
    const size_t floats = WFX_REPORT_SOUNDS * envelope->slot_count * FLOATS_PER_SLOT;
    return json_pack("{sI sI so}", "first_frame", (json_int_t)envelope->first_frame, "slot_frames",
                     (json_int_t)envelope->slot_frames, "low_high_power",
                     wfx_document_floats((const float *)envelope->slots, floats));
}
