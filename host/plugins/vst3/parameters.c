#include "host/plugins/vst3/parameters.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

#define OWNER(member_pointer, type, member) \
    ((type *)((char *)(member_pointer)-offsetof(type, member)))

struct wfx_vst3_parameter {
    /* Its queues in the two lists. */
    const struct v3_param_value_queue *input, *output;

    wfx_vst3_parameters *owner;
    v3_param_id id;
    int32_t point_count;
    wfx_vst3_point *first, *last;
    _Atomic double edit,
        update; /* for the processor, and for the controller; NaN if there is none */
    double before_program;
};

struct wfx_vst3_point {
    int32_t frame;
    double value;
    wfx_vst3_point *next;
};

static int by_id(const void *a, const void *b)
{
    const wfx_vst3_parameter *first = a, *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

static wfx_vst3_parameter *find(const wfx_vst3_parameters *self, v3_param_id id)
{
    return self->count ? bsearch(&(wfx_vst3_parameter){.id = id}, self->all, self->count,
                                 sizeof *self->all, by_id)
                       : NULL;
}

static void leave_news(wfx_vst3_parameter *parameter, double value)
{
    parameter->update = value;
    parameter->owner->has_updates = true;
}

static v3_result query_queue(void *queue, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(queue, v3_param_value_queue_iid, iid, out);
}

static v3_result query_list(void *list, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(list, v3_param_changes_iid, iid, out);
}

/* What the processor reads. */

static v3_param_id input_id(void *queue)
{
    return OWNER(queue, wfx_vst3_parameter, input)->id;
}

static int32_t count_points(void *queue)
{
    return OWNER(queue, wfx_vst3_parameter, input)->point_count;
}

static v3_result get_point(void *queue, int32_t index, int32_t *frame, double *value)
{
    if (index < 0 || index >= count_points(queue))
        return V3_FALSE;
    const wfx_vst3_point *point = OWNER(queue, wfx_vst3_parameter, input)->first;
    for (; index > 0; index--)
        point = point->next;
    *frame = point->frame;
    *value = point->value;
    return V3_OK;
}

static int32_t count_queues(void *list)
{
    return (int32_t)OWNER(list, wfx_vst3_parameters, input)->changed_count;
}

static struct v3_param_value_queue **get_queue(void *list, int32_t index)
{
    if (index < 0 || index >= count_queues(list))
        return NULL;
    return (void *)&OWNER(list, wfx_vst3_parameters, input)->changed[index]->input;
}

/* What it writes. Only the latest value is kept, so this list always reads as empty. */

static v3_param_id output_id(void *queue)
{
    return OWNER(queue, wfx_vst3_parameter, output)->id;
}

static int32_t count_none(void *self)
{
    (void)self;
    return 0;
}

static v3_result get_no_point(void *queue, int32_t index, int32_t *frame, double *value)
{
    (void)queue, (void)index;
    *frame = 0;
    *value = 0;
    return V3_FALSE;
}

static struct v3_param_value_queue **get_no_queue(void *list, int32_t index)
{
    (void)list, (void)index;
    return NULL;
}

static v3_result add_point(void *queue, int32_t frame, double value, int32_t *index)
{
    (void)frame;
    leave_news(OWNER(queue, wfx_vst3_parameter, output), value);
    if (index)
        *index = 0;
    return V3_OK;
}

static struct v3_param_value_queue **add_queue(void *list, const v3_param_id *id, int32_t *index)
{
    wfx_vst3_parameter *parameter = find(OWNER(list, wfx_vst3_parameters, output), *id);
    if (index)
        *index = 0;
    return parameter ? (void *)&parameter->output : NULL;
}

/* The processor may not add to its input. */

static v3_result refuse_point(void *queue, int32_t frame, double value, int32_t *index)
{
    (void)queue, (void)frame, (void)value;
    *index = 0;
    return V3_FALSE;
}

static struct v3_param_value_queue **refuse_queue(void *list, const v3_param_id *id, int32_t *index)
{
    (void)list, (void)id;
    *index = 0;
    return NULL;
}

/* Releases of the headers differ in whether `id` is const. */
#define ADDS_QUEUE(function) \
    .add_param_data = (__typeof__(((struct v3_param_changes *)0)->add_param_data))(function)

wfx_status wfx_vst3_parameters_init(wfx_vst3_parameters *self,
                                    struct v3_edit_controller **controller, wfx_error *err)
{
    static const struct v3_param_value_queue INPUT_QUEUE = {
        WFX_VST3_UNCOUNTED(query_queue), .get_param_id = input_id, .get_point_count = count_points,
        .get_point = get_point, .add_point = refuse_point};
    static const struct v3_param_value_queue OUTPUT_QUEUE = {
        WFX_VST3_UNCOUNTED(query_queue), .get_param_id = output_id, .get_point_count = count_none,
        .get_point = get_no_point, .add_point = add_point};
    static const struct v3_param_changes INPUT = {
        WFX_VST3_UNCOUNTED(query_list), .get_param_count = count_queues,
        .get_param_data = get_queue, ADDS_QUEUE(refuse_queue)};
    static const struct v3_param_changes OUTPUT = {
        WFX_VST3_UNCOUNTED(query_list), .get_param_count = count_none,
        .get_param_data = get_no_queue, ADDS_QUEUE(add_queue)};
    self->input = &INPUT;
    self->output = &OUTPUT;

    const int32_t stated = controller ? (*controller)->get_parameter_count(controller) : 0;
    const size_t most = stated > 0 ? (size_t)stated : 0;
    self->all = calloc(most + 1, sizeof *self->all);
    self->changed = calloc(most + 1, sizeof(wfx_vst3_parameter *));
    self->points = calloc(most + WFX_MAX_BLOCK_EVENTS, sizeof *self->points);
    if (!self->all || !self->changed || !self->points)
        return wfx_out_of_memory(err);
    size_t count = 0;
    for (int32_t i = 0; i < stated; i++) {
        struct v3_param_info info = {0};
        if ((*controller)->get_parameter_info(controller, i, &info) == V3_OK)
            self->all[count++] = (wfx_vst3_parameter){&INPUT_QUEUE,  &OUTPUT_QUEUE, self,
                                                      info.param_id, .edit = NAN,   .update = NAN};
    }
    qsort(self->all, count, sizeof *self->all, by_id);
    self->count = count;
    return WFX_OK;
}

void wfx_vst3_parameters_release(wfx_vst3_parameters *self)
{
    free(self->all);
    free(self->changed);
    free(self->points);
}

void wfx_vst3_parameters_edit(wfx_vst3_parameters *self, v3_param_id id, double value)
{
    wfx_vst3_parameter *parameter = find(self, id);
    if (!parameter)
        return;
    parameter->edit = value;
    self->has_edits = true;
}

static void add_change(wfx_vst3_parameters *self, wfx_vst3_parameter *parameter, int32_t frame,
                       double value)
{
    if (parameter->point_count > 0 && parameter->last->frame == frame) {
        parameter->last->value = value;
        return;
    }
    wfx_vst3_point *point = &self->points[self->point_count++];
    *point = (wfx_vst3_point){frame, .value = value};
    if (parameter->point_count++ == 0) {
        self->changed[self->changed_count++] = parameter;
        parameter->first = point;
    } else {
        parameter->last->next = point;
    }
    parameter->last = point;
}

static bool take_edit(wfx_vst3_parameters *self, wfx_vst3_parameter *parameter)
{
    const double value = atomic_exchange(&parameter->edit, NAN);
    if (!isnan(value))
        add_change(self, parameter, 0, value);
    return !isnan(value);
}

void wfx_vst3_parameters_begin(wfx_vst3_parameters *self)
{
    while (self->changed_count > 0)
        self->changed[--self->changed_count]->point_count = 0;
    self->point_count = 0;
    if (!self->has_edits)
        return;
    /* A new program would undo the other edits, so they wait for the next run. */
    wfx_vst3_parameter *program = find(self, self->program);
    if (program && take_edit(self, program))
        return;
    self->has_edits = false;
    for (wfx_vst3_parameter *each = self->all; each < self->all + self->count; each++)
        take_edit(self, each);
}

void wfx_vst3_parameters_change(wfx_vst3_parameters *self, v3_param_id id, uint32_t frame,
                                double value)
{
    wfx_vst3_parameter *parameter = find(self, id);
    if (!parameter)
        return;
    add_change(self, parameter, (int32_t)frame, value);
    leave_news(parameter, value);
}

/* Some plugins keep their programs in the controller alone, so what one changes there is passed on.
 * A value that the processor has been given since then is kept. */
static void tell_controller(wfx_vst3_parameters *self, struct v3_edit_controller **controller,
                            v3_param_id id, double value)
{
    wfx_vst3_parameter *const end = self->all + (id == self->program ? self->count : 0);
    for (wfx_vst3_parameter *each = self->all; each < end; each++)
        each->before_program = (*controller)->get_parameter_normalised(controller, each->id);
    (*controller)->set_parameter_normalised(controller, id, value);
    for (wfx_vst3_parameter *each = self->all; each < end; each++) {
        const double after = (*controller)->get_parameter_normalised(controller, each->id);
        if (each->id != id && after != each->before_program && isnan(each->update))
            wfx_vst3_parameters_edit(self, each->id, after);
    }
}

void wfx_vst3_parameters_set(wfx_vst3_parameters *self, struct v3_edit_controller **controller,
                             v3_param_id id, double value)
{
    tell_controller(self, controller, id, value);
    wfx_vst3_parameters_edit(self, id, value);
}

static void pass_news(wfx_vst3_parameter *parameter, struct v3_edit_controller **controller)
{
    if (parameter && !isnan(parameter->update))
        tell_controller(parameter->owner, controller, parameter->id,
                        atomic_exchange(&parameter->update, NAN));
}

void wfx_vst3_parameters_update(wfx_vst3_parameters *self, struct v3_edit_controller **controller)
{
    if (!atomic_exchange(&self->has_updates, false))
        return;
    pass_news(find(self, self->program), controller);
    for (size_t i = 0; i < self->count; i++)
        pass_news(&self->all[i], controller);
}
