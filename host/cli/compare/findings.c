/* The findings, laid out for a terminal. */
#include "host/cli/compare/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/analysis/decibels.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/cli/table.h"
#include "host/cli/terminal.h"

enum { MAX_LISTED_CHANNELS = 16, LABEL_COLUMNS = 18, BAR_CELLS = 16, DB_PER_CELL = 10 };

static void print_verdict(const json_t *findings)
{
    const char *no_color = getenv("NO_COLOR");
    const bool bold =
        isatty(fileno(cli_results())) && cli_terminal_can_erase() && !(no_color && *no_color);
    /* No escaping is needed: it holds none of the user's text. */
    fprintf(cli_results(), bold ? "\033[1m%s\033[m\n" : "%s\n",
            cli_get_string(findings, "verdict"));
}

static void print_figure(const char *label, wfx_phrase figure, wfx_phrase remark)
{
    cli_print_line("  %-*s%-*s%s", LABEL_COLUMNS - 2, label, *remark.text ? 14 : 0, figure.text,
                   remark.text);
}

static wfx_phrase level(double db, const char *unit)
{
    return cli_say("%6.1f %s", db, unit);
}

/* Full at 0 dB, so that a channel or a moment that stands out is seen at a glance. */
static wfx_phrase level_bar(double db, wfx_phrase remark)
{
    char bar[BAR_CELLS + 1] = {0};
    memset(bar, '.', BAR_CELLS);
    memset(bar, '#', (size_t)fmin(fmax(round(BAR_CELLS + db / DB_PER_CELL), 0), BAR_CELLS));
    return cli_say("%s%s%s", bar, *remark.text ? "  " : "", remark.text);
}

static void print_residual(const char *label, double db, wfx_phrase remark)
{
    print_figure(label, level(db, "dB"), level_bar(db, remark));
}

static void print_channels(const json_t *channels)
{
    const size_t count = json_array_size(channels);
    if (count > MAX_LISTED_CHANNELS)
        print_figure("channels", cli_say("%6zu", count), cli_say("--json lists them"));
    for (size_t i = 0; count > 1 && count <= MAX_LISTED_CHANNELS && i < count; i++) {
        const json_t *channel = json_array_get(channels, i);
        print_residual(cli_say("  channel %zu", i + 1).text, cli_get_number(channel, "residual_db"),
                       cli_say("peak %.1f dBFS", cli_get_number(channel, "peak_error_dbfs")));
    }
}

static void print_difference(const json_t *findings)
{
    cli_print_line("Difference");
    print_residual("residual", cli_get_number(findings, "residual_db"), cli_say("relative to A"));
    print_channels(json_object_get(findings, "per_channel"));
    print_residual("worst 100 ms", cli_get_number(findings, "worst_residual_db"),
                   cli_say("from %s, in channel %.0f",
                           cli_moment(cli_get_number(findings, "worst_seconds")).text,
                           cli_get_number(findings, "worst_channel")));
    const double peak_dbfs = cli_get_number(findings, "peak_error_dbfs");
    print_figure(
        "peak error", level(peak_dbfs, "dBFS"),
        level_bar(
            peak_dbfs,
            cli_say("at %s", cli_moment(cli_get_number(findings, "peak_error_seconds")).text)));
}

static wfx_phrase delay_time(double seconds)
{
    return fabs(seconds) < 1 ? cli_say("%+.3f ms", 1000 * seconds) : cli_say("%+.3f s", seconds);
}

static void print_matching(const json_t *findings)
{
    const wfx_phrase none = {0};
    const double delay = cli_get_number(findings, "delay_frames");
    const double gain_db = round(100 * cli_get_number(findings, "gain_db")) / 100;
    cli_print_line("Matching B to A");
    print_figure("level", gain_db != 0 ? cli_say("%+6.2f dB", gain_db) : cli_say("  0.00 dB"),
                 none);
    if (cli_get_bool(findings, "related")) {
        print_figure("delay", cli_say(delay != 0 ? "%+6.0f frames " : "%6.0f frames", delay),
                     delay != 0 ? delay_time(delay / cli_get_number(findings, "rate")) : none);
        print_figure("polarity",
                     cli_say("%6s", cli_get_bool(findings, "inverted") ? "inverted" : "same"),
                     none);
    } else {
        print_figure("delay", cli_say("  none found"), none);
    }
    print_residual("residual", cli_get_number(findings, "matched_residual_db"),
                   cli_say("once matched"));
}

static wfx_phrase duration(double seconds)
{
    if (seconds < 0.9995e-3)
        return cli_say("%.3g us", 1e6 * seconds);
    return seconds < 0.9995 ? cli_say("%.3g ms", 1e3 * seconds) : cli_say("%.2f s", seconds);
}

static wfx_phrase duration_of(const json_t *side, const char *key)
{
    return json_is_number(json_object_get(side, key)) ? duration(cli_get_number(side, key))
                                                      : cli_say("-");
}

/* Adds A's cell of a row, or B's, and the row itself if it is not there yet. */
static void put(json_t *table, size_t side, const char *label, wfx_phrase cell)
{
    if (!json_object_get(table, label))
        json_object_set_new(table, label, json_pack("{ss}", "label", label));
    json_object_set_new(json_object_get(table, label), side ? "b" : "a", cli_json_text(cell.text));
}

static void put_sound(json_t *table, size_t i, const json_t *side, double rate_hz)
{
    const bool has_loudness = json_is_number(json_object_get(side, "loudness_lufs"));
    const double peak_dbtp = cli_get_number(side, "true_peak_dbtp");
    put(table, i, "  length", cli_moment(cli_get_number(side, "frames") / rate_hz));
    put(table, i, "  loudness",
        has_loudness ? cli_say("%.1f LUFS", cli_get_number(side, "loudness_lufs"))
                     : cli_say("none"));
    put(table, i, "  true peak",
        peak_dbtp > -WFX_LIMIT_DB ? cli_say("%.1f dBTP", peak_dbtp) : cli_say("none"));
}

static void put_speed(json_t *table, size_t i, const json_t *side, double rate_hz)
{
    const double seconds = cli_get_number(side, "seconds");
    const double speed = cli_get_number(side, "timed_frames") / rate_hz / seconds;
    const char *device = cli_get_string(side, "device");
    json_object_set_new(table, "gap before speed", json_object());
    put(table, i, "Speed", cli_say("%.*f x real time", speed < 10 ? 2 : 0, speed));
    put(table, i, "  on",
        device ? cli_say("%s", device)
               : cli_count((uint64_t)cli_get_number(side, "threads"), "thread"));
    put(table, i, "  set-up", duration_of(side, "setup_seconds"));
    put(table, i,
        cli_say("  %s of sound", duration(cli_get_number(side, "timed_frames") / rate_hz).text)
            .text,
        duration(seconds));
    put(table, i, cli_say("  %.0f runs", cli_get_number(side, "repeats")).text,
        cli_say("%s to %s", duration_of(side, "seconds_min").text,
                duration_of(side, "seconds_max").text));
}

static void put_device_times(json_t *table, size_t i, const json_t *side)
{
    put(table, i, "  transfers", duration_of(side, "transfer_seconds"));
    put(table, i, "  kernels", duration_of(side, "kernel_seconds"));
}

static void put_blocks(json_t *table, size_t i, const json_t *side)
{
    static const char *const ranks[][2] = {
        {"median", "  median"}, {"p99", "  p99"}, {"max", "  worst"}};
    const json_t *times = json_object_get(side, "block_us");
    const double deadline_us = cli_get_number(side, "deadline_us");
    json_object_set_new(table, "gap before blocks", json_object());
    put(table, i, "Live blocks",
        times ? cli_say("%.0f frames, due in %s", cli_get_number(side, "block_frames"),
                        duration(1e-6 * deadline_us).text)
              : cli_say("not for live use"));
    if (!times)
        return;
    for (size_t rank = 0; rank < sizeof ranks / sizeof *ranks; rank++) {
        const double us = cli_get_number(times, ranks[rank][0]);
        put(table, i, ranks[rank][1],
            cli_say("%-9s%5.1f%%", duration(1e-6 * us).text, 100 * us / deadline_us));
    }
    put(table, i, "  late",
        cli_say("%.0f of %.0f", cli_get_number(side, "late_blocks"),
                cli_get_number(side, "blocks")));
    put(table, i, "  added latency",
        cli_count((uint64_t)cli_get_number(side, "added_latency_frames"), "frame"));
}

static void print_sides(const json_t *findings)
{
    const json_t *sides[] = {cli_findings_side(findings, 0), cli_findings_side(findings, 1)};
    const double rate_hz = cli_get_number(findings, "rate");
    json_t *table = json_object(), *rows = json_array(), *row;
    wfx_phrase headings[2];
    for (size_t i = 0; i < 2; i++) {
        headings[i] = cli_say("%c: %s", "AB"[i], cli_get_string(sides[i], "name"));
        put_sound(table, i, sides[i], rate_hz);
        if (!json_object_get(sides[i], "seconds"))
            continue;
        put_speed(table, i, sides[i], rate_hz);
        if (cli_get_number(sides[0], "kernel_seconds") +
                cli_get_number(sides[1], "kernel_seconds") >
            0)
            put_device_times(table, i, sides[i]);
        put_blocks(table, i, sides[i]);
    }
    const char *label;
    json_object_foreach(table, label, row) json_array_append(rows, row);

    const wfx_phrase first = cli_say("%-*s", LABEL_COLUMNS - 2, "Sound");
    cli_print_table((const cli_column[]){{first.text, "label", ""},
                                         {headings[0].text, "a", ""},
                                         {headings[1].text, "b", ""},
                                         {0}},
                    rows);
    json_decref(rows);
    json_decref(table);
}

void cli_findings_print(const json_t *findings)
{
    print_verdict(findings);
    if (!cli_get_bool(findings, "identical")) {
        cli_print_blank_line();
        print_difference(findings);
        cli_print_blank_line();
        print_matching(findings);
    }
    cli_print_blank_line();
    print_sides(findings);
}
