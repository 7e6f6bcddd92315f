#include "host/cli/live/session.h"

#include <warpfx/counts.h>

#include "host/card/realtime.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"

const char *cli_session_recording_path(const cli_session *self, size_t index)
{
    return index ? self->chains.bus_outputs.all[index - 1].path
                 : cli_text(self->line, OPTION_RECORD);
}

static wfx_status open_recordings(cli_session *self, wfx_error *err)
{
    const wfx_plan *plan = cli_chains_plan(&self->chains);
    wfx_status status = WFX_OK;
    cli_use_real_stdout(true);
    for (size_t i = 0; i <= self->chains.bus_outputs.count && status == WFX_OK; i++) {
        const wfx_bus_output format =
            i ? plan->bus_outputs[i - 1]
              : (wfx_bus_output){0, self->io.chain_output.channels, plan->layout};
        if (cli_session_recording_path(self, i))
            status = wfx_recording_open(cli_session_recording_path(self, i),
                                        (wfx_stream){self->io.duplex.rate_hz, format.channels},
                                        format.layout, cli_given(self->line, OPTION_REPLACE),
                                        self->listener, &self->recordings[i], err);
    }
    cli_use_real_stdout(false);
    return status;
}

static wfx_status open_card(cli_session *self, wfx_error *err)
{
    const wfx_status status = wfx_duplex_open(&self->io.duplex, &self->duplex, err);
    return status == WFX_OK ? wfx_duplex_poll(self->duplex, &self->card, err) : status;
}

/* A mono chain on two outputs may be followed by a stereo one. */
static bool spreads(const cli_io_setup *io)
{
    return io->chain_output.channels == 1 && io->outputs.count == 2;
}

static uint32_t chain_outputs(const cli_io_setup *io)
{
    return spreads(io) ? 2 : io->chain_output.channels;
}

static uint32_t fade_frames(const cli_session *self)
{
    return (uint32_t)wfx_max(cli_frames(self->line, OPTION_FADE, self->card.rate_hz), 1);
}

static wfx_status start_chains(cli_session *self, wfx_error *err)
{
    const cli_io_setup *io = &self->io;
    cli_processor_request request = cli_request_for(
        self->line, NULL, (wfx_stream){self->card.rate_hz, io->chain_input.channels});
    request.layout = io->input_layout;
    /* A desktop changes its quantum with each program that plays, so a sink is ready for any. */
    request.callback_frames = (uint32_t)wfx_max(
        self->card.callback_frames,
        io->duplex.sink && !io->duplex.block_frames ? self->card.limit_frames : 0);
    request.uneven = !self->card.steady;
    request.outputs = chain_outputs(io);
    request.refuses_crossovers = io->duplex.smart;
    /* A callback that waits has no deadline to keep. */
    self->priority = request.priority =
        request.sync ? 0 : wfx_realtime_promote(wfx_duplex_audio_thread(self->duplex));
    if (self->priority && self->card.capture_thread)
        wfx_realtime_promote(self->card.capture_thread);
    return cli_chains_start(&self->chains, request, fade_frames(self), err);
}

static void add_callback_time(void *times, double seconds)
{
    bench_times_add(times, seconds);
}

static wfx_status make_player(cli_session *self, wfx_error *err)
{
    const cli_line *line = self->line;
    const cli_io_setup *io = &self->io;
    const uint64_t duration = cli_frames(line, OPTION_DURATION, self->card.rate_hz);
    const wfx_player_options player = {
        .sides = self->chains.playing,
        .playback = io->playback,
        .recording = self->recordings[0],
        .records_mono = spreads(io),
        .inputs = io->inputs,
        .outputs = io->outputs,
        .callback_frames = self->card.callback_frames,
        .duration_frames = cli_given(line, OPTION_DURATION)
                               ? duration - wfx_min(self->earlier.player.frames, duration)
                               : WFX_ENDLESS,
        .fade_frames = fade_frames(self),
        .sync = cli_given(line, OPTION_SYNC),
        .bus_inputs = io->bus_inputs,
        .bus_recordings = self->recordings + 1,
        .bus_input_count = io->bus_input_count,
        .bus_recording_count = self->chains.bus_outputs.count,
        .monitor = self->ui.page ? wfx_page_monitor(self->ui.page) : NULL,
        .timed = cli_given(line, OPTION_JSON) ? add_callback_time : NULL,
        .timed_context = &self->callback_times,
    };
    self->io.duplex.rate_hz = self->card.rate_hz;
    return wfx_player_create(&player, &self->player, err);
}

wfx_status cli_session_open(cli_session *self, wfx_error *err)
{
    /* Checks that need no sound card come first. */
    wfx_status status = cli_chains_read(self->line, &self->chains, err);
    if (status == WFX_OK)
        status = cli_io_setup_check(&self->chains, err);
    if (status == WFX_OK)
        status = cli_io_setup_make(self->line, &self->chains, &self->io, err);
    if (status == WFX_OK)
        status = cli_ui_open(&self->ui, &self->chains, &self->io, chain_outputs(&self->io), err);
    self->midi.is_wanted = self->ui.page != NULL;
    if (status == WFX_OK)
        status = open_recordings(self, err);
    if (status == WFX_OK)
        status = open_card(self, err);
    if (status == WFX_OK)
        status = start_chains(self, err);
    if (status == WFX_OK)
        status = make_player(self, err);
    if (status == WFX_OK)
        status = cli_midi_input_open(&self->midi, &self->chains, self->duplex, err);
    if (status != WFX_OK)
        return status;
    if (!cli_given(self->line, OPTION_SYNC))
        wfx_realtime_advise(wfx_realtime_promote_workers(self->priority),
                            wfx_realtime_lock_memory(), self->listener);
    return wfx_duplex_poll(self->duplex, &self->card, err);
}

void cli_session_play(cli_session *self)
{
    cli_session_poll(self);
    wfx_duplex_play(self->duplex, self->player, self->io.duplex.rate_hz);
}

static void add_counts(cli_live_status *to, const cli_live_status *more)
{
    to->player.frames += more->player.frames;
    to->player.xruns += more->player.xruns;
    to->player.clipped += more->player.clipped;
    to->player.busy_seconds += more->player.busy_seconds;
    to->sides.late_blocks += more->sides.late_blocks;
    to->sides.not_finite += more->sides.not_finite;
    for (size_t side = 0; side < 2; side++)
        to->sides.late_blocks_of[side] += more->sides.late_blocks_of[side];
}

void cli_session_poll(cli_session *self)
{
    wfx_sides_poll(self->chains.playing);
    self->reading.sides = wfx_sides_status_of(self->chains.playing);
    self->reading.player = wfx_player_poll(self->player);
    add_counts(&self->reading, &self->earlier);
    wfx_duplex_publish_latency(self->duplex,
                               (uint32_t)cli_chains_plan(&self->chains)->latency_frames);

    /* Playing goes on without the recording, and the exit status reports the failure. */
    wfx_error failure;
    self->reading.recording = self->ui.page ? wfx_page_recording(self->ui.page) : NULL;
    for (size_t i = 0; i < CLI_MAX_RECORDINGS; i++) {
        if (self->recordings[i] && !self->recording_failed[i] &&
            wfx_recording_check(self->recordings[i], &failure) != WFX_OK) {
            self->recording_failed[i] = true;
            wfx_tell(self->listener, WFX_WARNING, "the recording has stopped: %s", failure.message);
        }
        if (self->recordings[i] && !self->recording_failed[i] && !self->reading.recording)
            self->reading.recording = cli_session_recording_path(self, i);
    }
}

void cli_session_serve_page(cli_session *self)
{
    if (self->ui.page)
        wfx_page_serve(self->ui.page,
                       &(wfx_page_card){self->io.duplex.rate_hz, self->card.callback_frames,
                                        self->card.latency_seconds, self->reading.player,
                                        self->reading.sides.late_blocks});
}

/* For a chain that cannot run at the new rate, since it would be too slow, say. */
static wfx_status have_server_resample(cli_session *self, wfx_error *err)
{
    wfx_tell(self->listener, WFX_WARNING, "staying at %u Hz, which PipeWire resamples to %u Hz: %s",
             self->io.duplex.rate_hz, self->card.rate_hz, err->message);
    wfx_duplex_close(self->duplex);
    self->io.duplex.fixes_rate = true;
    self->midi = (cli_midi_input){.is_wanted = self->midi.is_wanted};
    const wfx_status status = open_card(self, err);
    return status == WFX_OK ? start_chains(self, err) : status;
}

wfx_status cli_session_follow_rate(cli_session *self, wfx_error *err)
{
    const uint32_t old_hz = self->io.duplex.rate_hz;
    if (self->io.duplex.fixes_rate)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "the server has changed from %u Hz to %u Hz, which --rate and files cannot "
                        "follow; start warpfx again",
                        old_hz, self->card.rate_hz);
    wfx_duplex_play(self->duplex, NULL, 0);
    cli_session_poll(self);
    cli_session_serve_page(self);
    wfx_status status = start_chains(self, err);
    if (status == WFX_OK)
        wfx_tell(self->listener, WFX_NOTE, "planned again for a rate of %u Hz", self->card.rate_hz);
    else if (self->io.cards.driver == &wfx_pipewire_driver)
        status = have_server_resample(self, err);
    if (status != WFX_OK)
        return status;

    self->earlier = self->reading;
    self->earlier.player.frames = self->reading.player.frames * self->card.rate_hz / old_hz;
    wfx_player_destroy(self->player);
    status = make_player(self, err);
    if (status == WFX_OK) {
        wfx_realtime_promote_workers(self->priority);
        cli_session_play(self);
    }
    return status;
}

void cli_session_release(cli_session *self)
{
    wfx_duplex_close(self->duplex);
    for (size_t i = 0; i < CLI_MAX_RECORDINGS; i++)
        wfx_recording_close(self->recordings[i]);
    wfx_player_destroy(self->player);
    cli_ui_close(&self->ui);
    cli_chains_release(&self->chains);
    cli_io_setup_release(&self->io);
}
