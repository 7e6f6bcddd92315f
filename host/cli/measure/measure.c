/* warpfx measure: an impulse response from a sweep, which is played here or elsewhere. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/base/memory.h"
#include "host/cli/card_choice.h"
#include "host/cli/chain.h"
#include "host/cli/measure/play.h"
#include "host/cli/measure/result.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/signals.h"
#include "host/io/sink.h"

enum { USUAL_SECONDS = 10, LEAST_SECONDS = 1, LEAST_RATE_HZ = 8000 };

/* The options of each step. */
#define SWEEP_OPTIONS                                                                          \
    (OPTION_BIT(OPTION_OUT_CHANNELS) | OPTION_BIT(OPTION_RATE) | OPTION_BIT(OPTION_DURATION) | \
     OPTION_BIT(OPTION_LEVEL))
#define CARD_OPTIONS                                                                    \
    (OPTION_BIT(OPTION_DRIVER) | OPTION_BIT(OPTION_DEVICE) | OPTION_BIT(OPTION_INPUT) | \
     OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_BLOCK) | OPTION_BIT(OPTION_NAME) |   \
     OPTION_BIT(OPTION_SYNC))
#define FILE_OPTIONS (OPTION_BIT(OPTION_SWEEP) | OPTION_BIT(OPTION_RECORDING))
#define ANALYSIS_OPTIONS (OPTION_BIT(OPTION_IN_CHANNELS) | OPTION_BIT(OPTION_CALIBRATION))

typedef struct session {
    const cli_line *line;
    const char *sweep_path, *recording_path;
    wfx_sweep sweep;
    wfx_calibration *calibrations;
} session;

static wfx_status refuse_options(const cli_line *line, cli_option_set refused, const char *beside,
                                 wfx_error *err)
{
    for (cli_option_id id = 0; id < OPTION_COUNT; id++)
        if (line->given & refused & OPTION_BIT(id))
            return wfx_fail(err, WFX_ERR_ARGUMENT, "%s has no effect with %s; leave it out",
                            cli_options[id].param.name, beside);
    return WFX_OK;
}

static wfx_status open_writer(const cli_line *line, const char *path, const wfx_clip *sound,
                              wfx_sample_format format, wfx_writer **out, wfx_error *err)
{
    static const wfx_layout unnamed; /* the channels are paths, not speakers */
    const wfx_writer_options options = {.channels = sound->bus.channels,
                                        .rate_hz = sound->rate_hz,
                                        .frames = sound->frames,
                                        .layout = &unnamed,
                                        .choices = {.format = format},
                                        .keep_existing = !cli_given(line, OPTION_REPLACE)};
    return wfx_writer_open(path, NULL, &options, cli_listener(line), out, err);
}

static wfx_status write_clip(const cli_line *line, const char *path, const wfx_clip *sound,
                             wfx_sample_format format, wfx_error *err)
{
    wfx_writer *writer;
    wfx_writer_totals totals;
    wfx_status status = open_writer(line, path, sound, format, &writer, err);
    if (status == WFX_OK)
        status = wfx_writer_write(writer, sound->bus, sound->frames, err);
    if (status == WFX_OK)
        status = wfx_writer_commit(writer, &totals, err);
    if (status == WFX_OK && !totals.floating)
        cli_tell_overs(cli_listener(line), path, &totals);
    wfx_writer_close(writer);
    return status;
}

static wfx_sample_format format_or(const cli_line *line, wfx_sample_format usual)
{
    return cli_given(line, OPTION_FORMAT) ? (wfx_sample_format)line->values[OPTION_FORMAT].word
                                          : usual;
}

/* Checks that the output can be written before any sound is played. */
static wfx_status check_output(const cli_line *line, const char *path, wfx_sample_format format,
                               wfx_error *err)
{
    if (wfx_sink_is_stream(path))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: measure cannot write to a stream; name a file",
                        path);
    static const cli_option_id inputs[] = {OPTION_SWEEP, OPTION_RECORDING, OPTION_CALIBRATION};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        for (size_t k = 0; k < line->values[inputs[i]].count; k++)
            if (cli_would_replace(path, line->values[inputs[i]].texts[k]))
                return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: is the file of %s; choose another name",
                                path, cli_options[inputs[i]].param.name);
    wfx_writer *trial = NULL;
    const wfx_clip mono = {.bus.channels = 1, .rate_hz = cli_usual_stream(line).rate_hz};
    wfx_status status = cli_refuse_existing(line, path, err);
    if (status == WFX_OK)
        status = open_writer(line, path, &mono, format, &trial, err);
    wfx_writer_close(trial);
    return status;
}

/* Release the sound's memory, even after a failure. */
static wfx_status generate(const cli_line *line, uint32_t rate_hz, wfx_clip *out, wfx_error *err)
{
    const wfx_channel_map outputs = cli_channel_map(line, OPTION_OUT_CHANNELS, 1);
    const wfx_sweep_design design = {.rate_hz = rate_hz,
                                     .outputs = outputs.count,
                                     .channels = outputs.channels,
                                     .seconds = cli_given(line, OPTION_DURATION)
                                                    ? line->values[OPTION_DURATION].number
                                                    : USUAL_SECONDS,
                                     .pause_seconds = line->values[OPTION_PAUSE].number,
                                     .level_db = line->values[OPTION_LEVEL].number};
    *out = (wfx_clip){0};
    if (design.seconds < LEAST_SECONDS)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "a sweep lasts at least %d s; raise --duration",
                        LEAST_SECONDS);
    if (rate_hz < LEAST_RATE_HZ)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "a sweep needs at least %d Hz; raise --rate",
                        LEAST_RATE_HZ);
    return wfx_sweep_generate(&design, out, err);
}

static wfx_status write_sweep(const cli_line *line, wfx_error *err)
{
    const char *path = cli_text(line, OPTION_WRITE_SWEEP), *extension = strrchr(path, '.');
    if (line->operand_count)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "--write-sweep makes no IR; leave out " WFX_QUOTED,
                        line->operands[0]);
    /* The format of --format, or else `usual`: not every player can read a sweep in float. */
    const wfx_sample_format format = format_or(
        line, extension && !strcasecmp(extension, ".wav") ? WFX_FORMAT_PCM24 : WFX_FORMAT_OF_INPUT);
    wfx_clip sound = {0};
    wfx_status status =
        refuse_options(line, CARD_OPTIONS | FILE_OPTIONS | ANALYSIS_OPTIONS, "--write-sweep", err);
    if (status == WFX_OK)
        status = check_output(line, path, format, err);
    if (status == WFX_OK)
        status = generate(line, cli_usual_stream(line).rate_hz, &sound, err);
    if (status == WFX_OK)
        status = write_clip(line, path, &sound, format, err);
    wfx_memory_release(sound.memory);
    if (status != WFX_OK)
        return status;

    wfx_tell(cli_listener(line), WFX_NOTE,
             "wrote %s, %s; record all of it, and then run: warpfx measure OUT.wav --sweep %s "
             "--recording REC.wav",
             path, cli_length(sound.frames, sound.rate_hz).text, path);
    json_t *result =
        json_pack("{so si si sI}", "sweep", cli_json_text(path), "rate", (int)sound.rate_hz,
                  "channels", (int)sound.bus.channels, "frames", (json_int_t)sound.frames);
    if (cli_given(line, OPTION_JSON))
        cli_print_json(result);
    json_decref(result);
    return WFX_OK;
}

static wfx_status read_calibrations(session *self, wfx_error *err)
{
    const wfx_value *files = &self->line->values[OPTION_CALIBRATION];
    self->calibrations = calloc(files->count + 1, sizeof *self->calibrations);
    wfx_status status = self->calibrations ? WFX_OK : wfx_out_of_memory(err);
    for (size_t i = 0; i < files->count && status == WFX_OK; i++)
        status = wfx_calibration_read(files->texts[i], &self->calibrations[i], err);
    return status;
}

static wfx_status analyse(const session *self, bool live, wfx_error *err)
{
    const cli_line *line = self->line;
    const wfx_value *inputs = &line->values[OPTION_IN_CHANNELS];
    const wfx_measurement_job job = {.sweep = &self->sweep,
                                     .recording_path = self->recording_path,
                                     .channels = live ? NULL : inputs->channels,
                                     .channel_count = live ? 0 : (uint32_t)inputs->count,
                                     .calibrations = self->calibrations,
                                     .calibration_count = line->values[OPTION_CALIBRATION].count,
                                     .pause_frames =
                                         cli_frames(line, OPTION_PAUSE, self->sweep.sound.rate_hz),
                                     .listener = cli_listener(line)};
    wfx_measurement measurement;
    wfx_status status = wfx_measure(&job, &measurement, err);
    if (status == WFX_OK)
        status = write_clip(line, line->operands[0], &measurement.response,
                            format_or(line, WFX_FORMAT_OF_INPUT), err);
    if (status == WFX_OK)
        cli_measurement_show(line, &job, &measurement, self->sweep_path, live);
    wfx_measurement_release(&measurement);
    return status;
}

static wfx_status measure_files(session *self, wfx_error *err)
{
    const cli_line *line = self->line;
    self->sweep_path = cli_text(line, OPTION_SWEEP);
    self->recording_path = cli_text(line, OPTION_RECORDING);
    if (!self->sweep_path || !self->recording_path)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "--sweep and --recording go together; add %s FILE",
                        self->sweep_path ? "--recording" : "--sweep");
    wfx_status status = refuse_options(line, SWEEP_OPTIONS | CARD_OPTIONS, "--recording", err);
    if (status == WFX_OK)
        status = wfx_sweep_read(self->sweep_path, cli_listener(line), &self->sweep, err);
    if (status == WFX_OK && self->sweep.marks[0].frames)
        status =
            refuse_options(line, OPTION_BIT(OPTION_PAUSE), "a sweep that includes its pauses", err);
    return status == WFX_OK ? analyse(self, false, err) : status;
}

/* room.wav has room-sweep.wav and room-recording.wav beside it. */
static wfx_status name_beside(const cli_line *line, const char *role, char path[PATH_MAX],
                              wfx_error *err)
{
    const char *out = line->operands[0], *extension = strrchr(out, '.');
    snprintf(path, PATH_MAX, "%.*s-%s.wav", extension ? (int)(extension - out) : PATH_MAX, out,
             role);
    return check_output(line, path, WFX_FORMAT_FLOAT, err);
}

typedef struct unfinished_name {
    char path[PATH_MAX + 32];
} unfinished_name;

static unfinished_name name_unfinished(const char *path)
{
    unfinished_name name;
    snprintf(name.path, sizeof name.path, "%s.%d.wav", path, (int)getpid());
    return name;
}

/* Gives the file its final name, or removes it if the run has failed. */
static wfx_status keep_if_finished(const char *unfinished, const char *path, wfx_status status,
                                   wfx_error *err)
{
    if (status != WFX_OK)
        unlink(unfinished);
    else if (rename(unfinished, path) != 0)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot be renamed to %s: %s; check the folder",
                        unfinished, path, strerror(errno));
    return status;
}

/* The files have other names until the run is over, so one that is stopped replaces nothing. */
static wfx_status play(session *self, cli_sweep_player *player, wfx_error *err)
{
    const unfinished_name sweep = name_unfinished(self->sweep_path);
    const unfinished_name recording = name_unfinished(self->recording_path);
    wfx_clip sound;
    wfx_status status = generate(self->line, player->setup.rate_hz, &sound, err);
    cli_signals_defer();
    if (status == WFX_OK)
        status = write_clip(self->line, sweep.path, &sound, WFX_FORMAT_FLOAT, err);
    wfx_memory_release(sound.memory);
    if (status == WFX_OK)
        status = wfx_sweep_read(sweep.path, cli_listener(self->line), &self->sweep, err);
    if (status == WFX_OK)
        status = cli_signals_check(err);
    if (status == WFX_OK)
        status = cli_sweep_player_run(player, &self->sweep, sweep.path, recording.path, err);
    if (status != WFX_OK && player->recording)
        wfx_recording_finish(player->recording, &(wfx_error){0});
    status = keep_if_finished(recording.path, self->recording_path, status, err);
    return keep_if_finished(sweep.path, self->sweep_path, status, err);
}

static wfx_status measure_live(session *self, wfx_error *err)
{
    const cli_line *line = self->line;
    char sweep_path[PATH_MAX], recording_path[PATH_MAX];
    self->sweep_path = sweep_path;
    self->recording_path = recording_path;
    cli_sweep_player player = {0};
    wfx_status status = name_beside(line, "sweep", sweep_path, err);
    if (status == WFX_OK)
        status = name_beside(line, "recording", recording_path, err);
    if (status == WFX_OK)
        status = cli_sweep_player_choose(&player, line,
                                         cli_channel_map(line, OPTION_OUT_CHANNELS, 1), err);
    if (status == WFX_OK)
        status =
            wfx_measurement_check(cli_channel_map(line, OPTION_OUT_CHANNELS, 1).count,
                                  player.inputs.count, line->values[OPTION_CALIBRATION].count, err);
    if (status == WFX_OK)
        status = play(self, &player, err);
    if (wfx_duplex_lost(player.duplex))
        _exit(cli_conclude(status, err));
    cli_sweep_player_close(&player);
    if (status == WFX_OK)
        status = analyse(self, true, err);
    self->sweep_path = self->recording_path = NULL;
    return status;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    if (cli_given(line, OPTION_WRITE_SWEEP))
        return write_sweep(line, err);
    if (!line->operand_count)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the IR's file is missing; write warpfx measure OUT.wav, or give "
                        "--write-sweep FILE");
    session self = {.line = line};
    wfx_status status =
        check_output(line, line->operands[0], format_or(line, WFX_FORMAT_OF_INPUT), err);
    if (status == WFX_OK)
        status = read_calibrations(&self, err);
    if (status == WFX_OK)
        status = line->given & FILE_OPTIONS ? measure_files(&self, err) : measure_live(&self, err);
    for (size_t i = 0; self.calibrations && i < line->values[OPTION_CALIBRATION].count; i++)
        free(self.calibrations[i].points);
    free(self.calibrations);
    wfx_sweep_release(&self.sweep);
    return status;
}

const cli_command cli_measure = {
    .name = "measure",
    .operands = "[OUT]",
    .summary = "Make an impulse response of a room, a cabinet or a device, with a sweep",
    .example = "warpfx measure room.wav --out-channels 1,2 --in-channels 1,2",
    .max_operands = 1,
    .options = GENERAL_OPTIONS | SWEEP_OPTIONS | CARD_OPTIONS | FILE_OPTIONS | ANALYSIS_OPTIONS |
               OPTION_BIT(OPTION_WRITE_SWEEP) | OPTION_BIT(OPTION_PAUSE) |
               OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_REPLACE),
    .own_help = {{OPTION_FORMAT, "Sample format, such as pcm24; by default float for an IR"},
                 {OPTION_RATE, "Sample rate; by default the card's, or 48000"},
                 {OPTION_DURATION, "The length of the sweep, from 1s; by default 10s"}},
    .run = run,
};
