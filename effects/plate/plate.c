/* The plate reverb's parameters. */
#include <math.h>
#include <stdlib.h>

#include "effects/plate/paths.h"

static const char *const material_names[] = {"steel", "aluminium", "brass", "gold", NULL};
static const wfx_plate_material materials[] = {
    {200e9, 0.30, 7850}, {69e9, 0.33, 2700}, {105e9, 0.34, 8500}, {79e9, 0.42, 19300}};

/* clang-format off */
#define NUMBER_PARAM(key, text, least, most, own_fallback)                                       \
    {.name = (key), .help = (text), .type = WFX_PARAM_NUMBER, .min = (least), .max = (most),     \
     .fallback = (own_fallback)}

/* Nothing moves at the very edge. */
#define PLACE_PARAM(key, text, own_fallback)                                                     \
    {.name = (key), .help = (text), .type = WFX_PARAM_NUMBER, .glides = true, .min = 0.02,       \
     .max = 0.98, .fallback = (own_fallback)}
#define POINT_PARAMS(key, what, x, y)                                                            \
    PLACE_PARAM(key "_x", "the place of the " what ", as a fraction of the length", x),          \
    PLACE_PARAM(key "_y", "the same across the breadth", y)
/* clang-format on */

static const wfx_param params[] = {
    WFX_REVERB_PARAMS(NULL, "2s", true),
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

static wfx_status choose_sheet(const wfx_value *values, wfx_plate_sheet *sheet, wfx_error *err)
{
    *sheet = (wfx_plate_sheet){values[WFX_PLATE_LENGTH].number, values[WFX_PLATE_BREADTH].number,
                               values[WFX_PLATE_THICKNESS].number / 1000,
                               materials[values[WFX_PLATE_MATERIAL].word]};
    if (values[WFX_PLATE_MODES].word == WFX_NO_WORD) {
        *sheet = wfx_plate_resize(*sheet, (size_t)values[WFX_PLATE_MODES].number);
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
    *plate = (wfx_plate){.rate_hz = input.rate_hz,
                         .inputs = input.channels,
                         .seed = (uint32_t)values[WFX_REVERB_SEED].number};
    for (size_t i = 0; i < MODAL_COORDINATES; i++)
        plate->points[i] = values[WFX_PLATE_POINTS + i].number;
    plate->channels = wfx_pairing_open(opening, &plate->pairs);
    if (!plate->channels)
        return wfx_out_of_memory(err);
    plate->keys = wfx_reverb_keys_of(opening, plate->pairs);
    wfx_status status = choose_sheet(values, &plate->sheet, err);
    if (status == WFX_OK)
        status = wfx_plate_list_modes(plate, err);
    if (status == WFX_OK)
        status = wfx_plate_set_loudness(plate, err);
    if (status != WFX_OK)
        return status;

    shape->outputs = wfx_reverb_outputs(input.channels);
    shape->decay_frames = wfx_decay_tail_frames(plate->keys.decay, input.rate_hz);
    shape->tail_frames = plate->keys.predelay_frames + shape->decay_frames;
    opening->host->tell(opening->host, WFX_NOTE, "%zu modes of a %.4g x %.4g m plate",
                        plate->mode_count, plate->sheet.length_m, plate->sheet.breadth_m);
    return WFX_OK;
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    (void)err;
    const wfx_plate *plate = effect;
    wfx_reverb_check_glide(&plate->keys, opening, 0, wfx_decay_of(opening->values), check);
    return WFX_OK;
}

static wfx_status split(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err)
{
    const wfx_plate *plate = effect;
    return wfx_reverb_split(&wfx_effect_plate, plate, sizeof *plate, plate->inputs, request, parts,
                            count, err);
}

static void close_plate(void *effect)
{
    wfx_plate *plate = effect;
    free(plate->row_starts);
    free(plate->probes);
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
    .check_glide = check_glide,
    .split = split,
    .largest_buffer = wfx_plate_largest_buffer,
    .self_tests = {&wfx_plate_self_test},
};
