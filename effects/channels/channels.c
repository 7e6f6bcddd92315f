/* Picks channels, then mixes them, then pans them. Each output is a weighted sum of inputs. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/effect.h>
#include <warpfx/ramp.h>

enum { PICK, MIX, PAN, PARAM_COUNT };
enum { MIX_OFF, MIX_MONO, MIX_STEREO };
enum { FLOPS_PER_TERM = 10 };

static const wfx_param params[PARAM_COUNT] = {
    [PICK] = {.name = "pick",
              .help = "the channels to keep, in their new order; 2,1 swaps and 1,1 copies",
              .type = WFX_PARAM_CHANNELS,
              .repeats = true,
              .words = (const char *const[]){"all", NULL},
              .fallback = "all"},
    [MIX] = {.name = "mix",
             .help = "mix what was picked to one channel or two",
             .type = WFX_PARAM_CHOICE,
             .words = (const char *const[]){"off", "mono", "stereo", NULL},
             .fallback = "off"},
    [PAN] = {.name = "pan",
             .help = "from -1, left, to 1, right, at constant power; mono becomes stereo",
             .type = WFX_PARAM_NUMBER,
             .glides = true,
             .min = -1,
             .max = 1,
             .words = (const char *const[]){"off", NULL},
             .fallback = "off"},
};

/* By channel count, in WAV order. A capital goes to its side at 0 dB and a small letter at -3 dB;
 * M and c do the same to both sides, and the LFE's dash goes nowhere. */
static const char *const stereo_mixes[] = {
    [1] = "M",     [2] = "LR",     [3] = "LRc",      [4] = "LRlr",
    [5] = "LRclr", [6] = "LRc-lr", [8] = "LRc-lrlr",
};

typedef struct term {
    uint32_t input, output;
    double gain;
} term;

typedef struct channels_design {
    uint32_t outputs;
    double pan;
    size_t term_count;
    term terms[]; /* sorted by output; every output has at least one */
} channels_design;

typedef struct channels {
    const channels_design *design;
    wfx_ramp pan;
} channels;

static uint32_t picked(const wfx_value *pick, uint32_t index)
{
    return pick->word == WFX_NO_WORD ? pick->channels[index] : index;
}

static wfx_status mix_to_stereo(channels_design *self, const wfx_value *pick, uint32_t count,
                                wfx_error *err)
{
    if (count >= sizeof stereo_mixes / sizeof *stereo_mixes || !stereo_mixes[count])
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "mix=stereo takes 1 to 6 channels, or 8, not %u; choose them with pick=", count);
    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < count; i++) {
            const char place = stereo_mixes[count][i];
            const bool full = place == 'M' || place == "LR"[side];
            if (full || place == 'c' || place == "lr"[side])
                self->terms[self->term_count++] =
                    (term){picked(pick, i), side, full ? 1 : M_SQRT1_2};
        }
    }
    self->outputs = 2;
    return WFX_OK;
}

static wfx_status mix(channels_design *self, const wfx_value *values, uint32_t count,
                      wfx_error *err)
{
    if (values[MIX].word == MIX_STEREO)
        return mix_to_stereo(self, &values[PICK], count, err);
    const bool mono = values[MIX].word == MIX_MONO;
    for (uint32_t i = 0; i < count; i++)
        self->terms[i] = (term){picked(&values[PICK], i), mono ? 0 : i, mono ? 1.0 / count : 1};
    self->term_count = count;
    self->outputs = mono ? 1 : count;
    return WFX_OK;
}

/* One channel becomes two of half its power. */
static wfx_status make_pair(channels_design *self, wfx_error *err)
{
    if (self->outputs > 2)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "pan takes 1 or 2 channels, not %u; add mix=stereo, or choose a pair with "
                        "on=1,2",
                        self->outputs);
    if (self->outputs == 2)
        return WFX_OK;
    for (term *left = self->terms; left < self->terms + self->term_count; left++) {
        left->gain *= M_SQRT1_2;
        left[self->term_count] = (term){left->input, 1, left->gain};
    }
    self->term_count *= 2;
    self->outputs = 2;
    return WFX_OK;
}

static wfx_status open_channels(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    const wfx_value *pick = &values[PICK];
    const uint32_t count = pick->word == WFX_NO_WORD ? (uint32_t)pick->count : input.channels;
    for (uint32_t i = 0; i < count; i++)
        if (picked(pick, i) >= input.channels)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "pick names channel %u, but the sound has %u here; count from 1 to %u",
                            picked(pick, i) + 1, input.channels, input.channels);

    channels_design *self = *effect = calloc(1, sizeof *self + 2 * sizeof(term) * count);
    if (!self)
        return wfx_out_of_memory(err);
    wfx_status status = mix(self, values, count, err);
    if (status == WFX_OK && values[PAN].word == WFX_NO_WORD) {
        self->pan = values[PAN].number;
        status = make_pair(self, err);
    }
    shape->outputs = self->outputs;
    return status;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->flops_per_frame = FLOPS_PER_TERM * (double)((const channels_design *)effect)->term_count;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    channels *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->design = effect;
    wfx_ramp_init(&self->pan, self->design->pan, setup->rate_hz * WFX_GLIDE_MS / 1000);
    return WFX_OK;
}

/* Exactly 1 in the centre, and exactly 0 on the far side. */
static double pan_gain(double pan, size_t output)
{
    return sin((output == 0 ? 1 - pan : 1 + pan) * M_PI_4) / sin(M_PI_4);
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    const channels_design *design = ((const channels *)state)->design;
    for (size_t output = 0; output < out.channels; output++)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, output)[i] = 0;
    for (const term *t = design->terms; t < design->terms + design->term_count; t++) {
        const double gain = t->gain * pan_gain(design->pan, t->output);
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, t->output)[i] += gain * wfx_bus_f64(in, t->input)[i];
    }
    return WFX_OK;
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    channels *self = state;
    const channels_design *design = self->design;
    const bool moves = wfx_ramp_moves(&self->pan);
    for (const term *t = design->terms; t < design->terms + design->term_count; t++) {
        const bool first = t == design->terms || t[-1].output != t->output;
        const float gain = (float)(t->gain * (moves ? 1 : pan_gain(self->pan.end, t->output)));
        const float *restrict from = wfx_bus_f32(in, t->input);
        float *restrict to = wfx_bus_f32(out, t->output);
        for (size_t i = 0; i < frames; i++)
            to[i] = first ? gain * from[i] : to[i] + gain * from[i];
    }
    for (size_t side = 0; moves && side < 2; side++)
        for (uint32_t i = 0; i < frames; i++)
            wfx_bus_f32(out, side)[i] *= (float)pan_gain(wfx_ramp_at(&self->pan, i), side);
    wfx_ramp_advance(&self->pan, frames);
    return WFX_OK;
}

static bool set(void *state, size_t param, double pan)
{
    (void)param;
    channels *self = state;
    if (self->design->outputs == 2)
        wfx_ramp_aim(&self->pan, pan);
    return self->design->outputs == 2;
}

static const wfx_path reference = {.start = start, .process = process_reference, .stop = free};
static const wfx_path cpu = {
    .plan = plan, .start = start, .process = process_cpu, .stop = free, .set = set};

const wfx_effect wfx_effect_channels = {
    .name = "channels",
    .summary = "Picks, swaps, mixes and pans channels",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_channels,
    .close = free,
    .paths = {&reference, &cpu},
};
