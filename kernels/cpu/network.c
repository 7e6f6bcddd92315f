#include "kernels/cpu/network.h"

#include <stdbool.h>

#include "kernels/cpu/lanes.h"

#define LANE_NUMBER(l, n) (l)

WFX_INLINE void transpose(vec tile[LANES])
{
#pragma GCC unroll 4
    for (int step = 0; step < LANE_STEPS; step++) {
        const int span = LANES / 2 >> step;
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            if (!(i & span))
                vec_part(&tile[i], &tile[i + span], step);
    }
}

WFX_INLINE vec load_faded(const float *ends, const float *gaps, bool fades, float share)
{
    vec value = vec_load(ends);
    if (fades)
        value += share * vec_load(gaps);
    return value;
}

WFX_INLINE vec shelve(vec input, const network_table *table, size_t shelf, size_t line,
                      vec states[SHELF_STATES], bool fades, float share)
{
    const float(*terms)[NETWORK_MAX_LINES] = table->shelves[shelf];
    const float(*gaps)[NETWORK_MAX_LINES] = table->shelf_gaps[shelf];
    const vec band = states[SHELF_BAND], low = states[SHELF_LOW], rest = input - low;
    const vec coupling = vec_load(terms[SHELF_COUPLING] + line);
    states[SHELF_LOW] = low + coupling * band + vec_load(terms[SHELF_DRIVE] + line) * rest;
    states[SHELF_BAND] = band - vec_load(terms[SHELF_DAMPING] + line) * band + coupling * rest;
    return low +
           load_faded(terms[SHELF_OUT_BAND] + line, gaps[SHELF_OUT_BAND] + line, fades, share) *
               band +
           load_faded(terms[SHELF_OUT_REST] + line, gaps[SHELF_OUT_REST] + line, fades, share) *
               rest;
}

/* Turns LANES rows into one vector per frame, in which the filters' recursion can run. */
WFX_INLINE void gather(vec *columns, const float *const *rows, size_t frames)
{
    for (size_t first = 0; first < frames; first += LANES) {
        vec tile[LANES];
        for (size_t i = 0; i < LANES; i++)
            tile[i] = vec_load(rows[i] + first);
        transpose(tile);
        for (size_t i = 0; i < LANES; i++)
            columns[first + i] = tile[i];
    }
}

WFX_INLINE void scatter(wfx_row *rows, const vec *columns, size_t frames)
{
    for (size_t first = 0; first < frames; first += LANES) {
        vec tile[LANES];
        for (size_t i = 0; i < LANES; i++)
            tile[i] = columns[first + i];
        transpose(tile);
        for (size_t i = 0; i < LANES; i++)
            vec_store(rows[i].frames + first, tile[i]);
    }
}

WFX_INLINE void absorb_lines(wfx_row *lines, const float *const *inputs, size_t count,
                             size_t frames, const network_table *table, wfx_shelf_states *states,
                             bool fades, fade_share share)
{
    for (size_t line = 0; line < count; line += LANES) {
        vec columns[WFX_ROW_FRAMES], held[NETWORK_SHELVES][SHELF_STATES];
        gather(columns, inputs + line, frames);
        for (size_t shelf = 0; shelf < NETWORK_SHELVES; shelf++)
            for (size_t i = 0; i < SHELF_STATES; i++)
                held[shelf][i] = vec_load(states->of[shelf][i] + line);

        for (size_t frame = 0; frame < frames; frame++) {
            const float old = share.first - (float)frame * share.step;
            vec column = columns[frame] * load_faded(table->line_gains + line,
                                                     table->line_gain_gaps + line, fades, old);
            for (size_t shelf = 0; shelf < NETWORK_SHELVES; shelf++)
                column = shelve(column, table, shelf, line, held[shelf], fades, old);
            columns[frame] = column;
        }

        for (size_t shelf = 0; shelf < NETWORK_SHELVES; shelf++)
            for (size_t i = 0; i < SHELF_STATES; i++)
                vec_store(states->of[shelf][i] + line, held[shelf][i]);
        scatter(lines + line, columns, frames);
    }
}

static void absorb(wfx_row *lines, const float *const *inputs, size_t count, size_t frames,
                   const network_table *table, wfx_shelf_states *states, fade_share share)
{
    if (share.step == 0)
        absorb_lines(lines, inputs, count, frames, table, states, false, share);
    else
        absorb_lines(lines, inputs, count, frames, table, states, true, share);
}

WFX_INLINE vec gains_from(fade_gain gain, size_t frame)
{
    const vec frames = (float)(int)frame + (vec){EACH_LANE(LANE_NUMBER, 0)};
    return gain.end + gain.gap * (gain.share.first - frames * gain.share.step);
}

/* A sine and cosine made from the half angle's tangent keep the power, whatever its error. */
static void rotate(wfx_row *lines, size_t count, size_t frames, const network_table *table,
                   uint32_t first_frame, fade_gain depth)
{
    const unsigned_vec first_frames = first_frame + (unsigned_vec){EACH_LANE(LANE_NUMBER, 0)};
    wfx_row depths;
    for (size_t i = 0; i < frames; i += LANES)
        vec_store(depths.frames + i, 4 * gains_from(depth, i));

    for (size_t pair = 0; pair < count / 2; pair++) {
        const uint32_t step = table->timing.phase_steps[pair];
        unsigned_vec phase = table->timing.phases[pair] + first_frames * step;
        float *first = lines[2 * pair].frames, *second = lines[2 * pair + 1].frames;

        for (size_t i = 0; i < frames; i += LANES, phase += LANES * step) {
            const vec ramp = __builtin_convertvector((signed_vec)phase, vec) * 0x1p-31f;
            const vec magnitude = (vec)((signed_vec)ramp & INT32_MAX);
            const vec tangent = vec_load(depths.frames + i) * ramp * (1 - magnitude);
            const vec sine = 2 * tangent / (1 + tangent * tangent), cosine = 1 - tangent * sine;
            const vec a = vec_load(first + i), b = vec_load(second + i);
            vec_store(first + i, cosine * a - sine * b);
            vec_store(second + i, sine * a + cosine * b);
        }
    }
}

/* The transform among `radix` rows that lie `span` apart, in registers. */
WFX_INLINE void mix_rows(float *const *outputs, const wfx_row *rows, size_t span, size_t radix,
                         size_t frames)
{
    for (size_t frame = 0; frame < frames; frame += LANES) {
        vec values[DIFFUSER_CHANNELS];
        for (size_t i = 0; i < radix; i++)
            values[i] = vec_load(rows[i * span].frames + frame);
#pragma GCC unroll 3
        for (size_t bit = 1; bit < radix; bit *= 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < radix; i++) {
                if (i & bit) {
                    const vec a = values[i - bit], b = values[i];
                    values[i - bit] = a + b;
                    values[i] = a - b;
                }
            }
        }
        for (size_t i = 0; i < radix; i++)
            vec_store(outputs[i] + frame, values[i]);
    }
}

WFX_INLINE size_t mix_pass(float *const *outputs, wfx_row *rows, size_t count, size_t span,
                           size_t radix, size_t frames)
{
    const bool stays = !outputs || span * radix < count;
    for (size_t first = 0; first < count; first += span * radix) {
        for (size_t row = first; row < first + span; row++) {
            float *to[DIFFUSER_CHANNELS];
            for (size_t i = 0; i < radix; i++)
                to[i] = stays ? rows[row + i * span].frames : outputs[row + i * span];
            mix_rows(to, rows + row, span, radix, frames);
        }
    }
    return span * radix;
}

static void hadamard(float *const *outputs, wfx_row *rows, size_t count, size_t frames)
{
    for (size_t span = 1; span < count;)
        span = count >= 8 * span   ? mix_pass(outputs, rows, count, span, 8, frames)
               : count == 4 * span ? mix_pass(outputs, rows, count, span, 4, frames)
                                   : mix_pass(outputs, rows, count, span, 2, frames);
}

static void sum(wfx_row *out, const float *const *terms, const float *gains, size_t count)
{
    enum { VECTORS = WFX_ROW_FRAMES / LANES < 8 ? WFX_ROW_FRAMES / LANES : 8 };
    for (size_t first = 0; first < WFX_ROW_FRAMES; first += (size_t)VECTORS * LANES) {
        vec sums[VECTORS] = {0};
        for (size_t term = 0; term < count; term++) {
#pragma GCC unroll 8
            for (size_t i = 0; i < VECTORS; i++)
                sums[i] += gains[term] * vec_load(terms[term] + first + i * LANES);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < VECTORS; i++)
            vec_store(out->frames + first + i * LANES, sums[i]);
    }
}

static void mix(wfx_row *out, const wfx_row *a, const fade_gain *a_gain, const float *b,
                const fade_gain *b_gain, size_t frames)
{
    const float a_end = a_gain->end, b_end = b_gain->end;
    if (a_gain->share.step == 0 && b_gain->share.step == 0)
        for (size_t i = 0; i < frames; i += LANES)
            vec_store(out->frames + i, a_end * vec_load(a->frames + i) + b_end * vec_load(b + i));
    else
        for (size_t i = 0; i < frames; i += LANES)
            vec_store(out->frames + i, gains_from(*a_gain, i) * vec_load(a->frames + i) +
                                           gains_from(*b_gain, i) * vec_load(b + i));
}

const wfx_network_kernels WFX_AT_LEVEL(wfx_network) = {absorb, rotate, hadamard, sum, mix};
