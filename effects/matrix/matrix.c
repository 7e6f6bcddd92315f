/* Each output is a weighted sum of the inputs, with a row of signed gains for each. */
#include <stdlib.h>

#include "effects/matrix/copy.h"

static const wfx_param row = {
    .name = "row",
    .help = "the linear gain from each input to one output; repeat it for each output",
    .type = WFX_PARAM_ROWS,
    .min = -1000,
    .max = 1000,
};

static wfx_status open_matrix(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    const wfx_value *rows = opening->values;
    const uint32_t inputs = opening->input.channels;
    if (rows->width != inputs)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "each row has %zu gain%s, and the sound has %u channel%s here; give a row "
                        "one gain for each channel%s",
                        rows->width, rows->width == 1 ? "" : "s", inputs, inputs == 1 ? "" : "s",
                        rows->width < inputs ? ", or choose channels with on=" : "");
    size_t count = 0;
    for (size_t i = 0; i < rows->count * inputs; i++)
        count += rows->numbers[i] != 0;
    shape->outputs = (uint32_t)rows->count;
    shape->routes = true;
    shape->held_bytes = sizeof(wfx_copy) + count * sizeof(wfx_copy_term);
    wfx_copy *self = *effect = calloc(1, shape->held_bytes);
    if (self)
        self->delay_frames = calloc(inputs, sizeof *self->delay_frames);
    if (!self || !self->delay_frames)
        return wfx_out_of_memory(err);
    self->inputs = inputs;
    for (uint32_t i = 0; i < rows->count * inputs; i++)
        if (rows->numbers[i] != 0)
            self->terms[self->term_count++] =
                (wfx_copy_term){i % inputs, i / inputs, rows->numbers[i]};
    return WFX_OK;
}

const wfx_descriptor wfx_effect_matrix = {
    .name = "matrix",
    .summary = "Mixes channels by a matrix of signed gains",
    .params = &row,
    .param_count = 1,
    .open = open_matrix,
    .close = wfx_copy_close,
    .reference = &wfx_copy_reference,
    .cpu = &wfx_copy_cpu,
};
