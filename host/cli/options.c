#include "host/cli/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/backend.h"
#include "host/io/format.h"

static const char *const tails[] = {[TAIL_FULL] = "full", [TAIL_NONE] = "none", NULL};
static const char *const dithers[] = {[DITHER_NONE] = "none", [DITHER_TPDF] = "tpdf", NULL};
static const char *const overs[] = {[OVERS_AVOID] = "avoid", [OVERS_CLIP] = "clip", NULL};

#define TEXT .type = WFX_PARAM_FILES
#define TIME WFX_PARAM_NUMBER, WFX_UNIT_SECONDS, .needs_unit = true

const cli_option cli_options[OPTION_COUNT] = {
    [OPTION_PRESET] = {"NAME|FILE", {"--preset", "Read the chain from a preset", TEXT}},
    [OPTION_SET] = {"ID.KEY=VALUE",
                    {"--set", "Change one key of the chain; may be repeated", TEXT}},
    [OPTION_AUTOMATE] = {"KEY=POINTS",
                         {"--automate", "Move a key over time, as in gain.level=0s:-60dB,2s:0dB",
                          TEXT}},
    [OPTION_TEMPO] = {"BPM",
                      {"--tempo", "The tempo, for note values and plugins", WFX_PARAM_NUMBER,
                       .min = WFX_MIN_TEMPO_BPM, .max = WFX_MAX_TEMPO_BPM, .fallback = "120"}},
    [OPTION_SAVE_STATE] = {"ID=FILE",
                           {"--save-state", "Write a plugin's state at the end, for host.state",
                            TEXT}},
    [OPTION_IN] = {"NAME=FILE", {"--in", "Another input, as a bus; live also NAME=3,4", TEXT}},
    [OPTION_OUT] = {"NAME=FILE", {"--out", "Also write a bus, aligned with the output", TEXT}},
    [OPTION_A] = {"BACKEND",
                  {"--a", "Where side A runs", WFX_PARAM_CHOICE, .words = wfx_backend_names}},
    [OPTION_B] = {"BACKEND",
                  {"--b", "Where side B runs", WFX_PARAM_CHOICE, .words = wfx_backend_names}},
    [OPTION_A_PRESET] = {"NAME|FILE", {"--a-preset", "Side A's chain; by default CHAIN", TEXT}},
    [OPTION_B_PRESET] = {"NAME|FILE", {"--b-preset", "Side B's chain; by default CHAIN", TEXT}},
    [OPTION_REPORT] = {"FILE.html",
                       {"--report", "Write a web page with the figures and plots", TEXT}},
    [OPTION_DIFFERENCE] = {"FILE", {"--difference", "Write B minus A as a sound file", TEXT}},
    [OPTION_MAX_RESIDUAL] = {"DB",
                             {"--max-residual", "Exit with status 3 if the residual is higher",
                              WFX_PARAM_NUMBER, WFX_UNIT_DB, .min = -300, .max = 300}},
    [OPTION_DRIVER] = {"NAME",
                       {"--driver", "The sound system", WFX_PARAM_CHOICE,
                        .words =
                            (const char *const[]){"auto", "pipewire", "jack", "portaudio", NULL},
                        .fallback = "auto"}},
    [OPTION_SINK] = {NULL,
                     {"--sink", .help = "Be a PipeWire sink, for other programs to play into"}},
    [OPTION_LAYOUT] = {"SPEAKERS",
                       {"--layout", "The sink's speakers, such as 5.1 or FL,FR,LFE", TEXT}},
    [OPTION_DEVICE] = {"NAME", {"--device", "The sound card: its index or part of its name", TEXT}},
    [OPTION_INPUT] = {"NAME", {"--input", "The input card; by default --device", TEXT}},
    [OPTION_OUTPUT] = {"NAME", {"--output", "The output card; by default --device", TEXT}},
    [OPTION_FORMAT] = {"FORMAT",
                       {"--format", "Sample format; by default the input's", WFX_PARAM_CHOICE,
                        .words = wfx_sample_format_names}},
    [OPTION_RATE] = {"HZ",
                     {"--rate", "Sample rate; by default the file's, the card's or 48000",
                      WFX_PARAM_INTEGER, WFX_UNIT_HZ, .min = WFX_MIN_RATE_HZ,
                      .max = WFX_MAX_RATE_HZ}},
    [OPTION_CHANNELS] = {"N",
                         {"--channels", "The number of input channels", WFX_PARAM_INTEGER, .min = 1,
                          .max = WFX_MAX_CHANNELS, .fallback = "2"}},
    [OPTION_IN_CHANNELS] = {"LIST",
                            {"--in-channels", "The card's inputs; by default the first ones",
                             .type = WFX_PARAM_CHANNELS}},
    [OPTION_OUT_CHANNELS] = {"LIST",
                             {"--out-channels", "The card's outputs; by default the first ones",
                              .type = WFX_PARAM_CHANNELS}},
    [OPTION_LATENCY_BUDGET] = {"TIME",
                               {"--latency-budget", "The most latency to add to the sound card's",
                                TIME, .max = 10}},
    [OPTION_PLAY] = {"FILE", {"--play", "Play a file in place of the card's input", TEXT}},
    [OPTION_RECORD] = {"FILE", {"--record", "Record the output", TEXT}},
    [OPTION_DURATION] = {"TIME",
                         {"--duration", "How long to play", TIME, .min = 0.001, .max = 1e7}},
    [OPTION_FADE] = {"TIME",
                     {"--fade", "Length of the fades at the start, the end and a change", TIME,
                      .max = 1, .fallback = "10ms"}},
    [OPTION_SETLIST] = {"A,B,C",
                        {"--setlist", "Presets for program changes and number keys", TEXT}},
    [OPTION_MIDI] = {"NAME",
                     {"--midi", "Receive MIDI from these ports, or from a raw device", TEXT}},
    [OPTION_MAP] = {"CC=ID.KEY",
                    {"--map", "Map a MIDI control, as in cc11=gain.level:-60dB:0dB", TEXT}},
    [OPTION_CONTROL] = {"PORT",
                        {"--control", "Receive OSC on this local port, or on HOST:PORT", TEXT}},
    [OPTION_UI] = {NULL,
                   {"--ui", "Serve the control page; --ui=[HOST:]PORT says where", TEXT,
                    .fallback = "0"}},
    [OPTION_LIBRARY] = {"DIR",
                        {"--library", "A folder of files for the page; may be repeated", TEXT}},
    [OPTION_NAME] = {"NAME",
                     {"--name", "The name shown in JACK or PipeWire", WFX_PARAM_NAME,
                      .fallback = "warpfx"}},
    [OPTION_NO_CONNECT] = {NULL,
                           {"--no-connect", .help = "Do not connect the JACK or PipeWire ports"}},
    [OPTION_SYNC] = {NULL, {"--sync", .help = "Wait for late blocks, for a freewheeling server"}},
    [OPTION_WRITE_SWEEP] = {"FILE",
                            {"--write-sweep", "Only write the sweep, to play elsewhere", TEXT}},
    [OPTION_SWEEP] = {"FILE", {"--sweep", "The sweep that was played elsewhere", TEXT}},
    [OPTION_RECORDING] = {"FILE", {"--recording", "What was recorded while it played", TEXT}},
    [OPTION_LEVEL] = {"DB",
                      {"--level", "The sweep's peak", WFX_PARAM_NUMBER, WFX_UNIT_DB, .min = -80,
                       .max = -1, .fallback = "-18dB"}},
    [OPTION_PAUSE] = {"TIME",
                      {"--pause", "The silence after a sweep, and so the longest IR", TIME,
                       .min = 0.25, .max = 120, .fallback = "3s"}},
    [OPTION_CALIBRATION] = {"FILE",
                            {"--calibration", "A microphone's calibration file; may be repeated",
                             TEXT}},
    [OPTION_IR] = {NULL, {"--ir", .help = "Always analyse the file as an impulse response"}},
    [OPTION_PACED] = {NULL, {"--paced", .help = "Run in real time, not as fast as possible"}},
    [OPTION_IR_LENGTH] = {"TIME",
                          {"--ir-length", "Convolve with a generated IR of this length", TIME,
                           .min = 0.001, .max = 3600}},
    [OPTION_MATRIX] = {NULL,
                       {"--matrix",
                        .help = "With --ir-length, a path from every input to every output"}},
    [OPTION_MOST_CHANNELS] = {NULL,
                              {"--most-channels",
                               .help = "Find the most channels that run in real time"}},
    [OPTION_TAIL] = {"TIME",
                     {"--tail", "How much to write after the input ends", TIME, .max = 86400,
                      .words = tails, .fallback = "full"}},
    [OPTION_DITHER] = {"KIND",
                       {"--dither", "Dither for integer formats", WFX_PARAM_CHOICE,
                        .words = dithers, .fallback = "none"}},
    [OPTION_BITRATE] = {"RATE",
                        {"--bitrate", "For lossy output, such as 192k; by default the input's",
                         TEXT}},
    [OPTION_OVERS] = {"RULE",
                      {"--overs", "Turn down a file that would clip, or let it clip",
                       WFX_PARAM_CHOICE, .words = overs, .fallback = "avoid"}},
    [OPTION_LOUDNESS] = {"LUFS", {"--loudness", "Normalize to -60 to 0 LUFS, as in -16LUFS", TEXT}},
    [OPTION_CEILING] = {"DB",
                        {"--ceiling", "Highest true peak, -30 to 0 dB; -1dB with --loudness", TEXT,
                         .fallback = "-1dB"}},
    [OPTION_TAG] = {"KEY=VALUE",
                    {"--tag", "Set a tag, such as title=Intro; may be repeated", TEXT}},
    [OPTION_START] = {"TIME",
                      {"--start", "Where to start in the input, such as 90s or 1:30", TEXT}},
    [OPTION_LENGTH] = {"TIME", {"--length", "How much of the input to use", TEXT}},
    [OPTION_FORCE] = {NULL, {"--force", .help = "Replace OUT even if no chain is given"}},
    [OPTION_REPLACE] = {NULL, {"--replace", .help = "Replace an output file that already exists"}},
    [OPTION_OUT_DIR] = {"DIR", {"--out-dir", "The folder that the outputs go to", TEXT}},
    [OPTION_EXT] = {"EXT", {"--ext", "The outputs' extension; by default each input's", TEXT}},
    [OPTION_MANIFEST] = {"FILE",
                         {"--manifest", "A list of jobs, as JSON lines with in, out and set",
                          TEXT}},
    [OPTION_JOBS] = {"N",
                     {"--jobs", "Files at once; by default one for each core", WFX_PARAM_INTEGER,
                      .min = 1, .max = WFX_MAX_THREADS}},
    [OPTION_SHARD] = {"I/N",
                      {"--shard", "Do only part I of N, counted from 1", TEXT, .fallback = "1/1"}},
    [OPTION_BACKEND] = {"NAME",
                        {"--backend", "Where effects run", WFX_PARAM_CHOICE,
                         .words = wfx_backend_names, .fallback = "auto"}},
    [OPTION_GPU] = {"INDEX",
                    {"--gpu", "The GPU, as 'list backends' numbers it", WFX_PARAM_INTEGER,
                     .max = 255, .fallback = "0"}},
    [OPTION_BLOCK] = {"FRAMES",
                      {"--block", "Frames in a block, or in a live callback", WFX_PARAM_INTEGER,
                       .min = 1, .max = WFX_MAX_BLOCK_FRAMES}},
    [OPTION_THREADS] = {"N",
                        {"--threads", "Threads; by default one for each core", WFX_PARAM_INTEGER,
                         .min = 1, .max = WFX_MAX_THREADS}},
    [OPTION_JSON] = {NULL, {"--json", .help = "Print the result as one JSON object"}},
    [OPTION_QUIET] = {NULL, {"--quiet", .help = "Print no messages except warnings and errors"}},
    [OPTION_HELP] = {NULL, {"--help", .help = "Show this help"}},
    [OPTION_VERSION] = {NULL, {"--version", .help = "Show the version"}},
};

/* "-" is a standard stream. "-3dB" is left to the chain's parser, which has a better message. */
static bool is_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static wfx_status find_option(const char *word, cli_option_set suggested, cli_option_id *out,
                              wfx_error *err)
{
    if (!strcmp(word, "-h"))
        word = "--help";
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    /* Compared without the dashes, which would make any two names look similar. */
    wfx_hint hint = {.typed = name + strspn(name, "-")};
    for (*out = 0; *out < OPTION_COUNT; ++*out) {
        if (!strcmp(cli_options[*out].param.name, name))
            return WFX_OK;
        if (suggested & OPTION_BIT(*out))
            wfx_hint_offer(&hint, cli_options[*out].param.name + strlen("--"));
    }
    if (hint.nearest)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown option '%s'; did you mean '--%s'?", name,
                        hint.nearest);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown option '%s'; see 'warpfx COMMAND --help'",
                    name);
}

/* Repeating one of these options would silently ignore a file that the user named. */
static wfx_status check_repeat(const cli_line *line, cli_option_id id, wfx_error *err)
{
    const cli_option_set files =
        OPTION_BIT(OPTION_PRESET) | OPTION_BIT(OPTION_A_PRESET) | OPTION_BIT(OPTION_B_PRESET) |
        OPTION_BIT(OPTION_REPORT) | OPTION_BIT(OPTION_DIFFERENCE) | OPTION_BIT(OPTION_PLAY) |
        OPTION_BIT(OPTION_RECORD) | OPTION_BIT(OPTION_MANIFEST) | OPTION_BIT(OPTION_WRITE_SWEEP) |
        OPTION_BIT(OPTION_SWEEP) | OPTION_BIT(OPTION_RECORDING);
    if (!(line->given & files & OPTION_BIT(id)))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is given twice; %s", cli_options[id].param.name,
                    id == OPTION_MANIFEST ? "join the files into one" : "it takes only one");
}

/* PORT or HOST:PORT, which no word of a chain can be. */
static bool is_address(const char *word)
{
    const char *colon = strrchr(word, ':'), *port = colon ? colon + 1 : word;
    return *port && !port[strspn(port, "0123456789")] && !strchr(word, '=');
}

/* Reads the option at *cursor, and leaves the cursor on the last word that it used. */
static wfx_status read_option(cli_line *line, cli_option_set suggested, char ***cursor,
                              wfx_error *err)
{
    cli_option_id id;
    wfx_status status = find_option(**cursor, suggested, &id, err);
    if (status == WFX_OK)
        status = check_repeat(line, id, err);
    if (status != WFX_OK)
        return status;
    const cli_option *option = &cli_options[id];
    line->given |= OPTION_BIT(id);

    const char *equals = strchr(**cursor, '='), *next = (*cursor)[1];
    if (!option->placeholder && option->param.fallback) {
        const char *address = equals ? equals + 1 : next && is_address(next) ? *++*cursor : "";
        return wfx_value_parse(&option->param, *address ? address : option->param.fallback,
                               &line->values[id], err);
    }
    if (!option->placeholder)
        return equals ? wfx_fail(err, WFX_ERR_ARGUMENT, "%s takes no value", option->param.name)
                      : WFX_OK;
    const char *text = "";
    if (equals)
        text = equals + 1;
    else if (next && strncmp(next, "--", 2) != 0)
        text = *++*cursor;
    if (!*text)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s needs a value; write %s %s", option->param.name,
                        option->param.name, option->placeholder);
    return wfx_value_parse(&option->param, text, &line->values[id], err);
}

wfx_status cli_line_parse(int argc, char **argv, cli_option_set (*options_of)(const char *command),
                          cli_line *out, wfx_error *err)
{
    *out = (cli_line){.operands = calloc((size_t)argc + 1, sizeof *out->operands)};
    if (!out->operands)
        return wfx_out_of_memory(err);

    wfx_status status = WFX_OK;
    bool options_ended = false;
    for (char **cursor = argv + 1; cursor < argv + argc && *cursor && status == WFX_OK; cursor++) {
        if (!options_ended && !strcmp(*cursor, "--"))
            options_ended = true;
        else if (!options_ended && is_option(*cursor))
            status = read_option(out, options_of(out->command), &cursor, err);
        else if (!out->command)
            out->command = *cursor;
        else
            out->operands[out->operand_count++] = *cursor;
    }

    for (cli_option_id id = 0; id < OPTION_COUNT && status == WFX_OK; id++) {
        const wfx_param *param = &cli_options[id].param;
        if (!cli_given(out, id) && param->fallback)
            status = wfx_value_parse(param, param->fallback, &out->values[id], err);
    }
    return status;
}

/* The option whose name, without its dashes, is at `name` and ends in a quote or "="; or NULL. */
static const char *flag_at(const char *name)
{
    const size_t length = strcspn(name, "'=");
    for (cli_option_id id = 0; id < OPTION_COUNT; id++) {
        const char *flag = cli_options[id].param.name, *bare = flag + strlen("--");
        if (strlen(bare) == length && !strncmp(bare, name, length))
            return flag;
    }
    return NULL;
}

wfx_error cli_spell_flags(const char *message)
{
    static const char mark[] = "option '";
    wfx_error text = {0};
    for (const char *at = message; (at = strstr(at, mark));) {
        const char *name = at + strlen(mark), *end = strchr(name, '\'');
        const char *flag = end ? flag_at(name) : NULL;
        if (flag) {
            const char *value = name + strcspn(name, "'=");
            const bool has_value = *value == '=';
            value += has_value;
            wfx_error_set(&text, "%s%.*s%s%s%.*s", text.message, (int)(at - message), message, flag,
                          has_value ? " " : "", (int)(end - value), value);
            message = end + 1;
        }
        at = flag ? message : name;
    }
    wfx_error_set(&text, "%s%s", text.message, message);
    return text;
}

void cli_line_release(cli_line *line)
{
    for (cli_option_id id = 0; id < OPTION_COUNT; id++)
        wfx_value_clear(&line->values[id]);
    free(line->operands);
}
