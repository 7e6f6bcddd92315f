#include "effects/amp/architectures.h"

void wfx_nam_read_lstm(wfx_nam_reader *reader, const json_t *config)
{
    wfx_lstm *net = &reader->model->lstm;
    wfx_nam_only(reader, config, "input_size", 1);
    net->hidden = wfx_nam_count(reader, config, "hidden_size", WFX_AMP_MAX_WIDTH);
    net->layer_count = wfx_nam_count(reader, config, "num_layers", WFX_AMP_MAX_LAYERS);
    net->layers = wfx_nam_allocate(reader, net->layer_count, sizeof *net->layers);

    const uint64_t rows = 4 * (uint64_t)net->hidden;
    for (size_t i = 0; net->layers && i < net->layer_count; i++) {
        wfx_lstm_layer *layer = &net->layers[i];
        layer->inputs = i ? net->hidden : 1;
        layer->weights = wfx_nam_take_factors(reader, rows * (layer->inputs + net->hidden));
        layer->bias = wfx_nam_take(reader, rows);
        layer->first_h = wfx_nam_take(reader, net->hidden);
        layer->first_c = wfx_nam_take(reader, net->hidden);
    }
    net->head = wfx_nam_take_factors(reader, net->hidden);
    net->head_bias = wfx_nam_take_one(reader);
    /* Half a second, as in the official engine. */
    net->warm_up_frames = reader->model->rate_hz / 2;
}
