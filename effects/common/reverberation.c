#include "effects/common/reverberation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

/* The room for pre-delays to glide in, over all of an effect's pairs: 64 MiB of float32. */
enum { MAX_PREDELAY_FRAMES = 1 << 23 };

const char *const wfx_auto_words[] = {"auto", NULL};

static double given_or(const wfx_value *value, double fallback)
{
    return value->word == WFX_NO_WORD ? value->number : fallback;
}

wfx_decay wfx_decay_of(const wfx_value *values)
{
    const double mid = values[WFX_REVERB_DECAY].number;
    return (wfx_decay){given_or(&values[WFX_REVERB_LOW_DECAY], WFX_AUTO_LOW_RATIO * mid), mid,
                       given_or(&values[WFX_REVERB_HIGH_DECAY], WFX_AUTO_HIGH_RATIO * mid)};
}

double wfx_decay_band_at(double hz)
{
    /* The bands' centres are three octaves apart, which leaves two to get from one to the next. */
    const double octaves = log2(fmax(hz, 1) / 1000);
    const double x = fmin(fmax((fabs(octaves) - 0.5) / 2, 0), 1);
    return copysign(x * x * (3 - 2 * x), octaves);
}

double wfx_decay_seconds_in(wfx_decay decay, double band)
{
    const double outer = band < 0 ? decay.low_seconds : decay.high_seconds;
    return decay.mid_seconds * pow(outer / decay.mid_seconds, fabs(band));
}

wfx_status wfx_decay_check(const wfx_opening *opening, double mid_seconds, double shorter,
                           double longer, wfx_error *err)
{
    const double least = mid_seconds / shorter, most = mid_seconds * longer, rounding = 1.001;
    for (size_t key = WFX_REVERB_LOW_DECAY; key <= WFX_REVERB_HIGH_DECAY; key++) {
        const wfx_value *given = &opening->values[key];
        const uint32_t upper_hz = key == WFX_REVERB_LOW_DECAY ? 1000 : 8000;
        if (given->word != WFX_NO_WORD || 2 * upper_hz >= opening->input.rate_hz)
            continue;
        const bool too_short = given->number * rounding < least;
        if (too_short || given->number > most * rounding)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s=%gs is too far from the decay of %.4g s for its filters to keep "
                            "them apart; make it at %s %.4gs, or use plate, which takes any times",
                            opening->effect->params[key].name, given->number, mid_seconds,
                            too_short ? "least" : "most", too_short ? least : most);
    }
    return WFX_OK;
}

uint64_t wfx_decay_tail_frames(wfx_decay decay, uint32_t rate_hz)
{
    const double slowest = fmax(decay.mid_seconds, fmax(decay.low_seconds, decay.high_seconds));
    return (uint64_t)ceil(96.0 / 60 * slowest * rate_hz);
}

wfx_width wfx_width_of(double width)
{
    const double angle = M_PI_4 * (1 - width);
    return (wfx_width){cos(angle), sin(angle)};
}

uint32_t wfx_predelay_frames(const wfx_value *predelay, uint32_t rate_hz)
{
    return (uint32_t)lround(predelay->number * rate_hz / 1000);
}

wfx_reverb_keys wfx_reverb_keys_of(const wfx_opening *opening, uint32_t pairs)
{
    const wfx_value *values = opening->values;
    const uint32_t rate_hz = opening->input.rate_hz;
    const uint32_t frames = wfx_predelay_frames(&values[WFX_REVERB_PREDELAY], rate_hz);
    const wfx_value longest = {.number = opening->effect->params[WFX_REVERB_PREDELAY].max};
    const uint64_t most =
        wfx_min(wfx_predelay_frames(&longest, rate_hz), MAX_PREDELAY_FRAMES / pairs);
    return (wfx_reverb_keys){
        .decay = wfx_decay_of(values),
        .low_is_auto = values[WFX_REVERB_LOW_DECAY].word != WFX_NO_WORD,
        .high_is_auto = values[WFX_REVERB_HIGH_DECAY].word != WFX_NO_WORD,
        .width = values[WFX_REVERB_WIDTH].number,
        .predelay_frames = frames,
        .may_glide = opening->may_glide,
        .spare_frames = opening->may_glide && most > frames ? (uint32_t)(most - frames) : 0,
    };
}

void wfx_reverb_check_glide(const wfx_reverb_keys *opened, const wfx_opening *opening,
                            uint32_t onset_frames, wfx_decay decay, wfx_glide_check *check)
{
    const uint32_t rate_hz = opening->input.rate_hz;
    const uint32_t frames = wfx_predelay_frames(&opening->values[WFX_REVERB_PREDELAY], rate_hz);
    check->possible = frames <= opened->predelay_frames + opened->spare_frames;
    check->decay_frames = wfx_decay_tail_frames(decay, rate_hz);
    check->tail_frames = frames + onset_frames + check->decay_frames;
    check->max_slack_frames = frames;
}

wfx_status wfx_reverb_split(const wfx_descriptor *descriptor, const void *effect,
                            size_t effect_bytes, uint32_t inputs, const wfx_split_request *request,
                            wfx_part **parts, size_t *count, wfx_error *err)
{
    const wfx_reverb_keys *keys = effect;
    *parts = NULL;
    *count = 0;
    if (request->worker_domain != WFX_DOMAIN_GPU || request->bought_frames > 0 ||
        request->one_part || keys->predelay_frames < request->first_slack_frames)
        return WFX_OK;

    *parts = malloc(sizeof **parts);
    wfx_reverb_keys *copy = *parts ? malloc(effect_bytes) : NULL;
    if (!copy)
        return wfx_out_of_memory(err);
    memcpy(copy, effect, effect_bytes);
    copy->slack_frames = request->first_slack_frames;
    (*parts)[(*count)++] = (wfx_part){
        .effect = copy,
        .cpu = descriptor->cpu,
        .gpu = descriptor->gpu,
        .largest_buffer = descriptor->largest_buffer,
        .inputs = inputs,
        .outputs = wfx_reverb_outputs(inputs),
        .block_frames = request->first_block_frames,
        .slack_frames = request->first_slack_frames,
        .deferred = true,
    };
    return WFX_OK;
}

/* The SplitMix64 generator, whose neighbouring seeds give unrelated numbers. */
double wfx_random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}
