/* The plate reverb's parameters. */
#include <math.h>
#include <stdlib.h>

#include "effects/plate/paths.h"

enum {
    MODES = WFX_REVERB_PARAM_COUNT,
    LENGTH,
    BREADTH,
    THICKNESS,
    MATERIAL,
    LEFT_DRIVER,
    RIGHT_DRIVER = LEFT_DRIVER + 2,
    LEFT_PICKUP = RIGHT_DRIVER + 2,
    RIGHT_PICKUP = LEFT_PICKUP + 2,
};

static const char *const material_names[] = {"steel", "aluminium", "brass", "gold", NULL};
static const wfx_plate_material materials[] = {
    {200e9, 0.30, 7850}, {69e9, 0.33, 2700}, {105e9, 0.34, 8500}, {79e9, 0.42, 19300}};

/* clang-format off */
#define NUMBER_PARAM(key, text, least, most, own_fallback)                                       \
    {.name = (key), .help = (text), .type = WFX_PARAM_NUMBER, .min = (least), .max = (most),     \
     .fallback = (own_fallback)}

/* Nothing moves at the very edge. */
#define POINT_PARAMS(key, what, x, y)                                                            \
    NUMBER_PARAM(key "_x", "the place of the " what ", as a fraction of the length", 0.02, 0.98, x), \
    NUMBER_PARAM(key "_y", "the same across the breadth", 0.02, 0.98, y)
/* clang-format on */

static const wfx_param params[] = {
    WFX_REVERB_PARAMS(NULL, "2s"),
    {.name = "modes",
     .help = "resizes the plate until this many modes lie below 20 kHz",
     .type = WFX_PARAM_INTEGER,
     .min = 100,
     .max = WFX_PLATE_MAX_MODES,
     .words = wfx_auto_words,
     .fallback = "auto"},
    NUMBER_PARAM("length", "of the plate, in metres", 0.1, 50, "2"),
    NUMBER_PARAM("breadth", "of the plate, in metres", 0.1, 50, "1"),
    NUMBER_PARAM("thickness", "of the plate, in millimetres", 0.01, 10, "0.5"),
    {.name = "material",
     .help = "what the plate is made of",
     .type = WFX_PARAM_CHOICE,
     .words = material_names,
     .fallback = "steel"},
    /* Simple fractions, or places that mirror each other, would silence whole families of modes. */
    POINT_PARAMS("left_driver", "left input's driver", "0.371", "0.443"),
    POINT_PARAMS("right_driver", "right input's driver", "0.587", "0.619"),
    POINT_PARAMS("left_pickup", "left pickup", "0.137", "0.713"),
    POINT_PARAMS("right_pickup", "right pickup", "0.823", "0.239"),
};

static wfx_plate_point point_at(const wfx_value *values)
{
    return (wfx_plate_point){values[0].number, values[1].number};
}

static wfx_status choose_sheet(const wfx_value *values, wfx_plate_sheet *sheet, wfx_error *err)
{
    *sheet = (wfx_plate_sheet){values[LENGTH].number, values[BREADTH].number,
                               values[THICKNESS].number / 1000, materials[values[MATERIAL].word]};
    if (values[MODES].word == WFX_NO_WORD) {
        *sheet = wfx_plate_resize(*sheet, (size_t)values[MODES].number);
        return WFX_OK;
    }
    const size_t modes = wfx_plate_count_modes(sheet, WFX_PLATE_TOP_HZ);
    if (modes > WFX_PLATE_MAX_MODES)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the plate has %zu modes, and the most is %d; make it smaller or thicker",
                        modes, WFX_PLATE_MAX_MODES);
    return WFX_OK;
}

static wfx_status open_plate(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    wfx_plate *plate = *effect = malloc(sizeof *plate);
    if (!plate)
        return wfx_out_of_memory(err);
    *plate = (wfx_plate){
        .drivers = {point_at(values + LEFT_DRIVER), point_at(values + RIGHT_DRIVER)},
        .pickups = {point_at(values + LEFT_PICKUP), point_at(values + RIGHT_PICKUP)},
        .decay = wfx_decay_of(values),
        .width = wfx_width_of(values),
        .rate_hz = input.rate_hz,
        .predelay_frames = wfx_predelay_frames(values, input.rate_hz),
        .seed = (uint32_t)values[WFX_REVERB_SEED].number,
    };
    plate->channels = wfx_pairing_open(opening, &plate->pairs);
    if (!plate->channels)
        return wfx_out_of_memory(err);
    wfx_status status = choose_sheet(values, &plate->sheet, err);
    if (status == WFX_OK)
        status = wfx_plate_tune(plate, err);
    if (status != WFX_OK)
        return status;

    shape->outputs = wfx_reverb_outputs(input.channels);
    shape->tail_frames =
        plate->predelay_frames + wfx_decay_tail_frames(plate->decay, input.rate_hz);
    opening->host->tell(opening->host, WFX_NOTE, "%zu modes of a %.4g x %.4g m plate",
                        plate->mode_count, plate->sheet.length_m, plate->sheet.breadth_m);
    return WFX_OK;
}

static void close_plate(void *effect)
{
    wfx_plate *plate = effect;
    free(plate->row_starts);
    free(plate->channels);
    free(plate);
}

const wfx_descriptor wfx_effect_plate = {
    .name = "plate",
    .summary = "Plate reverb, from the modes of a sheet of metal",
    .params = params,
    .param_count = sizeof params / sizeof *params,
    .wet = "-12dB",
    .dry = "0dB",
    .open = open_plate,
    .close = close_plate,
    .reference = &wfx_plate_reference,
    .cpu = &wfx_plate_cpu,
    .gpu = &wfx_plate_gpu,
    .largest_buffer = wfx_plate_largest_buffer,
    .self_tests = {&wfx_plate_self_test},
};
