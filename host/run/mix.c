#include "host/run/mix.h"

#include "host/graph/instance.h"

typedef struct mix_node {
    wfx_node node;
    wfx_ramp gains[2];
    bool in_order; /* with the side silent, the rows copy `in` */
    wfx_mix_rows table;
    mix_row rows[];
} mix_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    mix_node *self = (mix_node *)node;
    self->in_order = node->inputs == node->outputs;
    for (uint32_t channel = 0; channel < node->outputs; channel++)
        self->in_order = self->in_order && self->rows[channel].a_channel == (int)channel;
    if (!wfx_backend_is_gpu(node->site.backend))
        return WFX_OK;
    wfx_gpu *gpu = &wfx_node_device(node)->gpu;
    const size_t bytes = node->outputs * sizeof *self->rows;
    const wfx_status status = gpu->allocate(gpu, bytes, &self->table.on_gpu, err);
    return status == WFX_OK ? gpu->write(gpu, self->table.on_gpu, 0, self->rows, bytes, err)
                            : status;
}

static wfx_term term_of(wfx_bus bus, const wfx_ramp *gain)
{
    const int64_t last = (int64_t)gain->frames_left - 1;
    return (wfx_term){bus, gain->end, gain->step, last, last > 0 ? last : 0};
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    mix_node *self = (mix_node *)node;
    const wfx_status status =
        wfx_mix(node, call, &self->table, call->out, term_of(call->in, &self->gains[0]),
                term_of(call->side, &self->gains[1]), call->frames);
    wfx_ramp_advance(&self->gains[0], call->frames);
    wfx_ramp_advance(&self->gains[1], call->frames);
    return status;
}

static void stop(wfx_node *node)
{
    wfx_node_release_bus(node, (wfx_bus){WFX_DOMAIN_GPU, .gpu = ((mix_node *)node)->table.on_gpu});
}

static void glide(wfx_node *node, const wfx_event *event)
{
    wfx_ramp_aim(&((mix_node *)node)->gains[event->param],
                 wfx_level_gain(&(wfx_value){event->word, .number = event->number}),
                 event->glide_frames);
}

static bool passes(const wfx_node *node)
{
    const mix_node *self = (const mix_node *)node;
    return self->in_order && self->gains[0].end == 1 && self->gains[1].end == 0 &&
           self->gains[0].frames_left == 0 && self->gains[1].frames_left == 0;
}

wfx_node *wfx_mix_node(wfx_site site, wfx_mix_request request, mix_row **rows)
{
    static const wfx_node_class class = {start, process, stop, .glide = glide, .passes = passes};
    site.quantum_frames = 1;
    mix_node *self =
        wfx_node_create(sizeof *self + request.outputs * sizeof(mix_row), &class, site, NULL);
    if (!self)
        return NULL;
    self->gains[0].end = request.gains[0];
    self->gains[1].end = request.gains[1];
    self->table.rows = *rows = self->rows;

    wfx_node *node = &self->node;
    node->inputs = request.inputs;
    node->side_inputs = request.side_inputs;
    node->outputs = request.outputs;
    node->queues = request.takes_events ? &node->events : NULL;
    return node;
}
