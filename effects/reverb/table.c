/* Turns a network's design into the coefficients of the float32 kernels. */
#include "effects/reverb/paths.h"

#include <math.h>

/* A trapezoidal state-variable filter, its three outputs weighted to make the shelf. */
static void find_terms(wfx_shelf_filter shelf, double terms[SHELF_TERMS])
{
    const double pole = shelf.corner * sqrt(sqrt(shelf.gain));
    const double scale = 1 / (1 + pole * (pole + M_SQRT2));
    const double band_weight = M_SQRT2 * (sqrt(shelf.gain) - shelf.gain);
    const double low_weight = 1 - shelf.gain;

    terms[SHELF_OUT_BAND] = scale * (band_weight + low_weight * pole);
    terms[SHELF_OUT_REST] = shelf.gain + pole * terms[SHELF_OUT_BAND];
    terms[SHELF_COUPLING] = 2 * scale * pole;
    terms[SHELF_DRIVE] = 2 * scale * pole * pole;
    terms[SHELF_DAMPING] = 2 * (1 - scale);
}

static void run_in_silence(const double terms[SHELF_TERMS], double states[SHELF_STATES])
{
    for (int frame = 0; frame < NETWORK_RUN; frame++) {
        const double band = states[SHELF_BAND], low = states[SHELF_LOW];
        states[SHELF_LOW] += terms[SHELF_COUPLING] * band - terms[SHELF_DRIVE] * low;
        states[SHELF_BAND] -= terms[SHELF_COUPLING] * low + terms[SHELF_DAMPING] * band;
    }
}

static void tabulate_shelf(wfx_shelf_filter shelf, size_t index, size_t line, network_table *table)
{
    double terms[SHELF_TERMS];
    find_terms(shelf, terms);
    for (size_t term = 0; term < SHELF_TERMS; term++)
        table->shelves[index][term][line] = (float)terms[term];

    for (size_t from = 0; from < SHELF_STATES; from++) {
        double states[SHELF_STATES] = {0};
        states[from] = 1;
        run_in_silence(terms, states);
        for (size_t to = 0; to < SHELF_STATES; to++)
            table->leaps[index][to][from][line] = (float)(states[to] - (to == from));
    }
}

void wfx_network_tabulate(const wfx_reverb *reverb, size_t pair, network_table *out)
{
    wfx_network network;
    wfx_network_design(reverb, pair, &network);
    *out = (network_table){
        .timing = network.timing,
        .late_gain = (float)network.late_gain,
        .channels = reverb->channels[pair],
    };
    for (size_t side = 0; side < NETWORK_SIDES; side++)
        for (size_t i = 0; i < NETWORK_REFLECTIONS; i++)
            out->reflection_gains[side][i] = (float)network.reflection_gains[side][i];

    for (size_t line = 0; line < reverb->lines; line++) {
        const wfx_absorption *absorption = &network.absorptions[line];
        out->line_places[line] =
            (float)wfx_line_place((double)network.timing.line_delays[line] / reverb->size_frames);
        out->line_gains[line] = (float)(network.line_gains[line] * absorption->gain);
        for (size_t i = 0; i < NETWORK_SHELVES; i++)
            tabulate_shelf(absorption->shelves[i], i, line, out);
    }
}

void wfx_network_retune(network_table *table, uint32_t lines, const wfx_absorption_range *range)
{
    for (size_t line = 0; line < lines; line++) {
        const wfx_absorption absorption = wfx_absorption_within(range, table->line_places[line]);
        const float gain =
            (float)(copysign(absorption.gain, table->line_gains[line]) / sqrt(lines));
        table->line_gain_gaps[line] = table->line_gains[line] - gain;
        table->line_gains[line] = gain;
        for (size_t i = 0; i < NETWORK_SHELVES; i++) {
            double terms[SHELF_TERMS];
            find_terms(absorption.shelves[i], terms);
            for (size_t term = 0; term < SHELF_FADED_TERMS; term++)
                table->shelf_gaps[i][term][line] =
                    table->shelves[i][term][line] - (float)terms[term];
            for (size_t term = 0; term < SHELF_TERMS; term++)
                table->shelves[i][term][line] = (float)terms[term];
        }
    }
}
