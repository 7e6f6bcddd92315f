#include "host/cli/live/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/base/clock.h"
#include "host/cli/print.h"
#include "host/cli/terminal.h"

enum { FLOOR_DB = -60, WARNING_DB = -6, FALL_DB_PER_SECOND = 30, CLIP_SHOWN_SECONDS = 2 };
enum { LONGEST_BAR = 60, SHORTEST_BAR = 10, PLAIN_LINE_SECONDS = 10, LINE_BYTES = 256 };

/* A sound card's largest sample is one step below full scale. */
#define CLIPPING_PEAK 0.9999f

typedef struct panel {
    char text[(2 * WFX_MAX_METERS + 6) * LINE_BYTES];
    int rows;
    cli_size size;
} panel;

cli_view cli_view_start(const cli_chains *chains, uint32_t rate_hz)
{
    const cli_line *line = chains->line;
    cli_view view = {.chains = chains,
                     .listener = cli_listener(line),
                     .rate_hz = rate_hz,
                     .panel = cli_terminal_can_erase() && !cli_given(line, OPTION_QUIET),
                     .since_seconds = wfx_seconds()};
    if (view.panel)
        cli_terminal_hold();
    return view;
}

static double decibels(float peak)
{
    return 20 * log10((double)peak);
}

static wfx_phrase level_phrase(double level_db)
{
    return level_db > FLOOR_DB ? cli_say("%.1f dB", fmin(level_db, 99.9))
                               : cli_say("< %d dB", FLOOR_DB);
}

/* "2 late blocks, 1 dropout, 0 clipped samples". */
static wfx_phrase faults_phrase(const cli_live_status *reading)
{
    wfx_phrase phrase = cli_count(reading->sides.late_blocks, "late block");
    wfx_phrase_add(&phrase, ", %s, %s", cli_count(reading->player.xruns, "dropout").text,
                   cli_count(reading->player.clipped, "clipped sample").text);
    return phrase;
}

static wfx_phrase time_phrase(const cli_view *view, const cli_live_status *reading)
{
    return cli_clock_time(floor((double)reading->player.frames / view->rate_hz));
}

static void add_line(panel *to, const char *line, int columns)
{
    const size_t used = strlen(to->text);
    snprintf(to->text + used, sizeof to->text - used, "%.*s\n", columns, line);
    to->rows++;
}

static int cells_at(double level_db, int cells)
{
    return (int)lround(cells * fmin(1, fmax(0, 1 - level_db / FLOOR_DB)));
}

static void add_meter(panel *to, const char *label, const cli_meter *meter, bool clipped)
{
    const int cells =
        (int)fmin(LONGEST_BAR, to->size.columns - (int)strlen("out 1 [] -10.0 dB CLIP"));
    const int lit = cells_at(meter->level_db, cells), warning_cells = cells_at(WARNING_DB, cells);
    wfx_phrase line = cli_say("%-6s", label);
    if (cells >= SHORTEST_BAR) {
        char bar[LONGEST_BAR + 1] = {0};
        for (int cell = 0; cell < lit; cell++)
            bar[cell] = cell < warning_cells ? '=' : '#';
        wfx_phrase_add(&line, "[%-*s] ", cells, bar);
    }
    wfx_phrase_add(&line, "%8s%s", level_phrase(meter->level_db).text, clipped ? " CLIP" : "");
    add_line(to, line.text, to->size.columns);
}

static void add_meters(panel *to, const char *side, cli_meter *shown, const wfx_meters *meters,
                       double now, double elapsed_seconds)
{
    for (uint32_t i = 0; i < meters->count; i++) {
        cli_meter *meter = &shown[i];
        meter->level_db = fmax(decibels(meters->peaks[i]),
                               meter->level_db - FALL_DB_PER_SECOND * elapsed_seconds);
        if (meters->peaks[i] >= CLIPPING_PEAK)
            meter->clipped_until_seconds = now + CLIP_SHOWN_SECONDS;
        wfx_phrase label = cli_say("%-4s", side);
        if (meters->count > 1)
            wfx_phrase_add(&label, "%u", i + 1);
        add_meter(to, label.text, meter, now < meter->clipped_until_seconds);
    }
}

/* To a tenth, and never minus zero. */
static double shown_gain_db(const wfx_sides_status *pair, size_t side)
{
    return (double)lround(10 * pair->gains_db[side]) / 10;
}

/* The panel is counted in bytes and is not escaped, so a name's other characters become '?'. */
static void add_text(panel *to, wfx_phrase line)
{
    line.text[LINE_BYTES - 2] = '\0';
    for (char *byte = line.text; *byte; byte++)
        if (*byte < ' ' || *byte > '~')
            *byte = '?';
    add_line(to, line.text, to->size.columns);
}

static void add_side(panel *to, const cli_view *view, const wfx_sides_status *pair, size_t side)
{
    wfx_phrase line = cli_say("%c %c ", side == pair->heard ? '>' : ' ', side ? 'B' : 'A');
    wfx_phrase_add(&line, "%5.1f dB %-9s  %.160s", shown_gain_db(pair, side),
                   pair->matched ? "matched" : "unmatched",
                   cli_chains_name(view->chains, side).text);
    add_text(to, line);
}

/* "RECORDING take.wav  preset 2/3 hall (edited)  MIDI connected", or as much of that as applies. */
static wfx_phrase preset_phrase(const cli_view *view, const cli_live_status *reading)
{
    const wfx_editor_state state = wfx_editor_state_of(view->chains->editor);
    wfx_phrase line = {0};
    if (reading->recording)
        wfx_phrase_add(&line, "RECORDING %.60s  ", basename(reading->recording));
    if (state.preset && !view->chains->has_two_sides) {
        wfx_phrase_add(&line, "preset ");
        if (state.setlist_count)
            wfx_phrase_add(&line, "%zu/%zu ", state.entry + 1, state.setlist_count);
        wfx_phrase_add(&line, "%.60s%s  ", state.preset, state.edited ? " (edited)" : "");
    }
    if (state.midi_connected || cli_given(view->chains->line, OPTION_MIDI))
        wfx_phrase_add(&line, "MIDI %s", state.midi_connected ? "connected" : "unplugged");
    return line;
}

/* These lines are the first to be dropped on a short terminal. */
static void add_changes(panel *to, const cli_view *view, const cli_live_status *reading)
{
    enum { STATUS_ROWS = 2 };
    const wfx_phrase preset = preset_phrase(view, reading);
    const char *change = wfx_editor_state_of(view->chains->editor).last_change;
    if (*preset.text && to->rows + STATUS_ROWS + 1 < to->size.rows)
        add_text(to, preset);
    if (*change && to->rows + STATUS_ROWS + 1 < to->size.rows)
        add_text(to, cli_say("last change: %.200s", change));
}

static const char *keys_text(const cli_view *view)
{
    if (cli_terminal_keyboard() < 0)
        return "Ctrl-C quit";
    if (view->chains->is_setlist)
        return "1-9 preset  b bypass  q quit";
    return view->chains->has_two_sides ? "a b side  space swap  d bypass  q quit"
                                       : "b bypass  q quit";
}

static void add_status(panel *to, const cli_view *view, const cli_live_status *reading)
{
    wfx_phrase figures = time_phrase(view, reading), keys = {0};
    wfx_phrase_add(&figures,
                   "  load %.0f%%  late %" PRIu64 "  dropouts %" PRIu64 "  clipped %" PRIu64,
                   100 * view->load, reading->sides.late_blocks, reading->player.xruns,
                   reading->player.clipped);
    add_line(to, figures.text, to->size.columns);
    wfx_phrase_add(&keys, "%s%s", reading->sides.bypassed ? "BYPASSED  " : "", keys_text(view));
    if (to->rows + 1 < to->size.rows)
        add_line(to, keys.text, to->size.columns);
}

static void draw_panel(cli_view *view, const cli_live_status *reading, double now)
{
    const wfx_player_status *player = &reading->player;
    panel drawn = {.size = cli_terminal_size()};
    /* The first update has a very long elapsed time, so the meters start at their true levels. */
    const double elapsed_seconds = now - view->updated_seconds;
    view->updated_seconds = now;
    const int side_rows = view->chains->has_two_sides ? 2 : 0;
    if ((int)(player->in.count + player->out.count) + side_rows + 2 < drawn.size.rows) {
        add_meters(&drawn, "in", view->in, &player->in, now, elapsed_seconds);
        add_meters(&drawn, "out", view->out, &player->out, now, elapsed_seconds);
    }
    for (int side = 0; side < side_rows && side_rows + 1 < drawn.size.rows; side++)
        add_side(&drawn, view, &reading->sides, (size_t)side);
    add_changes(&drawn, view, reading);
    add_status(&drawn, view, reading);
    cli_terminal_draw(drawn.text, drawn.rows);
}

static float loudest(float peak, const wfx_meters *meters)
{
    for (uint32_t i = 0; i < meters->count; i++)
        peak = fmaxf(peak, meters->peaks[i]);
    return peak;
}

static uint64_t fault_count(const cli_live_status *reading)
{
    return reading->sides.late_blocks + reading->player.clipped + reading->player.xruns;
}

static void tell_of_sides(const cli_view *view, const wfx_sides_status *pair)
{
    wfx_tell(view->listener, WFX_NOTE, "levels %s: A %.1f dB, B %.1f dB; %c is heard",
             pair->matched ? "matched" : "unmatched", shown_gain_db(pair, 0),
             shown_gain_db(pair, 1), pair->heard ? 'B' : 'A');
}

/* An interval lasts a second on a panel; in plain lines, longer unless something goes wrong. */
static void update_interval(cli_view *view, const cli_live_status *reading, bool plain, double now)
{
    view->peak_in = loudest(view->peak_in, &reading->player.in);
    view->peak_out = loudest(view->peak_out, &reading->player.out);
    const bool brief = !plain || fault_count(reading) != fault_count(&view->since);
    const uint64_t frames = reading->player.frames - view->since.player.frames;
    if (now - view->since_seconds < (brief ? 1 : PLAIN_LINE_SECONDS) || !frames)
        return;

    view->load = (reading->player.busy_seconds - view->since.player.busy_seconds) * view->rate_hz /
                 (double)frames;
    if (plain)
        wfx_tell(view->listener, WFX_NOTE, "%s in %s, out %s, load %.0f%%, %s",
                 time_phrase(view, reading).text, level_phrase(decibels(view->peak_in)).text,
                 level_phrase(decibels(view->peak_out)).text, 100 * view->load,
                 faults_phrase(reading).text);
    if (plain && view->chains->has_two_sides)
        tell_of_sides(view, &reading->sides);
    view->since = *reading;
    view->since_seconds = now;
    view->peak_in = view->peak_out = 0;
}

void cli_view_show(cli_view *view, const cli_live_status *reading)
{
    const double now = wfx_seconds();
    const bool plain = !view->panel || !cli_terminal_hold();
    update_interval(view, reading, plain, now);
    if (!plain)
        draw_panel(view, reading, now);
    else if (reading->sides.matched && !view->told_match)
        tell_of_sides(view, &reading->sides);
    view->told_match = reading->sides.matched;
}

void cli_view_sum_up(wfx_listener listener, const cli_live_status *last, uint32_t rate_hz,
                     uint64_t unrecorded_frames)
{
    const struct {
        uint64_t count;
        const char *noun, *advice;
    } counts[] = {
        {last->sides.late_blocks, "block",
         "came late; shorten the chain, or raise --latency-budget"},
        {last->player.xruns, "dropout", "at the sound card; give it a longer block"},
        {last->player.clipped, "sample",
         "clipped; lower the input's level, or end the chain with 'limiter'"},
        {last->sides.not_finite, "sample",
         "replaced by 0 for being NaN or infinite; check the source and any plugin"},
        {unrecorded_frames, "frame", "left out of the recording; record to a faster disk"},
    };
    wfx_tell(listener, WFX_NOTE, "played %.2f s: %s", (double)last->player.frames / rate_hz,
             faults_phrase(last).text);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        if (counts[i].count)
            wfx_tell(listener, WFX_WARNING, "%s %s",
                     cli_count(counts[i].count, counts[i].noun).text, counts[i].advice);
}
