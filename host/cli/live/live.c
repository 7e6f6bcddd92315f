/* warpfx live: a sound card, or a file, through a chain to a sound card. */
#include <poll.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/card/realtime.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/live/guard.h"
#include "host/cli/live/patch.h"
#include "host/cli/live/view.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/shield.h"
#include "host/cli/terminal.h"

enum { TICK_MS = 50, FADING_TICK_MS = 5 };

/* How much longer than it should a fade may take before it is given up. */
#define FADE_PATIENCE_SECONDS 0.5

typedef struct session {
    const cli_line *line;
    wfx_listener listener;
    cli_chains chains;
    bool has_cards;
    cli_patch patch;
    wfx_recording *recording;
    bool recording_failed;
    wfx_duplex *duplex;
    wfx_duplex_info card;
    wfx_player *player;
    cli_reading reading; /* the latest */
} session;

static wfx_status open_card(session *show, wfx_error *err)
{
    const cli_line *line = show->line;
    wfx_status status = wfx_cards_begin(cli_text(line, OPTION_NAME), err);
    show->has_cards = status == WFX_OK;
    if (status == WFX_OK)
        status = cli_patch_make(line, &show->chains, &show->patch, err);
    cli_shield_lend_stdout(true);
    if (status == WFX_OK && cli_given(line, OPTION_RECORD))
        status = wfx_recording_open(cli_text(line, OPTION_RECORD), show->patch.chain_output,
                                    show->chains.early[0].layout, cli_given(line, OPTION_REPLACE),
                                    show->listener, &show->recording, err);
    cli_shield_lend_stdout(false);
    if (status == WFX_OK)
        status = wfx_duplex_open(&show->patch.duplex, &show->duplex, err);
    return status == WFX_OK ? wfx_duplex_observe(show->duplex, &show->card, err) : status;
}

static wfx_status start_chain(session *show, wfx_error *err)
{
    const cli_line *line = show->line;
    const cli_patch *patch = &show->patch;
    wfx_live_options options =
        cli_live_options(line, patch->chain_input, show->card.callback_frames);
    options.layout = patch->input_layout;
    options.timing.steady = show->card.steady;
    options.starts_with_input = patch->playback != NULL;
    /* A callback that waits has no deadline to keep. */
    const bool realtime = !options.timing.sync;
    options.timing.priority = realtime ? wfx_realtime_promote(show->card.audio_thread) : 0;
    wfx_status status = cli_chains_start(&show->chains, &options, err);
    if (status != WFX_OK)
        return status;
    if (wfx_live_outputs(show->chains.live) != patch->chain_output.channels)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "a file of the chain changed while it was being read; start warpfx again");

    const wfx_player_options player = {
        .live = show->chains.live,
        .playback = patch->playback,
        .recording = show->recording,
        .inputs = patch->inputs,
        .outputs = patch->outputs,
        .rate_hz = patch->duplex.rate_hz,
        .callback_frames = show->card.callback_frames,
        .duration_frames = cli_given(line, OPTION_DURATION)
                               ? cli_frames(line, OPTION_DURATION, options.input.rate_hz)
                               : WFX_ENDLESS,
        .fade_frames = options.fade_frames,
        .sync = options.timing.sync,
    };
    status = wfx_player_create(&player, &show->player, err);
    if (status == WFX_OK && realtime)
        wfx_realtime_advise(options.timing.priority > 0, wfx_realtime_lock_memory(),
                            show->listener);
    return status;
}

static double device_latency_ms(const session *show)
{
    return 1000 * show->card.latency_seconds;
}

static void introduce(const session *show)
{
    const wfx_plan *plan = wfx_live_plan(show->chains.live);
    const uint32_t rate_hz = show->patch.duplex.rate_hz;
    cli_patch_tell(show->line, &show->patch);
    wfx_tell(show->listener, WFX_NOTE, "stream: %u Hz, callbacks of %s%s", rate_hz,
             show->card.steady ? "" : "up to ",
             cli_count(show->card.callback_frames, "frame").text);
    cli_chains_tell(&show->chains);
    const double added_ms = 1000.0 * (double)plan->latency_frames / rate_hz;
    wfx_tell(show->listener, WFX_NOTE,
             "latency: device %.2f ms, added %.2f ms (%s), round trip %.2f ms",
             device_latency_ms(show), added_ms, cli_count(plan->latency_frames, "frame").text,
             device_latency_ms(show) + added_ms);
}

static void take_reading(session *show)
{
    show->reading.live = wfx_live_poll(show->chains.live);
    show->reading.bypass = wfx_live_is_bypassed(show->chains.live);
    show->reading.player = wfx_player_poll(show->player);
    if (show->chains.count == 2)
        show->reading.pair = wfx_live_pair_status_of(show->chains.live);

    /* The sound goes on without it, and the exit status tells. */
    wfx_error failure;
    if (show->recording && !show->recording_failed &&
        wfx_recording_check(show->recording, &failure) != WFX_OK) {
        show->recording_failed = true;
        wfx_tell(show->listener, WFX_WARNING, "the recording has stopped: %s", failure.message);
    }
}

static void toggle_bypass(const session *show)
{
    wfx_live *live = show->chains.live;
    wfx_error refusal;
    if (wfx_live_bypass(live, !wfx_live_is_bypassed(live), &refusal) != WFX_OK)
        wfx_tell(show->listener, WFX_WARNING, "%s", refusal.message);
}

/* With two sides, b is needed for one of them. */
static void press(const session *show, int key)
{
    if (key == 'q')
        cli_guard_ask();
    else if (key == (show->chains.count == 1 ? 'b' : 'd'))
        toggle_bypass(show);
    else if (show->chains.count == 2 && (key == 'a' || key == 'b' || key == ' '))
        wfx_live_pair_select(show->chains.live,
                             key == ' ' ? !show->reading.pair.heard : key == 'b');
}

/* Waits a moment for a key or a change, and acts on it. */
static void heed(session *show)
{
    struct pollfd keyboard_and_control[] = {
        {.fd = cli_terminal_keyboard(), .events = POLLIN},
        {.fd = wfx_control_fd(show->chains.control), .events = POLLIN}};
    if (poll(keyboard_and_control, 2, TICK_MS) <= 0)
        return;
    if (keyboard_and_control[0].revents)
        press(show, cli_terminal_key());
    if (keyboard_and_control[1].revents)
        wfx_control_serve(show->chains.control, show->chains.live);
}

static void fade_out(session *show)
{
    const double period_seconds = (double)show->card.callback_frames / show->patch.duplex.rate_hz;
    const double deadline_seconds = wfx_seconds() + show->line->values[OPTION_FADE].number +
                                    2 * period_seconds + FADE_PATIENCE_SECONDS;
    wfx_live_fade_out(show->chains.live);
    while (!show->reading.player.ended && wfx_seconds() < deadline_seconds) {
        if (show->reading.live.silent)
            wfx_player_stop(show->player);
        poll(NULL, 0, FADING_TICK_MS);
        take_reading(show);
    }
}

static wfx_status play(session *show, wfx_error *err)
{
    cli_guard_protect(show->recording);
    cli_view view = cli_view_start(&show->chains, show->patch.duplex.rate_hz);
    wfx_duplex_play(show->duplex, show->player);
    wfx_tell(show->listener, WFX_NOTE, "playing; Ctrl-C stops");

    wfx_status status = WFX_OK;
    while (status == WFX_OK && !show->reading.player.ended && !cli_guard_asked()) {
        heed(show);
        take_reading(show);
        cli_view_show(&view, &show->reading);
        status = wfx_duplex_check(show->duplex, err);
    }
    if (status == WFX_OK)
        fade_out(show);
    cli_terminal_release();
    return status;
}

static void report_recording(const session *show)
{
    const char *path = cli_text(show->line, OPTION_RECORD);
    const wfx_writer_totals *totals = wfx_recording_totals(show->recording);
    wfx_tell(show->listener, WFX_NOTE, "wrote %s", path);
    if (!totals->floating)
        cli_tell_overs(show->listener, path, totals);
}

static void report(const session *show)
{
    const cli_reading *last = &show->reading;
    const wfx_plan *plan = wfx_live_plan(show->chains.live);
    const uint32_t rate_hz = show->patch.duplex.rate_hz;
    cli_view_sum_up(show->listener, last, rate_hz,
                    show->recording ? wfx_recording_dropped_frames(show->recording) : 0);
    if (!cli_given(show->line, OPTION_JSON))
        return;
    json_t *result = json_pack("{ss sI sf sI sI sI si sI}",                              //
                               "backend", wfx_backend_names[plan->backend],              //
                               "added_latency_frames", (json_int_t)plan->latency_frames, //
                               "device_latency_ms", device_latency_ms(show),             //
                               "late_blocks", (json_int_t)last->live.late_blocks,        //
                               "xruns", (json_int_t)last->player.xruns,                  //
                               "frames", (json_int_t)last->player.frames,                //
                               "rate", (int)rate_hz,                                     //
                               "clipped", (json_int_t)last->live.clipped);
    cli_chains_describe(&show->chains, result);
    cli_print_json(result);
    json_decref(result);
    fflush(cli_results());
}

/* Every step is taken whatever went wrong before it, and the last failure is the one returned. */
static wfx_status perform(session *show, wfx_error *err)
{
    introduce(show);
    wfx_status status = play(show, err);
    if (show->patch.playback &&
        wfx_playback_report(show->patch.playback, show->listener, err) != WFX_OK)
        status = WFX_ERR_FILE;
    if (show->recording && wfx_recording_finish(show->recording, err) != WFX_OK)
        status = WFX_ERR_FILE;
    else if (show->recording)
        report_recording(show);
    cli_guard_protect(NULL);
    report(show);
    return status;
}

static void release(session *show)
{
    wfx_duplex_close(show->duplex);
    if (show->has_cards)
        wfx_cards_end();
    wfx_recording_close(show->recording);
    wfx_player_destroy(show->player);
    cli_chains_release(&show->chains);
    wfx_playback_close(show->patch.playback);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    wfx_status status = cli_guard_start(err);
    if (status != WFX_OK)
        return status;
    session show = {.line = line, .listener = cli_listener(line)};
    /* All that can be refused without touching a card comes first. */
    status = cli_patch_check(line, err);
    if (status == WFX_OK)
        status = cli_chains_read(line, &show.chains, err);
    if (status == WFX_OK)
        status = open_card(&show, err);
    if (status == WFX_OK)
        status = start_chain(&show, err);
    if (status == WFX_OK && !cli_guard_asked())
        status = perform(&show, err);

    if (wfx_duplex_lost(show.duplex))
        _exit(cli_conclude(status, err));
    cli_guard_settle(status, err);
    cli_guard_ask();
    release(&show);
    return status;
}

const cli_command cli_live = {
    .name = "live",
    .operands = "[CHAIN]",
    .summary = "Play a sound card through a chain",
    .example =
        "warpfx live --in-channels 2 convolve ir=hall.wav normalize=energy wet=-15dB dry=0dB",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | SIDES_OPTIONS | OPTION_BIT(OPTION_DEVICE) |
               OPTION_BIT(OPTION_INPUT) | OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_RATE) |
               OPTION_BIT(OPTION_CHANNELS) | OPTION_BIT(OPTION_IN_CHANNELS) |
               OPTION_BIT(OPTION_OUT_CHANNELS) | OPTION_BIT(OPTION_LATENCY_BUDGET) |
               OPTION_BIT(OPTION_PLAY) | OPTION_BIT(OPTION_RECORD) | OPTION_BIT(OPTION_REPLACE) |
               OPTION_BIT(OPTION_DURATION) | OPTION_BIT(OPTION_FADE) | OPTION_BIT(OPTION_CONTROL) |
               OPTION_BIT(OPTION_NAME) | OPTION_BIT(OPTION_NO_CONNECT) | OPTION_BIT(OPTION_SYNC),
    .run = run,
};
