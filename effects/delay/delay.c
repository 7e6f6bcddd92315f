/* Echoes: the delay's parameters, its memory and its tail. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/delay/design.h"
#include "effects/delay/interpolator.h"

enum { TAIL_DB = 96, MAX_SECONDS = 5 };

/* The most that is set aside, in all the lines together, for the time to glide. */
enum { MAX_GLIDE_SAMPLES = 1 << 24 };

/* Fractions of a whole note: plain, dotted (3/16) and triplet (1/12). */
static const char *const note_words[] = {"1/1",  "3/4",  "1/2",  "7/16", "3/8", "1/3",
                                         "5/16", "1/4",  "3/16", "1/6",  "1/8", "3/32",
                                         "1/12", "1/16", "1/24", "1/32", NULL};

static double quarter_notes(const char *fraction)
{
    char *slash;
    const double count = (double)strtol(fraction, &slash, 10);
    return 4 * count / (double)strtol(slash + 1, NULL, 10);
}

static const wfx_param params[DELAY_PARAM_COUNT] = {
    [DELAY_TIME] = {.name = "time",
                    .help = "from one echo to the next; a note value follows the tempo",
                    .type = WFX_PARAM_NUMBER,
                    .unit = WFX_UNIT_MS,
                    .glides = true,
                    .min = 0,
                    .max = MAX_SECONDS * 1000,
                    .words = note_words,
                    .fallback = "250ms"},
    [DELAY_FEEDBACK] = {.name = "feedback",
                        .help = "each echo as a fraction of the one before; 0 gives a single echo",
                        .type = WFX_PARAM_NUMBER,
                        .glides = true,
                        .min = -0.99,
                        .max = 0.99,
                        .fallback = "0.3"},
    [DELAY_DAMPING] = {.name = "damping",
                       .help = "each echo is duller than the one before above this frequency",
                       .type = WFX_PARAM_NUMBER,
                       .unit = WFX_UNIT_HZ,
                       .glides = true,
                       .min = 100,
                       .max = 20000,
                       .words = (const char *const[]){"off", NULL},
                       .fallback = "off"},
    [DELAY_PINGPONG] = {.name = "pingpong",
                        .help = "echoes alternate between left and right",
                        .type = WFX_PARAM_SWITCH,
                        .fallback = "off"},
};

double wfx_delay_frames(const wfx_value *time, double tempo_bpm, uint32_t rate_hz)
{
    return time->word == WFX_NO_WORD
               ? time->number * rate_hz / 1000
               : quarter_notes(note_words[time->word]) * 60 * rate_hz / tempo_bpm;
}

static wfx_status read_values(wfx_delay *self, const wfx_opening *opening, wfx_error *err)
{
    const wfx_value *values = opening->values;
    self->time = values[DELAY_TIME];
    self->tempo_bpm = opening->tempo_bpm;
    self->frames = wfx_delay_frames(&self->time, self->tempo_bpm, self->rate_hz);
    self->feedback = values[DELAY_FEEDBACK].number;
    self->pole = wfx_delay_pole(&values[DELAY_DAMPING], self->rate_hz);
    if (self->time.word != WFX_NO_WORD && self->frames > (double)MAX_SECONDS * self->rate_hz)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "time=%s is %.3g s at %g BPM, and the most is %d s; take a shorter note or "
                        "a faster tempo",
                        note_words[self->time.word], self->frames / self->rate_hz, self->tempo_bpm,
                        MAX_SECONDS);
    return WFX_OK;
}

/* The low-pass makes each trip round the loop longer, and rings on after the last. */
static void measure_tail(const wfx_delay *self, uint64_t *tail_frames, uint64_t *decay_frames)
{
    const double frames = wfx_delay_at_rest(self->frames, self->rate_hz), trip = fmax(frames, 1);
    const double first = frames + (frames == floor(frames) ? 0 : WFX_INTERPOLATOR_REACH);
    const double fall = TAIL_DB / 20.0 * M_LN10;
    const double echoes = 1 + floor(fall / -log(fabs(self->feedback)));
    const double lag_frames = 1 / -log(self->pole);
    const double tail = ceil(first + (echoes - 1) * trip + (echoes + fall) * lag_frames);
    *tail_frames = (uint64_t)tail;
    *decay_frames = (uint64_t)fmax(0, tail - ceil(first + (self->pingpong ? trip : 0)));
}

static wfx_status open_delay(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    const bool pingpong = values[DELAY_PINGPONG].number != 0;
    if (pingpong && input.channels > 2)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "pingpong takes 1 or 2 channels, and the sound has %u here; choose a pair "
                        "with on=1,2",
                        input.channels);
    wfx_delay *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    const bool fractional = values[DELAY_TIME].word == WFX_NO_WORD && values[DELAY_TIME].number < 1;
    *self = (wfx_delay){.rate_hz = input.rate_hz,
                        .lines = pingpong ? 2 : input.channels,
                        .pingpong = pingpong,
                        .interpolates = fractional || opening->may_glide,
                        .latency_frames = fractional ? WFX_INTERPOLATOR_REACH - 1 : 0};
    const wfx_status status = read_values(self, opening, err);
    const uint64_t glide_frames =
        wfx_min((uint64_t)MAX_SECONDS * input.rate_hz, MAX_GLIDE_SAMPLES / self->lines);
    self->longest_frames =
        (uint32_t)wfx_max((uint64_t)ceil(wfx_delay_at_rest(self->frames, input.rate_hz)),
                          opening->may_glide ? glide_frames : 0);
    shape->outputs = self->lines;
    shape->latency_frames = self->latency_frames;
    measure_tail(self, &shape->tail_frames, &shape->decay_frames);
    return status;
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    wfx_delay after = *(const wfx_delay *)effect;
    const wfx_status status = read_values(&after, opening, err);
    check->possible = wfx_delay_at_rest(after.frames, after.rate_hz) <= after.longest_frames;
    measure_tail(&after, &check->tail_frames, &check->decay_frames);
    return status;
}

const wfx_descriptor wfx_effect_delay = {
    .name = "delay",
    .summary = "Adds echoes",
    .params = params,
    .param_count = DELAY_PARAM_COUNT,
    .wet = "-12dB",
    .dry = "0dB",
    .open = open_delay,
    .close = free,
    .reference = &wfx_delay_reference,
    .cpu = &wfx_delay_cpu,
    .check_glide = check_glide,
};
