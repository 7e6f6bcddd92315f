#include "effects/reverb/network.h"

#include <math.h>

#include <warpfx/counts.h>

/* Times as shares of the size. The diffuser's echoes spread about as widely as the lines' lengths
 * do, which fills the gap before the first trip ends and hides the later trips. */
static const double diffuser_spans[DIFFUSER_STAGES] = {0.5, 0.22, 0.1, 0.04};
static const double reflections_span = 0.6;

/* A later reflection would be heard as an echo. */
static const double last_reflection_seconds = 0.08;

static const double slowest_rotation_hz = 0.3, fastest_rotation_hz = 1.1;

static double random_sign(uint64_t *random)
{
    return wfx_random_next(random) < 0.5 ? -1 : 1;
}

/* One number from each of `count` equal parts of [0, 1), in random order. */
static void scatter(double *places, size_t count, uint64_t *random)
{
    for (size_t i = 0; i < count; i++) {
        const size_t other = (size_t)(wfx_random_next(random) * (double)(i + 1));
        if (other != i)
            places[i] = places[other];
        places[other] = ((double)i + wfx_random_next(random)) / (double)count;
    }
}

/* Each is weaker by the distance that it has come, and every third is from the other side. */
static void place_reflections(const wfx_reverb *reverb, unsigned side, uint64_t *random,
                              wfx_network *network)
{
    const double span_frames =
        fmin(reflections_span * reverb->size_frames, last_reflection_seconds * reverb->rate_hz);
    double *gains = network->reflection_gains[side];
    double power = 0;
    for (unsigned i = 0; i < NETWORK_REFLECTIONS; i++) {
        const double place = (i + 1 + wfx_random_next(random)) / (NETWORK_REFLECTIONS + 1);
        network->timing.reflection_sides[side][i] = side ^ (i % 3 == 2);
        network->timing.reflection_delays[side][i] = (unsigned)(place * span_frames);
        gains[i] = random_sign(random) / (0.5 + place);
        power += gains[i] * gains[i];
    }
    for (size_t i = 0; i < NETWORK_REFLECTIONS; i++)
        gains[i] /= sqrt(power);
}

static void place_diffuser(const wfx_reverb *reverb, uint64_t *random, network_timing *timing)
{
    for (size_t stage = 0; stage < DIFFUSER_STAGES; stage++) {
        double places[DIFFUSER_CHANNELS];
        scatter(places, DIFFUSER_CHANNELS, random);
        for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
            timing->diffuser_delays[stage][i] =

                (unsigned)(places[i] * diffuser_spans[stage] * reverb->size_frames);
    }
}

static void place_lines(const wfx_reverb *reverb, uint64_t *random, wfx_network *network)
{
    network_timing *timing = &network->timing;
    double places[NETWORK_MAX_LINES];
    scatter(places, reverb->lines, random);
    for (size_t line = 0; line < reverb->lines; line++) {
        const unsigned delay =
            (unsigned)ceil(reverb->size_frames * pow(WFX_SHORTEST_LINE, places[line]));
        timing->line_delays[line] = delay;
        network->absorptions[line] = wfx_absorption_fit(reverb->keys.decay, delay, reverb->rate_hz);
        network->line_gains[line] = random_sign(random) / sqrt(reverb->lines);
    }

    scatter(places, reverb->lines / 2, random);
    for (size_t i = 0; i < reverb->lines / 2; i++) {
        const double hz =
            slowest_rotation_hz + places[i] * (fastest_rotation_hz - slowest_rotation_hz);
        timing->phase_steps[i] = (unsigned)(0x1p32 * hz / reverb->rate_hz);
        timing->phases[i] = (unsigned)(0x1p32 * wfx_random_next(random));
    }
}

void wfx_network_design(const wfx_reverb *reverb, size_t pair, wfx_network *out)
{
    uint64_t random = reverb->seed + pair;
    *out = (wfx_network){0};
    for (unsigned side = 0; side < NETWORK_SIDES; side++)
        place_reflections(reverb, side, &random, out);
    place_diffuser(reverb, &random, &out->timing);
    place_lines(reverb, &random, out);
    const double loop = wfx_absorption_loop_power(out->absorptions, reverb->lines, reverb->rate_hz);
    out->late_gain = 1 / sqrt(pow(DIFFUSER_CHANNELS, DIFFUSER_STAGES) * loop);
}

uint32_t wfx_network_shortest_line(const network_timing *timing, uint32_t lines)
{
    uint64_t frames = UINT32_MAX;
    for (size_t line = 0; line < lines; line++)
        frames = wfx_min(frames, timing->line_delays[line]);
    return (uint32_t)frames;
}

/* The fit holds for losses of up to 60 dB in a trip. */
wfx_decay wfx_network_decay(const wfx_reverb *reverb, wfx_decay asked)
{
    const double trip_seconds = (double)reverb->size_frames / reverb->rate_hz;
    const double mid = fmax(asked.mid_seconds, trip_seconds);
    const double least = fmax(mid / WFX_MAX_DECAY_RATIO, trip_seconds);
    const double most = mid * WFX_MAX_DECAY_RATIO;
    return (wfx_decay){fmin(fmax(asked.low_seconds, least), most), mid,
                       fmin(fmax(asked.high_seconds, least), most)};
}
