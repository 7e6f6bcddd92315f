#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/amp/architectures.h"

static const json_t *for_layer(const json_t *one_or_list, size_t layer)
{
    return json_is_array(one_or_list) ? json_array_get(one_or_list, layer) : one_or_list;
}

/* A member that is one value for all layers, or a list with a value for each. */
static const json_t *per_layer(wfx_nam_reader *reader, const json_t *array, const char *key,
                               size_t layer_count)
{
    const json_t *value = wfx_nam_member(array, key);
    if (json_is_array(value) && json_array_size(value) != layer_count)
        wfx_nam_damaged(reader, "'%s' has %zu entries for %zu layers", key, json_array_size(value),
                        layer_count);
    return value;
}

static float read_slope(wfx_nam_reader *reader, const json_t *activation)
{
    const json_t *slope = wfx_nam_member(activation, "negative_slope");
    const json_t *slopes = slope ? NULL : wfx_nam_member(activation, "negative_slopes");
    if (!slope && !slopes)
        return 0.01f;
    if (slopes)
        slope = json_array_get(slopes, 0);
    for (size_t i = 1; i < json_array_size(slopes); i++)
        if (!json_equal(slope, json_array_get(slopes, i)))
            wfx_nam_lacks(reader, "PReLU with a slope for each channel ('negative_slopes')");
    if (json_is_number(slope) && fabs(json_number_value(slope)) <= FLT_MAX)
        return (float)json_number_value(slope);
    wfx_nam_damaged(reader, "'negative_slope' is not a finite number");
    return 0;
}

static void read_activation(wfx_nam_reader *reader, const json_t *value, wfx_wavenet_layer *layer)
{
    static const struct {
        const char *name;
        unsigned activation;
        bool has_slope;
    } known[] = {
        {"Tanh", ACTIVATION_TANH, false},         {"ReLU", ACTIVATION_LEAKY, false},
        {"LeakyReLU", ACTIVATION_LEAKY, true},    {"PReLU", ACTIVATION_LEAKY, true},
        {"Hardtanh", ACTIVATION_HARDTANH, false}, {"Sigmoid", ACTIVATION_SIGMOID, false},
        {"SiLU", ACTIVATION_SILU, false},         {"Softsign", ACTIVATION_SOFTSIGN, false},
    };
    const char *name =
        json_string_value(json_is_object(value) ? json_object_get(value, "type") : value);
    if (!name) {
        wfx_nam_damaged(reader, "an 'activation' has no name");
        return;
    }
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(name, known[i].name) != 0)
            continue;
        layer->activation = known[i].activation;
        layer->slope = known[i].has_slope ? read_slope(reader, value) : 0;
        wfx_nam_only(reader, value, "min_val", -1);
        wfx_nam_only(reader, value, "max_val", 1);
        return;
    }
    wfx_nam_lacks(reader, "the activation '%.64s'", name);
}

/* A block is a switch, or an object that is active unless it says otherwise. */
static bool is_active(const json_t *block)
{
    return block && !json_is_false(block) && !json_is_false(json_object_get(block, "active"));
}

static void refuse_extensions(wfx_nam_reader *reader, const json_t *config,
                              const wfx_wavenet_array *array)
{
    static const char *const blocks[] = {
        "gated",
        "head1x1",
        "conv_pre_film",
        "conv_post_film",
        "input_mixin_pre_film",
        "input_mixin_post_film",
        "activation_pre_film",
        "activation_post_film",
        "layer1x1_post_film",
        "head1x1_post_film",
    };
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        if (is_active(wfx_nam_member(config, blocks[i])))
            wfx_nam_lacks(reader, "'%s'", blocks[i]);

    const json_t *modes = per_layer(reader, config, "gating_mode", array->layer_count);
    for (size_t i = 0; modes && i < array->layer_count; i++) {
        const char *mode = json_string_value(for_layer(modes, i));
        if (!mode)
            wfx_nam_damaged(reader, "a 'gating_mode' has no name");
        else if (strcmp(mode, "none") != 0)
            wfx_nam_lacks(reader, "the 'gating_mode' '%.64s'", mode);
    }
    if (json_string_length(json_object_get(wfx_nam_member(config, "slimmable"), "method")))
        wfx_nam_lacks(reader, "'slimmable' slicing of channels");

    const json_t *mix = wfx_nam_member(config, "layer1x1");
    if (mix && !is_active(mix))
        wfx_nam_lacks(reader, "layers without 'layer1x1'");
    wfx_nam_only(reader, mix, "groups", 1);
    wfx_nam_only(reader, config, "groups_input", 1);
    wfx_nam_only(reader, config, "groups_input_mixin", 1);
    wfx_nam_only(reader, config, "bottleneck", array->channels);
    wfx_nam_only(reader, config, "condition_size", 1);
    wfx_nam_only(reader, wfx_nam_member(config, "head"), "head_dilation", 1);
}

static void read_layers(wfx_nam_reader *reader, const json_t *config, wfx_wavenet_array *array)
{
    const char *taps_key = wfx_nam_member(config, "kernel_sizes") ? "kernel_sizes" : "kernel_size";
    const json_t *taps = per_layer(reader, config, taps_key, array->layer_count);
    const json_t *activations = per_layer(reader, config, "activation", array->layer_count);
    const json_t *dilations = json_object_get(config, "dilations");
    const uint64_t channels = array->channels;
    for (size_t i = 0; i < array->layer_count && reader->status == WFX_OK; i++) {
        wfx_wavenet_layer *layer = &array->layers[i];
        layer->taps = wfx_nam_whole(reader, for_layer(taps, i), taps_key, WFX_AMP_MAX_FRAMES);
        layer->dilation =
            wfx_nam_whole(reader, for_layer(dilations, i), "dilations", WFX_AMP_MAX_FRAMES);
        read_activation(reader, for_layer(activations, i), layer);
        layer->convolution = wfx_nam_take_factors(reader, channels * channels * layer->taps);
        layer->bias = wfx_nam_take(reader, channels);
        layer->input_weights = wfx_nam_take_factors(reader, channels);
        layer->mix = wfx_nam_take_factors(reader, channels * channels);
        layer->mix_bias = wfx_nam_take(reader, channels);
    }
}

static void read_head(wfx_nam_reader *reader, const json_t *config, wfx_wavenet_array *array)
{
    const json_t *head = wfx_nam_member(config, "head");
    array->head_outputs = head ? wfx_nam_count(reader, head, "out_channels", WFX_AMP_MAX_WIDTH)
                               : wfx_nam_count(reader, config, "head_size", WFX_AMP_MAX_WIDTH);
    array->head_taps = head ? wfx_nam_count(reader, head, "kernel_size", WFX_AMP_MAX_FRAMES) : 1;
    array->head = wfx_nam_take_factors(reader, (uint64_t)array->head_outputs * array->channels *
                                                   array->head_taps);
    if (wfx_nam_switch(reader, head ? head : config, head ? "bias" : "head_bias"))
        array->head_bias = wfx_nam_take(reader, array->head_outputs);
}

/* `before` is NULL for the first. */
static void read_array(wfx_nam_reader *reader, const json_t *config,
                       const wfx_wavenet_array *before, wfx_wavenet_array *array)
{
    array->inputs = wfx_nam_count(reader, config, "input_size", WFX_AMP_MAX_WIDTH);
    array->channels = wfx_nam_count(reader, config, "channels", WFX_AMP_MAX_WIDTH);
    array->layer_count = json_array_size(json_object_get(config, "dilations"));
    if (array->layer_count == 0)
        wfx_nam_damaged(reader, "'dilations' is not a list with a number for each layer");
    refuse_extensions(reader, config, array);
    if (!before)
        wfx_nam_only(reader, config, "input_size", 1);
    else if (array->inputs != before->channels || array->channels != before->head_outputs)
        wfx_nam_damaged(reader,
                        "an array of %u inputs and %u channels follows one of %u channels and "
                        "%u head outputs",
                        array->inputs, array->channels, before->channels, before->head_outputs);
    array->layers = wfx_nam_allocate(reader, array->layer_count, sizeof *array->layers);
    if (!array->layers)
        return;
    array->rechannel = wfx_nam_take_factors(reader, (uint64_t)array->channels * array->inputs);
    read_layers(reader, config, array);
    read_head(reader, config, array);
}

/* The head of each array looks back over the sum, which holds the head of the array before. */
static void measure_history(wfx_nam_reader *reader, wfx_wavenet *net)
{
    uint64_t layer_frames = 0, frames = 0, samples = 0;
    for (const wfx_wavenet_array *array = net->arrays; array < net->arrays + net->array_count;
         array++) {
        uint64_t own_frames = 0;
        for (size_t i = 0; i < array->layer_count; i++)
            own_frames += (uint64_t)(array->layers[i].taps - 1) * array->layers[i].dilation;
        layer_frames += own_frames;
        frames = wfx_max(frames, layer_frames) + array->head_taps - 1;
        samples += (own_frames + array->head_taps - 1) * array->channels;
    }
    wfx_nam_limit(reader, frames + 1, WFX_AMP_MAX_FRAMES, "frames of receptive field");
    wfx_nam_limit(reader, samples, WFX_AMP_MAX_HISTORY, "samples of history in its layers");
    net->history_frames = (uint32_t)frames;
}

void wfx_nam_read_wavenet(wfx_nam_reader *reader, const json_t *config)
{
    if (wfx_nam_member(config, "condition_dsp"))
        wfx_nam_lacks(reader, "'condition_dsp'");
    if (wfx_nam_member(config, "head"))
        wfx_nam_lacks(reader, "a 'head' after its last array");
    const json_t *arrays = json_object_get(config, "layers");
    const size_t count = json_array_size(arrays);
    if (count == 0)
        wfx_nam_damaged(reader, "'layers' is not a list of arrays of layers");
    size_t layer_count = 0;
    for (size_t i = 0; i < count; i++)
        layer_count += json_array_size(json_object_get(json_array_get(arrays, i), "dilations"));
    wfx_nam_limit(reader, layer_count, WFX_AMP_MAX_LAYERS, "layers");

    wfx_wavenet *net = &reader->model->wavenet;
    net->arrays = wfx_nam_allocate(reader, count, sizeof *net->arrays);
    if (!net->arrays)
        return;
    net->array_count = count;
    for (size_t i = 0; i < count; i++)
        read_array(reader, json_array_get(arrays, i), i ? &net->arrays[i - 1] : NULL,
                   &net->arrays[i]);
    if (net->arrays[count - 1].head_outputs != 1)
        wfx_nam_lacks(reader, "%u output channels", net->arrays[count - 1].head_outputs);
    /* The file's head_scale is not what the official engine plays. */
    net->scale = wfx_nam_take_one(reader);
    if (reader->status == WFX_OK)
        measure_history(reader, net);
}

/* The file has an impulse response, newest tap first, and perhaps a bias. They are replaced with
 * the weights of the WaveNet that does the same. */
void wfx_nam_read_linear(wfx_nam_reader *reader, const json_t *config)
{
    wfx_amp_model *model = reader->model;
    const uint32_t taps = wfx_nam_count(reader, config, "receptive_field", WFX_AMP_MAX_FRAMES);
    const float *response = wfx_nam_take_factors(reader, taps);
    const float bias = wfx_nam_switch(reader, config, "bias") ? wfx_nam_take_one(reader) : 0;
    if (reader->weights_taken != model->weight_count)
        return;

    enum { BIAS, INPUT_WEIGHT, MIX, MIX_BIAS, HEAD, SCALE, AFTER_TAPS };
    const size_t count = 1 + (size_t)taps + AFTER_TAPS;
    wfx_wavenet_array *array = model->wavenet.arrays = wfx_nam_allocate(reader, 1, sizeof *array);
    if (!array)
        return;
    model->wavenet = (wfx_wavenet){1, array, .scale = 1, .history_frames = taps - 1};
    wfx_wavenet_layer *layer = array->layers = wfx_nam_allocate(reader, 1, sizeof *layer);
    float *weights = wfx_nam_allocate(reader, count, sizeof *weights);
    if (!weights)
        return;

    float *after = weights + 1 + taps;
    weights[0] = after[HEAD] = after[SCALE] = 1;
    after[BIAS] = bias;
    for (size_t i = 0; i < taps; i++)
        weights[taps - i] = response[i];
    free(model->weights);
    model->weights = weights;
    reader->weights_taken = model->weight_count = count;
    *array = (wfx_wavenet_array){1, 1, weights, 1, layer, 1, 1, .head = after + HEAD};
    *layer = (wfx_wavenet_layer){.taps = taps,
                                 .dilation = 1,
                                 .activation = ACTIVATION_LEAKY,
                                 .slope = 1,
                                 .convolution = weights + 1,
                                 .bias = after + BIAS,
                                 .input_weights = after + INPUT_WEIGHT,
                                 .mix = after + MIX,
                                 .mix_bias = after + MIX_BIAS};
}
