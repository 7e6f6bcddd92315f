/* warpfx live: a sound card, a file or a sink, through a chain to a sound card. */
#include <poll.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/card/realtime.h"
#include "host/card/rtkit.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/live/session.h"
#include "host/cli/live/watchdog.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/plugin_states.h"
#include "host/cli/print.h"
#include "host/cli/terminal.h"

enum { TICK_MS = 50, FADING_TICK_MS = 5, IDLE_PANEL_TICK_MS = 1000 };

/* How much longer than it should a fade may take before it is given up. */
#define FADE_TIMEOUT_SECONDS 0.5

/* How long a sink runs after it has woken or been changed, although it has no input. */
#define AWAKE_SECONDS 0.5

static double device_latency_ms(const cli_session *self)
{
    return 1000 * self->card.latency_seconds;
}

static void tell_setup(const cli_session *self)
{
    const wfx_plan *plan = cli_chains_plan(&self->chains);
    const uint32_t rate_hz = self->io.duplex.rate_hz;
    cli_io_setup_tell(&self->chains, &self->io, self->card.client_name);
    wfx_tell(self->listener, WFX_NOTE, "stream: %u Hz, callbacks of %s%s", rate_hz,
             self->card.steady ? "" : "up to ",
             cli_count(self->card.callback_frames, "frame").text);
    cli_chains_tell(&self->chains);
    const double added_ms = 1000.0 * (double)plan->latency_frames / rate_hz;
    wfx_tell(self->listener, WFX_NOTE,
             "latency: device %.2f ms, added %.2f ms (%s), round trip %.2f ms",
             device_latency_ms(self), added_ms, cli_count(plan->latency_frames, "frame").text,
             device_latency_ms(self) + added_ms);
}

/* With two sides, the key b selects side B rather than bypass. The number keys count from 1, as
 * they lie on the keyboard, so 0 is the tenth entry. */
static void handle_key(const cli_session *self, int key)
{
    const cli_chains *chains = &self->chains;
    const wfx_sides_status now = wfx_sides_status_of(chains->playing);
    const size_t entry = key == '0' ? 9 : (size_t)(key - '1');
    wfx_status status = WFX_OK;
    wfx_error refusal;
    if (key == 'q')
        cli_watchdog_request_stop();
    else if (key == (chains->has_two_sides ? 'd' : 'b'))
        status = wfx_editor_bypass(chains->editor, !now.bypassed, &refusal);
    else if (chains->has_two_sides && (key == 'a' || key == 'b' || key == ' '))
        status = wfx_editor_hear(chains->editor, key == ' ' ? !now.heard : key == 'b', &refusal);
    else if (key >= '0' && key <= '9' && entry < chains->setlist.count)
        status = wfx_editor_select(chains->editor, entry, &refusal);
    if (status != WFX_OK)
        wfx_tell(self->listener, WFX_WARNING, "%s", refusal.message);
}

/* Waits for an event, and acts on it. Returns whether the sound has been changed. */
static bool handle_events(cli_session *self, int timeout_ms)
{
    struct pollfd sources[] = {
        {.fd = cli_terminal_keyboard(), .events = POLLIN},
        {.fd = wfx_control_fd(self->chains.control), .events = POLLIN},
        {.fd = wfx_duplex_wake_fd(self->duplex), .events = POLLIN},
        {.fd = cli_watchdog_fd(), .events = POLLIN},
        {.fd = self->ui.page ? wfx_page_fd(self->ui.page) : -1, .events = POLLIN}};
    if (poll(sources, sizeof sources / sizeof *sources, timeout_ms) <= 0 && !self->ui.page)
        return false;
    const uint64_t revision = wfx_editor_state_of(self->chains.editor).revision;
    if (sources[0].revents)
        handle_key(self, cli_terminal_key());
    cli_session_serve_page(self);
    wfx_control_serve(self->chains.control);
    return wfx_editor_state_of(self->chains.editor).revision != revision;
}

/* Whether a sink has work to do, even if no program plays into it. */
static bool is_busy(const cli_session *self)
{
    return self->reading.player.rings || self->card.midi_connected || self->reading.recording ||
           cli_given(self->line, OPTION_DURATION) || cli_io_setup_has_files(&self->chains);
}

static wfx_status poll_card(cli_session *self, cli_view *view, wfx_error *err)
{
    wfx_status status = wfx_duplex_poll(self->duplex, &self->card, err);
    if (status == WFX_OK)
        cli_midi_input_poll(&self->midi, &self->chains, self->duplex, &self->card);
    if (status != WFX_OK || !self->reading.player.ended ||
        !wfx_duplex_has_changed_rate(self->duplex))
        return status;
    status = cli_session_follow_rate(self, err);
    view->rate_hz = self->io.duplex.rate_hz;
    view->since = self->reading;
    return status;
}

static void fade_out(cli_session *self)
{
    const double period_seconds = (double)self->card.callback_frames / self->io.duplex.rate_hz;
    const double deadline_seconds = wfx_seconds() + self->line->values[OPTION_FADE].number +
                                    2 * period_seconds + FADE_TIMEOUT_SECONDS;
    wfx_player_fade_out(self->player);
    while (!self->reading.player.ended && wfx_seconds() < deadline_seconds) {
        poll(NULL, 0, FADING_TICK_MS);
        cli_session_poll(self);
    }
}

static wfx_status play(cli_session *self, wfx_error *err)
{
    cli_watchdog_set_recordings(self->recordings, CLI_MAX_RECORDINGS);
    cli_view view = cli_view_start(&self->chains, self->io.duplex.rate_hz);
    cli_session_play(self);
    cli_ui_tell(&self->ui);
    wfx_tell(self->listener, WFX_NOTE, "playing; Ctrl-C stops");

    wfx_status status = WFX_OK;
    double woken_seconds = wfx_seconds(), promoted_seconds = woken_seconds;
    while (status == WFX_OK && !self->reading.player.ended && !cli_watchdog_stop_requested()) {
        const bool busy = is_busy(self) || wfx_seconds() < woken_seconds + AWAKE_SECONDS;
        const bool sleeps = self->card.idle && !busy;
        wfx_duplex_keep_running(self->duplex, busy);
        const bool ticks = !sleeps || (self->ui.page && wfx_page_is_watched(self->ui.page));
        const bool changed = handle_events(self, ticks        ? TICK_MS
                                                 : view.panel ? IDLE_PANEL_TICK_MS
                                                              : -1);
        cli_session_poll(self);
        cli_view_show(&view, &self->reading);
        status = poll_card(self, &view, err);
        if (changed || (sleeps && !self->card.idle))
            woken_seconds = wfx_seconds();
        /* A change may have started workers. A fader makes many changes, so their priority is not
         * raised after each one. */
        if (promoted_seconds < woken_seconds && wfx_seconds() > promoted_seconds + AWAKE_SECONDS) {
            wfx_realtime_promote_workers(self->priority);
            promoted_seconds = wfx_seconds();
        }
    }
    if (status == WFX_OK && !self->card.idle)
        fade_out(self);
    cli_terminal_release();
    return status;
}

static bool finish_recording(const cli_session *self, size_t index, wfx_error *err)
{
    if (wfx_recording_finish(self->recordings[index], err) != WFX_OK)
        return false;
    const wfx_writer_totals *totals = wfx_recording_totals(self->recordings[index]);
    wfx_tell(self->listener, WFX_NOTE, "wrote %s", cli_session_recording_path(self, index));
    if (!totals->floating)
        cli_tell_overs(self->listener, cli_session_recording_path(self, index), totals);
    return true;
}

static void report(const cli_session *self)
{
    const cli_live_status *last = &self->reading;
    const wfx_plan *plan = cli_chains_plan(&self->chains);
    const uint32_t rate_hz = self->io.duplex.rate_hz;
    uint64_t dropped_frames = 0;
    for (size_t i = 0; i < CLI_MAX_RECORDINGS; i++)
        dropped_frames +=
            self->recordings[i] ? wfx_recording_dropped_frames(self->recordings[i]) : 0;
    cli_view_sum_up(self->listener, last, rate_hz, dropped_frames);
    if (wfx_rtkit_has_given_up())
        wfx_tell(self->listener, WFX_WARNING,
                 "gave up real-time priority, since a thread worked for longer than rtkit allows; "
                 "allow 'rtprio 95' in /etc/security/limits.conf");
    if (!cli_given(self->line, OPTION_JSON))
        return;
    json_t *result = json_pack("{ss sI sf sI sI sI si sI}",                              //
                               "backend", wfx_backend_names[plan->backend],              //
                               "added_latency_frames", (json_int_t)plan->latency_frames, //
                               "device_latency_ms", device_latency_ms(self),             //
                               "late_blocks", (json_int_t)last->sides.late_blocks,       //
                               "xruns", (json_int_t)last->player.xruns,                  //
                               "frames", (json_int_t)last->player.frames,                //
                               "rate", (int)rate_hz,                                     //
                               "clipped", (json_int_t)last->player.clipped);
    json_object_set_new(result, "callback_us", bench_times_json(&self->callback_times));
    cli_chains_describe(&self->chains, result);
    cli_print_json(result);
    json_decref(result);
    fflush(cli_results());
}

/* Every step runs even if an earlier one failed, and the last failure is the one returned. */
static wfx_status run_session(cli_session *self, wfx_error *err)
{
    tell_setup(self);
    wfx_status status = play(self, err);
    for (size_t i = 0; i <= self->io.bus_input_count; i++) {
        const wfx_playback *playback = i ? self->io.bus_inputs[i - 1].playback : self->io.playback;
        if (playback && wfx_playback_report(playback, self->listener, err) != WFX_OK)
            status = WFX_ERR_FILE;
    }
    for (size_t i = 0; i < CLI_MAX_RECORDINGS; i++)
        if (self->recordings[i] && !finish_recording(self, i, err))
            status = WFX_ERR_FILE;
    if (self->ui.page && wfx_page_stop_recording(self->ui.page, err) != WFX_OK)
        status = WFX_ERR_FILE;
    cli_watchdog_set_recordings(NULL, 0);
    const wfx_status saved = cli_states_save(self->line, self->chains.processors[0], err);
    report(self);
    return saved == WFX_OK ? status : saved;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    wfx_status status = cli_watchdog_start(err);
    if (status != WFX_OK)
        return status;
    cli_session self = {.line = line, .listener = cli_listener(line)};
    status = cli_session_open(&self, err);
    if (status == WFX_OK)
        status = cli_states_check(line, 0,
                                  self.chains.count == 1 ? self.chains.processors[0] : NULL, err);
    if (status == WFX_OK && !cli_watchdog_stop_requested())
        status = run_session(&self, err);

    if (wfx_duplex_lost(self.duplex))
        _exit(cli_conclude(status, err));
    cli_watchdog_set_result(status, err);
    cli_watchdog_request_stop();
    cli_session_release(&self);
    return status;
}

const cli_command cli_live = {
    .name = "live",
    .operands = "[CHAIN]",
    .summary = "Play a sound card through a chain",
    .example =
        "warpfx live --in-channels 2 convolve ir=hall.wav normalize=energy wet=-15dB dry=0dB",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | SIDES_OPTIONS | OPTION_BIT(OPTION_SAVE_STATE) |
               OPTION_BIT(OPTION_IN) | OPTION_BIT(OPTION_OUT) | OPTION_BIT(OPTION_DRIVER) |
               OPTION_BIT(OPTION_SINK) | OPTION_BIT(OPTION_LAYOUT) | OPTION_BIT(OPTION_DEVICE) |
               OPTION_BIT(OPTION_INPUT) | OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_RATE) |
               OPTION_BIT(OPTION_CHANNELS) | OPTION_BIT(OPTION_IN_CHANNELS) |
               OPTION_BIT(OPTION_OUT_CHANNELS) | OPTION_BIT(OPTION_LATENCY_BUDGET) |
               OPTION_BIT(OPTION_PLAY) | OPTION_BIT(OPTION_RECORD) | OPTION_BIT(OPTION_REPLACE) |
               OPTION_BIT(OPTION_DURATION) | OPTION_BIT(OPTION_FADE) | OPTION_BIT(OPTION_CONTROL) |
               OPTION_BIT(OPTION_NAME) | OPTION_BIT(OPTION_NO_CONNECT) | OPTION_BIT(OPTION_SYNC) |
               OPTION_BIT(OPTION_SETLIST) | OPTION_BIT(OPTION_MIDI) | OPTION_BIT(OPTION_MAP) |
               OPTION_BIT(OPTION_UI) | OPTION_BIT(OPTION_LIBRARY),
    .run = run,
};
