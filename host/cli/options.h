/* The command line. Each option is declared once, for parsing and for --help. */
#ifndef WFX_CLI_OPTIONS_H
#define WFX_CLI_OPTIONS_H

#include <string.h>

#include "host/graph/value.h"

typedef enum cli_option_id {
    OPTION_PRESET,
    OPTION_SET,
    OPTION_AUTOMATE,
    OPTION_TEMPO,
    OPTION_SAVE_STATE,
    OPTION_IN,
    OPTION_OUT,
    OPTION_A,
    OPTION_B,
    OPTION_A_PRESET,
    OPTION_B_PRESET,
    OPTION_REPORT,
    OPTION_DIFFERENCE,
    OPTION_MAX_RESIDUAL,
    OPTION_DRIVER,
    OPTION_SINK,
    OPTION_LAYOUT,
    OPTION_DEVICE,
    OPTION_INPUT,
    OPTION_OUTPUT,
    OPTION_FORMAT,
    OPTION_RATE,
    OPTION_CHANNELS,
    OPTION_IN_CHANNELS,
    OPTION_OUT_CHANNELS,
    OPTION_LATENCY_BUDGET,
    OPTION_PLAY,
    OPTION_RECORD,
    OPTION_DURATION,
    OPTION_FADE,
    OPTION_SETLIST,
    OPTION_MIDI,
    OPTION_MAP,
    OPTION_CONTROL,
    OPTION_UI,
    OPTION_LIBRARY,
    OPTION_NAME,
    OPTION_NO_CONNECT,
    OPTION_SYNC,
    OPTION_WRITE_SWEEP,
    OPTION_SWEEP,
    OPTION_RECORDING,
    OPTION_LEVEL,
    OPTION_PAUSE,
    OPTION_CALIBRATION,
    OPTION_IR,
    OPTION_PACED,
    OPTION_IR_LENGTH,
    OPTION_MATRIX,
    OPTION_MOST_CHANNELS,
    OPTION_TAIL,
    OPTION_DITHER,
    OPTION_BITRATE,
    OPTION_OVERS,
    OPTION_LOUDNESS,
    OPTION_CEILING,
    OPTION_TAG,
    OPTION_START,
    OPTION_LENGTH,
    OPTION_FORCE,
    OPTION_REPLACE,
    OPTION_OUT_DIR,
    OPTION_EXT,
    OPTION_MANIFEST,
    OPTION_JOBS,
    OPTION_SHARD,
    OPTION_BACKEND,
    OPTION_GPU,
    OPTION_BLOCK,
    OPTION_THREADS,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} cli_option_id;

/* A mask of OPTION_BIT(). */
__extension__ typedef unsigned __int128 cli_option_set;
#define OPTION_BIT(id) ((cli_option_set)1 << (id))
_Static_assert(OPTION_COUNT <= 128, "widen cli_option_set");

enum { TAIL_FULL, TAIL_NONE }; /* the words of --tail */
enum { DITHER_NONE, DITHER_TPDF };
enum { OVERS_AVOID, OVERS_CLIP };

typedef struct cli_option {
    const char
        *placeholder; /* NULL if it takes no value; with a fallback, it may take an address */
    wfx_param param;
} cli_option;

extern const cli_option cli_options[OPTION_COUNT];

typedef struct cli_line {
    const char *command; /* the first word that is no option, or NULL */
    const char **operands;
    size_t operand_count;
    cli_option_set given;
    wfx_value values[OPTION_COUNT]; /* as given, or the default, or zero */
} cli_line;

/* Borrows argv. `options_of` gives those to suggest for a command, which may be NULL or unknown.
 * Release the line with cli_line_release(), even after a failure.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status cli_line_parse(int argc, char **argv, cli_option_set (*options_of)(const char *command),
                          cli_line *out, wfx_error *err);
void cli_line_release(cli_line *line);

/* The library's messages say "option 'tail'" and "option 'backend=cpu'". This turns them into
 * "--tail" and "--backend cpu", if the program has such an option. */
wfx_error cli_spell_flags(const char *message);

static inline bool cli_given(const cli_line *line, cli_option_id id)
{
    return line->given & OPTION_BIT(id);
}

static inline uint32_t cli_integer(const cli_line *line, cli_option_id id)
{
    return (uint32_t)line->values[id].number;
}

static inline uint32_t cli_integer_or(const cli_line *line, cli_option_id id, uint32_t usual)
{
    return cli_given(line, id) ? cli_integer(line, id) : usual;
}

/* The last text of an option that takes any, or NULL. */
static inline const char *cli_text(const cli_line *line, cli_option_id id)
{
    const wfx_value *value = &line->values[id];
    return value->count ? value->texts[value->count - 1] : NULL;
}

/* A TIME, to the nearest frame. */
static inline uint64_t cli_frames(const cli_line *line, cli_option_id id, uint32_t rate_hz)
{
    return (uint64_t)(line->values[id].number * rate_hz + 0.5);
}

/* Whether a path stands for standard input or output. */
static inline bool cli_is_dash(const char *path)
{
    return !strcmp(path, "-");
}

#endif
