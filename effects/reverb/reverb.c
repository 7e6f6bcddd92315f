/* A modulated feedback delay network, with input diffusion and early reflections. */
#include <math.h>
#include <stdlib.h>

#include "effects/reverb/paths.h"

static const char *const line_counts[] = {"16", "32", "64", "128", "256", NULL};
static const char *const off_words[] = {"off", NULL};

static const wfx_param params[] = {
    WFX_REVERB_PARAMS(NULL, "2s", true),
    {.name = "size",
     .help = "the longest path between two reflections, in metres",
     .type = WFX_PARAM_NUMBER,
     .min = 5,
     .max = 80,
     .fallback = "40"},
    {.name = "lines",
     .help = "delay lines; more give a smoother tail, and cost more",
     .type = WFX_PARAM_CHOICE,
     .words = line_counts,
     .fallback = "64"},
    {.name = "modulation",
     .help = "how much the tail moves, from 0 to 1",
     .type = WFX_PARAM_NUMBER,
     .glides = true,
     .max = 1,
     .fallback = "0.7"},
    {.name = "early",
     .help = "the level of the early reflections, against the rest",
     .type = WFX_PARAM_NUMBER,
     .unit = WFX_UNIT_DB,
     .glides = true,
     .min = WFX_EARLY_LEAST_DB,
     .max = 12,
     .words = off_words,
     .fallback = "-9dB"},
};

/* A short decay shrinks the room: sound that dies within a few trips would fall in steps. */
static double size_seconds(double metres, wfx_decay decay)
{
    const double outer_seconds = fmin(decay.low_seconds, decay.high_seconds);
    return fmin(metres / WFX_SOUND_METRES_PER_SECOND,
                fmin(decay.mid_seconds / 8, outer_seconds / 4));
}

static wfx_status check_decay(const wfx_opening *opening, wfx_error *err)
{
    return wfx_decay_check(opening, opening->values[WFX_REVERB_DECAY].number, WFX_MAX_DECAY_RATIO,
                           WFX_MAX_DECAY_RATIO, err);
}

static wfx_status open_reverb(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    const wfx_decay decay = wfx_decay_of(values);
    const wfx_status status = check_decay(opening, err);
    if (status != WFX_OK)
        return status;
    wfx_reverb *reverb = *effect = malloc(sizeof *reverb);
    if (!reverb)
        return wfx_out_of_memory(err);

    const double seconds = size_seconds(values[WFX_REVERB_SIZE].number, decay);
    *reverb = (wfx_reverb){
        .rate_hz = input.rate_hz,
        .inputs = input.channels,
        .lines = (uint32_t)NETWORK_MIN_LINES << values[WFX_REVERB_LINES].word,
        .size_frames = (uint32_t)ceil(seconds * input.rate_hz),
        .seed = (uint64_t)values[WFX_REVERB_SEED].number,
        .depth = values[WFX_REVERB_MODULATION].number,
        .early_db = wfx_early_db(&values[WFX_REVERB_EARLY]),
    };
    reverb->channels = wfx_pairing_open(opening, &reverb->pairs);
    if (!reverb->channels)
        return wfx_out_of_memory(err);
    reverb->keys = wfx_reverb_keys_of(opening, reverb->pairs);
    shape->outputs = wfx_reverb_outputs(input.channels);
    shape->decay_frames = wfx_decay_tail_frames(decay, input.rate_hz);
    shape->tail_frames = reverb->keys.predelay_frames + reverb->size_frames + shape->decay_frames;
    return WFX_OK;
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    const wfx_reverb *reverb = effect;
    wfx_reverb_check_glide(&reverb->keys, opening, reverb->size_frames,
                           wfx_network_decay(reverb, wfx_decay_of(opening->values)), check);
    return check_decay(opening, err);
}

static wfx_status split(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err)
{
    const wfx_reverb *reverb = effect;
    return wfx_reverb_split(&wfx_effect_reverb, reverb, sizeof *reverb, reverb->inputs, request,
                            parts, count, err);
}

static void close_reverb(void *effect)
{
    wfx_reverb *reverb = effect;
    free(reverb->channels);
    free(reverb);
}

const wfx_descriptor wfx_effect_reverb = {
    .name = "reverb",
    .summary = "Adds the reverberation of a hall or chamber, from a feedback delay network",
    .params = params,
    .param_count = sizeof params / sizeof *params,
    .wet = "-12dB",
    .dry = "0dB",
    .open = open_reverb,
    .close = close_reverb,
    .reference = &wfx_reverb_reference,
    .cpu = &wfx_reverb_cpu,
    .gpu = &wfx_reverb_gpu,
    .check_glide = check_glide,
    .split = split,
    .largest_buffer = wfx_reverb_largest_buffer,
    .self_tests = {&wfx_reverb_self_test},
};
