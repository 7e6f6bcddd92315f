/* The chain is empty. The sweep passes through it to the outputs, and the card's inputs pass beside
 * it, as a bus, to the recording. */
#include "host/cli/measure/play.h"

#include <poll.h>

#include "host/base/memory.h"
#include "host/card/realtime.h"
#include "host/cli/card_choice.h"
#include "host/cli/chain.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/io/clip.h"
#include "host/measure/timing.h"

enum { TICK_MS = 20, FADES_PER_SECOND = 100, FADING_TICKS = 25 };

static const float clipping_level = 0.999f;
/* After the first mark: time for the round trip, and for the recording to reach its file. */
static const double answer_seconds = 1.25;

wfx_status cli_sweep_player_choose(cli_sweep_player *self, const cli_line *line,
                                   wfx_channel_map outputs, wfx_error *err)
{
    self->line = line;
    self->cards.client_name = cli_text(line, OPTION_NAME);
    self->inputs = cli_channel_map(line, OPTION_IN_CHANNELS, 1);
    self->setup =
        (wfx_driver_options){.channels = {[WFX_CAPTURE] = wfx_channel_map_span(self->inputs),
                                          [WFX_PLAYBACK] = wfx_channel_map_span(outputs)},
                             .block_frames = cli_integer(line, OPTION_BLOCK),
                             .measures = true,
                             .fixes_rate = true};
    wfx_status status = cli_choose_cards(line, true, &self->cards, self->setup.cards, err);
    if (status == WFX_ERR_DEVICE && strstr(err->message, "option 'play"))
        return wfx_fail(err, status,
                        "there is no sound card with an input; plug one in, or use a recorder and "
                        "--write-sweep");
    self->setup.rate_hz =
        cli_integer_or(line, OPTION_RATE, self->setup.cards[WFX_PLAYBACK].rate_hz);
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT && status == WFX_OK;
         direction++)
        status = cli_check_card_channels(
            &self->setup.cards[direction], direction, self->setup.channels[direction],
            direction == WFX_CAPTURE ? "--in-channels" : "--out-channels", err);
    return status;
}

static wfx_status make_sides(cli_sweep_player *self, const wfx_driver_state *card, wfx_error *err)
{
    const wfx_bus_files bus = {{{"microphones", .channels = self->inputs.count}}, 1};
    wfx_graph_spec *empty;
    wfx_status status = cli_spec_create(self->line, self->line->operand_count, &empty, err);
    cli_processor_request request = cli_request_for(
        self->line, empty, (wfx_stream){card->rate_hz, self->setup.channels[WFX_PLAYBACK]});
    request.backend = WFX_BACKEND_CPU;
    request.bus_inputs = request.bus_outputs = &bus;
    request.callback_frames = card->callback_frames;
    request.uneven = !card->steady;
    if (status == WFX_OK)
        status = cli_processor_create(self->line, &request, &self->processor, err);
    wfx_spec_destroy(empty);
    const wfx_sides_options sides = {.processors = {self->processor},
                                     .rate_hz = card->rate_hz,
                                     .fade_frames = card->rate_hz / FADES_PER_SECOND,
                                     .sync = request.sync};
    return status == WFX_OK ? wfx_sides_create(&sides, &self->sides, err) : status;
}

static wfx_status start(cli_sweep_player *self, const char *sweep_path, const char *recording_path,
                        wfx_error *err)
{
    const uint32_t rate_hz = self->setup.rate_hz;
    const bool sync = cli_given(self->line, OPTION_SYNC);
    wfx_driver_state card = {0};
    wfx_status status = wfx_playback_open(sweep_path, rate_hz, &self->playback, err);
    if (status == WFX_OK)
        status = wfx_recording_open(recording_path, (wfx_stream){rate_hz, self->inputs.count},
                                    (wfx_layout){0}, true, cli_listener(self->line),
                                    &self->recording, err);
    if (status == WFX_OK)
        status = wfx_duplex_open(&self->setup, &self->duplex, err);
    if (status == WFX_OK)
        status = wfx_duplex_poll(self->duplex, &card, err);
    if (status == WFX_OK)
        status = make_sides(self, &card, err);
    if (status != WFX_OK)
        return status;
    if (!sync && wfx_realtime_promote(wfx_duplex_audio_thread(self->duplex)) && card.capture_thread)
        wfx_realtime_promote(card.capture_thread);

    const wfx_channel_map outputs = {self->setup.channels[WFX_PLAYBACK], NULL};
    self->microphones.channels = self->inputs;
    const wfx_player_options player = {.sides = self->sides,
                                       .playback = self->playback,
                                       .inputs = outputs,
                                       .outputs = outputs,
                                       .callback_frames = card.callback_frames,
                                       .duration_frames = WFX_ENDLESS,
                                       .fade_frames = rate_hz / FADES_PER_SECOND,
                                       .sync = sync,
                                       .bus_inputs = &self->microphones,
                                       .bus_recordings = &self->recording,
                                       .bus_input_count = 1,
                                       .bus_recording_count = 1};
    status = wfx_player_create(&player, &self->player, err);
    if (status == WFX_OK)
        wfx_duplex_play(self->duplex, self->player, rate_hz);
    return status;
}

/* The meters include the sweep too, but it never reaches full scale. */
static wfx_status check_level(const cli_sweep_player *self, const wfx_meters *meters,
                              wfx_error *err)
{
    for (uint32_t i = 0; i < meters->count; i++)
        if (meters->peaks[i] >= clipping_level)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "the input of " WFX_QUOTED " clips; turn down its gain or the volume, "
                            "or try --level %.0fdB",
                            self->setup.cards[WFX_CAPTURE].name,
                            self->line->values[OPTION_LEVEL].number - 10);
    return WFX_OK;
}

static wfx_status check_heard(const cli_sweep_player *self, const wfx_sweep *sweep,
                              const char *recording_path, wfx_error *err)
{
    wfx_clip so_far;
    bool heard = true;
    wfx_status status =
        wfx_clip_read(NULL, recording_path, (wfx_listener){0}, &so_far, &(wfx_layout){0}, err);
    /* A slow disk may not have the mark yet. The whole recording is checked in the end. */
    if (status != WFX_OK)
        return WFX_OK;
    if (so_far.frames > sweep->marks[0].first + sweep->marks[0].frames + so_far.rate_hz / 2)
        status = wfx_timing_hears_mark(sweep, &so_far, &heard, err);
    wfx_memory_release(so_far.memory);
    if (status != WFX_OK || heard)
        return status;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    WFX_QUOTED
                    " does not hear what " WFX_QUOTED " plays; check the cables, the "
                    "volume, the microphone's gain and power, --in-channels and --out-channels",
                    self->setup.cards[WFX_CAPTURE].name, self->setup.cards[WFX_PLAYBACK].name);
}

static void note_warning(void *warned, wfx_severity severity, const char *line)
{
    (void)line;
    *(bool *)warned |= severity == WFX_WARNING;
}

/* A gap in the sweep would be a notch in the response. A server that waits for its clients reports
 * xruns, but loses nothing. */
static wfx_status check_continuity(const cli_sweep_player *self, uint64_t xruns, wfx_error *err)
{
    bool read_late = false;
    wfx_status status =
        wfx_playback_report(self->playback, (wfx_listener){note_warning, &read_late}, err);
    if (status == WFX_OK)
        status = wfx_recording_check(self->recording, err);
    if (status != WFX_OK)
        return status;
    if (read_late || wfx_recording_dropped_frames(self->recording))
        return wfx_fail(err, WFX_ERR_FILE,
                        "the disk was too slow, which spoils the measurement; use a faster one");
    if (wfx_duplex_has_changed_rate(self->duplex))
        return wfx_fail(err, WFX_ERR_DEVICE, "the server has changed its rate; measure again");
    if (xruns && !cli_given(self->line, OPTION_SYNC))
        return wfx_fail(
            err, WFX_ERR_DEVICE,
            "the sound card dropped samples (an xrun), which spoils the measurement; close "
            "other programs, or raise --block or the server's period");
    return WFX_OK;
}

static wfx_status follow(cli_sweep_player *self, const wfx_sweep *sweep, const char *recording_path,
                         wfx_error *err)
{
    const uint32_t rate_hz = self->setup.rate_hz;
    const wfx_span mark = sweep->marks[0];
    uint64_t answer_frame = mark.first + mark.frames + (uint64_t)(answer_seconds * rate_hz);
    uint64_t early_xruns = 0; /* as a card starts, which do no harm */
    cli_progress progress =
        cli_progress_start(sweep->sound.frames, rate_hz, cli_given(self->line, OPTION_QUIET));
    wfx_status status = WFX_OK;
    while (status == WFX_OK && !self->complete) {
        poll(NULL, 0, TICK_MS);
        const wfx_player_status now = wfx_player_poll(self->player);
        cli_progress_show(&progress, now.frames);
        if (now.frames < mark.first)
            early_xruns = now.xruns;
        status = cli_signals_check(err);
        if (status == WFX_OK)
            status = wfx_duplex_poll(self->duplex, &(wfx_driver_state){0}, err);
        if (status == WFX_OK)
            status = check_level(self, &now.in, err);
        if (status == WFX_OK)
            status = check_continuity(self, now.xruns - early_xruns, err);
        if (status == WFX_OK && now.frames >= answer_frame) {
            answer_frame = UINT64_MAX;
            status = check_heard(self, sweep, recording_path, err);
        }
        self->complete = status == WFX_OK && now.ended;
    }
    cli_progress_clear(&progress);
    return status;
}

static void fade_out(const cli_sweep_player *self)
{
    wfx_player_fade_out(self->player);
    for (int tick = 0; tick < FADING_TICKS && !wfx_player_poll(self->player).ended; tick++)
        poll(NULL, 0, TICK_MS);
}

wfx_status cli_sweep_player_run(cli_sweep_player *self, const wfx_sweep *sweep,
                                const char *sweep_path, const char *recording_path, wfx_error *err)
{
    const wfx_card *in = &self->setup.cards[WFX_CAPTURE], *out = &self->setup.cards[WFX_PLAYBACK];
    wfx_status status = start(self, sweep_path, recording_path, err);
    if (status != WFX_OK)
        return status;
    wfx_tell(cli_listener(self->line), WFX_NOTE,
             "sweeping %s of %s (%s) into %s of %s, for %.0f s; Ctrl-C stops",
             cli_count(sweep->outputs, "output").text, out->name, out->system,
             cli_count(self->inputs.count, "input").text, in->name,
             (double)sweep->sound.frames / self->setup.rate_hz);
    status = follow(self, sweep, recording_path, err);
    fade_out(self);
    if (status == WFX_OK)
        status = wfx_recording_finish(self->recording, err);
    self->complete = status == WFX_OK;
    return status;
}

void cli_sweep_player_close(cli_sweep_player *self)
{
    wfx_duplex_close(self->duplex);
    wfx_player_destroy(self->player);
    wfx_recording_close(self->recording);
    wfx_playback_close(self->playback);
    wfx_sides_destroy(self->sides);
    wfx_processor_destroy(self->processor);
    wfx_cards_release(&self->cards);
}
