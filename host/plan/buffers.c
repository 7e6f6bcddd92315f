#include "host/plan/buffers.h"

#include <stdlib.h>

#include <warpfx/counts.h>

typedef struct allocator {
    wfx_schedule *schedule;
    size_t *last_reads; /* by step: the last that reads it, or itself */
    size_t *readers;    /* by step: how many links it has */
    size_t *busy_until; /* by buffer */
} allocator;

/* The link of a port that needs no sum, or NULL. */
static const wfx_link *steady_link(const wfx_schedule *schedule, const wfx_step *step, size_t port)
{
    const wfx_link *found = NULL;
    for (size_t i = 0; i < step->link_count; i++) {
        const wfx_link *link = &schedule->links[step->first_link + i];
        if (link->port == port && (found || link->opens != WFX_ALWAYS || link->closes != WFX_NEVER))
            return NULL;
        found = link->port == port ? link : found;
    }
    return found;
}

static void find_sole_reads(const allocator *self, size_t index)
{
    const wfx_step *step = &self->schedule->steps[index];
    for (size_t port = 0; port < 2 && step->node->class->passes; port++) {
        const wfx_link *link = steady_link(self->schedule, step, port);
        wfx_step *source = link ? &self->schedule->steps[link->from] : NULL;
        if (source && source->role != WFX_ROLE_INPUT && self->readers[link->from] == 1 &&
            (port == 0 || source->node->class->may_go_unheard)) {
            source->sole_reader = index;
            source->sole_port = port;
        }
    }
}

static size_t take_buffer(const allocator *self, uint32_t channels, wfx_domain domain, size_t from,
                          size_t until)
{
    wfx_schedule *schedule = self->schedule;
    size_t index = 0;
    while (index < schedule->buffer_count &&
           (self->busy_until[index] >= from || schedule->buffers[index].domain != domain))
        index++;
    schedule->buffer_count = wfx_max(schedule->buffer_count, index + 1);
    schedule->buffers[index].domain = domain;
    schedule->buffers[index].channels =
        (uint32_t)wfx_max(schedule->buffers[index].channels, channels);
    self->busy_until[index] = until;
    return index;
}

/* A step may write its sole reader's buffer, which must then be free from `now` on too. */
static void take_output(const allocator *self, size_t index, size_t now)
{
    wfx_step *step = &self->schedule->steps[index];
    const bool may_pass = step->sole_reader != WFX_NONE && step->sole_port == 0;
    if (step->role == WFX_ROLE_INPUT || step->role == WFX_ROLE_OUTPUT || step->buffer != WFX_NONE ||
        (may_pass && self->schedule->steps[step->sole_reader].role == WFX_ROLE_OUTPUT))
        return;
    step->buffer = take_buffer(self, step->node->outputs, wfx_domain_of(step->node->site.backend),
                               now, self->last_reads[index]);
    if (may_pass)
        take_output(self, step->sole_reader, now);
}

/* A converter's input is of the other precision, which its links know. */
static void take_sums(const allocator *self, size_t index)
{
    const wfx_schedule *schedule = self->schedule;
    wfx_step *step = &schedule->steps[index];
    const wfx_step *source =
        step->link_count ? &schedule->steps[schedule->links[step->first_link].from] : step;
    const uint32_t channels[] = {step->node->inputs, step->node->side_inputs};
    const bool has_sums = step->role != WFX_ROLE_INPUT && step->role != WFX_ROLE_OUTPUT;
    for (size_t port = 0; port < 2 && has_sums; port++)
        if (channels[port] && !steady_link(schedule, step, port))
            step->sums[port] = take_buffer(self, channels[port],
                                           wfx_domain_of(source->node->site.backend), index, index);
}

bool wfx_plan_buffers(wfx_schedule *schedule)
{
    const size_t count = schedule->count, most_buffers = 3 * count;
    size_t *numbers = calloc(2 * count + most_buffers, sizeof *numbers);
    schedule->buffers = calloc(most_buffers, sizeof *schedule->buffers);
    if (!numbers || !schedule->buffers) {
        free(numbers);
        return false;
    }
    const allocator self = {schedule, numbers, numbers + count, numbers + 2 * count};
    for (size_t i = 0; i < count; i++) {
        wfx_step *step = &schedule->steps[i];
        step->buffer = step->sums[0] = step->sums[1] = step->sole_reader = WFX_NONE;
        self.last_reads[i] = i;
        for (size_t link = step->first_link; link < step->first_link + step->link_count; link++) {
            self.last_reads[schedule->links[link].from] = i;
            self.readers[schedule->links[link].from]++;
        }
    }
    for (size_t i = 0; i < count; i++)
        find_sole_reads(&self, i);
    for (size_t i = 0; i < count; i++) {
        take_sums(&self, i);
        take_output(&self, i, i);
    }
    for (wfx_bus *bus = schedule->buffers; bus < schedule->buffers + schedule->buffer_count; bus++)
        *bus = wfx_cost_add_bus(&schedule->node.cost, bus->domain, bus->channels,
                                schedule->node.site.max_frames);
    free(numbers);
    return true;
}
