#include "host/plan/merge.h"

#include <stdlib.h>

#include "host/plan/buffers.h"
#include "host/run/async.h"

/* The ringing that a resampled response has beyond its stated tail is shorter than this. */
enum { MARGIN_FRAMES = 4096 };

/* How one step of either schedule maps to the other, and to the result. */
typedef struct step_map {
    size_t partner;     /* its step in the other schedule, or WFX_NONE */
    size_t place;       /* in the result, or WFX_NONE if it is left out */
    size_t run, before; /* for finding the longest run of partners that keeps both orders */
} step_map;

typedef struct merger {
    wfx_playing old;
    const wfx_schedule *fresh;
    step_map *old_maps, *new_maps;
    int64_t fade;
    /* If no node that comes or goes has a tail, old and new both run in full while their outputs
     * are cross-faded. The sum of two limiters then keeps within the ceiling. */
    bool at_outputs;
    int64_t overlap_end; /* by when, after the swap, such a cross-fade has begun everywhere */
    int64_t lead; /* the most latency that a kept step loses; fades of inputs begin so much later */
    wfx_schedule *result;
    uint32_t *fade_frames;
} merger;

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t output_latency(const wfx_step *step)
{
    return step->latency + (int64_t)step->node->latency_frames;
}

static wfx_link link_of(wfx_playing playing, const wfx_step *step, size_t index)
{
    return wfx_link_at(playing.schedule->links[step->first_link + index], playing.swap_clock,
                       playing.schedule->node.runtime->fade_frames);
}

static wfx_playing inner_of(wfx_playing playing, const wfx_step *step)
{
    return (wfx_playing){step->inner, playing.swap_clock,
                         wfx_async_clock(wfx_async_within(step->node))};
}

static bool has_rung_out(wfx_playing playing, const wfx_step *step)
{
    if (!wfx_step_is_retired(step))
        return false;
    int64_t busy = later(step->unfed, step->node->sound_clock);
    for (size_t i = 0; i < step->link_count; i++)
        busy = later(busy, link_of(playing, step, i).closes + step->node->runtime->fade_frames);
    return playing.clock >= wfx_clock_of(step->end, playing.swap_clock) ||
           playing.clock - busy > (int64_t)(step->node->latency_frames + step->node->gap_frames);
}

bool wfx_has_leftovers(wfx_playing playing)
{
    const wfx_schedule *schedule = playing.schedule;
    const int64_t past = playing.clock - schedule->node.runtime->fade_frames;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        const bool plays = !wfx_step_is_retired(step);
        if (has_rung_out(playing, step) || (plays && step->node->broken) ||
            (plays && step->inner && wfx_has_leftovers(inner_of(playing, step))))
            return true;
        for (size_t i = 0; i < step->link_count; i++) {
            const wfx_link link = link_of(playing, step, i);
            if (link.closes <= past || (link.opens != WFX_ALWAYS && link.opens <= past))
                return true;
        }
    }
    return false;
}

static bool share_an_effect(const wfx_schedule *old, const wfx_schedule *fresh)
{
    for (size_t i = 0; i < old->count * fresh->count; i++)
        if (old->steps[i % old->count].role == WFX_ROLE_EFFECT &&
            old->steps[i % old->count].name == fresh->steps[i / old->count].name)
            return old->node.site.backend == fresh->node.site.backend;
    return false;
}

static bool can_keep(const wfx_step *old, const wfx_step *step)
{
    const wfx_node *a = old->node, *b = step->node;
    return old->identity == step->identity && old->role == step->role &&
           !wfx_step_is_retired(old) && !a->broken && a->class == b->class &&
           a->site.backend == b->site.backend && a->inputs == b->inputs &&
           a->side_inputs == b->side_inputs && a->outputs == b->outputs &&
           a->latency_frames == b->latency_frames && !a->queues == !b->queues &&
           (old->role != WFX_ROLE_MIX || old->latency == step->latency) &&
           (!old->inner || share_an_effect(old->inner, step->inner));
}

/* Nodes that have changed places cannot all be kept, or the links would form a cycle. */
static void find_partners(const merger *self)
{
    const wfx_schedule *old = self->old.schedule;
    step_map *new_maps = self->new_maps;
    size_t best = 0;
    for (size_t i = 0; i < self->fresh->count; i++) {
        size_t partner = 0;
        while (partner < old->count && !can_keep(&old->steps[partner], &self->fresh->steps[i]))
            partner++;
        new_maps[i] = (step_map){partner, WFX_NONE, partner < old->count, WFX_NONE};
        for (size_t k = 0; k < i && partner < old->count; k++) {
            if (new_maps[k].run >= new_maps[i].run && new_maps[k].partner < partner) {
                new_maps[i].run = new_maps[k].run + 1;
                new_maps[i].before = k;
            }
        }
        best = new_maps[i].run >= new_maps[best].run ? i : best;
    }
    for (size_t i = 0; i < old->count; i++)
        self->old_maps[i] = (step_map){WFX_NONE, .place = WFX_NONE};
    for (size_t i = best; i != WFX_NONE; i = new_maps[i].before)
        self->old_maps[new_maps[i].partner].partner = i;
    for (size_t i = 0; i < self->fresh->count; i++)
        if (new_maps[i].run == 0 || self->old_maps[new_maps[i].partner].partner != i)
            new_maps[i].partner = WFX_NONE;
}

/* A node that is broken, or has lost its GPU, makes no more sound, so its tail is one frame. */
static uint64_t tail_of(const wfx_step *step)
{
    const wfx_node *node = step->node;
    bool has_failed = node->broken;
    for (size_t i = 0; node->runtime && i < WFX_BACKEND_COUNT; i++)
        has_failed = has_failed || (node->cost.gpu_visits && node->runtime->lost[i]);
    uint64_t frames = node->saturates ? 0 : node->tail_frames;
    for (size_t i = 0; step->inner && i < step->inner->count; i++)
        frames += tail_of(&step->inner->steps[i]);
    return has_failed ? frames > 0 : frames;
}

/* Whether it has a tail of its own, or passes on that of a retired step. */
static bool rings(wfx_playing playing, const wfx_step *step)
{
    bool has_tail = tail_of(step) > 0;
    for (size_t i = 0; i < step->link_count && !has_tail; i++) {
        const wfx_step *source = &playing.schedule->steps[link_of(playing, step, i).from];
        has_tail =
            wfx_step_is_retired(source) && !has_rung_out(playing, source) && rings(playing, source);
    }
    return has_tail;
}

static void choose_fades(merger *self)
{
    const wfx_schedule *old = self->old.schedule;
    self->at_outputs = true;
    for (size_t i = 0; i < old->count; i++) {
        const wfx_step *step = &old->steps[i];
        const bool retires = self->old_maps[i].partner == WFX_NONE && !wfx_step_is_retired(step);
        self->at_outputs = self->at_outputs && !(retires && rings(self->old, step));
        self->overlap_end = later(self->overlap_end, step->latency + self->fade);
    }
    for (size_t i = 0; i < self->fresh->count; i++) {
        const wfx_step *step = &self->fresh->steps[i];
        self->at_outputs =
            self->at_outputs && !(self->new_maps[i].partner == WFX_NONE && tail_of(step));
        self->overlap_end = later(self->overlap_end, step->latency + self->fade);
        if (self->new_maps[i].partner != WFX_NONE)
            self->lead =
                later(self->lead, old->steps[self->new_maps[i].partner].latency - step->latency);
    }
}

/* The time of a new fade, from `frames` after the swap. */
static int64_t fade_at(const merger *self, int64_t frames)
{
    const uint32_t length = (uint32_t)(self->at_outputs ? 2 * self->fade : self->fade);
    *self->fade_frames = length > *self->fade_frames ? length : *self->fade_frames;
    return WFX_AT_SWAP + frames;
}

/* When the outputs that lead into a kept step are cross-faded: once the new ones have arrived. */
static int64_t switch_time(const merger *self, size_t fresh_index)
{
    const wfx_step *old = &self->old.schedule->steps[self->new_maps[fresh_index].partner];
    return fade_at(self, later(old->latency, self->fresh->steps[fresh_index].latency) + self->fade);
}

/* Whether a step of the new schedule has this link of the old one. */
static bool goes_on(const merger *self, size_t fresh_index, wfx_link old)
{
    const wfx_step *step = fresh_index == WFX_NONE ? NULL : &self->fresh->steps[fresh_index];
    for (size_t i = 0; step && old.closes == WFX_NEVER && i < step->link_count; i++) {
        const wfx_link *link = &self->fresh->links[step->first_link + i];
        if (link->port == old.port && link->from == self->old_maps[old.from].partner)
            return true;
    }
    return false;
}

static bool reads(const wfx_schedule *schedule, const wfx_step *step, size_t source)
{
    for (size_t i = 0; i < step->link_count; i++)
        if (schedule->links[step->first_link + i].from == source)
            return true;
    return false;
}

/* The latency that is gained by the first kept step which an old step's input reaches. */
static int64_t latency_gained(const merger *self, size_t old_index)
{
    const wfx_schedule *old = self->old.schedule;
    for (size_t i = old_index; i < old->count; i++) {
        if (i != old_index && !reads(old, &old->steps[i], old_index))
            continue;
        if (self->old_maps[i].partner != WFX_NONE)
            return self->fresh->steps[self->old_maps[i].partner].latency - old->steps[i].latency;
        old_index = i;
    }
    return 0;
}

static int64_t closing_time(const merger *self, size_t old_index, wfx_link link)
{
    const size_t reader = self->old_maps[old_index].partner,
                 source = self->old_maps[link.from].partner;
    if (link.closes != WFX_NEVER || goes_on(self, reader, link))
        return link.closes;
    if (self->at_outputs)
        return reader == WFX_NONE ? fade_at(self, self->overlap_end + self->fade)
                                  : switch_time(self, reader);
    if (source == WFX_NONE)
        return self->result->steps[self->old_maps[link.from].place].end - self->fade;
    /* The old path fades out just as the new one fades in, where the two meet. */
    return fade_at(self, self->lead + output_latency(&self->old.schedule->steps[link.from]) +
                             latency_gained(self, old_index));
}

/* Gives the result's last step the links that an old one still needs. */
static bool carry_links(const merger *self, size_t old_index)
{
    const wfx_step *old = &self->old.schedule->steps[old_index];
    const int64_t past = self->old.clock - self->fade;
    for (size_t i = 0; i < old->link_count; i++) {
        wfx_link link = link_of(self->old, old, i);
        if (link.closes <= past || self->old_maps[link.from].place == WFX_NONE) {
            self->result->steps[self->result->count - 1].unfed = self->old.clock;
            continue;
        }
        link.opens = link.opens <= past ? WFX_ALWAYS : link.opens;
        link.closes = closing_time(self, old_index, link);
        link.from = self->old_maps[link.from].place;
        if (!wfx_schedule_add_link(self->result, link))
            return false;
    }
    return true;
}

static bool add_step(const merger *self, wfx_step step, size_t *place)
{
    *place = self->result->count;
    step.node->users++;
    return wfx_schedule_add_step(self->result, step);
}

/* The audio thread writes a step's other members, so they may not be read here. */
static wfx_step copy_of(const merger *self, const wfx_step *old)
{
    return (wfx_step){old->role,
                      old->node,
                      .first_channel = old->first_channel,
                      .latency = old->latency,
                      .onset = wfx_clock_of(old->onset, self->old.swap_clock),
                      .end = wfx_clock_of(old->end, self->old.swap_clock),
                      .name = old->name,
                      .identity = old->identity,
                      .unfed = old->unfed};
}

/* It rings out once the last of its links has closed. */
static bool add_retired(const merger *self, size_t index)
{
    const wfx_step *old = &self->old.schedule->steps[index];
    wfx_step copy = copy_of(self, old);
    copy.inner = old->inner;
    if (old->inner)
        old->inner->node.users++;
    if (!add_step(self, copy, &self->old_maps[index].place) || !carry_links(self, index))
        return false;
    if (wfx_step_is_retired(old))
        return true;

    wfx_step *step = &self->result->steps[self->result->count - 1];
    int64_t unfed = WFX_AT_SWAP;
    for (size_t i = 0; i < step->link_count; i++) {
        /* The swap is no sooner than the clock, so this errs on the late side. */
        const wfx_link link = wfx_link_at(self->result->links[step->first_link + i],
                                          self->old.clock, (uint32_t)self->fade);
        unfed = later(unfed, WFX_AT_SWAP + link.closes + self->fade - self->old.clock);
    }
    const uint64_t tail = tail_of(old);
    step->node->gap_frames = old->inner ? tail : step->node->gap_frames;
    step->end = unfed + (int64_t)(step->node->latency_frames + tail) + (tail ? MARGIN_FRAMES : 0) +
                self->fade;
    return true;
}

static bool has_link(const merger *self, const wfx_step *step, wfx_link wanted)
{
    for (size_t i = 0; i < step->link_count; i++) {
        const wfx_link *link = &self->result->links[step->first_link + i];
        if (link->from == wanted.from && link->port == wanted.port && link->closes == WFX_NEVER)
            return true;
    }
    return false;
}

static bool add_fresh(const merger *self, size_t index)
{
    const wfx_step *fresh = &self->fresh->steps[index];
    const size_t partner = self->new_maps[index].partner;
    const wfx_step *old = partner == WFX_NONE ? NULL : &self->old.schedule->steps[partner];
    wfx_step step = *fresh;
    if (old) {
        step.node = old->node;
        step.onset = wfx_clock_of(old->onset, self->old.swap_clock);
        wfx_node_lengthen_tail(old->node, fresh->node->tail_frames, fresh->node->gap_frames);
    }
    if (old && old->inner)
        step.inner = wfx_merge(inner_of(self->old, old), fresh->inner, self->fade_frames);
    else if (fresh->inner)
        fresh->inner->node.users++;
    bool fits = (!fresh->inner || step.inner) && add_step(self, step, &self->new_maps[index].place);
    if (fits && old) {
        self->old_maps[partner].place = self->new_maps[index].place;
        fits = carry_links(self, partner);
    }

    for (size_t i = 0; fits && i < fresh->link_count; i++) {
        wfx_link link = self->fresh->links[fresh->first_link + i];
        const size_t source = link.from;
        link.from = self->new_maps[source].place;
        if (has_link(self, &self->result->steps[self->result->count - 1], link))
            continue;
        if (old && self->at_outputs)
            link.opens = switch_time(self, index);
        else if (self->new_maps[source].partner != WFX_NONE)
            link.opens = fade_at(self, self->lead + output_latency(&self->fresh->steps[source]));
        fits = wfx_schedule_add_link(self->result, link);
    }
    return fits;
}

/* The new order, with the old nodes put in before the first kept one that followed them. */
static bool add_all(const merger *self)
{
    bool fits = true;
    size_t next_old = 0;
    for (size_t i = 0; fits && i < self->fresh->count; i++) {
        const size_t partner = self->new_maps[i].partner;
        for (; fits && partner != WFX_NONE && next_old <= partner; next_old++)
            if (next_old < partner &&
                !has_rung_out(self->old, &self->old.schedule->steps[next_old]))
                fits = add_retired(self, next_old);
        fits = fits && add_fresh(self, i);
    }
    return fits && wfx_plan_buffers(self->result);
}

wfx_schedule *wfx_merge(wfx_playing old, const wfx_schedule *fresh, uint32_t *fade_frames)
{
    step_map *maps = calloc(old.schedule->count + fresh->count, sizeof *maps);
    merger self = {old,
                   fresh,
                   maps,
                   maps + old.schedule->count,
                   old.schedule->node.runtime->fade_frames,
                   .result = wfx_schedule_create(fresh->node.site)};
    self.fade_frames = fade_frames;
    bool merged = maps && self.result;
    if (merged) {
        self.result->node.inputs = fresh->node.inputs;
        self.result->node.outputs = fresh->node.outputs;
        find_partners(&self);
        choose_fades(&self);
        merged = add_all(&self);
    }
    free(maps);
    if (!merged && self.result)
        wfx_node_release(&self.result->node);
    return merged ? self.result : NULL;
}

/* Of one name, or all the effects for NULL. All that a retired stage runs is retired with it. */
static size_t count_retired(const wfx_schedule *schedule, const uint64_t *name, bool all_are)
{
    size_t count = 0;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        const bool retired = all_are || wfx_step_is_retired(step);
        if (step->inner)
            count += count_retired(step->inner, name, retired);
        else if (retired && step->role != WFX_ROLE_INPUT && step->role != WFX_ROLE_OUTPUT)
            count += name ? step->name == *name : step->role == WFX_ROLE_EFFECT;
    }
    return count;
}

size_t wfx_count_ringing(const wfx_schedule *schedule)
{
    return count_retired(schedule, NULL, false);
}

static size_t most_retired(const wfx_schedule *whole, const wfx_schedule *schedule)
{
    size_t most = 0;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        const size_t count = step->inner ? most_retired(whole, step->inner)
                                         : count_retired(whole, &step->name, false);
        most = count > most ? count : most;
    }
    return most;
}

size_t wfx_most_ringing(const wfx_schedule *schedule)
{
    return most_retired(schedule, schedule);
}
