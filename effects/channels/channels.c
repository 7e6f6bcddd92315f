/* Picks channels, then mixes them, then pans them. Each output is a weighted sum of inputs. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/plugin.h>

enum { PICK, MIX, PAN, PARAM_COUNT };
enum { MIX_OFF, MIX_MONO, MIX_STEREO, MIX_AVERAGE, MIX_MIDSIDE, MIX_LEFTRIGHT };
enum { FLOPS_PER_TERM = 10 };

static const wfx_param params[PARAM_COUNT] = {
    [PICK] = {.name = "pick",
              .help = "the channels to keep, in their new order; 2,1 swaps and 1,1 copies",
              .type = WFX_PARAM_CHANNELS,
              .repeats = true,
              .words = (const char *const[]){"all", NULL},
              .fallback = "all"},
    [MIX] = {.name = "mix",
             .help = "downmix what was picked, average it, or convert a pair to or from mid/side",
             .type = WFX_PARAM_CHOICE,
             .words = (const char *const[]){"off", "mono", "stereo", "average", "midside",
                                            "leftright", NULL},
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

typedef struct term {
    uint32_t input, output;
    double gain;
} term;

typedef struct channels_design {
    uint32_t mixed, outputs; /* the channels before the pan, and after it */
    wfx_layout layout;       /* of the outputs */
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

/* A pick that reorders moves sound from one speaker to another, unless it brings the speakers into
 * WAV order. Otherwise 2,1 would swap nothing, and no pick could fix a mislabelled file. */
static wfx_layout layout_picked(const wfx_opening *opening, const wfx_value *pick)
{
    const wfx_layout unnamed = {0};
    if (opening->layout_is_assumed || pick->word != WFX_NO_WORD)
        return opening->layout_is_assumed ? unnamed : opening->layout;

    const wfx_layout carried =
        wfx_layout_pick(&opening->layout, pick->channels, (uint32_t)pick->count);
    if (wfx_layout_mask(&carried))
        return carried;
    if (pick->count == opening->input.channels)
        return opening->layout;
    for (size_t i = 1; i < pick->count; i++)
        if (pick->channels[i] <= pick->channels[i - 1])
            return unnamed;
    return carried;
}

/* As ITU-R BS.775, which has no heights: those count as surrounds. */
static double stereo_gain(wfx_speaker speaker, uint32_t side)
{
    const bool front = speaker == WFX_SPEAKER_LEFT || speaker == WFX_SPEAKER_RIGHT ||
                       speaker == WFX_SPEAKER_CENTRE || speaker == WFX_SPEAKER_LEFT_OF_CENTRE ||
                       speaker == WFX_SPEAKER_RIGHT_OF_CENTRE;
    const double level = speaker == WFX_SPEAKER_LFE ? 0 : front ? 1 : M_SQRT1_2;
    if (wfx_speaker_opposite(speaker) == WFX_SPEAKER_NONE)
        return level * M_SQRT1_2;
    return wfx_speaker_is_left(speaker) == (side == 0) ? level : 0;
}

/* Spreads the channels over the outputs in turn, or with one output averages them. */
static void spread(channels_design *self, const wfx_value *pick, uint32_t count, uint32_t outputs)
{
    const bool averages = outputs == 1;
    self->term_count = averages ? count : outputs;
    for (uint32_t i = 0; i < self->term_count; i++)
        self->terms[i] = (term){picked(pick, i % count), i % outputs, averages ? 1.0 / count : 1};
    self->outputs = outputs;
}

/* Mono is the mean of the two sides. */
static void mix_by_speakers(channels_design *self, const wfx_value *pick, uint32_t count,
                            const wfx_layout *layout, uint32_t outputs)
{
    for (uint32_t output = 0; output < outputs; output++) {
        const size_t first = self->term_count;
        for (uint32_t i = 0; i < count; i++) {
            const wfx_speaker speaker = wfx_layout_speaker(layout, i);
            const double gain = outputs == 2
                                    ? stereo_gain(speaker, output)
                                    : (stereo_gain(speaker, 0) + stereo_gain(speaker, 1)) / 2;
            if (gain > 0)
                self->terms[self->term_count++] = (term){picked(pick, i), output, gain};
        }
        if (self->term_count == first)
            self->terms[self->term_count++] = (term){0, output, 0};
    }
    self->outputs = outputs;
}

static wfx_status downmix(channels_design *self, const wfx_value *pick, uint32_t count,
                          uint32_t outputs, wfx_error *err)
{
    const wfx_layout layout = wfx_layout_or_usual(&self->layout, count);
    uint32_t placed = 0;
    while (placed < count && wfx_layout_speaker(&layout, placed) != WFX_SPEAKER_NONE)
        placed++;
    const bool is_pair =
        count == 2 && !layout.b_format &&
        (placed < 2 || (wfx_speaker_is_left(layout.speakers[0]) &&
                        wfx_speaker_opposite(layout.speakers[0]) == layout.speakers[1]));

    if (layout.b_format && outputs == 1)
        spread(self, pick, 1, 1); /* W, the omnidirectional channel */
    else if (count == 1 || is_pair || (placed < count && outputs == 1))
        spread(self, pick, count, outputs);
    else if (placed == count)
        mix_by_speakers(self, pick, count, &layout, outputs);
    else if (layout.b_format)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "mix=stereo needs speakers, and the sound is B-format; decode it with an "
                        "ambisonic plugin, or take its omnidirectional channel with mix=mono");
    else if (placed > 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "mix=stereo needs a speaker for each channel, and the file names only the "
                        "first %u of %u; choose the channels with pick=",
                        placed, count);
    else
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "mix=stereo takes 1 to 8 channels where no file names their speakers, not "
                        "%u; choose them with pick=",
                        count);
    if (outputs != count || !(count == 1 || is_pair))
        self->layout = (wfx_layout){0};
    return WFX_OK;
}

/* From left and right to mid and side, or back. */
static wfx_status sum_and_difference(channels_design *self, const wfx_value *pick, uint32_t count,
                                     int how, wfx_error *err)
{
    if (count != 2)
        return wfx_fail(err, WFX_ERR_CONTENT, "mix=%s takes 2 channels, not %u; %s",
                        params[MIX].words[how], count,
                        count == 1 ? "copy the one with pick=1,1" : "choose a pair with on=1,2");
    const double gain = how == MIX_MIDSIDE ? 0.5 : 1;
    for (uint32_t i = 0; i < 4; i++)
        self->terms[self->term_count++] = (term){picked(pick, i % 2), i / 2, i == 3 ? -gain : gain};
    self->outputs = 2;
    return WFX_OK;
}

static wfx_status mix(channels_design *self, const wfx_value *values, uint32_t count,
                      wfx_error *err)
{
    const int how = values[MIX].word;
    if (how == MIX_MONO || how == MIX_STEREO)
        return downmix(self, &values[PICK], count, how == MIX_MONO ? 1 : 2, err);
    if (how == MIX_MIDSIDE || how == MIX_LEFTRIGHT)
        return sum_and_difference(self, &values[PICK], count, how, err);
    spread(self, &values[PICK], count, how == MIX_AVERAGE ? 1 : count);
    if (self->outputs != count)
        self->layout = (wfx_layout){0};
    return WFX_OK;
}

static wfx_status check_pan(const channels_design *self, const wfx_value *pan, wfx_error *err)
{
    if (pan->word == WFX_NO_WORD && self->mixed > 2)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "pan takes 1 or 2 channels, not %u; add mix=stereo, or choose a pair with "
                        "on=1,2",
                        self->mixed);
    return WFX_OK;
}

/* For a stereo input, pan=off is the same as the centre. */
static double pan_of(const wfx_value *pan)
{
    return pan->word == WFX_NO_WORD ? pan->number : 0;
}

/* One channel becomes two of half its power. */
static void make_pair(channels_design *self)
{
    for (term *left = self->terms; left < self->terms + self->term_count; left++) {
        left->gain *= M_SQRT1_2;
        left[self->term_count] = (term){left->input, 1, left->gain};
    }
    self->term_count *= 2;
    self->layout = (wfx_layout){0};
    self->outputs = 2;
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
    self->layout = layout_picked(opening, pick);
    const wfx_status status = mix(self, values, count, err);
    if (status != WFX_OK)
        return status;
    self->mixed = self->outputs;
    self->pan = pan_of(&values[PAN]);
    if (self->mixed == 1 && values[PAN].word == WFX_NO_WORD)
        make_pair(self);
    shape->outputs = self->outputs;
    shape->layout = &self->layout;
    return check_pan(self, &values[PAN], err);
}

/* Turning the pan of one channel on or off changes the number of outputs. */
static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    const channels_design *self = effect;
    const wfx_value *pan = &opening->values[PAN];
    check->possible = self->outputs == (pan->word == WFX_NO_WORD ? 2 : self->mixed);
    return check_pan(self, pan, err);
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->flops_per_frame = FLOPS_PER_TERM * (double)((const channels_design *)effect)->term_count;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    channels *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->design = effect;
    self->pan = (wfx_ramp){.end = self->design->pan};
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
    channels *self = state;
    const channels_design *design = self->design;
    for (size_t output = 0; output < out.channels; output++)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, output)[i] = 0;
    for (const term *t = design->terms; t < design->terms + design->term_count; t++) {
        double gain = 0;
        for (uint32_t i = 0; i < frames; i++) {
            if (i <= self->pan.frames_left)
                gain = t->gain * pan_gain(wfx_ramp_at(&self->pan, i), t->output);
            wfx_bus_f64(out, t->output)[i] += gain * wfx_bus_f64(in, t->input)[i];
        }
    }
    wfx_ramp_advance(&self->pan, frames);
    return WFX_OK;
}

static void sum_terms(const channels_design *design, double pan, wfx_bus in, wfx_bus out,
                      size_t frames)
{
    for (const term *t = design->terms; t < design->terms + design->term_count; t++) {
        const bool first = t == design->terms || t[-1].output != t->output;
        const float gain = (float)(t->gain * pan_gain(pan, t->output));
        const float *restrict from = wfx_bus_f32(in, t->input);
        float *restrict to = wfx_bus_f32(out, t->output);
        for (size_t i = 0; i < frames; i++)
            to[i] = first ? gain * from[i] : to[i] + gain * from[i];
    }
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    channels *self = state;
    const uint32_t moving = (uint32_t)wfx_min(frames, self->pan.frames_left);
    if (moving) {
        sum_terms(self->design, 0, in, out, moving);
        for (size_t side = 0; side < 2; side++)
            for (uint32_t i = 0; i < moving; i++)
                wfx_bus_f32(out, side)[i] *= (float)pan_gain(wfx_ramp_at(&self->pan, i), side);
    }
    sum_terms(self->design, self->pan.end, wfx_bus_skip(in, moving), wfx_bus_skip(out, moving),
              frames - moving);
    wfx_ramp_advance(&self->pan, frames);
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)param;
    channels *self = state;
    if (self->design->outputs == 2)
        wfx_ramp_aim(&self->pan, pan_of(value), frames);
}

static const wfx_path reference = {NULL, start, process_reference, free, .glide = glide};
static const wfx_path cpu = {plan, start, process_cpu, free, .glide = glide};

const wfx_descriptor wfx_effect_channels = {
    .name = "channels",
    .summary = "Picks, swaps, mixes and pans channels",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_channels,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
    .check_glide = check_glide,
};
