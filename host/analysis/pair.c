#include "host/analysis/pair.h"

#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

/* Samples in a span, over all channels: enough to be worth waking a thread, and few enough to stay
 * in the cache. */
enum { SPAN_SAMPLES = 1 << 15, MIN_SPAN_FRAMES = 1024 };

typedef struct side {
    wfx_reader *reader;
    wfx_bus bus;
    uint64_t early_frames; /* yet to be dropped */
    size_t got;
    wfx_status status;
    wfx_error err;
} side;

typedef struct walk {
    side sides[2];
    size_t span_frames;
    uint64_t late_frames; /* of silence, yet to come before B */
} walk;

uint32_t wfx_pair_channels(uint32_t of_a, uint32_t of_b)
{
    return of_a == of_b || of_a == 1 || of_b == 1 ? (uint32_t)wfx_max(of_a, of_b) : 0;
}

wfx_frame_range wfx_pair_overlap(const wfx_pair *pair, int64_t delay_frames)
{
    const int64_t end_of_b = (int64_t)pair->frames[1] - delay_frames;
    return (wfx_frame_range){delay_frames < 0 ? (uint64_t)-delay_frames : 0,
                             wfx_min(pair->frames[0], end_of_b > 0 ? (uint64_t)end_of_b : 0)};
}

size_t wfx_pair_span_frames(const wfx_pair *pair)
{
    return wfx_max(SPAN_SAMPLES / pair->channels, MIN_SPAN_FRAMES);
}

void wfx_pair_each(const wfx_pair *pair, wfx_task *task, void *context)
{
    if (pair->scheduler) {
        wfx_scheduler_run(pair->scheduler, (wfx_loop){task, context, 2, .threads = 2});
        return;
    }
    task(context, 0, 0);
    task(context, 1, 0);
}

wfx_status wfx_pair_advance(const wfx_pair *pair, uint64_t frames_done, wfx_error *err)
{
    if (pair->progress && !pair->progress(pair->context, frames_done))
        return wfx_fail(err, WFX_ERR_CANCELLED, "interrupted");
    return WFX_OK;
}

static void read_span(void *context, size_t index, unsigned thread)
{
    (void)thread;
    walk *self = context;
    side *own = &self->sides[index];
    while (own->early_frames && own->status == WFX_OK) {
        const size_t frames = wfx_min(own->early_frames, self->span_frames);
        own->status = wfx_pair_read(own->reader, own->bus, frames, &own->got, &own->err);
        own->early_frames -= frames;
    }
    if (own->status != WFX_OK)
        return;

    const size_t late = index ? wfx_min(self->late_frames, self->span_frames) : 0;
    own->status = wfx_pair_read(own->reader, wfx_bus_skip(own->bus, late), self->span_frames - late,
                                &own->got, &own->err);
    own->got += late;
    wfx_bus_clear(own->bus, late);
    wfx_bus_clear(wfx_bus_skip(own->bus, own->got), self->span_frames - own->got);
}

static wfx_status run(walk *self, const wfx_pair *pair, wfx_pair_visitor *visit, void *context,
                      wfx_error *err)
{
    const side *a = &self->sides[0], *b = &self->sides[1];
    wfx_status status = WFX_OK;
    for (uint64_t done = 0; status == WFX_OK; done += self->span_frames) {
        wfx_pair_each(pair, read_span, self);
        self->late_frames -= wfx_min(self->late_frames, self->span_frames);
        const side *failed = a->status != WFX_OK ? a : b;
        if (failed->status != WFX_OK)
            return wfx_fail(err, failed->status, "%s", failed->err.message);

        const size_t frames = wfx_max(a->got, b->got);
        if (frames == 0)
            break;
        status = visit(context, done, a->bus, b->bus, frames, err);
        if (status == WFX_OK)
            status = wfx_pair_advance(pair, done + frames, err);
    }
    return status;
}

wfx_status wfx_pair_walk(const wfx_pair *pair, int64_t delay_frames, wfx_pair_visitor *visit,
                         void *context, wfx_error *err)
{
    walk self = {.sides[1].early_frames = delay_frames > 0 ? (uint64_t)delay_frames : 0,
                 .late_frames = delay_frames < 0 ? (uint64_t)-delay_frames : 0,
                 .span_frames = wfx_pair_span_frames(pair)};
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = wfx_pair_open(pair, i, &self.sides[i].reader, &self.sides[i].bus, err);
    if (status == WFX_OK)
        status = run(&self, pair, visit, context, err);
    for (size_t i = 0; i < 2; i++)
        wfx_pair_close(self.sides[i].reader, self.sides[i].bus);
    return status;
}

wfx_status wfx_pair_open(const wfx_pair *pair, size_t index, wfx_reader **reader, wfx_bus *span,
                         wfx_error *err)
{
    *span = wfx_memory_bus(WFX_DOMAIN_F64, pair->channels, wfx_pair_span_frames(pair));
    const wfx_status status =
        wfx_reader_open_named(pair->paths[index], pair->names[index], pair->rate_hz, reader, err);
    if (status != WFX_OK)
        return status;
    if (wfx_pair_channels(wfx_reader_info(*reader)->channels, pair->channels) != pair->channels)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: changed while it was being compared; wait until it is written",
                        pair->names[index]);
    return span->f64 ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_pair_read(wfx_reader *reader, wfx_bus span, size_t frames, size_t *got,
                         wfx_error *err)
{
    wfx_bus own = span;
    own.channels = wfx_reader_info(reader)->channels;
    const wfx_status status = wfx_reader_read(reader, own, frames, got, err);
    for (size_t channel = own.channels; status == WFX_OK && channel < span.channels; channel++)
        memcpy(wfx_bus_f64(span, channel), span.f64, *got * sizeof(double));
    return status;
}

void wfx_pair_close(wfx_reader *reader, wfx_bus span)
{
    wfx_reader_close(reader);
    wfx_memory_release(span.f64);
}
