/* warpfx live: a sound card, or a file, through a chain to a sound card. */
#include <poll.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/card/duplex.h"
#include "host/card/realtime.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/live/io_setup.h"
#include "host/cli/live/view.h"
#include "host/cli/live/watchdog.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/cli/terminal.h"

enum { TICK_MS = 50, FADING_TICK_MS = 5, MAX_RECORDINGS = 1 + WFX_MAX_BUS_OUTPUTS };

/* How much longer than it should a fade may take before it is given up. */
#define FADE_TIMEOUT_SECONDS 0.5

typedef struct session {
    const cli_line *line;
    wfx_listener listener;
    cli_chains chains;
    cli_io_setup io;
    wfx_recording *recordings[MAX_RECORDINGS]; /* of --record, and then of each --out; or NULL */
    bool recording_failed[MAX_RECORDINGS];
    wfx_duplex *duplex;
    wfx_driver_state card;
    wfx_player *player;
    cli_live_status reading; /* the latest */
} session;

static const char *recording_path(const session *self, size_t index)
{
    return index ? self->chains.bus_outputs.all[index - 1].path
                 : cli_text(self->line, OPTION_RECORD);
}

static wfx_status open_recordings(session *self, wfx_error *err)
{
    const wfx_plan *plan = wfx_processor_plan(self->chains.processors[0]);
    wfx_status status = WFX_OK;
    cli_use_real_stdout(true);
    for (size_t i = 0; i <= self->chains.bus_outputs.count && status == WFX_OK; i++) {
        const wfx_bus_output format =
            i ? plan->bus_outputs[i - 1]
              : (wfx_bus_output){0, self->io.chain_output.channels, plan->layout};
        if (recording_path(self, i))
            status = wfx_recording_open(recording_path(self, i),
                                        (wfx_stream){self->io.duplex.rate_hz, format.channels},
                                        format.layout, cli_given(self->line, OPTION_REPLACE),
                                        self->listener, &self->recordings[i], err);
    }
    cli_use_real_stdout(false);
    return status;
}

static wfx_status open_card(session *self, wfx_error *err)
{
    const cli_line *line = self->line;
    wfx_status status = cli_io_setup_make(line, &self->chains, &self->io, err);
    if (status == WFX_OK)
        status = open_recordings(self, err);
    if (status == WFX_OK)
        status = wfx_duplex_open(&self->io.duplex, &self->duplex, err);
    return status == WFX_OK ? wfx_duplex_poll(self->duplex, &self->card, err) : status;
}

static wfx_status start_chain(session *self, wfx_error *err)
{
    const cli_line *line = self->line;
    const cli_io_setup *io = &self->io;
    const uint32_t rate_hz = io->duplex.rate_hz;
    const uint32_t fade_frames = (uint32_t)wfx_max(cli_frames(line, OPTION_FADE, rate_hz), 1);
    cli_processor_request request = cli_request_for(line, NULL, io->chain_input);
    request.layout = io->input_layout;
    request.callback_frames = self->card.callback_frames;
    request.uneven = !self->card.steady;
    /* A mono chain on two outputs may be followed by a stereo one. */
    const bool spreads = io->chain_output.channels == 1 && io->outputs.count == 2;
    request.outputs = spreads ? 2 : io->chain_output.channels;
    /* A callback that waits has no deadline to keep. */
    pthread_t audio_thread;
    if (!request.sync && wfx_duplex_audio_thread(self->duplex, &audio_thread))
        request.priority = wfx_realtime_promote(audio_thread);
    const wfx_plan planned = *wfx_processor_plan(self->chains.processors[0]);
    wfx_status status = cli_chains_start(&self->chains, request, fade_frames, err);
    if (status != WFX_OK)
        return status;
    const wfx_plan *plan = wfx_processor_plan(self->chains.processors[0]);
    bool changed = wfx_figure_of(self->chains.processors[0], WFX_FIGURE_OUTPUTS) != request.outputs;
    for (size_t i = 0; i < self->chains.bus_outputs.count; i++)
        changed = changed || plan->bus_outputs[i].channels != planned.bus_outputs[i].channels;
    if (changed)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "a file of the chain changed while it was being read; start warpfx again");

    const wfx_player_options player = {
        .sides = self->chains.playing,
        .playback = io->playback,
        .recording = self->recordings[0],
        .records_mono = spreads,
        .inputs = io->inputs,
        .outputs = io->outputs,
        .callback_frames = self->card.callback_frames,
        .duration_frames = cli_given(line, OPTION_DURATION)
                               ? cli_frames(line, OPTION_DURATION, rate_hz)
                               : WFX_ENDLESS,
        .fade_frames = fade_frames,
        .sync = request.sync,
        .bus_inputs = io->bus_inputs,
        .bus_recordings = self->recordings + 1,
        .bus_input_count = io->bus_input_count,
        .bus_recording_count = self->chains.bus_outputs.count,
    };
    status = wfx_player_create(&player, &self->player, err);
    if (status == WFX_OK && !request.sync)
        wfx_realtime_advise(request.priority > 0, wfx_realtime_lock_memory(), self->listener);
    return status;
}

static double device_latency_ms(const session *self)
{
    return 1000 * self->card.latency_seconds;
}

static void tell_setup(const session *self)
{
    const wfx_plan *plan = wfx_processor_plan(self->chains.processors[0]);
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

static void poll_status(session *self)
{
    wfx_sides_poll(self->chains.playing);
    self->reading.sides = wfx_sides_status_of(self->chains.playing);
    self->reading.player = wfx_player_poll(self->player);

    /* Playing goes on without the recording, and the exit status reports the failure. */
    wfx_error failure;
    for (size_t i = 0; i < MAX_RECORDINGS; i++) {
        if (self->recordings[i] && !self->recording_failed[i] &&
            wfx_recording_check(self->recordings[i], &failure) != WFX_OK) {
            self->recording_failed[i] = true;
            wfx_tell(self->listener, WFX_WARNING, "the recording has stopped: %s", failure.message);
        }
    }
}

static void toggle_bypass(const session *self)
{
    wfx_sides *sides = self->chains.playing;
    wfx_error refusal;
    if (wfx_sides_bypass(sides, !wfx_sides_status_of(sides).bypassed, &refusal) != WFX_OK)
        wfx_tell(self->listener, WFX_WARNING, "%s", refusal.message);
}

/* With two sides, the key b selects side B rather than bypass. */
static void handle_key(const session *self, int key)
{
    if (key == 'q')
        cli_watchdog_request_stop();
    else if (key == (self->chains.count == 1 ? 'b' : 'd'))
        toggle_bypass(self);
    else if (self->chains.count == 2 && (key == 'a' || key == 'b' || key == ' '))
        wfx_sides_select(self->chains.playing,
                         key == ' ' ? !self->reading.sides.heard : key == 'b');
}

/* Waits a moment for a key or a change, and acts on it. */
static void handle_events(session *self)
{
    struct pollfd keyboard_and_control[] = {
        {.fd = cli_terminal_keyboard(), .events = POLLIN},
        {.fd = wfx_control_fd(self->chains.control), .events = POLLIN}};
    if (poll(keyboard_and_control, 2, TICK_MS) <= 0)
        return;
    if (keyboard_and_control[0].revents)
        handle_key(self, cli_terminal_key());
    if (keyboard_and_control[1].revents)
        wfx_control_serve(self->chains.control, self->chains.playing);
}

static void fade_out(session *self)
{
    const double period_seconds = (double)self->card.callback_frames / self->io.duplex.rate_hz;
    const double deadline_seconds = wfx_seconds() + self->line->values[OPTION_FADE].number +
                                    2 * period_seconds + FADE_TIMEOUT_SECONDS;
    wfx_player_fade_out(self->player);
    while (!self->reading.player.ended && wfx_seconds() < deadline_seconds) {
        poll(NULL, 0, FADING_TICK_MS);
        poll_status(self);
    }
}

static wfx_status play(session *self, wfx_error *err)
{
    cli_watchdog_set_recordings(self->recordings, MAX_RECORDINGS);
    cli_view view = cli_view_start(&self->chains, self->io.duplex.rate_hz);
    wfx_duplex_play(self->duplex, self->player);
    wfx_tell(self->listener, WFX_NOTE, "playing; Ctrl-C stops");

    wfx_status status = WFX_OK;
    while (status == WFX_OK && !self->reading.player.ended && !cli_watchdog_stop_requested()) {
        handle_events(self);
        poll_status(self);
        cli_view_show(&view, &self->reading);
        status = wfx_duplex_poll(self->duplex, &self->card, err);
    }
    if (status == WFX_OK)
        fade_out(self);
    cli_terminal_release();
    return status;
}

static bool finish_recording(const session *self, size_t index, wfx_error *err)
{
    if (wfx_recording_finish(self->recordings[index], err) != WFX_OK)
        return false;
    const wfx_writer_totals *totals = wfx_recording_totals(self->recordings[index]);
    wfx_tell(self->listener, WFX_NOTE, "wrote %s", recording_path(self, index));
    if (!totals->floating)
        cli_tell_overs(self->listener, recording_path(self, index), totals);
    return true;
}

static void report(const session *self)
{
    const cli_live_status *last = &self->reading;
    const wfx_plan *plan = wfx_processor_plan(self->chains.processors[0]);
    const uint32_t rate_hz = self->io.duplex.rate_hz;
    uint64_t dropped_frames = 0;
    for (size_t i = 0; i < MAX_RECORDINGS; i++)
        dropped_frames +=
            self->recordings[i] ? wfx_recording_dropped_frames(self->recordings[i]) : 0;
    cli_view_sum_up(self->listener, last, rate_hz, dropped_frames);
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
    cli_chains_describe(&self->chains, result);
    cli_print_json(result);
    json_decref(result);
    fflush(cli_results());
}

/* Every step is taken whatever went wrong before it, and the last failure is the one returned. */
static wfx_status run_session(session *self, wfx_error *err)
{
    tell_setup(self);
    wfx_status status = play(self, err);
    for (size_t i = 0; i <= self->io.bus_input_count; i++) {
        const wfx_playback *playback = i ? self->io.bus_inputs[i - 1].playback : self->io.playback;
        if (playback && wfx_playback_report(playback, self->listener, err) != WFX_OK)
            status = WFX_ERR_FILE;
    }
    for (size_t i = 0; i < MAX_RECORDINGS; i++)
        if (self->recordings[i] && !finish_recording(self, i, err))
            status = WFX_ERR_FILE;
    cli_watchdog_set_recordings(NULL, 0);
    report(self);
    return status;
}

static void release(session *self)
{
    wfx_duplex_close(self->duplex);
    for (size_t i = 0; i < MAX_RECORDINGS; i++)
        wfx_recording_close(self->recordings[i]);
    wfx_player_destroy(self->player);
    cli_chains_release(&self->chains);
    cli_io_setup_release(&self->io);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    wfx_status status = cli_watchdog_start(err);
    if (status != WFX_OK)
        return status;
    session self = {.line = line, .listener = cli_listener(line)};
    /* All that can be refused without touching a card comes first. */
    status = cli_chains_read(line, &self.chains, err);
    if (status == WFX_OK)
        status = cli_io_setup_check(&self.chains, err);
    if (status == WFX_OK)
        status = open_card(&self, err);
    if (status == WFX_OK)
        status = start_chain(&self, err);
    if (status == WFX_OK && !cli_watchdog_stop_requested())
        status = run_session(&self, err);

    if (wfx_duplex_lost(self.duplex))
        _exit(cli_conclude(status, err));
    cli_watchdog_set_result(status, err);
    cli_watchdog_request_stop();
    release(&self);
    return status;
}

const cli_command cli_live = {
    .name = "live",
    .operands = "[CHAIN]",
    .summary = "Play a sound card through a chain",
    .example =
        "warpfx live --in-channels 2 convolve ir=hall.wav normalize=energy wet=-15dB dry=0dB",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | SIDES_OPTIONS | OPTION_BIT(OPTION_IN) |
               OPTION_BIT(OPTION_OUT) | OPTION_BIT(OPTION_DEVICE) | OPTION_BIT(OPTION_INPUT) |
               OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_RATE) | OPTION_BIT(OPTION_CHANNELS) |
               OPTION_BIT(OPTION_IN_CHANNELS) | OPTION_BIT(OPTION_OUT_CHANNELS) |
               OPTION_BIT(OPTION_LATENCY_BUDGET) | OPTION_BIT(OPTION_PLAY) |
               OPTION_BIT(OPTION_RECORD) | OPTION_BIT(OPTION_REPLACE) |
               OPTION_BIT(OPTION_DURATION) | OPTION_BIT(OPTION_FADE) | OPTION_BIT(OPTION_CONTROL) |
               OPTION_BIT(OPTION_NAME) | OPTION_BIT(OPTION_NO_CONNECT) | OPTION_BIT(OPTION_SYNC),
    .run = run,
};
