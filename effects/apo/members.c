#include "effects/apo/members.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "effects/convolver/impulse.h"
#include "effects/eq/warnings.h"

static const wfx_descriptor member_cascade = {
    .name = "eq", .close = free, .reference = &wfx_cascade_reference, .cpu = &wfx_cascade_cpu};

/* A convolver owns copies of its files' paths, because they outlive the lines that gave them. */
static void close_convolver(void *effect)
{
    const wfx_impulse *impulse = &((wfx_impulse_effect *)effect)->impulse;
    for (size_t i = 0; i < impulse->file_count; i++)
        free((char *)impulse->files[i].path);
    wfx_impulse_effect_close(effect);
}

static const wfx_descriptor member_convolver = {
    .name = "convolve",
    .close = close_convolver,
    .reference = &wfx_convolver_reference,
    .cpu = &wfx_convolver_cpu,
    .gpu = &wfx_convolver_gpu,
    .largest_buffer = wfx_convolver_largest_buffer,
    .self_tests = {&wfx_convolver_self_test},
    .split = wfx_convolver_split,
};

typedef struct channel {
    /* What the next copy is to do to it. */
    double gain_db;
    size_t delay_frames;

    uint64_t tail_frames; /* after the members that are complete */
} channel;

struct wfx_members {
    const wfx_host *host;
    wfx_stream stream; /* after the last member */
    wfx_member all[WFX_MAX_MEMBERS];
    size_t count, complete; /* the rest follow the last copy, and still take commands */
    channel channels[];
};

wfx_members *wfx_members_create(const wfx_host *host, wfx_stream input, uint32_t max_channels)
{
    wfx_members *self = calloc(1, sizeof *self + max_channels * sizeof(channel));
    if (self) {
        self->host = host;
        self->stream = input;
    }
    return self;
}

static void close_member(const wfx_member *member)
{
    if (member->effect)
        member->descriptor->close(member->effect);
    free(member->channels);
}

void wfx_members_destroy(wfx_members *members)
{
    for (size_t i = 0; members && i < members->count; i++)
        close_member(&members->all[i]);
    free(members);
}

/* Its effect is zeroed, and it has room for every channel but takes none yet. */
static wfx_status add(wfx_members *self, const wfx_descriptor *descriptor, size_t effect_bytes,
                      wfx_member **out, wfx_error *err)
{
    if (self->count == WFX_MAX_MEMBERS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the configuration takes more than %d steps; put several assignments on "
                        "one Copy line, or select channels together",
                        WFX_MAX_MEMBERS);
    wfx_member *member = *out = &self->all[self->count++];
    *member = (wfx_member){descriptor, calloc(1, effect_bytes),
                           .channels = calloc(self->stream.channels, sizeof(uint32_t))};
    return member->effect && member->channels ? WFX_OK : wfx_out_of_memory(err);
}

static uint32_t count_selected(const wfx_members *self, const bool *selected)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->stream.channels; i++)
        count += selected[i];
    return count;
}

static uint32_t count_shared(const wfx_member *member, const bool *selected)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < member->inputs; i++)
        count += selected[member->channels[i]];
    return count;
}

static void take_selected(const wfx_members *self, const bool *selected, wfx_member *member)
{
    for (uint32_t i = 0; i < self->stream.channels; i++)
        if (selected[i])
            member->channels[member->inputs++] = i;
}

wfx_status wfx_members_cascade(wfx_members *members, const bool *selected, wfx_cascade **out,
                               wfx_error *err)
{
    const uint32_t count = count_selected(members, selected);
    wfx_member *member = members->all + members->complete;
    for (; member < members->all + members->count; member++) {
        if (member->descriptor == &member_cascade && member->inputs == count &&
            count_shared(member, selected) == count) {
            *out = member->effect;
            return WFX_OK;
        }
    }
    const wfx_status status = add(members, &member_cascade, sizeof **out, &member, err);
    if (status != WFX_OK)
        return status;
    take_selected(members, selected, member);
    *out = member->effect;
    (*out)->stream = (wfx_stream){members->stream.rate_hz, count};
    return WFX_OK;
}

wfx_status wfx_members_delay(wfx_members *members, const bool *selected, double frames,
                             wfx_error *err)
{
    const double max_frames = (double)WFX_MAX_DELAY_SECONDS * members->stream.rate_hz;
    for (uint32_t i = 0; i < members->stream.channels; i++) {
        size_t *delay = &members->channels[i].delay_frames;
        if (selected[i] && (double)*delay + frames > max_frames)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "a channel can be delayed by at most %d s; check the number and its "
                            "unit",
                            WFX_MAX_DELAY_SECONDS);
        *delay += selected[i] ? (size_t)round(frames) : 0;
    }
    return WFX_OK;
}

/* Finds a convolver that has none of these channels yet. */
static wfx_status find_convolver(wfx_members *self, const bool *selected, wfx_member **out,
                                 wfx_error *err)
{
    for (*out = self->all + self->complete; *out < self->all + self->count; ++*out)
        if ((*out)->descriptor == &member_convolver && count_shared(*out, selected) == 0)
            return WFX_OK;
    const wfx_status status = add(self, &member_convolver, sizeof(wfx_impulse_effect), out, err);
    if (status != WFX_OK)
        return status;
    wfx_impulse_effect *convolver = (*out)->effect;
    convolver->impulse.host = self->host;
    convolver->filter.routes = calloc(self->stream.channels, sizeof(wfx_route));
    return convolver->filter.routes ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_members_convolve(wfx_members *members, const bool *selected, const char *path,
                                wfx_error *err)
{
    const uint32_t count = count_selected(members, selected);
    if (count == 0)
        return WFX_OK;
    wfx_member *member;
    wfx_clip clip;
    wfx_status status = find_convolver(members, selected, &member, err);
    if (status == WFX_OK)
        status = members->host->read_clip(members->host, path, &clip, err);
    if (status != WFX_OK)
        return status;

    wfx_impulse_effect *convolver = member->effect;
    wfx_impulse *impulse = &convolver->impulse;
    const uint32_t file = impulse->file_count, first_response = impulse->channels;
    status = wfx_impulse_add_file(impulse, NULL, clip, err);
    if (status == WFX_OK && !(impulse->files[file].path = strdup(path)))
        status = wfx_out_of_memory(err);
    for (uint32_t i = 0; i < wfx_min(count, clip.bus.channels) && status == WFX_OK; i++)
        status = wfx_impulse_add_channel(impulse, (wfx_impulse_source){file, i, .gain = 1}, err);
    for (uint32_t at = member->inputs, next = first_response; at < member->inputs + count; at++) {
        convolver->filter.routes[at] = (wfx_route){at, at, next};
        next = next + 1 < impulse->channels ? next + 1 : first_response;
    }
    take_selected(members, selected, member);
    return status;
}

/* A cascade with no bands, or no channels, need not run. */
static void fold_gains(wfx_members *self)
{
    size_t kept = self->complete;
    for (const wfx_member *member = self->all + kept; member < self->all + self->count; member++) {
        const wfx_cascade *cascade = member->descriptor == &member_cascade ? member->effect : NULL;
        if (!cascade || (cascade->count && member->inputs)) {
            self->all[kept++] = *member;
            continue;
        }
        for (uint32_t i = 0; i < member->inputs; i++)
            self->channels[member->channels[i]].gain_db += cascade->gain_db;
        close_member(member);
    }
    self->count = kept;
}

static wfx_status complete_member(wfx_members *self, wfx_member *member, wfx_error *err)
{
    wfx_status status = WFX_OK;
    member->shape.outputs = member->inputs;
    if (member->descriptor == &member_cascade) {
        member->shape.tail_frames = wfx_cascade_tail_frames(member->effect, self->host);
    } else {
        wfx_impulse_effect *convolver = member->effect;
        wfx_filter *filter = &convolver->filter;
        filter->inputs = filter->outputs = filter->route_count = member->inputs;
        status = wfx_impulse_respond(&convolver->impulse, self->stream.rate_hz, 0, 1, filter,
                                     &member->shape, err);
    }

    bool takes_all = member->inputs == self->stream.channels;
    for (uint32_t i = 0; i < member->inputs; i++) {
        self->channels[member->channels[i]].tail_frames += member->shape.tail_frames;
        takes_all = takes_all && member->channels[i] == i;
    }
    if (takes_all) {
        free(member->channels);
        member->channels = NULL;
    }
    return status;
}

static wfx_status complete_filters(wfx_members *self, wfx_error *err)
{
    fold_gains(self);
    wfx_status status = WFX_OK;
    while (self->complete < self->count && status == WFX_OK)
        status = complete_member(self, &self->all[self->complete++], err);
    return status;
}

/* Adds the term with its input's gain, and notes what it means for the delays and the output. */
static void add_term(const wfx_members *self, wfx_copy_term term, wfx_member *member,
                     channel *outputs)
{
    wfx_copy *copy = member->effect;
    if (term.gain == 0)
        return;
    if (term.input != WFX_COPY_CONSTANT) {
        const channel *from = &self->channels[term.input];
        channel *to = &outputs[term.output];
        term.gain *= pow(10, from->gain_db / 20);
        copy->delay_frames[term.input] = from->delay_frames;
        to->tail_frames = wfx_max(to->tail_frames, from->tail_frames + from->delay_frames);
        member->shape.tail_frames = wfx_max(member->shape.tail_frames, from->delay_frames);
    }
    copy->terms[copy->term_count++] = term;
}

static bool names_output(const wfx_copy_term *terms, size_t count, uint32_t output)
{
    while (count && terms[count - 1].output != output)
        count--;
    return count;
}

wfx_status wfx_members_copy(wfx_members *members, const wfx_copy_term *terms, size_t count,
                            uint32_t outputs, wfx_error *err)
{
    const uint32_t inputs = members->stream.channels;
    wfx_member *member;
    wfx_status status = complete_filters(members, err);
    if (status == WFX_OK)
        status = add(members, &wfx_member_copy,
                     sizeof(wfx_copy) + (count + outputs) * sizeof *terms, &member, err);
    if (status != WFX_OK)
        return status;
    wfx_copy *copy = member->effect;
    free(member->channels);
    *member = (wfx_member){&wfx_member_copy, copy, {.outputs = outputs}, .inputs = inputs};
    copy->inputs = inputs;
    copy->delay_frames = calloc(inputs, sizeof *copy->delay_frames);
    channel *made = copy->delay_frames ? calloc(outputs, sizeof *made) : NULL;
    if (!made)
        return wfx_out_of_memory(err);

    for (size_t i = 0; i < count; i++)
        add_term(members, terms[i], member, made);
    for (uint32_t i = 0; i < wfx_min(inputs, outputs); i++)
        if (!names_output(terms, count, i))
            add_term(members, (wfx_copy_term){i, i, 1}, member, made);
    for (uint32_t i = 0; i < outputs; i++)
        members->channels[i] = made[i];
    free(made);
    members->stream.channels = outputs;
    members->complete = members->count;
    return WFX_OK;
}

static bool owes_a_copy(const wfx_members *self)
{
    for (uint32_t i = 0; i < self->stream.channels; i++)
        if (self->channels[i].gain_db != 0 || self->channels[i].delay_frames)
            return true;
    return false;
}

wfx_status wfx_members_keep(wfx_members *members, uint32_t channels, wfx_error *err)
{
    if (channels == members->stream.channels)
        return WFX_OK;
    if (!members->count || members->complete < members->count || owes_a_copy(members))
        return wfx_members_copy(members, NULL, 0, channels, err);

    /* The last member is a copy, which can simply make fewer. */
    wfx_member *last = &members->all[members->count - 1];
    wfx_copy *copy = last->effect;
    size_t kept = 0;
    for (size_t i = 0; i < copy->term_count; i++)
        if (copy->terms[i].output < channels)
            copy->terms[kept++] = copy->terms[i];
    copy->term_count = kept;
    members->stream.channels = last->shape.outputs = channels;
    return WFX_OK;
}

bool wfx_members_as_cascade(const wfx_members *members, wfx_cascade *out)
{
    const wfx_member *first = members->all;
    if (owes_a_copy(members) || members->count > 1 ||
        (members->count &&
         (first->descriptor != &member_cascade || first->inputs != members->stream.channels)))
        return false;
    if (members->count)
        *out = *(const wfx_cascade *)first->effect;
    return true;
}

wfx_status wfx_members_finish(wfx_members *members, wfx_shape *shape, wfx_error *err)
{
    wfx_status status = complete_filters(members, err);
    if (status == WFX_OK && (!members->count || owes_a_copy(members)))
        status = wfx_members_copy(members, NULL, 0, members->stream.channels, err);
    shape->members = members->all;
    shape->member_count = members->count;
    shape->outputs = members->stream.channels;
    for (uint32_t i = 0; i < members->stream.channels; i++)
        shape->tail_frames = wfx_max(shape->tail_frames, members->channels[i].tail_frames);
    return status;
}
