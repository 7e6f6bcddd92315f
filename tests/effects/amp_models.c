#include "tests/effects/amp_models.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ARRAYS = 3, MAX_LAYERS = 23 };

typedef struct array_shape {
    int channels, head_taps;
    bool head_bias;
    const char *activation;                      /* NULL for each in turn */
    int dilations[MAX_LAYERS], taps[MAX_LAYERS]; /* each up to its first 0; taps repeat */
} array_shape;

#define A1_LAYERS "Tanh", {1, 2, 4, 8, 16, 32, 64, 128, 256, 512}, .taps = {3}
#define A2_RUN 1, 3, 7, 17, 41, 101, 239
#define A2_TAPS 6, 6, 6, 6, 6, 6, 6
#define A2_LAYERS \
    "LeakyReLU", {A2_RUN, A2_RUN, 1, 13, A2_RUN}, .taps = {A2_TAPS, A2_TAPS, 15, 15, A2_TAPS}

static const struct {
    const char *name;
    array_shape arrays[MAX_ARRAYS];
    int linear_taps, hidden, lstm_layers;
} shapes[TEST_AMP_SHAPES] = {
    {"a1-standard", .arrays = {{16, 1, false, A1_LAYERS}, {8, 1, true, A1_LAYERS}}},
    {"a2-full", .arrays = {{8, 16, true, A2_LAYERS}}},
    {"a2-lite", .arrays = {{3, 16, true, A2_LAYERS}}},
    {"tiny", .arrays = {{2, 1, true, "Tanh", {1, 5, 70}, {3}}}},
    {"odd", .arrays = {{5, 3, true, NULL, {3, 1, 130, 9, 2, 65, 1}, {2, 1, 4, 7, 3}},
                       {1, 1, false, "Softsign", {11}, {5}},
                       {7, 21, false, NULL, {1, 333, 6}, {9, 2}}}},
    {"wide", .arrays = {{37, 2, false, "Tanh", {1, 19}, {2, 3}}, {18, 1, true, "ReLU", {4}, {3}}}},
    {"linear", .linear_taps = 301},
    {"lstm", .hidden = 16, .lstm_layers = 1},
    {"deep-lstm", .hidden = 5, .lstm_layers = 3},
};

typedef struct generator {
    unsigned short random[3];
    json_t *weights;
} generator;

static void add(generator *self, int count, double rms)
{
    for (int i = 0; i < count; i++)
        json_array_append_new(self->weights,
                              json_real((float)(rms * sqrt(3) * (2 * erand48(self->random) - 1))));
}

/* Rows of random signs, which multiply the level by `gain` even where they are short. */
static void add_matrix(generator *self, int rows, int columns, double gain)
{
    for (int i = 0; i < rows * columns; i++) {
        const double size = (0.5 + erand48(self->random)) * gain / sqrt(columns);
        json_array_append_new(self->weights,
                              json_real((float)(erand48(self->random) < 0.5 ? size : -size)));
    }
}

static json_t *make_array(generator *self, const array_shape *shape, int inputs, int outputs,
                          double input_gain)
{
    static const char *const in_turn[] = {"Tanh", "SiLU",     "Hardtanh", "Sigmoid",
                                          "ReLU", "Softsign", "LeakyReLU"};
    json_t *dilations = json_array(), *taps = json_array(), *activations = json_array();
    const int channels = shape->channels;
    int layers = 0;
    add_matrix(self, channels, inputs, input_gain);
    for (int tap = 0; layers < MAX_LAYERS && shape->dilations[layers]; layers++, tap++) {
        tap = shape->taps[tap] ? tap : 0;
        json_array_append_new(dilations, json_integer(shape->dilations[layers]));
        json_array_append_new(taps, json_integer(shape->taps[tap]));
        json_array_append_new(activations,
                              json_string(shape->activation ? shape->activation : in_turn[layers]));
        add_matrix(self, channels, channels * shape->taps[tap], 1);
        add(self, channels, 0.1);
        add_matrix(self, channels, 1, 2);
        add_matrix(self, channels, channels, 0.35);
        add(self, channels, 0.03);
    }
    add_matrix(self, outputs, channels * shape->head_taps, 1 / sqrt(layers));
    add(self, shape->head_bias ? outputs : 0, 0.05);
    return json_pack("{si si si so so so s{si si sb}}", "input_size", inputs, "condition_size", 1,
                     "channels", channels, "dilations", dilations, "kernel_sizes", taps,
                     "activation", activations, "head", "out_channels", outputs, "kernel_size",
                     shape->head_taps, "bias", shape->head_bias);
}

static json_t *make_wavenet(generator *self, const array_shape *arrays)
{
    const double scale = 0.25;
    json_t *list = json_array();
    for (int i = 0; i < MAX_ARRAYS && arrays[i].channels; i++) {
        const bool is_last = i + 1 == MAX_ARRAYS || !arrays[i + 1].channels;
        json_array_append_new(list, make_array(self, &arrays[i], i ? arrays[i - 1].channels : 1,
                                               is_last ? 1 : arrays[i + 1].channels, i ? 0.8 : 3));
    }
    json_array_append_new(self->weights, json_real(scale));
    return json_pack("{so sf}", "layers", list, "head_scale", scale);
}

static json_t *make_lstm(generator *self, int hidden, int layers)
{
    for (int layer = 0; layer < layers; layer++) {
        for (int row = 0; row < 4 * hidden; row++) {
            add_matrix(self, 1, layer ? hidden : 1, layer ? 2 : 4);
            add_matrix(self, 1, hidden, 0.7);
        }
        add(self, 4 * hidden + 2 * hidden, 0.3);
    }
    add_matrix(self, 1, hidden, 1);
    add(self, 1, 0.05);
    return json_pack("{si si si}", "input_size", 1, "hidden_size", hidden, "num_layers", layers);
}

static json_t *make_linear(generator *self, int taps)
{
    add_matrix(self, 1, taps, 1);
    add(self, 1, 0.05);
    return json_pack("{si sb}", "receptive_field", taps, "bias", true);
}

static json_t *make_file(test_amp_shape shape, uint64_t seed)
{
    generator self = {{(unsigned short)shape, (unsigned short)seed, (unsigned short)(seed >> 16)},
                      json_array()};
    const int hidden = shapes[shape].hidden, taps = shapes[shape].linear_taps;
    json_t *config = hidden ? make_lstm(&self, hidden, shapes[shape].lstm_layers)
                     : taps ? make_linear(&self, taps)
                            : make_wavenet(&self, shapes[shape].arrays);
    const char *architecture = hidden ? "LSTM" : taps ? "Linear" : "WaveNet";
    return json_pack("{ss ss so so si s{si}}", "version", "0.7.0", "architecture", architecture,
                     "config", config, "weights", self.weights, "sample_rate", 48000, "metadata",
                     "loudness", TEST_AMP_LOUDNESS_DB);
}

const char *test_amp_name(test_amp_shape shape)
{
    return shapes[shape].name;
}

bool test_amp_write(test_amp_shape shape, uint64_t seed, const char *path)
{
    json_t *file = make_file(shape, seed);
    const bool written = json_dump_file(file, path, JSON_REAL_PRECISION(9)) == 0;
    json_decref(file);
    return written;
}

wfx_nam *test_amp_make(test_amp_shape shape, uint64_t seed)
{
    json_t *file = make_file(shape, seed);
    wfx_nam *nam;
    wfx_error err;
    if (wfx_nam_of_json(file, 1, &nam, &err) != WFX_OK) {
        fprintf(stderr, "%s: %s\n", test_amp_name(shape), err.message);
        abort();
    }
    json_decref(file);
    return nam;
}
