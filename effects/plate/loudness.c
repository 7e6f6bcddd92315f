#include "effects/plate/loudness.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

/* The loudness is computed from at most about SAMPLED_MODES modes. During a glide, about PROBES of
 * those track it. */
enum { SAMPLED_MODES = 1 << 16, PROBES = 1024 };

/* Avoids dividing by zero when a plate's few modes all have a node at a pickup. */
static const double least_power = 1e-6;

static size_t sampling_step(const wfx_plate *plate)
{
    return wfx_divide_up(plate->mode_count, SAMPLED_MODES) | 1;
}

/* A sampled mode's contribution to the power, before its coupling and damping are applied. */
static double weight_of(const wfx_plate *plate, wfx_plate_mode mode)
{
    const double bottom_radians = 2 * M_PI * WFX_PLATE_BOTTOM_HZ / plate->rate_hz;
    const double span = log(fmin(WFX_PLATE_TOP_HZ, plate->rate_hz / 2.0) / WFX_PLATE_BOTTOM_HZ);
    const double pinkness = M_PI / (span * fmax(mode.radians, bottom_radians));
    return (double)sampling_step(plate) * pinkness * mode.level * mode.level / 4;
}

/* Importance sampling. A mode with more than one probe's share of the weight is always picked. The
 * others are picked at random, in proportion to their weight, and each then counts for a whole
 * share. */
static wfx_status pick_probes(wfx_plate *plate, double total_weight, wfx_error *err)
{
    plate->probes = calloc(PROBES + 1, sizeof *plate->probes);
    if (!plate->probes)
        return wfx_out_of_memory(err);
    const double share = plate->mode_count > PROBES ? total_weight / PROBES : 0;
    uint64_t random = 0;
    double passed = 0, mark = share / 2;
    for (size_t i = 0; i < plate->mode_count && plate->probe_count <= PROBES;
         i += sampling_step(plate)) {
        const wfx_plate_mode mode = wfx_plate_mode_at(plate, 0, i);
        const double weight = weight_of(plate, mode);
        if (weight < share) {
            passed += weight;
            if (passed < mark)
                continue;
            passed -= share;
            mark = share * wfx_random_next(&random);
        }
        plate->probes[plate->probe_count++] =
            (wfx_plate_probe){mode.m, mode.n, (float)mode.band, (float)fmax(weight, share)};
    }
    return WFX_OK;
}

static void add_mode(wfx_plate_powers *powers, double held, double left, double right)
{
    powers->held += held;
    powers->left += held * left * left;
    powers->right += held * right * right;
    powers->cross += held * left * right;
}

wfx_status wfx_plate_set_loudness(wfx_plate *plate, wfx_error *err)
{
    wfx_plate_powers powers = {0};
    double total_weight = 0;
    for (size_t i = 0; i < plate->mode_count; i += sampling_step(plate)) {
        const wfx_plate_mode mode = wfx_plate_mode_at(plate, 0, i);
        const wfx_plate_coupling coupling = wfx_plate_couple(mode, plate->points);
        const double weight = weight_of(plate, mode);
        const double drive = coupling.left_drive + coupling.right_drive;
        add_mode(&powers, weight * drive * drive / mode.damping, coupling.left / mode.level,
                 coupling.right / mode.level);
        total_weight += weight;
    }
    for (size_t side = 0; side < 2; side++)
        plate->gains[side] =
            1 / sqrt(wfx_plate_output_power(powers, wfx_width_of(plate->keys.width), side));
    return plate->keys.may_glide ? pick_probes(plate, total_weight, err) : WFX_OK;
}

/* Within 0.001, from two parabolas. */
static float rough_sine(uint32_t phase)
{
    const float ramp = (float)(int32_t)phase * 0x1p-31f, wave = 4 * ramp * (1 - fabsf(ramp));
    return wave * (0.775f + 0.225f * fabsf(wave));
}

static void probe_motion(wfx_plate_probe probe, const unsigned *phases, float sides[2])
{
    for (size_t i = 0; i < 2; i++)
        sides[i] = rough_sine(probe.m * phases[2 * i]) * rough_sine(probe.n * phases[2 * i + 1]);
}

static float squared_strength(const float sides[2])
{
    return sides[0] * sides[0] + sides[1] * sides[1] + MODAL_FAINT * MODAL_FAINT;
}

wfx_plate_powers wfx_plate_estimate_powers(const wfx_plate *plate, wfx_decay decay,
                                           const unsigned phases[MODAL_COORDINATES])
{
    const modal_decay rates = wfx_plate_modal_decay(plate, decay);
    wfx_plate_powers powers = {0};
    for (size_t i = 0; i < plate->probe_count; i++) {
        const wfx_plate_probe probe = plate->probes[i];
        float driven[2], heard[2];
        probe_motion(probe, phases, driven);
        probe_motion(probe, phases + MODAL_COORDINATES / 2, heard);
        const float outer = probe.band < 0 ? rates.low_log : rates.high_log;
        const float damping = rates.damping * expf(fabsf(probe.band) * outer);
        const float drive = driven[0] + driven[1], scale = 1 / sqrtf(squared_strength(heard));
        add_mode(&powers, probe.weight * drive * drive / (squared_strength(driven) * damping),
                 scale * heard[0], scale * heard[1]);
    }
    powers.held = fmax(powers.held, least_power);
    return powers;
}

double wfx_plate_output_power(wfx_plate_powers powers, wfx_width width, size_t side)
{
    const double left = side ? width.other : width.own, right = side ? width.own : width.other;
    return fmax(left * left * powers.left + right * right * powers.right +
                    2 * left * right * powers.cross,
                least_power);
}
