#include "host/cli/info/acoustics.h"

#include <math.h>

#include "host/cli/json.h"
#include "host/cli/print.h"
#include "host/cli/table.h"

static const char *const keys[WFX_ACOUSTIC_FIGURES] = {[WFX_T30] = "t30_seconds",
                                                       [WFX_T20] = "t20_seconds",
                                                       [WFX_EDT] = "edt_seconds",
                                                       [WFX_C50] = "c50_db",
                                                       [WFX_C80] = "c80_db"};

static json_t *describe_band(const wfx_band_acoustics *band)
{
    json_t *described = json_pack("{sf sf}", "gain_db", band->gain_db, "range_db", band->range_db);
    json_t *unreliable = json_array();
    if (band->hz)
        json_object_set_new(described, "hz", json_integer(band->hz));
    for (size_t i = 0; i < WFX_ACOUSTIC_FIGURES; i++) {
        const wfx_acoustic_figure figure = band->figures[i];
        json_object_set_new(described, keys[i],
                            isnan(figure.value) ? json_null() : json_real(figure.value));
        if (!figure.reliable)
            json_array_append_new(unreliable, json_string(keys[i]));
    }
    json_object_set_new(described, "unreliable", unreliable);
    return described;
}

static json_t *describe_channel(const wfx_acoustics *channel, uint32_t rate_hz)
{
    json_t *octaves = json_array();
    for (size_t i = 1; i < channel->band_count; i++)
        json_array_append_new(octaves, describe_band(&channel->bands[i]));
    json_t *described =
        json_pack("{sI sf sf}", "onset_frame", (json_int_t)channel->onset_frame, "onset_seconds",
                  (double)channel->onset_frame / rate_hz, "snr_db", channel->peak_to_noise_db);
    json_object_update_new(described, describe_band(&channel->bands[0]));
    json_object_set_new(described, "octaves", octaves);
    return described;
}

json_t *cli_acoustics_describe(const wfx_acoustics *channels, uint32_t count, uint32_t rate_hz)
{
    json_t *all = json_array();
    for (const wfx_acoustics *channel = channels; channel < channels + count; channel++)
        json_array_append_new(all, channel->band_count ? describe_channel(channel, rate_hz)
                                                       : json_null());
    return all;
}

static bool is_unreliable(const json_t *band, const char *key)
{
    const json_t *unreliable = json_object_get(band, "unreliable");
    for (size_t i = 0; i < json_array_size(unreliable); i++)
        if (!strcmp(json_string_value(json_array_get(unreliable, i)), key))
            return true;
    return false;
}

/* Returns whether it has marked a figure. */
static bool add_row(json_t *rows, const json_t *band)
{
    const double hz = cli_get_number(band, "hz");
    const wfx_phrase name = hz == 0     ? cli_say("all")
                            : hz < 1000 ? cli_say("%g Hz", hz)
                                        : cli_say("%g kHz", hz / 1000);
    json_t *row = json_pack("{ss so so}", "band", name.text, "gain",
                            json_sprintf("%+.1f dB", cli_get_number(band, "gain_db")), "range",
                            json_sprintf("%.0f dB", cli_get_number(band, "range_db")));
    bool marked = false;
    for (size_t i = 0; i < WFX_ACOUSTIC_FIGURES; i++) {
        if (json_is_null(json_object_get(band, keys[i])))
            continue;
        const double value = cli_get_number(band, keys[i]);
        const char *mark = is_unreliable(band, keys[i]) ? "?" : "";
        json_object_set_new(row, keys[i],
                            i <= WFX_EDT ? json_sprintf("%.*f s%s", value < 1 ? 3 : 2, value, mark)
                                         : json_sprintf("%+.1f dB%s", value, mark));
        marked |= *mark;
    }
    json_array_append_new(rows, row);
    return marked;
}

static bool print_bands(const json_t *channel)
{
    const cli_column columns[] = {
        {"OCTAVE", "band", ""},      {"GAIN", "gain", ""},        {"T30", keys[WFX_T30], "-"},
        {"T20", keys[WFX_T20], "-"}, {"EDT", keys[WFX_EDT], "-"}, {"C50", keys[WFX_C50], "-"},
        {"C80", keys[WFX_C80], "-"}, {"RANGE", "range", ""},      {0}};
    const json_t *octaves = json_object_get(channel, "octaves");
    json_t *rows = json_array();
    bool marked = false;
    for (size_t i = 0; i < json_array_size(octaves); i++)
        marked |= add_row(rows, json_array_get(octaves, i));
    marked |= add_row(rows, channel);
    cli_print_table(columns, rows);
    json_decref(rows);
    return marked;
}

void cli_acoustics_print(const json_t *channels)
{
    bool marked = false;
    for (size_t i = 0; i < json_array_size(channels); i++) {
        const json_t *channel = json_array_get(channels, i);
        const wfx_phrase name = json_array_size(channels) == 1
                                    ? cli_say("impulse response")
                                    : cli_say("impulse response, channel %zu", i + 1);
        cli_print_blank_line();
        if (json_is_null(channel)) {
            cli_print_line("%s: silent", name.text);
            continue;
        }
        cli_print_line("%s: onset %.2f ms, gain %+.1f dB, SNR %.0f dB", name.text,
                       1000 * cli_get_number(channel, "onset_seconds"),
                       cli_get_number(channel, "gain_db"), cli_get_number(channel, "snr_db"));
        marked |= print_bands(channel);
    }
    if (marked) {
        cli_print_blank_line();
        cli_print_line("? unreliable: too much noise, or the decay too short for the octave");
    }
}
