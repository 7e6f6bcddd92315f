/* Compares each path of a chain's native plugins with the plugin's own reference. */
#ifndef WFX_CLI_CHECK_PATHS_H
#define WFX_CLI_CHECK_PATHS_H

#include "host/cli/chain.h"

/* The limit that the built-in recursive effects meet. */
enum { CLI_PATH_LIMIT_DB = -100 };

/* Residuals lie from -300 dB to 300 dB, which is also that of a sample that is not finite. */
typedef struct cli_path_score {
    const char *id; /* borrowed from the spec */
    wfx_backend backend;
    double residual_db;
    bool resets;              /* if not, the path has no reset(), and the next means nothing */
    double reset_residual_db; /* of a second run, after reset() */
} cli_path_score;

typedef void cli_path_score_heard(void *context, const cli_path_score *score);

/* Tries the reference itself, and then the back end that is named or else all that are present.
 * Errors: those of opening a device and of running a path. A mismatch is not an error: it shows in
 * a score. */
wfx_status cli_check_paths(const cli_line *line, const cli_processor_request *request,
                           cli_path_score_heard *heard, void *context, wfx_error *err);

#endif
