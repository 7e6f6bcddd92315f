#include "host/card/setlist.h"

#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/ramp.h>

#include "host/base/library.h"
#include "host/base/silence.h"

/* How many switches can be pending within one latency. Any more merge into the last. */
enum { MAX_LATE_SWITCHES = 16 };

/* A share of one core. One tail may fill the callback, but several may take only this much of
 * it. */
static const double comfortable_load = 0.7;

/* An entry that was muted while it made less than -60 dBFS can be unmuted with no fade. */
static const double faint_level = 1e-3;

typedef struct entry {
    wfx_processor *processor;
    uint64_t seen_changes;

    /* What the main thread knows of its plan. The tail includes the latency. */
    _Atomic uint64_t latency_frames, tail_frames, unknown_tail_frames, gap_frames, settling_frames;
    _Atomic double load;
    atomic_bool has_leftovers; /* effects that an edit replaced still ring, or an edit waits */
    atomic_bool was_edited;

    /* Audio thread only. */
    wfx_ramp input, late_input; /* its share, and the same as it reaches the output */
    wfx_ramp output;            /* 1 until it is muted */
    bool fades_late;            /* it takes the whole input, and its share applies to its output */
    uint64_t rung_frames, quiet_frames; /* since its input ended, and since it last sounded */
    uint64_t unsettled_frames;          /* until its last edit is through */
    bool has_rung_out, is_loud;
} entry;

struct wfx_setlist {
    wfx_setlist_options options;
    atomic_size_t selected;

    /* Audio thread only. */
    size_t playing, next;
    bool is_latched; /* `next` holds for the coming call, whatever is selected meanwhile */
    bool switches;   /* in the present piece */
    uint32_t switch_offset, capacity_frames;
    wfx_bus in, out; /* of one entry */
    struct late_switch {
        uint64_t frame; /* at the output, from the start of the present piece */
        size_t entry;
    } late_switches[MAX_LATE_SWITCHES];
    size_t late_count;

    entry entries[];
};

static void learn_plan(const wfx_setlist *setlist, entry *self)
{
    const wfx_plan *plan = wfx_processor_plan(self->processor);
    self->latency_frames = plan->latency_frames;
    self->tail_frames = plan->latency_frames + plan->tail_frames;
    self->unknown_tail_frames = plan->unknown_tail_frames;
    self->gap_frames = plan->gap_frames;
    self->settling_frames = plan->latency_frames + 2 * (uint64_t)setlist->options.fade_frames +
                            setlist->options.rate_hz * WFX_GLIDE_MS / 1000;
    self->load = setlist->options.sync
                     ? 0
                     : fmax(plan->callback_load, plan->worker_load / fmax(plan->threads, 1));
    self->has_leftovers = wfx_figure_of(self->processor, WFX_FIGURE_RINGING) ||
                          wfx_figure_of(self->processor, WFX_FIGURE_WAITING);
    const uint64_t changes = wfx_figure_of(self->processor, WFX_FIGURE_CHANGES);
    if (changes != self->seen_changes)
        self->was_edited = true;
    self->seen_changes = changes;
}

wfx_status wfx_setlist_create(const wfx_setlist_options *options, wfx_setlist **out, wfx_error *err)
{
    *out = NULL;
    wfx_setlist *setlist = calloc(1, sizeof *setlist + options->count * sizeof(entry));
    if (!setlist)
        return wfx_out_of_memory(err);
    setlist->options = *options;
    setlist->selected = setlist->playing = options->first;
    for (size_t i = 0; i < options->count; i++) {
        setlist->entries[i].processor = options->processors[i];
        setlist->entries[i].has_rung_out = true;
        learn_plan(setlist, &setlist->entries[i]);
    }
    entry *first = &setlist->entries[options->first];
    first->output.end = first->late_input.end = 1;
    wfx_ramp_aim(&first->input, 1, options->fades_in ? options->fade_frames : 0);

    if (options->count > 1 || options->fades_in) {
        const wfx_plan *plan = wfx_processor_plan(first->processor);
        setlist->capacity_frames = (uint32_t)wfx_max(plan->block_frames, WFX_LEAST_CAPACITY_FRAMES);
        setlist->in = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_inputs, setlist->capacity_frames);
        setlist->out = wfx_memory_bus(WFX_DOMAIN_F32, plan->all_outputs, setlist->capacity_frames);
        if (!setlist->in.f32 || !setlist->out.f32) {
            wfx_setlist_destroy(setlist);
            return wfx_out_of_memory(err);
        }
    }
    *out = setlist;
    return WFX_OK;
}

size_t wfx_setlist_count(const wfx_setlist *setlist)
{
    return setlist->options.count;
}

size_t wfx_setlist_selected(const wfx_setlist *setlist)
{
    return setlist->selected;
}

wfx_processor *wfx_setlist_processor(const wfx_setlist *setlist, size_t index)
{
    return setlist->entries[index].processor;
}

void wfx_setlist_select(wfx_setlist *setlist, size_t index)
{
    setlist->selected = index;
}

void wfx_setlist_select_at(wfx_setlist *setlist, size_t index, uint32_t offset)
{
    setlist->selected = setlist->next = index;
    setlist->switch_offset = offset;
}

size_t wfx_setlist_latch(wfx_setlist *setlist)
{
    if (!setlist->is_latched)
        setlist->next = setlist->selected;
    setlist->is_latched = true;
    return setlist->next;
}

static bool is_open(const wfx_ramp *gain)
{
    return gain->end != 0 || gain->frames_left > 0;
}

bool wfx_setlist_sounds(const wfx_setlist *setlist, size_t index)
{
    return is_open(&setlist->entries[index].output);
}

/* Fades out the oldest tails, if all of them together would make the new entry late. */
static void make_room(wfx_setlist *setlist)
{
    for (;;) {
        entry *oldest = NULL;
        double load = setlist->entries[setlist->playing].load;
        size_t tails = 0;
        for (size_t i = 0; i < setlist->options.count; i++) {
            entry *each = &setlist->entries[i];
            if (i == setlist->playing || each->output.end == 0)
                continue;
            load += each->load;
            tails++;
            oldest = oldest && oldest->rung_frames >= each->rung_frames ? oldest : each;
        }
        if (!oldest || load <= (tails > 1 ? comfortable_load : 1))
            return;
        wfx_ramp_aim(&oldest->output, 0, setlist->options.fade_frames);
    }
}

/* Two limiters whose inputs are cross-faded can add up to twice their ceiling. So an entry that has
 * no tail to spill over is faded at its output. The choice stays fixed until the fade ends. */
static void choose_fade(const wfx_setlist *setlist, entry *self)
{
    if (!is_open(&self->output))
        self->late_input = (wfx_ramp){0};
    if (!is_open(&self->output) || (setlist->late_count == 0 && self->late_input.frames_left == 0))
        self->fades_late = self->tail_frames == self->latency_frames && !self->has_leftovers;
}

/* Makes an entry heard. The inputs are left for feed() to fade, at the frame of the switch. */
static void switch_to(wfx_setlist *setlist, size_t index)
{
    entry *old = &setlist->entries[setlist->playing], *new = &setlist->entries[index];
    choose_fade(setlist, old);
    choose_fade(setlist, new);
    setlist->late_count += setlist->late_count < MAX_LATE_SWITCHES;
    setlist->late_switches[setlist->late_count - 1] =
        (struct late_switch){setlist->switch_offset + new->latency_frames, index};
    old->rung_frames = old->quiet_frames = 0;
    old->has_rung_out = false;
    const bool is_silent = new->has_rung_out && !new->is_loud;
    wfx_ramp_aim(&new->output, 1, is_silent ? 0 : setlist->options.fade_frames);
    setlist->playing = index;
    make_room(setlist);
}

/* Frames `first` to `end` of an entry's input. */
static void fade_input(entry *self, wfx_bus to, wfx_bus in, uint32_t first, uint32_t end)
{
    for (size_t channel = 0; channel < in.channels; channel++) {
        for (uint32_t i = first; i < end; i++) {
            const double share = wfx_ramp_at(&self->input, i - first);
            wfx_bus_f32(to, channel)[i] =
                (float)(self->fades_late ? share > 0 : share) * wfx_bus_f32(in, channel)[i];
        }
    }
    wfx_ramp_advance(&self->input, end - first);
}

/* At a switch every input's fade is restarted, even one that is fading out, so that they add up
 * to 1. */
static wfx_bus feed(wfx_setlist *setlist, entry *self, wfx_bus in, uint32_t frames)
{
    if (!setlist->switches && self->input.frames_left == 0) {
        if (self->input.end == 1)
            return in;
        wfx_bus_clear(setlist->in, frames);
        return setlist->in;
    }
    const uint32_t offset = setlist->switches ? setlist->switch_offset : 0;
    fade_input(self, setlist->in, in, 0, offset);
    if (setlist->switches)
        wfx_ramp_aim(&self->input, self == &setlist->entries[setlist->playing],
                     setlist->options.fade_frames);
    fade_input(self, setlist->in, in, offset, frames);
    return setlist->in;
}

/* Frames `first` to `end` of an entry's output. */
static void add_frames(entry *self, wfx_bus to, wfx_bus sound, uint32_t first, uint32_t end)
{
    for (size_t channel = 0; channel < to.channels; channel++) {
        for (uint32_t i = first; i < end; i++) {
            const double gain = wfx_ramp_at(&self->output, i - first) *
                                (self->fades_late ? wfx_ramp_at(&self->late_input, i - first) : 1);
            wfx_bus_f32(to, channel)[i] += (float)gain * wfx_bus_f32(sound, channel)[i];
        }
    }
    wfx_ramp_advance(&self->output, end - first);
    wfx_ramp_advance(&self->late_input, end - first);
}

static void add_output(const wfx_setlist *setlist, entry *self, wfx_bus to, uint32_t frames)
{
    uint32_t done = 0;
    for (size_t i = 0; i < setlist->late_count && setlist->late_switches[i].frame < frames; i++) {
        const struct late_switch *next = &setlist->late_switches[i];
        const uint32_t frame = (uint32_t)wfx_max(next->frame, done);
        add_frames(self, to, setlist->out, done, frame);
        wfx_ramp_aim(&self->late_input, self == &setlist->entries[next->entry],
                     setlist->options.fade_frames);
        done = frame;
    }
    add_frames(self, to, setlist->out, done, frames);
}

static void end_piece(wfx_setlist *setlist, uint32_t frames)
{
    size_t kept = 0;
    for (size_t i = 0; i < setlist->late_count; i++) {
        struct late_switch each = setlist->late_switches[i];
        if (each.frame < frames && kept == 0)
            continue;
        each.frame -= wfx_min(each.frame, frames);
        setlist->late_switches[kept++] = each;
    }
    setlist->late_count = kept;
    setlist->switch_offset -= (uint32_t)wfx_min(setlist->switch_offset, frames);
}

/* Tracks an entry's tail after a call with no input. The tail is faded out at its end, since a
 * plugin may sound for ever. */
static void follow_tail(const wfx_setlist *setlist, entry *self, uint32_t frames)
{
    const uint64_t tail_frames = self->tail_frames, unknown_frames = self->unknown_tail_frames;
    const bool is_past_end = self->rung_frames >= tail_frames;
    self->rung_frames += frames;
    if (self->rung_frames + unknown_frames < tail_frames)
        return;
    self->quiet_frames = wfx_bus_sounds(setlist->out, frames) ? 0 : self->quiet_frames + frames;
    self->is_loud = wfx_bus_last_above(setlist->out, frames, faint_level) > 0;
    self->has_rung_out =
        !self->has_leftovers &&
        (is_past_end || (self->quiet_frames > 0 && self->quiet_frames >= self->gap_frames));
    if (self->has_rung_out && self->output.end != 0)
        wfx_ramp_aim(&self->output, 0, setlist->options.fade_frames);
}

static void run(wfx_setlist *setlist, entry *self, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const bool rings = self != &setlist->entries[setlist->playing] && !is_open(&self->input);
    self->unsettled_frames -= wfx_min(self->unsettled_frames, frames);
    wfx_processor_process_bus(self->processor, feed(setlist, self, in, frames), setlist->out,
                              frames);
    if (is_open(&self->output))
        add_output(setlist, self, out, frames);
    if (rings)
        follow_tail(setlist, self, frames);
}

/* A muted entry must still run if it has been edited, or if its tail was faded out early, or that
 * would be heard when it returns. They take turns, while the callback has room. NULL for none. */
static entry *find_unsettled(wfx_setlist *setlist, double load)
{
    for (entry *each = setlist->entries; each < setlist->entries + setlist->options.count; each++) {
        if (is_open(&each->output))
            continue;
        if (each->was_edited && atomic_exchange(&each->was_edited, false))
            each->unsettled_frames = each->settling_frames;
        if ((each->unsettled_frames || !each->has_rung_out || each->has_leftovers) &&
            load + each->load <= comfortable_load)
            return each;
    }
    return NULL;
}

static void process_piece(wfx_setlist *setlist, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const size_t selected = wfx_setlist_latch(setlist), count = setlist->options.count;
    setlist->switches = selected != setlist->playing && setlist->switch_offset < frames;
    if (setlist->switches)
        switch_to(setlist, selected);
    entry *playing = &setlist->entries[setlist->playing];

    double load = 0;
    for (entry *each = setlist->entries; each < setlist->entries + count; each++)
        load += is_open(&each->output) ? each->load : 0;
    entry *unsettled = find_unsettled(setlist, load);

    const bool is_steady = setlist->late_count == 0 && !playing->input.frames_left &&
                           !playing->late_input.frames_left && !playing->output.frames_left;
    if (is_steady)
        wfx_processor_process_bus(playing->processor, in, out, frames);
    else
        wfx_bus_clear(out, frames);
    for (entry *each = setlist->entries; each < setlist->entries + count; each++)
        if (each == playing ? !is_steady : each == unsettled || is_open(&each->output))
            run(setlist, each, in, out, frames);
    end_piece(setlist, frames);
}

void wfx_setlist_process(wfx_setlist *setlist, wfx_bus in, wfx_bus out, uint32_t frames)
{
    if (!setlist->capacity_frames) {
        wfx_processor_process_bus(setlist->entries->processor, in, out, frames);
        return;
    }
    for (uint32_t done = 0, count; done < frames; done += count) {
        count = (uint32_t)wfx_min(frames - done, setlist->capacity_frames);
        process_piece(setlist, wfx_bus_skip(in, done), wfx_bus_skip(out, done), count);
    }
    setlist->is_latched = false;
}

wfx_status wfx_setlist_set_option(wfx_setlist *setlist, size_t index, const char *option,
                                  const char *value, wfx_error *err)
{
    entry *self = &setlist->entries[index];
    const wfx_status status = wfx_processor_set_option(self->processor, option, value);
    learn_plan(setlist, self);
    /* An entry that has never run starts with the new plan, with no cross-fade. */
    if (wfx_figure_of(self->processor, WFX_FIGURE_FRAMES) > 0)
        self->was_edited = true;
    return wfx_checked(status, err);
}

void wfx_setlist_poll(wfx_setlist *setlist)
{
    for (entry *each = setlist->entries; each < setlist->entries + setlist->options.count; each++) {
        wfx_processor_poll(each->processor);
        learn_plan(setlist, each);
    }
}

void wfx_setlist_destroy(wfx_setlist *setlist)
{
    if (!setlist)
        return;
    wfx_memory_release(setlist->in.f32);
    wfx_memory_release(setlist->out.f32);
    free(setlist);
}
