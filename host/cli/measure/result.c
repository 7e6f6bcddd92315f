#include "host/cli/measure/result.h"

#include <math.h>

#include "host/cli/json.h"
#include "host/cli/print.h"
#include "host/cli/table.h"

/* A room's peak is 20 dB or more over its decay, of which T30 needs 45 dB. */
enum { GOOD_SNR_DB = 50 };

static json_t *real_if(bool known, double value)
{
    return known ? json_real(value) : json_null();
}

static json_t *describe_paths(const cli_line *line, const wfx_sweep *sweep,
                              const wfx_measurement *measurement)
{
    const uint32_t *inputs = line->values[OPTION_IN_CHANNELS].channels;
    json_t *paths = json_array();
    for (uint32_t index = 0; index < measurement->response.bus.channels; index++) {
        const wfx_measured_path *path = &measurement->paths[index];
        const uint32_t output = index / measurement->inputs, input = index % measurement->inputs;
        const double seconds = (double)path->arrival_frame / measurement->response.rate_hz;
        json_array_append_new(paths,
                              json_pack("{si si si so so so}", "channel", (int)index + 1,   //
                                        "output", (int)sweep->sweeps[output].channel + 1,   //
                                        "input", (int)(inputs ? inputs[input] : input) + 1, //
                                        "arrival_seconds", real_if(path->heard, seconds),   //
                                        "gain_db", real_if(path->heard, path->gain_db),     //
                                        "snr_db", real_if(path->heard, path->snr_db)));
    }
    return paths;
}

/* For each output, takes the input with the best SNR, and returns the worst of those. */
static double overall_snr_db(const wfx_measurement *measurement)
{
    double worst_db = INFINITY;
    for (size_t output = 0; output < measurement->outputs; output++) {
        double best_db = 0;
        for (size_t input = 0; input < measurement->inputs; input++)
            best_db =
                fmax(best_db, measurement->paths[output * measurement->inputs + input].snr_db);
        worst_db = fmin(worst_db, best_db);
    }
    return worst_db;
}

static void print_paths(const json_t *paths)
{
    static const cli_column columns[] = {{"CHANNEL", "channel", ""},
                                         {"OUTPUT", "output", ""},
                                         {"INPUT", "input", ""},
                                         {"ARRIVAL", "arrival", "-"},
                                         {"GAIN", "gain", "silent"},
                                         {"SNR", "snr", "-"},
                                         {0}};
    json_t *rows = json_deep_copy(paths);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (json_is_null(json_object_get(row, "snr_db")))
            continue;
        json_object_set_new(row, "arrival",
                            json_sprintf("%.2f ms", 1000 * cli_get_number(row, "arrival_seconds")));
        json_object_set_new(row, "gain", json_sprintf("%+.1f dB", cli_get_number(row, "gain_db")));
        json_object_set_new(row, "snr", json_sprintf("%.0f dB", cli_get_number(row, "snr_db")));
    }
    cli_print_table(columns, rows);
    json_decref(rows);
}

static const char *layout_words(const wfx_measurement *measurement)
{
    const bool true_stereo = measurement->outputs == 2 && measurement->inputs == 2;
    return measurement->outputs == 1 || true_stereo ? "" : " layout=matrix";
}

static void print_text(const json_t *result, const wfx_measurement *measurement, bool was_live)
{
    const wfx_clip *response = &measurement->response;
    const double ppm = measurement->timing.clock_ppm;
    cli_print_line("file       %s", cli_get_string(result, "path"));
    cli_print_line("length     %s at %u Hz", cli_length(response->frames, response->rate_hz).text,
                   response->rate_hz);
    if (was_live) {
        cli_print_line("recording  %s, of %s", cli_get_string(result, "recording"),
                       cli_get_string(result, "sweep"));
        cli_print_line("delay      %.2f ms, removed", 1000 * measurement->delay_seconds);
    }
    if (ppm != 0)
        cli_print_line("clock      the recorder's is %.2f ppm %s, corrected", fabs(ppm),
                       ppm > 0 ? "fast" : "slow");
    cli_print_line("SNR        %.0f dB, from the peak to the noise",
                   cli_get_number(result, "snr_db"));
    cli_print_line("use        convolve ir=%s%s", cli_get_string(result, "path"),
                   layout_words(measurement));
    cli_print_blank_line();
    print_paths(json_object_get(result, "paths"));
}

static void warn(const wfx_measurement_job *job, const wfx_measurement *measurement)
{
    if (!job->sweep->marks[0].frames)
        wfx_tell(job->listener, WFX_WARNING,
                 "the sweep has no timing marks, so a recorder's own clock is not corrected; "
                 "--write-sweep makes one that has");
    else if (!measurement->timing.has_clock)
        wfx_tell(job->listener, WFX_WARNING,
                 "the two timing marks were recorded differently, so a recorder's own clock is not "
                 "corrected; play louder, keep the room still, and turn off any modulation");
    if (measurement->cut_short)
        wfx_tell(job->listener, WFX_WARNING,
                 "the pause did not end in silence, so the IR is cut short or holds a stray noise; "
                 "measure again with a longer --pause, or with the room kept still");
    if (overall_snr_db(measurement) < GOOD_SNR_DB)
        wfx_tell(
            job->listener, WFX_WARNING,
            "the noise is only %.0f dB under the peak; play louder, or raise --duration, which "
            "gains 3 dB each time that it doubles",
            overall_snr_db(measurement));
}

void cli_measurement_show(const cli_line *line, const wfx_measurement_job *job,
                          const wfx_measurement *measurement, const char *sweep_path, bool was_live)
{
    const wfx_clip *response = &measurement->response;
    const wfx_timing *timing = &measurement->timing;
    json_t *result = json_pack("{so so so si sI si si si so so sf sb so}",                     //
                               "path", cli_json_text(line->operands[0]),                       //
                               "sweep", cli_json_text(sweep_path),                             //
                               "recording", cli_json_text(job->recording_path),                //
                               "rate", (int)response->rate_hz,                                 //
                               "frames", (json_int_t)response->frames,                         //
                               "channels", (int)response->bus.channels,                        //
                               "outputs", (int)measurement->outputs,                           //
                               "inputs", (int)measurement->inputs,                             //
                               "delay_seconds", real_if(was_live, measurement->delay_seconds), //
                               "clock_ppm", real_if(timing->has_clock, timing->clock_ppm),     //
                               "snr_db", overall_snr_db(measurement),                          //
                               "cut_short", measurement->cut_short,                            //
                               "paths", describe_paths(line, job->sweep, measurement));
    warn(job, measurement);
    if (cli_given(line, OPTION_JSON))
        cli_print_json(result);
    else
        print_text(result, measurement, was_live);
    json_decref(result);
}
